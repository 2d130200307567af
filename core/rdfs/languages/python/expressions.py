"""Reads expressions and annotations: the names that they use, and their possible values."""

import ast
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from core.rdfs.languages.python.expression_chains import (
    CALL,
    EACH,
    FOREIGN,
    IN_CALL,
    IN_DICT,
    IN_LIST,
    IN_PAIR,
    INSTANCE,
    ITEM,
    MAX_CHAIN_LENGTH,
    NONE,
    UNKNOWN,
    Chain,
)
from core.rdfs.languages.python.parsing import Source
from core.rdfs.languages.python.scopes import Expression, Outline, Scope

# Stands for the class of the method that is annotated.
SELF_TYPE: Chain = ("Self", INSTANCE)

_UNINFORMATIVE = frozenset({"Any", "object", "Final", "ClassVar", "TypeAlias", "type", "Type"})
_FIRST_ARGUMENT = frozenset({"Optional", "Final", "ClassVar", "Annotated", "InitVar", "Awaitable"})
_WITH_VALUES = (("Literal",), ("Annotated",))  # their strings are values and not types
_LISTS = frozenset(
    {
        *("list", "set", "frozenset", "deque", "sequence", "mutablesequence", "collection"),
        *("abstractset", "mutableset", "iterable", "iterator", "generator", "contextmanager"),
        *("asynciterable", "asynciterator", "asyncgenerator"),
    }
)
_DICTS = frozenset({"dict", "defaultdict", "ordereddict", "mapping", "mutablemapping"})

# Takes a node, its scope, and the definition that uses what the node names.
Handler = Callable[[Node, Scope, int], object]
_CHAIN_NODES = frozenset({"identifier", "attribute", "call", "subscript"})
_LEAVES = frozenset({"integer", "float", "true", "false", "none", "comment", "pass_statement"})
_CHOICES = frozenset({"conditional_expression", "boolean_operator"})
_LITERALS = frozenset(
    {
        *("string", "concatenated_string", "integer", "float", "true", "false", "lambda"),
        *("list", "tuple", "set", "dictionary", "generator_expression", "comparison_operator"),
        *("list_comprehension", "set_comprehension", "dictionary_comprehension"),
    }
)
# The results of these functions, as steps from their first argument.
_STEPS_FROM_ARGUMENT: dict[Chain, Chain] = {
    **dict.fromkeys([("copy", "copy"), ("copy", "deepcopy"), ("deepcopy",)], ()),
    **dict.fromkeys([("list",), ("sorted",), ("reversed",), ("tuple",)], (EACH, IN_LIST)),
    ("enumerate",): (EACH, IN_PAIR, IN_LIST),
    ("type",): ("__class__",),
}
_CASTS = frozenset({("cast",), ("typing", "cast"), ("t", "cast")})
_SPECIAL_CALLS = _CASTS | _STEPS_FROM_ARGUMENT.keys()
_DOTTED = re.compile(rb"[A-Za-z_][\w.]*")
_MIN_MESSAGE_LENGTH = 12


class Annotation(NamedTuple):
    names: tuple[Chain, ...]  # every name that it mentions
    values: tuple[Chain, ...]  # what a variable with this annotation may hold


@lru_cache(maxsize=4096)
def read_annotation(text: str) -> Annotation:
    """Uses Python's own parser, because an annotation may be quoted in part or as a whole."""
    try:
        tree = _parse_annotation(text)
        return Annotation(tuple(_annotation_names(tree)), tuple(_annotated_values(tree)))
    except (RecursionError, MemoryError):  # the parser's two ways to say "too deep"
        return Annotation((), ())


def _parse_annotation(text: str) -> ast.expr:
    try:
        return ast.parse(f"({text}\n)", mode="eval").body
    except (SyntaxError, ValueError):
        return ast.Constant(None)


def _ast_chain(node: ast.AST) -> Chain:
    match node:
        case ast.Name(name):
            return (name,)
        case ast.Attribute(value, name) if before := _ast_chain(value):
            return (*before, name)
    return ()


def _type_arguments(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) and node.elts else [node]


def _annotation_names(node: ast.AST, quoted: bool = True) -> Iterator[Chain]:
    """`quoted` is whether a string here is a type."""
    match node:
        case ast.Constant(str(text)) if quoted:
            yield from _annotation_names(_parse_annotation(text))
        case ast.Subscript(value, inside) if _ast_chain(value)[-1:] in _WITH_VALUES:
            is_annotated = _ast_chain(value)[-1] == "Annotated"
            for position, argument in enumerate(_type_arguments(inside)):
                yield from _annotation_names(argument, position == 0 and is_annotated)
        case _ if chain := _ast_chain(node):
            yield chain
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _annotation_names(child, quoted)


def _annotated_values(node: ast.expr) -> list[Chain]:
    match node:
        case ast.Constant(str(text)):
            return _annotated_values(_parse_annotation(text))
        case ast.BinOp(left, ast.BitOr(), right):
            return _annotated_values(left) + _annotated_values(right)
        case ast.Subscript(value, inside) if chain := _ast_chain(value):
            return _generic_values(chain, _type_arguments(inside))
        case _ if (chain := _ast_chain(node)) and chain[-1] not in _UNINFORMATIVE:
            return [SELF_TYPE if chain[-1] == "Self" else (*chain, INSTANCE)]
    return []


def _generic_values(chain: Chain, arguments: list[ast.expr]) -> list[Chain]:
    name, first, last = chain[-1], arguments[0], arguments[-1]
    if name == "Union":
        return [it for argument in arguments for it in _annotated_values(argument)]
    if name in _FIRST_ARGUMENT:
        return _annotated_values(first)
    name = name.lower()
    if name == "type":
        return [(*it, "__class__") for it in _annotated_values(first)]
    inside: list[Chain] = []
    if name in _LISTS or (name == "tuple" and getattr(last, "value", None) is ...):
        inside = [(*it, IN_LIST) for it in _annotated_values(first)]
    elif name in _DICTS or name == "callable":
        inside = [(*it, IN_DICT if name in _DICTS else IN_CALL) for it in _annotated_values(last)]
    return inside or [(*chain, INSTANCE)]


class ExpressionVisitor:
    def __init__(self, source: Source, outline: Outline) -> None:
        self.source = source
        self.outline = outline
        # By node type; other nodes only have their children visited.
        self.handlers: dict[str, Handler] = {}
        self._dotted: dict[bytes, Chain] = {}

    def walk(self, pending: list[Node], scope: Scope, user: int) -> None:
        """Visits nodes in any order.

        It does not recurse, because generated code nests very deeply.
        """
        uses, handlers = self.outline.uses, self.handlers
        while pending:
            node = pending.pop()
            kind = node.type
            if kind in _CHAIN_NODES:
                uses.append((self.chain(node, kind, pending), scope, node.start_byte, user))
            elif kind == "string":
                self._string(node, pending, user)
            elif kind == "keyword_argument":
                pending.append(node.named_children[-1])
            elif kind in handlers:
                handlers[kind](node, scope, user)
            elif kind not in _LEAVES:
                if kind in _CHOICES:
                    self.outline.definitions[user].branches += 1
                pending += node.named_children

    def chain(self, node: Node, kind: str, rest: list[Node]) -> Chain:
        """The chain that `node` spells. The expressions that it leaves out are added to `rest`."""
        steps: Chain = ()
        while True:
            if kind == "identifier" or kind == "attribute":
                # Most are plain dotted names, which are quicker to split than to walk.
                text = self.source.content[node.start_byte : node.end_byte]
                if chain := self._dotted.get(text):
                    return chain + steps
                if kind == "identifier" or _DOTTED.fullmatch(text):
                    names = text.decode().split(".")
                    chain = self._dotted[text] = tuple(names) if all(names) else UNKNOWN
                    return chain + steps
            elif kind not in ("call", "subscript", "await", "parenthesized_expression"):
                rest.append(node)
                root = NONE if kind == "none" else FOREIGN if kind in _LITERALS else UNKNOWN
                return root + steps
            children = node.named_children
            if len(steps) > MAX_CHAIN_LENGTH or (kind not in _CHAIN_NODES and len(children) != 1):
                rest += [node] if kind in _CHAIN_NODES else children
                return UNKNOWN + steps
            if kind == "call":
                steps = (CALL, *steps)
                rest.append(children[-1])
            elif kind == "attribute":
                steps = (self.source.text(children[-1]) or UNKNOWN[0], *steps)
            elif kind == "subscript":
                steps = steps if children[-1].type == "slice" else (ITEM, *steps)
                rest += children[1:]
            node = children[0]
            kind = node.type

    def values(self, node: Node, scope: Scope, user: int) -> list[Expression]:
        """Records the names that `node` uses, and returns its possible values."""
        found: list[Expression] = []
        rest: list[Node] = []
        pending = [node]
        while pending:
            node = pending.pop()
            kind = node.type
            if kind in _CHOICES:
                self.outline.definitions[user].branches += 1
                first, *between, last = node.named_children
                pending += (last, first)
                rest += between
                continue
            chain = self.chain(node, kind, rest)
            if len(chain) > 1 or chain[0].isidentifier():
                self.outline.uses.append((chain, scope, node.start_byte, user))
            if kind == "call" and chain[:-1] in _SPECIAL_CALLS:
                found += self._special_call_values(node, chain[:-1], scope)
            else:
                found.append(Expression(chain, scope, node.start_byte))
        self.walk(rest, scope, user)
        return found

    def annotation(self, node: Node | None, scope: Scope, user: int) -> list[Expression]:
        """Records the names that an annotation uses, and returns the values that it allows."""
        if node is None:
            return []
        names, values = read_annotation(self.source.text(node))
        self.outline.uses += [(chain, scope, node.start_byte, user) for chain in names]
        found = []
        for chain in values:
            value = Expression(chain, scope, node.start_byte)
            if chain[:2] == SELF_TYPE and scope.enclosing_class:
                value = scope.enclosing_class.instance.then(*chain[2:])
            value.declared = True
            found.append(value)
        return found

    def _special_call_values(self, call: Node, name: Chain, scope: Scope) -> list[Expression]:
        arguments = call.named_children[-1].named_children
        if name in _CASTS and len(arguments) == 2:
            values = read_annotation(self.source.text(arguments[0])).values
            if values:
                return [Expression(chain, scope, call.start_byte) for chain in values]
        elif name not in _CASTS and arguments and arguments[0].type in _CHAIN_NODES:
            chain = self.chain(arguments[0], arguments[0].type, []) + _STEPS_FROM_ARGUMENT[name]
            if name != ("type",) or len(arguments) == 1:
                return [Expression(chain, scope, call.start_byte)]
        return [Expression((*name, CALL), scope, call.start_byte)]

    def _string(self, node: Node, pending: list[Node], user: int) -> None:
        text = self.source.content[node.start_byte : node.end_byte]
        if len(text) > _MIN_MESSAGE_LENGTH:
            self.outline.literals.append((user, text.decode().lstrip("rbfuRBFU")))
        if text[:1] not in b"\"'":
            pending += [child for child in node.named_children if child.type == "interpolation"]
