"""Measures "what else must change?"

    python -m benchmarks.accuracy.change_impact DATASET [--clones FOLDER]

Each true function is confirmed in turn. What is then offered is counted, with the shipped weights.
Where there are several, the others are also counted among the next 5 of the ranking, and for that
each project is scored with weights fitted on the other projects.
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
from core.evidence.change_impact import RAISED, candidates, companions_of, ties_to
from core.evidence.report.relevance import Relevance, retrieve, top_positions, weighted_sum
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
        return int(self.example.is_true[np.argsort(-odds)[:RAISED]].sum()) / self.others


@dataclass(frozen=True)
class Offer:
    """What followed a confirmation, as the mean over one issue's true functions."""

    others: int  # the true functions that are left
    functions: float
    needed: float
    is_empty: float


def offer_after(relevance: Relevance, true: list[str], *, only_offered: bool) -> Offer:
    offers = [
        [
            it.vertex.id in true
            for it in companions_of(relevance, relevance.rdfs[id_], ())
            if it.is_offered or not only_offered
        ]
        for id_ in true[:MOST_CONFIRMED]
    ]
    is_empty = fmean(not it for it in offers)
    return Offer(len(true) - 1, fmean(map(len, offers)), fmean(map(sum, offers)), is_empty)


def confirmations(row: Row, relevance: Relevance, true: list[str]) -> Iterator[Confirmation]:
    rdfs = relevance.rdfs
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
        following = [it.id for it in ranked if it.id != vertex.id][:RAISED]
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
    results = {"Reading on down the ranking": plain, "The ranking after Confirm": whole}
    results |= {f"Without `{it}`": by_issue(cases, [it]) for it in cases[0].example.signals}
    rows = (
        [name, percent(found), percent([a - b for a, b in zip(found, plain, strict=True)])]
        for name, found in results.items()
    )
    print_table(f"{len(plain)} issues", ["", "Others found among the next 5", "Gain"], rows)
    print("\nWeights fitted on all:", fit(cases))


def report_offers(raised: list[Offer], offered: list[Offer]) -> None:
    def cells(offers: list[Offer]) -> list[str]:
        functions, needed = sum(it.functions for it in offers), sum(it.needed for it in offers)
        return [
            f"{needed:.1f} of {functions:.1f}",
            percent([it.is_empty for it in offers if not it.others]),
            percent([it.needed / it.others for it in offers if it.others]),
        ]

    heads = ["", "Needed", "Nothing, on a fix in one place", "Others found, on a fix in several"]
    rows = [["The next 5", *cells(raised)], ["What Confirm offers", *cells(offered)]]
    print_table(f"{len(offered)} issues", heads, rows)


def main(dataset: Path, clones: Path | None = None) -> None:
    cases, raised, offered = list[Confirmation](), list[Offer](), list[Offer]()
    for row, rdfs in index_rows(dataset, clones=clones):
        if true := [id_ for id_ in row.gold["functions"] if id_ in rdfs]:
            relevance = retrieve(rdfs, row.problem_statement)
            raised.append(offer_after(relevance, true, only_offered=False))
            offered.append(offer_after(relevance, true, only_offered=True))
            cases += confirmations(row, relevance, true) if true[1:] else ()
    report_offers(raised, offered)
    report(cases)


if __name__ == "__main__":
    typer.run(main)
