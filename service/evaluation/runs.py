"""Runs an evaluation. Each outcome is saved under a digest of its inputs, so a run can resume."""

import re
import secrets
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from time import monotonic

import msgspec

from core.digests import CORE, digest_of, version_of
from core.errors import UserError
from core.progress import Progress, silent
from core.reasoners.spending import Usage
from core.sources.addresses import PYPI
from service.evaluation.datasets import Dataset, Row
from service.evaluation.results import Outcome, Results
from service.evaluation.store import Evaluations, RunPlan
from service.evaluation.trials import Trial, TrialReport, empty_outcome
from service.evaluation.worker_pools import Pool, dispatch
from service.reasoner_choice import Choice, ReasonerKind
from service.workspace import Workspace

# Rows are saved at once. The run's own file, which holds them all, is written at most this often.
_SAVE_SECONDS = 1


def run_id(dataset: Dataset, choice: Choice) -> str:
    return digest_of(msgspec.json.encode(_row_keys(dataset, choice)))[:12]


def _as_used(choice: Choice) -> Choice:
    return choice if choice.kind is ReasonerKind.LLM else Choice(limits=choice.limits)


def _row_keys(dataset: Dataset, choice: Choice) -> dict[str, str]:
    choice = _as_used(choice)
    settings = replace(choice.settings.without_key(), timeout=0)
    setup = [version_of(CORE), replace(choice, settings=settings)]
    return {
        row.id: digest_of(msgspec.json.encode([setup, row.without_login()])) for row in dataset.rows
    }


class EvaluationRun:
    def __init__(self, workspace: Workspace, dataset: Dataset, choice: Choice) -> None:
        if choice.kind is ReasonerKind.PASTE:
            raise UserError("Pasting needs a person at every iteration. Choose offline or llm.")
        if choice.kind is ReasonerKind.LLM:
            choice.settings.check()
        self._store, self._dataset = Evaluations(workspace), dataset
        self._choice, self._keys = _as_used(choice), _row_keys(dataset, choice)
        self.id = run_id(dataset, choice)
        self._ledger = self._store.ledger(self.id)

    def start_over(self) -> None:
        """The rows that were finished are first saved as a separate run."""
        if (before := self._store.results(self.id)) and (before.rows or before.usage.tokens):
            self._store.save_copy(before)
        self._store.forget(self.id, self._keys.values())

    def earlier(self) -> dict[str, Outcome]:
        """The rows that need not run again. Failed rows are retried, so they are left out."""
        return {
            id_: outcome for id_, outcome in self._saved_outcomes().items() if not outcome.error
        }

    def finish(
        self,
        pool: Pool,
        clones: str | None = None,
        progress: Progress = silent,
        on_outcome: Callable[[int, Outcome], None] = lambda done, outcome: None,
    ) -> Results:
        """Runs the rows that are left, and closes the pool.

        A row keeps the outcome that it has until there is a new one, so stopping loses nothing.
        """
        rows, earlier, started_at = self._dataset.rows, self.earlier(), datetime.now(UTC)
        outcomes = self._saved_outcomes() | {
            row.id: empty_outcome(row, row.flaw) for row in rows if row.flaw
        }
        done = {row.id for row in rows if row.flaw or (row.id in earlier and _is_pinned(row))}
        token, version = secrets.token_hex(8), version_of(CORE)
        ledger = str(self._ledger.folder.absolute()) if pool.shares_cache else None
        trials = [
            Trial(token, version, row, self._choice, clones, earlier.get(row.id), ledger)
            for row in rows
            if row.id not in done
        ]
        is_copied = False
        saved_at, saved_count = float("-inf"), -1
        with self._store.running(self.id):
            self._store.save_plan(self.id, RunPlan(self._dataset, self._choice, clones))
            try:
                for report in dispatch(trials, pool):
                    if report:
                        before = earlier.get(id_ := report.outcome.id)
                        outcome = self._choose_outcome(report, before)
                        if before and outcome is not before and not is_copied:
                            self._store.save_copy(self._results(outcomes, started_at))
                            is_copied = True
                        self._store.save_outcome(self._keys[id_], outcome, report.packed)
                        outcomes[id_] = outcome
                        done.add(id_)
                        on_outcome(len(done), outcome)
                        continue  # Stop is checked only after all waiting reports are saved
                    if len(done) > saved_count and monotonic() - saved_at > _SAVE_SECONDS:
                        saved_at, saved_count = monotonic(), len(done)
                        self._store.save_results(self.id, self._results(outcomes, started_at))
                    status = filter(None, [f"{len(done):,} of {len(rows):,} done", pool.activity])
                    progress(" · ".join(status), len(done) / len(rows))
            finally:
                try:
                    pool.close()
                finally:
                    results = self._results(outcomes, started_at)
                    self._store.save_results(self.id, results)
        return results

    def _saved_outcomes(self) -> dict[str, Outcome]:
        """Merges the run's file, which may lag, with the rows' files, which others may delete."""
        saved = self._store.results(self.id)
        own = {outcome.id: outcome for outcome in saved.rows} if saved else {}
        for outcome in filter(None, map(self._store.outcome, self._keys.values())):
            if not outcome.error or outcome.id not in own:
                own[outcome.id] = outcome
        return own

    def _choose_outcome(self, report: TrialReport, before: Outcome | None) -> Outcome:
        """Keeps the earlier outcome, unless the code was opened and found to have changed."""
        outcome = report.outcome
        for call in report.calls:
            self._ledger.enter(outcome.id, call)
        if before and outcome.snapshot in (None, before.snapshot):
            return before
        return replace(outcome, usage=self._ledger.spent_on(outcome.id))

    def _results(self, outcomes: dict[str, Outcome], started_at: datetime) -> Results:
        rows, unfinished = [], Usage()
        for id_ in self._keys:
            if (outcome := outcomes.get(id_)) is None:
                unfinished += self._ledger.spent_on(id_)
            elif outcome.error:  # a new attempt may be under way, or have been stopped
                rows.append(replace(outcome, usage=self._ledger.spent_on(id_)))
            else:
                rows.append(outcome)
        return Results(
            dataset=self._dataset.name,
            reasoner=self._choice.kind.value,
            model=self._choice.settings.model or None,
            step_limit=self._choice.limits.iterations,
            as_paper=self._choice.as_paper,
            started_at=started_at,
            issues=len(self._dataset.rows),
            rows=rows,
            unfinished_usage=unfinished,
        )


def _is_pinned(row: Row) -> bool:
    """A folder or a branch may have changed since, so a worker must look at it again."""
    return row.source.startswith(PYPI) or bool(re.fullmatch(r"[0-9a-f]{7,64}", row.rev or ""))
