"""Applies the person's edits to a saved exploration. Most of them need no repository."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any, assert_never, cast

from core.cig.authors import PERSON
from core.cig.graph import Cig
from core.cig.iteration import Case, Proposal
from core.errors import UserError
from core.evidence.answers import Judgement
from core.evidence.change_impact import Companion, companions_of
from core.evidence.item import Document, EvidenceItem
from core.exploration import commands
from core.exploration.apply_edit import apply_edit, with_evidence_kept
from core.exploration.steps import Change, StepKind
from core.progress import Progress, silent
from core.rdfs.model import Vertex
from core.rdfs.search import vertex_among, vertex_named
from core.reasoners.offline.reasoner import OfflineReasoner
from service.exploring.cursor import Cursor
from service.exploring.runs import read_run_evidence
from service.exploring.stored_code import PendingStep, stored_neighbour
from service.repositories.snapshots import SnapshotGoneError


def edit(here: Cursor, command: commands.Edit, progress: Progress) -> PendingStep:
    if here.step is None and not isinstance(command, commands.AddEvidence | commands.AddTrial):
        raise UserError("This exploration has not searched for symptoms yet. Let it do so first.")
    context = RepositoryContext(here, progress, command)
    change = partial(apply_edit, command, here.cig, context)
    return PendingStep(here, here.snapshot, change, context.new_documents)


def undo(here: Cursor, command: commands.Undo) -> PendingStep:
    """An undo is a step of its own, because other tabs and agents follow the newest step."""
    undone = next((it for it in here.line[1:] if it.number == command.step), None)
    if undone is None:
        raise UserError(f"Step {command.step} cannot be undone from here.")
    before = here.at(undone.parent)
    who = "in which you" if undone.author == PERSON else "which"
    # The rest of its summary told how things stood afterwards, which is no longer so.
    summary = f"undid step {undone.number}, {who} {undone.action}."
    change = Change(StepKind.UNDO, summary, before.cig, command=command)
    if kept := _arrived_since(here, undone.number):
        context = RepositoryContext(before, silent, command)
        return PendingStep(
            before, before.snapshot, partial(with_evidence_kept, change, kept, context)
        )
    return PendingStep(before, before.snapshot, lambda _: change)


def _arrived_since(here: Cursor, number: int) -> list[EvidenceItem]:
    """The evidence that came in the background after that step, and is still there."""
    ids = set()
    for marker in here.line:
        # An earlier undo holds what it kept.
        brings = marker.kind.is_background or marker.kind is StepKind.UNDO
        if marker.number > number and brings and marker.kind is not StepKind.TRIAL:
            was, now = (here.at(it).cig.evidence.by_id for it in (marker.parent, marker.number))
            ids |= {id_ for id_, item in now.items() if was.get(id_) != item}
    return [replace(it, added=()) for it in here.cig.evidence.items if it.id in ids]


class RepositoryContext:
    """The `EditContext` of a saved exploration."""

    def __init__(self, here: Cursor, progress: Progress, command: commands.Command) -> None:
        self._here, self._progress, self._command = here, progress, command
        self.new_documents: dict[str, Any] = {}  # by digest, to be saved with the step
        # The edit is worked out again if another writer takes its sub-issue number.
        self._read: EvidenceItem | None = None

    def load(self, digest: str, kind: type[Document]) -> Document:
        return cast(Document, self.new_documents.get(digest)) or self._here.load(digest, kind)

    def read_evidence(self, command: commands.AddEvidence) -> EvidenceItem:
        if self._read is None:
            self._read, document = _read_evidence(self._here, command, self._progress)
            self.new_documents |= dict.fromkeys(self._read.documents, document)
        return self._read

    def case(self, cig: Cig) -> Case:
        return self._here.case(cig, self._progress, self.load)

    def rescore(self, cig: Cig, with_symptoms: bool) -> tuple[Cig, Proposal] | None:
        try:
            case = self.case(cig)
        except SnapshotGoneError:
            return None
        # The first symptoms are for the search to find.
        with_symptoms &= bool(cig.sub_issues)
        return case.cig, OfflineReasoner().rescore(case, with_symptoms=with_symptoms)

    def companions_of(self, cig: Cig, confirmed: Vertex) -> list[Companion]:
        try:
            relevance = self.case(cig).relevance
        except SnapshotGoneError:
            return []
        if confirmed.id not in relevance.rdfs:
            return []
        settled = cig.verdicts.keys() | cig.ruled_out
        if session := self._here.debug_session:
            right = session.calls_judged(Judgement.RIGHT)
            settled |= {session.tree.code[session.tree.code_of[at]] for at in right}
        return companions_of(relevance, confirmed, settled)

    def earlier_graphs(self) -> Iterator[Cig]:
        for marker in takewhile(lambda it: it.kind.changes_evidence, reversed(self._here.line)):
            yield self._here.at(marker.parent).cig

    def vertex_named(self, name: str) -> Vertex:
        here = self._here
        if isinstance(self._command, commands.Unmap):
            own = [mapping.vertex for mapping in here.cig[self._command.sub_issue].mappings]
            if found := vertex_among(own, name):
                return found
        try:
            return vertex_named(here.rdfs(self._progress), name)
        except SnapshotGoneError:
            found = stored_neighbour(here, name) or vertex_among(here.cig.vertices.values(), name)
            if found is None:
                raise
            return found


def _read_evidence(
    here: Cursor, command: commands.AddEvidence, progress: Progress
) -> tuple[EvidenceItem, object]:
    """The evidence, and the document that it names."""
    match command:
        case commands.AddRun():
            return read_run_evidence(here, command, progress)
        case commands.SetGoodVersion(rev):
            from service.exploring.good_version import compare_with  # late, as few edits need git

            return compare_with(here, rev, progress)
        case commands.ConcludeExperiment():
            from service.exploring.experiments import read_experiment  # late, as only `debug` does

            return read_experiment(here, command, progress), None
        case commands.AddVerification(verification):
            return verification, None
        case _:
            assert_never(command)
