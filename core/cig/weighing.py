"""Adds, changes and withdraws evidence. The ranking follows at once."""

from collections.abc import Callable
from dataclasses import replace

from core.cig.authors import OFFLINE, PERSON
from core.cig.graph import ROOT, Cig
from core.cig.merging import merged
from core.cig.proposal import Proposal
from core.cig.steps import Change, Kind
from core.errors import UserError
from core.retrieval.hints import Hint
from core.words import clipped, counted, listed

LONGEST_HINT = 5000

# Reads a CIG's hints and scores it anew. None where the repository cannot be opened.
Rescore = Callable[[Cig], tuple[Cig, Proposal] | None]


def give_hint(cig: Cig, text: str, replacing: str | None) -> Change:
    if not text.strip():
        raise UserError("The hint is empty. Name some code, or say what you suspect.")
    if len(text) > LONGEST_HINT:
        raise UserError(f"The hint is longer than {LONGEST_HINT:,} characters. Keep its point.")
    if replacing:
        cig = _without(cig, _hint(cig, replacing))
    number = max((int(hint.id[1:]) for hint in cig.evidence.hints), default=0) + 1
    after = _with(cig, Hint(replacing or f"H{number}", text.strip()))
    did = f"changed the hint {replacing} to" if replacing else "gave a hint:"
    return Change(Kind.HINT, f"{did} “{clipped(text, 120)}”", after)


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
    after = _with(_without(cig, hint), replace(hint, clauses=clauses, added=()))
    return Change(Kind.HINT, f"turned the hint “{clipped(hint.text, 80)}” round.", after)


def withdraw(cig: Cig, id_: str) -> Change:
    hint = _hint(cig, id_)
    summary = f"withdrew the hint “{clipped(hint.text, 120)}”"
    return Change(Kind.WITHDRAW, summary, _without(cig, hint))


def rescored(change: Change, rescore: Rescore, first_number: int) -> Change:
    """The change of evidence, with the scores that follow and the code that it brings in."""
    # Leads are retrieved anew, so that none stays for the sake of evidence that has gone.
    kept = (x for x in change.cig.leads if x.via != ROOT or x.vertex.id in change.cig.ruled_out)
    if (found := rescore(replace(change.cig, leads=tuple(kept)))) is None:
        unread = " The repository cannot be opened, so the scores follow at the next iteration."
        return replace(change, summary=change.summary + unread)
    read, proposal = found
    cig = merged(read, proposal, OFFLINE, first_number)
    added = tuple(id_ for id_ in cig.by_id if id_ not in read.by_id)
    summary = change.summary
    if change.kind is Kind.HINT:
        *older, hint = cig.evidence.hints
        theirs = {id_ for it in older for x in it.clauses if not x.is_against for id_ in x.best}
        own = tuple(id_ for id_ in added if cig[id_].vertices[0] not in theirs)
        cig = _with(cig, replace(hint, added=own))
        summary += f" {reading_of(hint)}{_still_ruled_out(cig, hint)}"
    return replace(change, cig=cig, added=added, summary=summary)


def names_in(ids: tuple[str, ...], most: int = 3) -> str:
    names = [id_.partition("::")[2] or id_.rpartition("/")[2] for id_ in ids]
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
    """A sub-issue that was made for it goes too, unless anything has been built on that."""
    gone = {id_ for id_ in hint.added if id_ in cig.by_id and _is_untouched(cig, id_)}
    hints = tuple(it for it in cig.evidence.hints if it is not hint)
    return replace(cig.without(gone), evidence=replace(cig.evidence, hints=hints))


def _is_untouched(cig: Cig, id_: str) -> bool:
    sub_issue = cig[id_]
    return not (
        sub_issue.pruned
        or sub_issue.text_by == PERSON
        or len(sub_issue.mappings) > 1
        or sub_issue.vertices[0] in cig.persons_roles
        or cig.digraph.in_degree(id_)
        or any(edge.correction is not None for edge in cig.effects(id_))
        or any(id_ in ends for ends in cig.removed_edges)
    )
