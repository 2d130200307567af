"""Compares the failing run's lines with those of the tests and runs that passed.

A fault is likeliest in a line that ran when the test failed, and seldom when tests passed. This is
known as spectrum-based fault localization.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from core.rdfs.languages import is_test_path
from core.rdfs.model import FUNCTIONS, Vertex
from core.rdfs.notebook_cells import Cells
from core.recording.run import Run
from core.text import listed

RARE = 0.1  # the largest share of the passed tests that may have run a line which is marked
FEWEST_TO_MARK = 3  # passed tests. Beside fewer, most lines would seem rare.
_MOST_NAMED = 2  # stretches of lines in a sentence


@dataclass(frozen=True)
class RareLines:
    """Those of a function's lines in the failing run that the fewest passed tests ran."""

    lines: list[int]
    passed: int  # how many ran them
    total: int  # how many passed
    is_of_test: bool  # a test failed, and not a script

    def sentence(self, cells: Cells) -> str:
        runs = groupby(enumerate(self.lines), lambda it: it[1] - it[0])
        stretches = [[line for _, line in run] for _, run in runs]
        named = [cells.words(it[0], it[-1]) for it in stretches[:_MOST_NAMED]]
        if more := sum(map(len, stretches[_MOST_NAMED:])):
            named.append(f"{more} more")
        where, tests = listed(named), "" if self.is_of_test else " tests"
        share = f"{self.passed or 'none'} of {self.total:,}{tests} that passed"
        failing = "test" if self.is_of_test else "run"
        return f"{where[0].upper()}{where[1:]} ran in the failing {failing} and in {share}."


@dataclass(frozen=True)
class PassedTests:
    """Those in the failing runs and in the passing ones.

    A passing run with no tests counts as one, and only by its functions: it may be a coverage
    file, whose lines are not a recording's.
    """

    failing: Sequence[Run]
    passing: Sequence[Run]

    def rarity(self, vertex: Vertex) -> float:
        """The Ochiai coefficient of the function's rarest line: 1 if none that passed ran it."""
        if self._is_test(vertex):  # no other test runs a test's own lines, faulty or not
            return self.least_rarity
        counts = self._counts(vertex)
        in_tests = min(counts.values()) if counts else self._tests_that_called(vertex)
        in_format_2 = sum(it.in_passed_tests.get(vertex.id, 0) for it in self.failing)
        return _ochiai(in_tests + in_format_2 + sum(vertex.id in it.ran for it in self._others))

    @property
    def least_rarity(self) -> float:
        """Of a line that all of them ran."""
        return _ochiai(self._total + len(self._others))

    def rare_lines(self, vertex: Vertex) -> RareLines | None:
        """None unless they are rare, and the file is as it was in every run."""
        if self._total < FEWEST_TO_MARK or vertex.type not in FUNCTIONS or self._is_test(vertex):
            return None
        if any(it.differs_from(vertex) for it in (*self.failing, *self._with_tests)):
            return None
        counts = self._counts(vertex)
        fewest = min(counts.values(), default=self._total)
        if fewest > RARE * self._total:
            return None
        lines = [it for it in counts if counts[it] == fewest]
        return RareLines(lines, fewest, self._total, all(it.failed_test for it in self.failing))

    @cached_property
    def _with_tests(self) -> list[Run]:
        """Of two recordings of the same tests, the later."""
        runs = (it for it in (*self.failing, *self.passing) if it.passed_tests)
        return list({frozenset(it.passed_tests): it for it in runs}.values())

    @cached_property
    def _others(self) -> list[Run]:
        return [it for it in self.passing if not it.passed_tests]

    @cached_property
    def _total(self) -> int:
        return sum(len(it.passed_tests) for it in self._with_tests)

    @cached_property
    def _in_tests(self) -> dict[str | None, bool]:
        return {it.vertex: it.in_tests for run in self.failing for it in run.functions}

    def _is_test(self, vertex: Vertex) -> bool:
        known = self._in_tests.get(vertex.id)
        return is_test_path(vertex.path) if known is None else known  # a coverage file does not say

    def _counts(self, vertex: Vertex) -> dict[int, int]:
        """For each of its lines in a failing recording, how many passed tests ran it."""
        recordings = [it for it in self.failing if it.functions]
        runs = (*recordings, *self._with_tests)
        if len({it.digests[vertex.path] for it in runs if vertex.path in it.digests}) > 1:
            return {}  # the file was edited between them, so their line numbers do not agree
        lines = sorted({line for it in recordings for line in it.estimated_lines_in(vertex)})
        counted = [it.passed_lines.get(vertex.path, {}) for it in self._with_tests]
        return {line: sum(it.get(line, 0) for it in counted) for line in lines}

    def _tests_that_called(self, vertex: Vertex) -> int:
        """As many as ran its commonest line."""
        lines = [line for first, last in vertex.spans for line in range(first, last + 1)]
        runs = (it for it in self._with_tests if vertex.id in it.ran)
        counted = (it.passed_lines.get(vertex.path, {}) for it in runs)
        return sum(max(it.get(line, 0) for line in lines) for it in counted)


def _ochiai(passed: float) -> float:
    """For one failing test. The first passed test to run a line counts the most."""
    return float((1 + passed) ** -0.5)
