"""Times whole commands as multiples of P, one core's bare tree-sitter parse of the same files.

    python -m benchmarks.speed.indexing pypi:django==4.2 --copies 1 10

The source is copied first. Each round starts from an empty data folder and measures P anew.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from itertools import product
from pathlib import Path
from statistics import median
from threading import Event, Thread
from typing import NamedTuple

import psutil
from tree_sitter import Language, Parser

from benchmarks.tables import print_table
from core.rdfs.languages import format_of, language_of
from core.rdfs.notebook_cells import NOTEBOOK
from core.sources.folders import read_sources
from service.workspace import Workspace

ISSUE = """Ordering by a field of a related model raises an error

After `filter(name="a").order_by("author__name")`, reading the result fails with "Cannot resolve
keyword into field", although the same lookup works in the filter. It should return sorted rows.
"""
# By suffix: the grammar's package and function, and a definition that calls something.
_JAVASCRIPT = ("typescript", "language_tsx", "function added() { other(); }")
_TYPESCRIPT = ("typescript", "language_typescript", _JAVASCRIPT[2])
_COMPONENTS = (".vue", ".svelte")
_SCRIPT = re.compile(r"""<script\b(?:"[^"]*"|'[^']*'|[^>"'])*>(.*?)</script>""", re.DOTALL)
_LANGUAGES = {
    **dict.fromkeys([".py", NOTEBOOK], ("python", "language", "def added(): other()")),
    ".java": ("java", "language", "class Added { void added() { other(); } }"),
    ".go": ("go", "language", "func added() { other() }"),
    **dict.fromkeys([".js", ".jsx", ".mjs", ".cjs", ".tsx"], _JAVASCRIPT),
    **dict.fromkeys([".ts", ".mts", ".cts", *_COMPONENTS], _TYPESCRIPT),
}


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak of all its processes together
    p: float


def comment(path: str, text: str) -> str:
    return f"\n{'#' if path.endswith('.py') else '//'} {text}\n"


def add_comment(path: str, content: bytes, text: str) -> bytes:
    if path.endswith(NOTEBOOK):
        notebook = json.loads(content)
        notebook.get("cells", []).append({"cell_type": "code", "source": f"# {text}"})
        return json.dumps(notebook).encode()
    addition = f"\n<!-- {text} -->\n" if path.endswith(_COMPONENTS) else comment(path, text)
    return content + addition.encode()


def copy(folder: Path, tree: Path, copies: int) -> dict[str, str]:
    """Several copies lie side by side and differ in content, so that none is found in the cache."""
    found, _ = read_sources(folder, format_of)
    for number, path in product(range(copies), found):
        content, file = (folder / path).read_bytes(), tree / path
        if copies > 1:
            file = tree / f"copy{number}" / path
            content = add_comment(path, content, f"copy {number}") if language_of(path) else content
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    return read_sources(tree, language_of)[0]


def code_in(path: str, text: str) -> str:
    """A notebook's text is its cells already."""
    return "\n".join(_SCRIPT.findall(text)) if path.endswith(_COMPONENTS) else text


def bare_parse(sources: dict[str, str]) -> float:
    parsers = {
        suffix: Parser(Language(getattr(import_module(f"tree_sitter_{name}"), function)()))
        for suffix, (name, function, _) in _LANGUAGES.items()
    }
    work = [
        (parsers[Path(path).suffix], code_in(path, text).encode()) for path, text in sources.items()
    ]
    start = time.process_time()
    for parser, content in work:
        parser.parse(content)
    return time.process_time() - start


def run(home: Path, p: float, *arguments: str) -> Run:
    peak = 0
    ended = Event()

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.25):
            with suppress(psutil.Error):
                family = [command, *command.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))

    start, before = time.perf_counter(), os.times()
    command = psutil.Popen(
        [sys.executable, "-m", "graphlocator", *arguments, "--json"],
        env=os.environ | {"GRAPHLOCATOR_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    Thread(target=watch, daemon=True).start()
    _, errors = command.communicate()
    seconds, after = time.perf_counter() - start, os.times()
    ended.set()
    if command.returncode:
        sys.exit(errors.decode())
    return Run(seconds, sum(after[2:4]) - sum(before[2:4]), peak / 1e6, p)


def one_round(tree: Path, sources: dict[str, str], scratch: Path) -> Iterator[tuple[str, Run]]:
    home = scratch / "home"
    p = bare_parse(sources)
    yield "Cold `index`", run(home, p, "index", str(tree))
    plain = (path for path in sources if not path.endswith((NOTEBOOK, *_COMPONENTS)))
    path = max(plain, key=lambda path: len(sources[path]))
    for work, addition in [
        ("`index`, a function added to the largest file", _LANGUAGES[Path(path).suffix][2]),
        ("`index`, a comment added to it", _LANGUAGES[Path(path).suffix][2] + comment(path, "a")),
    ]:
        (tree / path).write_text(f"{sources[path]}\n{addition}\n", encoding="utf-8")
        yield work, run(home, p, "index", str(tree))
    added = (tree / path).with_stem("added_by_the_benchmark")
    added.write_text(_LANGUAGES[added.suffix][2], encoding="utf-8")
    yield "`index`, a file added beside it", run(home, p, "index", str(tree))
    added.unlink()
    (tree / path).write_text(sources[path], encoding="utf-8")
    yield "`index`, nothing changed", run(home, p, "index", str(tree))
    (scratch / "issue.md").write_text(ISSUE)
    locate = ("locate", str(tree), "--issue", str(scratch / "issue.md"))
    yield "`locate`, the first in a data folder", run(home, p, *locate)
    yield "`locate`", run(home, p, *locate)


def report(source: str, copies: int, rounds: int) -> None:
    repositories = Workspace().repositories
    folder = Path(source)
    if not folder.is_dir():
        folder = repositories.folder_of(repositories.open(source)[0].source)
    runs: dict[str, list[Run]] = {}
    with tempfile.TemporaryDirectory() as tree:
        sources = copy(folder, Path(tree), copies)
        for _ in range(rounds):
            with tempfile.TemporaryDirectory() as scratch:
                for work, measured in one_round(Path(tree), sources, Path(scratch)):
                    runs.setdefault(work, []).append(measured)
    lines = sum(text.count("\n") for text in sources.values())
    p = median(it.p for own in runs.values() for it in own)
    rows = []
    for work, own in runs.items():
        seconds, cpu, megabytes, _ = map(median, zip(*own, strict=True))
        ratio = median(it.seconds / it.p for it in own)
        rows.append([work, f"{seconds:.2f}", f"{ratio:.2f}", f"{cpu:.2f}", f"{megabytes:.0f}"])
    title = f"{source} × {copies}: {len(sources):,} files, {lines:,} lines, P = {p:.2f} s"
    print_table(title, ["Work", "Seconds", "P", "CPU seconds", "Peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=["pypi:django==4.2"])
    parser.add_argument("--copies", type=int, nargs="+", default=[1])
    parser.add_argument("--rounds", type=int, default=3, help="the figures are their medians")
    arguments = parser.parse_args()
    for source in arguments.sources:
        for copies in arguments.copies:
            report(source, copies, arguments.rounds)


if __name__ == "__main__":
    main()
