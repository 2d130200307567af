"""Goes on with new code, and works out again all that was derived from the old."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from core.changes.model import Changes
from core.cig import commands, weighing
from core.cig.answer import with_stars
from core.cig.graph import ROOT, Cig, SubIssue
from core.cig.neighbourhood import neighbours, with_calls
from core.cig.proposal import Case, Proposal
from core.cig.steps import Change
from core.errors import UserError
from core.progress import Progress
from core.reasoners.offline import evidence as sentences
from core.reasoners.offline.reasoner import OfflineReasoner
from core.retrieval.evidence import GoodVersion, Kept
from service.exploring import editing
from service.exploring.landing import Landing

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer

_Kept = TypeVar("_Kept")


def gone_on(here: "Explorer", command: commands.GoOnWith, progress: Progress) -> Landing | None:
    """None if the code is the same."""
    landing = editing.moved(here, command, progress)
    if landing is None or here.step is None:
        return landing
    moved = landing.change(here.cig.unused_number)
    there = replace(here, step=replace(here.step, snapshot=landing.snapshot, change=moved))
    cig, summary, rdfs = moved.cig, moved.summary, there.rdfs(progress)
    brought: dict[str, Any] = {}

    def kept(digest: str, kind: type[_Kept]) -> _Kept:
        return cast(_Kept, brought.get(digest)) or here.kept(digest, kind)

    if good := cig.evidence.good:
        try:
            again, changes = _compared_again(there, good, progress)
        except UserError as error:
            cig = weighing.withdraw(cig, good.id, kept).cig
            summary += f" {good.name} is withdrawn as the last good version. {error}"
        else:
            brought[again.digest] = changes
            cig = replace(
                cig, evidence=replace(cig.evidence, good=replace(again, added=good.added))
            )
            summary += f" It was compared with {again.name} again."
    companions = (it for it in cig.evidence.companions if it.vertex.id in rdfs)
    present = tuple(replace(it, vertex=rdfs[it.vertex.id]) for it in companions)
    cig = replace(cig, evidence=replace(cig.evidence, companions=present))
    case = there.case(cig, progress, kept)
    described = (_described_again(case, it, here) for it in cig.sub_issues)
    change = replace(moved, summary=summary, cig=replace(cig, sub_issues=tuple(described)))
    scored = partial(rescored, there, change, progress=progress, kept=kept)
    return replace(landing, change=scored, evidence=brought)


def rescored(
    here: "Explorer",
    change: Change,
    first_number: int,
    progress: Progress,
    kept: Kept | None = None,
) -> Change:
    """With the scores that its evidence gives on this step's code."""

    def rescore(cig: Cig, with_symptoms: bool) -> tuple[Cig, Proposal]:
        case = here.case(cig, progress, kept)
        return case.cig, OfflineReasoner().rescore(case, with_symptoms=with_symptoms)

    after = weighing.rescored(change, rescore, first_number)
    return replace(after, cig=with_stars(after.cig))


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


def _described_again(case: Case, sub_issue: SubIssue, before: "Explorer") -> SubIssue:
    """The offline reasoner's sentences quote lines and changes, which an edit outdates."""
    cig, rdfs, relevance, id_ = case.cig, case.rdfs, case.relevance, sub_issue.vertices[0]
    if not sub_issue.evidence or id_ not in rdfs:
        return sub_issue
    effect = next((edge.effect for edge in cig.effects(sub_issue.id)), ROOT)
    users = [] if effect == ROOT else cig[effect].vertices
    was, now = (it and it.fact_about(id_) for it in (before.opened.changes, relevance.changes))
    old = before.cig.vertices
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
