"""Measures what a good version adds to the report.

    python -m benchmarks.accuracy.good_versions DATASET

good_versions.txt lists the issues that are regressions, each with a release that worked.
"""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import typer

from benchmarks.tables import COLUMNS, Measured, gain, print_means, print_table
from core.errors import UserError
from core.evaluation.ground_truth import LEVELS, Truth
from core.evaluation.metrics import score_by_level
from core.exploration.commands import SetGoodVersion
from core.reasoners.spending import Limits
from service.exploring.explorer import Explorer, start
from service.exploring.history import delete
from service.workspace import Workspace
from tools.datasets.rows import Row

GOOD_VERSIONS = Path(__file__).with_suffix(".txt")


def run_and_measure(explorer: Explorer, row: Row) -> Measured:
    step = [explorer, *(reached for reached, _ in explorer.run(Limits()))][-1].step
    assert step is not None
    delete(explorer.workspace, explorer.exploration.id)
    truth = Truth(*(tuple(row.gold[level]) for level in LEVELS))
    return score_by_level(step.ranking.answer, step.ranking.ids, truth)


def pairs(rows: list[Row], workspace: Workspace) -> Iterator[tuple[Measured, Measured]]:
    lines = GOOD_VERSIONS.read_text(encoding="utf-8").splitlines()
    good = dict(line.split() for line in lines if not line.startswith("#"))
    for row in rows:
        issue = row.problem_statement
        if not row.gold["functions"] or not (version := good.get(row.instance_id)):
            continue
        try:
            with_good = start(workspace, row.source, issue, evidence=[SetGoodVersion(version)])
        except UserError as error:
            print(f"{row.instance_id} is left out: {error}", flush=True)
            continue
        changes = with_good.loaded_evidence.changes
        assert changes is not None
        has_changed = any(id_ in changes.by_vertex for id_ in row.gold["functions"])
        print(row.instance_id, version, len(changes.by_vertex), has_changed, flush=True)
        yield (
            run_and_measure(start(workspace, row.source, issue), row),
            run_and_measure(with_good, row),
        )


def main(dataset: Path) -> None:
    rows = msgspec.json.Decoder(Row).decode_lines(dataset.read_bytes())
    alone, with_good = zip(*pairs(rows, Workspace()), strict=True)
    print_means(f"{len(alone)} issues", {"The report alone": alone, "With --good": with_good})
    print_table("Gain", list(COLUMNS), [[gain(with_good, alone, column) for column in COLUMNS]])


if __name__ == "__main__":
    typer.run(main)
