"""Reads the parts that a command's processes saved into one tree of calls, not yet masked."""

import marshal
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from core.recording.format import Call, LineStep
from core.recording.values import PartChange, Value
from graphlocator.trace.assertion_sides import Callee, read_assertion
from graphlocator.trace.attribution import Attribution, Covered, Order, Section, Start, Test
from graphlocator.trace.compact import CallNode
from graphlocator.trace.source_files import SourceFiles, printable, read_loaded_texts
from graphlocator.trace.value_table import TableBuilder

if TYPE_CHECKING:
    from graphlocator.trace.python.part_file import CallKey, Part, PartCall, PartLines


class _Function(NamedTuple):
    file: int
    name: str
    recorded_as: int | None  # its index in the recording; None for a lambda and the like


class PartReader:
    def __init__(self, folder: Path, command: list[str], subject: str) -> None:
        self.sources = SourceFiles(read_loaded_texts(folder))
        self.attribution = Attribution(subject)
        self.python = ""
        self.candidates: set[str] = set()  # for --include
        self.deep_found: set[str] = set()
        self.safe_classes: dict[str, bool] = {}  # whether any process met each
        self.keys: dict[int, frozenset[str]] = {}  # the constant texts in each function
        self.limits: set[str] = set()
        self.unkept_yields: dict[CallNode, int] = {}
        self.gaps: dict[CallNode, list[PartChange]] = {}  # each is of a whole input
        self.imports: Covered = defaultdict(set)
        self._command = command
        self._project: list[str] = marshal.loads((folder / "settings").read_bytes())["folders"]
        self._table = TableBuilder()
        self._places: dict[CallNode, tuple[Order, Section]] = {}
        self._left_at: dict[CallNode, float] = {}
        # Of one program and its forks. A later program may get the same process id.
        self._nodes: dict[CallKey | None, CallNode] = {}
        self._makers: list[tuple[CallNode, CallKey | None]] = []  # a call, and one that it names
        # Their names put them in the order of their start, and a fork right after its parent.
        for at, file in enumerate(sorted(folder.glob("*.part"), key=lambda it: it.stem)):
            if "+" not in file.stem:
                self._end_program()
            self._add_part(marshal.loads(file.read_bytes()), at)
        self._end_program()
        self.attribution.settle()

    def kept_calls(self) -> list[CallNode]:
        """In the order of their start, each with its test."""
        kept: dict[CallNode, None] = {}
        owners: dict[int, Test | None] = {}
        for node, (_, section) in sorted(self._places.items(), key=lambda it: it[1][0]):
            if id(section) not in owners:  # a fixture may have thousands of tests
                owners[id(section)] = self.attribution.owner_among(section.tests or [])
            test = owners[id(section)]
            if test or section.tests is None or node.call.at_import:
                node.call, kept[node] = replace(node.call, test=test and test.index), None
                if node.parent in kept:
                    node.parent.children.append(node)
                else:
                    node.call, node.parent = replace(node.call, line=None), None
            elif node.parent:
                node.parent.left_out.add(node.call.function)
        self._places = {}
        return [it for it in kept if not self._only_starts_a_worker(it)]

    def take_values(self) -> tuple[list[Value], list[int]]:
        """The table, and where each test's message is in it. This frees the snapshots."""
        messages = [self._table.add(it.message) for it in self.attribution.tests.values()]
        values, self._table = self._table.values, TableBuilder()
        return values, messages

    def _end_program(self) -> None:
        for node, maker in self._makers:
            node.generated_by.add(self._nodes.get(maker))
        self._nodes, self._makers = {}, []

    def _only_starts_a_worker(self, node: CallNode) -> bool:
        """Whether it is an idle `python -c`, such as pytest-xdist starts its workers with."""
        if node.parent or node.children or node.left_out or node.call.test is not None:
            return False
        file = self.sources.files[self.sources.functions[node.call.function].file]
        return file.path == "<string>" and node.call.error is None and "-c" not in self._command

    def _add_part(self, part: "Part", process: int) -> None:
        attribution = self.attribution
        self.python = self.python or part["python"]
        attribution.keeps_passed |= part["keeps_passed"]
        self.candidates.update(part["candidates"])
        self.deep_found.update(part["deep_found"])
        for name, is_met in part["safe_classes"].items():
            self.safe_classes[name] = is_met or self.safe_classes.get(name, False)
        sections = attribution.sections_of(part["tests"], process)
        functions = self._add_functions(part, sections[0].is_child)

        def by_file(lines: "PartLines") -> Covered:
            covered: Covered = defaultdict(set)
            for function, numbers in lines.items():
                covered[functions[function].file].update(it for it in numbers if it)
            return covered

        for file, numbers in by_file(part["imports"]).items():
            self.imports[file] |= numbers
        for section in sections:
            attribution.add_lines(section, by_file(section.saved["lines"]))
        if any(map(attribution.may_keep, sections)):
            self.limits.update(part["limits"], () if part["complete"] else ["unsaved"])
            self._add_calls(part, sections, functions)
        for section in sections:
            for name, time, tick, key, line in section.saved["starts"]:
                order, call = (*section.order, tick), self._nodes.get(key)
                if call is None:
                    call, line = self._caller_of(section)
                attribution.add_start(name, Start(time, section.tests, order, call, line))

    def _add_functions(self, part: "Part", is_child: bool) -> list[_Function]:
        script, text = part["script"], part["script_text"]
        if text is None and script == "<string>" and "-c" in self._command[:-1]:
            text = self._command[self._command.index("-c") + 1]
        if is_child and any(map(Path(script).is_relative_to, self._project)):
            script = ""  # it is the project's own command
        functions = []
        for it in part["functions"]:
            file = self.sources.add_file(it["path"], it["path"] == script, text)
            index = (
                None
                if it["inline"]
                else self.sources.add_function(
                    file, it["name"], it["line"], it["used_names"], it["deep"], it["query"]
                )
            )
            functions.append(_Function(file, it["name"], index))
            if index is not None:
                self.keys[index] = it["keys"]
        return functions

    def _add_calls(self, part: "Part", sections: list[Section], functions: list[_Function]) -> None:
        kept = list(filter(self.attribution.may_keep, sections))
        calls = [(call, it) for it in kept for call in it.saved["calls"]]
        # A pool's worker may have made its globals for a test that passed.
        others = (it.saved["calls"] for it in sections if not self.attribution.may_keep(it))
        calls += [(call, kept[0]) for it in others for call in it if call["at_import"]]
        for call, section in sorted(calls, key=lambda it: it[0]["key"][1]):
            self._add_call(call, section, functions, part["endings"].get(call["key"]))
        self._add_assertions([it for it, _ in calls], functions)
        for section in kept:
            saved = section.saved
            if saved["thinned"]:
                self.limits.add("thinned")
            if caller := self._caller_of(section)[0]:
                # A test runner in a child process drops the calls of the tests that pass.
                is_dropped = saved["id"] and not saved["calls"]
                unkept = [*saved["left_out"], *(saved["lines"] if is_dropped else ())]
                caller.left_out |= _recorded(unkept, functions)

    def _caller_of(self, section: Section) -> tuple[CallNode | None, int | None]:
        """The call that started it or, if that did not wait for it, the nearest above that did.

        Whoever judges a call that returned at once has not seen what its child went on to do.
        """
        if section.start is None:
            return None, None
        call, line = section.start.call, section.start.line
        while call and call.parent and 0 < self._left_at.get(call, 0) < section.saved["ended_at"]:
            call, line = call.parent, call.call.line
        return call, line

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

    def _add_call(
        self, saved: "PartCall", section: Section, functions: list[_Function], ended: str | None
    ) -> None:
        key, left_out = saved["key"], _recorded(saved["left_out"], functions)
        if node := self._nodes.get(key):  # it was under way when its process forked
            node.left_out |= left_out
            self._makers += [(node, it) for it in saved["generated_by"]]
            return
        parent, line = self._nodes.get(saved["parent"]), saved["line"]
        if parent is None:
            parent, line = self._caller_of(section)
        call = self._build_call(saved, functions[saved["function"]], line, ended)
        node = self._nodes[key] = CallNode(call, parent, left_out)
        self._makers += [(node, it) for it in saved["generated_by"]]
        order = (*section.order, key[1])
        self._places[node] = (max(order, self._places[parent][0]) if parent else order, section)
        if saved["left_at"]:
            self._left_at[node] = saved["left_at"]
        if more := saved["yield_count"] - len(call.yields):
            self.unkept_yields[node] = more
        if gaps := [
            PartChange(name, *(self._table.add(it[0]) if it else None for it in sides))
            for name, *sides in saved["gaps"]
            if name in call.inputs or name not in saved["arguments"]
        ]:
            self.gaps[node] = gaps

    def _build_call(
        self,
        saved: "PartCall",
        function: _Function,
        line: int | None,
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
            line=line,
            lines=[it for it in sorted(lines, key=lines.__getitem__) if it],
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


def _recorded(unkept: list[int], functions: list[_Function]) -> set[int]:
    return {index for it in unkept if (index := functions[it].recorded_as) is not None}
