"""Combines the parts that a command's processes saved into one recording, and writes it.

The snapshots become a table of values. Changes are found in it before it is masked, so that a
changed password is seen. Calls are folded, and their short texts written, from the masked table.
"""

import gc
import gzip
import marshal
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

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
    LineStep,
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
    PartChange,
    Value,
    ValueTable,
    reachable,
)
from core.redaction import Redactor
from graphlocator.trace import compact
from graphlocator.trace.assertion_sides import Callee, read_assertion
from graphlocator.trace.compact import CallNode
from graphlocator.trace.own_changes import changes_between, own_changes
from graphlocator.trace.redact import redact_values
from graphlocator.trace.safe_classes import unmet_remarks
from graphlocator.trace.source_files import SourceFiles, printable, read_loaded_texts
from graphlocator.trace.summary import advise, summarize
from graphlocator.trace.value_table import TableBuilder

if TYPE_CHECKING:
    from graphlocator.trace.python.part_file import CallKey, Part, PartCall, PartLines, PartTest

_Covered = defaultdict[int, set[int]]
_Afterwards = dict[CallNode, dict[str, int]]  # the inputs that a call changed, as it left them
_Outcome = Literal["passed", "failed", "skipped"]

_SELF_WIDTH, _ARGUMENT_WIDTH, _RESULT_WIDTH = 200, 300, 400  # characters
# Bytes. The app holds a whole run in memory, and an export holds several.
_ROOM_FOR_VALUES, _LARGEST_JSON, _LARGEST_FILE = 24_000_000, 64_000_000, 19_000_000

DISPLACED = (
    "Recording stopped early: coverage.py or a debugger took its place, or the stack "
    "overflowed. Turn that tool off, as with --no-cov, or use Python 3.12 or newer."
)
_LIMITS = {
    "thinned": "Of the functions that ran most often, only some calls were kept. "
    "Record one test alone, or raise --calls, to keep more.",
    "full": "The run had more calls than a recording holds, so the others are only named.",
    "trimmed": "The run had more values than a recording holds, so their deepest parts were not "
    "kept. Record a smaller run to keep more.",
    "deep": "The values that --deep asks for were too many, so the later ones are kept in part.",
    "unsaved": "A process was killed, crashed or was still running, so its last calls are missing.",
    "displaced": DISPLACED,
    "fault": "The recorder failed on some calls, which are missing or incomplete.",
}


class _Function(NamedTuple):
    file: int
    name: str
    recorded_as: int | None  # its index in the recording; None for a lambda and the like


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
) -> Written:
    """A test's parameters are values too. Without `keeps_parameters`, its id loses them."""
    gc.disable()  # nothing here is garbage, and looking for it would double the time
    try:
        combiner = _Combiner(parts, command, keeps_parameters)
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
        if it not in combiner.deep_found
    ]
    unmatched += unmet_remarks(combiner.safe_classes) if has_values else []
    advice = advise(recording, combiner.sources.scripts, combiner.candidates)
    summary = [summarize(recording, output), *moved, *recording.limits, *unmatched, *advice]
    return Written(summary, tuple(combiner.tests), combiner.redactor)


class _Combiner:
    def __init__(self, folder: Path, command: list[str], keeps_parameters: bool) -> None:
        self.sources = SourceFiles(read_loaded_texts(folder))
        self.python = ""
        self.candidates: set[str] = set()  # for --include
        self.deep_found: set[str] = set()
        self.safe_classes: dict[str, bool] = {}  # whether any process met each
        self.redactor = Redactor()
        self._command, self._keeps_parameters = command, keeps_parameters
        self._keeps_passed = False
        self._keys: dict[int, frozenset[str]] = {}  # the constant texts in each function
        self._table = TableBuilder()
        self._limits: set[str] = set()
        self._nodes: dict[CallKey | None, CallNode] = {}
        self._unkept_yields: dict[CallNode, int] = {}
        self._makers: list[tuple[CallKey, CallKey | None]] = []  # a call, and one that it names
        self._gaps: dict[CallNode, list[PartChange]] = {}  # each is of a whole input
        self.tests: dict[str, int] = {}
        self._outcomes: dict[int, tuple[_Outcome, int]] = {}  # with the message's value
        self._lines: defaultdict[int | None, _Covered] = defaultdict(lambda: defaultdict(set))
        self._imports: _Covered = defaultdict(set)
        # Their names put them in the order of their start, and a fork after its parent.
        for file in sorted(folder.glob("*.part"), key=lambda it: it.stem):
            self._add_part(marshal.loads(file.read_bytes()))
        for key, maker in self._makers:
            self._nodes[key].generated_by.add(self._nodes.get(maker))

    def build_recordings(self, status: int, root: Path, has_values: bool) -> Iterator[Recording]:
        """The first keeps most, and each further one half as much, for a file that is too large."""
        # A forked process saves a test's calls before the test is known to have passed.
        nodes = [
            it
            for it in self._nodes.values()
            if self._keeps_passed
            or it.call.test is None
            or self._outcomes[it.call.test][0] == "failed"
            if not self._only_starts_a_worker(it)
        ]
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
            limits = [
                text for name, text in _LIMITS.items() if reached.get(name) or name in self._limits
            ]
            yield self.sources.in_project_terms(
                replace(bare, values=values, calls=calls, limits=[*bare.limits, *limits])
            )
            if most <= 1:
                return
            most, room = most // 2, room // 2

    def _without_calls(
        self, status: int, root: Path, has_values: bool, redactor: Redactor, previewer: Previewer
    ) -> Recording:
        # A key in the code may be a secret.
        names = {name for it in self.sources.functions for name in it.names} if has_values else ()
        harmless = {it for it in names if redactor.redact(it) == it}
        command, ids = self._command, list(self.tests)
        if not self._keeps_parameters:
            command, ids = _without_parameters(command, ids)
        return Recording(
            format=FORMAT,
            version=VERSION,
            command=[printable(it) for it in redactor.redact_command(command)],
            exit_status=status,
            python=self.python,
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
            tests=[
                RecordedTest(
                    printable(redactor.redact(id_)),
                    self._outcomes[at][0],
                    previewer.preview_error(self._outcomes[at][1], _RESULT_WIDTH),
                    _sorted(self._lines[at]),
                )
                for at, id_ in enumerate(ids)
            ],
            lines=_sorted(self._lines[None]),
            import_lines=_sorted(self._imports),
            limits=self._remark_on_edits(root),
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
        values, self._table = self._table.values, TableBuilder()  # which frees the snapshots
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
        calls += [Call(len(names) - 1, error=message) for _, message in self._outcomes.values()]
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
        for test, (outcome, _) in self._outcomes.items():
            self._outcomes[test] = (outcome, cast(int, next(masked).error))
        return table, afterwards

    def _name_keys(self, table: ValueTable) -> None:
        """Adds to a function's names its constants that label some part. Others may be secrets."""
        labels = {label for it in {value.labels for value in table.values} for label in it}
        functions = self.sources.functions
        for at, constants in self._keys.items():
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
            if more := self._unkept_yields.get(node):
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

    def _only_starts_a_worker(self, node: CallNode) -> bool:
        """Whether it is an idle `python -c`, such as pytest-xdist starts its workers with."""
        if node.parent or node.children or node.left_out or node.call.test is not None:
            return False
        file = self.sources.files[self.sources.functions[node.call.function].file]
        return file.path == "<string>" and node.call.error is None and "-c" not in self._command

    def _add_part(self, part: "Part") -> None:
        self.python = self.python or part["python"]
        self._keeps_passed |= part["keeps_passed"]
        self.candidates.update(part["candidates"])
        self.deep_found.update(part["deep_found"])
        for name, is_met in part["safe_classes"].items():
            self.safe_classes[name] = is_met or self.safe_classes.get(name, False)
        self._limits.update(part["limits"], () if part["complete"] else ["unsaved"])
        text = part["script_text"]
        if text is None and part["script"] == "<string>" and "-c" in self._command[:-1]:
            text = self._command[self._command.index("-c") + 1]
        functions = []
        for it in part["functions"]:
            file = self.sources.add_file(it["path"], it["path"] == part["script"], text)
            index = (
                None
                if it["inline"]
                else self.sources.add_function(
                    file, it["name"], it["line"], it["used_names"], it["deep"], it["query"]
                )
            )
            functions.append(_Function(file, it["name"], index))
            if index is not None:
                self._keys[index] = it["keys"]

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
            self._add_assertions(saved["calls"], functions)

    def _add_assertions(self, calls: "list[PartCall]", functions: list[_Function]) -> None:
        callees: defaultdict[CallKey | None, list[Callee]] = defaultdict(list)
        asserting = {it["key"] for it in calls if it["assertion"]}
        for it in calls:
            if it["parent"] in asserting:
                name = functions[it["function"]].name.rpartition(".")[2]
                callees[it["parent"]].append(Callee(name, it))
        for it in calls:
            if saved := it["assertion"]:
                text = self.sources.text_of(functions[it["function"]].file)
                assertion = read_assertion(saved, text, callees[it["key"]], self._table)
                node = self._nodes[it["key"]]
                node.call = replace(node.call, assertion=assertion)

    def _add_test(self, saved: "PartTest") -> int:
        index = self.tests.setdefault(saved["id"], len(self.tests))
        outcome, message = saved["outcome"], saved["message"]
        if outcome == "unfinished":
            outcome, message = "failed", "The run ended during this test."
        if index not in self._outcomes or (outcome == "failed" != self._outcomes[index][0]):
            self._outcomes[index] = (cast(_Outcome, outcome), self._table.add(message))
        return index

    def _add_call(
        self, saved: "PartCall", functions: list[_Function], test: int | None, ended: str | None
    ) -> None:
        left_out = {
            index for it in saved["left_out"] if (index := functions[it].recorded_as) is not None
        }
        self._makers += [(saved["key"], it) for it in saved["generated_by"]]
        if saved["key"] in self._nodes:  # it was under way when its process forked
            self._nodes[saved["key"]].left_out |= left_out
            return
        parent = self._nodes.get(saved["parent"])
        call = self._build_call(
            saved, functions[saved["function"]], parent is not None, test, ended
        )
        node = self._nodes[saved["key"]] = CallNode(call, parent, left_out)
        if more := saved["yield_count"] - len(call.yields):
            self._unkept_yields[node] = more
        if gaps := [
            PartChange(name, *(self._table.add(it[0]) if it else None for it in sides))
            for name, *sides in saved["gaps"]
            if name in call.inputs or name not in saved["arguments"]
        ]:
            self._gaps[node] = gaps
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
        """Its values are not masked yet, and each of its changes is of a whole input."""
        index, add = function.recorded_as, self._table.add
        assert index is not None
        before, after = saved["arguments"], saved["changed"]
        if saved["late"]:
            before = {it: before[it] for it in before if not self.sources.may_assign(index, it)}
        inputs = {it: add(before[it]) for it in before}
        closure = {name: add(it) for name, it in saved["closure"].items()}
        globals_ = {name: add(it) for name, it in saved["globals"].items()}
        named = globals_ | closure | inputs
        changes = [
            PartChange(name, named.get(name), add(it))
            for name, it in after.items()
            if name in inputs or name not in saved["arguments"]
        ]
        changes += [PartChange(name, named[name]) for name in saved["deleted"]]
        result = add(saved["returned"][0]) if saved["returned"] else None
        error = add(saved["raised"]) if saved["raised"] else None
        if function.name.endswith(">"):
            if result is not None or (error is not None and self._is_clean_exit(error)):
                ended, error = "normally", None
            result = None  # a module returns nothing to judge
        if name := saved["passed_on"]:
            ended = f"by {printable(name)}, which was only thrown into it"
        lines = saved["lines"]
        return Call(
            function=index,
            line=saved["line"] if has_parent else None,
            lines=[it for it in sorted(lines, key=lines.__getitem__) if it],
            test=test,
            late=saved["late"],
            ended=ended,
            at_import=saved["at_import"],
            inputs=inputs,
            closure=closure,
            globals=globals_,
            result=result,
            yields=[add(it) for it in saved["yielded"]],
            error=error,
            changes=changes,
            partial=saved["unwatched"] or saved["yield_count"] > len(saved["yielded"]),
            changes_cut=saved["unwatched"],
            steps=[LineStep(*it).with_values(lambda _, x: add(x)) for it in saved["steps"]],
        )

    def _is_clean_exit(self, error: int) -> bool:
        """Whether it is a `SystemExit` that gives status 0. Without values, no status is known."""
        values = self._table.values
        if values[error].text != "SystemExit" or not values[error].parts:
            return False
        arguments = [values[it] for it in values[values[error].parts[0]].parts]
        return arguments in ([], [Value(text="0")], [Value(text="None")], [Value(text="False")])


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


def _sorted(covered: _Covered) -> Lines:
    return {file: sorted(lines) for file, lines in sorted(covered.items()) if lines}
