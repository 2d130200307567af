"""Takes answers about recorded calls into the CIG, and says where the questions have got to.

An outside agent's answers are opinions. They narrow the questions that it is asked, and nothing
else: the ranking and the person's questions go by the person's answers alone.
"""

from dataclasses import replace

from core.cig.authors import OFFLINE, PERSON
from core.cig.graph import ROOT, Cig, Mapping, Role, SubIssue
from core.cig.persons_word import is_built_on
from core.debugging.derived_edges import guessed_edge, with_derived_edges, without_derived_edges
from core.debugging.session import DebugSession, debug_session_of
from core.errors import UserError
from core.evidence.answers import Answer, Judgement, Opinion
from core.evidence.item import EvidenceStore
from core.recording.call_text import call_name, call_sentence
from core.recording.call_tree import CallTree, tree_of
from core.recording.run import Run
from core.text import counted, listed

WORTH_NAMING = 0.15  # a suspect's chance
LONGEST_CALL = 240  # characters, in a sub-issue


def require_session(cig: Cig, store: EvidenceStore) -> DebugSession:
    if session := debug_session_of(cig, store):
        return session
    if any(not run.is_passing for run in cig.evidence.runs):
        raise UserError(
            "There are no questions, because the run shows no values. "
            "Add a recording from `graphlocator trace`, made without --no-values."
        )
    raise UserError("There are no questions without a run. Add one from `graphlocator trace`.")


def checked_call(session: DebugSession, call: int) -> int:
    if not 0 <= call < len(session.tree):
        raise UserError(f"{session.given.name} has calls 0 to {len(session.tree) - 1}, not {call}.")
    return call


def call_to_judge(session: DebugSession, call: int | None) -> int:
    """By default, that of the open question."""
    if call is None:
        if session.question is None:
            raise UserError(f"There is no open question. {describe_progress(session)}")
        return session.question
    if session.tree.code_of[checked_call(session, call)] < 0:
        raise UserError(
            f"Call {call} is of {call_name(session.tree.run, call)}, which only shows the fault. "
            "Judge a call beneath it."
        )
    return call


def add_answer(
    cig: Cig, store: EvidenceStore, call: int, verdict: Judgement, new_id: str
) -> tuple[Cig, Answer, str]:
    """Gives the answer and a summary too. A newer answer about a call replaces the older."""
    session = require_session(cig, store)
    id_ = cig.evidence.next_id(Answer.LETTER)
    if earlier := session.answers.get(call):
        if earlier.verdict is verdict:
            raise UserError(f"Call {call} has been answered “{verdict.words}” already.")
        cig = without_answer(cig, earlier, store)
    run = session.tree.run
    given = Answer(id_, session.given.id, call, verdict, call_sentence(run, call, LONGEST_CALL))
    if verdict is Judgement.WRONG:
        cig, given = _with_sub_issue(cig, session, given, new_id)
    after = _with_answers(cig, (*cig.evidence.answers, given), session.tree, given.run)
    now = require_session(after, store)
    given = now.answers[call]
    clashes = (pair for pair in now.contradictions() if given in pair)
    said = [
        f"answered “{verdict.words}” of {call_name(run, call)}.",
        *(describe_contradiction(now.tree, *pair) for pair in clashes),
        describe_progress(now),
    ]
    return after, given, " ".join(said)


def without_answer(cig: Cig, gone: Answer, store: EvidenceStore) -> Cig:
    """Its sub-issue goes too, or reads as it did before, unless the person has built on it."""
    given = next(run for run in cig.evidence.runs if run.id == gone.run)
    others = tuple(it for it in cig.evidence.answers if it.id != gone.id)
    after = _with_answers(cig, others, tree_of(store(given.digest, Run)), given.id)
    old = after.by_id.get(gone.sub_issue or "")
    if old is None or old.text != _text(gone):
        return after
    text = gone.was or f"{old.mappings[0].vertex.name} ran in the failing run."
    after = after.with_sub_issue(replace(old, text=text, text_by=OFFLINE))
    if gone.added and not is_built_on(own := without_derived_edges(after), old.id):
        return with_derived_edges(own.without({old.id}))
    return after


def session_for(author: str, cig: Cig, store: EvidenceStore) -> DebugSession:
    """The questions, after the person's answers and those of the agent that agree with them."""
    persons = require_session(cig, store)
    if author == PERSON:
        return persons
    own = {
        it.call: Answer(author, persons.given.id, it.call, it.verdict, "")
        for it in cig.opinions
        if (it.author, it.run) == (author, persons.given.digest)
        if 0 <= it.call < len(persons.tree) and not _overruling(persons, it.call, it.verdict)
    }
    # The person's come last, as the newest wrong call is followed first.
    theirs = {
        call: it
        for call, it in persons.answers.items()
        if call not in own or it.verdict is not Judgement.UNSURE
    }
    return replace(persons, answers={c: it for c, it in own.items() if c not in theirs} | theirs)


def add_opinion(
    cig: Cig, store: EvidenceStore, author: str, call: int, verdict: Judgement
) -> tuple[Cig, str]:
    """Gives a summary too. It replaces the agent's own earlier answer about that call."""
    persons = require_session(cig, store)
    if theirs := _overruling(persons, call, verdict):
        raise UserError(
            f"The person has answered “{theirs.verdict.words}” of call {theirs.call}, which "
            f"settles call {call}. Their answer stands: judge another call."
        )
    new = Opinion(author, persons.given.digest, call, verdict)
    others = (it for it in cig.opinions if replace(it, verdict=verdict) != new)
    said = f"answered “{verdict.words}” of call {call}: "
    said += call_sentence(persons.tree.run, call, LONGEST_CALL)
    return replace(cig, opinions=(*others, new)), said


def _overruling(persons: DebugSession, call: int, verdict: Judgement) -> Answer | None:
    """The person's answer about that very call, or one that the verdict would contradict."""
    tree = persons.tree

    def settles(theirs: Answer) -> bool:
        if theirs.verdict is Judgement.UNSURE:
            return False
        if tree.first_identical[theirs.call] == tree.first_identical[call]:
            return True
        if theirs.verdict is Judgement.WRONG:
            return verdict is Judgement.RIGHT and tree.contains(call, theirs.call)
        is_beneath = (
            tree.first_identical[theirs.call] in tree.first_identical[list(tree.callers(call))]
        )
        return verdict is Judgement.WRONG and is_beneath and bool(persons.cleared[call])

    return next(filter(settles, persons.answers.values()), None)


def with_suspects(cig: Cig, store: EvidenceStore) -> Cig:
    session = debug_session_of(cig, store) if cig.evidence.answers else None
    return replace(
        cig,
        evidence=replace(cig.evidence, suspects=session.suspects if session else ()),
    )


def describe_progress(session: DebugSession) -> str:
    """Where the questions have got to."""
    if session.scope is not None and session.scope in session.at_fault:
        return _found(session, session.scope)
    if session.is_settled:
        return "The code that you confirmed explains the wrong calls."
    said = [_dead_end(session, call) for call in session.dead_ends[:1]]
    return " ".join([*said, _what_is_left(session)])


def _dead_end(session: DebugSession, call: int) -> str:
    ruled_out = f"You ruled out {call_name(session.tree.run, call)}"
    return f"{ruled_out}, though its call {call} is wrong, so it may have been given something bad."


def _what_is_left(session: DebugSession) -> str:
    run, left = session.tree.run, session.suspects_left
    if not left:
        return (
            "No suspect is left. The fault is in code that was not recorded or did not run, "
            "or an answer is mistaken."
        )
    told = f"{counted(left, 'suspect')} {'is' if left == 1 else 'are'} left."
    if likeliest := [it.vertex.name for it in session.suspects[:3] if it.chance >= WORTH_NAMING]:
        told = f"{told[:-1]}, the likeliest {listed(likeliest)}."
    if session.question is not None:
        return told
    first, last = session.scope or 0, session.tree.ends[session.scope] if session.scope else None
    if (alike := _alike_but_open(session, first, last)) is not None:
        function = run.functions[run.calls[alike].function]
        told += (
            f" Other calls of {call_name(run, alike)} read the same as call {alike}, but may "
            "differ in parts that are masked or were not kept."
        )
        if function.deep:
            return told
        how = f" with --deep {function.name}" if run.values else ""
        return f"{told} Record the run again{how}."
    if any(call.left_out for call in run.calls[first:last]):
        return f"{told} Some of their calls were not kept: record a smaller run, or with --calls."
    if session.calls_judged(Judgement.UNSURE):
        return f"{told} Only calls that you were not sure of can tell them apart."
    return f"{told} No call is left to ask about."


def _alike_but_open(session: DebugSession, first: int, last: int | None) -> int | None:
    """A right call that does not clear the calls in that range which read the same as it."""
    tree = session.tree
    still_open = set(tree.first_alike[first:last][~session.cleared[first:last]].tolist())
    right = session.calls_judged(Judgement.RIGHT)
    return next(
        (it for it in right if tree.first_alike[it] in still_open or tree.hides_others(it)), None
    )


def _found(session: DebugSession, at: int) -> str:
    run, name = session.tree.run, call_name(session.tree.run, at)
    is_leaf = session.tree.ends[at] == at + 1
    why = "it calls nothing of the project’s" if is_leaf else "all that it called was right"
    said = f"The fault is in {name}’s own code: {why}."
    if any("…" in text for text in run.calls[at].arguments.values()):
        said += " If what it was given was bad already, answer “right”: the fault came earlier."
    others = [
        *dict.fromkeys(call_name(run, it) for it in session.at_fault if call_name(run, it) != name)
    ]
    return f"{said} Your answers also put a fault in {listed(others)}." if others else said


def describe_contradiction(tree: CallTree, right: Answer, wrong: Answer) -> str:
    how = "holds" if tree.contains(right.call, wrong.call) else "has the same values as"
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
        above = (wrong[call] for call in tree.callers(answer.call) if call in wrong)
        return replace(answer, effect=next(above, None))

    evidence = replace(cig.evidence, answers=tuple(map(placed, answers)))
    return with_derived_edges(replace(cig, evidence=evidence))


def _text(answer: Answer) -> str:
    return f"{answer.text}, which is wrong."


def _with_sub_issue(
    cig: Cig, session: DebugSession, given: Answer, new_id: str
) -> tuple[Cig, Answer]:
    """The offline reasoner's guess about the same code gives way to what is now known."""
    ran = session.tree.run.vertex_of(given.call)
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
    return after, replace(given, sub_issue=new_id, added=(new_id,))
