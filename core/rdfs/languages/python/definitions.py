"""Reads what becomes a vertex: classes, functions and assignments."""

import re

from tree_sitter import Node

from core.rdfs.languages.python.chains import (
    CLS,
    DEFINITION,
    FOREIGN,
    IN_LIST,
    INSTANCE,
    LOCAL_SUBCLASS,
    SELF,
    SUPER,
    UNKNOWN,
)
from core.rdfs.languages.python.scopes import EnclosingClass, Expression, Scope, ScopeKind
from core.rdfs.languages.python.statements import StatementVisitor, assigned_names
from core.rdfs.model import VertexType

_PROPERTY = re.compile(r"(?i)property$|\.(setter|deleter)$")
# Other decorators may change what a function returns.
_TRANSPARENT = re.compile(
    r"(?i)(property|method|cache|overload|override|[sg]etter|deleter|manager)$"
)
_CLASS_METHODS = frozenset({"__new__", "__init_subclass__", "__class_getitem__"})


class DefinitionVisitor(StatementVisitor):
    """Visits what becomes a vertex: classes, functions and assignments."""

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
            own = (Expression((mark + qualified,), scope, 0) for mark in (SELF, CLS, SUPER))
            self._body(
                node, Scope(ScopeKind.CLASS, scope, position, EnclosingClass(position, *own)), user
            )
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
        receiver = None
        if (
            scope.kind is ScopeKind.CLASS
            and scope.enclosing_class
            and "@staticmethod" not in decorators
        ):
            of_class = "@classmethod" in decorators or name in _CLASS_METHODS
            receiver = scope.enclosing_class.class_ if of_class else scope.enclosing_class.instance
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


def _variable_type(scope: Scope) -> VertexType:
    return VertexType.FIELD if scope.kind is ScopeKind.CLASS else VertexType.GLOBAL_VAR
