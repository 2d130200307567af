"""Issues with their true locations, one JSON object a line."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import msgspec

from core.rdfs.graph import Rdfs
from service.workspace import Workspace


class Row(msgspec.Struct):
    instance_id: str
    repo: str
    source: str
    problem_statement: str
    gold: dict[str, list[str]]  # files, modules and functions


def indexed_rows(dataset: Path) -> Iterator[tuple[Row, Rdfs]]:
    rows = msgspec.json.Decoder(Row).decode_lines(dataset.read_bytes())
    workspace = Workspace()
    for source, group in groupby(sorted(rows, key=lambda row: row.source), lambda row: row.source):
        _, rdfs = workspace.repositories.open(source)
        yield from ((row, rdfs) for row in group)
