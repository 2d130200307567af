"""Fits the weights: `python -m benchmarks.fitting DATASET` rewrites weights.json.

The stages are fitted in turn. Each learns from the earlier stages' scores for projects that those
had not seen, which is what it will get in use.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import typer

from benchmarks.dataset import Row, indexed_rows, stepped
from benchmarks.regression import Example, fit_logistic, fit_softmax
from core.cig.proposal import Case
from core.cig.running import DEFAULT_ITERATIONS
from core.rdfs.graph import Rdfs
from core.rdfs.model import FOLDERS, VertexType
from core.rdfs.postings import Flags
from core.reasoners.offline.reasoner import OfflineReasoner
from core.reasoners.offline.suspicion import score_signals, suspect
from core.retrieval.mentions import find_mentions
from core.retrieval.relevance import Relevance, after_reading, highest, searched, shortlisted
from core.retrieval.report import read_report
from core.retrieval.signals import measure
from core.retrieval.structure import structure_of
from core.retrieval.weights import WEIGHTS_FILE

CLOSEST = 600
SAMPLED = 200
CALIBRATED = 10  # of each issue's best
CHAIN = 2  # ψ counts a true location that is this many uses away
SHRINKAGE = {"search": 1.5, "reading": 2.0, "discovery": 1.0, "score": 0.1, "psi": 0.1}
ALL = ""  # the fold that leaves no project out


@dataclass
class Fitted:
    # By the project that is left out, then by stage.
    weights: defaultdict[str, dict[str, dict[str, float]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    # For each row, with the weights that leave its project out.
    before_reading: list[Relevance] = field(default_factory=list)
    relevances: list[Relevance] = field(default_factory=list)


def fit(rows: Sequence[tuple[Row, Rdfs]]) -> Fitted:
    fitted = Fitted()
    repos = [row.repo for row, _ in rows]
    truths = [_truth(row, rdfs) for row, rdfs in rows]

    def fit_stage(
        stage: str,
        regression: Callable[[Sequence[Example], float], dict[str, float]],
        examples: Iterable[Example],
    ) -> None:
        print(f"Fitting the {stage} weights", file=sys.stderr)
        by_repo = list(zip(repos, examples, strict=True))
        for left_out in (ALL, *sorted(set(repos))):
            kept = [example for repo, example in by_repo if repo != left_out]
            fitted.weights[left_out][stage] = regression(kept, SHRINKAGE[stage])

    fit_stage("search", fit_softmax, map(_search_example, rows, truths))
    found = [searched(rdfs, row.problem_statement, fitted.weights[row.repo]) for row, rdfs in rows]
    readings = list(map(shortlisted, found))
    examples = (Example(read, true[at]) for (at, read), true in zip(readings, truths, strict=True))
    fit_stage("reading", fit_softmax, examples)
    fitted.before_reading = found
    fitted.relevances = [after_reading(it, *read) for it, read in zip(found, readings, strict=True)]

    # The graphs to learn from are grown with weights that favour nothing.
    for weights in fitted.weights.values():
        weights["discovery"] = defaultdict(float)
        weights["score"] = {"base": 0, "share": 1}
        weights["psi"] = {"base": 0, "share_nearby": 0.7}
    cases = [
        Case(row.problem_statement, it, stepped(row, it, OfflineReasoner(), DEFAULT_ITERATIONS)[-1])
        for (row, _), it in zip(rows, fitted.relevances, strict=True)
    ]
    fit_stage("discovery", fit_softmax, map(_discovery_example, cases, truths))
    fit_stage("score", fit_logistic, map(_score_example, cases, truths))
    fit_stage("psi", fit_logistic, map(_psi_example, cases, truths))
    return fitted


def _truth(row: Row, rdfs: Rdfs) -> Flags:
    """The true functions, or the true classes where the fix changes no function."""
    gold = row.gold["functions"] or row.gold["modules"]
    is_true = np.zeros(len(rdfs), dtype=bool)
    is_true[[rdfs.positions[id_] for id_ in gold if id_ in rdfs]] = True
    return is_true


def _search_example(indexed: tuple[Row, Rdfs], is_true: Flags) -> Example:
    """The closest candidates and the true ones, with a sample that stands for the rest."""
    row, rdfs = indexed
    report = read_report(row.problem_statement)
    signals = measure(rdfs, report, find_mentions(rdfs, report))
    eligible = ~rdfs.in_tests & ~rdfs.of_type({*FOLDERS, VertexType.FILE})
    telling = ("words_report", "topics_title_nearby", "file_words_report", "named", "branches")
    closeness = np.sum([signals[name] for name in telling], axis=0)
    closest = np.union1d(highest(closeness * eligible, CLOSEST), np.flatnonzero(is_true))
    rest = np.random.default_rng(0).permutation(np.setdiff1d(np.flatnonzero(eligible), closest))
    chosen = np.append(closest, rest[:SAMPLED])
    stands_for = np.where(np.isin(chosen, closest), 1, max(len(rest) / SAMPLED, 1))
    kept = {name: values[chosen] for name, values in signals.items()}
    return Example(kept, is_true[chosen], np.log(stands_for))


def _discovery_example(case: Case, is_true: Flags) -> Example:
    found = suspect(case)
    return Example(found.signals, is_true[found.candidates], np.log(found.own[found.candidates]))


def _score_example(case: Case, is_true: Flags) -> Example:
    shares = suspect(case).shares
    best = highest(shares, CALIBRATED)
    return Example(score_signals(shares[best]), is_true[best])


def _psi_example(case: Case, is_true: Flags) -> Example:
    used_by = structure_of(case.rdfs).used_by
    leads_there = is_true.copy()
    for _ in range(CHAIN):
        leads_there[used_by.targets[leads_there[used_by.sources]]] = True
    mapped = np.array([case.rdfs.positions[id_] for id_ in case.cig.mapped], dtype=np.intp)
    return Example(suspect(case).psi_signals(mapped), leads_there[mapped])


def main(dataset: Path) -> None:
    fitted = fit(list(indexed_rows(dataset)))
    WEIGHTS_FILE.write_text(json.dumps(fitted.weights[ALL], indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
