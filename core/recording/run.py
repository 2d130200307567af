"""What an exploration stores of a recording or a coverage file, in the repository's own terms."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from core.rdfs.model import FUNCTIONS, Vertex
from core.recording.format import NOT_KEPT, Call, find_values_problem, remark_about
from core.recording.values import Value, ValueTable


class ExecutedCode(msgspec.Struct, frozen=True, omit_defaults=True):
    lines: dict[str, list[int]]  # by the repository's path, in its line numbers
    functions: list[str]  # the functions and methods whose body ran
    unmatched: list[str]  # a sentence for each kind of thing that could not be matched
    differing: list[str] = []  # files that differ from what ran, so their lines are estimates


class Function(msgspec.Struct, frozen=True):
    name: str  # as the interpreter has it
    vertex: str | None  # the one that it is or lies in; None in a script outside the repository
    in_tests: bool = False
    names: tuple[str, ...] = ()  # the attributes, keys and globals that its code names
    deep: bool = False  # it was recorded with `--deep`
    query: bool = False  # it stands for SQL, and its vertex is the sender's


class FailedTest(msgspec.Struct, frozen=True):
    id: str
    message: str
    roots: list[int]  # its own call, and those of its fixtures


@dataclass(frozen=True, eq=False)
class Run:
    executed: ExecutedCode  # by the failed tests, or else by the whole run
    digests: dict[str, str]  # of the files that ran, as the repository had them when it was added
    # In place of `passed_lines`, format 2 has the share of passed tests that ran each function.
    in_passed_tests: dict[str, float] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)  # each followed by all that is beneath it
    vertices: dict[str, Vertex] = field(default_factory=dict)  # of its functions
    # Those vertices' scores from the report alone, so that questions work without the repository.
    scores: dict[str, float] = field(default_factory=dict)
    has_values: bool = False
    script: str = ""
    limits: list[str] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)  # none from a recording of version 1
    command: list[str] = field(default_factory=list)  # which was recorded, with secrets masked
    exit_status: int | None = None
    failed_test: FailedTest | None = None  # the first
    has_passed: bool = False  # it was given as a failing run, but its command did not fail
    # The paths of the tests and the script, which show the fault and seldom hold it.
    reproduction: list[str] = field(default_factory=list)
    passed_tests: list[str] = field(default_factory=list)  # the ids of those that passed
    # By path and line, how many of them ran it. Only for the files in `executed`.
    passed_lines: dict[str, dict[int, int]] = field(default_factory=dict)

    @cached_property
    def table(self) -> ValueTable:
        return ValueTable(self.values)

    def vertex_of(self, call: int) -> Vertex | None:
        return self.vertices.get(self.functions[self.calls[call].function].vertex or "")

    def is_query(self, call: int) -> bool:
        return self.functions[self.calls[call].function].query

    def differs_from(self, vertex: Vertex) -> bool:
        """Whether the vertex's file ran, but perhaps with a different text."""
        has_changed = self.digests.get(vertex.path, vertex.digest) != vertex.digest
        return has_changed or vertex.path in self.executed.differing

    def remarks_at(self, digests: Mapping[str, str]) -> tuple[str, ...]:
        """The remarks to show with this run, when the code has those digests."""
        changed = remark_about(
            [path for path, digest in self.digests.items() if digests.get(path) != digest],
            "has changed since this run was added",
            "files have changed since this run was added",
        )
        then = "When it was added, " if changed else ""
        return (*changed, *(then + it for it in self.executed.unmatched), *self.limits)

    def lines_in(self, vertex: Vertex) -> list[int]:
        """The vertex's lines that ran, or none if its file may differ from the one that ran."""
        return [] if self.differs_from(vertex) else self.estimated_lines_in(vertex)

    def estimated_lines_in(self, vertex: Vertex) -> list[int]:
        """Like `lines_in`, but also for a file that differs. Use them only for counting."""
        ran = self.executed.lines.get(vertex.path, [])
        spans = (ran[bisect_left(ran, a) : bisect_right(ran, b)] for a, b in vertex.spans)
        return [line for lines in spans for line in lines]

    @cached_property
    def ran(self) -> frozenset[str]:
        return frozenset(self.executed.functions)

    @cached_property
    def product_vertices(self) -> list[str | None]:
        """For each function, its vertex, unless it is a script, a test, a module or a query."""
        members = {id_ for id_, vertex in self.vertices.items() if vertex.type.layer == 4}
        return [
            it.vertex if it.vertex in members and not (it.in_tests or it.query) else None
            for it in self.functions
        ]

    @cached_property
    def observed_calls(self) -> dict[tuple[str, str], int | None]:
        """For each caller and callee, the line of the first such call."""
        found: dict[tuple[str, str], int | None] = {}
        for call in self.calls:
            if call.parent is not None:
                caller = self.functions[self.calls[call.parent].function].vertex
                callee = self.functions[call.function].vertex
                if caller and callee and caller != callee:
                    found.setdefault((caller, callee), call.line)
        return {ends: at for ends, at in found.items() if self.vertices[ends[1]].type in FUNCTIONS}

    @cached_property
    def failure(self) -> list[int]:
        """The calls that the last uncaught exception came up through, the outermost first."""
        roots = [at for at, call in enumerate(self.calls) if call.raised and call.parent is None]
        return self.raising_path(roots[-1]) if roots else []

    def raising_path(self, root: int) -> list[int]:
        """That call, and those beneath it that its exception came up through."""
        if not self.calls[root].raised:
            return [root]
        last_raising = {call.parent: at for at, call in enumerate(self.calls) if call.raised}
        last = {call.parent: at for at, call in enumerate(self.calls)}
        path: list[int] = []
        at: int | None = root
        while at is not None:
            path.append(at)
            below = last_raising.get(at)
            # An earlier callee's exception was caught, unless it is this very one.
            is_passed_on = below is not None and (
                below == last[at] or self.calls[below].raised == self.calls[at].raised
            )
            at = below if is_passed_on else None
        return path


def build_executed_code(
    lines: Mapping[str, Collection[int]],
    functions: Iterable[str],
    unmatched: list[str],
    differing: Iterable[str],
) -> ExecutedCode:
    ordered = {path: sorted(lines[path]) for path in sorted(lines) if lines[path]}
    return ExecutedCode(ordered, sorted(set(functions)), unmatched, sorted(set(differing)))


def find_flaw_in_run(run: Run) -> str | None:
    """Says what is inconsistent in a run that comes from an archive, if anything is."""
    above: list[int | None] = [None]
    for at, call in enumerate(run.calls):
        if not all(0 <= it < len(run.functions) for it in (call.function, *call.left_out)):
            return "names a function that is not there"
        if not all(NOT_KEPT <= it < len(run.calls) for it in call.generated_by):
            return "names a call that is not there"
        while above and above[-1] != call.parent:
            above.pop()
        if not above or call.repeats < 1:
            return "has its calls out of order"
        above.append(at)
    known = all(it.vertex is None or it.vertex in run.vertices for it in run.functions)
    if not known or not all(v.spans and v.id == id_ for id_, v in run.vertices.items()):
        return "lacks some of its code"
    if run.failed_test and not all(0 <= it < len(run.calls) for it in run.failed_test.roots):
        return "has a test whose calls are not there"
    if problem := find_values_problem(run.calls, run.values):
        return problem
    counts = (it for lines in run.passed_lines.values() for it in lines.values())
    if not all(0 <= it <= len(run.passed_tests) for it in counts):
        return "has a line that more tests ran than passed"
    shares = (*run.scores.values(), *run.in_passed_tests.values())
    return None if all(0 <= share <= 1 for share in shares) else "has a score outside 0 to 1"
