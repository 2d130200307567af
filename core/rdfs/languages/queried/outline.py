"""Builds a file's outline, its declarations and scopes, from the matches of a query."""

from collections.abc import Callable

from tree_sitter import Node

from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.definitions import Declarations, name_in, span_of
from core.rdfs.languages.queried.scopes import MAX_VALUES, Local, Scope
from core.rdfs.languages.queried.syntax import Captures, Groups, Syntax, text_of


class Outline(Declarations):
    """Completes the declarations with what each `mark` match says about its scope."""

    def __init__(self, groups: Groups, syntax: Syntax) -> None:
        super().__init__(groups, syntax)
        self.expected: dict[int, Captures] = {}  # by a literal's id: what gives it a type
        for pattern, captures in sorted(groups["mark"], key=lambda match: match[0].rank):
            node = captures[pattern.capture][0]
            if "within" in captures:
                node = captures["within"][0]
                scope = self._inner.get(node.id) or self.scopes.at(node.start_byte)
            else:
                scope = self.scopes.at(node.start_byte)
            _MARK_HANDLERS[pattern.role](self, node, captures, scope)

    def _mark_local(self, node: Node, captures: Captures, scope: Scope) -> None:
        name = captures["name"][0]
        if name.id not in self.declaring_nodes or "within" in captures:
            self.declaring_nodes.add(name.id)
            self._bind(text_of(name), captures, scope)
            if "member" in captures:
                self.implied_uses.append((captures, scope.user))

    def _mark_assignment(self, node: Node, captures: Captures, scope: Scope) -> None:
        name = name_in(captures)
        if local := scope.local(name, r.VALUE, node.start_byte):
            local.sources.append(captures)
        elif (draft := self.file.members.get(name)) and draft.kind == r.VARIABLE:
            draft.sources.append(captures)

    def _mark_narrowed(self, node: Node, captures: Captures, scope: Scope) -> None:
        """Narrows a local's type in the block that a test guards, unless the block reassigns it."""
        name = name_in(captures)
        local = scope.local(name, r.VALUE, node.start_byte)
        if local is None or local.draft or name in scope.names or len(local.sources) > MAX_VALUES:
            return
        places = (it["name"][0].start_byte for it in local.sources)
        if not any(node.start_byte <= place < node.end_byte for place in places):
            scope.names[name] = [Local(0, [captures], narrows=local)]

    def _mark_attribute(self, node: Node, captures: Captures, scope: Scope) -> None:
        """A field that the class does not declare is defined where it is first set."""
        receiver = scope.this.receiver if scope.this else None
        if receiver is None or scope.this is None or receiver.kind not in (r.CLASS, r.FUNCTION):
            return
        field = receiver.members.get(name_in(captures))
        if field is None and (scope.this.kind == r.CONSTRUCTOR or not receiver.bases):
            field = self._draft(name_in(captures), r.VARIABLE, receiver, scope, node)
            field.may_be_vertex, field.span = receiver.may_be_vertex, span_of(node, node)
        if field and field.kind == r.VARIABLE:
            field.sources.append(captures)

    def _mark_result(self, node: Node, captures: Captures, scope: Scope) -> None:
        if scope.function:
            scope.function.sources.append(captures)

    def _mark_parameters(self, node: Node, captures: Captures, scope: Scope) -> None:
        if (function := scope.function) and not function.signature:
            function.signature = self.syntax.signature({"parameters": [node]})

    def _mark_base(self, node: Node, captures: Captures, scope: Scope) -> None:
        if "exports" in captures:
            self.exports.bases.append(captures)
        elif "owner" not in captures:
            scope.user.bases.append(captures)
        elif subtype := self.file.members.get(text_of(captures["owner"][0])):
            subtype.bases.append(captures)

    def _mark_export(self, node: Node, captures: Captures, scope: Scope) -> None:
        """An export without a name stands for the whole module."""
        if "name" not in captures:
            self.exports.sources.append(captures)
        elif scope.context is self.file:
            self.declaring_nodes.update(
                captures[part][0].id for part in ("name", "member", "same") if part in captures
            )
            self._draft(name_in(captures), r.ALIAS, self.exports, scope, node).sources = [captures]

    def _mark_alias(self, node: Node, captures: Captures, scope: Scope) -> None:
        """Gives the enclosing type a member that is not a vertex."""
        self._draft(name_in(captures), r.ALIAS, scope.user, scope, node).sources = [captures]

    def _mark_callable(self, node: Node, captures: Captures, scope: Scope) -> None:
        """Gives the enclosing type a call signature."""
        if (container := scope.declaration_scope.container) and container.kind != r.FILE:
            self._draft(r.CALLBACK, r.ALIAS, container, scope, node).sources = [{"value": [node]}]

    def _mark_expected(self, node: Node, captures: Captures, scope: Scope) -> None:
        self.expected.setdefault(node.id, captures)

    def _mark_modifier(self, node: Node, captures: Captures, scope: Scope) -> None:
        written = "".join(text_of(captures["mark.modifier"][0]).split())
        scope.user.modifiers = tuple(dict.fromkeys((*scope.user.modifiers, written)))

    def _mark_sealed(self, node: Node, captures: Captures, scope: Scope) -> None:
        scope.user.is_sealed = True

    def _mark_private(self, node: Node, captures: Captures, scope: Scope) -> None:
        scope.user.is_sealed = scope.user.is_private = True

    def _mark_package(self, node: Node, captures: Captures, scope: Scope) -> None:
        self.package = "".join(text_of(node).split())

    def _mark_ignored(self, node: Node, captures: Captures, scope: Scope) -> None:
        self.declaring_nodes.add(node.id)

    def _mark_branch(self, node: Node, captures: Captures, scope: Scope) -> None:
        scope.user.branches += 1

    def _mark_text(self, node: Node, captures: Captures, scope: Scope) -> None:
        self.literals.append((scope.user, text_of(node)))


# By the role of a `mark` capture.
_MARK_HANDLERS: dict[str, Callable[[Outline, Node, Captures, Scope], None]] = {
    "alias": Outline._mark_alias,
    "assignment": Outline._mark_assignment,
    "attribute": Outline._mark_attribute,
    "base": Outline._mark_base,
    "branch": Outline._mark_branch,
    "callable": Outline._mark_callable,
    "expected": Outline._mark_expected,
    "export": Outline._mark_export,
    "ignored": Outline._mark_ignored,
    "local": Outline._mark_local,
    "modifier": Outline._mark_modifier,
    "narrowed": Outline._mark_narrowed,
    "package": Outline._mark_package,
    "parameters": Outline._mark_parameters,
    "private": Outline._mark_private,
    "result": Outline._mark_result,
    "sealed": Outline._mark_sealed,
    "text": Outline._mark_text,
}
