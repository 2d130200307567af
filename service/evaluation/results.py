"""An evaluation's results, with their CSV and their JSON. JSON fields are only ever added."""

import csv
import io
import re
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cached_property

import msgspec

from core.cig.authors import AS_PAPER
from core.evaluation.ground_truth import LEVELS, Truth
from core.evaluation.metrics import METRICS, Scores, Summary, score_by_level, summarise
from core.reasoners.spending import Usage
from service.inputs.files import read_versioned

FORMAT = "graphlocator-evaluation"
VERSION = 1


@dataclass(frozen=True)
class Outcome:
    """The result of one row of the dataset."""

    id: str
    title: str = ""
    source: str = ""
    rev: str | None = None
    snapshot: str | None = None
    error: str | None = None
    truth: Truth | None = None  # none if it failed before that was known
    answer: dict[str, list[str]] = field(default_factory=dict)  # by level
    ranking: dict[str, list[str]] = field(default_factory=dict)
    steps: int = 0
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0
    exploration: str | None = None  # the digest of its packed steps

    @property
    def scores(self) -> dict[str, Scores]:
        """By level. A failed row is a miss wherever it has, or may have, a true location."""
        if self.truth is None:
            return {level: dict.fromkeys(METRICS, 0.0) for level in LEVELS}
        return score_by_level(self.answer, self.ranking, self.truth)


@dataclass(frozen=True)
class Results:
    dataset: str
    reasoner: str
    model: str | None
    step_limit: int
    started_at: datetime
    issues: int  # in the dataset, so more than the rows until the run is over
    rows: list[Outcome]
    as_paper: bool = False
    unfinished_usage: Usage = field(default_factory=Usage)  # on rows that were stopped

    @cached_property
    def levels(self) -> dict[str, Summary]:
        return summarise(row.scores for row in self.rows)

    @property
    def author(self) -> str:
        return (self.model or self.reasoner) + (AS_PAPER if self.as_paper else "")

    @property
    def failed(self) -> list[Outcome]:
        return [row for row in self.rows if row.error]

    @property
    def usage(self) -> Usage:
        return sum((row.usage for row in self.rows), self.unfinished_usage)


@dataclass(frozen=True)
class _SavedResults(Results):
    explorations: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ScoredOutcome(Outcome):
    scores: dict[str, Scores] = field(default_factory=dict)


class ResultsDocument(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    format: str
    version: int
    dataset: str
    reasoner: str
    model: str | None
    step_limit: int
    started_at: datetime
    issues: int
    failed: list[str]
    levels: dict[str, Summary]
    rows: list[ScoredOutcome]
    as_paper: bool = False
    unfinished_usage: Usage = msgspec.field(default_factory=Usage)
    explorations: dict[str, bytes] | msgspec.UnsetType = msgspec.UNSET


def as_json(results: Results, explorations: dict[str, bytes] | None = None) -> bytes:
    rows = [
        ScoredOutcome(**{it.name: getattr(row, it.name) for it in fields(row)}, scores=row.scores)
        for row in results.rows
    ]
    document = ResultsDocument(
        FORMAT,
        VERSION,
        **{it.name: getattr(results, it.name) for it in fields(Results) if it.name != "rows"},
        rows=rows,
        failed=[row.id for row in results.failed],
        levels=results.levels,
        explorations=msgspec.UNSET if explorations is None else explorations,
    )
    return msgspec.json.encode(document) + b"\n"


def from_json(content: bytes, name: str) -> tuple[Results, dict[str, bytes]]:
    """The results, and the packed explorations that came with them. Scores are worked out anew."""
    advice = "Give the JSON file in which an evaluation saved its results."
    saved = read_versioned(content, name, _SavedResults, (FORMAT, VERSION), "results file", advice)
    return Results(*(getattr(saved, it.name) for it in fields(Results))), saved.explorations


def as_csv(results: Results) -> bytes:
    """A line for each row, with a byte order mark so that spreadsheets read it as UTF-8."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    about = ["id", "title", "source", "rev", "error", "steps", "seconds"]
    spent = ["input_tokens", "output_tokens", "cost"]
    measured = [f"{level}_{name}" for level in LEVELS for name in (*METRICS, "true", "answer")]
    writer.writerow([*about, *spent, *measured])
    for row in results.rows:
        cells = [getattr(row, name) for name in about]
        cells += [row.usage.input_tokens, row.usage.output_tokens, row.usage.price]
        scores = row.scores
        for level, true in (row.truth or Truth()).levels.items():
            cells += [round(scores[level][it], 4) if level in scores else None for it in METRICS]
            cells += [" | ".join(true), " | ".join(row.answer.get(level, []))]
        writer.writerow(_escape_formula(cell) if isinstance(cell, str) else cell for cell in cells)
    return buffer.getvalue().encode("utf-8-sig")


def _escape_formula(cell: str) -> str:
    """Stops a spreadsheet from running a cell, even one that splits cells at semicolons."""
    return re.sub(r'(^|;)(?=[ "]*[=+\-@])', r"\1'", " ".join(cell.split()))
