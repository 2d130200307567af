"""Reads the processes' parts, and lists their calls, tests and lines as one recording."""

import gc
import gzip
import marshal
import os
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from core.atomic_write import replace_file
from core.errors import UserError
from core.recording.format import (
    FORMAT,
    VERSION,
    Call,
    Lines,
    RecordedTest,
    Recording,
    may_be_replaced,
    remark_about,
)
from graphlocator.trace import compact
from graphlocator.trace.compact import CallNode
from graphlocator.trace.redact import Redactor, Secrecy, secrecy_of
from graphlocator.trace.source_files import Loaded, SourceFiles, loaded_texts, printable
from graphlocator.trace.value_text import (
    ARGUMENT,
    RECEIVER,
    RESULT,
    Names,
    ValueFormatter,
    differs,
    format_change,
    is_clean_exit,
)

_Covered = defaultdict[int, set[int]]
_Outcome = Literal["passed", "failed", "skipped"]

LIMITS = {
    "thinned": "Of the functions that ran most often, only some calls were kept. "
    "Record one test alone, or raise --calls, to keep more.",
    "full": "The run had more calls than a recording holds, so the others are only named.",
    "unsaved": "A process was killed, crashed or was still running, so its last calls are missing.",
    "displaced": "Recording stopped early: coverage.py or a debugger took its place, or the stack "
    "overflowed. Turn that tool off, as with --no-cov, or use Python 3.12 or newer.",
    "fault": "The recorder failed on some calls, which are missing or incomplete.",
}


class _Function(NamedTuple):
    file: int
    name: str
    place: int | None  # in the recording, which lists no lambdas, comprehensions or class bodies
    names: Names  # of the attributes and globals in its code


def join(folder: Path, command: list[str]) -> "Joined":
    # Their names put them in the order of their start, and a fork after its parent.
    files = sorted(folder.glob("*.part"), key=lambda it: it.stem)
    masker = Redactor()
    masker.meet_environment(os.environ)
    masker.command(command)
    masker.learn()
    loaded = loaded_texts(folder)
    joined = Joined(files, loaded, command, masker)
    if masker.learn():  # a secret may have been written before its name was seen
        del joined
        joined = Joined(files, loaded, command, masker)
    return joined


class Joined:
    def __init__(
        self, parts: list[Path], loaded: Loaded, command: list[str], masker: Redactor
    ) -> None:
        self.sources = SourceFiles(masker, loaded)
        self.python = ""
        self.candidates: set[str] = set()  # for --include
        self._command = command
        self._masker = masker
        self._texts = ValueFormatter(masker)
        self._limits: set[str] = set()
        self._nodes: dict[tuple[int, int], CallNode] = {}
        self._tests: dict[str, int] = {}
        self._outcomes: dict[int, tuple[_Outcome, str]] = {}
        self._lines: defaultdict[int | None, _Covered] = defaultdict(lambda: defaultdict(set))
        self._imports: _Covered = defaultdict(set)
        for file in parts:
            self._add(marshal.loads(file.read_bytes()))

    def recording(self, status: int, root: Path, has_values: bool) -> Recording:
        # A forked process saves a test's calls before the test is known to have passed.
        nodes = [
            it
            for it in self._nodes.values()
            if it.call.test is None or self._outcomes[it.call.test][0] == "failed"
            if not self._only_starts_a_worker(it)
        ]
        distinct = compact.fold_repeats(nodes)
        kept = compact.drop_excess(distinct)
        limits = self._limits | ({"full"} if len(kept) < len(distinct) else set())
        places: dict[CallNode | None, int] = {node: place for place, node in enumerate(kept)}
        return Recording(
            format=FORMAT,
            version=VERSION,
            command=[printable(it) for it in self._masker.command(self._command)],
            exit_status=status,
            python=self.python,
            root=printable(root.as_posix()),
            has_values=has_values,
            files=self.sources.files,
            functions=self.sources.functions,
            calls=[
                replace(
                    it.call,
                    parent=places.get(it.parent),
                    repeats=it.repeats,
                    left_out=sorted(it.left_out),
                )
                for it in kept
            ],
            tests=[
                RecordedTest(
                    printable(self._masker.text(id_)), *self._outcomes[at], _sorted(self._lines[at])
                )
                for id_, at in self._tests.items()
            ],
            lines=_sorted(self._lines[None]),
            import_lines=_sorted(self._imports),
            limits=[*self._edits(root), *(LIMITS[name] for name in LIMITS if name in limits)],
        )

    def _edits(self, root: Path) -> list[str]:
        paths = (Path(it) for it in self.sources.edited)
        names = [(it.relative_to(root) if it.is_relative_to(root) else it) for it in paths]
        return remark_about(
            [printable(it.as_posix()) for it in names],
            "was edited during the run",
            "files were edited during the run",
        )

    def _only_starts_a_worker(self, node: CallNode) -> bool:
        """As the `python -c` of pytest-xdist does."""
        if node.parent or node.children or node.left_out or node.call.test is not None:
            return False
        file = self.sources.files[self.sources.functions[node.call.function].file]
        return file.path == "<string>" and not node.call.raised and "-c" not in self._command

    def _add(self, part: dict[str, Any]) -> None:
        self.python = self.python or part["python"]
        self.candidates.update(part["candidates"])
        self._limits.update(part["limits"], () if part["complete"] else ["unsaved"])
        text = part["script_text"]
        if text is None and part["script"] == "<string>" and "-c" in self._command[:-1]:
            text = self._command[self._command.index("-c") + 1]
        described = []
        for path, name, line, inline, names in part["functions"]:
            file = self.sources.file(path, path == part["script"], text)
            place = None if inline else self.sources.function(file, name, line)
            described.append(_Function(file, name, place, names))

        def cover(covered: _Covered, lines: dict[int, list[int]]) -> None:
            for function, numbers in lines.items():
                covered[described[function].file].update(it for it in numbers if it)

        cover(self._imports, part["imports"])
        for id_, outcome, message, thinned, lines, calls in part["tests"]:
            test = self._test(id_, outcome, message) if id_ else None
            cover(self._lines[test], lines)
            self._limits.update(["thinned"] * thinned)
            for row in calls:
                self._add_call(row, described, test, part["endings"].get(row[0]))

    def _test(self, id_: str, outcome: Any, message: object) -> int:
        place = self._tests.setdefault(id_, len(self._tests))
        said = printable(self._texts.of_error(message))
        if outcome == "unfinished":
            outcome, said = "failed", "The run ended during this test."
        if place not in self._outcomes or (outcome == "failed" != self._outcomes[place][0]):
            self._outcomes[place] = (outcome, said)
        return place

    def _add_call(
        self, row: tuple[Any, ...], described: list[_Function], test: int | None, ended: str | None
    ) -> None:
        key, above, own, line, before, after, returned, yields, raised, lines, dropped, late = row
        sources, texts = self.sources, self._texts
        left_out = {place for it in dropped if (place := described[it].place) is not None}
        if key in self._nodes:  # it was under way when its process forked
            self._nodes[key].left_out |= left_out
            return
        _, name, function, used = described[own]
        assert function is not None
        if late:
            before = {it: before[it] for it in before if not sources.may_assign(function, it)}
        secrecy = secrecy_of(name.rpartition(".")[2])
        if name.endswith(">"):
            if returned or (raised and is_clean_exit(raised)):
                ended, raised = "normally", None
            returned = None  # a module returns nothing to judge
        # In `put("password", value)`, one argument names the other.
        named = [secrecy_of(it) for it in before.values() if type(it) is str and it.isidentifier()]
        beside = Secrecy.CERTAIN if Secrecy.CERTAIN in named else Secrecy.NONE
        result = max(secrecy, beside)

        def secrecy_for(parameter: str) -> Secrecy:
            is_value = parameter in ("value", "val", "default")
            return max(secrecy_of(parameter), result if is_value else Secrecy.NONE)

        yielded = [texts.of(it, ARGUMENT, result) for it in yields[0]]
        if more := yields[1] - len(yielded):
            yielded.append(f"… {more:,} more")
        parent = self._nodes.get(above)
        call = Call(
            function=function,
            line=line if parent else None,
            arguments={
                it: texts.of(
                    before[it], RECEIVER if it == "self" else ARGUMENT, secrecy_for(it), used
                )
                for it in before
            },
            returned=texts.of(returned[0], RESULT, result, used) if returned else None,
            yielded=yielded,
            raised=printable(texts.of_error(raised)) if raised else None,
            changed={
                it: format_change(texts, before[it], after[it], secrecy_for(it))
                for it in after or ()
                if it in before and differs(before[it], after[it])
            },
            lines=[it for it in sorted(lines, key=lines.get) if it],
            test=test,
            late=late,
            ended=ended,
        )
        node = self._nodes[key] = CallNode(call, parent, left_out)
        if parent is not None:
            parent.children.append(node)


def _sorted(covered: _Covered) -> Lines:
    return {file: sorted(lines) for file, lines in sorted(covered.items()) if lines}


def write_recording(
    parts: Path, output: Path, command: list[str], status: int, root: Path, *, has_values: bool
) -> list[str]:
    """Gives the lines to tell the person."""
    gc.disable()  # nothing here is garbage, and looking for it would double the time
    try:
        joined = join(parts, command)
        recording = joined.recording(status, root, has_values)
    finally:
        gc.enable()
    moved = []
    if not may_be_replaced(output):
        moved = [f"{output} was written during the run, and is left as it is."]
        output = output.with_name(f"{output.stem}-{os.urandom(4).hex()}.glrun")
    try:
        replace_file(output, gzip.compress(msgspec.json.encode(recording), 3, mtime=0))
    except OSError as error:
        raise UserError(f"{output} cannot be written ({error.strerror}).") from error
    return [_summary(recording, output), *moved, *recording.limits, *_advice(recording, joined)]


def _summary(recording: Recording, output: Path) -> str:
    calls = len(recording.calls)
    said = f"Recorded {calls:,} call{'s' * (calls != 1)}"
    if tests := len(recording.tests):
        failed = sum(it.outcome == "failed" for it in recording.tests)
        said += f" and {tests:,} test{'s' * (tests != 1)} ({failed:,} failed)"
    data = " It holds values from the run: look before you share it." * recording.has_values
    return f"{said} in {output}.{data * bool(calls)}"


def _advice(recording: Recording, joined: Joined) -> list[str]:
    if not joined.python:
        return [
            "No Python was recorded. It must be 3.8 or newer, keep PYTHONPATH, "
            "and run without -I, -E or -S, which switch the recorder off."
        ]
    covered = [recording.lines, *(it.lines for it in recording.tests)]
    files = {file for lines in covered for file in lines}
    files |= {recording.functions[it.function].file for it in recording.calls}
    if files - joined.sources.scripts:
        return []
    flags = " or ".join(f"--include {it}" for it in sorted(joined.candidates)[:5])
    return [
        "No call beyond the script's own was recorded. If the code at fault lies elsewhere, "
        f"run this in its folder, or add {flags or '--include PACKAGE'}."
    ]
