"""Checks an answer about a recorded call, and takes it into the CIG.

An outside agent's answers are opinions. They narrow the questions that it is asked, and nothing
else: the ranking and the person's questions go by the person's answers alone.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from core.cig.authors import PERSON
from core.cig.graph import Cig
from core.debugging.leads import is_in_failed_assertion
from core.debugging.origins import OriginKind, is_input, origin_of
from core.debugging.progress import describe_contradiction, describe_progress
from core.debugging.session import DebugSession, Topic, debug_session_of
from core.debugging.sub_issues import with_answer, without_answer
from core.errors import UserError
from core.evidence.answers import (
    CALL_VERDICTS,
    INPUT_VERDICTS,
    Answer,
    Extent,
    Judgement,
    Opinion,
    StoredOrigin,
)
from core.evidence.item import EvidenceStore
from core.recording.call_paths import SQL
from core.recording.call_text import call_and_outcome, call_name, call_sentence
from core.recording.call_tree import CallTree

LONGEST_CALL = 240  # characters, in a sub-issue
MOST_OTHERS = 8
_ABOUT_A_WRONG_CALL = (Judgement.CALLEES_RIGHT, *INPUT_VERDICTS)
# On the question about a wrong call's inputs, Wrong again means "even so".
_MEANT_OF_INPUTS = {
    Judgement.WRONG: Judgement.INPUTS_GOOD,
    Judgement.UNSURE: Judgement.INPUTS_UNSURE,
}


class Statement(NamedTuple):
    """An answer before it is checked against the recording."""

    call: int
    verdict: Judgement
    path: str = ""
    extent: Extent | None = None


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


def resolve_answer(
    session: DebugSession, verdict: Judgement, call: int | None
) -> tuple[Judgement, int]:
    """The answer as it is meant at the open question, and the call that it is about."""
    if verdict is Judgement.GO_ON:
        if session.found_call is None:
            raise UserError("No fault has been found yet, so there is nothing to go on from.")
        return verdict, session.found_call
    if call is None:
        call = session.scope if verdict in _ABOUT_A_WRONG_CALL else session.question
    if call is None:
        raise UserError(_why_no_call(session, verdict))
    name = call_name(session.tree.run, checked_call(session, call))
    if session.tree.run.is_query(call) and verdict not in (*CALL_VERDICTS, Judgement.BAD):
        raise UserError(f"Call {call} is a query. Say if it is right, or mark a part of it as bad.")
    if not session.tree.can_be_judged(call) and verdict is not Judgement.BAD:
        raise UserError(
            f"Call {call} is of {name}, which only shows the fault. Judge a call beneath it."
        )
    if verdict in _ABOUT_A_WRONG_CALL and call not in session.wrong:
        raise UserError(f"“{verdict.words}” is said of a wrong call, and call {call} is not one.")
    if session.topic is Topic.INPUTS and call == session.question:
        return _MEANT_OF_INPUTS.get(verdict, verdict), call
    return verdict, call


def add_answer(
    cig: Cig, store: EvidenceStore, said: Statement, first_number: int
) -> tuple[Cig, Answer, str]:
    """Gives the answer and a summary too. It replaces an older answer to the same question."""
    session = require_session(cig, store)
    new = new_answer(session, cig.evidence.next_id(Answer.LETTER), said)
    for older in filter(new.replaces, session.answers):
        # A wrong call that a bad input has explained since may be called wrong again.
        if new.repeats(older) and (new.verdict is not Judgement.WRONG or new.call in session.wrong):
            raise UserError(f"Call {new.call} has been answered “{new.words}” already.")
        cig = without_answer(cig, older, store)
    after = with_answer(cig, session.tree, new, first_number)
    now = require_session(after, store)
    new = now.answers[-1]
    clashes = (pair for pair in now.contradictions() if new in pair)
    summary = [
        f"answered “{new.words}” of {call_name(now.tree.run, new.call)}.",
        *((new.origin.sentence, new.origin.remark) if new.origin else ()),
        *(describe_contradiction(now.tree, *pair) for pair in clashes),
        describe_progress(now),
    ]
    return after, new, " ".join(filter(None, summary))


def session_for(author: str, cig: Cig, store: EvidenceStore) -> DebugSession:
    """The questions, after the person's answers and those of the agent that agree with them."""
    persons = require_session(cig, store)
    if author == PERSON:
        return persons
    own = []
    for it in cig.opinions:
        said = Statement(it.call, it.verdict, it.path, it.extent)
        is_about_run = (it.author, it.run) == (author, persons.given.digest)
        if is_about_run and 0 <= it.call < len(persons.tree) and not _overruling(persons, said):
            with suppress(UserError):  # an imported opinion may name a part that is not there
                own.append(new_answer(persons, author, said))
    # The person's come first, so that the agent's newest mark is the one that is followed.
    theirs = (
        it
        for it in persons.answers
        if it.verdict is not Judgement.UNSURE or not any(x.replaces(it) for x in own)
    )
    return replace(persons, answers=(*theirs, *own))


def add_opinion(cig: Cig, store: EvidenceStore, author: str, said: Statement) -> tuple[Cig, str]:
    """Gives a summary too. It replaces the agent's own earlier answer to the same question."""
    persons = require_session(cig, store)
    if theirs := _overruling(persons, said):
        raise UserError(
            f"The person has answered “{theirs.words}” of call {theirs.call}, which "
            f"settles call {said.call}. Their answer stands: judge another call."
        )
    answer = new_answer(persons, author, said)
    new = Opinion(author, persons.given.digest, said.call, said.verdict, answer.path, answer.extent)
    replaced = [replace(new, verdict=it) for it in said.verdict.alternatives]
    opinions = (*(it for it in cig.opinions if it not in replaced), new)
    summary = f"answered “{answer.words}” of call {said.call}: {answer.text}"
    return replace(cig, opinions=opinions), summary


def with_suspects(cig: Cig, store: EvidenceStore) -> Cig:
    session = debug_session_of(cig, store) if cig.evidence.answers else None
    suspects = session.suspects if session else ()
    has_no_suspect = session is not None and not (suspects or session.suspects_left)
    evidence = replace(cig.evidence, suspects=suspects, has_no_suspect=has_no_suspect)
    return replace(cig, evidence=evidence)


def _why_no_call(session: DebugSession, verdict: Judgement) -> str:
    if verdict in _ABOUT_A_WRONG_CALL:
        return f"“{verdict.words}” is said of a wrong call, and none is open."
    if session.topic is Topic.CALLEES:
        return "The open question is about the callees. Name the call, or clear them all."
    return f"There is no open question. {describe_progress(session)}"


def new_answer(session: DebugSession, id_: str, said: Statement) -> Answer:
    tree, (call, verdict, path, extent) = session.tree, said
    if verdict is Judgement.WRONG and tree.run.is_query(call) and not path:
        verdict, path = Judgement.BAD, SQL  # the database only does as it is told
    answer = Answer(
        id_, session.given.id, call, verdict, call_sentence(tree.run, call, LONGEST_CALL)
    )
    if (verdict is Judgement.BAD) != bool(path := path.strip()):
        raise UserError("Give a path with “bad”, such as returned, and with no other answer.")
    if extent and verdict is not Judgement.TRUST:
        raise UserError(f"Only “trust” takes “{extent}”.")
    if verdict is Judgement.BAD:
        origin = _stored_origin(tree, call, path)
        return replace(answer, path=path, is_input=is_input(tree.run, call, path), origin=origin)
    if verdict is Judgement.TRUST:
        vertex = tree.run.vertices[tree.code[tree.code_of[call]]]
        trusted = vertex.path if extent is Extent.FILE else vertex.name
        return replace(answer, text=trusted, extent=extent or Extent.FUNCTION)
    return answer


def _stored_origin(tree: CallTree, call: int, path: str) -> StoredOrigin:
    run, found = tree.run, origin_of(tree, call, path)
    if found.call is None:
        sentence = f"The recording does not tell where {path} came from."
    else:
        sentence = f"{call_name(run, found.call)} {found.action}"
        effect = _effect_of_part(tree, call, path)
        if effect and found.call != call and found.kind is not OriginKind.GIVEN:
            sentence += f", {'perhaps why' if found.is_guess else 'so'} {effect}"
        sentence += "."
    others = tuple(dict.fromkeys((*found.others, *found.through)))[:MOST_OTHERS]
    return StoredOrigin(
        found.call, sentence, found.value, found.is_guess, found.remark, others, found.may_be_unseen
    )


def _effect_of_part(tree: CallTree, call: int, path: str) -> str:
    """Such as "area returned 27". A test's other values may have no part in its failure."""
    if tree.run.is_query(call):
        return ""
    if tree.code_of[call] < 0:
        return "the assertion failed" if is_in_failed_assertion(tree, call, path) else ""
    return f"{call_name(tree.run, call)} {call_and_outcome(tree.run, call, LONGEST_CALL // 2)[1]}"


def _overruling(persons: DebugSession, said: Statement) -> Answer | None:
    """The person's answer about that very call, or one that the verdict would contradict."""
    tree, (call, verdict, _, _) = persons.tree, said

    def settles(theirs: Answer) -> bool:
        if theirs.verdict is Judgement.UNSURE:
            return False
        is_same = tree.first_identical[theirs.call] == tree.first_identical[call]
        if is_same and verdict in CALL_VERDICTS:
            return True
        if theirs.verdict is Judgement.WRONG:
            return verdict is Judgement.RIGHT and tree.contains(call, theirs.call)
        is_beneath = (
            tree.first_identical[theirs.call] in tree.first_identical[list(tree.callers(call))]
        )
        return verdict is Judgement.WRONG and is_beneath and bool(persons.cleared[call])

    return next(filter(settles, persons.verdicts.values()), None)
