"""Runs a trial: explores one row's issue and finds its true locations. Workers do only this."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from time import perf_counter

from core.cig.graph import Cig
from core.cig.iteration import Case
from core.digests import CORE, digest_of, version_of
from core.errors import UserError
from core.evaluation.ground_truth import true_locations
from core.evidence.report.relevance import retrieve
from core.exploration.in_memory import run_unsaved
from core.exploration.steps import Exploration, Snapshot, Step, title_for
from core.progress import Progress, silent
from core.rdfs.graph import Rdfs
from core.reasoners.spending import ModelCall, total_usage
from core.reasoners.transcript import Transcript
from core.sources.addresses import without_credentials
from service.disk_errors import explain_disk_errors
from service.evaluation.datasets import Row, find_clone
from service.evaluation.results import Outcome
from service.evaluation.store import RunLedger, pack_exploration
from service.reasoner_choice import Choice
from service.workspace import Workspace


@dataclass(frozen=True)
class Trial:
    run: str  # within one run, a source is opened once
    method: str  # the version of core/ on the machine that started the run
    row: Row
    choice: Choice
    clones: str | None = None
    earlier: Outcome | None = None  # reused if the code is still the same
    ledger: str | None = None  # the ledger's folder, for a local worker


@dataclass(frozen=True)
class TrialReport:
    outcome: Outcome
    packed: bytes | None = None
    calls: tuple[ModelCall, ...] = ()


def empty_outcome(row: Row, error: str | None) -> Outcome:
    title = title_for(row.issue)
    return Outcome(row.id, title, without_credentials(row.source), row.rev, error=error)


def run_trial(trial: Trial, progress: Progress = silent) -> TrialReport:
    """Any error becomes this row's failure, so that the run goes on."""
    row, workspace = trial.row, _workspace(trial.run)
    outcome, steps = empty_outcome(row, None), []
    calls: dict[str, ModelCall] = {}

    def enter(call: ModelCall) -> None:
        calls[call.id] = call
        if trial.ledger:
            RunLedger(Path(trial.ledger)).enter(row.id, call)

    try:
        if trial.method != version_of(CORE):
            raise UserError("A worker has another version of GraphLocator Explorer. Match them.")
        with explain_disk_errors(workspace.home):
            snapshot, rdfs = _open_repository(trial, progress)
            if trial.earlier and trial.earlier.snapshot == snapshot.id:
                return TrialReport(trial.earlier)
            outcome = replace(outcome, snapshot=snapshot.id)
            # First, so that no model is paid for a row that cannot be judged.
            truth = true_locations(row.patch, rdfs)
            outcome = replace(outcome, truth=truth)
            started = perf_counter()
            transcript = Transcript(progress=progress, record_call=enter)
            for step in _explore(row.issue, snapshot, rdfs, trial.choice, transcript):
                steps.append(step)
        ranking, seconds = steps[-1].ranking, round(perf_counter() - started, 3)
        outcome = replace(outcome, answer=ranking.answer, ranking=ranking.ids, seconds=seconds)
    except Exception as error:
        message = (
            str(error) if isinstance(error, UserError) else f"Something went wrong ({error!r})."
        )
        message, key = without_credentials(message), trial.choice.settings.api_key
        outcome = replace(outcome, error=message.replace(key, "[key]") if key else message)
    made = tuple(calls.values())
    outcome = replace(outcome, usage=total_usage(made))
    if not steps:
        return TrialReport(outcome, calls=made)
    explored = Exploration("", outcome.title, row.issue, snapshot, datetime.now(UTC))
    packed = pack_exploration(
        replace(explored, patch=row.patch, true_locations=truth.levels), steps
    )
    outcome = replace(outcome, steps=steps[-1].iterations, exploration=digest_of(packed))
    return TrialReport(outcome, packed, made)


def _explore(
    issue: str, snapshot: Snapshot, rdfs: Rdfs, choice: Choice, transcript: Transcript
) -> Iterator[Step]:
    """The steps that `locate` would take, unsaved. It is given the issue and the code, no fix."""
    case = Case(issue, retrieve(rdfs, issue), Cig())
    return run_unsaved(case, snapshot, choice.reasoner(), choice.limits, transcript)


@lru_cache(maxsize=1)
def _workspace(run: str) -> Workspace:
    return Workspace()


# The rows of one snapshot come to a worker one after another, so it remembers only the last.
_last_opened: dict[tuple[str, str, str | None], tuple[Snapshot, Rdfs] | UserError] = {}


def _open_repository(trial: Trial, progress: Progress) -> tuple[Snapshot, Rdfs]:
    row = trial.row
    key = (trial.run, row.source, row.rev)
    if (opened := _last_opened.get(key)) is None:
        _last_opened.clear()
        try:
            source = find_clone(row.source, trial.clones) if trial.clones else row.source
            opened = _workspace(trial.run).repositories.open(source, progress, row.rev)
        except UserError as error:
            opened = error
        _last_opened[key] = opened
    if isinstance(opened, UserError):
        raise opened
    return opened
