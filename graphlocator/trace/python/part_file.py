"""Saves what one process has recorded: its part, which `trace` combines with the other parts.

A part is a marshalled `Part`. The types below declare its fields for both the writer and the
reader. At run time they are plain dicts, since the recorder cannot import `typing`.
"""

from __future__ import annotations

import sys
import time

from . import system
from .child_processes import note_start
from .sampling import MAX_HELD
from .snapshots import must_propagate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from .local_variables import Step
    from .recorder import Recorder
    from .snapshots import Snapshot
    from .state import CallState, Coverage, FunctionState, Gap, PartAssertion, TestState

    CallKey = tuple[int, int]  # the process, and the tick at which the call started
    PartLines = dict[int, list[int]]  # by the function's index in the part

    # Of a process or a job: its name, the time, the tick, and the call with its line.
    PartStart = tuple[str, float, int, "CallKey | None", "int | None"]

    class PartFunction(TypedDict):
        path: str
        name: str
        line: int
        inline: bool  # a lambda, a comprehension or a class body
        deep: bool  # `--deep` names it
        query: bool
        used_names: frozenset[str]  # the attributes and globals in its code
        keys: frozenset[str]  # its short constant texts

    class PartCall(TypedDict):
        """What becomes a `core.recording.format.Call`, once its snapshots are values."""

        key: CallKey
        parent: CallKey | None
        function: int
        line: int | None
        arguments: dict[str, Snapshot]
        closure: dict[str, Snapshot]
        globals: dict[str, Snapshot]
        changed: dict[str, Snapshot]
        deleted: tuple[str, ...]
        returned: tuple[Snapshot] | None  # in a tuple, since None is a snapshot too
        yielded: tuple[Snapshot, ...]
        yield_count: int
        raised: Snapshot
        passed_on: str | None  # the class of an exception that was only thrown into it
        gaps: tuple[Gap, ...]
        unwatched: bool
        lines: dict[int, int]  # each with the tick at which it last ran
        left_out: list[int]
        generated_by: list[CallKey | None]  # which may name calls that were not saved
        late: bool
        at_import: bool
        direct: bool
        left_at: float  # the time at which it last ran, if a process was started beneath it
        assertion: PartAssertion | None
        steps: list[Step]

    class PartTest(TypedDict):
        id: str  # empty for a shared fixture, a pool's job, and all else that ran outside tests
        is_fixture: bool
        fixtures: list[int]  # the shared ones that it used, by their index in the part's tests
        starts: list[PartStart]
        origins: list[str]  # the names of the starts that may have led to it, best first
        began_at: float
        ended_at: float
        left_out: list[int]  # the functions of the root calls that were not kept
        outcome: str
        message: Snapshot
        thinned: bool  # some of its calls were dropped
        failed_subtest: int
        lines: PartLines
        calls: list[PartCall]

    class Part(TypedDict):
        python: str
        complete: bool
        keeps_passed: bool
        endings: dict[CallKey, str | None]  # how the calls under way were about to end
        script: str
        script_text: str | None
        candidates: list[str]  # packages to suggest for --include
        deep_found: list[str]  # those of the names in --deep that ran
        safe_classes: dict[str, bool]  # by name, whether a value was of that class
        limits: list[str]
        imports: PartLines
        tests: list[PartTest]
        functions: list[PartFunction]


_PAUSE = 25  # the pause between saves, as a multiple of the time that the last one took
_EARLY_SAVES = 30  # so many saves come without a pause, while the run is still tiny


class PartFile:
    def __init__(self, recorder: Recorder, folder: str) -> None:
        self._recorder, self._folder = recorder, folder
        self._name = f"{time.time_ns():020}-{system.process_id()}"
        self._first_process = recorder.process  # a fork shares the calls of earlier imports
        self._due = 0.0
        self._saves = 0

    def checkpoint(self) -> None:
        """Saves now and then, for a process that is killed or crashes the interpreter."""
        is_early = self._saves < _EARLY_SAVES and self._recorder.budget.held < _EARLY_SAVES
        began = system.now()
        if is_early or began >= self._due:
            self._due = float("inf")  # other threads must not join in
            self.save(complete=False)
            self._saves += 1
            self._due = system.now() + (system.now() - began) * _PAUSE

    def forked(self) -> None:
        """In a forked child, keeps only the calls under way. The parent saves the earlier ones."""
        recorder = self._recorder
        parent, recorder.process = recorder.process, system.process_id()
        recorder.values.forked()
        self._name += f"+{recorder.clock():012}-{recorder.process}"
        recorder.tests = [it for it in recorder.tests if it is recorder.test]
        for test in (recorder.outside, recorder.test):
            test.calls = [it for it in test.calls if it.frame is not None]
            test.starts, test.fixtures = [], []
        if recorder.test.is_fixture:  # only the parent learns which tests use it
            recorder.test.is_fixture, recorder.test.began_at = False, system.now()
            recorder.test.origins = [f"parent {parent}"]
        recorder.test.ended = True  # the parent reports the outcome
        recorder.budget.held = len(recorder.running)
        self._due = 0.0

    def finish(self) -> None:
        recorder = self._recorder
        recorder.check()
        recorder.stop()
        # An exception inside the tracer, as from Ctrl+C, stops the tracing while calls are open.
        error = getattr(sys, "last_value", None)
        call = recorder.thread.call
        while error is not None and call.frame is not None and call.frame in recorder.running:
            recorder.raised(call, call.frame, error)
            call = recorder.thread.call
        if type(error) is KeyboardInterrupt or type(error) is RecursionError:
            recorder.limits.discard("displaced")
        self.save(complete=True)

    def save(self, complete: bool, ending: str | None = None) -> None:
        """`ending` says how the calls that are under way are about to end."""
        recorder, path = self._recorder, system.join(self._folder, self._name)
        try:
            if ending and ending.startswith("by os.exec"):  # the next program keeps the id
                note_start(recorder, f"child {recorder.process}")
            # In a file of their own, so that each source is written once and not at every save.
            if sources := recorder.sources[:]:
                system.save(f"{path}-{recorder.clock():012}.sources", sources)
                del recorder.sources[: len(sources)]
            system.save(f"{path}.part", self._content(complete, ending))
        except Exception as fault:  # the command is over, or the disk is full
            if must_propagate(fault):
                raise

    def _content(self, complete: bool, ending: str | None) -> Part:
        recorder, scope = self._recorder, self._recorder.scope
        tests = [recorder.outside, *recorder.tests]
        places = {it: at for at, it in enumerate(tests)}
        indexes: dict[FunctionState, int] = {}
        calls = {it: list(it.calls) for it in tests}
        functions = {call.function for it in calls.values() for call in it if call.function}
        makers = {
            maker for it in calls.values() for call in it for maker in list(call.generated_by)
        }
        imported = {
            it for it in recorder.import_calls.needed_by(functions, makers) if not it.process
        }
        for it in imported:
            calls[it.test if it.test.calls and it.test in calls else recorder.outside].append(it)

        def key_of(call: CallState) -> CallKey:
            return (call.process or self._first_process, call.tick)

        def index_of(function: FunctionState) -> int:
            return indexes.setdefault(function, len(indexes))

        def lines(coverage: Coverage) -> dict[int, list[int]]:
            return {index_of(it): list(ran) for it, ran in list(coverage.items()) if ran}

        def describe(call: CallState) -> PartCall:
            assert call.function is not None
            parent = call.parent
            while parent and parent.function and not (parent.process or parent in imported):
                parent = parent.parent  # an import
            is_import = call.importing and call.function.is_module
            return {
                "key": key_of(call),
                "parent": key_of(parent) if parent else None,
                "function": index_of(call.function),
                "line": call.line,
                "arguments": call.arguments,
                "closure": call.closure,
                "globals": call.globals,
                "changed": call.changed,
                "deleted": call.deleted,
                "returned": call.returned,
                "yielded": call.yielded,
                "yield_count": call.yields,
                "raised": call.raised,
                "passed_on": call.passed_on[1] if call.passed_on else None,
                "gaps": call.gaps,
                "unwatched": call.is_unwatched,
                "lines": call.lines,
                "left_out": [] if is_import else [index_of(it) for it in list(call.left_out)],
                "generated_by": [key_of(it) if it else None for it in list(call.generated_by)],
                "late": call.late,
                "at_import": call in imported,
                "direct": call.is_direct,
                "left_at": call.left_at,
                "assertion": call.assertion,
                "steps": call.function.watch.steps_of(call) if call.function.watch else [],
            }

        def describe_test(test: TestState) -> PartTest:
            return {
                "id": test.id,
                "is_fixture": test.is_fixture,
                "fixtures": [places[it] for it in list(test.fixtures) if it in places],
                "starts": [
                    (name, at, tick, key_of(call) if call.function else None, line)
                    for name, at, tick, call, line in list(test.starts)
                ],
                "origins": test.origins,
                "began_at": test.began_at,
                "ended_at": test.ended_at or system.now(),
                "left_out": [index_of(it) for it in list(test.top.left_out)],
                "outcome": test.outcome if test.ended else "unfinished",
                "message": test.message,
                "thinned": test.thinned,
                "failed_subtest": test.failed_subtest,
                "lines": lines(test.coverage),
                "calls": [describe(call) for call in sorted(calls[test], key=_start)],
            }

        limits = [*recorder.limits]
        limits += ["full"] if recorder.budget.held >= MAX_HELD else []
        limits += ["deep"] if recorder.values.budget.is_deep_spent else []
        return {
            "python": sys.version.split()[0],
            "complete": complete,
            "keeps_passed": recorder.keeps_passed,
            "endings": {
                (it.process, it.tick): ending
                for it in list(recorder.running.values())
                if it.process == recorder.process
            },
            "script": scope.script,
            "script_text": scope.script_text,
            "candidates": [it for it in scope.imported if _is_installed(it)],
            "safe_classes": dict(recorder.values.safe_classes.met),
            "deep_found": [*scope.deep_found],
            "limits": limits,
            "imports": lines(recorder.imports),
            "tests": [describe_test(it) for it in tests],
            # Last, since the fields above are what fills `indexes`.
            "functions": [_describe_function(it) for it in indexes],
        }


def _start(call: CallState) -> int:
    return call.tick


def _describe_function(function: FunctionState) -> PartFunction:
    code = function.code
    return {
        "path": function.path,
        "name": getattr(code, "co_qualname", code.co_name),
        "line": code.co_firstlineno,
        "inline": function.inline,
        "deep": function.is_deep,
        "query": function.is_query,
        "used_names": function.code_names,
        "keys": function.keys,
    }


def _is_installed(name: str) -> bool:
    module = sys.modules.get(name)
    path = vars(module).get("__file__") if type(module) is type(sys) else None
    if type(path) is not str:
        return False
    return "-packages" in path or not path.startswith(system.STANDARD_LIBRARY)
