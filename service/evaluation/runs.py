"""Runs a dataset. A row's outcome is kept under what it depends on, so a run can be resumed."""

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
from core.sources.naming import PYPI
from service.evaluation.datasets import Dataset, Row
from service.evaluation.dispatch import Pool, dispatch
from service.evaluation.results import Outcome, Results
from service.evaluation.store import Evaluations
from service.evaluation.trials import Trial, unanswered
from service.exploring.reasoning import Choice, ReasonerKind
from service.workspace import Workspace

# Rows are saved at once. The run's own file, which holds them all, is written at most this often.
SAVE_SECONDS = 1


class Run:
    def __init__(self, workspace: Workspace, dataset: Dataset, choice: Choice) -> None:
        if choice.kind is ReasonerKind.PASTE:
            raise UserError("Pasting needs a person at every iteration. Choose offline or llm.")
        if uses_model := choice.kind is ReasonerKind.LLM:
            choice.settings.check()
        self._store, self._dataset = Evaluations(workspace), dataset
        self._choice = choice if uses_model else Choice(limits=choice.limits)
        settings = replace(self._choice.settings, api_key="", timeout=0)
        setup = [version_of(CORE), replace(self._choice, settings=settings)]
        self._keys = {row.id: digest_of(msgspec.json.encode([setup, row])) for row in dataset.rows}
        self.id = digest_of(msgspec.json.encode(self._keys))[:12]

    def forget(self) -> None:
        for key in self._keys.values():
            self._store.forget_outcome(key)

    def earlier(self) -> dict[str, Outcome]:
        """The rows that need not run again. A failure may have passed, so it is not among them."""
        kept = (self._store.outcome(key) for key in self._keys.values())
        return {outcome.id: outcome for outcome in kept if outcome and not outcome.error}

    def finish(
        self,
        pool: Pool,
        clones: str | None = None,
        progress: Progress = silent,
        on_outcome: Callable[[int, Outcome], None] = lambda done, outcome: None,
    ) -> Results:
        """Runs the rows that are left, and closes the pool."""
        rows, earlier, started_at = self._dataset.rows, self.earlier(), datetime.now(UTC)
        done = {row.id: earlier[row.id] for row in rows if row.id in earlier and _is_pinned(row)}
        done |= {row.id: unanswered(row, row.flaw) for row in rows if row.flaw}
        token = secrets.token_hex(8)
        trials = [
            Trial(token, version_of(CORE), row, self._choice, clones, earlier.get(row.id))
            for row in rows
            if row.id not in done
        ]

        def saved() -> Results:
            results = Results(
                dataset=self._dataset.name,
                reasoner=self._choice.kind.value,
                model=self._choice.settings.model or None,
                step_limit=self._choice.limits.iterations,
                as_paper=self._choice.as_paper,
                started_at=started_at,
                issues=len(rows),
                rows=[done[row.id] for row in rows if row.id in done],
            )
            self._store.keep_results(self.id, results)
            return results

        saved_at, saved_count = float("-inf"), -1
        try:
            for report in dispatch(trials, pool):
                if report:
                    outcome = done[report.outcome.id] = report.outcome
                    self._store.keep_outcome(self._keys[outcome.id], outcome, report.packed)
                    on_outcome(len(done), outcome)
                if len(done) > saved_count and monotonic() - saved_at > SAVE_SECONDS:
                    saved_at, saved_count = monotonic(), len(saved().rows)
                count = f"{len(done):,} of {len(rows):,} done"
                progress(" · ".join(filter(None, [count, pool.activity])), len(done) / len(rows))
        finally:
            pool.close()
            results = saved()
        return results


def _is_pinned(row: Row) -> bool:
    """A folder or a branch may have changed since, so a worker must look at it again."""
    return row.source.startswith(PYPI) or bool(re.fullmatch(r"[0-9a-f]{7,64}", row.rev or ""))
