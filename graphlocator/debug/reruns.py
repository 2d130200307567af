"""Runs the command of a living `debug` again, for what its recording did not keep."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from threading import Event
from typing import Any

import msgspec

from core.debugging.answers import require_session
from core.debugging.carry_over import repeated_call
from core.debugging.compare_runs import align_runs
from core.debugging.failure_report import about_first_failure
from core.errors import UserError
from core.exploration import commands
from core.progress import silent
from core.recording.call_text import call_name
from core.recording.call_tree import tree_of
from core.recording.format import read_recording
from core.recording.local_variables import MOST_STEPS, LocalVariables, local_variables_of
from core.recording.run import Run
from core.text import listed
from graphlocator.debug.runner import Runner
from graphlocator.debug.verify import (
    NEW_RECORDING,
    deep_functions,
    edited_files,
    shown_command,
    verify,
)
from service.exploring.explorer import Explorer
from service.exploring.runs import read_run_evidence
from service.live_debug import LiveDebug


def offer(runner: Runner, explorer: Explorer) -> LiveDebug:
    """Lets the exploration's page ask for runs, for as long as this process lives."""
    command, is_test_runner = shown_command(runner), runner.is_test_runner
    live = LiveDebug(explorer, _Reruns(runner), command, is_test_runner=is_test_runner)
    live.register()
    return live


@dataclass(frozen=True)
class _Reruns:
    runner: Runner

    def keep_more(self, here: Explorer, function: str, stop: Event) -> Explorer:
        session = require_session(here.cig, here.load)
        run = session.tree.run
        if function in deep_functions(run):
            raise UserError(f"{function} has been recorded in depth already.")
        content, again = self._record(here, run, stop, (function,))
        alignment = align_runs(run, again)
        # Keeping all calls of one function may crowd out those of others, which have answers.
        crowded_out = {
            run.functions[run.calls[it.call].function].name
            for it in session.answers
            if alignment.counterpart(it.call) is None
        }
        if crowded_out and self.runner.is_test_runner:
            content, again = self._record(here, run, stop, (function, *sorted(crowded_out)))
        if _ending(again) != _ending(run):
            raise UserError("The run ended differently this time, so the recording stays as it is.")
        return here.apply_to_newest(commands.ReplaceRun(content))

    def read_locals(self, here: Explorer, call: int, stop: Event) -> LocalVariables:
        run = require_session(here.cig, here.load).tree.run
        function, vertex = run.functions[run.calls[call].function], run.vertex_of(call)
        if vertex is None or function.name == "<module>":
            raise UserError("Local variables are read only in the repository's functions.")
        root, test = [call, *tree_of(run).callers(call)][-1], run.failed_test
        is_alone = self.runner.test and self.runner.earlier_tests is None
        watch = {
            "name": function.name.rpartition(".")[2],
            "file": PurePosixPath(vertex.path).name,
            # A child process or a shared fixture does not know its test.
            "test": test.id if test and root in test.roots and not is_alone else "",
            "most_steps": MOST_STEPS,
        }
        # A call that was kept late is kept from its start only if all of its function's are.
        deep = (function.name,) if run.calls[call].late else ()
        _, again = self._record(here, run, stop, deep, watch=watch)
        alignment, name = align_runs(run, again), call_name(run, call)
        if alignment.counterpart(call) is None:
            raise UserError(f"This time the run did not make that call of {name}, or not keep it.")
        repeated = repeated_call(alignment, call)
        if repeated is None:
            path, then, now = (
                alignment.input_differences(call) or alignment.output_differences(call)
            )[0]
            raise UserError(
                f"The run did not repeat that call of {name}: {path} was {then or 'missing'}, "
                f"and this time {now or 'missing'}. Its variables would be those of another call."
            )
        if not again.calls[repeated].steps:
            raise UserError(f"{name} ran too often for that call to be read. Record a smaller run.")
        return local_variables_of(again, repeated)

    def verify(self, here: Explorer, stop: Event) -> Explorer:
        return verify(replace(self.runner, stop=stop), here)

    def _record(
        self, here: Explorer, run: Run, stop: Event, deep: tuple[str, ...], **settings: Any
    ) -> tuple[bytes, Run]:
        """As `run` was recorded, so that the same calls are kept."""
        runner = replace(self.runner, stop=stop)
        content = runner.run(deep=(*deep_functions(run), *deep), **settings).recording
        if content is None:
            raise UserError("The run was stopped.")
        content = msgspec.json.encode(about_first_failure(read_recording(content, NEW_RECORDING)))
        _, again = read_run_evidence(here, commands.AddRun(NEW_RECORDING, content), silent)
        edited = edited_files(run, again)
        if edited or again.script != run.script:
            raise UserError(
                f"{listed(edited) or 'The script'} {'have' if edited[1:] else 'has'} been edited "
                "since the recording, so that run cannot be repeated. Undo the edit, or start "
                "`debug` again."
            )
        return content, again


def _ending(run: Run) -> tuple[bool, str | None]:
    return run.exit_status == 0, run.failed_test.id if run.failed_test else None
