"""An exploration as the command line's JSON. It is public: fields may be added, never changed."""

from collections.abc import Iterator
from typing import Literal

from msgspec import UNSET, UnsetType

from core.cig.graph import ROOT, Basis, Status
from core.cig.loop import Stop
from core.cig.ranking import LeadStrength, Ranking, lead_of
from core.debugging.answers import LONGEST_CALL, checked_call
from core.debugging.origins import OriginKind
from core.debugging.progress import describe_lead, describe_progress
from core.debugging.search import MatchKind, open_with_history, select_calls
from core.debugging.session import DebugSession, Topic
from core.debugging.symptoms import unexplained_symptoms
from core.evidence.answers import Answer, Extent, Judgement
from core.evidence.experiments import Experiment
from core.evidence.verification import Result, Verification
from core.exploration.steps import stop_at
from core.recording.call_paths import AFTER, BEFORE, input_path
from core.recording.call_text import call_name, call_sentence
from core.recording.call_tree import CallTree
from core.recording.call_view import ROW_WIDTH
from core.recording.failure import failure_of
from core.recording.format import Call
from core.recording.path_view import OpenedValue, is_text
from core.recording.previews import preview
from core.recording.run import Run
from core.recording.values import UNKNOWN, PartChange, ValueKind, ValueTable
from service.exploring.explorer import Explorer
from service.exploring.good_version import ChangedCode
from service.exploring.locations import ExplainedLocation, explained_locations
from service.exploring.runs import did_not_run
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
    did_not_run: bool = False  # there is a failing run, and none of its code ran in it


class EdgeDocument(Document):
    cause: str
    effect: str
    psi: float
    live: bool
    basis: Basis
    value: str | None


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


class ChangedCodeDocument(Document):
    good: str
    changed: list[ChangedCode]


class ExperimentDocument(Document):
    commit: str | None
    vertices: list[str]
    runs: int


class RecheckedCallDocument(Document):
    call: int
    text: str
    before: str
    now: str | None
    same: bool
    remark: str | None


class VerificationDocument(Document):
    result: Result
    text: str
    test: str | None
    command: str
    edited: list[str]
    calls: list[RecheckedCallDocument]
    remarks: list[str]


class PartChangeDocument(Document):
    path: str
    before: str | None
    after: str | None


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
    closure: dict[str, str]
    globals: dict[str, str]
    changes: list[PartChangeDocument]
    cut: list[str]
    incomplete: list[str]


class PartDocument(Document):
    path: str
    text: str
    cut: bool


class ValueDocument(Document):
    when: Literal["before", "after"] | None
    kind: ValueKind
    text: str
    parts: list[PartDocument]
    missing: int | None
    masked: bool
    whole: bool


class HistoryDocument(Document):
    call: int | None
    kind: OriginKind
    path: str | None
    text: str
    guess: bool
    remark: str | None


class PathDocument(Document):
    call: int
    path: str
    values: list[ValueDocument]
    changes: list[PartChangeDocument]
    record: str | None
    history: list[HistoryDocument]


class MatchDocument(Document):
    call: int
    kind: MatchKind
    path: str | None
    text: str


class CallsDocument(Document):
    calls: list[CallDocument]
    matches: list[MatchDocument] | UnsetType = UNSET


class CallSummaryDocument(Document):
    call: int
    vertex: str | None
    text: str


class DifferenceDocument(Document):
    path: str
    actual: str
    expected: str


class FailureDocument(Document):
    call: int
    test: str | None
    message: str
    line: int | None
    source: str | None
    actual: str | None
    expected: str | None
    differences: list[DifferenceDocument]


class OriginDocument(Document):
    call: int | None
    text: str
    guess: bool
    remark: str | None


class AnswerDocument(Document):
    id: str
    run: str
    call: int
    verdict: Judgement
    text: str
    contradicts: list[str]
    path: str | None
    extent: Extent | None
    origin: OriginDocument | None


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
    failure: FailureDocument | None
    topic: Topic | None
    why: str | None
    wrong_call: int | None
    open_callees: list[int]
    found: list[CallSummaryDocument]
    unexplained: list[CallSummaryDocument]
    progress: str | None
    experiment: ExperimentDocument | None
    experiment_text: str | None
    verification: VerificationDocument | None
    warning: str | UnsetType = UNSET


def call_document(tree: CallTree, at: int) -> CallDocument:
    run = tree.run
    call, vertex = run.calls[at], run.vertex_of(at)
    shown = list(_texts_with_trees(run, call))
    return CallDocument(
        at,
        vertex.id if vertex else None,
        call_name(run, at),
        call.arguments,
        call.returned,
        call.yielded,
        call.raised,
        call.changed,
        sorted(call.lines),
        tree.vertices_beneath(at),
        {name: _short_text(run, it) for name, it in call.closure.items()},
        {name: _short_text(run, it) for name, it in call.globals.items()},
        [_change_document(run, call, it) for it in call.changes],
        cut=sorted({path for path, text, it in shown if _is_cut(run.table, it, text)}),
        incomplete=sorted(
            {path for path, _, it in shown if it is not None and not run.table.is_whole(it)}
        ),
    )


def _texts_with_trees(run: Run, call: Call) -> Iterator[tuple[str, str, int | None]]:
    """Each text of a call's document, with its path and its tree. Version 1 has no trees."""
    for name, text in call.arguments.items():
        yield input_path(name, call), text, call.inputs.get(name)
    yields = call.yields if run.values else [None] * len(call.yielded)
    # The last text may only count the yields that were not kept.
    for at, (text, value) in enumerate(zip(call.yielded, yields, strict=False)):
        yield f"yielded[{at}]", text, value
    yield "returned", call.returned or "", call.result
    yield "raised", call.raised or "", call.error
    changed = [(it.path, side) for it in call.changes for side in (it.before, it.after)]
    for path, value in [*call.closure.items(), *call.globals.items(), *changed]:
        if value is not None:
            yield input_path(path, call), _short_text(run, value), value


def calls_document(
    session: DebugSession, beneath: int | None, function: str, text: str | None, skip: int
) -> CallsDocument:
    tree = session.tree
    opened = session.opened if beneath is None else checked_call(session, beneath)
    if not function and text is None:
        return CallsDocument([call_document(tree, at) for at in list(tree.callees(opened))[skip:]])
    calls, matches = select_calls(tree, beneath, function, text)
    found = [MatchDocument(it.call, it.kind, it.path or None, it.preview) for it in matches[skip:]]
    documents = [call_document(tree, at) for at in calls[skip:]]
    return CallsDocument(documents, UNSET if text is None else found)


def path_document(tree: CallTree, at: int, path: str, skip: int) -> PathDocument:
    run, (view, history) = tree.run, open_with_history(tree, at, path)
    return PathDocument(
        at,
        view.path,
        [_value_document(side, skip) for side in view.sides],
        [_change_document(run, run.calls[at], it) for it in view.changes],
        view.deep_command or None,
        [
            HistoryDocument(
                it.call,
                it.kind,
                it.path or None,
                it.value if it.call is None else f"{call_name(run, it.call)} {it.action}",
                it.is_guess,
                it.remark or None,
            )
            for it in history
        ],
    )


def _value_document(side: OpenedValue, skip: int) -> ValueDocument:
    value = side.content
    parts = [
        PartDocument(row.part, row.text, _is_cut(side.table, part, row.text))
        for row, part in list(zip(side.rows, value.parts, strict=True))[skip:]
    ]
    return ValueDocument(
        when="before" if side.title == BEFORE else "after" if side.title == AFTER else None,
        kind=value.kind,
        text="\n".join(side.text.split("\n")[skip:]) if is_text(side) else side.text,
        parts=parts,
        missing=None if value.missing == UNKNOWN else value.missing,
        masked=value.masked,
        whole=side.table.is_whole(side.value),
    )


def _change_document(run: Run, call: Call, change: PartChange) -> PartChangeDocument:
    sides = (None if it is None else _short_text(run, it) for it in (change.before, change.after))
    return PartChangeDocument(input_path(change.path, call), *sides)


def _short_text(run: Run, value: int) -> str:
    return preview(run.table, value, ROW_WIDTH)


def _is_cut(table: ValueTable, value: int | None, text: str) -> bool:
    """A value may hold an ellipsis of its own. Then more room gives the same text."""
    if "…" not in text or value is None or not table.is_whole(value):
        return "…" in text
    return preview(table, value, 2 * len(text) + ROW_WIDTH) != text


def _good_document(explorer: Explorer) -> GoodDocument | None:
    good, changes = explorer.cig.evidence.good, explorer.loaded_evidence.changes
    if good is None or changes is None:
        return None
    return GoodDocument(good.id, good.name, good.functions, len(changes.by_vertex))


def _experiment_document(it: Experiment | None) -> ExperimentDocument | None:
    """None if it found nothing, since a missing commit would read as an uncommitted edit."""
    if it is None or not (it.has_result or it.commit):
        return None
    return ExperimentDocument(it.commit, list(it.vertices), it.runs)


def _verification_document(it: Verification | None) -> VerificationDocument | None:
    if it is None:
        return None
    calls = [
        RecheckedCallDocument(x.call, x.text, x.before, x.now, x.is_same, x.remark or None)
        for x in it.calls
    ]
    return VerificationDocument(
        it.result,
        it.sentence,
        it.test or None,
        it.command,
        list(it.edited),
        calls,
        list(it.remarks),
    )


def _answer_document(answer: Answer, clashes: list[tuple[str, str]]) -> AnswerDocument:
    it = answer.origin
    return AnswerDocument(
        answer.id,
        answer.run,
        answer.call,
        answer.verdict,
        answer.text,
        [id_ for pair in clashes if answer.id in pair for id_ in pair if id_ != answer.id],
        answer.path or None,
        answer.extent,
        OriginDocument(it.call, it.sentence, it.is_guess, it.remark or None) if it else None,
    )


def _failure_document(run: Run) -> FailureDocument | None:
    if (it := failure_of(run)) is None:
        return None
    return FailureDocument(
        it.call,
        it.test or None,
        it.message,
        it.line,
        it.source or None,
        it.actual or None,
        it.expected or None,
        [DifferenceDocument(part.path, part.actual, part.expected) for part in it.differences],
    )


def _summaries(run: Run, calls: list[int]) -> list[CallSummaryDocument]:
    return [
        CallSummaryDocument(
            at, run.functions[run.calls[at].function].vertex, call_sentence(run, at, LONGEST_CALL)
        )
        for at in calls
    ]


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
        answers=[_answer_document(it, clashes) for it in cig.evidence.answers],
        suspects=session.suspects_left if session else None,
        cig=CigDocument(
            ROOT,
            [
                SubIssueDocument(
                    x.id,
                    x.text,
                    x.vertices,
                    cig.influence(x.id),
                    cig.status(x.id),
                    did_not_run(explorer, x),
                )
                for x in cig.sub_issues
            ],
            [
                EdgeDocument(e.cause, e.effect, e.psi, cig.is_live(e), e.basis, e.value or None)
                for e in cig.edges
            ],
        ),
        failure=_failure_document(session.tree.run) if session else None,
        topic=session.topic if session else None,
        why=describe_lead(session) or None if session else None,
        wrong_call=session.scope if session else None,
        open_callees=session.open_callees if session else [],
        found=_summaries(session.tree.run, session.at_fault) if session else [],
        unexplained=_summaries(session.tree.run, unexplained_symptoms(session, cig))
        if session
        else [],
        progress=describe_progress(session) if session else None,
        experiment=_experiment_document(cig.evidence.experiment),
        experiment_text=cig.evidence.experiment.result if cig.evidence.experiment else None,
        verification=_verification_document(cig.evidence.verification),
        warning=unread_warning(
            explorer.workspace.repositories, explorer.snapshot, explorer.exploration.issue
        )
        or UNSET,
    )
