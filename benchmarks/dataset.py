"""Issues with their true locations, one JSON object a line, and exploring them."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import msgspec

from core.cig.graph import Cig
from core.cig.iteration import choose
from core.cig.proposal import Case, Reasoner
from core.cig.running import Limits, run_unsaved
from core.cig.steps import Snapshot
from core.rdfs.graph import Rdfs
from core.retrieval.relevance import Relevance
from service.workspace import Workspace


class Row(msgspec.Struct):
    instance_id: str
    repo: str
    source: str
    problem_statement: str
    gold: dict[str, list[str]]  # files, modules and functions
    patch: str = ""


def indexed_rows(dataset: Path, count: int | None = None) -> Iterator[tuple[Row, Rdfs]]:
    """All the rows, or `count` of them at even intervals."""
    rows = msgspec.json.Decoder(Row).decode_lines(dataset.read_bytes())
    rows = rows[:: max(len(rows) // count, 1)][:count] if count else rows
    workspace = Workspace()
    for source, group in groupby(sorted(rows, key=lambda row: row.source), lambda row: row.source):
        _, rdfs = workspace.repositories.open(source)
        yield from ((row, rdfs) for row in group)


def stepped(
    row: Row,
    relevance: Relevance,
    reasoner: Reasoner,
    iterations: int,
    order: Callable[[Cig], str] = choose,
) -> list[Cig]:
    """The CIG after the search and after each iteration."""
    case = Case(row.problem_statement, relevance, Cig())
    snapshot = Snapshot(relevance.rdfs.snapshot, row.source)
    return [step.cig for step in run_unsaved(case, snapshot, reasoner, Limits(iterations), order)]
