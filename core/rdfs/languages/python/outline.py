"""What the reader has gathered from a file so far, and its final form."""

from collections import defaultdict

import msgspec

from core.rdfs.facts import Definition, Reading
from core.rdfs.languages.python.chains import FOREIGN, NONE, UNKNOWN, Chain, References
from core.rdfs.languages.python.scopes import Expression, Kind, Scope, agreed, settle
from core.rdfs.model import VARIABLES, Span, VertexType

FILE = 0


class Outline:
    def __init__(self, lines: int) -> None:
        self.definitions = [Definition("", VertexType.FILE, -1, [(1, lines)])]
        self.module = Scope(Kind.MODULE, None, container=FILE)
        self.references = References()
        self.literals: list[tuple[int, str]] = []
        self.uses: list[tuple[Expression, int]] = []
        self.bases: defaultdict[int, list[Expression]] = defaultdict(list)
        self.values: dict[int, list[Expression]] = {}
        self.attributes: list[tuple[int, str, Span, Expression]] = []  # each `self.name = …`
        self._positions: dict[str, int] = {}

    def define(self, container: int, name: str, type_: VertexType, span: Span) -> int:
        """Definitions that share a qualified name are one, with several spans."""
        qualified = self._qualified(container, name)
        position = self._positions.setdefault(qualified, len(self.definitions))
        if position == len(self.definitions):
            self.definitions.append(Definition(qualified, type_, container, []))
        definition = self.definitions[position]
        if definition.type in VARIABLES:
            definition.type = type_  # `parse = None`, and later `def parse`
        if span not in definition.spans:
            definition.spans.append(span)
        return position

    def reading(self, problem: str | None) -> Reading:
        self._define_attributes()
        references = self.references
        references.names = {
            name: list(dict.fromkeys(value.chain for value in values))
            for name, values in self.module.bindings.items()
        }
        references.bases = {at: list(map(settle, bases)) for at, bases in self.bases.items()}
        held = {position: agreed(values) for position, values in self.values.items()}
        references.values = {at: chain for at, chain in held.items() if chain != UNKNOWN}
        users: defaultdict[Chain, set[int]] = defaultdict(set)
        for expression, user in self.uses:
            users[settle(expression)].add(user)
        references.uses = [
            (chain, sorted(found))
            for chain, found in users.items()
            if chain not in (UNKNOWN, FOREIGN, NONE)
        ]
        return Reading(self.definitions, self.literals, msgspec.msgpack.encode(references), problem)

    def _define_attributes(self) -> None:
        """An attribute that the class body does not declare is a field where it is first set."""
        for home, name, span, value in self.attributes:
            position = self._positions.get(self._qualified(home, name))
            if position is None:
                position = self.define(home, name, VertexType.FIELD, span)
            if self.definitions[position].type is VertexType.FIELD:
                self.values.setdefault(position, []).append(value)

    def _qualified(self, container: int, name: str) -> str:
        return f"{self.definitions[container].name}.{name}" if container != FILE else name
