"""Goes on with new code, and works out again all that was derived from the old."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from core.cig.graph import ROOT, Cig, SubIssue
from core.cig.neighbourhood import neighbours, with_calls
from core.cig.proposal import Case, Proposal
from core.cig.roles import assign_roles
from core.diff.model import Changes
from core.errors import UserError
from core.evidence.change_impact import Companion, companions_of
from core.evidence.collection import EvidenceStore, GoodVersion
from core.exploration import commands, evidence_edits
from core.exploration.edits import go_on_with
from core.exploration.steps import Change, StepKind
from core.progress import Progress
from core.rdfs.graph import Rdfs
from core.reasoners.offline import evidence as sentences
from core.reasoners.offline.reasoner import OfflineReasoner
from service.exploring import editing
from service.exploring.landing import PendingStep
from service.exploring.stored_code import code_of

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer

_Kept = TypeVar("_Kept")


def gone_on(
    here: "Explorer", command: commands.ChangeSource, progress: Progress
) -> PendingStep | None:
    """None if the code is the same."""
    landing = editing.moved(here, command, progress)
    if landing is None or here.step is None:
        return landing
    moved = landing.change(here.cig.unused_number)
    there = replace(here, step=replace(here.step, snapshot=landing.snapshot, change=moved))
    cig, summary = _with_current_suspects(moved.cig, there.rdfs(progress)), moved.summary
    brought: dict[str, Any] = {}

    def kept(digest: str, kind: type[_Kept]) -> _Kept:
        return cast(_Kept, brought.get(digest)) or here.kept(digest, kind)

    if good := cig.evidence.good:
        try:
            again, changes = _compared_again(there, good, progress)
        except UserError as error:
            cig = evidence_edits.withdraw(cig, good.id, kept).cig
            summary += f" {good.name} is withdrawn as the last good version. {error}"
        else:
            brought[again.digest] = changes
            cig = replace(
                cig, evidence=replace(cig.evidence, good=replace(again, added=good.added))
            )
            summary += f" It was compared with {again.name} again."
    case = there.case(cig, progress, kept)
    cig = _described_again(case, here.cig, here.opened.changes)
    cig = replace(cig, evidence=replace(cig.evidence, companions=_companions_left(case)))
    change = replace(moved, summary=summary, cig=cig)
    scored = partial(_rescored, there, change, progress=progress, kept=kept)
    return replace(landing, change=scored, evidence=brought)


def in_current_code(landing: PendingStep) -> PendingStep:
    """An edit takes suspects and wrong calls from the run, which may be of older code."""
    here = landing.parent
    has_moved = here.cig.evidence.runs and any(it.kind is StepKind.NEW_SNAPSHOT for it in here.line)
    if not has_moved or (rdfs := here.workspace.repositories.indexed(here.snapshot.id)) is None:
        return landing

    def change(first_number: int) -> Change:
        made = landing.change(first_number)
        moved = go_on_with(made.cig, rdfs, partial(code_of, here)).cig
        return replace(made, cig=_with_current_suspects(moved, rdfs))

    return replace(landing, change=change)


def _with_current_suspects(cig: Cig, rdfs: Rdfs) -> Cig:
    suspects = tuple(
        replace(it, vertex=rdfs[it.vertex.id]) if it.vertex.id in rdfs else it
        for it in cig.evidence.suspects
    )
    return replace(cig, evidence=replace(cig.evidence, suspects=suspects))


def up_to_date(here: "Explorer", change: Change, first_number: int, progress: Progress) -> Change:
    """For a proposal that was merged here, but made from earlier code or evidence."""
    moved = go_on_with(change.cig, here.rdfs(progress), partial(code_of, here)).cig
    cig = _described_again(here.case(moved, progress), change.cig, here.opened.changes)
    return _rescored(here, replace(change, cig=cig), first_number, progress)


def _rescored(
    here: "Explorer",
    change: Change,
    first_number: int,
    progress: Progress,
    kept: EvidenceStore | None = None,
) -> Change:
    """With the scores that its evidence gives on this step's code."""

    def rescore(cig: Cig, with_symptoms: bool) -> tuple[Cig, Proposal]:
        case = here.case(cig, progress, kept)
        return case.cig, OfflineReasoner().rescore(case, with_symptoms=with_symptoms)

    after = evidence_edits.rescored(change, rescore, first_number)
    return replace(after, cig=assign_roles(after.cig))


def _compared_again(
    there: "Explorer", good: GoodVersion, progress: Progress
) -> tuple[GoodVersion, Changes]:
    """With the same commit, which a name such as HEAD may have left by now."""
    from service.exploring.changes import compare_with  # late, as few commands need git

    commit = there.kept(good.digest, Changes).commit
    if commit is None:
        return compare_with(there, good.name, progress)
    with suppress(UserError):
        again, changes = compare_with(there, good.name, progress)
        if changes.commit == commit:
            return again, changes
    return compare_with(there, commit, progress)


def _companions_left(case: Case) -> tuple[Companion, ...]:
    """Of those that were offered, the ones that the new code still ties to the confirmed code."""
    cig = case.cig
    offered = {(it.of, it.vertex.id) for it in cig.evidence.companions}
    confirmed = [case.rdfs[id_] for id_ in sorted({of for of, _ in offered}) if id_ in case.rdfs]
    settled = cig.verdicts.keys() | cig.ruled_out
    found = (it for of in confirmed for it in companions_of(case.relevance, of, settled))
    return tuple(it for it in found if (it.of, it.vertex.id) in offered)


def _described_again(case: Case, before: Cig, changes: Changes | None) -> Cig:
    """The offline reasoner's sentences quote lines and changes, which an edit outdates."""
    described = (_described(case, it, before, changes) for it in case.cig.sub_issues)
    return replace(case.cig, sub_issues=tuple(described))


def _described(case: Case, sub_issue: SubIssue, before: Cig, changes: Changes | None) -> SubIssue:
    cig, rdfs, relevance, id_ = case.cig, case.rdfs, case.relevance, sub_issue.vertices[0]
    if not sub_issue.evidence or id_ not in rdfs:
        return sub_issue
    effect = next((edge.effect for edge in cig.effects(sub_issue.id)), ROOT)
    users = [] if effect == ROOT else cig[effect].vertices
    was, now = (it and it.fact_about(id_) for it in (changes, relevance.changes))
    old = before.vertices
    if was == now and all(it in rdfs and old.get(it) == rdfs[it] for it in (id_, *users)):
        return sub_issue
    users = [it for it in users if it in rdfs]
    around = with_calls(neighbours(relevance, users), users, relevance.runs, relevance.score)
    if link := next((it for it in around if it.vertex.id == id_), None):
        said = sentences.for_cause(case, replace(link, vertex=rdfs[id_]), None)
    else:
        said = sentences.for_symptom(case, rdfs[id_])
    text = said[0] if sub_issue.text == sub_issue.evidence[0] else sub_issue.text
    return replace(sub_issue, text=text, evidence=tuple(said))
