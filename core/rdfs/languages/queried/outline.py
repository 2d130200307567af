"""Completes a file's outline with what each `mark` match says about the scope that it lies in."""

from tree_sitter import Node

from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.definitions import Definitions, name_in, span_of
from core.rdfs.languages.queried.scopes import MOST_VALUES, Local, Scope
from core.rdfs.languages.queried.syntax import Captures, Groups, Syntax, text_of


class Outline(Definitions):
    def __init__(self, groups: Groups, syntax: Syntax) -> None:
        super().__init__(groups, syntax)
        self.expected: dict[int, Captures] = {}  # by a literal: what gives it a type
        for pattern, captures in sorted(groups["mark"], key=lambda match: match[0].rank):
            node = captures[pattern.capture][0]
            if "within" in captures:
                node = captures["within"][0]
                scope = self._inner.get(node.id) or self.scopes.at(node.start_byte)
            else:
                scope = self.scopes.at(node.start_byte)
            getattr(self, f"_mark_{pattern.role}")(node, captures, scope)

    def _mark_local(self, node: Node, captures: Captures, scope: Scope) -> None:
        name = captures["name"][0]
        if name.id not in self.claimed or "within" in captures:
            self.claimed.add(name.id)
            self._bind(text_of(name), captures, scope)
            if "member" in captures:
                self.implied.append((captures, scope.user))

    def _mark_assignment(self, node: Node, captures: Captures, scope: Scope) -> None:
        name = name_in(captures)
        if local := scope.local(name, r.VALUE, node.start_byte):
            local.sources.append(captures)
        elif (draft := self.file.members.get(name)) and draft.kind == r.VARIABLE:
            draft.sources.append(captures)

    def _mark_narrowed(self, node: Node, captures: Captures, scope: Scope) -> None:
        """A test holds throughout the block that it guards, unless that assigns the local anew."""
        name = name_in(captures)
        local = scope.local(name, r.VALUE, node.start_byte)
        if local is None or local.draft or name in scope.names or len(local.sources) > MOST_VALUES:
            return
        places = (it["name"][0].start_byte for it in local.sources)
        if not any(node.start_byte <= place < node.end_byte for place in places):
            scope.names[name] = [Local(0, [captures], narrows=local)]

    def _mark_attribute(self, node: Node, captures: Captures, scope: Scope) -> None:
        """A field that the class does not declare is defined where it is first set."""
        home = scope.this.receiver if scope.this else None
        if home is None or scope.this is None or home.kind not in (r.CLASS, r.FUNCTION):
            return
        field = home.members.get(name_in(captures))
        if field is None and (scope.this.kind == r.CONSTRUCTOR or not home.bases):
            field = self._draft(name_in(captures), r.VARIABLE, home, scope, node)
            field.is_shown, field.span = home.is_shown, span_of(node, node)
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
        elif heir := self.file.members.get(text_of(captures["owner"][0])):
            heir.bases.append(captures)

    def _mark_export(self, node: Node, captures: Captures, scope: Scope) -> None:
        """Without a name, it is all that the file exports."""
        if "name" not in captures:
            self.exports.sources.append(captures)
        elif scope.context is self.file:
            self.claimed.update(
                captures[part][0].id for part in ("name", "member", "same") if part in captures
            )
            self._draft(name_in(captures), r.ALIAS, self.exports, scope, node).sources = [captures]

    def _mark_alias(self, node: Node, captures: Captures, scope: Scope) -> None:
        """Gives the type around it a member that is no vertex."""
        self._draft(name_in(captures), r.ALIAS, scope.user, scope, node).sources = [captures]

    def _mark_callable(self, node: Node, captures: Captures, scope: Scope) -> None:
        """The type around it can be called, as this signature says."""
        if (holder := scope.home.container) and holder.kind != r.FILE:
            self._draft(r.CALLBACK, r.ALIAS, holder, scope, node).sources = [{"value": [node]}]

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
        self.claimed.add(node.id)

    def _mark_branch(self, node: Node, captures: Captures, scope: Scope) -> None:
        scope.user.branches += 1

    def _mark_text(self, node: Node, captures: Captures, scope: Scope) -> None:
        self.literals.append((scope.user, text_of(node)))
