"""An evaluation's results, and their JSON and CSV. The JSON is public: fields are only added."""

import csv
import io
import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import msgspec

from core.cig.transcript import Usage
from core.errors import UserError
from core.evaluation.metrics import METRICS, Scores, Summary, by_level, summarise
from core.evaluation.truth import LEVELS, Truth
from service.texts import decode_text

FORMAT = "graphlocator-evaluation"
VERSION = 1


@dataclass(frozen=True)
class Outcome:
    """What became of one row."""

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
        return by_level(self.answer, self.ranking, self.truth)


@dataclass(frozen=True)
class Results:
    dataset: str
    reasoner: str
    model: str | None
    step_limit: int
    started_at: datetime
    issues: int  # in the dataset, so more than the rows until the run is over
    rows: list[Outcome]

    @cached_property
    def levels(self) -> dict[str, Summary]:
        return summarise(row.scores for row in self.rows)

    @property
    def author(self) -> str:
        return self.model or self.reasoner

    @property
    def failed(self) -> list[Outcome]:
        return [row for row in self.rows if row.error]

    @property
    def usage(self) -> Usage:
        return sum((row.usage for row in self.rows), Usage())


class _Envelope(msgspec.Struct):
    format: str = ""
    version: int = 0
    explorations: dict[str, bytes] = {}


def as_json(results: Results, explorations: dict[str, bytes] | None = None) -> bytes:
    document = {"format": FORMAT, "version": VERSION} | msgspec.to_builtins(results)
    del document["rows"]
    document |= {
        "failed": [row.id for row in results.failed],
        "levels": results.levels,
        "rows": [msgspec.to_builtins(row) | {"scores": row.scores} for row in results.rows],
    }
    if explorations is not None:
        document["explorations"] = explorations
    return msgspec.json.encode(document) + b"\n"


def from_json(content: bytes, name: str) -> tuple[Results, dict[str, bytes]]:
    """The results, and the packed explorations that came with them. Scores are worked out anew."""
    advice = "Give the JSON file that graphlocator eval or the Evaluate page wrote."
    text = decode_text(content, name)
    try:
        envelope = msgspec.json.decode(text, type=_Envelope)
        if envelope.format != FORMAT:
            raise UserError(f"{name} does not hold an evaluation's results. {advice}")
        if envelope.version > VERSION:
            raise UserError(f"{name} is from a newer GraphLocator Explorer. Upgrade to load it.")
        return msgspec.json.decode(text, type=Results), envelope.explorations
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{name} is not a whole results file ({error}). {advice}") from error


def as_csv(results: Results) -> bytes:
    """A line for each row, with a byte order mark so that spreadsheets read it as UTF-8."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    about = ["id", "title", "source", "rev", "error", "steps", "seconds"]
    spent = ["input_tokens", "output_tokens", "cost"]
    measured = [f"{level}_{name}" for level in LEVELS for name in (*METRICS, "true", "answer")]
    writer.writerow([*about, *spent, *measured])
    for row in results.rows:
        cells = [getattr(row, name) for name in about] + [getattr(row.usage, it) for it in spent]
        scores = row.scores
        for level, true in (row.truth or Truth()).levels.items():
            cells += [round(scores[level][it], 4) if level in scores else None for it in METRICS]
            cells += [" | ".join(true), " | ".join(row.answer.get(level, []))]
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return buffer.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    """Never a formula, not even where a spreadsheet splits cells at semicolons."""
    return re.sub(r'(^|;)(?=[ "]*[=+\-@])', r"\1'", " ".join(cell.split()))
