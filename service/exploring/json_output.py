"""An exploration as the command line's JSON. It is public: fields may be added, never changed."""

from msgspec import UNSET, UnsetType

from core.cig.graph import ROOT, Status
from core.cig.loop import Stop
from core.cig.ranking import LeadStrength, Ranking, lead_of
from core.evidence.answers import Judgement
from core.exploration.steps import stop_at
from core.recording.call_text import call_name
from core.recording.call_tree import CallTree
from service.exploring.explorer import Explorer
from service.exploring.locations import ExplainedLocation, explained_locations
from service.json_output import Document
from service.repositories.unread_warnings import unread_warning


class UsageDocument(Document):
    input_tokens: int
    output_tokens: int
    cost: float | None


class LevelsDocument(Document):
    files: list[str]
    modules: list[str]
    functions: list[str]


class SubIssueDocument(Document):
    id: str
    text: str
    vertices: list[str]
    influence: float
    status: Status


class EdgeDocument(Document):
    cause: str
    effect: str
    psi: float
    live: bool


class CigDocument(Document):
    root: str
    sub_issues: list[SubIssueDocument]
    edges: list[EdgeDocument]


class ClauseDocument(Document):
    text: str
    against: bool
    code: list[str]


class HintDocument(Document):
    id: str
    text: str
    clauses: list[ClauseDocument]


class RunDocument(Document):
    id: str
    name: str
    passing: bool
    functions: int
    remarks: list[str]


class GoodDocument(Document):
    id: str
    name: str
    functions: int
    definitions: int | UnsetType = UNSET


class CommitDocument(Document):
    id: str | None
    date: str | None
    subject: str | None


class ChangesDocument(Document):
    vertex: str
    commits: list[CommitDocument]
    diff: list[str]
    has_more_commits: bool


class CallDocument(Document):
    call: int
    vertex: str | None
    name: str
    arguments: dict[str, str]
    returned: str | None
    yielded: list[str]
    raised: str | None
    changed: dict[str, str]
    lines: list[int]
    beneath: list[str]


class CallsDocument(Document):
    calls: list[CallDocument]


class AnswerDocument(Document):
    id: str
    run: str
    call: int
    verdict: Judgement
    text: str
    contradicts: list[str]


class ExplorationDocument(Document):
    exploration: str
    steps: int
    usage: UsageDocument
    lead: LeadStrength
    stopped: Stop | None
    answer: LevelsDocument
    ranking: LevelsDocument
    locations: list[ExplainedLocation]
    hints: list[HintDocument]
    runs: list[RunDocument]
    good: GoodDocument | None
    question: CallDocument | None
    answers: list[AnswerDocument]
    suspects: int | None
    cig: CigDocument
    warning: str | UnsetType = UNSET


def call_document(tree: CallTree, at: int) -> CallDocument:
    call, vertex = tree.run.calls[at], tree.run.vertex_of(at)
    return CallDocument(
        at,
        vertex.id if vertex else None,
        call_name(tree.run, at),
        call.arguments,
        call.returned,
        call.yielded,
        call.raised,
        call.changed,
        sorted(call.lines),
        tree.vertices_beneath(at),
    )


def _good_document(explorer: Explorer) -> GoodDocument | None:
    good, changes = explorer.cig.evidence.good, explorer.loaded_evidence.changes
    if good is None or changes is None:
        return None
    return GoodDocument(good.id, good.name, good.functions, len(changes.by_vertex))


def exploration_document(explorer: Explorer) -> ExplorationDocument:
    cig, spent = explorer.cig, explorer.spent
    ranking = explorer.step.ranking if explorer.step else Ranking()
    session = explorer.debug_session
    clashes = [(a.id, b.id) for a, b in session.contradictions()] if session else []
    question = None
    if session and session.question is not None:
        question = call_document(session.tree, session.question)
    return ExplorationDocument(
        exploration=explorer.exploration.id,
        steps=explorer.iterations,
        usage=UsageDocument(spent.input_tokens, spent.output_tokens, spent.price),
        lead=lead_of(cig),
        stopped=stop_at(explorer.step) if explorer.step else None,
        answer=LevelsDocument(**ranking.answer),
        ranking=LevelsDocument(**ranking.ids),
        locations=explained_locations(explorer),
        hints=[
            HintDocument(
                hint.id,
                hint.text,
                [ClauseDocument(it.text, it.is_against, list(it.code)) for it in hint.clauses],
            )
            for hint in cig.evidence.hints
        ],
        runs=[
            RunDocument(it.id, it.name, it.is_passing, it.functions, list(it.remarks))
            for it in cig.evidence.runs
        ],
        good=_good_document(explorer),
        question=question,
        answers=[
            AnswerDocument(
                it.id,
                it.run,
                it.call,
                it.verdict,
                it.text,
                [id_ for pair in clashes if it.id in pair for id_ in pair if id_ != it.id],
            )
            for it in cig.evidence.answers
        ],
        suspects=session.suspects_left if session else None,
        cig=CigDocument(
            ROOT,
            [
                SubIssueDocument(x.id, x.text, x.vertices, cig.influence(x.id), cig.status(x.id))
                for x in cig.sub_issues
            ],
            [EdgeDocument(e.cause, e.effect, e.psi, cig.is_live(e)) for e in cig.edges],
        ),
        warning=unread_warning(
            explorer.workspace.repositories, explorer.snapshot, explorer.exploration.issue
        )
        or UNSET,
    )
