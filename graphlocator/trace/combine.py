"""Combines the parts that a command's processes saved into one recording, and writes it."""

import gc
import gzip
import marshal
import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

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
from core.recording.values import PartChange, ValueTable
from core.text import counted
from graphlocator.trace import compact
from graphlocator.trace.compact import CallNode
from graphlocator.trace.redact import Redactor, Secrecy, secrecy_of
from graphlocator.trace.source_files import LoadedTexts, SourceFiles, printable, read_loaded_texts
from graphlocator.trace.value_table import TableBuilder
from graphlocator.trace.value_text import (
    ARGUMENT_WIDTH,
    RESULT_WIDTH,
    SELF_WIDTH,
    Names,
    ValueFormatter,
    differs,
    format_change,
    is_clean_exit,
)

if TYPE_CHECKING:
    from graphlocator.trace.python.part_file import CallKey, Part, PartCall, PartLines, PartTest

_Covered = defaultdict[int, set[int]]
_Outcome = Literal["passed", "failed", "skipped"]

_LIMITS = {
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
    recorded_as: int | None  # its index in the recording; None for a lambda and the like
    used_names: Names  # the attributes and globals in its code


def write_recording(
    parts: Path, output: Path, command: list[str], status: int, root: Path, *, has_values: bool
) -> list[str]:
    """Returns the lines of the summary to print."""
    gc.disable()  # nothing here is garbage, and looking for it would double the time
    try:
        combiner = _combine(parts, command)
        recording = combiner.build_recording(status, root, has_values)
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
    return [_summary(recording, output), *moved, *recording.limits, *_advice(recording, combiner)]


def _combine(folder: Path, command: list[str]) -> "_Combiner":
    # Their names put them in the order of their start, and a fork after its parent.
    files = sorted(folder.glob("*.part"), key=lambda it: it.stem)
    redactor = Redactor()
    redactor.note_environment(os.environ)
    redactor.redact_command(command)
    redactor.activate_secrets()
    loaded = read_loaded_texts(folder)
    combiner = _Combiner(files, loaded, command, redactor)
    if redactor.activate_secrets():  # a secret may have been formatted before it was known as one
        del combiner
        combiner = _Combiner(files, loaded, command, redactor)
    return combiner


class _Combiner:
    def __init__(
        self, parts: list[Path], loaded: LoadedTexts, command: list[str], redactor: Redactor
    ) -> None:
        self.sources = SourceFiles(redactor, loaded)
        self.python = ""
        self.candidates: set[str] = set()  # for --include
        self._command = command
        self._redactor = redactor
        self._formatter = ValueFormatter(redactor)
        self._table = TableBuilder()
        self._limits: set[str] = set()
        self._nodes: dict[CallKey | None, CallNode] = {}
        self._tests: dict[str, int] = {}
        self._outcomes: dict[int, tuple[_Outcome, str]] = {}
        self._lines: defaultdict[int | None, _Covered] = defaultdict(lambda: defaultdict(set))
        self._imports: _Covered = defaultdict(set)
        for file in parts:
            self._add_part(marshal.loads(file.read_bytes()))

    def build_recording(self, status: int, root: Path, has_values: bool) -> Recording:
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
        indexes: dict[CallNode | None, int] = {node: index for index, node in enumerate(kept)}
        table = ValueTable(self._table.values)
        return Recording(
            format=FORMAT,
            version=VERSION,
            command=[printable(it) for it in self._redactor.redact_command(self._command)],
            exit_status=status,
            python=self.python,
            root=printable(root.as_posix()),
            has_values=has_values,
            files=self.sources.files,
            functions=self.sources.functions,
            values=self._table.values,
            calls=[
                replace(
                    it.call,
                    changes=[
                        change
                        for whole in it.call.changes
                        for change in table.changes(whole.before, whole.after, whole.path)
                    ],
                    parent=indexes.get(it.parent),
                    repeats=it.repeats,
                    left_out=sorted(it.left_out),
                )
                for it in kept
            ],
            tests=[
                RecordedTest(
                    printable(self._redactor.redact(id_)),
                    *self._outcomes[at],
                    _sorted(self._lines[at]),
                )
                for id_, at in self._tests.items()
            ],
            lines=_sorted(self._lines[None]),
            import_lines=_sorted(self._imports),
            limits=[
                *self._remark_on_edits(root),
                *(_LIMITS[name] for name in _LIMITS if name in limits),
            ],
        )

    def _remark_on_edits(self, root: Path) -> list[str]:
        paths = (Path(it) for it in self.sources.edited)
        names = [(it.relative_to(root) if it.is_relative_to(root) else it) for it in paths]
        return remark_about(
            [printable(it.as_posix()) for it in names],
            "was edited during the run",
            "files were edited during the run",
        )

    def _only_starts_a_worker(self, node: CallNode) -> bool:
        """Whether it is an idle `python -c`, such as pytest-xdist starts its workers with."""
        if node.parent or node.children or node.left_out or node.call.test is not None:
            return False
        file = self.sources.files[self.sources.functions[node.call.function].file]
        return file.path == "<string>" and not node.call.raised and "-c" not in self._command

    def _add_part(self, part: "Part") -> None:
        self.python = self.python or part["python"]
        self.candidates.update(part["candidates"])
        self._limits.update(part["limits"], () if part["complete"] else ["unsaved"])
        text = part["script_text"]
        if text is None and part["script"] == "<string>" and "-c" in self._command[:-1]:
            text = self._command[self._command.index("-c") + 1]
        functions = []
        for it in part["functions"]:
            file = self.sources.add_file(it["path"], it["path"] == part["script"], text)
            index = (
                None if it["inline"] else self.sources.add_function(file, it["name"], it["line"])
            )
            functions.append(_Function(file, it["name"], index, it["used_names"]))

        def cover(covered: _Covered, lines: "PartLines") -> None:
            for function, numbers in lines.items():
                covered[functions[function].file].update(it for it in numbers if it)

        cover(self._imports, part["imports"])
        for saved in part["tests"]:
            test = self._add_test(saved) if saved["id"] else None
            cover(self._lines[test], saved["lines"])
            if saved["thinned"]:
                self._limits.add("thinned")
            for call in saved["calls"]:
                self._add_call(call, functions, test, part["endings"].get(call["key"]))

    def _add_test(self, saved: "PartTest") -> int:
        index = self._tests.setdefault(saved["id"], len(self._tests))
        outcome, message = (
            saved["outcome"],
            printable(self._formatter.format_error(saved["message"])),
        )
        if outcome == "unfinished":
            outcome, message = "failed", "The run ended during this test."
        if index not in self._outcomes or (outcome == "failed" != self._outcomes[index][0]):
            self._outcomes[index] = (cast(_Outcome, outcome), message)
        return index

    def _add_call(
        self, saved: "PartCall", functions: list[_Function], test: int | None, ended: str | None
    ) -> None:
        left_out = {
            index for it in saved["left_out"] if (index := functions[it].recorded_as) is not None
        }
        if saved["key"] in self._nodes:  # it was under way when its process forked
            self._nodes[saved["key"]].left_out |= left_out
            return
        parent = self._nodes.get(saved["parent"])
        call = self._build_call(
            saved, functions[saved["function"]], parent is not None, test, ended
        )
        node = self._nodes[saved["key"]] = CallNode(call, parent, left_out)
        if parent is not None:
            parent.children.append(node)

    def _build_call(
        self,
        saved: "PartCall",
        function: _Function,
        has_parent: bool,
        test: int | None,
        ended: str | None,
    ) -> Call:
        """Turns the snapshots into redacted texts."""
        formatter, index, used = self._formatter, function.recorded_as, function.used_names
        assert index is not None
        before, after = saved["arguments"], saved["changed"] or {}
        returned, raised = saved["returned"], saved["raised"]
        if saved["late"]:
            before = {it: before[it] for it in before if not self.sources.may_assign(index, it)}
        if function.name.endswith(">"):
            if returned or (raised and is_clean_exit(raised)):
                ended, raised = "normally", None
            returned = None  # a module returns nothing to judge
        secrecy = secrecy_of(function.name.rpartition(".")[2])
        # In `put("password", value)`, one argument says that the other is a secret.
        named = [secrecy_of(it) for it in before.values() if type(it) is str and it.isidentifier()]
        if Secrecy.CERTAIN in named:
            secrecy = Secrecy.CERTAIN

        def secrecy_for(parameter: str) -> Secrecy:
            is_value = parameter in ("value", "val", "default")
            return max(secrecy_of(parameter), secrecy if is_value else Secrecy.NONE)

        yielded = [formatter.format(it, ARGUMENT_WIDTH, secrecy) for it in saved["yielded"]]
        if more := saved["yield_count"] - len(yielded):
            yielded.append(f"… {more:,} more")
        lines, add = saved["lines"], self._table.add
        return Call(
            function=index,
            line=saved["line"] if has_parent else None,
            arguments={
                it: formatter.format(
                    before[it],
                    SELF_WIDTH if it == "self" else ARGUMENT_WIDTH,
                    secrecy_for(it),
                    used,
                )
                for it in before
            },
            returned=formatter.format(returned[0], RESULT_WIDTH, secrecy, used)
            if returned
            else None,
            yielded=yielded,
            raised=printable(formatter.format_error(raised)) if raised else None,
            changed={
                it: format_change(formatter, before[it], after[it], secrecy_for(it))
                for it in after
                if it in before and differs(before[it], after[it])
            },
            lines=[it for it in sorted(lines, key=lines.__getitem__) if it],
            test=test,
            late=saved["late"],
            ended=ended,
            inputs={it: add(before[it]) for it in before},
            result=add(returned[0]) if returned else None,
            yields=[add(it) for it in saved["yielded"]],
            error=add(raised) if raised else None,
            changes=[
                PartChange(it, add(before[it]), add(after[it])) for it in after if it in before
            ],
        )


def _sorted(covered: _Covered) -> Lines:
    return {file: sorted(lines) for file, lines in sorted(covered.items()) if lines}


def _summary(recording: Recording, output: Path) -> str:
    summary = f"Recorded {counted(len(recording.calls), 'call')}"
    if recording.tests:
        failed = sum(it.outcome == "failed" for it in recording.tests)
        summary += f" and {counted(len(recording.tests), 'test')} ({failed:,} failed)"
    summary += f" in {output}."
    if recording.has_values and recording.calls:
        summary += " It holds values from the run: look before you share it."
    return summary


def _advice(recording: Recording, combiner: _Combiner) -> list[str]:
    if not combiner.python:
        return [
            "No Python was recorded. It must be 3.8 or newer, keep PYTHONPATH, "
            "and run without -I, -E or -S, which switch the recorder off."
        ]
    covered = [recording.lines, *(it.lines for it in recording.tests)]
    files = {file for lines in covered for file in lines}
    files |= {recording.functions[it.function].file for it in recording.calls}
    if files - combiner.sources.scripts:
        return []
    flags = " or ".join(f"--include {it}" for it in sorted(combiner.candidates)[:5])
    return [
        "No call beyond the script's own was recorded. If the code at fault lies elsewhere, "
        f"run this in its folder, or add {flags or '--include PACKAGE'}."
    ]
