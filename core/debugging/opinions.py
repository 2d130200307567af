"""An outside agent's answers about a run.

They narrow the questions that the agent is asked, and nothing else: the ranking and the person's
questions go by the person's answers alone. What the agent concludes, it proposes.
"""

from dataclasses import replace

from core.cig.graph import Cig, Opinion
from core.debugging.answers import LONGEST_CALL, call_meant, require_session
from core.debugging.session import DebugSession
from core.errors import UserError
from core.evidence.collection import Answer, EvidenceStore, Judgement
from core.exploration.steps import Change, StepKind
from core.recording.wording import sentence


def asked_of(author: str, cig: Cig, kept: EvidenceStore) -> DebugSession:
    """The questions, after the person's answers and those of the agent that agree with them."""
    persons = require_session(cig, kept)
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


def opine(
    cig: Cig, kept: EvidenceStore, author: str, call: int | None, verdict: Judgement
) -> Change:
    """It replaces the agent's own earlier answer about that call."""
    call, persons = call_meant(asked_of(author, cig, kept), call), require_session(cig, kept)
    if theirs := _overruling(persons, call, verdict):
        raise UserError(
            f"The person has answered “{theirs.verdict.words}” of call {theirs.call}, which "
            f"settles call {call}. Their answer stands: judge another call."
        )
    new = Opinion(author, persons.given.digest, call, verdict)
    others = (it for it in cig.opinions if replace(it, verdict=verdict) != new)
    said = f"answered “{verdict.words}” of call {call}: "
    said += sentence(persons.tree.run, call, LONGEST_CALL)
    return Change(StepKind.ANSWER, said, replace(cig, opinions=(*others, new)), author)


def _overruling(persons: DebugSession, call: int, verdict: Judgement) -> Answer | None:
    """The person's answer about that very call, or one that the verdict would contradict."""
    tree = persons.tree

    def settles(theirs: Answer) -> bool:
        if theirs.verdict is Judgement.UNSURE:
            return False
        if tree.likeness[theirs.call] == tree.likeness[call]:
            return True
        if theirs.verdict is Judgement.WRONG:
            return verdict is Judgement.RIGHT and tree.holds(call, theirs.call)
        is_beneath = tree.likeness[theirs.call] in tree.likeness[list(tree.above(call))]
        return verdict is Judgement.WRONG and is_beneath and bool(persons.cleared[call])

    return next(filter(settles, persons.answers.values()), None)
