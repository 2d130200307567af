"""What the reader has gathered from a file so far, and its final form."""

import sys
from collections import defaultdict

import msgspec

from core.rdfs.facts import Definition, ParsedFile
from core.rdfs.languages.python.chains import FOREIGN, NONE, UNKNOWN, Chain, References
from core.rdfs.languages.python.scopes import (
    Expression,
    Scope,
    ScopeKind,
    module_bindings,
    possible_values,
    resolve_locals,
)
from core.rdfs.model import VARIABLES, Span, VertexType

FILE = 0
END = sys.maxsize  # an offset after the end of any file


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
        references = self.references
        references.names = {
            name: module_bindings(name, self.module, END) for name in self.module.bindings
        }
        references.bases = {
            position: [chain for base in bases for chain in possible_values([base])]
            for position, bases in self.bases.items()
        }
        references.values = {
            position: chains
            for position, values in self.values.items()
            if values and (chains := possible_values(values)) and chains != [UNKNOWN]
        }
        references.uses = self._resolved_uses()
        return ParsedFile(
            self.definitions, self.literals, msgspec.msgpack.encode(references), problem
        )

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
