"""Fits the weights: `python -m tools.fit_weights DATASET... --clones FOLDER` writes weights.json.

The stages are fitted in turn. Each learns from the earlier stages' scores for projects that those
had not seen, which is what it will get in use. The same rows and code give the same file.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np
import typer

from core.cig.graph import ROOT
from core.cig.iteration import Case
from core.cig.loop import DEFAULT_ITERATIONS
from core.digests import digest_of
from core.evidence.report.graph_features import Signals, graph_features_of
from core.evidence.report.mentions import find_mentions
from core.evidence.report.parser import read_report
from core.evidence.report.relevance import (
    ORIGIN,
    WEIGHTS_FILE,
    Relevance,
    read_shortlist,
    rerank,
    score_all,
    top_positions,
)
from core.evidence.report.repo_match import repo_match_signals
from core.evidence.report.signals import search_signals
from core.rdfs.graph import Rdfs
from core.rdfs.model import FOLDERS, VertexType
from core.rdfs.text_index import Flags
from core.reasoners.offline.reasoner import OfflineReasoner
from core.reasoners.offline.suspicion import measure_suspicion, psi_signals, score_signals
from core.reasoners.offline.use_graph import positions_of, vertices_used_by
from tools.datasets.rows import Row, explore_row, index_rows, rows_of_other_projects
from tools.regression import Example, fit_logistic, fit_softmax

FOLDS = 5
# An issue counts for less in a project that has many, since the weights are for any project.
LEVELLING = 0.3
CLOSEST = 400
SAMPLED = 200
SCORED = 10  # of each issue's best, which the scores are fitted on
CHAIN = 2  # ψ counts a true location that is this many uses away
BRIEF = 120  # characters of prose that the brief form of a report keeps
SHRINKAGE = {
    "belonging": 1.0,
    "search": 1.5,
    "reading": 2.0,
    "discovery": 3.0,
    "score": 0.1,
    "psi": 0.1,
}
ALL = -1  # the fold that leaves no project out
# The graphs that the last stages learn from are grown with these.
FIRST_GUESS: dict[str, dict[str, float]] = {
    "discovery": defaultdict(float, used_by_suspect=1.0),
    "score": defaultdict(float, share=0.8),
    "psi": defaultdict(float, blame=0.7),
}

Indexed = tuple[Row, Rdfs]


@dataclass
class Fitted:
    folds: dict[str, int]  # by project
    # By the fold that is left out, then by stage.
    weights: defaultdict[int, dict[str, dict[str, float]]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def add(
        self,
        stage: str,
        regression: Callable[[Sequence[Example], float], dict[str, float]],
        repos: Sequence[str],
        examples: Iterable[Example],
    ) -> None:
        print(f"Fitting the {stage} weights", file=sys.stderr)
        sizes = Counter(repos)
        mean = sum(size ** (1 - LEVELLING) for size in sizes.values()) / len(repos)
        weighted = [
            (self.folds[repo], replace(example, weight=sizes[repo] ** -LEVELLING / mean))
            for repo, example in zip(repos, examples, strict=True)
        ]
        for left_out in (ALL, *sorted(set(self.folds.values()))):
            kept = [example for fold, example in weighted if fold != left_out]
            self.weights[left_out][stage] = regression(kept, SHRINKAGE[stage])


def fit(rows: Sequence[Indexed]) -> Fitted:
    fitted = Fitted(_folds([row.repo for row, _ in rows]))
    fit_discovery(fitted, rows, fit_retrieval(fitted, rows))
    return fitted


def fit_retrieval(fitted: Fitted, rows: Sequence[Indexed]) -> list[Relevance]:
    """Also gives each row's scores, by weights that leave its project out."""
    repos, truths = [row.repo for row, _ in rows], [_truth(*it) for it in rows]
    others = rows_of_other_projects([row for row, _ in rows])
    fitted.add("belonging", fit_logistic, repos, map(_belonging_example, rows, others))
    fitted.add("search", fit_softmax, repos, map(_search_example, rows, truths))
    found = [
        score_all(rdfs, row.problem_statement, fitted.weights[fitted.folds[row.repo]])
        for row, rdfs in rows
    ]
    readings = list(map(read_shortlist, found))
    examples = (Example(read, true[at]) for (at, read), true in zip(readings, truths, strict=True))
    fitted.add("reading", fit_softmax, repos, examples)
    return [rerank(it, *read) for it, read in zip(found, readings, strict=True)]


def fit_discovery(fitted: Fitted, rows: Sequence[Indexed], found: Sequence[Relevance]) -> None:
    repos, truths = [row.repo for row, _ in rows], [_truth(*it) for it in rows]
    for weights in fitted.weights.values():
        weights.update(FIRST_GUESS)
    cases = [
        Case(
            row.problem_statement,
            it,
            explore_row(row, it, OfflineReasoner(), DEFAULT_ITERATIONS)[-1],
        )
        for (row, _), it in zip(rows, found, strict=True)
    ]
    fitted.add("discovery", fit_softmax, repos, map(_discovery_example, cases, truths))
    fitted.add("score", fit_logistic, repos, map(_score_example, cases, truths))
    fitted.add("psi", fit_logistic, repos, map(_psi_example, cases, truths))


def _folds(repos: list[str]) -> dict[str, int]:
    """Whole projects, in folds of about one size."""
    folds, sizes = {}, [0] * FOLDS
    for repo, size in Counter(sorted(repos)).most_common():
        folds[repo] = sizes.index(min(sizes))
        sizes[folds[repo]] += size
    return folds


def _truth(row: Row, rdfs: Rdfs) -> Flags:
    """The true functions, or the true classes where the fix changes no function."""
    gold = row.gold["functions"] or row.gold["modules"]
    is_true = np.zeros(len(rdfs), dtype=bool)
    is_true[[rdfs.positions[id_] for id_ in gold if id_ in rdfs]] = True
    return is_true


def _concatenate(parts: Sequence[Signals]) -> Signals:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _belonging_example(indexed: Indexed, other: Row) -> Example:
    """Its own report and another project's. Each is cut short too, as people also write briefly."""
    row, rdfs = indexed
    whole = [read_report(it.problem_statement) for it in (row, other)]
    brief = [read_report(it.prose[: len(it.title) + BRIEF]) for it in whole]
    signals = [repo_match_signals(rdfs, it, find_mentions(rdfs, it)) for it in whole + brief]
    return Example(_concatenate(signals), np.array([True, False] * 2))


def _search_example(indexed: Indexed, is_true: Flags) -> Example:
    """The closest candidates and the true ones, with a sample that stands for the rest."""
    row, rdfs = indexed
    report = read_report(row.problem_statement)
    signals = search_signals(rdfs, report, find_mentions(rdfs, report))
    eligible = ~rdfs.in_tests & ~rdfs.of_type({*FOLDERS, VertexType.FILE})
    telling = ("words_report", "topics_title_nearby", "file_words_report", "named", "branches")
    closeness = np.sum([signals[name] for name in telling], axis=0)
    closest = np.union1d(top_positions(closeness * eligible, CLOSEST), np.flatnonzero(is_true))
    rest = np.random.default_rng(0).permutation(np.setdiff1d(np.flatnonzero(eligible), closest))
    chosen = np.append(closest, rest[:SAMPLED])
    stands_for = np.where(np.isin(chosen, closest), 1, max(len(rest) / SAMPLED, 1))
    kept = {name: values[chosen] for name, values in signals.items()}
    return Example(kept, is_true[chosen], np.log(stands_for))


def _discovery_example(case: Case, is_true: Flags) -> Example:
    found = measure_suspicion(case)
    return Example(found.signals, is_true[found.candidates], np.log(found.own[found.candidates]))


def _score_example(case: Case, is_true: Flags) -> Example:
    shares = measure_suspicion(case).shares
    best = top_positions(shares, SCORED)
    return Example(score_signals(shares[best]), is_true[best])


def _psi_example(case: Case, is_true: Flags) -> Example:
    """The edges whose effect is on the way to the fix, and whether their cause is too."""
    cig, links, suspicion = case.cig, graph_features_of(case.rdfs).used_by, measure_suspicion(case)
    leads_there = is_true.copy()
    for _ in range(CHAIN):
        leads_there[links.targets[leads_there[links.sources]]] = True
    signals, outcomes = [], []
    for edge in cig.edges:
        cause = cig[edge.cause].vertices[0]
        effects = [] if edge.effect == ROOT else cig[edge.effect].vertices
        if not effects or leads_there[positions_of(case, effects)].any():
            # A caller leads back to its effect, so only its own code counts.
            is_caller = not set(effects).isdisjoint(vertices_used_by(case, cause))
            outcomes.append((is_true if is_caller else leads_there)[case.rdfs.positions[cause]])
            signals.append(psi_signals(case, suspicion, cause, edge.effect))
    return Example(_concatenate(signals) if signals else {}, np.array(outcomes, dtype=bool))


def origin(rows: Sequence[Row]) -> dict[str, object]:
    """The rows that the weights came from. Their digest does not depend on where the files lie."""
    data = sorted([it.instance_id, it.source, it.base_commit, it.problem_statement] for it in rows)
    golds = {it.instance_id: it.gold for it in rows}
    return {
        "issues": len(rows),
        "projects": len({row.repo for row in rows}),
        "data": digest_of(msgspec.json.encode([data, golds], order="sorted")),
    }


def main(datasets: list[Path], clones: Path | None = None, output: Path = WEIGHTS_FILE) -> None:
    rows = [it for dataset in datasets for it in index_rows(dataset, clones=clones)]
    rows.sort(key=lambda it: it[0].instance_id)
    document = {ORIGIN: origin([row for row, _ in rows]), **fit(rows).weights[ALL]}
    output.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    typer.run(main)
