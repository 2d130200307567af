"""Moves an exploration to newer code, and works out again all that was derived from the old."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from core.cig.graph import ROOT, Cig, SubIssue
from core.cig.iteration import Case
from core.cig.neighbourhood import neighbours, with_observed_calls
from core.cig.roles import assign_roles
from core.debugging.derived_edges import with_derived_edges
from core.diff.model import Changes
from core.errors import UserError
from core.evidence.change_impact import Companion, companions_of
from core.evidence.good_version import GoodVersion
from core.exploration import commands, evidence_edits
from core.exploration.graph_edits import move_to_snapshot
from core.exploration.steps import Change, StepKind, next_step
from core.progress import Progress
from core.rdfs.graph import Rdfs
from core.rdfs.model import Vertex, snippet
from core.reasoners.offline import explanations as sentences
from core.recording.run import Run
from service.exploring.cursor import Cursor
from service.exploring.edits import RepositoryContext
from service.exploring.stored_code import PendingStep, code_of

_AS_CONFIRMED = ", going by the code as it was confirmed"


def change_source(
    here: Cursor, command: commands.ChangeSource, progress: Progress
) -> PendingStep | None:
    """None if the code is the same."""
    snapshot, rdfs = here.workspace.repositories.open(command.source, progress)
    is_here = snapshot.source == here.snapshot.source
    if is_here and here.workspace.repositories.is_unchanged(here.snapshot, snapshot):
        return None
    # What was typed may hold a password.
    stored = commands.ChangeSource(snapshot.source, author=command.author)
    moved = move_to_snapshot(here.cig, rdfs, partial(code_of, here))
    moved = replace(moved, author=command.author, command=stored)
    moved = _with_remarks(here, moved, rdfs.catalogue.digests)
    if here.step is None:
        return PendingStep(here, snapshot, lambda _: moved)
    there = replace(here, step=replace(here.step, snapshot=snapshot, change=moved))
    context = RepositoryContext(there, progress, stored)
    cig, summary = _with_current_suspects(moved.cig, rdfs), moved.summary
    if good := cig.evidence.good:
        try:
            again, changes = _compared_again(there, good, progress)
        except UserError as error:
            summary += f" It could not be compared with {good.name} again. {error}"
        else:
            context.new_documents[again.digest] = changes
            cig = cig.with_evidence(replace(again, added=good.added))
            summary += f" It was compared with {again.name} again."
    case = context.case(cig)
    cig = _described_again(case, here.cig, here.loaded_evidence.changes)
    cig = replace(cig, evidence=replace(cig.evidence, companions=_companions_left(case, here)))
    change = partial(_rescored, replace(moved, summary=summary, cig=cig), context)
    return PendingStep(here, snapshot, change, context.new_documents)


def case_in_current_code(here: Cursor, progress: Progress) -> Case:
    """What a reasoner would be given after a move to the files as they are now. Saves nothing."""
    command = commands.ChangeSource(here.snapshot.source)
    pending = None if here.snapshot.rev else change_source(here, command, progress)
    if pending is None:
        return here.case(here.cig, progress)
    change = pending.change(here.workspace.explorations.next_sub_issue(here.exploration.id))
    there = replace(here, step=next_step(here.step, len(here.markers), pending.snapshot, change))
    context = RepositoryContext(there, progress, command)
    context.new_documents |= pending.evidence
    return context.case(there.cig)


def up_to_date(here: Cursor, change: Change, first_number: int, progress: Progress) -> Change:
    """Updates a merged proposal that was made from earlier code or evidence."""
    assert change.command is not None
    context = RepositoryContext(here, progress, change.command)
    moved = move_to_snapshot(change.cig, here.rdfs(progress), partial(code_of, here)).cig
    cig = _described_again(context.case(moved), change.cig, here.loaded_evidence.changes)
    return _rescored(replace(change, cig=cig), context, first_number)


def _rescored(change: Change, context: RepositoryContext, first_number: int) -> Change:
    after = evidence_edits.with_new_scores(change, context.rescore, first_number)
    return replace(after, cig=assign_roles(with_derived_edges(after.cig)))


def in_current_code(pending: PendingStep) -> PendingStep:
    """An edit takes suspects and wrong calls from the run, which may be of older code."""
    here = pending.parent
    has_moved = here.cig.evidence.runs and any(it.kind is StepKind.NEW_SNAPSHOT for it in here.line)
    if not has_moved or (rdfs := here.workspace.repositories.indexed(here.snapshot.id)) is None:
        return pending

    def change(first_number: int) -> Change:
        made = pending.change(first_number)
        moved = move_to_snapshot(made.cig, rdfs, partial(code_of, here)).cig
        return replace(made, cig=_with_current_suspects(moved, rdfs))

    return replace(pending, change=change)


def _with_current_suspects(cig: Cig, rdfs: Rdfs) -> Cig:
    suspects = tuple(
        replace(it, vertex=rdfs[it.vertex.id]) if it.vertex.id in rdfs else it
        for it in cig.evidence.suspects
    )
    return replace(cig, evidence=replace(cig.evidence, suspects=suspects))


def _with_remarks(here: Cursor, change: Change, digests: Mapping[str, str]) -> Change:
    """Each run says which of its files the newer code has changed."""
    evidence = change.cig.evidence
    runs = tuple(
        replace(it, remarks=here.load(it.digest, Run).remarks_at(digests)) for it in evidence.runs
    )
    news = [f"{it.name}: {it.remarks[0]}" for it in runs if it.remarks and it not in evidence.runs]
    cig = replace(change.cig, evidence=replace(evidence, runs=runs))
    return replace(change, cig=cig, summary=" ".join([change.summary, *news]))


def _compared_again(
    there: Cursor, good: GoodVersion, progress: Progress
) -> tuple[GoodVersion, Changes]:
    """With the same commit, which a name such as HEAD may have left by now."""
    from service.exploring.good_version import compare_with  # late, as few commands need git

    compare = partial(compare_with, there, progress=progress, allow_no_change=True)
    commit = there.load(good.digest, Changes).commit
    if commit is None:
        return compare(good.name)
    with suppress(UserError):
        again, changes = compare(good.name)
        if changes.commit == commit:
            return again, changes
    return compare(commit)


def _companions_left(case: Case, before: Cursor) -> tuple[Companion, ...]:
    """A fix may cut the ties to code that needs it too. That code stays until it is edited."""
    cig, rdfs = case.cig, case.rdfs
    offered = [it for it in cig.evidence.companions if it.vertex.id in rdfs]
    confirmed = [rdfs[id_] for id_ in sorted({it.of for it in offered}) if id_ in rdfs]
    settled = cig.verdicts.keys() | cig.ruled_out
    found = (it for of in confirmed for it in companions_of(case.relevance, of, settled))
    reasons = {(it.of, it.vertex.id): it.reason for it in found}
    left = []
    for it in offered:
        now, reason = rdfs[it.vertex.id], it.reason.removesuffix(_AS_CONFIRMED)
        if reasons.get((it.of, now.id)) == reason:
            left.append(replace(it, vertex=now, reason=reason))
        elif _is_same_code(before, it.vertex, rdfs):
            left.append(replace(it, vertex=now, reason=reason + _AS_CONFIRMED))
    return tuple(left)


def _is_same_code(before: Cursor, vertex: Vertex, rdfs: Rdfs) -> bool:
    now = rdfs[vertex.id]
    old, new = code_of(before, vertex) or [], snippet(now, rdfs.read(now.digest))
    return [text for _, text in old] == [text for _, text in new]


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
    was, now = (it and it.describe_change(id_) for it in (changes, relevance.changes))
    old = before.vertices
    if was == now and all(it in rdfs and old.get(it) == rdfs[it] for it in (id_, *users)):
        return sub_issue
    users = [it for it in users if it in rdfs]
    around = with_observed_calls(
        neighbours(relevance, users), users, relevance.runs, relevance.score
    )
    if link := next((it for it in around if it.vertex.id == id_), None):
        said = sentences.explain_cause(case, replace(link, vertex=rdfs[id_]), None)
    else:
        said = sentences.explain_again(case, rdfs[id_])
    text = said[0] if sub_issue.text == sub_issue.evidence[0] else sub_issue.text
    return replace(sub_issue, text=text, evidence=tuple(said))
