"""Python's scoping rules, as far as one file settles them."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from core.rdfs.languages.python.chains import (
    CALL,
    DEFINITION,
    LONGEST_CHAIN,
    NONE,
    SUPER,
    UNKNOWN,
    Chain,
)

# How many locals in a row are followed, as in `a = b; b = c`. It also ends cycles.
DEEPEST_ALIAS = 6


class Kind(Enum):
    MODULE = auto()
    CLASS = auto()
    FUNCTION = auto()
    COMPREHENSION = auto()


class Expression(NamedTuple):
    """A chain as it was written, and where."""

    chain: Chain
    scope: "Scope"
    offset: int
    declared: bool = False  # from an annotation, which outweighs assignments


@dataclass(eq=False, slots=True)
class Scope:
    kind: Kind
    parent: "Scope | None"
    container: int | None = None  # the definition whose members are defined here, if any are
    home: int | None = None  # inside a method: its class
    home_name: str = ""
    receiver: str | None = None  # a method's own name for `self`
    returns: list[Expression] = field(default_factory=list)
    bindings: dict[str, list[Expression]] = field(default_factory=dict)
    globals: set[str] = field(default_factory=set)
    nonlocals: set[str] = field(default_factory=set)
    held: dict[str, Chain] = field(default_factory=dict)

    def nested(self, kind: Kind) -> "Scope":
        return Scope(kind, self, home=self.home, home_name=self.home_name)

    def bind(self, name: str, value: Expression) -> None:
        if name in self.nonlocals and self.parent:
            self.parent.bind(name, value)
        elif name not in self.globals:
            self.bindings.setdefault(name, []).append(value)


def settle(expression: Expression, depth: int = 0) -> Chain:
    """The chain with a local root replaced by what the local holds."""
    chain = expression.chain
    root = chain[0]
    if not root.isidentifier():
        return chain
    scope = _binder(root, expression)
    if scope is None:
        if root == "super" and chain[1:2] == (CALL,) and expression.scope.home is not None:
            return (SUPER + expression.scope.home_name, *chain[2:])
        return chain
    if root not in scope.held:
        scope.held[root] = UNKNOWN  # what a cycle finds
        if depth < DEEPEST_ALIAS:
            scope.held[root] = agreed(scope.bindings[root], depth + 1)
    return scope.held[root] + chain[1:]


def agreed(values: list[Expression], depth: int = 0) -> Chain:
    """What all of a variable's assignments, or a function's returns, agree on."""
    declared = [value for value in values if value.declared]
    chains = {settle(value, depth) for value in declared or values} - {NONE}
    if len(chains) != 1:
        return UNKNOWN
    (chain,) = chains
    return chain if len(chain) <= LONGEST_CHAIN else UNKNOWN


def own(name: str) -> Chain:
    return (DEFINITION + name,)


def _binder(name: str, use: Expression) -> Scope | None:
    """The class or function scope that binds `name`; None for the module and the builtins."""
    scope = use.scope
    sees_class = True
    while scope.parent and name not in scope.globals:
        if bindings := scope.bindings.get(name):
            if scope.kind is not Kind.CLASS:
                return scope
            # A class body runs in order: in `size = size`, the right side is the outer name.
            if sees_class and bindings[0].offset <= use.offset:
                return scope
        sees_class = sees_class and scope.kind is Kind.COMPREHENSION
        scope = scope.parent
    return None
