"""Adds, changes and withdraws evidence of any kind. The ranking follows at once."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from core.cig.authors import OFFLINE
from core.cig.graph import ROOT, Cig
from core.cig.iteration import Proposal
from core.cig.merge import merge_proposal
from core.cig.persons_word import is_built_on
from core.debugging.experiment_chain import with_chain, without_experiment
from core.debugging.sub_issues import without_answer
from core.errors import UserError
from core.evidence.answers import Answer
from core.evidence.experiments import Experiment
from core.evidence.hints import Hint, names_in
from core.evidence.item import EvidenceItem, EvidenceStore
from core.exploration.commands import AddTrial
from core.exploration.steps import Change, StepKind
from core.text import clipped, counted

_Item = TypeVar("_Item", bound=EvidenceItem)

# Reads a CIG's hints and scores it anew, with new symptoms or without.
# It gives None where the repository cannot be opened.
Rescore = Callable[[Cig, bool], tuple[Cig, Proposal] | None]


def add_evidence(cig: Cig, item: EvidenceItem, first_number: int) -> tuple[Change, EvidenceItem]:
    """Gives the item too, with its id. One that came with an id replaces the holder of that id."""
    summary = item.summary
    if old := cig.evidence.by_id.get(item.id):
        cig = _without(cig, old)
    for other in cig.evidence.items:
        item.check_against(other)
    item = replace(item, id=item.id or cig.evidence.next_id(item.LETTER))
    if isinstance(item, Experiment):
        cig, item = with_chain(cig, item, first_number)
        tested = item.chain[0].sub_issue if item.chain else None
        return Change(StepKind.EXPERIMENT, summary, cig, subject=tested, added=item.added), item
    return Change(StepKind(item.STEP_KIND), summary, cig.with_evidence(item)), item


def add_trial(cig: Cig, trial: AddTrial) -> Change:
    where = trial.subject[:1].lower() + trial.subject[1:]
    summary = f"ran the command {where}: it {trial.outcome.words}. {trial.remark}".strip()
    return Change(StepKind.TRIAL, summary, cig, seconds=trial.seconds, command=trial)


def turn_hint(cig: Cig, id_: str, clause: int | None) -> Change:
    hint = hint_named(cig, id_).turned(clause)
    still_wanted = tuple(
        it for it in hint.added if it in cig.by_id and cig[it].vertices[0] in hint.targets
    )
    cig = _without(cig, replace(hint, added=tuple({*hint.added} - {*still_wanted})))
    after = cig.with_evidence(replace(hint, added=still_wanted))
    return Change(StepKind.HINT, f"turned the hint “{clipped(hint.text, 80)}” round.", after)


def withdraw(cig: Cig, id_: str, store: EvidenceStore) -> Change:
    item = _named(cig.evidence.items, "evidence", id_)
    dependants = [it for it in cig.evidence.items if it.depends_on == id_]
    for gone in (*reversed(dependants), item):
        cig = without_answer(cig, gone, store) if isinstance(gone, Answer) else _without(cig, gone)
    also = f" and {counted(len(dependants), dependants[0].STEP_KIND)}" if dependants else ""
    return Change(StepKind.WITHDRAW, f"withdrew {item.title}{also}.", cig)


def with_new_scores(
    change: Change, rescore: Rescore, first_number: int, symptoms_of: EvidenceItem | None = None
) -> Change:
    """The change, with the scores that follow and the sub-issues that the evidence brings."""
    # Leads are retrieved anew, so that none stays for the sake of evidence that has gone.
    leads = (x for x in change.cig.leads if x.via != ROOT or x.vertex.id in change.cig.ruled_out)
    scored = rescore(replace(change.cig, leads=tuple(leads)), symptoms_of is not None)
    if scored is None:
        if change.kind is StepKind.ANSWER:  # the suspects rank without the repository
            return change
        unread = "The repository cannot be opened, so the scores follow at the next iteration."
        return replace(change, summary=f"{change.summary} {unread}")
    before, proposal = scored
    cig = merge_proposal(before, proposal, OFFLINE, first_number + len(change.added))
    added = tuple(id_ for id_ in cig.by_id if id_ not in before.by_id)
    for id_ in added:
        owner = cig.evidence.by_id[(symptoms_of or _hint_behind(cig, id_)).id]
        cig = cig.with_evidence(replace(owner, added=(*owner.added, id_)))
    return replace(change, cig=cig, added=change.added + added)


def with_reading(change: Change) -> Change:
    """Tells how the newest hint was read, which is known only once the CIG has been rescored."""
    hint = change.cig.evidence.hints[-1]
    said = [change.summary, hint.reading] if hint.clauses else [change.summary]
    if ruled_out := tuple(id_ for id_ in hint.targets if id_ in change.cig.ruled_out):
        said.append(f"{names_in(ruled_out)} stays ruled out.")
    return replace(change, summary=" ".join(said))


def hint_named(cig: Cig, id_: str) -> Hint:
    return _named(cig.evidence.hints, "hint", id_)


def _named(items: Collection[_Item], noun: str, id_: str) -> _Item:
    by_id = {it.id: it for it in items}
    if id_ not in by_id:
        known = f"Choose one of {', '.join(by_id)}." if by_id else "It has none."
        raise UserError(f"This exploration has no {noun} {id_} at this step. {known}")
    return by_id[id_]


def _hint_behind(cig: Cig, sub_issue: str) -> Hint:
    """The newest hint that targets the sub-issue's code, or else the newest hint."""
    hints = cig.evidence.hints[::-1]
    return next((it for it in hints if cig[sub_issue].vertices[0] in it.targets), hints[0])


def _without(cig: Cig, item: EvidenceItem) -> Cig:
    """The sub-issues that were made for it go too, unless they have been built on."""
    if isinstance(item, Experiment):
        return without_experiment(cig, item)
    gone = {id_ for id_ in item.added if id_ in cig.by_id and not is_built_on(cig, id_)}
    return replace(cig.without(gone), evidence=cig.evidence.without_item(item.id))
