"""What a person adds to the report. It belongs to a branch."""

from dataclasses import dataclass, replace

from core.rdfs.model import Vertex
from core.retrieval.hints import Clause, Hint, read_hint, with_hints
from core.retrieval.relevance import Relevance


@dataclass(frozen=True)
class Evidence:
    hints: tuple[Hint, ...] = ()  # oldest first

    def clause_on(self, vertex: Vertex) -> Clause | None:
        """What the hints say of it: the newest that names it, in its most particular clause."""
        for hint in reversed(self.hints):
            closest = max(hint.clauses[::-1], key=lambda it: it.closeness(vertex), default=None)
            if closest and closest.closeness(vertex):
                return closest
        return None

    def points_at(self, vertex: Vertex) -> bool:
        clause = self.clause_on(vertex)
        return bool(clause and not clause.is_against and vertex.id in clause.best)

    def speaks_against(self, vertex: Vertex) -> bool:
        clause = self.clause_on(vertex)
        return bool(clause and clause.is_against)

    @property
    def favoured_words(self) -> tuple[str, ...]:
        return tuple(it.text for hint in self.hints for it in hint.clauses if not it.is_against)


def weighed(found: Relevance, evidence: Evidence) -> tuple[Relevance, Evidence]:
    """The scores with the evidence, and the evidence with every hint read."""
    hints = tuple(read_hint(found, hint) for hint in evidence.hints)
    return with_hints(found, hints), replace(evidence, hints=hints)
