"""Reads datasets of issues with their true locations, one JSON object a line, and explores them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random

import msgspec

from core.cig.graph import Cig
from core.cig.iteration import Case, Reasoner
from core.evidence.report.relevance import Relevance
from core.exploration.in_memory import run_unsaved
from core.exploration.steps import Snapshot
from core.rdfs.graph import Rdfs
from core.reasoners.spending import Limits
from service.evaluation.datasets import find_clone
from service.workspace import Workspace


class Row(msgspec.Struct):
    instance_id: str
    repo: str
    source: str
    problem_statement: str
    gold: dict[str, list[str]]  # files, modules and functions
    patch: str = ""
    base_commit: str | None = None  # where the source is a git repository


class Instance(msgspec.Struct):
    """A fix in any language. Its true locations are read from the patch."""

    instance_id: str
    language: str
    repo: str
    base_commit: str
    problem_statement: str
    patch: str


def index_rows(
    dataset: Path, count: int | None = None, clones: Path | None = None
) -> Iterator[tuple[Row, Rdfs]]:
    """All the rows, or `count` of them at even intervals. `clones` stands in for the network."""
    rows = msgspec.json.Decoder(Row).decode_lines(dataset.read_bytes())
    rows = rows[:: max(len(rows) // count, 1)][:count] if count else rows
    workspace = Workspace()
    rows.sort(key=lambda row: row.source)
    for (source, rev), group in groupby(rows, lambda row: (row.source, row.base_commit)):
        source = find_clone(source, str(clones)) if clones else source
        _, rdfs = workspace.repositories.open(source, rev=rev)
        yield from ((row, rdfs) for row in group)


def rows_of_other_projects(rows: Sequence[Row]) -> list[Row]:
    """For each row, one of another project. Each project is as likely to be drawn as any other."""
    projects = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.instance_id):
        projects[row.repo].append(row)

    def draw(row: Row) -> Row:
        rng = Random(row.instance_id)
        return rng.choice(projects[rng.choice(sorted(projects.keys() - {row.repo}))])

    return list(map(draw, rows))


def explore_row(row: Row, relevance: Relevance, reasoner: Reasoner, iterations: int) -> list[Cig]:
    """The CIG after the search and after each iteration."""
    case = Case(row.problem_statement, relevance, Cig())
    snapshot = Snapshot(relevance.rdfs.snapshot, row.source)
    return [step.cig for step in run_unsaved(case, snapshot, reasoner, Limits(iterations))]
