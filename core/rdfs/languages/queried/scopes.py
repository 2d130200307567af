"""A file's declarations and scopes while it is being read."""

from bisect import bisect_right

import msgspec
from tree_sitter import Node

from core.rdfs.languages.queried import references as r
from core.rdfs.languages.queried.syntax import Captures, Wrapped
from core.rdfs.model import Span

# The type of a variable with more assigned values than this is not inferred.
MAX_VALUES = 8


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
    visible_from: int  # the offset from which it is visible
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
                    if local.visible_from <= offset and (
                        local.name_kind == r.TYPE or name_kind != r.TYPE
                    ):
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
