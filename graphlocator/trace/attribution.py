"""Decides to which test each call and line belongs, and which tests count as failed.

A process saves its work in sections: each test, each shared fixture, each job of a pool, and the
rest. A fixture belongs to the tests that used it. A child process or a job belongs where it was
started, and so do the tests that a test's own child process runs.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from core.recording.format import RecordedTest, remark_about
from graphlocator.trace.compact import CallNode

if TYPE_CHECKING:
    from graphlocator.trace.python.part_file import PartTest

Covered = defaultdict[int, set[int]]  # lines, by file
Order = tuple[int, ...]  # sorts calls by their start, across processes

_EXPECTED = ("xfailed", "reproduced")
_FAILURES = ("failed", "flaky", *_EXPECTED)
# A fixture's lines are listed again for each test that passed, until there are so many.
_MAX_SHARED_LINES = 300_000


@dataclass(eq=False)
class Test:
    id: str
    index: int
    ending: str  # as `test_runners` names it
    message: object
    has_calls: bool = False
    failed_subtest: int = 0
    lines: Covered = field(default_factory=lambda: defaultdict(set))

    @property
    def function(self) -> str:
        return self.id.partition("[")[0]


class Start(NamedTuple):
    time: float
    tests: list[Test] | None
    order: Order
    call: CallNode | None
    line: int | None


class Section(NamedTuple):
    saved: "PartTest"
    tests: list[Test] | None  # to which it belongs; None if it ran outside tests
    start: Start | None
    order: Order

    @property
    def is_child(self) -> bool:
        """Whether a test or the project's code started it, and not a launcher or a test runner."""
        return self.start is not None and (self.tests, self.start.call) != (None, None)


class Attribution:
    """It is given the parts in the order of their start, so a parent comes before its children."""

    def __init__(self, subject: str) -> None:
        self.tests: dict[str, Test] = {}
        self.keeps_passed = False
        self.outside: Covered = defaultdict(set)
        self._subject = subject
        self._starts: defaultdict[str, list[Start]] = defaultdict(list)
        self._failed: set[Test] = set()

    def sections_of(self, saved: "list[PartTest]", process: int) -> list[Section]:
        """The first that is saved holds what the process did outside all the others."""
        outer = self._find_start(saved[0])
        outer = outer if outer and outer.tests is not None else None
        users: defaultdict[int, list[Test]] = defaultdict(list)
        sections = []
        for at, it in enumerate(saved):
            start = self._find_start(it) if it["origins"] else outer
            tests = start.tests if start else users[at] if it["is_fixture"] else None
            if it["outcome"] == "repeated":
                tests = []
            elif it["id"] and not start:
                tests = [self._add_test(it)]
                tests[0].failed_subtest = tests[0].failed_subtest or it["failed_subtest"]
                for fixture in it["fixtures"]:
                    users[fixture] += tests
            sections.append(Section(it, tests, start, (*(start.order if start else ()), process)))
        return sections

    def add_start(self, name: str, start: Start) -> None:
        self._starts[name].append(start)

    def add_lines(self, section: Section, lines: Covered) -> None:
        tests, size = section.tests, sum(map(len, lines.values()))
        covering = [self.outside]
        if tests is not None:
            most = _MAX_SHARED_LINES // max(size, 1)
            covering = [it.lines for at, it in enumerate(tests) if at <= most or self._may_fail(it)]
        for covered in covering:
            for file, numbers in lines.items():
                covered[file] |= numbers

    def may_keep(self, section: Section) -> bool:
        """Whether its calls may be wanted, as far as can be told before all parts are read."""
        tests = section.tests
        return tests is None or any(self.keeps_passed or self._may_fail(it) for it in tests)

    def settle(self) -> None:
        """A failure that the runner tolerated counts only if there is no other.

        An expected one must also be what the command was run for, and not one of a suite's many.
        """
        ran = [it for it in self.tests.values() if it.ending != "skipped"]
        is_one = len({it.function for it in ran}) == 1
        is_alone = is_one or all(it.ending in _EXPECTED for it in ran)
        tolerated = {"flaky", "reproduced", *(_EXPECTED if is_alone else ())}
        self._failed = {it for it in ran if it.ending == "failed"} or {
            it for it in ran if it.ending in tolerated and self._may_fail(it)
        }

    def owner_among(self, tests: list[Test]) -> Test | None:
        """The one under which their shared calls are kept, if they are."""
        keeping = [it for it in tests if self.keeps_passed or it in self._failed]
        return min(keeping, key=self._precedence, default=None)

    def outcome_of(self, test: Test) -> Literal["passed", "failed", "skipped"]:
        if test in self._failed:
            return "failed"
        return "passed" if test.ending == "passed" else "skipped"

    def is_tolerated(self, test: Test) -> bool:
        return test.ending != "failed" and test in self._failed

    def remarks(self, recorded: list[RecordedTest]) -> list[str]:
        """`recorded` has the ids as they may be shown."""
        named: defaultdict[str, list[str]] = defaultdict(list)
        for test, shown in zip(self.tests.values(), recorded, strict=True):
            if test.ending == "flaky":
                named["failed at first, and passed when run again"].append(shown.id)
            elif shown.is_tolerated:
                named["failed as expected, which counts as the failure here"].append(shown.id)
            elif test.ending == "passed" and test.message:
                named["passed, but an xfail mark fails the command for that"].append(shown.id)
        return [
            it for said, ids in named.items() for it in remark_about(ids, said, f"tests {said}")
        ]

    def _may_fail(self, test: Test) -> bool:
        return test.ending in _FAILURES and (test.has_calls or test.ending not in _EXPECTED)

    def _precedence(self, test: Test) -> tuple[bool, bool, int]:
        return self._subject not in (test.id, test.function), test not in self._failed, test.index

    def _add_test(self, saved: "PartTest") -> Test:
        id_, ending, message = saved["id"], saved["outcome"], saved["message"]
        if ending == "unfinished":
            ending, message = "failed", "The run ended during this test."
        test = self.tests.setdefault(id_, Test(id_, len(self.tests), ending, message))
        if ending == "failed" != test.ending:
            test.ending, test.message = ending, message
        test.has_calls |= bool(saved["calls"])
        return test

    def _find_start(self, saved: "PartTest") -> Start | None:
        """The latest before it began, since a process's id is given out again."""
        for name in saved["origins"]:
            if earlier := [it for it in self._starts.get(name, ()) if it.time <= saved["began_at"]]:
                return max(earlier, key=lambda it: it.time)
        return None
