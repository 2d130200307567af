"""Runs a command that the person gave on the edited code, and tells what is different now."""

import re
from dataclasses import replace
from pathlib import Path

import msgspec

from core.debugging.failure_report import without_parameters
from core.debugging.recheck import recheck_calls
from core.errors import UserError
from core.evidence.run_files import read_run
from core.evidence.verification import RecheckedCall, Result, Verification
from core.exploration import commands
from core.progress import Progress, silent
from core.rdfs.graph import Rdfs
from core.rdfs.languages import is_test_path
from core.rdfs.model import Vertex, snippet
from core.recording.failure import failure_of
from core.recording.format import RecordedTest, Recording, read_recording
from core.recording.run import Run
from core.redaction import Redactor
from core.shell import shell_command
from core.text import clipped, counted, listed
from graphlocator.debug.runner import Runner
from graphlocator.trace.launch import checkout_around
from service.exploring.explorer import Explorer
from service.exploring.stored_code import code_of

NEW_RECORDING = "the new recording"
_WORST_FIRST = ("failed", "skipped", "passed")
_UNEDITED = "None of the code that ran has been edited"
_TOLERATED = ", though the test runner lets that pass"
_LONGEST_MESSAGE = 200  # characters
_DECORATOR_OR_DEF = re.compile(r"\s*(@|def\s|async\s+def\s)")
_XFAIL = re.compile(r"\s*@[\w.]*\b(xfail|expectedFailure)\b")


def verify(runner: Runner, here: Explorer, progress: Progress = silent) -> Explorer:
    """Adds the result as a step. Of the stored run, only its calls and its test's id are used."""
    session = here.debug_session
    before = next(reversed(here.loaded_evidence.failing), None)
    before = session.tree.run if session else before
    test = before.failed_test.id if before and before.failed_test else ""
    progress("Running the command", None)
    if before and before.functions and not before.has_values:  # so that none comes in now
        runner = replace(runner, options=runner.options._replace(values=False))
    deep = deep_functions(before) if before and runner.options.values else ()
    content = replace(runner, subject=test).run(deep=deep, keep_passed=True).recording
    if content is None:
        raise UserError("The run was stopped.")
    recording = read_recording(content, NEW_RECORDING)
    _, rdfs = here.workspace.repositories.open(str(_project_folder(runner, here)), progress)
    own = _find_test(recording, test)
    now = _run_of(recording, own, rdfs)
    result, sentence = _judge(recording, test, own, before, now)
    it = Verification("V1", shell_command(recording.command), result, sentence, test)
    if before and now and result is not Result.NOT_RUN:
        edited = edited_files(before, now)
        calls = recheck_calls(session, now) if session and now.has_values else ()
        it = replace(it, edited=tuple(edited), calls=calls)
        if result is Result.FAILS:
            is_edited = edited or now.script != before.script
            it = replace(it, remarks=() if is_edited else (f"{_UNEDITED}.",))
        elif doubt := _doubt(here, before, now, rdfs):
            it = replace(it, result=Result.UNDECIDED, remarks=(doubt,))
        else:
            it = replace(it, remarks=_remarks(before, now))
    if result is Result.UNDECIDED:
        it = replace(it, sentence=f"{sentence} {_tally(it.calls)}")
    if runner.test and result is Result.PASSES:
        it = replace(it, remarks=(*it.remarks, "The command's other tests were not run."))
    return here.apply_to_newest(commands.AddVerification(it), progress)


def shown_command(runner: Runner) -> str:
    redactor = Redactor()
    redactor.note_environment(runner.variables)
    return shell_command(redactor.redact_command(list(runner.command)))


def deep_functions(run: Run) -> tuple[str, ...]:
    return tuple(sorted({it.name for it in run.functions if it.deep}))


def edited_files(before: Run, now: Run) -> list[str]:
    """Of those that both runs loaded."""
    differing = set(now.executed.differing) - set(before.executed.differing)
    return sorted(
        path
        for path, digest in before.digests.items()
        if now.digests.get(path, digest) != digest or path in differing
    )


def _project_folder(runner: Runner, here: Explorer) -> Path:
    """The explored folder, unless the command runs in another copy of the project."""
    source, checkout = Path(here.snapshot.source), checkout_around(runner.folder)
    is_near = runner.folder.is_relative_to(source) or source.is_relative_to(checkout)
    return source if source.is_absolute() and is_near and source.is_dir() else checkout


def _find_test(recording: Recording, id_: str) -> RecordedTest | None:
    """A run without values names no parameters, so the case that did worst stands for its test."""
    cases = (it for it in recording.tests if id_ in (it.id, without_parameters(it.id)))
    return min(cases, key=lambda it: _WORST_FIRST.index(it.outcome), default=None)


def _run_of(recording: Recording, test: RecordedTest | None, rdfs: Rdfs) -> Run | None:
    """With the calls of that test alone. None if nothing of the project ran in it."""
    if test:
        # A run is read for its failed tests, so that test stands as the only one.
        tests = [
            msgspec.structs.replace(it, outcome="failed" if it is test else "skipped")
            for it in recording.tests
        ]
        recording = msgspec.structs.replace(recording, tests=tests)
    content = msgspec.json.encode(recording)
    try:
        return read_run(
            content, NEW_RECORDING, rdfs, lambda it, _: it.decode(), lambda _: 0, is_passing=False
        )
    except UserError:
        return None


def _judge(
    recording: Recording, test: str, own: RecordedTest | None, before: Run | None, now: Run | None
) -> tuple[Result, str]:
    status = recording.exit_status
    failed = [it for it in recording.tests if it.outcome == "failed" and not it.is_tolerated]
    ending = f"ended with status {status}" if status >= 0 else f"was ended by signal {-status}"
    if test and own is None:
        why = "it was deselected or not collected" if recording.python else "no Python was recorded"
        return Result.NOT_RUN, f"{test} did not run: {why}. The command {ending}."
    if own and own.outcome == "skipped":
        if own.message:
            return Result.FAILS, _with_message(f"{test} still fails{_TOLERATED}", own.message)
        return Result.NOT_RUN, f"{test} has not passed: it was skipped."
    if own and own.outcome == "failed":
        how = _TOLERATED if own.is_tolerated else ""
        return Result.FAILS, _with_message(f"{test} still fails{how}", own.message)
    passes = f"{test} passes, but " if own else ""
    if failed:
        more = f", as do {counted(len(failed) - 1, 'more test')}" if failed[1:] else ""
        return Result.FAILS, _with_message(f"{passes}{failed[0].id} fails{more}", failed[0].message)
    if status != 0:
        failure = failure_of(now) if now and not own else None
        said = f"{passes}the command {ending}" if own else f"The command {ending}"
        message = failure.message if failure else own.message if own else ""
        return Result.FAILS, _with_message(said, message)
    if own:
        return Result.PASSES, f"{test} passes."
    if recording.tests and all(it.outcome != "passed" for it in recording.tests):
        return Result.NOT_RUN, "No test has passed: all were skipped."
    if now is None:
        return Result.NOT_RUN, "The command ended normally, but ran none of the project's code."
    if before and before.exit_status == 0:
        return Result.UNDECIDED, "The command ends normally, as it did before, which shows no fix."
    return Result.PASSES, "The command passes."


def _tally(calls: tuple[RecheckedCall, ...]) -> str:
    if not calls:
        return "There is no wrong call to compare, so judge by what it prints."
    same, missing = sum(it.is_same for it in calls), sum(it.now is None for it in calls)
    counts = {"changed": len(calls) - same - missing, "unchanged": same, "not found": missing}
    said = listed([f"{count} {word}" for word, count in counts.items() if count])
    return f"Judge by the calls that had gone wrong: {said}."


def _with_message(said: str, message: str) -> str:
    first = clipped(next(iter(message.splitlines()), ""), _LONGEST_MESSAGE)
    return f"{said}: {first.removesuffix('.')}." if first else f"{said}."


def _doubt(here: Explorer, before: Run, now: Run, rdfs: Rdfs) -> str:
    """Why a run that ends well shows no fix, if there is a reason."""
    if before.script and not (now.script or before.failed_test):
        return "The script that had failed did not run: this is another command."
    edited = edited_files(before, now)
    if not edited and now.script == before.script:
        doubt = ", so the failure may be flaky, or depend on something else"
        has_failed = before.exit_status != 0 or before.failed_test
        return f"{_UNEDITED}{doubt if has_failed else ''}."
    own = _own_code(before, now)
    if before.failed_test and any(_is_rewritten(here, it, rdfs) for it in own if it.path in edited):
        return "The test itself was edited, so it may no longer check the same."
    scripts = () if before.failed_test else [it.path for it in own]
    if all(is_test_path(it) or it in scripts for it in edited):
        return f"Only {'test code' if now.script == before.script else 'the script'} was edited."
    return ""


def _own_code(before: Run, now: Run) -> list[Vertex]:
    """The failed test with its fixtures, or else the script if it was edited."""
    if before.failed_test:
        roots = before.failed_test.roots
    elif now.script != before.script:
        roots = [at for at, it in enumerate(before.calls) if it.parent is None]
    else:
        roots = []
    return [it for at in roots if (it := before.vertex_of(at))]


def _is_rewritten(here: Explorer, vertex: Vertex, rdfs: Rdfs) -> bool:
    if vertex.id not in rdfs:
        return True
    new = rdfs[vertex.id]
    versions = (code_of(here, vertex) or [], snippet(new, rdfs.read(new.digest)))
    then, now = (_without_xfail([line for _, line in it]) for it in versions)
    return then != now


def _without_xfail(lines: list[str]) -> list[str]:
    """Taking that mark off is part of a fix."""
    kept, is_mark = [], False
    for line in lines:
        if _DECORATOR_OR_DEF.match(line):
            is_mark = _XFAIL.match(line) is not None
        if not is_mark:
            kept.append(line)
    return kept


def _remarks(before: Run, now: Run) -> tuple[str, ...]:
    """What a reader must know before believing a pass."""
    if before.failed_test is None:
        return ("The script itself was edited.",) if now.script != before.script else ()
    changed = sorted({it.path for it in _own_code(before, now)} & {*edited_files(before, now)})
    return (f"The test's own file, {changed[0]}, was edited.",) if changed else ()
