"""Scores the offline reasoner's real steps: `python -m benchmarks.accuracy DATASET`.

Each project is scored with weights fitted on the other projects.
"""

import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

from benchmarks.dataset import indexed_rows, stepped
from benchmarks.fitting import examples_in, fit
from core.cig.iteration import DEFAULT_ITERATIONS
from core.cig.ranking import Ranking, rank
from core.reasoners.offline.reasoner import OfflineReasoner
from core.retrieval.relevance import retrieve


def metrics(ranking: Ranking, gold: Mapping[str, list[str]]) -> dict[str, float]:
    def accuracy(level: str, k: int) -> float:
        top = {location.id for location in ranking.levels[level][:k]}
        return len(top.intersection(gold[level])) >= min(k, len(gold[level]))

    answer = {location.id for location in ranking.functions if location.in_answer}
    hits = len(answer.intersection(gold["functions"]))
    return {
        **{f"File@{k}": accuracy("files", k) for k in (1, 5)},
        **{f"Function@{k}": accuracy("functions", k) for k in (1, 5, 10)},
        "Answer recall": hits / len(gold["functions"]),
        "Answer F1": 2 * hits / (len(answer) + len(gold["functions"])),
    }


def main(dataset: Path) -> None:
    examples = examples_in(dataset)
    repos = {example.repo for example in examples}
    weights = {repo: fit([other for other in examples if other.repo != repo]) for repo in repos}
    scored = defaultdict(list)
    for row, rdfs in indexed_rows(dataset):
        if row.gold["functions"]:
            relevance = retrieve(rdfs, row.problem_statement, weights=weights[row.repo])
            cigs = stepped(row, relevance, OfflineReasoner(), DEFAULT_ITERATIONS)
            scored["Search alone"].append(metrics(rank(cigs[0]), row.gold))
            scored["Search and discovery"].append(metrics(rank(cigs[-1]), row.gold))
    for name, rows in scored.items():
        means = (f"{metric} {100 * fmean(row[metric] for row in rows):.1f}" for metric in rows[0])
        print(f"{name} ({len(rows)} issues): {', '.join(means)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
