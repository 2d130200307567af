"""Walks a file's syntax tree, noting what it defines, binds and uses."""

import re
from collections.abc import Callable, Iterable

from tree_sitter import Node

from core.rdfs.facts import Reading
from core.rdfs.languages.python.chains import (
    CLS,
    FOREIGN,
    MODULE,
    SELF,
    UNKNOWN,
    Chain,
    declared_type,
    dotted,
    named_types,
    unchain,
)
from core.rdfs.languages.python.outline import FILE, Outline
from core.rdfs.languages.python.parsing import last_line, parse, text_of
from core.rdfs.languages.python.scopes import Expression, Kind, Scope, own
from core.rdfs.model import Span, VertexType

_BRANCHES = frozenset(
    {
        *("if_statement", "elif_clause", "conditional_expression", "boolean_operator"),
        *("while_statement", "except_clause"),
    }
)
_UNPACKING = frozenset(
    {
        *("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "list_splat"),
        *("tuple", "list", "parenthesized_expression", "as_pattern_target"),
    }
)
_PROPERTY = re.compile(r"(?i)property$|\.(setter|deleter)$")
# Other decorators may change what a function returns.
_TRANSPARENT = re.compile(r"(?i)(property|method|cache|overload|override|setter|deleter)$")
_CLASS_METHODS = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})
_SHORTEST_MESSAGE = 12


def read(text: str) -> Reading:
    root, problem = parse(text)
    outline = Outline(text.count("\n") + (not text.endswith("\n")))
    _Reader(outline).walk(root)
    return outline.reading(problem)


class _Reader:
    """Each handler takes a node, its scope, and the definition that uses what the node names."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        # A stack of our own, as generated code nests deeper than Python can recurse.
        self.pending: list[tuple[Node, Scope, int]] = []
        handlers: dict[Callable[[Node, Scope, int], object], str] = {
            self.expression: "identifier attribute call subscript",
            self.string: "string",
            self.statement: "expression_statement",
            self.keyword_argument: "keyword_argument",
            self.definition: "decorated_definition function_definition class_definition",
            self.lambda_: "lambda",
            self.assignment: "assignment augmented_assignment",
            self.walrus: "named_expression",
            self.loop: "for_statement for_in_clause",
            self.alias: "as_pattern",
            self.case: "case_pattern",
            self.comprehension: "list_comprehension set_comprehension dictionary_comprehension "
            "generator_expression",
            self.return_: "return_statement",
            self.declaration: "global_statement nonlocal_statement",
            self.import_: "import_statement",
            self.import_from: "import_from_statement",
            self.type_alias: "type_alias_statement",
            lambda *_: None: "future_import_statement comment",
        }
        self.handlers = {kind: do for do, kinds in handlers.items() for kind in kinds.split()}

    def walk(self, root: Node) -> None:
        pending, handlers = self.pending, self.handlers
        self.visit(root.named_children, self.outline.module, FILE)
        while pending:
            node, scope, user = pending.pop()
            kind = node.type
            if handler := handlers.get(kind):
                handler(node, scope, user)
                continue
            if kind in _BRANCHES:
                self.outline.definitions[user].branches += 1
            for child in reversed(node.named_children):
                pending.append((child, scope, user))

    def visit(self, nodes: Iterable[Node | None], scope: Scope, user: int) -> None:
        self.pending += [(node, scope, user) for node in nodes if node is not None][::-1]

    # Uses

    def use(self, chain: Chain, node: Node, scope: Scope, user: int) -> Expression:
        expression = Expression(chain, scope, node.start_byte)
        self.outline.uses.append((expression, user))
        return expression

    def expression(self, node: Node, scope: Scope, user: int) -> Expression:
        chain, rest = unchain(node)
        if rest:
            self.visit(rest, scope, user)
        return self.use(chain, node, scope, user)

    def annotation(self, node: Node | None, scope: Scope, user: int) -> Expression | None:
        if node is None:
            return None
        for chain in named_types(text_of(node)):
            self.use(chain, node, scope, user)
        declared = declared_type(text_of(node))
        return Expression(declared, scope, node.start_byte, declared=True) if declared else None

    def string(self, node: Node, scope: Scope, user: int) -> None:
        if node.end_byte - node.start_byte > _SHORTEST_MESSAGE:
            self.outline.literals.append((user, text_of(node).lstrip("rbfuRBFU")))
        if node.named_child_count > 2:
            inner = [child for child in node.named_children if child.type == "interpolation"]
            self.visit(inner, scope, user)

    def statement(self, node: Node, scope: Scope, user: int) -> None:
        # A string on its own is documentation, not a message.
        self.visit([child for child in node.named_children if child.type != "string"], scope, user)

    def keyword_argument(self, node: Node, scope: Scope, user: int) -> None:
        self.pending.append((node.named_children[-1], scope, user))

    def return_(self, node: Node, scope: Scope, user: int) -> None:
        scope.returns += [self.expression(child, scope, user) for child in node.named_children]

    # Definitions

    def define(self, name: Node, type_: VertexType, whole: Node, scope: Scope) -> int | None:
        """Binds `name`, and makes it a vertex unless it lies inside a function."""
        if scope.container is None:
            scope.bind(text_of(name), Expression(FOREIGN, scope, whole.end_byte))
            return None
        position = self.outline.define(scope.container, text_of(name), type_, _span(whole))
        chain = own(self.outline.definitions[position].name)
        scope.bind(text_of(name), Expression(chain, scope, whole.end_byte))
        return position

    def definition(self, whole: Node, scope: Scope, user: int) -> None:
        node = whole.child_by_field_name("definition") or whole
        name = node.child_by_field_name("name")
        if name is None:
            self.visit(whole.named_children, scope, user)
            return
        is_class = node.type == "class_definition"
        function = VertexType.METHOD if scope.kind is Kind.CLASS else VertexType.FUNCTION
        position = self.define(name, VertexType.CLASS if is_class else function, whole, scope)
        user = user if position is None else position
        decorators = [child for child in whole.named_children if child.type == "decorator"]
        self.visit(decorators, scope, user)
        if is_class:
            inner = self.class_(node, scope, user, position)
        else:
            names = [text_of(decorator).partition("(")[0].strip() for decorator in decorators]
            inner = self.function(node, names, scope, user, position)
        # A syntax error may leave part of the body beside it, in an ERROR node.
        body = [child for child in node.named_children if child.type in ("block", "ERROR")]
        self.visit(body, inner, user)

    def class_(self, node: Node, scope: Scope, user: int, position: int | None) -> Scope:
        arguments = node.child_by_field_name("superclasses")
        for argument in arguments.named_children if arguments else ():
            if position is None or argument.type not in ("identifier", "attribute", "subscript"):
                self.visit([argument], scope, user)
            if position is not None and argument.type not in ("comment", "keyword_argument"):
                self.base(argument, scope, position)
        return Scope(Kind.CLASS, scope, container=position)

    def base(self, argument: Node, scope: Scope, position: int) -> None:
        if argument.type == "subscript":  # Base[T]
            self.visit(argument.named_children[1:], scope, position)
            argument = argument.named_children[0]
        chain, _ = unchain(argument)
        self.outline.bases[position].append(Expression(chain, scope, argument.start_byte))

    def function(
        self, node: Node, decorators: list[str], scope: Scope, user: int, position: int | None
    ) -> Scope:
        inner = scope.nested(Kind.FUNCTION)
        receiver = None
        if scope.kind is Kind.CLASS and "@staticmethod" not in decorators:
            receiver = FOREIGN
            if scope.container is not None:
                inner.home = scope.container
                inner.home_name = self.outline.definitions[scope.container].name
                name = text_of(node.child_by_field_name("name"))
                of_class = "@classmethod" in decorators or name in _CLASS_METHODS
                receiver = ((CLS if of_class else SELF) + inner.home_name,)
        self.parameters(node, inner, user, receiver)
        if returned := self.annotation(node.child_by_field_name("return_type"), scope, user):
            inner.returns.append(returned)
        if position is not None:
            if all(map(_TRANSPARENT.search, decorators)):
                inner.returns = self.outline.values.setdefault(position, []) + inner.returns
                self.outline.values[position] = inner.returns
            if any(map(_PROPERTY.search, decorators)):
                self.outline.references.properties.append(position)
            if any(name.endswith("abstractmethod") for name in decorators):
                self.outline.references.abstract.append(position)
        return inner

    def parameters(self, node: Node, inner: Scope, user: int, receiver: Chain | None) -> None:
        outer = inner.parent
        parameters = node.child_by_field_name("parameters")
        assert outer is not None
        for parameter in parameters.named_children if parameters else ():
            name, splat = parameter, False
            while name.type != "identifier" and name.named_children:
                splat = splat or name.type.endswith("splat_pattern")
                name = name.named_children[0]
            if name.type != "identifier":
                continue
            self.visit([parameter.child_by_field_name("value")], outer, user)
            value = self.annotation(parameter.child_by_field_name("type"), outer, user)
            if splat:
                value = Expression(FOREIGN, inner, 0)
            elif receiver:
                value = Expression(receiver, inner, 0, declared=True)
                inner.receiver = text_of(name) if receiver[0].startswith(SELF) else None
            inner.bind(text_of(name), value or Expression(UNKNOWN, inner, 0))
            receiver = None

    def lambda_(self, node: Node, scope: Scope, user: int) -> None:
        if node.is_named:
            inner = scope.nested(Kind.FUNCTION)
            self.parameters(node, inner, user, None)
            self.visit([node.child_by_field_name("body")], inner, user)

    def type_alias(self, node: Node, scope: Scope, user: int) -> None:
        name = node.named_children[0]
        while name.named_children:
            name = name.named_children[0]
        position = self.define(name, _variable_type(scope), node, scope)
        self.annotation(node.named_children[-1], scope, user if position is None else position)

    # Bindings

    def assignment(self, node: Node, scope: Scope, user: int) -> None:
        targets = []
        right: Node | None = node
        while right is not None and right.type in ("assignment", "augmented_assignment"):
            targets.append(right.named_children[0])
            right = right.child_by_field_name("right")
        leaves = [leaf for target in targets for leaf in _leaves(target)]
        names = [leaf for leaf in leaves if leaf.type == "identifier"]
        variables = []
        if scope.container is not None:
            defined = (self.define(name, _variable_type(scope), node, scope) for name in names)
            variables = [position for position in defined if position is not None]
        if scope.kind is Kind.MODULE and text_of(targets[0]) == "__all__":
            self.exports(node)

        # An initialiser's uses belong to the variables that it sets.
        value = unknown = Expression(UNKNOWN, scope, node.end_byte)
        for holder in variables or [user]:
            assigned = self.expression(right, scope, holder) if right else unknown
            value = self.annotation(node.child_by_field_name("type"), scope, holder) or assigned
        if node.type != "assignment" or leaves != targets:
            value = unknown
        for position in variables:
            self.outline.values.setdefault(position, []).append(value)
        for leaf in leaves:
            if not (variables and leaf.type == "identifier"):
                self.store(leaf, value, scope, user)

    def exports(self, node: Node) -> None:
        references = self.outline.references
        listed = text_of(node.child_by_field_name("right"))
        is_literal = not re.search(r"\w", re.sub(r"""#.*|["']\w+["']""", "", listed))
        if is_literal and node.type == "assignment":
            references.exported = []
        if is_literal and references.exported is not None:
            references.exported += re.findall(r"""["'](\w+)["']""", listed)
        else:
            references.exported = None

    def store(self, target: Node, value: Expression, scope: Scope, user: int) -> None:
        if target.type == "identifier":
            scope.bind(text_of(target), value)
            if text_of(target) in scope.globals:
                self.expression(target, scope, user)
            return
        chain = self.expression(target, scope, user).chain
        is_attribute = target.type == "attribute" and len(chain) == 2
        if is_attribute and chain[0] == scope.receiver and scope.home is not None:
            span = _span(target.parent or target)
            self.outline.attributes.append((scope.home, chain[1], span, value))

    def store_unknown(self, target: Node | None, scope: Scope, user: int) -> None:
        for leaf in _leaves(target) if target else ():
            self.store(leaf, Expression(UNKNOWN, scope, leaf.end_byte), scope, user)

    def walrus(self, node: Node, scope: Scope, user: int) -> None:
        value = self.expression(node.named_children[-1], scope, user)
        while scope.kind is Kind.COMPREHENSION and scope.parent:
            scope = scope.parent
        held = value if scope.container is None else Expression(UNKNOWN, scope, node.end_byte)
        scope.bind(text_of(node.named_children[0]), held)

    def loop(self, node: Node, scope: Scope, user: int) -> None:
        self.outline.definitions[user].branches += 1
        target = node.child_by_field_name("left")
        self.store_unknown(target, scope, user)
        self.visit([child for child in node.named_children if child != target], scope, user)

    def alias(self, node: Node, scope: Scope, user: int) -> None:
        self.visit(node.named_children[:1], scope, user)
        self.store_unknown(node.named_children[-1], scope, user)

    def case(self, node: Node, scope: Scope, user: int) -> None:
        pending = [node]
        while pending:
            pattern = pending.pop()
            children = pattern.named_children
            chain = dotted(text_of(pattern)) if pattern.type == "dotted_name" else ()
            is_class = pattern.next_sibling is not None and pattern.next_sibling.type == "("
            if len(chain) > 1 or (chain and is_class):
                self.use(chain, pattern, scope, user)
            elif pattern.type == "identifier":
                self.store_unknown(pattern, scope, user)
            else:
                pending += children[1:] if pattern.type == "keyword_pattern" else children

    def comprehension(self, node: Node, scope: Scope, user: int) -> None:
        self.visit(node.named_children, scope.nested(Kind.COMPREHENSION), user)

    def declaration(self, node: Node, scope: Scope, user: int) -> None:
        if scope.parent:
            names = scope.globals if node.type == "global_statement" else scope.nonlocals
            names.update(map(text_of, node.named_children))

    # Imports

    def import_(self, node: Node, scope: Scope, user: int) -> None:
        for module, alias in _imported(node):
            self.outline.references.imports.append((MODULE + module,))
            bound = module if alias else module.partition(".")[0]
            scope.bind(alias or bound, Expression((MODULE + bound,), scope, node.end_byte))

    def import_from(self, node: Node, scope: Scope, user: int) -> None:
        references = self.outline.references
        module = "".join(text_of(node.child_by_field_name("module_name")).split())
        if any(child.type == "wildcard_import" for child in node.named_children):
            references.stars.append(module)
            references.imports.append((MODULE + module,))
        for name, alias in _imported(node):
            references.imports.append((MODULE + module, name))
            scope.bind(alias or name, Expression((MODULE + module, name), scope, node.end_byte))


def _imported(node: Node) -> list[tuple[str, str]]:
    """Each imported name, and its alias or ""."""
    return [
        (
            text_of(child.child_by_field_name("name") or child),
            text_of(child.child_by_field_name("alias")),
        )
        for child in node.children_by_field_name("name")
    ]


def _leaves(target: Node) -> list[Node]:
    if target.type not in _UNPACKING:
        return [target]
    return [leaf for child in target.named_children for leaf in _leaves(child)]


def _span(node: Node) -> Span:
    return node.start_point[0] + 1, last_line(node)


def _variable_type(scope: Scope) -> VertexType:
    return VertexType.FIELD if scope.kind is Kind.CLASS else VertexType.GLOBAL_VAR
