"""Measures "what else must change?"

    python -m benchmarks.accuracy.change_impact DATASET

On each issue with several true functions, each of them is confirmed in turn, and the others are
counted among the next 5. Each project is scored with weights fitted on the other projects.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import typer

from benchmarks.tables import percent, print_table
from core.cig.loop import DEFAULT_ITERATIONS
from core.cig.ranking import rank
from core.evidence.change_impact import OFFERED, candidates, ties_to
from core.evidence.report.relevance import retrieve, top_positions, weighted_sum
from core.rdfs.graph import Rdfs
from core.reasoners.offline.reasoner import OfflineReasoner
from tools.datasets.rows import Row, explore_row, index_rows
from tools.regression import Example, fit_softmax

SHRINKAGE = 1.0
MOST_CONFIRMED = 3  # of one issue's functions
SHORTLIST = 600


@dataclass(frozen=True)
class Confirmation:
    row: Row
    example: Example
    others: int  # the true functions that are left
    in_ranking: float  # the share of them that the ranking's next 5 hold

    def found_with(self, weights: Mapping[str, float]) -> float:
        odds = weighted_sum({name: self.example.signals[name] for name in weights}, weights)
        return int(self.example.is_true[np.argsort(-odds)[:OFFERED]].sum()) / self.others


def confirmations(row: Row, rdfs: Rdfs) -> Iterator[Confirmation]:
    true = [id_ for id_ in row.gold["functions"] if id_ in rdfs]
    relevance = retrieve(rdfs, row.problem_statement)
    ranked = rank(explore_row(row, relevance, OfflineReasoner(), DEFAULT_ITERATIONS)[-1]).functions
    for vertex in (rdfs[id_] for id_ in true[:MOST_CONFIRMED]):
        signals = ties_to(relevance, vertex)
        # Only candidates with some tie or a good match are used, to keep the fitting small.
        tied = sum(values for name, values in signals.items() if name != "report")
        kept = top_positions(
            np.exp(signals["report"] / 4 + tied) * candidates(rdfs, [vertex.id]), SHORTLIST
        )
        example = Example(
            {name: values[kept] for name, values in signals.items()},
            np.array([rdfs.ids[at] in true for at in kept]),
        )
        following = [it.id for it in ranked if it.id != vertex.id][:OFFERED]
        others = len(true) - 1
        yield Confirmation(row, example, others, sum(it in true for it in following) / others)


def fit(cases: list[Confirmation], without: Collection[str] = ()) -> dict[str, float]:
    examples = [
        Example(
            {k: v for k, v in it.example.signals.items() if k not in without}, it.example.is_true
        )
        for it in cases
    ]
    return fit_softmax(examples, SHRINKAGE)


def by_issue(cases: list[Confirmation], without: Collection[str] | None) -> list[float]:
    """The share found for each issue: by the weights less `without`, or by the ranking if None."""
    found: dict[str, list[float]] = {}
    for project in sorted({it.row.repo for it in cases}):
        others = [it for it in cases if it.row.repo != project]
        weights = None if without is None else fit(others, without)
        for it in (it for it in cases if it.row.repo == project):
            share = it.found_with(weights) if weights else it.in_ranking
            found.setdefault(it.row.instance_id, []).append(share)
    return [fmean(shares) for shares in found.values()]


def report(cases: list[Confirmation]) -> None:
    plain, whole = by_issue(cases, None), by_issue(cases, ())
    results = {"Reading on down the ranking": plain, "What Confirm offers": whole}
    results |= {f"Without `{it}`": by_issue(cases, [it]) for it in cases[0].example.signals}
    rows = (
        [name, percent(found), percent([a - b for a, b in zip(found, plain, strict=True)])]
        for name, found in results.items()
    )
    print_table(f"{len(plain)} issues", ["", "Others found among the next 5", "Gain"], rows)
    print("\nWeights fitted on all:", fit(cases))


def main(dataset: Path) -> None:
    several = ((row, rdfs) for row, rdfs in index_rows(dataset) if len(row.gold["functions"]) > 1)
    report([it for row, rdfs in several for it in confirmations(row, rdfs)])


if __name__ == "__main__":
    typer.run(main)
