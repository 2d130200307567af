"""An evaluation's results as CSV."""

import csv
import io
import re

from core.evaluation.metrics import METRICS
from core.evaluation.truth import LEVELS, Truth
from service.evaluation.results import Results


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
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return buffer.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    """Never a formula, not even where a spreadsheet splits cells at semicolons."""
    return re.sub(r'(^|;)(?=[ "]*[=+\-@])', r"\1'", " ".join(cell.split()))
