"""From the recorded run of a command to an exploration, and the work that follows behind it."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import msgspec

from core.debugging.failure_report import (
    about_first_failure,
    failed_tests,
    without_parameters,
    write_report,
)
from core.errors import UserError
from core.evidence.run_files import read_run
from core.exploration.commands import AddRun
from core.exploration.steps import Marker, StepKind
from core.progress import Progress, silent
from core.reasoners.spending import Limits
from core.recording.format import Recording, read_recording
from core.recording.values import MASK
from core.redaction import Redactor
from core.shell import shell_word
from graphlocator.debug.experiments import run_experiments
from graphlocator.debug.neighbours import add_neighbours
from graphlocator.debug.runner import Runner, RunResult
from graphlocator.trace.combine import SPARED, THINNED
from graphlocator.trace.launch import checkout_around
from service.disk_errors import explain_disk_errors
from service.exploring.explorer import Explorer, start
from service.inputs.files import decode_text
from service.workspace import Workspace

RUN_NAME = "run.glrun"
_SPARE_SECONDS = 30
_NEWSWORTHY = (StepKind.NEIGHBOURS, StepKind.BASELINE, StepKind.EXPERIMENT)

_WRONG_OUTPUT = ": if what it printed is wrong, say how in a file, and give that with --issue"
_UNIMPORTABLE_TEST = "unittest.loader._FailedTest."
_PASSES_ALONE = "That test passed when run alone, so it depends on earlier tests, or is flaky."
_NOT_COLLECTED = "The tests could not be collected, so none ran: mend that error first."
_PYTEST_ENDINGS = {
    2: _NOT_COLLECTED,
    3: "pytest stopped with an internal error, so there is no failed test to debug.",
    4: "pytest could not use its arguments or settings, so no test ran.",
    5: "pytest found no test to run.",
}


class PassedError(UserError):
    """The command did not fail."""


@dataclass(frozen=True)
class Failed:
    """A command's failed run, with the exploration of its first failure."""

    runner: Runner
    recording: Recording
    explorer: Explorer
    result: RunResult

    @property
    def tests(self) -> list[str]:
        """The ids of those that failed, to show. One whose parameters hold a secret loses them."""
        redactor = Redactor()
        redactor.note_environment(self.runner.variables)
        redactor.activate_secrets()
        return [
            without_parameters(it.id) if MASK in it.id or redactor.redact(id_) != id_ else id_
            for it, id_ in zip(self.recording.tests, self.result.test_ids, strict=True)
            if it.outcome == "failed"
        ]

    def narrowed(self, interrupt: threading.Event | None = None) -> tuple[Runner, str]:
        """The runner to repeat for the first failed test, and a remark if it runs others too."""
        whole, ids = replace(self.runner, is_repeat=True), self.result.test_ids
        outcomes = [it.outcome for it in self.recording.tests]
        if not whole.is_test_runner or "failed" not in outcomes:
            return whole, ""
        at = outcomes.index("failed")
        alone = replace(whole, test=ids[at])
        if len(ids) == 1 and (whole.test or alone.test in whole.command):
            return alone, ""
        timeout = _SPARE_SECONDS + 2 * self.result.seconds
        content = alone.run(values=False, timeout=timeout, interrupt=interrupt).recording
        again = [it.outcome for it in read_recording(content, RUN_NAME).tests] if content else []
        if again == ["failed"]:
            return alone, ""
        if again == ["passed"]:
            return replace(alone, earlier_tests=ids[:at]), _PASSES_ALONE
        return whole, ""


def explore_failure(
    workspace: Workspace,
    runner: Runner,
    result: RunResult,
    issue: str = "",
    progress: Progress = silent,
    interrupt: threading.Event | None = None,
) -> Failed:
    """Saves an exploration that has not searched yet. `issue` is a report that the person added."""
    assert result.recording is not None
    recording = read_recording(result.recording, RUN_NAME)
    _check_failure(runner, recording, has_issue=bool(issue))
    source = str(checkout_around(runner.folder))
    _, rdfs = workspace.repositories.open(source, progress)
    fuller = _with_all_calls(runner, result, recording, progress, interrupt or threading.Event())
    if fuller is not recording:
        mended = {SPARED, THINNED}.difference(fuller.limits)
        result = replace(result, remarks=tuple(it for it in result.remarks if it not in mended))
    content = msgspec.json.encode(about_first_failure(fuller))
    try:
        run = read_run(content, RUN_NAME, rdfs, decode_text, lambda id_: 0, is_passing=False)
    except UserError as error:
        raise UserError(
            f"The command ended with status {recording.exit_status} before it called any code "
            f"in {source}: run it in the project's folder, or name that code with --include."
        ) from error
    report = (
        write_report(run, rdfs, result.masked_output)
        if recording.exit_status or run.failed_test
        else ""
    )
    text = "\n\n".join(filter(None, [issue, report]))
    explorer = start(workspace, source, text, progress, evidence=[AddRun(RUN_NAME, content)])
    return Failed(runner, recording, explorer, result)


def _with_all_calls(
    runner: Runner,
    result: RunResult,
    recording: Recording,
    progress: Progress,
    interrupt: threading.Event,
) -> Recording:
    """Among many tests or subtests a failure keeps too little, so the first is recorded again."""
    is_crowded = THINNED in recording.limits and len(recording.tests) > 1
    is_reduced = is_crowded or SPARED in recording.limits
    if not (is_reduced and runner.is_test_runner and failed_tests(recording)):
        return recording
    at = [it.outcome for it in recording.tests].index("failed")
    alone = replace(runner, is_repeat=True, test=result.test_ids[at])
    progress("Recording the failed test again, with all its calls", None)
    timeout = _SPARE_SECONDS + 10 * result.seconds
    subtest = recording.tests[at].failed_subtest
    for earlier in dict.fromkeys([(), result.test_ids[:at]]):
        if interrupt.is_set():
            break
        again = replace(alone, earlier_tests=earlier)
        calls = 1 if earlier else 0  # any number switches the sparing of a large suite off
        done = again.run(calls=calls, full_subtest=subtest, timeout=timeout, interrupt=interrupt)
        content = done.recording
        fuller = read_recording(content, RUN_NAME) if content and not interrupt.is_set() else None
        if fuller and [it.id for it in failed_tests(fuller)[:1]] == [recording.tests[at].id]:
            return fuller
    return recording


def rank(explorer: Explorer, progress: Progress = silent) -> Explorer:
    """Lets the offline reasoner search and expand, as `locate` does."""
    return [explorer, *(reached for reached, _ in explorer.run(Limits(), progress=progress))][-1]


class FollowUp:
    """Runs the test's neighbours and then the experiments, while the person answers."""

    def __init__(
        self,
        runner: Runner,
        explorer: Explorer,
        good: str | None,
        on_activity: Callable[[str], object] | None = None,
    ) -> None:
        self._runner, self._explorer, self._good = runner, explorer, good
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._remarks: deque[str] = deque()
        self._has_ended = threading.Event()  # `Thread.join` goes wrong if Ctrl+C interrupts it
        self._told = explorer.number or 0
        self._on_activity = on_activity
        self.activity = "Starting"  # empty once it has ended

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.stop.set()
        self._has_ended.wait()

    def wait(self, seconds: float | None = None) -> bool:
        """Returns whether it has ended."""
        return self._has_ended.wait(seconds)

    def news(self) -> list[str]:
        """What it has found since this was last asked."""
        new = self._explorer.markers[self._told + 1 :]
        self._told += len(new)
        found = [self._news_of(it) for it in new if it.kind in _NEWSWORTHY]
        while self._remarks:
            found.append(self._remarks.popleft())
        return found

    def _news_of(self, marker: Marker) -> str:
        if marker.kind is StepKind.EXPERIMENT and (
            experiment := self._explorer.at(marker.number).cig.evidence.experiment
        ):
            return experiment.result
        return f"Step {marker.number} {marker.summary}"

    def _work(self) -> None:
        stages: list[Callable[[Explorer], Explorer]] = [
            lambda here: add_neighbours(self._runner, here, self._report),
            lambda here: run_experiments(self._runner, here, self._good, self._report),
        ]
        try:
            for stage in stages:
                if self._runner.stop.is_set():
                    break
                try:
                    with explain_disk_errors(self._explorer.workspace.home):
                        stage(self._explorer.at(self._explorer.newest))
                except UserError as error:
                    self._remarks.append(str(error))
        finally:
            self._report("")
            self._has_ended.set()

    def _report(self, activity: str, share: float | None = None) -> None:
        self.activity = activity
        if self._on_activity:
            self._on_activity(activity)


def _check_failure(runner: Runner, recording: Recording, *, has_issue: bool) -> None:
    status, failed = recording.exit_status, failed_tests(recording)
    # A script that shows a reported fault may only print something wrong.
    is_reported = has_issue and not runner.is_test_runner and not recording.tests
    has_run_nothing = runner.is_test_runner and not recording.tests
    if status == 0 and not (failed or is_reported or has_run_nothing):
        if runner.test:
            raise PassedError(
                "That test did not fail when run alone, so there is nothing to debug."
            )
        advice = "" if recording.tests or not recording.python else _WRONG_OUTPUT
        if any(it.outcome == "skipped" and it.message for it in recording.tests):
            advice = ": to explore a test that is expected to fail, name it with --test"
        raise PassedError(f"The command passed, so there is nothing to debug{advice}.")
    if not recording.python:
        raise UserError(
            f"{shell_word(runner.command[0])} ended with status {status} and ran no Python that "
            "can be recorded (3.8 or newer, with PYTHONPATH kept, and without -I, -E or -S)."
        )
    if failed and failed[0].id.startswith(_UNIMPORTABLE_TEST):
        raise UserError(_NOT_COLLECTED)
    if runner.test and not recording.tests:
        raise UserError(f"The command ran no test with the id {runner.test}.")
    if runner.is_test_runner and not failed:
        ran = "none of its tests failed" if recording.tests else "ran no test"
        ending = _PYTEST_ENDINGS.get(status) if runner.is_pytest and not recording.tests else None
        said = f"The command ended with status {status}, but {ran}."
        marked = (it for it in recording.tests if it.outcome == "passed" and it.message)
        why = [f"{it.id} passed. {it.message}" for it in marked][:1]
        raise UserError(ending or " ".join([said, *why]))
