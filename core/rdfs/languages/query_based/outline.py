"""Builds a file's outline, its declarations and scopes, from the matches of a query."""

from bisect import bisect_right
from collections.abc import Callable
from operator import itemgetter

import msgspec
from tree_sitter import Node

from core.rdfs.languages.query_based import references as r
from core.rdfs.languages.query_based.syntax import (
    Captures,
    Groups,
    Pattern,
    Syntax,
    Wrapped,
    operands,
    text_of,
)
from core.rdfs.model import Span

# The type of a variable with more assigned values than this is not inferred.
MAX_VALUES = 8

# Definitions nested deeper than this count as data, and belong to the enclosing definition.
MAX_VERTEX_DEPTH = 24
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
_VALUE_KINDS = frozenset({r.VARIABLE, r.ALIAS})
_LAST_PARTS = ("value", "values", "each", "name")
_BODY = Pattern(1 << 16, "body", "scope", "body", {})

# Start, negated end, rank, pattern and captures, so that an outer node sorts first.
_Event = tuple[int, int, int, Pattern, Captures]


class DeclarationDraft(msgspec.Struct, eq=False):
    """A declaration, not yet in its final form."""

    position: int
    name: str
    kind: int
    container: "DeclarationDraft | None" = None
    is_member: bool = False
    may_be_vertex: bool = False  # true unless it lies in a function
    span: Span = (1, 1)
    depth: int = 0
    owner: str = ""
    is_sealed: bool = False
    is_private: bool = False
    wraps: Wrapped = Wrapped()
    modifiers: tuple[str, ...] = ()
    branches: int = 0
    sources: list[Captures] = []  # its declared type, and all that is assigned or returned
    bases: list[Captures] = []
    signature: list[tuple[str, Node]] = []
    members: dict[str, "DeclarationDraft"] = {}

    @property
    def receiver(self) -> "DeclarationDraft | None":
        """What `this` means directly inside it."""
        if self.kind not in r.CALLABLES:
            return self
        if self.is_member and self.container and self.container.kind != r.FILE:
            return self.container
        # By convention, only a function with a capital is called with `new`.
        return self if self.name[:1].isupper() and not self.owner else None


class Local(msgspec.Struct, eq=False):
    visible_from: int  # an offset
    sources: list[Captures]
    name_kind: int = r.VALUE
    draft: DeclarationDraft | None = None
    term: int | None = None
    narrows: "Local | None" = None  # the same variable, outside the block that a test guards


class Scope(msgspec.Struct, eq=False):
    parent: "Scope | None"
    user: DeclarationDraft  # the innermost declaration
    context: DeclarationDraft  # the innermost one whose members are visible by their bare names
    this: DeclarationDraft | None = None
    function: DeclarationDraft | None = None
    may_be_vertex: bool = True
    container: DeclarationDraft | None = None  # set where definitions become members
    is_block: bool = False
    names: dict[str, list[Local]] = {}

    def nested(self, user: DeclarationDraft) -> "Scope":
        return Scope(self, user, self.context, self.this, self.function, self.may_be_vertex)

    @property
    def declaration_scope(self) -> "Scope":
        """The nearest scope that is not a plain block."""
        scope = self
        while scope.is_block and scope.parent:
            scope = scope.parent
        return scope

    def local(self, name: str, name_kind: int, offset: int) -> Local | None:
        scope = self
        while scope.parent:
            if name in scope.names:
                for local in reversed(scope.names[name]):
                    is_right_kind = local.name_kind == r.TYPE or name_kind != r.TYPE
                    if local.visible_from <= offset and is_right_kind:
                        return local
            elif scope.container is scope.context and name in scope.context.members:
                return None  # an inner class's member hides the locals around that class
            scope = scope.parent
        return None


class ScopeIndex:
    """Finds the scope of any offset, without walking the tree. Scopes are opened in order."""

    def __init__(self, outermost: Scope, end: int) -> None:
        self._open = [(end, outermost)]
        self._starts = [0]
        self._scopes = [outermost]

    def advance_to(self, offset: int) -> Scope:
        """Closes the scopes that end before `offset`, and gives the one that holds it."""
        opened = self._open
        while opened[-1][0] <= offset and len(opened) > 1:
            self._starts.append(opened.pop()[0])
            self._scopes.append(opened[-1][1])
        return opened[-1][1]

    def open(self, scope: Scope, start: int, end: int) -> None:
        self._open.append((min(end, self._open[-1][0]), scope))
        self._starts.append(start)
        self._scopes.append(scope)

    def at(self, offset: int) -> Scope:
        return self._scopes[bisect_right(self._starts, offset) - 1]


class Outline:
    """Declarations and scopes come from `define` and `scope` matches, and `mark` adds to them."""

    def __init__(self, groups: Groups, syntax: Syntax) -> None:
        self.syntax = syntax
        self.file = DeclarationDraft(0, "", r.FILE, may_be_vertex=True)
        self.exports = DeclarationDraft(r.EXPORTS, "", r.MODULE, self.file, may_be_vertex=True)
        self.drafts = [self.file, self.exports]
        self.package = ""
        self.literals: list[tuple[DeclarationDraft, str]] = []
        self.declaring_nodes: set[int] = set()  # nodes that declare a name rather than use one
        self.defined: dict[int, DeclarationDraft] = {}  # by the id of its node, and of its body
        # Uses with no node of their own: the member in `{name} = value`, and b's type in `T a, b`.
        self.implied_uses: list[tuple[Captures, DeclarationDraft]] = []
        self.scopes = ScopeIndex(Scope(None, self.file, self.file, container=self.file), 1 << 62)
        self._inner: dict[int, Scope] = {}
        self._stores: set[int] = set()  # objects that are vertices although they lie in a function
        self.expected: dict[int, Captures] = {}  # by a literal's id: what gives it a type

        for start, end, _, pattern, captures in self._events(groups):
            scope = self.scopes.advance_to(start)
            opens = self._scope if pattern.group == "scope" else self._define
            if inner := opens(pattern, captures, scope):
                self.scopes.open(inner, start, -end)
                self._inner.setdefault(captures[pattern.capture][0].id, inner)
        self.scopes.advance_to(1 << 62)
        self._attach_to_owners()
        self._apply_marks(groups)

    def _events(self, groups: Groups) -> list[_Event]:
        events: list[_Event] = []
        defining = set()  # nodes that define something
        bodies: set[int] = set()  # so that `const f = () => {}` defines only one function
        for pattern, captures in sorted(groups["define"], key=lambda match: match[0].rank):
            node = captures[pattern.capture][0]
            if "wrapper" in captures and not self._find_wrapped(captures):
                continue
            name = captures["name"][0] if "name" in captures else node
            is_repeated = name.id in self.declaring_nodes or (name is node and node.id in defining)
            if is_repeated or node.id in bodies:
                continue
            start, end = self.syntax.first_node(node).start_byte, node.end_byte
            if "wrapper" in captures:  # the wrapper's other arguments are not part of it
                start, end = captures["body"][0].byte_range
            elif node.id in defining:  # a later name of one declaration, as in `int a = 1, b = 2`
                start, end = name.start_byte, captures.get("value", [name])[0].end_byte
                if "values" in captures and (value := _initialiser(captures)):
                    start, end = value.start_byte - 1, value.end_byte  # `a, b = 1, 2`
            defining.add(node.id)
            if name is not node:
                self.declaring_nodes.add(name.id)
            events.append((start, -max(start, end), pattern.rank, pattern, captures))
            bodies.update(whole.id for whole in captures.get("whole", ()))
            for body in captures.get("body", ()):
                bodies.add(body.id)
                if _KINDS[pattern.role] in r.TYPES:
                    events.append((body.start_byte, -body.end_byte, _BODY.rank, _BODY, captures))
        for pattern, captures in groups["scope"]:
            node = captures[pattern.capture][0]
            if node.id not in bodies:
                events.append((node.start_byte, -node.end_byte, pattern.rank, pattern, captures))
        return sorted(events, key=itemgetter(0, 1, 2))

    def _find_wrapped(self, captures: Captures) -> bool:
        """Captures the wrapped function as the body, and its name if the definition has none."""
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
        elif pattern.role == "wrapper" and scope.user.may_be_vertex and not self._is_in_type(scope):
            inner.container, inner.may_be_vertex = self.file, True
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
        target = scope.declaration_scope
        if kind in _VALUE_KINDS and "hoisted" not in pattern.settings:
            target = scope
        container = target.container if kind != r.PARAMETER else None
        is_assigned = "owner" in captures or "exports" in captures
        if "member" in captures:
            self.declaring_nodes.add(captures["member"][0].id)
            if kind != r.ALIAS or container is None:
                self.implied_uses.append((captures, scope.user))
        if kind in _VALUE_KINDS and container is None and not is_assigned:
            self._bind(name, captures, target)
            return None

        if "exports" in captures:
            container = self.exports
        elif "owner" in captures or not name:
            container = None
        draft = self._draft(name, kind, container, scope, node)
        if "owner" in captures and scope.may_be_vertex:
            draft.owner = text_of(captures["owner"][0])
            self.declaring_nodes.add(captures["owner"][0].id)
        elif container and container.kind == r.OBJECT:
            draft.owner = container.owner
        if name and container is None and not is_assigned:
            name_kind = r.VALUE if kind in r.CALLABLES else r.TYPE
            visible_from = 0 if self.syntax.hoists or kind == r.PARAMETER else node.start_byte
            target.names.setdefault(name, []).append(Local(visible_from, [], name_kind, draft))
        draft.sources.append(captures)
        if draft.may_be_vertex and (kind in _VALUE_KINDS or "wrapper" in captures):
            self._unwrap(draft, captures)
        if is_later_name and "type" in captures:
            self.implied_uses.append(({"type": captures["type"]}, draft))
        if "parameters" in captures:
            draft.signature = self.syntax.signature(captures)
        elif kind == r.CONSTRUCTOR and container:
            draft.signature = container.signature  # a record's compact constructor
        if kind == r.PARAMETER:
            return None
        if kind not in _VALUE_KINDS:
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
        inner.may_be_vertex = draft.may_be_vertex
        if draft.kind == r.OBJECT:
            self._make_container(inner, draft)
        elif draft.kind in r.CALLABLES:
            inner.function, inner.may_be_vertex = draft, False
            if body.type not in self.syntax.lambdas:
                inner.this = draft
        return inner

    def _draft(
        self, name: str, kind: int, container: DeclarationDraft | None, scope: Scope, node: Node
    ) -> DeclarationDraft:
        parent = container or scope.user
        draft = DeclarationDraft(len(self.drafts), name, kind, parent, container is not None)
        draft.depth = parent.depth + 1
        is_outside_functions = scope.may_be_vertex or node.id in self._stores
        draft.may_be_vertex = is_outside_functions and draft.depth <= MAX_VERTEX_DEPTH
        if draft.may_be_vertex:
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

    def _attach_to_owners(self) -> None:
        """Makes a method written outside its type a member, if this file defines the type."""
        for draft in self.drafts:
            if draft.owner and draft.name:
                owner = self.file.members.get(draft.owner)
                if owner and owner.kind != r.ALIAS:
                    draft.container, draft.is_member, draft.owner = owner, True, ""
                    owner.members.setdefault(draft.name, draft)
                else:
                    draft.container, draft.is_member = self.file, False

    def _apply_marks(self, groups: Groups) -> None:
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
