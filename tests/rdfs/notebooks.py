"""Notebooks as Jupyter writes them."""

import json

PYTHON = {"kernelspec": {"name": "python3", "language": "python"}}


def notebook(*cells, outputs=(), metadata=PYTHON):
    """A cell is its code, or a pair of another type and its text."""

    def written(cell):
        kind, text = ("code", cell) if isinstance(cell, str) else cell
        own = {"execution_count": 7, "outputs": list(outputs)} if kind == "code" else {}
        return {"cell_type": kind, "metadata": {}, **own, "source": text.splitlines(keepends=True)}

    document = {"cells": [*map(written, cells)], "metadata": metadata, "nbformat": 4}
    return json.dumps(document, indent=1).encode() + b"\n"


def printed(text):
    return [{"name": "stdout", "output_type": "stream", "text": [text]}]


CELLS = (
    ("markdown", "# Rainfall\n"),
    "%matplotlib inline\nfrom gauges import read_gauge",
    "DAYS = 7\n\ndef weekly_total(days):\n    return sum(max(read_gauge(day)) for day in days)",
    "weekly_total(range(DAYS))",
)
RAINFALL = {
    "gauges.py": "def read_gauge(day):\n    return [1.0, 0.0, 2.5]\n",
    "rainfall.ipynb": notebook(*CELLS),
}
WEEKLY = "rainfall.ipynb::weekly_total"
REPORT = (
    "Weekly rainfall is too low\n\n"
    "`weekly_total` in rainfall.ipynb takes only the wettest reading of each day.\n"
)
