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
    noun: str  # "test" or "run"

    def sentence(self, cells: Cells) -> str:
        runs = groupby(enumerate(self.lines), lambda it: it[1] - it[0])
        stretches = [[line for _, line in run] for _, run in runs]
        named = [cells.words(it[0], it[-1]) for it in stretches[:_MOST_NAMED]]
        if more := sum(map(len, stretches[_MOST_NAMED:])):
            named.append(f"{more} more")
        where, share = listed(named), f"{self.passed or 'none'} of {self.total:,} that passed"
        return f"{where[0].upper()}{where[1:]} ran in the failing {self.noun} and in {share}."


@dataclass(frozen=True)
class PassedTests:
    """Those in the failing runs and in the passing ones. A passing run with no tests is one."""

    failing: Sequence[Run]
    passing: Sequence[Run]

    @cached_property
    def _runs(self) -> list[Run]:
        return [*self.passing, *(it for it in self.failing if it.passed_tests)]

    @cached_property
    def total(self) -> int:
        return sum(map(_size, self._runs))

    def share(self, vertex: Vertex) -> float:
        """Of those that ran the function's rarest line, or the function where no line is known."""
        if self._is_test(vertex):  # no other test runs a test's own lines, faulty or not
            return float(bool(self.total))
        if not self.total:
            return max((it.in_passed_tests.get(vertex.id, 0) for it in self.failing), default=0)
        counts = self._counts(vertex)
        fewest = min(counts.values()) if counts else sum(_calls(it, vertex) for it in self._runs)
        return fewest / self.total

    def rare_lines(self, vertex: Vertex) -> RareLines | None:
        """None unless they are rare, and the file is as it was in every run."""
        if vertex.type not in FUNCTIONS or self._is_test(vertex):
            return None
        if self.total < FEWEST_TO_MARK or any(
            it.differs_from(vertex) for it in (*self.failing, *self.passing)
        ):
            return None
        counts = self._counts(vertex)
        fewest = min(counts.values(), default=self.total)
        if fewest > RARE * self.total:
            return None
        noun = "test" if all(it.failed_test for it in self.failing) else "run"
        return RareLines([it for it in counts if counts[it] == fewest], fewest, self.total, noun)

    def _is_test(self, vertex: Vertex) -> bool:
        known = self._in_tests.get(vertex.id)
        return is_test_path(vertex.path) if known is None else known  # a coverage file does not say

    @cached_property
    def _in_tests(self) -> dict[str | None, bool]:
        return {it.vertex: it.in_tests for run in self.failing for it in run.functions}

    def _counts(self, vertex: Vertex) -> dict[int, int]:
        """For each of its lines that ran in a failing run, how many of those that passed ran it."""
        runs = (*self.failing, *self.passing)
        if len({it.digests[vertex.path] for it in runs if vertex.path in it.digests}) > 1:
            return {}  # the file was edited between them, so their line numbers do not agree
        lines = sorted({line for it in self.failing for line in it.estimated_lines_in(vertex)})
        counted = [_line_counts(it, vertex) for it in self._runs]
        return {line: sum(it.get(line, 0) for it in counted) for line in lines}


def _size(run: Run) -> int:
    return len(run.passed_tests) or 1


def _line_counts(run: Run, vertex: Vertex) -> dict[int, int]:
    if run.passed_tests:
        return run.passed_lines.get(vertex.path, {})
    return dict.fromkeys(run.estimated_lines_in(vertex), 1)


def _calls(run: Run, vertex: Vertex) -> int:
    """How many of the run's passed tests ran the function, which is as many as ran its start."""
    counts = run.passed_lines.get(vertex.path, {})
    lines = (line for first, last in vertex.spans for line in range(first, last + 1))
    in_tests = max((counts.get(it, 0) for it in lines), default=0)
    return in_tests if run.passed_tests else int(vertex.id in run.ran)
