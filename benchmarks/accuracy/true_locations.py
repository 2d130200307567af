"""Checks the true locations that are read from each patch against a dataset's `gold` field.

python -m benchmarks.accuracy.true_locations DATASET
"""

from pathlib import Path

import typer

from core.errors import UserError
from core.evaluation.ground_truth import true_locations
from core.rdfs.graph import Rdfs
from tools.datasets.rows import Row, index_rows


def differences(row: Row, rdfs: Rdfs) -> list[str]:
    try:
        truth = true_locations(row.patch, rdfs)
    except UserError as error:
        return [str(error)]
    return [
        f"{level}: {id_} is only in {'the patch' if id_ in found else 'gold'}"
        for level, found in truth.levels.items()
        for id_ in sorted(set(found).symmetric_difference(row.gold[level]))
    ]


def main(dataset: Path) -> None:
    agree = []
    for row, rdfs in index_rows(dataset):
        found = differences(row, rdfs)
        agree.append(not found)
        for difference in found:
            print(f"{row.instance_id}  {difference}", flush=True)
    print(f"{sum(agree)} of {len(agree)} rows agree at all three levels.")


if __name__ == "__main__":
    typer.run(main)
