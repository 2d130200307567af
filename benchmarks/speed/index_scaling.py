"""Indexes inputs that once cost more than their size, at one size and at ten times it.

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


def star_imports(size: int) -> dict[str, str]:
    """Each module calls the next one's function, which only the stars bring it."""
    module = "from pkg import *\n\n\ndef f{}(items):\n    return f{}(len(items))\n"
    files = {f"pkg/m{at}.py": module.format(at, (at + 1) % size) for at in range(size)}
    return {"pkg/__init__.py": "".join(f"from .m{at} import *\n" for at in range(size)), **files}


def overloads(size: int) -> dict[str, str]:
    types = "".join(f"class T{at} {{}}\n" for at in range(size))
    methods = "".join(f"  void take(T{at} it) {{}}\n" for at in range(size))
    callers = "".join(f"  void call{at}(T{at} it) {{ take(it); }}\n" for at in range(size))
    return {"Many.java": f"{types}class Many {{\n{methods}{callers}}}\n"}


CASES: dict[str, Callable[[int], dict[str, str]]] = {
    "Modules that each `from pkg import *`, whose `__init__` star-imports them all": star_imports,
    "Overloads of one Java method, each called once": overloads,
}


def cost(files: dict[str, str]) -> tuple[float, int]:
    """Also how many calls were resolved, since finding none would be cheap."""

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
