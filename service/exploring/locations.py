"""The ranked code, each with why it is there and the lines that the evidence points at."""

from functools import lru_cache

import msgspec

from core.cig.graph import ROOT, Cig, Role, Verdict
from core.cig.ranking import RANKING_LENGTH, Location, ranked_vertices
from core.evidence.report.call_sites import find_call_site
from core.evidence.report.parser import read_report
from core.evidence.report.relevant_lines import pointed_lines
from core.rdfs.model import FUNCTIONS, Vertex
from core.rdfs.notebook_cells import NO_CELLS
from core.reasoners.offline.explanations import lines_named
from service.exploring.explorer import Explorer
from service.exploring.runs import rare_lines
from service.exploring.stored_code import cells_for, code_of

_report = lru_cache(maxsize=8)(read_report)


class ExplainedLocation(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    id: str
    path: str
    start_line: int
    end_line: int
    score: float
    in_answer: bool
    reason: str
    lines: list[int]
    cell: int | None = None  # of a notebook. The lines then count from its top.


def listed_locations(cig: Cig) -> list[Location]:
    """The ranked functions, and whatever else is in the answer, such as a constant."""
    ranked = [it for it in ranked_vertices(cig) if it.in_answer or it.vertex.type in FUNCTIONS]
    return ranked[: max(RANKING_LENGTH, sum(it.in_answer for it in ranked))]


def explained_locations(explorer: Explorer) -> list[ExplainedLocation]:
    return [_explained(explorer, it) for it in listed_locations(explorer.cig)]


def _explained(explorer: Explorer, location: Location) -> ExplainedLocation:
    vertex = location.vertex
    cells = NO_CELLS if vertex.id == vertex.path else cells_for(explorer, vertex)
    cell = cells.cell(vertex.span[0])
    return ExplainedLocation(
        location.id,
        vertex.path,
        *cells.span(vertex.span),
        round(location.score, 6),
        location.in_answer,
        reason_for(explorer, location),
        [cells.line(it) for it in evidence_lines(explorer, vertex) if cells.cell(it) == cell],
        cell,
    )


def reason_for(explorer: Explorer, location: Location) -> str:
    cig, runs = explorer.cig, explorer.loaded_evidence.failing
    id_, via = location.vertex.id, next(iter(location.chain), ROOT)
    said = []
    if cig.verdicts.get(id_) is Verdict.CONFIRMED:
        said.append("You confirmed it.")
    elif cig.evidence.is_at_fault(id_):
        said.append("By your answers its own code is at fault.")
    elif role := cig.persons_roles.get(id_):
        said.append(
            f"You said that it {'must change' if role is Role.CHANGE else 'is on the way'}."
        )
    elif clause := cig.evidence.clause_on(location.vertex):
        said.append(
            f"Your hint “{clause.text}” speaks {'against' if clause.is_against else 'for'} it."
        )
    if id_ in cig.companions:
        said.append(f"It may have to change too: it {cig.companions[id_].reason}.")
    elif id_ in cig.related and id_ not in cig.mapped:
        said.append(f"It rose with the confirmed code: it {cig.related[id_].reason}.")
    elif id_ in cig.mapped:
        is_first = cig[via].vertices[0] == id_
        said += dict.fromkeys([cig[via].text, *(cig[via].evidence[1:] if is_first else ())])
    elif id_ in cig.evidence.by_suspect:
        within = f" in the wrong call of {cig[via].mappings[0].vertex.name}" if via != ROOT else ""
        said.append(f"It ran{within}, and no answer has cleared it.")
    elif via != ROOT:
        said.append(f"It is a neighbour of {cig[via].mappings[0].vertex.name} ({via}).")
    else:
        said.append("The search ranked it, and no chain of causes leads to it.")
    if rare := rare_lines(explorer, location.vertex):
        said = [it for it in said if it != "It ran in the failing run."]
        said.append(rare.sentence(cells_for(explorer, location.vertex)))
    elif id_ not in cig.evidence.by_suspect and location.vertex.type in FUNCTIONS and runs:
        if explorer.loaded_evidence.did_not_run(location.vertex):
            said.append("It did not run in the failing run.")
        elif "failing run" not in " ".join(said):
            said.append("It ran in the failing run.")
    changes = explorer.loaded_evidence.changes
    if changes and f"since {changes.good}" not in " ".join(said):
        said.append(f"It {changes.status_of(id_)}.")
    return " ".join(said)


def evidence_lines(explorer: Explorer, vertex: Vertex) -> list[int]:
    """The lines to mark. They include each that the vertex's reasons name."""
    cig, changes = explorer.cig, explorer.loaded_evidence.changes
    code = code_of(explorer, vertex) or []
    reasons = cig[cig.mapped[vertex.id]].evidence if vertex.id in cig.mapped else ()
    named = lines_named(reasons, vertex, code, cells_for(explorer, vertex))
    change = changes and changes.by_vertex.get(vertex.id)
    if change and not change.is_new and change.digest == vertex.digest and change.lines:
        return sorted({*named, *change.lines})
    if not code:
        return []
    sites = (find_call_site(it, vertex, code) for it in _joined_to(cig, vertex))
    known = [*named, *(site.line for site in sites if site)]
    return pointed_lines(_report(explorer.exploration.issue), vertex, code, known)


def _joined_to(cig: Cig, vertex: Vertex) -> list[Vertex]:
    """The code of its sub-issue's live causes and effects."""
    if (id_ := cig.mapped.get(vertex.id)) is None:
        return []
    others = (*cig.causes(id_), *(edge.effect for edge in cig.effects(id_)))
    return [m.vertex for it in others if it != ROOT and it in cig.live for m in cig[it].mappings]
