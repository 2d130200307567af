"""Grows the CIG from the answers: each wrong call is a cause of the nearest wrong call above it."""

from dataclasses import replace

from core.cig.authors import OFFLINE, PERSON
from core.cig.graph import ROOT, Cig, Mapping, Role, SubIssue
from core.debugging.derived_edges import guessed_edge, with_derived_edges, without_derived_edges
from core.debugging.session import DebugSession, debug_session_of
from core.errors import UserError
from core.evidence.collection import Answer, EvidenceStore, Judgement
from core.exploration.steps import Change, StepKind
from core.recording.call_tree import CallTree, tree_of
from core.recording.run import Run
from core.recording.wording import name_of, sentence
from core.words import counted, listed

WORTH_NAMING = 0.15  # a suspect's chance
LONGEST_CALL = 240  # characters, in a sub-issue


def require_session(cig: Cig, kept: EvidenceStore) -> DebugSession:
    if debug_session := debug_session_of(cig, kept):
        return debug_session
    if any(not run.is_passing for run in cig.evidence.runs):
        raise UserError(
            "There are no questions, because the run shows no values. "
            "Add a recording from `graphlocator trace`, made without --no-values."
        )
    raise UserError("There are no questions without a run. Add one from `graphlocator trace`.")


def checked_call(debug_session: DebugSession, call: int) -> int:
    if not 0 <= call < len(debug_session.tree):
        raise UserError(
            f"{debug_session.given.name} has calls 0 to {len(debug_session.tree) - 1}, not {call}."
        )
    return call


def call_meant(debug_session: DebugSession, call: int | None) -> int:
    """By default, that of the open question."""
    if call is None:
        if debug_session.question is None:
            raise UserError(f"There is no open question. {describe_progress(debug_session)}")
        return debug_session.question
    if debug_session.tree.code_of[checked_call(debug_session, call)] < 0:
        raise UserError(
            f"Call {call} is of {name_of(debug_session.tree.run, call)}, which only shows the fault. "
            "Judge a call beneath it."
        )
    return call


def answer(cig: Cig, kept: EvidenceStore, call: int, verdict: Judgement, new_id: str) -> Change:
    """A newer answer about a call replaces the older."""
    debug_session = require_session(cig, kept)
    id_ = cig.evidence.next_id("A")
    if earlier := debug_session.answers.get(call):
        if earlier.verdict is verdict:
            raise UserError(f"Call {call} has been answered “{verdict.words}” already.")
        cig = without_answer(cig, earlier, kept)
    run = debug_session.tree.run
    given = Answer(id_, debug_session.given.id, call, verdict, sentence(run, call, LONGEST_CALL))
    if verdict is Judgement.WRONG:
        cig, given = _with_sub_issue(cig, debug_session, given, new_id)
    after = _with_answers(cig, (*cig.evidence.answers, given), debug_session.tree, given.run)
    now = require_session(after, kept)
    given = now.answers[call]
    clashes = (pair for pair in now.contradictions() if given in pair)
    said = [
        f"answered “{verdict.words}” of {name_of(run, call)}.",
        *(contradiction(*pair) for pair in clashes),
        describe_progress(now),
    ]
    added = (new_id,) if given.sub_issue == new_id else ()
    return Change(StepKind.ANSWER, " ".join(said), after, subject=given.sub_issue, added=added)


def without_answer(cig: Cig, gone: Answer, kept: EvidenceStore) -> Cig:
    """Its sub-issue goes too, or reads as it did before, unless the person has built on it."""
    given = next(run for run in cig.evidence.runs if run.id == gone.run)
    others = tuple(it for it in cig.evidence.answers if it.id != gone.id)
    after = _with_answers(cig, others, tree_of(kept(given.digest, Run)), given.id)
    old = after.by_id.get(gone.sub_issue or "")
    if old is None or old.text != _text(gone):
        return after
    text = gone.was or f"{old.mappings[0].vertex.name} ran in the failing run."
    after = after.with_sub_issue(replace(old, text=text, text_by=OFFLINE))
    if gone.was is None and (own := without_derived_edges(after)).is_untouched(old.id):
        return with_derived_edges(own.without({old.id}))
    return after


def with_suspects(cig: Cig, kept: EvidenceStore) -> Cig:
    debug_session = debug_session_of(cig, kept) if cig.evidence.answers else None
    return replace(
        cig,
        evidence=replace(cig.evidence, suspects=debug_session.suspects if debug_session else ()),
    )


def describe_progress(debug_session: DebugSession) -> str:
    """Where the questions have got to."""
    if debug_session.scope is not None and debug_session.scope in debug_session.at_fault:
        return _found(debug_session, debug_session.scope)
    if debug_session.is_settled:
        return "The code that you confirmed explains the wrong calls."
    said = [_dead_end(debug_session, call) for call in debug_session.dead_ends[:1]]
    return " ".join([*said, _what_is_left(debug_session)])


def _dead_end(debug_session: DebugSession, call: int) -> str:
    return (
        f"You ruled out {name_of(debug_session.tree.run, call)}, though its call {call} is wrong, so it "
        "may have been given something bad."
    )


def _what_is_left(debug_session: DebugSession) -> str:
    run, left = debug_session.tree.run, debug_session.suspects_left
    if not left:
        return (
            "No suspect is left. The fault is in code that was not recorded or did not run, "
            "or an answer is mistaken."
        )
    told = f"{counted(left, 'suspect')} {'is' if left == 1 else 'are'} left."
    if likeliest := [
        it.vertex.name for it in debug_session.suspects[:3] if it.chance >= WORTH_NAMING
    ]:
        told = f"{told[:-1]}, the likeliest {listed(likeliest)}."
    if debug_session.question is not None:
        return told
    first, last = (
        debug_session.scope or 0,
        debug_session.tree.ends[debug_session.scope] if debug_session.scope else None,
    )
    if any(call.left_out for call in run.calls[first:last]):
        return f"{told} Some of their calls were not kept: record a smaller run, or with --calls."
    if debug_session.calls_judged(Judgement.UNSURE):
        return f"{told} Only calls that you were not sure of can tell them apart."
    return f"{told} No call is left to ask about."


def _found(debug_session: DebugSession, at: int) -> str:
    run, name = debug_session.tree.run, name_of(debug_session.tree.run, at)
    is_leaf = debug_session.tree.ends[at] == at + 1
    why = "it calls nothing of the project’s" if is_leaf else "all that it called was right"
    said = f"The fault is in {name}’s own code: {why}."
    if any("…" in text for text in run.calls[at].arguments.values()):
        said += " If what it was given was bad already, answer “right”: the fault came earlier."
    others = [
        *dict.fromkeys(
            name_of(run, it) for it in debug_session.at_fault if name_of(run, it) != name
        )
    ]
    return said + f" Your answers also put a fault in {listed(others)}." * bool(others)


def contradiction(right: Answer, wrong: Answer) -> str:
    how = "reads the same as" if right.text == wrong.text else "holds"
    return (
        f"{right.id} and {wrong.id} contradict each other: call {right.call} is right, yet it "
        f"{how} call {wrong.call}, which is wrong. The wrong one counts."
    )


def _with_answers(cig: Cig, answers: tuple[Answer, ...], tree: CallTree, run: str) -> Cig:
    """Each wrong call of that run is told which wrong call is now the nearest above it."""
    wrong = {it.call: it.sub_issue for it in answers if it.run == run and it.sub_issue}

    def placed(answer: Answer) -> Answer:
        if answer.run != run or answer.call not in wrong:
            return answer
        above = (wrong[call] for call in tree.above(answer.call) if call in wrong)
        return replace(answer, effect=next(above, None))

    evidence = replace(cig.evidence, answers=tuple(map(placed, answers)))
    return with_derived_edges(replace(cig, evidence=evidence))


def _text(answer: Answer) -> str:
    return f"{answer.text}, which is wrong."


def _with_sub_issue(
    cig: Cig, debug_session: DebugSession, given: Answer, new_id: str
) -> tuple[Cig, Answer]:
    """The offline reasoner's guess about the same code gives way to what is now known."""
    ran = debug_session.tree.run.vertex_of(given.call)
    assert ran is not None
    vertex = cig.vertices.get(ran.id, ran)
    guess = cig.by_id.get(cig.mapped.get(vertex.id, ""))
    if guess and guess.id in cig.live and guess.text_by == OFFLINE and len(guess.mappings) == 1:
        after = cig.with_sub_issue(replace(guess, text=_text(given), text_by=PERSON))
        return after, replace(given, sub_issue=guess.id, was=guess.text)
    same = (m for x in cig.live_sub_issues for m in x.mappings if m.vertex.id == vertex.id)
    mapping = next(same, Mapping(vertex, Role.EXPLAINS, 0, role_by=OFFLINE, score_by=OFFLINE))
    new = SubIssue(new_id, _text(given), (mapping,), text_by=PERSON)
    after = replace(cig.with_sub_issue(new), edges=(*cig.edges, guessed_edge(new_id, ROOT)))
    return after, replace(given, sub_issue=new_id)
