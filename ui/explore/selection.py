"""The one selection that both graphs and all the lists share."""

from dataclasses import dataclass, replace

from core.cig.graph import ROOT, Cig
from core.debugging.session import DebugSession
from core.exploration.steps import Step, StepKind
from core.rdfs.model import Vertex
from core.recording.failure import failure_of
from service.exploring.locations import listed_locations


@dataclass(frozen=True)
class Selection:
    centre: str  # the sub-issue, or the lone vertex, whose neighbourhood is drawn
    sub_issue: str | None = None
    vertex: str | None = None
    call: int | None = None  # an index into the recording that the questions are about
    unmapped_vertex: Vertex | None = None  # held whole, since the CIG may not have it
    came_from: "Selection | None" = None  # the selection before a name in the code was clicked
    view: str = "code"  # or "diff" or "commits"
    extra_neighbours: int = 0  # how many were asked for beyond those shown at first
    shows_lesson: bool = False  # what the last answer led to, in place of the call's question
    is_picked: bool = False  # the person chose it, so the lists scroll to it

    def is_in(self, cig: Cig) -> bool:
        """False once the proposal that held the selected sub-issue has been discarded."""
        return self.sub_issue is None or self.sub_issue in cig.digraph

    @property
    def nearest_sub_issue(self) -> str | None:
        """The selected sub-issue, or else the one that the selected code was reached from."""
        if self.sub_issue:
            return self.sub_issue
        if self.centre != self.vertex:
            return self.centre
        return self.came_from.nearest_sub_issue if self.came_from else None


def of_sub_issue(cig: Cig, id_: str, vertex: str | None = None) -> Selection:
    if id_ not in cig.by_id:
        return Selection(ROOT, ROOT)
    vertex, run = vertex or cig[id_].vertices[0], cig.evidence.asked_run
    answers = [it for it in cig.evidence.answers if run and it.run == run.id]
    calls: list[int | None] = [it.call for it in answers if it.sub_issue == id_]
    calls += [it.origin.call for it in answers if it.origin and it.origin.sub_issue == id_]
    call = next(iter(calls), None)
    return Selection(id_, id_, vertex, call if vertex == cig[id_].vertices[0] else None)


def of_location(cig: Cig, vertex: str) -> Selection:
    if vertex in cig.mapped:
        return of_sub_issue(cig, cig.mapped[vertex], vertex)
    return Selection(vertex, None, vertex)


def of_neighbour(cig: Cig, vertex: str, before: Selection) -> Selection:
    """Keeps the graph's centre, so that one neighbour after another can be read."""
    return replace(before, sub_issue=cig.mapped.get(vertex), vertex=vertex, call=None, view="code")


def of_name(cig: Cig, vertex: Vertex, before: Selection) -> Selection:
    return replace(of_location(cig, vertex.id), unmapped_vertex=vertex, came_from=before)


def of_call(cig: Cig, session: DebugSession, call: int) -> Selection:
    sub_issue, vertex = session.sub_issue_of(call), session.tree.run.vertex_of(call)
    if sub_issue and sub_issue in cig.by_id:
        return replace(of_sub_issue(cig, sub_issue), call=call)
    if vertex is None:  # the call is in a script outside the repository
        return Selection(ROOT, call=call)
    return Selection(vertex.id, None, vertex.id, call, vertex)


def of_question(cig: Cig, session: DebugSession) -> Selection | None:
    call = open_call(session)
    return None if call is None else of_call(cig, session, call)


def open_call(session: DebugSession) -> int | None:
    """That of the open question, or else the one that the questions ended at."""
    failure = failure_of(session.tree.run)
    last = session.answers[-1].call if session.answers else failure.call if failure else None
    return next((it for it in (session.question, session.scope, last) if it is not None), None)


def default_for_step(step: Step) -> Selection:
    """Selects what the step added, and centres the graph on the sub-issue that it expanded."""
    cig, change = step.cig, step.change
    has_ended = change.kind in (StepKind.ITERATION, StepKind.MATCHES) and not cig.queue
    if has_ended and (best := listed_locations(cig) or step.ranking.files):
        return of_location(cig, best[0].vertex.id)  # nothing is queued, so show the likeliest
    added = sorted(change.added, key=lambda id_: (id_ not in cig.live, -cig.influence(id_)))
    first = next(iter([*added, *filter(None, [change.subject]), *cig.queue]), ROOT)
    return replace(of_sub_issue(cig, first), centre=change.subject or first)
