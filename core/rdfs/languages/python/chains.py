"""Chains: expressions reduced to a root and the steps taken from it.

`Cart().total` is ("Cart", CALL, "total"). The reader replaces a local root with what the local
holds, so a stored chain starts at a module-level name or at one of the marked roots below.
"""

import re

import msgspec
from tree_sitter import Node

from core.rdfs.languages.python.parsing import text_of

Chain = tuple[str, ...]

# Steps other than an attribute's name.
CALL = "()"
INSTANCE = "<>"  # an annotation: an instance of the class so far
ITEM = "[]"

# Roots, each a mark before a name.
MODULE = "@"  # dotted, perhaps relative
DEFINITION = "="  # a qualified name in the same file
SELF = "~"  # an instance of that class
CLS = "$"  # that class, without counting as a use of it
SUPER = "^"

UNKNOWN: Chain = ("?",)  # could be anything, so its attributes may be guessed
FOREIGN: Chain = ("!",)  # known not to be a vertex
NONE: Chain = ("-",)  # says nothing about what else a variable holds

# Past this, an expression is a fluent call or generated code, and its type is long lost.
LONGEST_CHAIN = 24

_LITERALS = frozenset(
    {
        *("string", "concatenated_string", "integer", "float", "true", "false", "lambda"),
        *("list", "tuple", "set", "dictionary", "generator_expression", "comparison_operator"),
        *("list_comprehension", "set_comprehension", "dictionary_comprehension"),
    }
)
_DOTTED = re.compile(r"[^\W\d][\w.]*")
_NOT_TYPES = re.compile(r"Literal\[[^\]]*\]|#.*")
_OPTIONAL = re.compile(r"(?:\w+\.)?(?:Optional|Final|ClassVar)\[(.*)\]|(.*)\|None|None\|(.*)")
_GENERIC = re.compile(r"([^\W\d][\w.]*)(?:\[(.*)\])?")
_SAYS_NOTHING = frozenset({"Any", "object", "Union", "Annotated", "Final", "TypeAlias", "Self"})


class References(msgspec.Struct, array_like=True, gc=False):
    """What a file leaves for the resolver. Integers are positions among its definitions."""

    names: dict[str, list[Chain]] = {}  # what each module-level name is bound to
    stars: list[str] = []  # the modules of `from … import *`
    exported: list[str] | None = None  # __all__
    imports: list[Chain] = []
    uses: list[tuple[Chain, list[int]]] = []
    bases: dict[int, list[Chain]] = {}
    values: dict[int, Chain] = {}  # what a variable holds, or a function returns
    properties: list[int] = []
    abstract: list[int] = []


def unchain(node: Node) -> tuple[Chain, list[Node]]:
    """The chain that `node` spells, and the expressions inside it that it leaves out."""
    steps: list[str] = []
    rest: list[Node] = []
    while True:
        kind = node.type
        if kind == "identifier":
            return (text_of(node) or UNKNOWN[0], *reversed(steps)), rest
        children = node.named_children
        if len(steps) > LONGEST_CHAIN and kind in ("attribute", "call", "subscript"):
            return (*UNKNOWN, *reversed(steps)), [*rest, node]
        if kind == "attribute":
            steps.append(text_of(children[-1]))
        elif kind == "call":
            steps.append(CALL)
            rest.append(children[-1])
        elif kind == "subscript":
            steps.append(ITEM)
            rest += children[1:]
        elif kind not in ("await", "parenthesized_expression") or len(children) != 1:
            rest.append(node)
            known = NONE if kind == "none" else FOREIGN if kind in _LITERALS else UNKNOWN
            return (*known, *reversed(steps)), rest
        node = children[0]


def named_types(annotation: str) -> list[Chain]:
    """Every name in an annotation, quoted or not."""
    return [dotted(name) for name in _DOTTED.findall(_NOT_TYPES.sub("", annotation))]


def declared_type(annotation: str) -> Chain | None:
    """What a variable so annotated holds, if that is one thing."""
    text = re.sub(r"""["'\s]""", "", annotation)
    while optional := _OPTIONAL.fullmatch(text):
        text = optional[1] or optional[2] or optional[3] or ""
    generic = _GENERIC.fullmatch(text)
    if not generic or generic[1].rpartition(".")[2] in _SAYS_NOTHING:
        return None
    if generic[1].rpartition(".")[2] in ("type", "Type"):
        return dotted(generic[2]) if _DOTTED.fullmatch(generic[2] or "") else None
    return (*dotted(generic[1]), INSTANCE)


def dotted(name: str) -> Chain:
    return tuple(part for part in name.split(".") if part)
