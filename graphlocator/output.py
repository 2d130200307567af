"""What the commands print. Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.text import Text
from rich.tree import Tree

from core import progress
from core.cig.exploration import Exploration
from core.cig.graph import ROOT, Cig
from core.cig.ranking import LEVEL_NAMES
from core.cig.steps import Snapshot
from core.errors import UserError
from core.rdfs.graph import Rdfs
from core.rdfs.sources.naming import pasted_path
from core.rdfs.sources.remotes import without_credentials
from core.words import counted, dollars
from service.documents import exploration_document, index_document

if TYPE_CHECKING:
    from service.explorer import Explorer

LOCATIONS_SHOWN = 5


def warn(message: str) -> None:
    print(" ".join(without_credentials(message).split("\n")), file=sys.stderr)


def print_json(document: object) -> None:
    _write(msgspec.json.encode(document) + b"\n", None)


@contextmanager
def progress_bar() -> Iterator[progress.Progress]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield progress.silent
        return
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda activity, share: bar.update(task, description=activity, completed=share)


def write(text: str, file: Path | None) -> None:
    _write(text.encode(), file)


def _write(content: bytes, file: Path | None) -> None:
    try:
        (pasted_path(str(file)).write_bytes if file else sys.stdout.buffer.write)(content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(
            f"{file or 'The output'} cannot be written ({error.strerror}). Choose another place."
        ) from error


def print_cache(home: Path, sizes: dict[str, int], freed: int, as_json: bool) -> None:
    if as_json:
        return print_json({"home": str(home), "bytes": sizes, "freed": freed})
    lines = [str(home), *(f"  {name:<9}{size / 1e6:>9,.1f} MB" for name, size in sizes.items())]
    lines += [f"Freed {freed / 1e6:,.1f} MB."] if freed else []
    return _console().print("\n".join(lines), soft_wrap=True)


def print_list(explorations: list[Exploration], as_json: bool) -> None:
    listed = [{"id": it.id, "title": it.title, "source": it.snapshot.source} for it in explorations]
    if as_json:
        return print_json({"explorations": listed})
    lines = (f"{it['id']}  {it['title']}  ({it['source']})" for it in listed)
    return _console().print("\n".join(lines) or "There are none yet.", soft_wrap=True)


def print_index(snapshot: Snapshot, rdfs: Rdfs, as_json: bool) -> None:
    if as_json:
        return print_json(index_document(snapshot, rdfs))
    edges = counted(len(rdfs.edge_table.sources), "edge")
    place = snapshot.source + (f" at {snapshot.rev[:12]}" if snapshot.rev else "")
    lines = [f"{place}: {counted(rdfs.file_count, 'file')}, {len(rdfs):,} vertices, {edges}."]
    lines += [f"  {problem.path}: {problem.reason}" for problem in rdfs.catalogue.problems]
    return _console().print("\n".join(lines), soft_wrap=True)


def print_exploration(explorer: "Explorer", as_json: bool) -> None:
    if not explorer.cig.has_answer:
        warn("The answer is empty: no live sub-issue marks any code as having to change.")
    if as_json:
        return print_json(exploration_document(explorer))
    console, step = _console(), explorer.step
    console.print(f"Exploration {explorer.exploration.id}", style="bold")
    if step is None:
        return console.print("It has not searched for symptoms yet.")
    console.print(f"Step {step.number} {step.change.summary}")
    if (usage := explorer.spent).tokens:
        console.print(f"So far {usage.tokens:,} tokens, cost {dollars(usage.cost)}.")
    console.print()
    console.print(_causes(step.cig, ROOT, Tree(Text(explorer.exploration.title, "bold")), set()))
    for level, locations in step.ranking.levels.items():
        if locations:
            console.print(f"\n{LEVEL_NAMES[level]} (* marks the answer)", style="bold")
        for at, location in enumerate(locations):
            if location.in_answer or at < LOCATIONS_SHOWN:
                mark = "*" if location.in_answer else " "
                console.print(f"{mark} {location.score:.2f}  {location.id}", soft_wrap=True)
    return None


def _console() -> Console:
    # A legacy code page has no Ψ, and an issue may be in any script.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")
    return Console(markup=False, emoji=False, highlight=False)


def _causes(cig: Cig, effect: str, tree: Tree, seen: set[str]) -> Tree:
    for edge in (edge for edge in cig.edges if edge.effect == effect):
        status = cig.status(edge.cause).replace("_", " ")
        text = "(see above)" if edge.cause in seen else cig[edge.cause].text
        label = Text.assemble((edge.cause, "bold"), (f" ψ {edge.psi:.2f}, {status}: ", "dim"), text)
        branch = tree.add(label)
        if edge.cause not in seen:
            seen.add(edge.cause)
            _causes(cig, edge.cause, branch, seen)
    return tree
