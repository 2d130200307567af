"""Grows the CIG from the answers: each wrong call is a cause of the nearest wrong call above it."""

from dataclasses import replace

from core.cig.authors import OFFLINE, PERSON
from core.cig.graph import ROOT, CausalEdge, Cig, Mapping, Role, SubIssue
from core.cig.questions import Inquiry, inquiry_of
from core.cig.steps import Change, Kind
from core.errors import UserError
from core.retrieval.evidence import Answer, GivenRun, Judgement, Kept
from core.runs.wording import name_of, sentence
from core.words import counted, listed

ANSWERED_PSI = 0.95
WORTH_NAMING = 0.15  # a suspect's chance
LONGEST_CALL = 240  # characters, in a sub-issue


def asked(cig: Cig, kept: Kept) -> Inquiry:
    if inquiry := inquiry_of(cig, kept):
        return inquiry
    if any(not run.is_passing for run in cig.evidence.runs):
        raise UserError(
            "There are no questions, because the run shows no values. "
            "Add a recording from `graphlocator trace`, made without --no-values."
        )
    raise UserError("There are no questions without a run. Add one from `graphlocator trace`.")


def checked_call(inquiry: Inquiry, call: int) -> int:
    if not 0 <= call < len(inquiry.tree):
        raise UserError(f"{inquiry.given.name} has calls 0 to {len(inquiry.tree) - 1}, not {call}.")
    return call


def call_meant(inquiry: Inquiry, call: int | None) -> int:
    """By default, that of the open question."""
    if call is None:
        if inquiry.question is None:
            raise UserError(f"There is no open question. {standing(inquiry)}")
        return inquiry.question
    if inquiry.tree.code_of[checked_call(inquiry, call)] < 0:
        raise UserError(
            f"Call {call} is of {name_of(inquiry.tree.run, call)}, which only shows the fault. "
            "Judge a call beneath it."
        )
    return call


def answer(cig: Cig, kept: Kept, call: int, verdict: Judgement, new_id: str) -> Change:
    """A newer answer about a call replaces the older."""
    inquiry = asked(cig, kept)
    id_ = cig.evidence.next_id("A")
    if earlier := inquiry.answers.get(call):
        if earlier.verdict is verdict:
            raise UserError(f"Call {call} has been answered “{verdict.words}” already.")
        cig = without_answer(cig, earlier, kept)
    run = inquiry.tree.run
    given = Answer(id_, inquiry.given.id, call, verdict, sentence(run, call, LONGEST_CALL))
    if verdict is Judgement.WRONG:
        cig, given = _with_sub_issue(cig, inquiry, given, new_id)
    after = _with_answers(cig, (*cig.evidence.answers, given))
    now = asked(after, kept)
    if verdict is Judgement.WRONG:
        after = _hung(after, inquiry_of(cig, kept), now)
    clashes = (pair for pair in now.contradictions() if given in pair)
    said = [
        f"answered “{verdict.words}” of {name_of(run, call)}.",
        *(contradiction(*pair) for pair in clashes),
        standing(now),
    ]
    added = (new_id,) if given.sub_issue == new_id else ()
    return Change(Kind.ANSWER, " ".join(said), after, subject=given.sub_issue, added=added)


def without_answer(cig: Cig, gone: Answer, kept: Kept) -> Cig:
    """Its sub-issue goes too, or reads as it did before, unless the person has built on it."""
    given = next(run for run in cig.evidence.runs if run.id == gone.run)
    after = _with_answers(cig, tuple(it for it in cig.evidence.answers if it != gone))
    if gone.sub_issue not in cig.by_id:
        return after
    after = _hung(after, *(_about(given, it, kept) for it in (cig, after)))
    old = after[gone.sub_issue]
    if old.text != _text(gone):
        return after
    edges = tuple(
        CausalEdge(e.cause, e.effect, e.estimate, added_by=OFFLINE, estimate_by=OFFLINE)
        if e == _edge(old.id, e.effect)
        else e
        for e in after.edges
    )
    text = gone.was or f"{old.mappings[0].vertex.name} ran in the failing run."
    after = replace(after, edges=edges).with_sub_issue(replace(old, text=text, text_by=OFFLINE))
    return after.without({old.id}) if gone.was is None and after.is_untouched(old.id) else after


def with_suspects(cig: Cig, kept: Kept) -> Cig:
    inquiry = inquiry_of(cig, kept) if cig.evidence.answers else None
    return replace(
        cig, evidence=replace(cig.evidence, suspects=inquiry.suspects if inquiry else ())
    )


def standing(inquiry: Inquiry) -> str:
    """Where the questions have got to."""
    run, left = inquiry.tree.run, inquiry.suspects_left
    if inquiry.scope is not None and inquiry.scope in inquiry.at_fault:
        return _found(inquiry, inquiry.scope)
    if inquiry.is_settled:
        return "The code that you confirmed explains the wrong calls."
    if not left:
        return (
            "No suspect is left. The fault is in code that was not recorded or did not run, "
            "or an answer is mistaken."
        )
    told = f"{counted(left, 'suspect')} {'is' if left == 1 else 'are'} left."
    if likeliest := [it.vertex.name for it in inquiry.suspects[:3] if it.chance >= WORTH_NAMING]:
        told = f"{told[:-1]}, the likeliest {listed(likeliest)}."
    if inquiry.question is not None:
        return told
    first, last = inquiry.scope or 0, inquiry.tree.ends[inquiry.scope] if inquiry.scope else None
    if any(call.left_out for call in run.calls[first:last]):
        return f"{told} Some of their calls were not kept: record a smaller run, or with --calls."
    return f"{told} Only calls that you were not sure of can tell them apart."


def _found(inquiry: Inquiry, at: int) -> str:
    run, name = inquiry.tree.run, name_of(inquiry.tree.run, at)
    is_leaf = inquiry.tree.ends[at] == at + 1
    why = "it calls nothing of the project’s" if is_leaf else "all that it called was right"
    said = f"The fault is in {name}’s own code: {why}."
    if any("…" in text for text in run.calls[at].arguments.values()):
        said += " If what it was given was bad already, answer “right”: the fault came earlier."
    others = [
        *dict.fromkeys(name_of(run, it) for it in inquiry.at_fault if name_of(run, it) != name)
    ]
    return said + f" Your answers also put a fault in {listed(others)}." * bool(others)


def contradiction(right: Answer, wrong: Answer) -> str:
    how = "reads the same as" if right.text == wrong.text else "holds"
    return (
        f"{right.id} and {wrong.id} contradict each other: call {right.call} is right, yet it "
        f"{how} call {wrong.call}, which is wrong. The wrong one counts."
    )


def _about(given: GivenRun, cig: Cig, kept: Kept) -> Inquiry:
    inquiry = inquiry_of(cig, kept, given)
    assert inquiry is not None
    return inquiry


def _with_answers(cig: Cig, answers: tuple[Answer, ...]) -> Cig:
    return replace(cig, evidence=replace(cig.evidence, answers=answers))


def _text(answer: Answer) -> str:
    return f"{answer.text}, which is wrong."


def _edge(cause: str, effect: str) -> CausalEdge:
    return CausalEdge(cause, effect, ANSWERED_PSI, ANSWERED_PSI, PERSON, PERSON)


def _with_sub_issue(cig: Cig, inquiry: Inquiry, given: Answer, new_id: str) -> tuple[Cig, Answer]:
    """The offline reasoner's guess about the same code gives way to what is now known."""
    ran = inquiry.tree.run.vertex_of(given.call)
    assert ran is not None
    vertex = cig.vertices.get(ran.id, ran)
    guess = cig.by_id.get(cig.mapped.get(vertex.id, ""))
    if guess and guess.id in cig.live and guess.text_by == OFFLINE and len(guess.mappings) == 1:
        guessed = [e for e in cig.effects(guess.id) if e.added_by == OFFLINE and not e.correction]
        edges = [edge for edge in cig.edges if edge not in guessed]
        if len(guessed) == len(cig.effects(guess.id)):
            edges.append(_edge(guess.id, ROOT))
        known = replace(guess, text=_text(given), text_by=PERSON)
        after = replace(cig, edges=tuple(edges)).with_sub_issue(known)
        return after, replace(given, sub_issue=guess.id, was=guess.text)
    same = (m for x in cig.live_sub_issues for m in x.mappings if m.vertex.id == vertex.id)
    mapping = next(same, Mapping(vertex, Role.EXPLAINS, 0, role_by=OFFLINE, score_by=OFFLINE))
    new = SubIssue(new_id, _text(given), (mapping,), text_by=PERSON)
    after = replace(cig.with_sub_issue(new), edges=(*cig.edges, _edge(new_id, ROOT)))
    return after, replace(given, sub_issue=new_id)


def _hung(cig: Cig, before: Inquiry | None, after: Inquiry) -> Cig:
    """Moves each wrong call's edge to the wrong call that is now the nearest above it."""

    def effect_of(inquiry: Inquiry | None, call: int) -> str:
        wrong = inquiry.calls_judged(Judgement.WRONG) if inquiry else []
        if inquiry is None or call not in wrong:
            return ROOT
        above = (inquiry.answers[it].sub_issue for it in inquiry.tree.above(call) if it in wrong)
        return next((id_ for id_ in above if id_ and id_ in cig.live), ROOT)

    for call in after.calls_judged(Judgement.WRONG):
        cause, old, new = (
            after.answers[call].sub_issue,
            *(effect_of(i, call) for i in (before, after)),
        )
        if cause not in cig.by_id or old == new or (cause, new) in cig.removed_edges:
            continue
        if not cig.would_cycle(cause, new):
            others = [edge for edge in cig.edges if edge != _edge(cause, old)]
            added = [] if cig.digraph.has_edge(cause, new) else [_edge(cause, new)]
            cig = replace(cig, edges=(*others, *added))
    return cig
