"""Adds, changes and withdraws evidence. The ranking follows at once."""

from collections.abc import Callable
from dataclasses import replace

from core.cig.authors import OFFLINE, PERSON
from core.cig.graph import ROOT, Cig
from core.cig.merge import merge_proposal
from core.cig.proposal import Proposal
from core.debugging.answers import without_answer
from core.errors import UserError
from core.evidence.collection import Answer, EvidenceStore, GoodVersion, RunEvidence
from core.evidence.hints import Hint
from core.exploration.steps import Change, StepKind
from core.words import clipped, counted, listed

LONGEST_HINT = 5000
EVIDENCE_KINDS = (
    StepKind.HINT,
    StepKind.RUN,
    StepKind.GOOD,
    StepKind.ANSWER,
    StepKind.WITHDRAW,
    StepKind.UNDO,
)
_BROUGHT = (StepKind.RUN, StepKind.GOOD)  # these may bring symptoms of their own

# Reads a CIG's hints and scores it anew, with new symptoms or without.
# None where the repository cannot be opened.
Rescore = Callable[[Cig, bool], tuple[Cig, Proposal] | None]


def give_hint(cig: Cig, text: str, replacing: str | None) -> Change:
    if not text.strip():
        raise UserError("The hint is empty. Name some code, or say what you suspect.")
    if len(text) > LONGEST_HINT:
        raise UserError(f"The hint is longer than {LONGEST_HINT:,} characters. Keep its point.")
    if replacing:
        cig = _without(cig, _hint(cig, replacing))
    after = _with(cig, Hint(replacing or cig.evidence.next_id("H"), text.strip()))
    did = f"changed the hint {replacing} to" if replacing else "gave a hint:"
    return Change(StepKind.HINT, f"{did} “{clipped(text, 120).rstrip('.')}”.", after)


def turn_hint(cig: Cig, id_: str, clause: int | None) -> Change:
    hint = _hint(cig, id_)
    if not hint.clauses:
        raise UserError(f"{id_} has not been read yet. The next iteration reads it.")
    if clause is not None and not 1 <= clause <= len(hint.clauses):
        raise UserError(f"{id_} has {counted(len(hint.clauses), 'clause')}, counted from 1.")
    clauses = tuple(
        replace(it, is_against=it.is_against != (clause in (None, number)))
        for number, it in enumerate(hint.clauses, 1)
    )
    still = {id_ for it in clauses if not it.is_against for id_ in it.best}
    stay = tuple(id_ for id_ in hint.added if id_ in cig.by_id and cig[id_].vertices[0] in still)
    cig = _without_added(cig, tuple(id_ for id_ in hint.added if id_ not in stay))
    after = _with(cig, replace(hint, clauses=clauses, added=stay))
    return Change(StepKind.HINT, f"turned the hint “{clipped(hint.text, 80)}” round.", after)


def add_run(cig: Cig, new: RunEvidence) -> Change:
    runs = cig.evidence.runs
    same = (it for it in runs if (it.digest, it.is_passing) == (new.digest, new.is_passing))
    if twin := next(same, None):
        raise UserError(f"{new.name} has been added already, as {twin.id}.")
    new = replace(new, id=cig.evidence.next_id("R"))
    kind = "passing" if new.is_passing else "failing"
    summary = f"added the {kind} run {new.name}, in which {counted(new.functions, 'function')} ran."
    return Change(StepKind.RUN, " ".join([summary, *new.remarks]), _with_runs(cig, (*runs, new)))


def give_good(cig: Cig, good: GoodVersion) -> Change:
    changed = f"{counted(good.functions, 'definition')} {'has' if good.functions == 1 else 'have'}"
    summary = f"said that {good.name} worked. {changed} changed since."
    return Change(StepKind.GOOD, summary, _with_good(_without_good(cig), good))


def withdraw(cig: Cig, id_: str, kept: EvidenceStore) -> Change:
    evidence, given = cig.evidence, cig.evidence.by_id
    match given.get(id_):
        case Hint() as hint:
            what, cig = f"the hint “{clipped(hint.text, 120).rstrip('.')}”.", _without(cig, hint)
        case GoodVersion() as good:
            what, cig = f"{good.name} as the last good version.", _without_good(cig)
        case Answer() as answer:
            what = f"the answer “{answer.verdict.words}” of {clipped(answer.text, 80)}"
            cig = without_answer(cig, answer, kept)
        case RunEvidence() as run:
            answers = [answer for answer in evidence.answers if answer.run == id_]
            for answer in reversed(answers):
                cig = without_answer(cig, answer, kept)
            runs = tuple(it for it in evidence.runs if it is not run)
            cig = _with_runs(_without_added(cig, run.added), runs)
            what = (
                f"the run {run.name}"
                + f" and {counted(len(answers), 'answer')}" * bool(answers)
                + "."
            )
        case _:
            known = f"Choose one of {', '.join(given)}." if given else "It has none."
            raise UserError(f"This exploration has no evidence {id_} at this step. {known}")
    return Change(StepKind.WITHDRAW, f"withdrew {what}", cig)


def rescored(change: Change, rescore: Rescore, first_number: int) -> Change:
    """The change of evidence, with the scores that follow and the code that it brings in."""
    # Leads are retrieved anew, so that none stays for the sake of evidence that has gone.
    leads = (x for x in change.cig.leads if x.via != ROOT or x.vertex.id in change.cig.ruled_out)
    # An outside agent's sub-issues come only as proposals, which Review can hold.
    with_symptoms = change.kind in _BROUGHT and change.author == PERSON
    if (found := rescore(replace(change.cig, leads=tuple(leads)), with_symptoms)) is None:
        unread = " The repository cannot be opened, so the scores follow at the next iteration."
        return replace(
            change, summary=change.summary + unread * (change.kind is not StepKind.ANSWER)
        )
    read, proposal = found
    cig = merge_proposal(read, proposal, OFFLINE, first_number + len(change.added))
    added = tuple(id_ for id_ in cig.by_id if id_ not in read.by_id)
    summary = change.summary
    if change.kind is StepKind.RUN:
        *earlier, run = cig.evidence.runs
        cig = _with_runs(cig, (*earlier, replace(run, added=added)))
    elif change.kind is StepKind.GOOD and cig.evidence.good:
        cig = _with_good(cig, replace(cig.evidence.good, added=added))
    elif added:
        cig = _credited_to_hints(cig, added)
    if change.kind is StepKind.HINT:
        hint = cig.evidence.hints[-1]
        summary += f" {reading_of(hint)}{_still_ruled_out(cig, hint)}"
    return replace(change, cig=cig, added=change.added + added, summary=summary)


def _credited_to_hints(cig: Cig, added: tuple[str, ...]) -> Cig:
    """Each goes to the newest hint that points at its code. A stand-in goes to the newest hint."""
    hints = list(cig.evidence.hints)
    for id_ in added:
        vertex = cig[id_].vertices[0]
        pointing = [
            at
            for at, hint in enumerate(hints)
            if any(vertex in it.best and not it.is_against for it in hint.clauses)
        ]
        at = max(pointing, default=-1)
        hints[at] = replace(hints[at], added=(*hints[at].added, id_))
    return replace(cig, evidence=replace(cig.evidence, hints=tuple(hints)))


def names_in(ids: tuple[str, ...], most: int = 3) -> str:
    """Namesakes go by their ids."""
    short = [id_.partition("::")[2] or id_.rpartition("/")[2] for id_ in ids]
    names = [name if short.count(name) == 1 else id_ for id_, name in zip(ids, short, strict=True)]
    return listed(names if len(names) <= most else [*names[:most], f"{len(names) - most} more"])


def reading_of(hint: Hint) -> str:
    parts = [
        f"{'against' if it.is_against else 'for'} {names_in(it.code) or 'its words'}"
        for it in hint.clauses
    ]
    return f"Read as {'; '.join(parts)}." if parts else "Not read yet."


def _still_ruled_out(cig: Cig, hint: Hint) -> str:
    wanted = (id_ for it in hint.clauses if not it.is_against for id_ in it.best)
    ruled_out = names_in(tuple(id_ for id_ in wanted if id_ in cig.ruled_out))
    return f" {ruled_out} stays ruled out." * bool(ruled_out)


def _hint(cig: Cig, id_: str) -> Hint:
    hints = {hint.id: hint for hint in cig.evidence.hints}
    if id_ not in hints:
        known = f"Choose one of {', '.join(hints)}." if hints else "It has none."
        raise UserError(f"This exploration has no hint {id_} at this step. {known}")
    return hints[id_]


def _with(cig: Cig, hint: Hint) -> Cig:
    """As the newest."""
    hints = (*(it for it in cig.evidence.hints if it.id != hint.id), hint)
    return replace(cig, evidence=replace(cig.evidence, hints=hints))


def _without(cig: Cig, hint: Hint) -> Cig:
    hints = tuple(it for it in cig.evidence.hints if it is not hint)
    return replace(_without_added(cig, hint.added), evidence=replace(cig.evidence, hints=hints))


def _with_runs(cig: Cig, runs: tuple[RunEvidence, ...]) -> Cig:
    return replace(cig, evidence=replace(cig.evidence, runs=runs))


def _with_good(cig: Cig, good: GoodVersion | None) -> Cig:
    return replace(cig, evidence=replace(cig.evidence, good=good))


def _without_good(cig: Cig) -> Cig:
    return _with_good(_without_added(cig, good.added if (good := cig.evidence.good) else ()), None)


def _without_added(cig: Cig, added: tuple[str, ...]) -> Cig:
    """A sub-issue that was made for some evidence goes with it, unless it has been built on."""
    return cig.without({id_ for id_ in added if id_ in cig.by_id and cig.is_untouched(id_)})
