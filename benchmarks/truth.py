"""Checks the true locations that are read from each patch against a dataset's `gold` field.

python -m benchmarks.truth DATASET
"""

import sys
from itertools import groupby
from pathlib import Path

import msgspec

from core.errors import UserError
from core.evaluation.truth import true_locations
from core.rdfs.graph import Rdfs
from service.workspace import Workspace


class Row(msgspec.Struct):
    instance_id: str
    source: str
    patch: str
    gold: dict[str, list[str]]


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
    rows = msgspec.json.Decoder(Row).decode_lines(dataset.read_bytes())
    repositories, agreeing = Workspace().repositories, 0
    for source, group in groupby(sorted(rows, key=lambda row: row.source), lambda row: row.source):
        _, rdfs = repositories.open(source)
        for row in group:
            found = differences(row, rdfs)
            agreeing += not found
            for difference in found:
                print(f"{row.instance_id}  {difference}", flush=True)
    print(f"{agreeing} of {len(rows)} rows agree at all three levels ({agreeing / len(rows):.1%}).")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
