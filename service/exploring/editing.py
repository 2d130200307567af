"""Gives an edit what it needs of the repository. Most need nothing, and so outlive it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeVar, cast

from core.cig.graph import Cig
from core.cig.proposal import Proposal
from core.errors import UserError
from core.evidence.change_impact import Companion, companions_of
from core.evidence.collection import GoodVersion, Judgement, RunEvidence
from core.exploration import commands, edits
from core.exploration.apply import EditContext, apply_edit
from core.exploration.evidence_edits import EVIDENCE_KINDS
from core.exploration.steps import Change
from core.progress import Progress
from core.rdfs.model import Vertex
from core.rdfs.search import vertex_among, vertex_named
from core.reasoners.offline.reasoner import OfflineReasoner
from core.recording.run import Run
from service.exploring.landing import PendingStep
from service.exploring.runs import read_given_run
from service.exploring.stored_code import code_of, kept_neighbour
from service.repositories.opening import SnapshotGoneError

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer

_Kept = TypeVar("_Kept")


def edited(here: "Explorer", edit: commands.Edit, progress: Progress) -> PendingStep:
    if here.step is None and not isinstance(edit, commands.AddEvidence):
        raise UserError("This exploration has not searched for symptoms yet. Let it do so first.")
    brought: dict[str, Any] = {}

    def kept(digest: str, kind: type[_Kept]) -> _Kept:
        return cast(_Kept, brought.get(digest)) or here.kept(digest, kind)

    @cache
    def read(command: commands.AddRun) -> RunEvidence:
        given, run = read_given_run(here, command, progress)
        brought[given.digest] = run
        return given

    @cache
    def compare(rev: str) -> GoodVersion:
        from service.exploring.changes import compare_with  # late, as few edits need git

        good, changes = compare_with(here, rev, progress)
        brought[good.digest] = changes
        return good

    def rescore(cig: Cig, with_symptoms: bool) -> tuple[Cig, Proposal] | None:
        try:
            case = here.case(cig, progress, kept)
        except SnapshotGoneError:
            return None
        # The first symptoms are for the search to find.
        with_symptoms &= bool(cig.sub_issues)
        return case.cig, OfflineReasoner().rescore(case, with_symptoms=with_symptoms)

    def companions(cig: Cig, confirmed: Vertex) -> list[Companion]:
        try:
            relevance = here.case(cig, progress, kept).relevance
        except SnapshotGoneError:
            return []
        if confirmed.id not in relevance.rdfs:
            return []
        settled = cig.verdicts.keys() | cig.ruled_out
        if debug_session := here.debug_session:
            right = debug_session.calls_judged(Judgement.RIGHT)
            settled |= {debug_session.tree.code[debug_session.tree.code_of[at]] for at in right}
        return companions_of(relevance, confirmed, settled)

    def earlier() -> Iterator[Cig]:
        for marker in takewhile(lambda it: it.kind in EVIDENCE_KINDS, reversed(here.line)):
            yield here.at(marker.parent).cig

    named = cache(partial(_vertex_named, here, edit, progress))

    def change(first_number: int) -> Change:
        setting = EditContext(
            first_number, named, rescore, kept, read, companions, compare, earlier
        )
        return apply_edit(edit, here.cig, setting)

    return PendingStep(here, here.snapshot, change, brought)


def moved(
    here: "Explorer", command: commands.ChangeSource, progress: Progress
) -> PendingStep | None:
    snapshot, rdfs = here.workspace.repositories.open(command.source, progress)
    is_here = snapshot.source == here.snapshot.source
    if is_here and here.workspace.repositories.is_unchanged(here.snapshot, snapshot):
        return None
    # What was typed may hold a password.
    stored = commands.ChangeSource(snapshot.source, author=command.author)
    change = edits.go_on_with(here.cig, rdfs, partial(code_of, here))
    change = replace(change, author=command.author, command=stored)
    return PendingStep(
        here, snapshot, lambda _: _with_remarks(here, change, rdfs.catalogue.digests)
    )


def _with_remarks(here: "Explorer", change: Change, digests: Mapping[str, str]) -> Change:
    """Each run says which of its files the newer code has changed."""
    evidence = change.cig.evidence
    runs = tuple(
        replace(it, remarks=here.kept(it.digest, Run).remarks_at(digests)) for it in evidence.runs
    )
    news = [f"{it.name}: {it.remarks[0]}" for it in runs if it.remarks and it not in evidence.runs]
    cig = replace(change.cig, evidence=replace(evidence, runs=runs))
    return replace(change, cig=cig, summary=" ".join([change.summary, *news]))


def _vertex_named(here: "Explorer", edit: commands.Edit, progress: Progress, name: str) -> Vertex:
    if isinstance(edit, commands.Unmap):
        own = [mapping.vertex for mapping in here.cig[edit.sub_issue].mappings]
        if found := vertex_among(own, name):
            return found
    try:
        return vertex_named(here.rdfs(progress), name)
    except SnapshotGoneError:
        if found := kept_neighbour(here, name) or vertex_among(here.cig.vertices.values(), name):
            return found
        raise
