"""Lists vertices for a model, with what is known of each and as much code as fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from core.cig.iteration import Case
from core.cig.neighbourhood import Neighbour
from core.rdfs.model import FUNCTIONS, EdgeType, Vertex
from core.rdfs.text_index import Term, text_terms
from core.reasoners.agents.budget import leading, tokens
from core.reasoners.agents.excerpts import excerpt, fenced

ONE_EXCERPT = 340
BEST_SHOWN = 3
SHORT_LINES = 6

# What the neighbour is to the chosen code, as the edge's target and as its source.
_RELATIONS = {
    EdgeType.USED_BY: ("uses it", "used by it"),
    EdgeType.HAS_MEMBER: ("its member", "holds it"),
    EdgeType.IMPORTED_BY: ("imports it", "imported by it"),
    EdgeType.EXTENDED_BY: ("extends it", "its base"),
    EdgeType.IMPLEMENTED_BY: ("implements it", "implemented by it"),
}


@dataclass(frozen=True)
class Listing:
    text: str
    listed: list[Vertex]  # the first so many of those that were given
    left_out: list[str]


class Lister:
    def __init__(self, case: Case) -> None:
        self.case = case

    def vertices(
        self,
        vertices: Sequence[Vertex],
        room: int,
        each: int | None = None,
        relations: Mapping[str, str] | None = None,
    ) -> Listing:
        """The best first: with their code while there is room, then by name alone."""
        headings = [f"- {self.heading(v, (relations or {}).get(v.id))}" for v in vertices]
        headings = leading(headings, max(room * 2 // 5, min(room, 60))) or headings[:1]
        room -= tokens("\n".join(headings))
        # A neighbouring file or class is context: its outline would crowd out the functions.
        listed = list(vertices[: len(headings)])
        wanted = [vertex for vertex in listed if vertex.type.layer == 4 or each]
        codes: dict[Vertex, str] = {}
        shortened = []
        # Short code is whole and cheap, so it gets its turn before the room is spent.
        for vertex in sorted(
            wanted, key=lambda v: wanted.index(v) >= BEST_SHOWN and not _is_short(v)
        ):
            if room > 40:
                code, is_whole = excerpt(
                    self.case.rdfs, vertex, self._words, min(each or ONE_EXCERPT, room) - 8
                )
                codes[vertex] = f"\n{fenced(code)}" if code else ""
                room -= tokens(codes[vertex])
                shortened += [vertex.name] * (not is_whole)
        blocks = [heading + codes.get(v, "") for heading, v in zip(headings, listed, strict=True)]
        missing = {
            "Some lines of": shortened,
            "The code of": [vertex.name for vertex in listed if vertex not in codes],
            "All of": [vertex.name for vertex in vertices[len(headings) :]],
        }
        left_out = [f"{what} {', '.join(names)}" for what, names in missing.items() if names]
        return Listing("\n".join(blocks), listed, left_out)

    def neighbours(self, neighbours: Sequence[Neighbour], room: int) -> Listing:
        relations = {it.vertex.id: _relation(it) for it in neighbours}
        return self.vertices([it.vertex for it in neighbours], room, relations=relations)

    def heading(self, vertex: Vertex, relation: str | None = None) -> str:
        """Its id, and what the runs, the good version and the person say of it."""
        runs, changes = self.case.relevance.runs, self.case.relevance.changes
        facts = [vertex.type, relation, changes.fact_about(vertex.id) if changes else None]
        if cell := self.case.rdfs.cells(vertex).cell(vertex.span[0]):
            facts += [f"in cell {cell}" * (vertex.id != vertex.path), "numbered as cell:line"]
        if runs and vertex.type in FUNCTIONS:
            facts.append("ran" if any(vertex.id in run.ran for run in runs) else "did not run")
        if vertex.id in self.case.cig.ruled_out:
            facts.append("ruled out by the person")
        return f"{vertex.id} ({', '.join(filter(None, facts))})"

    @cached_property
    def _words(self) -> dict[Term, float]:
        case = self.case
        text = "\n".join([case.relevance.report.text[:20_000], *case.cig.evidence.favoured_words])
        return {term: case.rdfs.postings.rarity(term) for term in set(text_terms(text))}


def _is_short(vertex: Vertex) -> bool:
    return vertex.type in FUNCTIONS and vertex.span[1] - vertex.span[0] < SHORT_LINES


def _relation(neighbour: Neighbour) -> str:
    edge = neighbour.edges[0]
    relation = _RELATIONS[edge.type][edge.source == neighbour.vertex.id]
    return relation if edge.certain else f"perhaps {relation}"
