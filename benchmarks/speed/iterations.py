"""Times the offline reasoner on one release.

python -m benchmarks.speed.iterations DATASET SOURCE
"""

from dataclasses import replace
from pathlib import Path
from statistics import median
from time import process_time

import msgspec
import typer

from benchmarks.tables import print_table
from core.cig.loop import DEFAULT_ITERATIONS
from core.evidence.report.relevance import retrieve
from core.reasoners.offline.reasoner import OfflineReasoner
from service.workspace import Workspace
from tools.datasets.rows import Row, explore_row


def main(dataset: Path, source: str) -> None:
    _, rdfs = Workspace().repositories.open(source)
    rows = msgspec.json.Decoder(Row).decode_lines(dataset.read_bytes())
    times = []
    for row in (row for row in rows if row.source == source):
        started = process_time()
        # A copy has none of the lookup tables that the last issue built.
        relevance = retrieve(replace(rdfs), row.problem_statement)
        retrieved = process_time()
        steps = len(explore_row(row, relevance, OfflineReasoner(), DEFAULT_ITERATIONS))
        done = process_time()
        times.append((retrieved - started, (done - retrieved) / steps, done - started))
    columns = list(zip(*times, strict=True))
    print_table(
        f"CPU seconds over {len(times)} issues and {len(rdfs)} vertices",
        ["", "Retrieval", "One iteration", "Retrieval and all iterations"],
        ([of.__name__, *(f"{of(column):.3f}" for column in columns)] for of in (median, max)),
    )


if __name__ == "__main__":
    typer.run(main)
