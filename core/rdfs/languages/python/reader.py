"""Reads one Python file or notebook: what it defines, binds and uses."""

import re
from dataclasses import replace

from tree_sitter import Node

from core.rdfs.facts import ParsedFile
from core.rdfs.languages.python.error_recovery import without_last_decorators
from core.rdfs.languages.python.expression_chains import (
    CLS,
    DEFINITION,
    EACH,
    ENTER,
    FOREIGN,
    IN_LIST,
    INSTANCE,
    LOCAL_SUBCLASS,
    MODULE,
    SECOND,
    SELF,
    SUPER,
    UNKNOWN,
    dotted,
)
from core.rdfs.languages.python.expressions import ExpressionVisitor, Handler
from core.rdfs.languages.python.parsing import Source, cell_as_python, parse
from core.rdfs.languages.python.scopes import (
    FILE,
    EnclosingClass,
    Expression,
    Outline,
    Scope,
    ScopeKind,
)
from core.rdfs.model import VertexType
from core.rdfs.notebook_cells import NO_CELLS, Cells, cells_in

_UNPACKING = frozenset(
    {
        *("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "list_splat"),
        *("tuple", "list", "parenthesized_expression", "as_pattern_target"),
    }
)
_PROPERTY = re.compile(r"(?i)property$|\.(setter|deleter)$")
# Other decorators may change what a function returns.
_TRANSPARENT = re.compile(
    r"(?i)(property|method|cache|overload|override|[sg]etter|deleter|manager)$"
)
_CLASS_METHODS = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})


class _Visitor(ExpressionVisitor):
    """Visits a file's statements. Classes, functions and assignments may become vertices."""

    def __init__(self, source: Source, outline: Outline) -> None:
        super().__init__(source, outline)
        handlers: dict[Handler, str] = {
            self.in_order: "ERROR try_statement match_statement case_clause",
            self.block: "block",
            self.statement: "expression_statement",
            self.definition: "decorated_definition function_definition class_definition",
            self.lambda_: "lambda",
            self.assignment: "assignment augmented_assignment",
            self.type_alias: "type_alias_statement",
            self.walrus: "named_expression",
            self.if_: "if_statement elif_clause",
            self.assert_: "assert_statement",
            self.branch: "except_clause",
            self.while_: "while_statement",
            self.for_: "for_statement",
            self.comprehension: "list_comprehension set_comprehension dictionary_comprehension "
            "generator_expression",
            self.with_: "with_statement",
            self.alias: "as_pattern",
            self.case: "case_pattern",
            self.return_: "return_statement",
            self.yield_: "yield",
            self.declaration: "global_statement nonlocal_statement",
            self.import_: "import_statement",
            self.import_from: "import_from_statement",
            lambda *_: None: "future_import_statement",
        }
        self.handlers = {kind: do for do, kinds in handlers.items() for kind in kinds.split()}

    def in_order(self, node: Node, scope: Scope, user: int) -> None:
        handlers = self.handlers
        for child in node.named_children:
            if handler := handlers.get(child.type):
                handler(child, scope, user)
            else:
                self.walk([child], scope, user)

    def block(self, node: Node, scope: Scope, user: int) -> None:
        outer, scope.block_end = scope.block_end, node.end_byte
        self.in_order(node, scope, user)
        scope.block_end = outer

    def statement(self, node: Node, scope: Scope, user: int) -> None:
        children = node.named_children
        # A string on its own is documentation, not a message.
        if len(children) != 1 or children[0].type != "string":
            self.walk(children, scope, user)

    def branch(self, node: Node, scope: Scope, user: int) -> None:
        self.outline.definitions[user].branches += 1
        self.in_order(node, scope, user)

    def if_(self, node: Node, scope: Scope, user: int) -> None:
        condition, *_ = node.named_children
        if body := node.child_by_field_name("consequence"):
            self._narrow(condition, scope, body.end_byte)
        self.branch(node, scope, user)

    def assert_(self, node: Node, scope: Scope, user: int) -> None:
        children = node.named_children
        self._narrow(children[0], scope, scope.block_end)
        self.walk(children, scope, user)

    def while_(self, node: Node, scope: Scope, user: int) -> None:
        scope.loops.append(range(node.start_byte, node.end_byte + 1))
        self.branch(node, scope, user)

    def for_(self, node: Node, scope: Scope, user: int) -> None:
        self.outline.definitions[user].branches += 1
        target, iterable, *rest = (it for it in node.named_children if not it.is_extra)
        scope.loops.append(range(iterable.end_byte, node.end_byte + 1))
        values = [value.then(EACH) for value in self.values(iterable, scope, user)]
        outer, scope.block_end = scope.block_end, node.end_byte
        self.store(target, values, iterable.end_byte, scope, user)
        scope.block_end = outer
        self.walk(rest[::-1], scope, user)

    def comprehension(self, node: Node, scope: Scope, user: int) -> None:
        inner = scope.nested(ScopeKind.COMPREHENSION)
        rest = []
        for child in node.named_children:
            if child.type != "for_in_clause":
                rest.append(child)
                continue
            self.outline.definitions[user].branches += 1
            target, iterable, *others = (it for it in child.named_children if not it.is_extra)
            # The first iterable is read outside: `[x for x in x]`.
            values = self.values(iterable, inner if inner.bindings else scope, user)
            self.store(target, [value.then(EACH) for value in values], 0, inner, user)
            rest += others
        self.walk(rest, inner, user)

    def with_(self, node: Node, scope: Scope, user: int) -> None:
        for child in node.named_children:
            if child.type == "block":
                self.in_order(child, scope, user)  # a `with` body always runs, so it is not a block
            else:
                self.walk(child.named_children[::-1], scope, user)

    def alias(self, node: Node, scope: Scope, user: int) -> None:
        """`as`, in `with` and in `except`."""
        aliased, *_, target = node.named_children
        values = self.values(aliased, scope, user)
        step = INSTANCE if node.parent and node.parent.type == "except_clause" else ENTER
        if aliased.type == "tuple":
            values = [Expression(UNKNOWN, scope, 0)]
        outer = scope.block_end
        scope.block_end = node.parent.end_byte if node.parent and step == INSTANCE else outer
        self.store(target, [value.then(step) for value in values], node.end_byte, scope, user)
        scope.block_end = outer

    def walrus(self, node: Node, scope: Scope, user: int) -> None:
        name, *_, right = node.named_children
        values = self.values(right, scope, user)
        while scope.kind is ScopeKind.COMPREHENSION and scope.parent:
            scope = scope.parent
        self.store(name, values, node.end_byte, scope, user)

    def case(self, node: Node, scope: Scope, user: int) -> None:
        pending = [node]
        while pending:
            pattern = pending.pop()
            children = pattern.named_children
            chain = dotted(self.source.text(pattern)) if pattern.type == "dotted_name" else ()
            is_class = pattern.next_sibling is not None and pattern.next_sibling.type == "("
            if len(chain) > 1 or (chain and is_class):
                self.outline.uses.append((chain, scope, pattern.start_byte, user))
            elif pattern.type == "identifier":
                self.store(pattern, [Expression(UNKNOWN, scope, 0)], pattern.end_byte, scope, user)
            else:
                pending += children[1:] if pattern.type == "keyword_pattern" else children

    def return_(self, node: Node, scope: Scope, user: int) -> None:
        for child in node.named_children[:1]:
            scope.returns += self.values(child, scope, user)

    def yield_(self, node: Node, scope: Scope, user: int) -> None:
        steps = (EACH, IN_LIST) if any(it.type == "from" for it in node.children) else (IN_LIST,)
        for child in node.named_children:
            values = self.values(child, scope, user)
            scope.returns += [value.then(*steps) for value in values]

    def declaration(self, node: Node, scope: Scope, user: int) -> None:
        names = frozenset(map(self.source.text, node.named_children))
        if scope.parent and node.type == "global_statement":
            scope.globals |= names
        elif scope.parent:
            scope.nonlocals |= names

    def store(
        self, target: Node, values: list[Expression], offset: int, scope: Scope, user: int
    ) -> None:
        """Binds a name, or each of those in a pattern, from `offset` on."""
        kind = target.type
        if kind == "identifier":
            name = self.source.text(target)
            # Outside a function, a name that is not a vertex is not followed.
            assigned = values if scope.container is None else [Expression(UNKNOWN, scope, 0)]
            scope.bind(name, assigned, offset)
            if name in scope.globals:
                self.walk([target], scope, user)
        elif kind in _UNPACKING:
            parts = target.named_children
            for position, part in enumerate(parts):
                if kind in ("as_pattern_target", "parenthesized_expression"):
                    assigned = values
                elif len(parts) == 2 and position == 1:
                    assigned = [value.then(SECOND) for value in values]
                else:
                    assigned = [Expression(UNKNOWN, scope, 0)]
                self.store(part, assigned, offset, scope, user)
        else:
            self._store_attribute(target, values, scope, user)

    def _store_attribute(
        self, target: Node, values: list[Expression], scope: Scope, user: int
    ) -> None:
        rest: list[Node] = []
        chain = self.chain(target, target.type, rest)
        self.outline.uses.append((chain, scope, target.start_byte, user))
        self.walk(rest, scope, user)
        is_own = len(chain) == 2 and chain[0] == scope.receiver and target.type == "attribute"
        if is_own and scope.enclosing_class and scope.enclosing_class.position is not None:
            span = self.source.span(target.parent or target)
            self.outline.attributes.append((scope.enclosing_class.position, chain[1], span, values))

    def _narrow(self, condition: Node, scope: Scope, block_end: int) -> None:
        """`isinstance(name, Class)`, alone or before an `and`, holds up to `block_end`."""
        if not self.source.content.startswith(b"isinstance(", condition.start_byte):
            return
        while condition.type == "boolean_operator" and condition.children[1].type == "and":
            condition = condition.children[0]
        arguments = condition.named_children[-1].named_children if condition.type == "call" else []
        if len(arguments) != 2 or scope.kind is not ScopeKind.FUNCTION:
            return
        name, classes = self.source.text(arguments[0]), arguments[1]
        values = [
            Expression((*self.chain(class_, class_.type, []), INSTANCE), scope, class_.start_byte)
            for class_ in (classes.named_children if classes.type == "tuple" else [classes])
        ]
        if values and name in scope.bindings and name != scope.receiver:
            outer, scope.block_end = scope.block_end, block_end
            scope.bind(name, values, condition.end_byte, narrows=True)
            scope.block_end = outer

    def definition(self, whole: Node, scope: Scope, user: int) -> None:
        node = whole.child_by_field_name("definition") or whole
        name = node.child_by_field_name("name")
        if name is None or name.is_missing:
            self.in_order(whole, scope, user)
            return
        is_class = node.type == "class_definition"
        function = VertexType.METHOD if scope.kind is ScopeKind.CLASS else VertexType.FUNCTION
        position = self._define(name, VertexType.CLASS if is_class else function, whole, scope)
        user = user if position is None else position
        decorators = []
        if whole is not node:
            decorators = [child for child in whole.named_children if child.type == "decorator"]
        names = [
            self.source.text(it).partition("(")[0].partition("#")[0].strip() for it in decorators
        ]
        self.walk(decorators, scope, user)
        if is_class:
            self._class(node, self.source.text(name), scope, user, position)
        else:
            self._function(node, self.source.text(name), names, scope, user, position)

    def lambda_(self, node: Node, scope: Scope, user: int) -> None:
        inner = scope.nested(ScopeKind.FUNCTION)
        self._parameters(node, scope, inner, user, None)
        self.walk(node.named_children[-1:], inner, user)

    def type_alias(self, node: Node, scope: Scope, user: int) -> None:
        name = node.named_children[0]
        if self.source.text(name).startswith("("):  # the grammar misreads `type(a).b = c`
            self.walk(node.named_children, scope, user)
            return
        while name.named_children:
            name = name.named_children[0]
        position = self._define(name, _variable_type(scope), node, scope)
        self.annotation(node.named_children[-1], scope, user if position is None else position)

    def assignment(self, node: Node, scope: Scope, user: int) -> None:
        targets = []
        right: Node | None = node
        while right is not None and right.type in ("assignment", "augmented_assignment"):
            targets.append(right.named_children[0])
            right = right.child_by_field_name("right")
        variables = self._variables(node, targets, scope) if scope.container is not None else {}
        annotation = node.child_by_field_name("type")
        values = unknown = [Expression(UNKNOWN, scope, 0)]
        # An initialiser's uses belong to the variables that it sets.
        for variable in variables.values() or [user]:
            assigned = self.values(right, scope, variable) if right else unknown
            values = self.annotation(annotation, scope, variable) or assigned
        if node.type != "assignment":  # `+=` seldom changes a type
            if not variables and targets[0].type != "identifier":
                self.store(targets[0], unknown, node.end_byte, scope, user)
            elif not variables:
                before = Expression((self.source.text(targets[0]),), scope, node.start_byte)
                self.store(targets[0], [before], node.end_byte, scope, user)
            return
        for name, position in variables.items():
            self.outline.values[position] += values if name in targets else unknown
        for target in targets:
            if not (variables and assigned_names(target)):
                self.store(target, values, node.end_byte, scope, user)

    def _variables(self, node: Node, targets: list[Node], scope: Scope) -> dict[Node, int]:
        if scope.kind is ScopeKind.MODULE and self.source.text(targets[0]) == "__all__":
            self._exports(node)
        return {
            name: position
            for target in targets
            for name in assigned_names(target)
            if not name.is_missing
            and (position := self._define(name, _variable_type(scope), node, scope)) is not None
        }

    def _exports(self, node: Node) -> None:
        references = self.outline.references
        listed = self.source.text(node.child_by_field_name("right"))
        is_literal = not re.search(r"\w", re.sub(r"""#.*|["']\w+["']""", "", listed))
        if is_literal and node.type == "assignment":
            references.exported = []
        if is_literal and references.exported is not None:
            references.exported += re.findall(r"""["'](\w+)["']""", listed)
        else:
            references.exported = None

    def _define(self, name: Node, type_: VertexType, whole: Node, scope: Scope) -> int | None:
        """Binds `name`, and makes it a vertex unless it lies inside a function."""
        text, position, chain = self.source.text(name), None, FOREIGN
        if scope.container is not None:
            position = self.outline.define(scope.container, text, type_, self.source.span(whole))
            chain = (DEFINITION + self.outline.definitions[position].name,)
        scope.bind(text, [Expression(chain, scope, 0)], whole.end_byte)
        return position

    def _body(self, node: Node, inner: Scope, user: int) -> None:
        # A syntax error may leave part of the body beside it, in an ERROR node.
        for child in node.named_children:
            if child.type in ("block", "ERROR"):
                self.block(child, inner, user)

    def _class(self, node: Node, name: str, scope: Scope, user: int, position: int | None) -> None:
        bases = self._bases(node, scope, user, position)
        if position is not None:
            self.outline.bases[position] += bases
            qualified = self.outline.definitions[position].name
            own = (Expression((prefix + qualified,), scope, 0) for prefix in (SELF, CLS, SUPER))
            inner = Scope(ScopeKind.CLASS, scope, position, EnclosingClass(position, *own))
            self._body(node, inner, user)
            return
        # A class inside a function is not a vertex, but the members that it inherits may be.
        base = bases[0] if bases else Expression(FOREIGN, scope, 0)
        class_ = Expression((name,), scope, node.end_byte)
        enclosing = EnclosingClass(None, class_.then(INSTANCE), class_, base.then(INSTANCE))
        inner = Scope(ScopeKind.CLASS, scope, None, enclosing)
        self._body(node, inner, user)
        for binding in scope.bindings.get(name, [])[-1:]:
            binding.values = [base.then(LOCAL_SUBCLASS + ",".join(inner.bindings))]

    def _bases(self, node: Node, scope: Scope, user: int, position: int | None) -> list[Expression]:
        bases = []
        rest = []
        arguments = node.child_by_field_name("superclasses")
        for argument in arguments.named_children if arguments else ():
            if position is None or argument.type not in ("identifier", "attribute", "subscript"):
                rest.append(argument)
            if argument.type == "subscript":  # Base[T]
                argument, *parameters = argument.named_children
                rest += parameters
            if argument.type not in ("comment", "keyword_argument"):
                chain = self.chain(argument, argument.type, [])
                bases.append(Expression(chain, scope, argument.start_byte))
        self.walk(rest, scope, user)
        return bases

    def _function(
        self,
        node: Node,
        name: str,
        decorators: list[str],
        scope: Scope,
        user: int,
        position: int | None,
    ) -> None:
        inner = scope.nested(ScopeKind.FUNCTION)
        receiver, enclosing = None, scope.enclosing_class
        if scope.kind is ScopeKind.CLASS and enclosing and "@staticmethod" not in decorators:
            of_class = "@classmethod" in decorators or name in _CLASS_METHODS
            receiver = enclosing.class_ if of_class else enclosing.instance
        self._parameters(node, scope, inner, user, receiver)
        declared = self.annotation(node.child_by_field_name("return_type"), scope, user)
        self._body(node, inner, user)
        if position is None:
            return
        is_plain = all(map(_TRANSPARENT.search, decorators))
        self.outline.values[position] += declared or (inner.returns if is_plain else [])
        if any(map(_PROPERTY.search, decorators)):
            self.outline.references.properties.append(position)
        if any(decorator.endswith("abstractmethod") for decorator in decorators):
            self.outline.references.abstract.append(position)

    def _parameters(
        self, node: Node, outer: Scope, inner: Scope, user: int, receiver: Expression | None
    ) -> None:
        inner.block_end = node.end_byte
        parameters = node.child_by_field_name("parameters")
        for parameter in parameters.named_children if parameters else ():
            name, values = parameter, []
            if parameter.type != "identifier":
                if default := parameter.child_by_field_name("value"):
                    self.walk([default], outer, user)
                values = self.annotation(parameter.child_by_field_name("type"), outer, user)
                while name.type != "identifier" and name.named_children:
                    if name.type.endswith("splat_pattern"):
                        is_list = values and name.type == "list_splat_pattern"
                        values = [it.then(IN_LIST) for it in values] if is_list else []
                        values, receiver = values or [Expression(FOREIGN, inner, 0)], None
                    name = name.named_children[0]
                if name.type != "identifier":
                    continue
            text = self.source.text(name)
            if receiver:
                values = [receiver]
                inner.receiver = text if receiver.chain[0].startswith(SELF) else None
            inner.bind(text, values or [Expression(UNKNOWN, inner, 0)], 0)
            receiver = None

    def import_(self, node: Node, scope: Scope, user: int) -> None:
        for module, alias in self._imported(node):
            self.outline.references.imports.append((MODULE + module,))
            bound = module if alias else module.partition(".")[0]
            scope.bind(alias or bound, [Expression((MODULE + bound,), scope, 0)], node.end_byte)

    def import_from(self, node: Node, scope: Scope, user: int) -> None:
        references = self.outline.references
        module = "".join(self.source.text(node.child_by_field_name("module_name")).split())
        imported = self._imported(node)
        if not imported:
            references.star_imports.append(module)
            references.imports.append((MODULE + module,))
        for name, alias in imported:
            chain = (MODULE + module, name)
            references.imports.append(chain)
            scope.bind(alias or name, [Expression(chain, scope, 0)], node.end_byte)

    def _imported(self, node: Node) -> list[tuple[str, str]]:
        """Each imported name, and its alias or ""."""
        text = self.source.text
        return [
            (text(it.child_by_field_name("name") or it), text(it.child_by_field_name("alias")))
            for it in node.children_by_field_name("name")
        ]


def assigned_names(target: Node) -> list[Node]:
    """The names that an assignment to `target` binds."""
    if target.type not in _UNPACKING:
        return [target] if target.type == "identifier" else []
    return [name for child in target.named_children for name in assigned_names(child)]


def _variable_type(scope: Scope) -> VertexType:
    return VertexType.FIELD if scope.kind is ScopeKind.CLASS else VertexType.GLOBAL_VAR


def read(text: str) -> ParsedFile:
    return _walk(parse(text), _outline_of(text), NO_CELLS)


def read_notebook(text: str) -> ParsedFile:
    """Recovers from errors in each cell alone, so that an open string cannot swallow the next."""
    cells, lines, outline = cells_in(text), text.split("\n"), _outline_of(text)
    parts, broken = [], []
    for heading, following in zip(cells.headings, [*cells.headings[1:], len(lines)], strict=False):
        python, runs = cell_as_python("\n".join(lines[heading : following - 1]))
        cell = parse(f"{python}\n")
        parts.append(b"\n" + without_last_decorators(cell.content))
        broken += [heading + cell.broken_line] if cell.broken_line else []
        outline.references.star_imports += [f"./{path}" for path in runs]
        outline.references.imports += [(f"{MODULE}./{path}",) for path in runs]
    whole = parse(b"".join(parts).decode())
    return _walk(replace(whole, broken_line=min(broken, default=whole.broken_line)), outline, cells)


def _outline_of(text: str) -> Outline:
    return Outline(text.count("\n") + (not text.endswith("\n")))


def _walk(source: Source, outline: Outline, cells: Cells) -> ParsedFile:
    reader = _Visitor(source, outline)
    problem = f"syntax error at {cells.words(source.broken_line)}" if source.broken_line else None
    for node in source.root.named_children:
        try:
            reader.walk([node], outline.module, FILE)
        except RecursionError:
            problem = f"nested too deeply at {cells.words(node.start_point[0] + 1)}"
    reader.handlers.clear()  # they refer back to the reader, and would keep the tree alive
    return outline.finish(problem and f"{problem}; indexed in part")
