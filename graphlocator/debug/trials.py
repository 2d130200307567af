"""Runs the command on one version after another, and tells whether it fails as it does today."""

import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from core.debugging.failure_report import without_parameters
from core.diff.undo import differs_where_it_ran
from core.evidence.experiments import Outcome
from core.exploration.commands import AddTrial
from core.progress import Progress
from core.recording.format import Recording, read_recording
from graphlocator.debug.copies import Copy
from graphlocator.debug.runner import Runner, RunResult
from graphlocator.debug.versions import (
    LINK,
    Checkout,
    MissingFileError,
    Version,
    differing_paths,
)

STOPPED = "The experiment was stopped."
_FEW_CALLS = 2000  # a trial needs only the outermost call, and the names of the functions that ran
_PROSE = re.compile(
    r"(?i)^(\.github/|docs?/.*\.(md|rst|png|svg)$|\.git\w+$|\.pre-commit|\w+\.lock$"
    r"|(readme|change(s|log)|history|news|licen[cs]e|authors|contribut\w+)(\.(md|rst|txt))?$)"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_EXCEPTION = re.compile(r"(?m)^(?:E +)?(?:\w+\.)*(\w+(?:Error|Exception))\b")
_IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")


class SearchLimits(NamedTuple):
    """Of the search. The few runs that check its result come on top."""

    runs: int = 50
    seconds: float = 600
    least_timeout: float = 20  # seconds for one run, unless today's takes long
    slowdown: float = 10  # how many times as long as today's a run may take


class NoResultError(Exception):
    """Its message tells the person why."""


class LimitError(NoResultError):
    pass


class FlakyError(NoResultError):
    """The runs contradict each other, so nothing that they pointed to stands."""


class FailureKind(NamedTuple):
    """Two runs fail in the same way if these agree. The values may differ."""

    exception: str = ""
    line: int | None = None  # of the test or the script
    status: int | None = None  # of a command in which no test failed


@dataclass(frozen=True)
class Trial:
    version: Version
    outcome: Outcome
    failure: FailureKind | None = None
    seconds: float = 0.0
    recording: bytes = b""
    # For each file that was imported, the bare names of its functions that ran.
    ran: dict[str, set[str]] = field(default_factory=dict)
    lines: dict[str, set[int]] = field(default_factory=dict)  # that ran, other than in imports

    @property
    def cannot_import(self) -> bool:
        return self.failure is not None and self.failure.exception in _IMPORT_ERRORS


class Trials:
    """The first version that is run must be today's: its failure is what the others are held to."""

    def __init__(
        self,
        runner: Runner,
        checkout: Checkout,
        copy: Copy,
        test: str | None,
        limits: SearchLimits,
        report: Callable[[AddTrial], None],
        progress: Progress,
    ) -> None:
        self._runner, self._checkout, self._copy = copy.moved(runner), checkout, copy
        self._test, self._limits, self._report, self._progress = test, limits, report, progress
        self._started = time.monotonic()
        self.done: list[Trial] = []
        self._may_infer = True

    def outcome_of(self, version: Version, subject: str, *, is_limited: bool = True) -> Outcome:
        return self.trial_of(version, subject, is_limited=is_limited).outcome

    def trial_of(self, version: Version, subject: str, *, is_limited: bool = True) -> Trial:
        """Spends no run on a version that differs from a tried one only where nothing ran."""
        known = (it for it in reversed(self.done) if self._holds_for(it, version))
        return next(known, None) or self.run(version, subject, is_limited=is_limited)

    def check_inference(self, passing: Version) -> None:
        """If today's run would have vouched for it, something matters that no recording shows.

        From then on, every version is run.
        """
        self._may_infer = not self._holds_for(self.done[0], passing)

    def _holds_for(self, trial: Trial, version: Version) -> bool:
        paths = differing_paths(trial.version, version)
        if not self._may_infer or trial.outcome not in (Outcome.PASSES, Outcome.FAILS):
            return not paths
        modules = []
        for path in paths:
            one, other = trial.version.get(path), version.get(path)
            if one and other and path.endswith(".py") and LINK not in (one.mode, other.mode):
                modules += [(one, other, trial.ran[path])] if path in trial.ran else []
            elif not _PROSE.match(path):
                return False
        read = self._checkout.read
        try:
            return not any(differs_where_it_ran(read(a), read(b), ran) for a, b, ran in modules)
        except MissingFileError:
            return False

    def run(
        self, version: Version, subject: str, *, with_values: bool = False, is_limited: bool = True
    ) -> Trial:
        if is_limited:
            self._check_limits()
        try:
            self._progress(f"Run {len(self.done) + 1}: {subject[0].lower()}{subject[1:]}", None)
        finally:
            self._check_stop()  # in place of whatever `progress` raises on a stop
        try:
            self._copy.hold(version)
        except MissingFileError:
            return Trial(version, Outcome.FAILS_OTHERWISE)
        limits, runner = self._limits, self._runner
        timeout = limits.seconds
        if self.done and not with_values:
            timeout = max(limits.least_timeout, limits.slowdown * self.done[0].seconds)
        if with_values:
            result = runner.run(timeout=timeout, keep_passed=True)
        else:
            result = runner.run(timeout=timeout, values=False, calls=_FEW_CALLS)
        self._check_stop()
        trial = self._judge(version, result)
        self.done.append(trial)
        remark = _describe(trial.failure) if trial.outcome is Outcome.FAILS_OTHERWISE else ""
        self._report(AddTrial(subject, trial.outcome, result.seconds, remark))
        return trial

    def _check_stop(self) -> None:
        if self._runner.stop.is_set():
            raise NoResultError(STOPPED)

    def _check_limits(self) -> None:
        limits = self._limits
        if len(self.done) >= limits.runs:
            raise LimitError(f"The search reached its limit of {limits.runs} runs.")
        if time.monotonic() - self._started > limits.seconds:
            raise LimitError(f"The search reached its limit of {limits.seconds:g} seconds.")

    def _judge(self, version: Version, result: RunResult) -> Trial:
        if result.status is None or result.recording is None:
            return Trial(version, Outcome.TIMED_OUT, seconds=result.seconds)
        recording = read_recording(result.recording, "The recording")
        if not self.done:  # without values, the exploration knows a test by its function alone
            failed = (it.id for it in recording.tests if it.outcome == "failed")
            cases = (it for it in failed if self._test in (it, without_parameters(it)))
            self._test = next(cases, self._test)
        paths = [self._path_in_copy(it.path) for it in recording.files]
        ran: dict[str, set[str]] = {path: set() for path in paths if path}
        lines: dict[str, set[int]] = {path: set() for path in ran}
        for function in recording.functions:
            if path := paths[function.file]:
                # An inner function's lines are its outer one's.
                ran[path].update(function.name.split("."))
        tests = [it for it in recording.tests if it.id == self._test]
        for by_file in [it.lines for it in tests] or [recording.lines]:
            for file, numbers in by_file.items():
                if path := paths[file]:
                    lines[path].update(numbers)
        failure = _failure_of(recording, self._test, result)
        if failure is None:
            outcome = Outcome.PASSES
        elif {it.outcome for it in tests} == {"skipped"}:
            outcome = Outcome.SKIPPED
        else:
            is_same = not self.done or failure == self.done[0].failure
            outcome = Outcome.FAILS if is_same else Outcome.FAILS_OTHERWISE
        return Trial(version, outcome, failure, result.seconds, result.recording, ran, lines)

    def _path_in_copy(self, recorded: str) -> str | None:
        """Raises if the file is the checkout's own, as the run then says nothing of the copy."""
        if not os.path.isabs(recorded):
            return None
        file, checkout = Path(recorded).resolve(), self._checkout
        if file.is_relative_to(self._copy.root):
            return file.relative_to(self._copy.root).as_posix()
        if file.is_relative_to(checkout.root):
            path = file.relative_to(checkout.root).as_posix()
            if checkout.can_vary(path):
                raise NoResultError(
                    f"In a copy, the command still runs `{path}` from the checkout itself, "
                    "so no other version can be tried."
                )
        return None


def exception_name(raised: str | None) -> str:
    return (raised or "").partition(":")[0].rpartition(".")[2]


def _failure_of(recording: Recording, test: str | None, result: RunResult) -> FailureKind | None:
    places = [at for at, it in enumerate(recording.tests) if it.id == test]
    outcomes = {recording.tests[at].outcome for at in places}
    if outcomes == {"passed"} or (test is None and result.status == 0):
        return None
    has_failed = "failed" in outcomes
    roots = [it for it in recording.calls if it.parent is None and it.raised]
    if test is not None:
        roots = [it for it in roots if it.test in places]
    status = None if has_failed else result.status
    if roots:
        return FailureKind(
            exception_name(roots[-1].raised), next(reversed(roots[-1].lines), 0), status
        )
    printed = _EXCEPTION.findall(_COLOUR.sub("", result.output))
    return FailureKind(printed[-1] if printed else "", None, status)


def _describe(failure: FailureKind | None) -> str:
    if failure is None or not failure.exception:
        return "The test did not run." if failure and failure.status == 0 else ""
    return f"It raises {failure.exception}{f' from line {failure.line}' if failure.line else ''}."
