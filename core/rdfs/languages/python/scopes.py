"""Python's scopes within one file: what is defined, and which assignments reach each use."""

import sys
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from operator import attrgetter

import msgspec
from msgspec import Struct

from core.rdfs.facts import Definition, ParsedFile
from core.rdfs.languages.python.expression_chains import (
    CALL,
    FOREIGN,
    MAX_ALTERNATIVES,
    MAX_CHAIN_LENGTH,
    NONE,
    UNKNOWN,
    Chain,
    References,
)
from core.rdfs.model import VARIABLES, Span, VertexType

# How many locals in a row are followed, as in `a = b; b = c`.
MAX_ALIAS_DEPTH = 12

_OFFSET = attrgetter("offset")
FILE = 0
END = sys.maxsize  # an offset after the end of any file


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
    block_end: int  # the binding hides earlier ones up to this offset
    narrows: bool = False  # made by `isinstance`, so it only applies up to `block_end`
    chains: list[Chain] | None = None


class EnclosingClass(Struct):
    """The class that a method is in."""

    position: int | None  # None if the class is not a vertex
    instance: Expression
    class_: Expression
    super_: Expression


class Scope(Struct, eq=False):
    kind: ScopeKind
    parent: "Scope | None"
    container: int | None = None  # the definition whose members are defined here, if any are
    enclosing_class: EnclosingClass | None = None
    receiver: str | None = None  # a method's own name for `self`
    block_end: int = 0  # the end of the block that is being read
    returns: list[Expression] = []
    bindings: dict[str, list[Binding]] = {}
    loops: list[range] = []
    globals: frozenset[str] = frozenset()
    nonlocals: frozenset[str] = frozenset()
    assigned_by_closures: frozenset[str] = frozenset()  # these may change at any time

    def nested(self, kind: ScopeKind) -> "Scope":
        return Scope(kind, self, enclosing_class=self.enclosing_class)

    def bind(self, name: str, values: list[Expression], offset: int, narrows: bool = False) -> None:
        scope = self
        if name in self.nonlocals:
            while scope.parent and (scope is self or name not in scope.bindings):
                scope = scope.parent
            scope = scope if scope.parent else self.parent or self
            scope.assigned_by_closures |= {name}
        elif name in self.globals:
            return
        binding = Binding(values, offset, self.block_end, narrows)
        if name in scope.bindings:
            insort(scope.bindings[name], binding, key=_OFFSET)
        else:
            scope.bindings[name] = [binding]


def resolve_locals(chain: Chain, scope: Scope, offset: int, depth: int = 0) -> list[Chain]:
    """The chain with a local root replaced by each thing that the local may hold there."""
    root = chain[0]
    enclosing_class = scope.enclosing_class
    in_order = True  # whether the use runs in source order, and not later inside a function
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
        if root == "super" and enclosing_class and chain[1:2] == (CALL,):
            above = enclosing_class.super_
            return resolve_locals(above.chain + chain[2:], above.scope, above.offset, depth + 1)
        if in_order and not scope.parent and len(scope.bindings.get(root, ())) > 1:
            return [start + chain[1:] for start in module_bindings(root, scope, offset)] or [chain]
        return [chain]
    if len(bindings) == 1:
        chains = bindings[0].chains or _chains_of(bindings[0], depth)
    else:
        is_ordered = in_order and root not in scope.assigned_by_closures
        reaching = _reaching(bindings, scope, offset) if is_ordered else []
        chains = _chains_of_any(reaching, bindings, depth)
    steps = chain[1:]
    return [chains[0] + steps] if len(chains) == 1 else [start + steps for start in chains]


# Reading an Enum's member is slow, and `resolve_locals` runs for every name in the repository.
_CLASS, _FUNCTION, _COMPREHENSION = ScopeKind.CLASS, ScopeKind.FUNCTION, ScopeKind.COMPREHENSION


def module_bindings(name: str, module: Scope, offset: int) -> list[Chain]:
    """The imports and definitions that a module-level name may stand for at `offset`."""
    reaching = _reaching(module.bindings[name], module, offset)
    return [*{it.chain: None for binding in reversed(reaching) for it in binding.values}]


def possible_values(values: list[Expression], depth: int = 0) -> list[Chain]:
    """What a variable's assignments, or a function's returns, may give."""
    if len(values) > 1:
        values = [value for value in values if value.declared] or values
    resolved = [resolve_locals(it.chain, it.scope, it.offset, depth + 1) for it in values]
    return _limited([chain for chains in resolved for chain in chains])


def _limited(chains: Iterable[Chain]) -> list[Chain]:
    kept = {it if len(it) <= MAX_CHAIN_LENGTH else UNKNOWN: None for it in chains if it != NONE}
    return [*kept] if len(kept) <= MAX_ALTERNATIVES else [UNKNOWN]


def _chains_of(binding: Binding, depth: int) -> list[Chain]:
    if binding.chains is None:
        if depth > MAX_ALIAS_DEPTH:
            return [UNKNOWN]
        binding.chains = [UNKNOWN]  # a placeholder, in case of a cycle
        binding.chains = possible_values(binding.values, depth) or [NONE]
    return binding.chains


def _chains_of_any(reaching: list[Binding], bindings: list[Binding], depth: int) -> list[Chain]:
    if len(reaching or bindings) > 2 * MAX_ALTERNATIVES:
        return [UNKNOWN]
    reaching = reaching or [binding for binding in bindings if not binding.narrows] or bindings
    chains = [chain for binding in reaching for chain in _chains_of(binding, depth)]
    first = bindings[0]
    if first.values[0].declared and not any(binding.narrows for binding in reaching):
        chains = _chains_of(first, depth) + [chain for chain in chains if chain[0] != UNKNOWN[0]]
    return _limited(chains) or [UNKNOWN]


def _reaching(bindings: list[Binding], scope: Scope, offset: int) -> list[Binding]:
    """The last binding sure to have run, any since that may have, and a loop's later ones."""
    after = bisect_right(bindings, offset, key=_OFFSET)
    window = 4 * MAX_ALTERNATIVES
    found = []
    certain_at = -1
    for binding in reversed(bindings[max(after - window, 0) : after]):
        if offset <= binding.block_end:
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


class Outline:
    """Collects a file's definitions and references while it is read."""

    def __init__(self, lines: int) -> None:
        self.definitions = [Definition("", VertexType.FILE, -1, [(1, lines)])]
        self.module = Scope(ScopeKind.MODULE, None, container=FILE, block_end=END)
        self.references = References()
        self.literals: list[tuple[int, str]] = []
        self.uses: list[tuple[Chain, Scope, int, int]] = []  # chain, scope, offset and user
        self.bases: defaultdict[int, list[Expression]] = defaultdict(list)
        self.values: defaultdict[int, list[Expression]] = defaultdict(list)
        self.attributes: list[tuple[int, str, Span, list[Expression]]] = []  # each `self.name = …`
        self._positions: dict[str, int] = {}

    def define(self, container: int, name: str, type_: VertexType, span: Span) -> int:
        """Definitions that share a qualified name are one, with several spans."""
        qualified = self._qualified(container, name)
        position = self._positions.setdefault(qualified, len(self.definitions))
        if position == len(self.definitions):
            self.definitions.append(Definition(qualified, type_, container, [span]))
            return position
        definition = self.definitions[position]
        if definition.type in VARIABLES:
            definition.type = type_  # `parse = None`, and later `def parse`
        if span != definition.spans[-1]:
            definition.spans.append(span)
        return position

    def finish(self, problem: str | None) -> ParsedFile:
        self._define_attributes()
        references, module = self.references, self.module
        references.names = {name: module_bindings(name, module, END) for name in module.bindings}
        references.bases = {
            position: [chain for base in bases for chain in possible_values([base])]
            for position, bases in self.bases.items()
        }
        references.values = {
            position: chains
            for position, values in self.values.items()
            if values and (chains := possible_values(values)) and chains != [UNKNOWN]
        }
        references.encoded_uses = msgspec.msgpack.encode(self._resolved_uses())
        encoded = msgspec.msgpack.encode(references)
        return ParsedFile(self.definitions, self.literals, encoded, problem)

    def _resolved_uses(self) -> list[tuple[Chain, list[int]]]:
        users: defaultdict[Chain, set[int]] = defaultdict(set)
        for written, scope, offset, user in self.uses:
            for chain in resolve_locals(written, scope, offset):
                users[chain].add(user)
        return [
            (chain, sorted(found))
            for chain, found in users.items()
            if chain != UNKNOWN and chain != NONE and chain != FOREIGN
        ]

    def _define_attributes(self) -> None:
        """An attribute that the class body does not declare is a field where it is first set."""
        for class_, name, span, values in self.attributes:
            position = self._positions.get(self._qualified(class_, name))
            if position is None:
                position = self.define(class_, name, VertexType.FIELD, span)
            if self.definitions[position].type is VertexType.FIELD:
                self.values[position] += values

    def _qualified(self, container: int, name: str) -> str:
        return f"{self.definitions[container].name}.{name}" if container != FILE else name
