"""Reads blocks and the statements that bind a local name."""

from tree_sitter import Node

from core.rdfs.languages.python.chains import (
    EACH,
    ENTER,
    IN_LIST,
    INSTANCE,
    SECOND,
    UNKNOWN,
    dotted,
)
from core.rdfs.languages.python.expressions import ExpressionVisitor
from core.rdfs.languages.python.scopes import Expression, Scope, ScopeKind

_UNPACKING = frozenset(
    {
        *("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "list_splat"),
        *("tuple", "list", "parenthesized_expression", "as_pattern_target"),
    }
)


class StatementVisitor(ExpressionVisitor):
    """Visits blocks, and the statements that bind a local name."""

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


def assigned_names(target: Node) -> list[Node]:
    """The names that an assignment to `target` binds."""
    if target.type not in _UNPACKING:
        return [target] if target.type == "identifier" else []
    return [name for child in target.named_children for name in assigned_names(child)]
