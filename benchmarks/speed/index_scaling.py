"""Checks that indexing scales linearly: times generated projects at one size and at ten times it.

    python -m benchmarks.speed.index_scaling

The figures are CPU seconds, of the workers too, from an empty cache: the least of the rounds.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.tables import print_table
from core.rdfs.indexing import index
from core.rdfs.model import EdgeType
from core.sources.source_files import Tree
from storage.index_cache import IndexCache
from tests.support.generated_projects import overloads, star_imports

CASES: dict[str, Callable[[int], dict[str, str]]] = {
    "Modules that each `from pkg import *`, whose `__init__` star-imports them all": star_imports,
    "Overloads of one Java method, each called once": overloads,
}


def cost(files: dict[str, str]) -> tuple[float, int]:
    """Returns the seconds and the calls resolved, since resolving none would be cheap."""

    def spent() -> float:
        return time.process_time() + sum(os.times()[2:4])

    with tempfile.TemporaryDirectory() as folder:
        cache, start = IndexCache(Path(folder)), spent()
        rdfs = index(Tree("growth", "growth", dict(sorted(files.items())), []), cache)
        seconds = spent() - start
    uses = (edge for edge in rdfs.edges() if edge.type is EdgeType.USED_BY and edge.certain)
    return seconds, sum(rdfs[edge.source].type.layer == 4 for edge in uses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    sizes, rows = (arguments.size, 10 * arguments.size), []
    for name, make in CASES.items():
        cost(make(2))  # loads the language
        (small, _), (large, calls) = (
            min(cost(make(size)) for _ in range(arguments.rounds)) for size in sizes
        )
        rows.append([name, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}", f"{calls:,}"])
    heads = ["Input", *(f"At {size:,}" for size in sizes), "Times", "Calls resolved"]
    print_table("CPU seconds", heads, rows)


if __name__ == "__main__":
    main()
