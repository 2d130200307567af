"""Runs the failing test's neighbours for their lines, and adds those that pass as a passing run."""

import msgspec

from core.errors import UserError
from core.exploration.commands import AddRun
from core.progress import Progress, silent
from core.recording.format import read_recording
from core.text import counted, listed
from graphlocator.debug.runner import Runner
from graphlocator.debug.verify import edited_files
from graphlocator.trace.combine import DISPLACED
from service.exploring.explorer import Explorer
from service.exploring.runs import read_run_evidence

NAME = "neighbours"
SECONDS = 10.0  # from the start of the first neighbour to the start of the last
TIMEOUT = 30.0  # for the whole command, which may be slow to start or hang in a test
MOST_TESTS = 500


def add_neighbours(runner: Runner, explorer: Explorer, progress: Progress) -> Explorer:
    """`explorer` has the run that `runner` made. If no neighbour passes, nothing is added."""
    run = next(iter(explorer.loaded_evidence.failing), None)
    if not (runner.is_test_runner and run and run.failed_test):
        return explorer
    progress("Running the test's neighbours", None)
    content = record_neighbours(runner, runner.test or run.failed_test.id, run.passed_tests)
    if content is None:
        return explorer
    command = AddRun(NAME, content, passing=True)
    try:
        edited = edited_files(run, read_run_evidence(explorer, command, silent)[1])
        if not edited:
            return explorer.apply_to_newest(command, progress)
    except UserError:  # they ran none of the repository's code, or it can no longer be opened
        return explorer
    raise UserError(
        f"{listed(edited)} {'have' if edited[1:] else 'has'} been edited since the recording, "
        "so the test's neighbours ran other code, and are left out."
    )


def record_neighbours(
    runner: Runner, test: str, known: list[str], seconds: float = SECONDS, timeout: float = TIMEOUT
) -> bytes | None:
    """A recording of those that passed, if any did. The `known` tests are not run again."""
    choice = {"test": test, "known": known, "seconds": seconds, "most": MOST_TESTS}
    result = runner.run(timeout=timeout, values=False, neighbours=choice)
    if result.recording is None:
        return None
    recording = read_recording(result.recording, NAME)
    passed = [it for it in recording.tests if it.outcome == "passed"]
    # Without all its lines, a test would seem not to have run what it did run.
    if not passed or DISPLACED in recording.limits:
        return None
    failed = sum(it.outcome == "failed" for it in recording.tests)
    remarks = (
        [f"Left out: {counted(failed, 'neighbour')} that failed or did not end."] if failed else []
    )
    return msgspec.json.encode(
        msgspec.structs.replace(recording, tests=passed, lines={}, limits=remarks)
    )
