"""Scores the shipped weights by language.

    python -m benchmarks.accuracy.multilingual DATASET CLONES

CLONES holds a clone of each repository, as `OWNER/NAME`. No weight is fitted on this dataset.
"""

from collections import defaultdict
from pathlib import Path

import msgspec
import typer

from benchmarks.accuracy.bm25_baseline import plain_bm25
from benchmarks.tables import Measured, percent, print_table, values
from core.cig.loop import DEFAULT_ITERATIONS
from core.cig.ranking import rank
from core.errors import UserError
from core.evaluation.ground_truth import true_locations
from core.evaluation.metrics import measure, score
from core.evidence.report.relevance import retrieve
from core.reasoners.offline.reasoner import OfflineReasoner
from service.workspace import Workspace
from tools.datasets.rows import Instance, Row, explore_row

SHOWN = ("File@1", "File@5", "Function@1", "Function@5", "Function@10")
METHODS = ("Plain BM25", "Offline reasoner")
MISS = dict.fromkeys(("files", "functions"), score([], [], ["anything"]))


def measure_instance(workspace: Workspace, clones: Path, it: Instance) -> tuple[Measured, Measured]:
    _, rdfs = workspace.repositories.open(str(clones / it.repo), rev=it.base_commit)
    truth, issue = true_locations(it.patch, rdfs), it.problem_statement
    row = Row(it.instance_id, it.repo, it.repo, issue, {})
    cig = explore_row(row, retrieve(rdfs, issue), OfflineReasoner(), DEFAULT_ITERATIONS)[-1]
    return measure(plain_bm25(rdfs, issue), truth), measure(rank(cig), truth)


def main(dataset: Path, clones: Path) -> None:
    workspace = Workspace()
    runs = defaultdict(list)
    for it in msgspec.json.Decoder(Instance).decode_lines(dataset.read_bytes()):
        try:
            results = measure_instance(workspace, clones, it)
        except UserError as error:
            print(f"{it.instance_id} counts as a miss: {error}")
            results = MISS, MISS
        for method, result in zip(METHODS, results, strict=True):
            runs[it.language, method].append(result)
    rows = (
        [
            *key,
            f"{len(values(issues, 'File@1'))}, {len(values(issues, 'Function@1'))}",
            *(percent(values(issues, it), interval=it.startswith("File")) for it in SHOWN),
        ]
        for key, issues in sorted(runs.items(), key=lambda run: run[0][0])
    )
    print_table("By language", ["Language", "", "Issues with a true file, function", *SHOWN], rows)


if __name__ == "__main__":
    typer.run(main)
