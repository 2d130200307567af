"""Combines the parts that a command's processes saved into one recording, and writes it.

The snapshots become a table of values. Changes are found in it before it is masked, so that a
changed password is seen. Calls are folded, and their short texts written, from the masked table.
"""

import gc
import gzip
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import msgspec
from msgspec.structs import replace

from core.atomic_write import replace_file
from core.errors import UserError
from core.recording.after_call import append_changed, is_within
from core.recording.format import (
    FORMAT,
    NOT_KEPT,
    VERSION,
    Call,
    Lines,
    RecordedTest,
    Recording,
    is_too_large,
    may_be_replaced,
    remark_about,
)
from core.recording.previews import Previewer
from core.recording.values import (
    LONGEST_PATH,
    MOST_VALUES,
    Value,
    ValueTable,
    reachable,
)
from core.redaction import Redactor
from graphlocator.trace import compact
from graphlocator.trace.attribution import Covered
from graphlocator.trace.compact import CallNode
from graphlocator.trace.own_changes import changes_between, own_changes
from graphlocator.trace.part_reader import PartReader
from graphlocator.trace.redact import redact_values
from graphlocator.trace.safe_classes import unmet_remarks
from graphlocator.trace.source_files import printable
from graphlocator.trace.summary import advise, summarize

_Afterwards = dict[CallNode, dict[str, int]]  # the inputs that a call changed, as it left them

_SELF_WIDTH, _ARGUMENT_WIDTH, _RESULT_WIDTH = 200, 300, 400  # characters
# Bytes. The app holds a whole run in memory, and an export holds several.
_ROOM_FOR_VALUES, _LARGEST_JSON, _LARGEST_FILE = 24_000_000, 64_000_000, 19_000_000

DISPLACED = (
    "Recording stopped early: a debugger or another tracer took its place, or the stack "
    "overflowed. Turn that tool off, or use Python 3.12 or newer."
)
THINNED = (
    "Of the functions that ran most often, only some calls were kept. "
    "Record one test alone, or raise --calls, to keep more."
)
SPARED = (
    "Among so many tests or subtests, a failed one keeps few of its calls, and not what "
    "they changed. `graphlocator debug` records it again in full, and --calls keeps more too."
)
_LIMITS = {
    "thinned": THINNED,
    "spared": SPARED,
    "full": "The run had more calls than a recording holds, so the others are only named.",
    "trimmed": "The run had more values than a recording holds, so their deepest parts were not "
    "kept. Record a smaller run to keep more.",
    "deep": "The values that --deep asks for were too many, so the later ones are kept in part.",
    "unsaved": "A process was killed, crashed or was still running, so its last calls are missing.",
    "displaced": DISPLACED,
    "fault": "The recorder failed on some calls, which are missing or incomplete.",
}


class Written(NamedTuple):
    summary: list[str]  # the lines to print
    test_ids: tuple[str, ...]  # of the recording's tests, in full and not masked
    redactor: Redactor  # which has learned the run's secrets


def write_recording(
    parts: Path,
    output: Path,
    command: list[str],
    status: int,
    root: Path,
    *,
    has_values: bool,
    keeps_parameters: bool,
    deep: tuple[str, ...] = (),
    subject: str = "",
) -> Written:
    """A test's parameters are values too. Without `keeps_parameters`, its id loses them.

    The calls of a fixture that several tests used go to the test `subject`, or else to the first.
    """
    gc.disable()  # nothing here is garbage, and looking for it would double the time
    try:
        read = PartReader(parts, command, subject)
        combiner = _Combiner(read, command, keeps_parameters)
        for recording in combiner.build_recordings(status, root, has_values):
            text = msgspec.json.encode(recording)
            content = gzip.compress(text, 3, mtime=0)
            is_small = len(text) <= _LARGEST_JSON and len(content) <= _LARGEST_FILE
            if is_small and len(recording.values) <= MOST_VALUES and not is_too_large(text):
                break
    finally:
        gc.enable()
    moved = []
    if not may_be_replaced(output):
        moved = [f"{output} was written during the run, and is left as it is."]
        output = output.with_name(f"{output.stem}-{os.urandom(4).hex()}.glrun")
    try:
        replace_file(output, content)
    except OSError as error:
        raise UserError(f"{output} cannot be written ({error.strerror}).") from error
    unmatched = [
        f"--deep {it} names no function of the project that ran."
        for it in deep
        if it not in read.deep_found
    ]
    unmatched += unmet_remarks(read.safe_classes) if has_values else []
    advice = advise(recording, read.sources.scripts, read.candidates)
    summary = [summarize(recording, output), *moved, *recording.limits, *unmatched, *advice]
    return Written(summary, tuple(read.attribution.tests), combiner.redactor)


class _Combiner:
    def __init__(self, read: PartReader, command: list[str], keeps_parameters: bool) -> None:
        self._read, self.sources, self._attribution = read, read.sources, read.attribution
        self.redactor = Redactor()
        self._command, self._keeps_parameters = command, keeps_parameters
        self._gaps = read.gaps
        self._messages: list[int] = []  # of the tests, in the masked table

    def build_recordings(self, status: int, root: Path, has_values: bool) -> Iterator[Recording]:
        """The first keeps most, and each further one half as much, for a file that is too large."""
        nodes = self._read.kept_calls()
        redactor = self.redactor
        table, afterwards = self._mask(nodes, redactor)
        distinct = compact.fold_repeats(nodes, table)
        previewer = Previewer(table.values)
        self._name_keys(table)
        bare = self._without_calls(status, root, has_values, redactor, previewer)
        kept, most, room = distinct, min(len(distinct), compact.MAX_CALLS), _ROOM_FOR_VALUES
        while True:
            kept = compact.drop_excess(kept, most)
            trimmed = compact.trim_values(table.values, kept, room)
            values, calls = self._finish_calls(kept, afterwards, trimmed, previewer)
            reached = {"full": len(kept) < len(distinct), "trimmed": trimmed is not table.values}
            reached |= dict.fromkeys(self._read.limits, True)
            limits = [text for name, text in _LIMITS.items() if reached.get(name)]
            yield self.sources.in_project_terms(
                replace(bare, values=values, calls=calls, limits=[*bare.limits, *limits])
            )
            if most <= 1:
                return
            most, room = most // 2, room // 2

    def _without_calls(
        self, status: int, root: Path, has_values: bool, redactor: Redactor, previewer: Previewer
    ) -> Recording:
        attribution = self._attribution
        # A key in the code may be a secret.
        names = {name for it in self.sources.functions for name in it.names} if has_values else ()
        harmless = {it for it in names if redactor.redact(it) == it}
        command, ids = self._command, list(attribution.tests)
        if not self._keeps_parameters:
            command, ids = _without_parameters(command, ids)
        tests = [
            RecordedTest(
                printable(redactor.redact(id_)),
                attribution.outcome_of(test),
                previewer.preview_error(message, _RESULT_WIDTH),
                _sorted(test.lines),
                attribution.is_tolerated(test),
                test.failed_subtest,
            )
            for test, id_, message in zip(
                attribution.tests.values(), ids, self._messages, strict=True
            )
        ]
        return Recording(
            format=FORMAT,
            version=VERSION,
            command=[printable(it) for it in redactor.redact_command(command)],
            exit_status=status,
            python=self._read.python,
            root=printable(root.as_posix()),
            has_values=has_values,
            files=[
                replace(it, text=it.text and redactor.redact(it.text, is_code=True))
                for it in self.sources.files
            ],
            functions=[
                replace(it, names=tuple(filter(harmless.__contains__, it.names)))
                for it in self.sources.functions
            ],
            calls=[],
            tests=tests,
            lines=_sorted(attribution.outside),
            import_lines=_sorted(self._read.imports),
            limits=[*attribution.remarks(tests), *self._remark_on_edits(root)],
        )

    def _find_changes(self, nodes: list[CallNode], values: list[Value]) -> _Afterwards:
        """Narrows each change from a whole input down to the parts that differ."""
        table, afterwards = ValueTable(values), {}
        for node in nodes:
            if wholes := node.call.changes:
                afterwards[node] = {it.path: it.after for it in wholes if it.after is not None}
                changes = [change for it in wholes for change in changes_between(table, it)]
                node.call = replace(node.call, changes=changes)
            if gaps := self._gaps.get(node):
                changes, is_all = own_changes(table, node.call, wholes, gaps)
                is_cut = node.call.changes_cut or not is_all
                node.call = replace(
                    node.call,
                    changes=changes,
                    changes_cut=is_cut,
                    partial=node.call.partial or is_cut,
                )
                gaps += wholes  # for masking, since `afterwards` will not have them
        # Only now, since the table compares no values that are added to it.
        for node in filter(self._gaps.__contains__, nodes):
            afterwards[node] = _as_left_by(node.call, values)
        return afterwards

    def _mask(self, nodes: list[CallNode], redactor: Redactor) -> tuple[ValueTable, _Afterwards]:
        """Moves the calls, the inputs afterwards and the tests' messages to a masked table."""
        values, messages = self._read.take_values()
        afterwards = self._find_changes(nodes, values)
        redactor.note_environment(os.environ)
        redactor.redact_command(self._command)
        for file in self.sources.files:
            redactor.redact(file.text or "", is_code=True)
        # The inputs afterwards and the messages go through as calls, to be masked in the same way.
        names = [*(it.name for it in self.sources.functions), ""]
        calls = [it.call for it in nodes]
        calls += [
            Call(it.call.function, inputs=it.call.inputs | afterwards[it]) for it in afterwards
        ]
        calls += [Call(len(names) - 1, error=message) for message in messages]
        # A change may come from an input at a suspension, whose tree tells which parts are secrets.
        calls += [
            Call(node.call.function, inputs=node.call.inputs | {gap.path: side})
            for node in nodes
            if node.call.changes
            for gap in self._gaps.get(node, ())
            for side in (gap.before, gap.after)
            if side is not None
        ]
        values, calls = redact_values(values, calls, names, redactor)
        table, masked = ValueTable(values), iter(calls)
        for node in nodes:
            node.call = next(masked)
            changes = [it for it in node.call.changes if len(it.path) <= LONGEST_PATH]
            if len(changes) < len(node.call.changes):
                node.call = replace(node.call, changes=changes, partial=True)
        for node, named in afterwards.items():
            inputs = next(masked).inputs
            afterwards[node] = {name: inputs[name] for name in named}
            if not all(table.is_whole(inputs[name]) for name in named):
                node.call = replace(node.call, partial=True)
        self._messages = [cast(int, next(masked).error) for _ in messages]
        return table, afterwards

    def _name_keys(self, table: ValueTable) -> None:
        """Adds to a function's names its constants that label some part. Others may be secrets."""
        labels = {label for it in {value.labels for value in table.values} for label in it}
        functions = self.sources.functions
        for at, constants in self._read.keys.items():
            if keys := {it for it in constants if f"[{it!r}]" in labels or f".{it}" in labels}:
                names = tuple(sorted({*functions[at].names, *map(printable, keys)}))
                functions[at] = replace(functions[at], names=names)

    def _finish_calls(
        self,
        nodes: list[CallNode],
        afterwards: _Afterwards,
        table: Sequence[Value],
        previewer: Previewer,
    ) -> tuple[list[Value], list[Call]]:
        """The calls with their short texts, and a table of only what they hold."""
        indexes: dict[CallNode | None, int] = {node: index for index, node in enumerate(nodes)}
        used = [frozenset(it.names) for it in self.sources.functions]
        values, places = reachable(table, (it for node in nodes for it in node.call.values))
        calls = []
        for node in nodes:
            call = _with_texts(
                node.call, afterwards.get(node, {}), previewer, used[node.call.function]
            )
            if more := self._read.unkept_yields.get(node):
                call.yielded.append(f"… {more:,} more")
            parent, left_out = indexes.get(node.parent), sorted(node.left_out)
            makers = sorted({indexes.get(it, NOT_KEPT) for it in node.generated_by})
            call = replace(
                call, parent=parent, repeats=node.repeats, left_out=left_out, generated_by=makers
            )
            calls.append(call.with_values(places))
        return values, calls

    def _remark_on_edits(self, root: Path) -> list[str]:
        paths = (Path(it) for it in self.sources.edited)
        names = [(it.relative_to(root) if it.is_relative_to(root) else it) for it in paths]
        return remark_about(
            [printable(it.as_posix()) for it in names],
            "was edited during the run",
            "files were edited during the run",
        )


def _without_parameters(command: list[str], ids: list[str]) -> tuple[list[str], list[str]]:
    """The command may name a case by its id, or within an expression, as for `-k`."""
    from core.debugging.failure_report import without_parameters  # slow to load

    words, bare = [*map(without_parameters, command)], [*map(without_parameters, ids)]
    for parameters in filter(None, map(str.removeprefix, ids, bare)):
        words = [it.replace(parameters, "") for it in words]
    return words, bare


def _as_left_by(call: Call, values: list[Value]) -> dict[str, int]:
    """The inputs that it changed, with its own changes alone. They are added to `values`."""
    return {
        name: append_changed(values, value, name, inside)
        for name, value in (call.globals | call.closure | call.inputs).items()
        if (inside := [it for it in call.changes if is_within(it.path, name)])
    }


def _with_texts(
    call: Call, after: dict[str, int], previewer: Previewer, used: frozenset[str]
) -> Call:
    preview, changed = previewer.preview, {}
    for name in after:
        inner = (f"{name}.", f"{name}[")
        changes = [it for it in call.changes if it.path == name or it.path.startswith(inner)]
        if changes and name in call.inputs:
            changed[name] = previewer.preview_change(after[name], name, changes, _RESULT_WIDTH)
    return replace(
        call,
        arguments={
            name: preview(it, _SELF_WIDTH if name == "self" else _ARGUMENT_WIDTH, used)
            for name, it in call.inputs.items()
        },
        returned=None if call.result is None else preview(call.result, _RESULT_WIDTH, used),
        yielded=[preview(it, _ARGUMENT_WIDTH) for it in call.yields],
        raised=None if call.error is None else previewer.preview_error(call.error, _RESULT_WIDTH),
        changed=changed,
    )


def _sorted(covered: Covered) -> Lines:
    return {file: sorted(lines) for file, lines in sorted(covered.items()) if lines}
