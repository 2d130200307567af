"""Python's scoping rules, and which assignments reach a use, as far as one file settles them."""

from bisect import bisect_right, insort
from collections.abc import Iterable
from enum import Enum, auto
from operator import attrgetter

from msgspec import Struct

from core.rdfs.languages.python.chains import (
    CALL,
    LONGEST_CHAIN,
    MOST_ALTERNATIVES,
    NONE,
    UNKNOWN,
    Chain,
)

# How many locals in a row are followed, as in `a = b; b = c`.
DEEPEST_ALIAS = 12

_OFFSET = attrgetter("offset")


class ScopeKind(Enum):
    MODULE = auto()
    CLASS = auto()
    FUNCTION = auto()
    COMPREHENSION = auto()


class Expression(Struct):
    """A chain as it was written, and where."""

    chain: Chain
    scope: "Scope"
    offset: int
    declared: bool = False  # from an annotation, which outweighs assignments

    def then(self, *steps: str) -> "Expression":
        return Expression(self.chain + steps, self.scope, self.offset)


class Binding(Struct):
    values: list[Expression]  # alternatives
    offset: int
    until: int  # the end of its block: up to there, it hides the bindings before it
    narrows: bool = False  # by `isinstance`, which says nothing past `until`
    held: list[Chain] | None = None


class Home(Struct):
    """The class that a method is in."""

    position: int | None  # none if it is no vertex
    instance: Expression
    class_: Expression
    super_: Expression


class Scope(Struct, eq=False):
    kind: ScopeKind
    parent: "Scope | None"
    container: int | None = None  # the definition whose members are defined here, if any are
    home: Home | None = None
    receiver: str | None = None  # a method's own name for `self`
    until: int = 0  # the end of the block that is being read
    returns: list[Expression] = []
    bindings: dict[str, list[Binding]] = {}
    loops: list[range] = []
    globals: frozenset[str] = frozenset()
    nonlocals: frozenset[str] = frozenset()
    shared: frozenset[str] = frozenset()  # assigned by inner functions, so at any time

    def nested(self, kind: ScopeKind) -> "Scope":
        return Scope(kind, self, home=self.home)

    def bind(self, name: str, values: list[Expression], offset: int, narrows: bool = False) -> None:
        scope = self
        if name in self.nonlocals:
            while scope.parent and (scope is self or name not in scope.bindings):
                scope = scope.parent
            scope = scope if scope.parent else self.parent or self
            scope.shared |= {name}
        elif name in self.globals:
            return
        binding = Binding(values, offset, self.until, narrows)
        if name in scope.bindings:
            insort(scope.bindings[name], binding, key=_OFFSET)
        else:
            scope.bindings[name] = [binding]


def settle(chain: Chain, scope: Scope, offset: int, depth: int = 0) -> list[Chain]:
    """The chain with a local root replaced by each thing that the local may hold there."""
    root = chain[0]
    home = scope.home
    in_order = True  # whether the use runs where it stands, and not later in a function
    sees_class = True
    while scope.parent and root not in scope.globals:
        bindings = scope.bindings.get(root)
        # A class body runs in order: in `size = size`, the right side is the outer name.
        if bindings and (scope.kind is not _CLASS or (sees_class and bindings[0].offset <= offset)):
            break
        in_order = in_order and scope.kind is not _FUNCTION
        sees_class = sees_class and scope.kind is _COMPREHENSION
        scope = scope.parent
    else:
        if root == "super" and home and chain[1:2] == (CALL,):
            above = home.super_
            return settle(above.chain + chain[2:], above.scope, above.offset, depth + 1)
        if in_order and not scope.parent and len(scope.bindings.get(root, ())) > 1:
            return [start + chain[1:] for start in bound(root, scope, offset)] or [chain]
        return [chain]
    if len(bindings) == 1:
        held = bindings[0].held or _held(bindings[0], depth)
    else:
        reaching = (
            _reaching(bindings, scope, offset) if in_order and root not in scope.shared else []
        )
        held = _any_of(reaching, bindings, depth)
    steps = chain[1:]
    return [held[0] + steps] if len(held) == 1 else [start + steps for start in held]


# Reading a member off an Enum is slow, and `settle` runs for every name in the repository.
_CLASS, _FUNCTION, _COMPREHENSION = ScopeKind.CLASS, ScopeKind.FUNCTION, ScopeKind.COMPREHENSION


def bound(name: str, module: Scope, offset: int) -> list[Chain]:
    """The imports and definitions that a module-level name may stand for at `offset`."""
    reaching = _reaching(module.bindings[name], module, offset)
    return [*{it.chain: None for binding in reversed(reaching) for it in binding.values}]


def possible(values: list[Expression], depth: int = 0) -> list[Chain]:
    """What a variable's assignments, or a function's returns, may give."""
    if len(values) > 1:
        values = [value for value in values if value.declared] or values
    return _few(
        [chain for it in values for chain in settle(it.chain, it.scope, it.offset, depth + 1)]
    )


def _few(chains: Iterable[Chain]) -> list[Chain]:
    kept = {it if len(it) <= LONGEST_CHAIN else UNKNOWN: None for it in chains if it != NONE}
    return [*kept] if len(kept) <= MOST_ALTERNATIVES else [UNKNOWN]


def _held(binding: Binding, depth: int) -> list[Chain]:
    if binding.held is None:
        if depth > DEEPEST_ALIAS:
            return [UNKNOWN]
        binding.held = [UNKNOWN]  # what a cycle finds
        binding.held = possible(binding.values, depth) or [NONE]
    return binding.held


def _any_of(reaching: list[Binding], bindings: list[Binding], depth: int) -> list[Chain]:
    if len(reaching or bindings) > 2 * MOST_ALTERNATIVES:
        return [UNKNOWN]
    reaching = reaching or [binding for binding in bindings if not binding.narrows] or bindings
    held = [chain for binding in reaching for chain in _held(binding, depth)]
    first = bindings[0]
    if first.values[0].declared and not any(binding.narrows for binding in reaching):
        held = _held(first, depth) + [chain for chain in held if chain[0] != UNKNOWN[0]]
    return _few(held) or [UNKNOWN]


def _reaching(bindings: list[Binding], scope: Scope, offset: int) -> list[Binding]:
    """The last binding that must have run, those since that may have, and a loop's later ones."""
    after = bisect_right(bindings, offset, key=_OFFSET)
    window = 4 * MOST_ALTERNATIVES
    found = []
    certain_at = -1
    for binding in reversed(bindings[max(after - window, 0) : after]):
        if offset <= binding.until:
            found.append(binding)
            certain_at = binding.offset
            break
        if not binding.narrows:
            found.append(binding)
    for loop in scope.loops:
        if offset in loop and certain_at < loop.start:
            later = bindings[after : after + window]
            return found + [it for it in later if it.offset in loop and not it.narrows]
    return found
