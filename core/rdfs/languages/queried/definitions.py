"""Builds a file's declarations and scopes from the `define` and `scope` matches."""

from operator import itemgetter

from tree_sitter import Node

from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.scopes import DeclarationDraft, Local, Scope, Scopes
from core.rdfs.languages.queried.syntax import Captures, Groups, Pattern, Syntax, operands, text_of
from core.rdfs.model import Span

# Definitions nested deeper than this are data, and belong to the one around them.
DEEPEST_VERTEX = 24

_KINDS = {
    "class": r.CLASS,
    "interface": r.INTERFACE,
    "enum": r.ENUM,
    "namespace": r.NAMESPACE,
    "object": r.OBJECT,
    "parameter": r.PARAMETER,
    "function": r.FUNCTION,
    "constructor": r.CONSTRUCTOR,
    "getter": r.GETTER,
    "variable": r.VARIABLE,
    "component": r.COMPONENT,
    "alias": r.ALIAS,
}
_HOLDERS = frozenset({r.VARIABLE, r.ALIAS})
_LAST_PARTS = ("value", "values", "each", "name")
_BODY = Pattern(1 << 16, "body", "scope", "body", {})

# Start, end negated, rank, pattern, captures: sorted, an outer node comes first.
_Event = tuple[int, int, int, Pattern, Captures]


class Definitions:
    def __init__(self, groups: Groups, syntax: Syntax) -> None:
        self.syntax = syntax
        self.file = DeclarationDraft(0, "", r.FILE, is_shown=True)
        self.exports = DeclarationDraft(r.EXPORTS, "", r.MODULE, self.file, is_shown=True)
        self.drafts = [self.file, self.exports]
        self.package = ""
        self.literals: list[tuple[DeclarationDraft, str]] = []
        self.claimed: set[int] = set()  # nodes that give a name rather than use one
        self.defined: dict[
            int, DeclarationDraft
        ] = {}  # by the node that defines each, and by its body
        # Uses with no node of their own: the member in `{name} = value`, and b's type in `T a, b`.
        self.implied: list[tuple[Captures, DeclarationDraft]] = []
        self.scopes = Scopes(Scope(None, self.file, self.file, container=self.file), 1 << 62)
        self._inner: dict[int, Scope] = {}
        self._stores: set[int] = set()  # objects that are shown, though they lie in a function

        for start, end, _, pattern, captures in self._events(groups):
            scope = self.scopes.reach(start)
            opens = self._scope if pattern.group == "scope" else self._define
            if inner := opens(pattern, captures, scope):
                self.scopes.open(inner, start, -end)
                self._inner.setdefault(captures[pattern.capture][0].id, inner)
        self.scopes.reach(1 << 62)
        self._join_owners()

    def _events(self, groups: Groups) -> list[_Event]:
        events: list[_Event] = []
        taken = set()  # nodes that define something
        absorbed: set[int] = set()  # the function in `const f = () => {}` is no second one
        for pattern, captures in sorted(groups["define"], key=lambda match: match[0].rank):
            node = captures[pattern.capture][0]
            if "wrapper" in captures and not self._find_wrapped(captures):
                continue
            name = captures["name"][0] if "name" in captures else node
            if (
                name.id in self.claimed
                or node.id in absorbed
                or (name is node and node.id in taken)
            ):
                continue
            start, end = self.syntax.first_node(node).start_byte, node.end_byte
            if "wrapper" in captures:  # the wrapper's other arguments are no part of it
                start, end = captures["body"][0].byte_range
            elif node.id in taken:  # a later name of one declaration, as in `int a = 1, b = 2`
                start, end = name.start_byte, captures.get("value", [name])[0].end_byte
                if "values" in captures and (value := _initialiser(captures)):
                    start, end = value.start_byte - 1, value.end_byte  # `a, b = 1, 2`
            taken.add(node.id)
            if name is not node:
                self.claimed.add(name.id)
            events.append((start, -max(start, end), pattern.rank, pattern, captures))
            absorbed.update(whole.id for whole in captures.get("whole", ()))
            for body in captures.get("body", ()):
                absorbed.add(body.id)
                if _KINDS[pattern.role] in r.TYPES:
                    events.append((body.start_byte, -body.end_byte, _BODY.rank, _BODY, captures))
        for pattern, captures in groups["scope"]:
            node = captures[pattern.capture][0]
            if node.id not in absorbed:
                events.append((node.start_byte, -node.end_byte, pattern.rank, pattern, captures))
        return sorted(events, key=itemgetter(0, 1, 2))

    def _find_wrapped(self, captures: Captures) -> bool:
        """Adds the wrapped function as the body, and its name if it has to lend one."""
        for function in self.syntax.wrapped(captures["wrapper"][0]).functions[:1]:
            captures["body"] = [function]
            if name := function.child_by_field_name("name"):
                captures.setdefault("name", [name])
        return "body" in captures

    def _scope(self, pattern: Pattern, captures: Captures, scope: Scope) -> Scope | None:
        if pattern.role == "block" and captures[pattern.capture][0].id in self._inner:
            return None
        inner = scope.nested(scope.user)
        if pattern is _BODY:
            self._make_container(inner, self.defined[captures["body"][0].id])
        elif pattern.role == "wrapper" and scope.user.is_shown and not self._is_in_type(scope):
            inner.container, inner.is_shown = self.file, True
        else:
            inner.is_block = True
        return inner

    def _is_in_type(self, scope: Scope) -> bool:
        outer = scope.parent.this if scope.parent else None
        return outer is not None and outer.kind in r.TYPES

    def _make_container(self, scope: Scope, draft: DeclarationDraft) -> None:
        scope.container = draft
        if self.syntax.implicit_this or draft.kind in (r.NAMESPACE, r.ENUM):
            scope.context = draft
        if self.syntax.implicit_this or draft.kind != r.OBJECT:
            scope.this = draft

    def _define(self, pattern: Pattern, captures: Captures, scope: Scope) -> Scope | None:
        node = captures[pattern.capture][0]
        kind = _KINDS[pattern.role]
        name = name_in(captures) or pattern.settings.get("name") or ""
        is_later_name = self._inner.get(node.id) is scope
        if is_later_name and scope.parent:
            scope = scope.parent  # it lies beside the declaration's first name, not inside it
        home = scope.home
        if kind in _HOLDERS and "hoisted" not in pattern.settings:
            home = scope
        container = home.container if kind != r.PARAMETER else None
        is_assigned = "owner" in captures or "exports" in captures
        if "member" in captures:
            self.claimed.add(captures["member"][0].id)
            if kind != r.ALIAS or container is None:
                self.implied.append((captures, scope.user))
        if kind in _HOLDERS and container is None and not is_assigned:
            self._bind(name, captures, home)
            return None

        if "exports" in captures:
            container = self.exports
        elif "owner" in captures or not name:
            container = None
        draft = self._draft(name, kind, container, scope, node)
        if "owner" in captures and scope.is_shown:
            draft.owner = text_of(captures["owner"][0])
            self.claimed.add(captures["owner"][0].id)
        elif container and container.kind == r.OBJECT:
            draft.owner = container.owner
        if name and container is None and not is_assigned:
            sort = r.VALUE if kind in r.CALLABLES else r.TYPE
            since = 0 if self.syntax.hoists or kind == r.PARAMETER else node.start_byte
            home.names.setdefault(name, []).append(Local(since, [], sort, draft))
        draft.sources.append(captures)
        if draft.is_shown and (kind in _HOLDERS or "wrapper" in captures):
            self._unwrap(draft, captures)
        if is_later_name and "type" in captures:
            self.implied.append(({"type": captures["type"]}, draft))
        if "parameters" in captures:
            draft.signature = self.syntax.signature(captures)
        elif kind == r.CONSTRUCTOR and container:
            draft.signature = container.signature  # a record's compact constructor
        if kind == r.PARAMETER:
            return None
        if kind not in _HOLDERS:
            defining = (node, *captures.get("body", ()), *captures.get("whole", ()))
            self.defined.update((part.id, draft) for part in defining)
        return self._enter(draft, captures.get("body", [node])[0], scope)

    def _unwrap(self, draft: DeclarationDraft, captures: Captures) -> None:
        if "member" in captures or not (value := _initialiser(captures)):
            return
        draft.wraps = self.syntax.wrapped(value)
        self._stores.update(store.id for store in draft.wraps.stores)
        if draft.wraps.functions and draft.kind == r.ALIAS:
            draft.kind = r.VARIABLE

    def _enter(self, draft: DeclarationDraft, body: Node, scope: Scope) -> Scope:
        inner = scope.nested(draft)
        inner.is_shown = draft.is_shown
        if draft.kind == r.OBJECT:
            self._make_container(inner, draft)
        elif draft.kind in r.CALLABLES:
            inner.function, inner.is_shown = draft, False
            if body.type not in self.syntax.lambdas:
                inner.this = draft
        return inner

    def _draft(
        self, name: str, kind: int, container: DeclarationDraft | None, scope: Scope, node: Node
    ) -> DeclarationDraft:
        above = container or scope.user
        draft = DeclarationDraft(len(self.drafts), name, kind, above, container is not None)
        draft.depth = above.depth + 1
        draft.is_shown = (
            scope.is_shown or node.id in self._stores
        ) and draft.depth <= DEEPEST_VERTEX
        if draft.is_shown:
            draft.span = span_of(self.syntax.first_node(node), node)
        if container and kind != r.CONSTRUCTOR:
            container.members.setdefault(name, draft)
        self.drafts.append(draft)
        return draft

    def _bind(self, name: str, captures: Captures, scope: Scope) -> None:
        known = scope.names.setdefault(name, [])
        if self.syntax.hoists and known:
            known[0].sources.append(captures)
        elif self.syntax.hoists or "name" not in captures:
            known.append(Local(0, [captures]))
        else:
            # In `cart := cart.New()`, the right side is the outer name.
            last = next(captures[part] for part in _LAST_PARTS if part in captures)
            known.append(Local(last[0].end_byte, [captures]))

    def _join_owners(self) -> None:
        """A method that is written outside its type joins it, if this file defines the type."""
        for draft in self.drafts:
            if draft.owner and draft.name:
                owner = self.file.members.get(draft.owner)
                if owner and owner.kind != r.ALIAS:
                    draft.container, draft.is_member, draft.owner = owner, True, ""
                    owner.members.setdefault(draft.name, draft)
                else:
                    draft.container, draft.is_member = self.file, False


def _initialiser(captures: Captures) -> Node | None:
    if "values" not in captures:
        return next(iter(captures.get("value") or captures.get("wrapper", [])), None)
    pairs = zip(operands(captures["names"][0]), operands(captures["values"][0]), strict=False)
    return next((value for name, value in pairs if name == captures["name"][0]), None)


def name_in(captures: Captures) -> str:
    if "route" in captures:
        return f"{text_of(captures['verb'][0])}({text_of(captures['route'][0])})"
    return text_of(captures["name"][0]).strip("\"'") if "name" in captures else ""


def span_of(first: Node, last: Node) -> Span:
    start = first.start_point[0] + 1
    row, column = last.end_point
    return start, max(start, row + 1 if column else row)
