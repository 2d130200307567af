"""Scores the offline reasoner's real steps, with the shipped weights.

python -m benchmarks.accuracy.offline_reasoner DATASET... [--clones FOLDER] [--plot FILE]
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

import typer

from benchmarks.accuracy import calibration, simulated_reviewer
from benchmarks.accuracy.bm25_baseline import plain_bm25
from benchmarks.accuracy.calibration import Outcomes, calibration_error, error_by_chance
from benchmarks.accuracy.leads import claim_of, print_leads
from benchmarks.tables import COLUMNS, Measured, gain, percent, print_means, print_table, values
from core.cig.graph import Cig
from core.cig.iteration import Case
from core.cig.loop import DEFAULT_ITERATIONS
from core.cig.ranking import LeadStrength, Ranking, lead_of, rank
from core.evaluation.ground_truth import LEVELS, Truth
from core.evaluation.metrics import estimate, measure
from core.evidence.report.relevance import retrieve
from core.rdfs.graph import Rdfs
from core.rdfs.model import bare_name
from core.rdfs.text_index import IDENTIFIER
from core.reasoners.offline.reasoner import OfflineReasoner
from tools.datasets.rows import Row, explore_row, index_rows, rows_of_other_projects

BUDGETS = (0, 1, 2, 3, 5, DEFAULT_ITERATIONS)
BANDS = ((0, 0.15), (0.15, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 1.01))
FEWEST_IN_A_PROJECT = 3  # the smaller ones share a row


@dataclass(frozen=True)
class Trial:
    row: Row
    case: Case  # at the end of the run
    rankings: list[Ranking]  # after the search and after each iteration

    @property
    def truth(self) -> Truth:
        return Truth(*(tuple(self.row.gold[level]) for level in LEVELS))

    def scores(self, iterations: int = DEFAULT_ITERATIONS) -> Measured:
        return measure(self.rankings[: iterations + 1][-1], self.truth)


def run_trial(row: Row, rdfs: Rdfs, iterations: int = DEFAULT_ITERATIONS) -> Trial:
    relevance = retrieve(rdfs, row.problem_statement)
    cigs: list[Cig] = explore_row(row, relevance, OfflineReasoner(), iterations)
    return Trial(row, Case(row.problem_statement, relevance, cigs[-1]), list(map(rank, cigs)))


def report_results(trials: Sequence[Trial]) -> None:
    alone, full = [it.scores(0) for it in trials], [it.scores() for it in trials]
    rows = ([c, percent(values(full, c)), gain(full, alone, c)] for c in COLUMNS)
    print_table(f"{len(trials)} issues", ["", "Result", "Gain over search alone"], rows)
    plain = [plain_bm25(it.case.rdfs, it.row.problem_statement) for it in trials]
    stages: dict[str, Sequence[Measured]] = {
        "Plain BM25": [measure(found, it.truth) for found, it in zip(plain, trials, strict=True)],
        **{f"At most {n} iterations": [it.scores(n) for it in trials] for n in BUDGETS},
    }
    print_means("Stages", stages)
    sizes = {
        "Sub-issues": [len(it.case.cig.sub_issues) for it in trials],
        "Iterations": [len(it.rankings) - 1 for it in trials],
        "Functions in the answer": [len(it.rankings[-1].answer["functions"]) for it in trials],
    }
    counts = ([name, median(it), f"{fmean(it):.1f}", max(it)] for name, it in sizes.items())
    print_table("A finished run", ["", "Median", "Mean", "Most"], counts)


def report_groups(trials: Sequence[Trial]) -> None:
    def names_none(it: Trial) -> bool:
        words = set(IDENTIFIER.findall(it.row.problem_statement))
        return words.isdisjoint(map(bare_name, it.truth.functions))

    kinds = {
        "It names no true function": list(filter(names_none, trials)),
        "The fix changes several functions": [it for it in trials if len(it.truth.functions) > 1],
    }
    for lead in LeadStrength:
        kinds[f"The lead is {lead}"] = [it for it in trials if lead_of(it.case.cig) is lead]
    sizes = Counter(it.row.repo for it in trials)
    projects = defaultdict(list)
    for it in sorted(trials, key=lambda it: (-sizes[it.row.repo], it.row.repo)):
        is_small = sizes[it.row.repo] < FEWEST_IN_A_PROJECT
        projects["The others" if is_small else it.row.repo].append(it)
    for title, groups in (("By kind", kinds), ("By project", projects)):
        runs = {f"{name} ({len(it)})": [x.scores() for x in it] for name, it in groups.items()}
        print_means(title, runs)


def report_misplaced(trials: Sequence[Trial]) -> None:
    others = rows_of_other_projects([it.row for it in trials])
    wrong = [run_trial(row, it.case.rdfs, 0) for row, it in zip(others, trials, strict=True)]
    rows = (
        [name, percent([it.case.cig.has_no_lead for it in found])]
        for name, found in (("Its own", trials), ("Another project's", wrong))
    )
    print_table("No good lead", ["The report is given to a repository that is", "None"], rows)


def report_calibration(trials: Sequence[Trial], plot: Path | None) -> None:
    def outcomes(level: str, depth: int) -> Outcomes:
        return [
            (location.score, location.id in it.truth.levels[level])
            for it in trials
            for location in it.rankings[-1].levels[level][:depth]
        ]

    def error(found: Outcomes) -> str:
        return f"{calibration_error(found):.3f} ({error_by_chance(found):.3f})"

    def band(depth: int, low: float, high: float) -> str:
        found = [it for it in outcomes("functions", depth) if low <= it[0] < high]
        means = (percent(it, interval=False) for it in zip(*found, strict=True))
        return "{}: scored {}, true {}".format(len(found), *means) if found else "–"

    rows = ([level.title(), *(error(outcomes(level, k)) for k in (1, 5, 20))] for level in LEVELS)
    print_table("Calibration error (by chance)", ["", "Top 1", "Top 5", "Top 20"], rows)
    bands = ([f"{it[0]} to {min(it[1], 1)}", band(1, *it), band(5, *it)] for it in BANDS)
    print_table("Functions by score", ["Score", "Top 1", "Top 5"], bands)
    if plot:
        panels = {level.title(): outcomes(level, 5) for level in LEVELS}
        plot.write_text(calibration.plot(panels), encoding="utf-8")


def report_steering(trials: Sequence[Trial]) -> None:
    cases = [(it.case, it.truth.functions) for it in trials]
    fixed = [simulated_reviewer.reading_down(*case) for case in cases]
    rows = []
    for name, counts in {
        "Reads down the list": fixed,
        "Says “not here”, and steps": [
            simulated_reviewer.steering(*it, prunes=False) for it in cases
        ],
        "Also prunes": [simulated_reviewer.steering(*it, prunes=True) for it in cases],
    }.items():
        saved = estimate([a - b for a, b in zip(fixed, counts, strict=True)])
        within = (percent([n <= k for n in counts], interval=False) for k in (3, 5, 10, 20))
        saving = f"{saved.mean:.2f} ({saved.low:.2f} to {saved.high:.2f})"
        rows.append([name, f"{fmean(counts) - 1:.2f}", saving, *within])
    heads = ["", "Wrong ones inspected", "Saved", "Found within 3", "5", "10", "20"]
    print_table("The simulated reviewer", heads, rows)


def main(datasets: list[Path], clones: Path | None = None, plot: Path | None = None) -> None:
    rows = (it for dataset in datasets for it in index_rows(dataset, clones=clones))
    trials = [run_trial(row, rdfs) for row, rdfs in rows if row.gold["functions"]]
    report_results(trials)
    report_groups(trials)
    print_leads({"The report": [claim_of(it.case.cig, it.truth.functions) for it in trials]})
    report_misplaced(trials)
    report_calibration(trials, plot)
    report_steering(trials)


if __name__ == "__main__":
    typer.run(main)
