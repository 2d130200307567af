"""Reads a recording or a coverage file into the `Run` that an exploration stores."""

import codecs
import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from core.coverage.formats import read_coverage
from core.coverage.match_lines import match_coverage
from core.errors import UserError
from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS
from core.recording.format import NOT_KEPT, Call, Recording, is_recording, read_recording
from core.recording.match_functions import MODULE, MatchedRecording, match_recording
from core.recording.run import ExecutedCode, FailedTest, Function, Run
from core.recording.values import reachable
from core.shell import shell_command

_MAX_SCRIPT_LENGTH = 20_000
_PASSED = "The command passed: none of its tests failed."
_ENDED_NORMALLY = "The command ended normally, so only what it printed or wrote can be wrong."
_ONLY_OWN_CODE = (
    "none of the project's code, only {}. Record it in the project's folder, or name that code "
    "with --include."
)


def read_run(
    content: bytes,
    name: str,
    rdfs: Rdfs,
    decode: Callable[[bytes, str], str],
    score: Callable[[str], float],
    *,
    is_passing: bool,
) -> Run:
    """Of a passing run, only the lines and functions that ran are kept, and no calls."""
    if not content.strip():
        raise UserError(f"{name} is empty. Record the run again, or give a coverage file.")
    if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = decode(content, name).encode()  # Windows editors add a byte order mark
    if not is_recording(content):
        if name.endswith(".py"):
            raise _script_error(name)
        return _run_without_calls(
            match_coverage(read_coverage(content, name, decode), rdfs), name, rdfs
        )
    recording = read_recording(content, name)
    try:
        matched = match_recording(recording, rdfs)
    except UserError as error:
        if recording.files and all(it.text for it in recording.files):
            raise UserError(f"{name} holds {_ONLY_OWN_CODE.format('the script')}") from error
        raise
    if is_passing:
        failures = (it for it in recording.tests if it.outcome == "failed" and not it.is_tolerated)
        if failed := next(failures, None):
            raise UserError(f"{name} is no passing run: {failed.id} failed. Give it as the run.")
        run = _run_without_calls(matched.whole, name, rdfs, matched.paths)
        return _with_passed_tests(run, recording, matched)
    run = _run_without_calls(matched.failing, name, rdfs, matched.paths)
    if any(it.outcome == "failed" for it in recording.tests):
        run = _with_passed_tests(run, recording, matched)
    calls = list(_select_calls(recording, matched))
    used = {function for call in calls for function in (call.function, *call.left_out)}
    functions = [
        Function(
            function.name,
            vertex,
            bool(rdfs.in_tests[rdfs.positions[vertex]]),
            function.names,
            function.deep,
            function.query,
        )
        if vertex and at in used
        else Function(function.name, None, deep=function.deep, query=function.query)
        for at, (function, vertex) in enumerate(
            zip(recording.functions, matched.vertices, strict=True)
        )
    ]
    values, places = reachable(recording.values, (it for call in calls for it in call.values))
    vertices = {it.vertex: rdfs[it.vertex] for it in functions if it.vertex}
    script = next((it.text for it in recording.files if it.text), "")
    own = _reproduction(recording, matched, rdfs)
    has_failed = recording.exit_status != 0 or any(it.outcome == "failed" for it in recording.tests)
    remarks = [] if has_failed else [_PASSED if recording.tests else _ENDED_NORMALLY]
    if set(run.executed.lines).issubset(own):
        only = "tests" if recording.tests else "the script"
        remarks.insert(0, f"It holds {_ONLY_OWN_CODE.format(only)}")
    return dataclasses.replace(
        run,
        reproduction=own,
        has_passed=not has_failed,
        functions=functions,
        calls=[replace(call, test=None).with_values(places) for call in calls],
        values=values,
        vertices=vertices,
        scores={id_: score(id_) for id_ in vertices},
        has_values=recording.has_values,
        script=script[:_MAX_SCRIPT_LENGTH] if recording.has_values else "",
        limits=[*remarks, *recording.limits],
        command=recording.command if recording.has_values else [],
        exit_status=recording.exit_status,
        failed_test=_first_failed_test(recording, calls),
    )


def _script_error(name: str) -> UserError:
    program = "pytest" if name.startswith("test_") or name.endswith("_test.py") else "python"
    command = shell_command(["graphlocator", "trace", "--output", "run.glrun", "--", program, name])
    return UserError(
        f"{name} is a script, and GraphLocator does not run it. "
        f"Record it with `{command}`, and give run.glrun."
    )


def _reproduction(recording: Recording, matched: MatchedRecording, rdfs: Rdfs) -> list[str]:
    """The files that only show the fault: the tests that ran, and the script."""
    return sorted(
        {
            path
            for path, file in zip(matched.paths, recording.files, strict=True)
            if path
            and (rdfs.in_tests[rdfs.positions[path]] or (file.text and _is_apart(path, rdfs)))
        }
    )


def _is_apart(script: str, rdfs: Rdfs) -> bool:
    """False for a script that is the project, lies in a package, or is used by other code."""
    package = f"{script[: script.rfind('/') + 1]}__init__.py"
    if not script.endswith(".py") or package in rdfs:
        return False
    files, edges = rdfs.vertex_table.files, rdfs.edge_table
    inside = files == files[rdfs.positions[script]]
    is_used = inside[edges.sources] & ~inside[edges.targets] & edges.certain
    return not is_used.any() and bool((rdfs.of_type(FUNCTIONS) & ~inside & ~rdfs.in_tests).any())


def _with_passed_tests(run: Run, recording: Recording, matched: MatchedRecording) -> Run:
    return dataclasses.replace(
        run,
        passed_tests=[it.id for it in recording.tests if it.outcome == "passed"],
        passed_lines={
            path: dict(sorted(matched.passed_lines[path].items()))
            for path in run.executed.lines
            if path in matched.passed_lines
        },
    )


def _first_failed_test(recording: Recording, calls: list[Call]) -> FailedTest | None:
    """Of those that have calls."""
    roots: defaultdict[int | None, list[int]] = defaultdict(list)
    for at, call in enumerate(calls):
        if call.parent is None and not call.at_import:
            roots[call.test].append(at)
    failed = (
        FailedTest(test.id, test.message, roots[at])
        for at, test in enumerate(recording.tests)
        if test.outcome == "failed" and roots[at]
    )
    return next(failed, None)


def _run_without_calls(
    executed: ExecutedCode, name: str, rdfs: Rdfs, loaded: Iterable[str | None] = ()
) -> Run:
    if not executed.lines and not executed.functions:
        raise UserError(
            f"In {name}, nothing of this repository ran, other than while it was imported. "
            "Check that it is of this project, and of a command that shows the fault."
        )
    paths = sorted({*executed.lines, *filter(None, loaded)})
    return Run(executed, {path: rdfs.catalogue.digests[path] for path in paths})


def _select_calls(recording: Recording, matched: MatchedRecording) -> Iterator[Call]:
    """The calls of the failed tests, or else all calls, with the repository's line numbers.

    The calls that made their globals at import are among them.
    They are put in depth-first order, since threads and generators interleave them in a recording.
    """
    recorded = recording.calls
    failed = {at for at, test in enumerate(recording.tests) if test.outcome == "failed"}
    kept = {at for at, it in enumerate(recorded) if not failed or it.test in failed or it.at_import}
    callees: defaultdict[int | None, list[int]] = defaultdict(list)
    for at in sorted(kept, reverse=True):
        callees[recorded[at].parent if recorded[at].parent in kept else None].append(at)
    indexes: dict[int, int] = {}
    waiting = callees[None]
    while waiting:
        at = waiting.pop()
        indexes[at] = len(indexes)
        waiting += callees[at]
    for at in indexes:
        call = recorded[at]
        parent, line = None if call.parent is None else indexes.get(call.parent), None
        if parent is not None and call.parent is not None and call.line is not None:
            line = call.line + matched.shifts[recorded[call.parent].function]
        path = matched.paths[recording.functions[call.function].file]
        lines = [] if path in matched.whole.differing else call.lines
        ended = call.ended or (
            "normally" if at == 0 and _script_ended_normally(recording) else None
        )
        if it := call.assertion:
            call = replace(
                call, assertion=replace(it, line=it.line + matched.shifts[call.function])
            )
        makers = sorted({indexes.get(maker, NOT_KEPT) for maker in call.generated_by})
        yield replace(call, parent=parent, line=line, lines=lines, ended=ended, generated_by=makers)


def _script_ended_normally(recording: Recording) -> bool:
    """Recordings from before the field `ended` show this only by Python's exit status."""
    first, program = recording.calls[0], "".join(recording.command[:1]).rpartition("/")[2]
    is_script = recording.functions[first.function].name == MODULE and not first.raised
    return is_script and program.startswith("python") and recording.exit_status == 0
