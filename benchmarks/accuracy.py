"""Scores the offline reasoner's real runs: `python -m benchmarks.accuracy DATASET`.

Each project is scored with weights fitted on the other projects.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import typer

from benchmarks import reviewer
from benchmarks.baseline import plain_bm25
from benchmarks.dataset import Row, indexed_rows, stepped
from benchmarks.fitting import Fitted, fit
from benchmarks.reliability import Outcomes, calibration_error, error_by_chance, plot
from benchmarks.tables import COLUMNS, Measured, gain, percent, print_means, print_table, values
from core.cig.graph import Cig
from core.cig.iteration import advance
from core.cig.proposal import Case
from core.cig.ranking import Ranking, rank
from core.cig.running import DEFAULT_ITERATIONS
from core.evaluation.metrics import estimate, measure
from core.evaluation.truth import LEVELS, Truth
from core.rdfs.model import bare_name
from core.rdfs.terms import IDENTIFIER
from core.reasoners.offline.reasoner import OfflineReasoner
from core.retrieval.relevance import Relevance

PLOT = Path(__file__).parents[1] / "docs/images/reliability.svg"
BUDGETS = (2, 5, 10, DEFAULT_ITERATIONS)
REASONER = OfflineReasoner()


@dataclass(frozen=True)
class Trial:
    row: Row
    before_reading: Relevance
    relevance: Relevance
    cigs: list[Cig]  # after the search and after each iteration

    @property
    def truth(self) -> Truth:
        return Truth(*(tuple(self.row.gold[level]) for level in LEVELS))

    def case(self, cig: Cig) -> Case:
        return Case(self.row.problem_statement, self.relevance, cig)

    def measured(self, iterations: int) -> Measured:
        return measure(rank(self.cigs[: iterations + 1][-1]), self.truth)


def run(rows: Sequence[Row], fitted: Fitted) -> list[Trial]:
    return [
        Trial(row, before, relevance, stepped(row, relevance, REASONER, DEFAULT_ITERATIONS))
        for row, before, relevance in zip(
            rows, fitted.before_reading, fitted.relevances, strict=True
        )
        if row.gold["functions"]
    ]


def report_stages(trials: Sequence[Trial]) -> None:
    def unread(it: Trial) -> Ranking:
        case = replace(it.case(Cig()), relevance=it.before_reading)
        return rank(advance(case, REASONER, None).cig)

    def plain(it: Trial) -> Ranking:
        return plain_bm25(it.relevance.rdfs, it.row.problem_statement)

    alone = [it.measured(0) for it in trials]
    full = [it.measured(DEFAULT_ITERATIONS) for it in trials]
    rows = ([c, percent(values(full, c)), gain(full, alone, c)] for c in COLUMNS)
    print_table(f"{len(trials)} issues", ["", "Result", "Gain over search alone"], rows)
    stages: dict[str, Sequence[Measured]] = {
        "Plain BM25": [measure(plain(it), it.truth) for it in trials],
        "Search, without the reading": [measure(unread(it), it.truth) for it in trials],
        "Search alone": alone,
        "Search and discovery": full,
    }
    print_means("Stages", stages)

    def names_none(it: Trial) -> bool:
        words = set(IDENTIFIER.findall(it.row.problem_statement))
        return words.isdisjoint(map(bare_name, it.truth.functions))

    for kind, holds in {
        "The issue names no true function": list(map(names_none, trials)),
        "The fix needs several functions": [len(it.truth.functions) > 1 for it in trials],
    }.items():
        kept = {
            name: [issue for issue, is_kept in zip(issues, holds, strict=True) if is_kept]
            for name, issues in stages.items()
        }
        print_means(f"{kind}: {sum(holds)} issues", kept)
    sizes = Counter(sum(x.in_answer for x in rank(it.cigs[-1]).functions) for it in trials)
    print(f"\nAnswers by their number of functions: {dict(sorted(sizes.items()))}")


def report_order(trials: Sequence[Trial]) -> None:
    def oldest(cig: Cig) -> str:
        return next(id_ for id_ in cig.by_id if id_ in cig.queue)

    def mapped(it: Trial, budget: int) -> float:
        found = it.cigs[: budget + 1][-1].mapped
        return fmean(id_ in found for id_ in it.truth.functions)

    in_turn = [
        replace(it, cigs=stepped(it.row, it.relevance, REASONER, DEFAULT_ITERATIONS, oldest))
        for it in trials
    ]
    columns = ("File@5", "Function@5", "Function@10", "Answer F1")
    rows = []
    for budget in BUDGETS:
        for name, runs in (("Ψ", trials), ("First in, first out", in_turn)):
            issues = [it.measured(budget) for it in runs]
            found = [[mapped(it, budget) for it in runs], *(values(issues, c) for c in columns)]
            rows.append([budget, name, *(percent(it, interval=False) for it in found)])
    print_table("Order", ["Iterations", "Order", "True functions mapped", *columns], rows)


def report_calibration(trials: Sequence[Trial]) -> None:
    rankings = [(rank(it.cigs[-1]), it.truth) for it in trials]

    def outcomes(level: str, depth: int) -> Outcomes:
        return [
            (location.score, location.id in truth.levels[level])
            for ranking, truth in rankings
            for location in ranking.levels[level][:depth]
        ]

    def error(found: Outcomes) -> str:
        return f"{calibration_error(found):.3f} ({error_by_chance(found):.3f})"

    rows = ([level.title(), *(error(outcomes(level, k)) for k in (1, 5, 20))] for level in LEVELS)
    print_table("Calibration error (by chance)", ["", "Top 1", "Top 5", "Top 20"], rows)
    PLOT.write_text(plot({it.title(): outcomes(it, 5) for it in LEVELS}), encoding="utf-8")


def report_steering(trials: Sequence[Trial]) -> None:
    cases = [(it.case(it.cigs[-1]), it.truth.functions) for it in trials]
    fixed = [reviewer.reading_down(*case) for case in cases]
    rows = []
    for name, counts in {
        "Reads down the list": fixed,
        "Says “not here”, and steps": [reviewer.steering(*it, prunes=False) for it in cases],
        "Also prunes": [reviewer.steering(*it, prunes=True) for it in cases],
    }.items():
        saved = estimate([a - b for a, b in zip(fixed, counts, strict=True)])
        within = (percent([n <= k for n in counts], interval=False) for k in (3, 5, 10, 20))
        saving = f"{saved.mean:.2f} ({saved.low:.2f} to {saved.high:.2f})"
        rows.append([name, f"{fmean(counts) - 1:.2f}", saving, *within])
    heads = ["", "Wrong ones inspected", "Saved", "Found within 3", "5", "10", "20"]
    print_table("The simulated reviewer", heads, rows)


def main(dataset: Path) -> None:
    indexed = list(indexed_rows(dataset))
    trials = run([row for row, _ in indexed], fit(indexed))
    for report in (report_stages, report_calibration, report_order, report_steering):
        report(trials)


if __name__ == "__main__":
    typer.run(main)
