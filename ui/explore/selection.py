"""The one selection that both graphs and all the lists share."""

from dataclasses import dataclass, replace

from core.cig.graph import ROOT, Cig
from core.debugging.session import DebugSession
from core.exploration.steps import Step, StepKind
from core.rdfs.model import Vertex
from service.exploring.locations import listed_locations


@dataclass(frozen=True)
class Selection:
    centre: str  # the sub-issue, or the lone vertex, whose neighbourhood is drawn
    sub_issue: str | None = None
    vertex: str | None = None
    call: int | None = None  # of the recording that the questions are about
    found: Vertex | None = None  # the lone vertex, which the CIG may not know
    came_from: "Selection | None" = None  # by a name in the code
    view: str = "code"  # or its "diff", or its "commits"
    extra: int = 0  # how many more of the centre's neighbours were asked for
    is_picked: bool = False  # by the person, and so worth scrolling to

    def is_in(self, cig: Cig) -> bool:
        """It is not, once the proposal that it was part of has been discarded."""
        return self.sub_issue is None or self.sub_issue in cig.digraph

    @property
    def nearest_sub_issue(self) -> str | None:
        """The selected one, or else the one that the selected code was reached from."""
        if self.sub_issue:
            return self.sub_issue
        if self.centre != self.vertex:
            return self.centre
        return self.came_from.nearest_sub_issue if self.came_from else None


def of_sub_issue(cig: Cig, id_: str, vertex: str | None = None) -> Selection:
    if id_ not in cig.by_id:
        return Selection(ROOT, ROOT)
    vertex, asked = vertex or cig[id_].vertices[0], cig.evidence.asked_run
    answers = (it for it in cig.evidence.answers if asked and it.run == asked.id)
    call = next((it.call for it in answers if it.sub_issue == id_), None)
    return Selection(id_, id_, vertex, call if vertex == cig[id_].vertices[0] else None)


def of_location(cig: Cig, vertex: str) -> Selection:
    if vertex in cig.mapped:
        return of_sub_issue(cig, cig.mapped[vertex], vertex)
    return Selection(vertex, None, vertex)


def of_neighbour(cig: Cig, vertex: str, before: Selection) -> Selection:
    """The picture stays where it is, so that one neighbour after another can be read."""
    return replace(before, sub_issue=cig.mapped.get(vertex), vertex=vertex, call=None, view="code")


def of_name(cig: Cig, vertex: Vertex, before: Selection) -> Selection:
    return replace(of_location(cig, vertex.id), found=vertex, came_from=before)


def of_call(cig: Cig, debug_session: DebugSession, call: int) -> Selection:
    answer, vertex = debug_session.answers.get(call), debug_session.tree.run.vertex_of(call)
    if answer and answer.sub_issue in cig.by_id:
        return of_sub_issue(cig, answer.sub_issue)
    if vertex is None:  # a script's, which the repository lacks
        return Selection(ROOT, call=call)
    return Selection(vertex.id, None, vertex.id, call, vertex)


def of_question(cig: Cig, debug_session: DebugSession) -> Selection | None:
    """The open question, or else the call that the questions ended at."""
    call = debug_session.scope if debug_session.question is None else debug_session.question
    return None if call is None else of_call(cig, debug_session, call)


def default_for_step(step: Step) -> Selection:
    """What the step added, seen from the sub-issue that it worked on."""
    cig, change = step.cig, step.change
    best = listed_locations(cig) or step.ranking.files
    if change.kind is StepKind.ITERATION and best and not cig.queue:
        return of_location(cig, best[0].vertex.id)  # the end: what matters now is the answer
    added = sorted(change.added, key=lambda id_: (id_ not in cig.live, -cig.influence(id_)))
    first = next(iter([*added, *filter(None, [change.subject]), *cig.queue]), ROOT)
    return replace(of_sub_issue(cig, first), centre=change.subject or first)
