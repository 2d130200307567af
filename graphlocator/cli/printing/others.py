"""An index, the saved explorations, the cache, a function's changes and an evaluation."""

from pathlib import Path
from typing import TYPE_CHECKING

from core.cig.ranking import LEVEL_NAMES
from core.exploration.steps import Snapshot
from core.rdfs.graph import Rdfs
from core.text import counted
from graphlocator.cli.output import print_json, terminal, warn, write
from service.json_output import (
    CacheDocument,
    ListDocument,
    ListedDocument,
    SizesDocument,
    index_document,
)

if TYPE_CHECKING:
    from service.evaluation.results import Results
    from service.exploring.json_output import ChangesDocument


def print_cache(home: Path, sizes: dict[str, int], freed: int, as_json: bool) -> None:
    if as_json:
        return print_json(CacheDocument(str(home), SizesDocument(**sizes), freed))
    lines = [str(home), *(f"  {name:<9}{size / 1e6:>9,.1f} MB" for name, size in sizes.items())]
    lines += [f"Freed {freed / 1e6:,.1f} MB."] if freed else []
    return terminal().print("\n".join(lines), soft_wrap=True)


def print_list(listed: list[ListedDocument], as_json: bool) -> None:
    for id_ in (it.id for it in listed if it.damaged):
        warn(f"Exploration {id_} is damaged. It opens as far as it can be read.")
    if as_json:
        return print_json(ListDocument(listed))
    lines = (f"{it.id}  {'[damaged] ' * it.damaged}{it.title}  ({it.source})" for it in listed)
    return terminal().print("\n".join(lines) or "There are none yet.", soft_wrap=True)


def print_index(snapshot: Snapshot, rdfs: Rdfs, as_json: bool) -> None:
    if as_json:
        return print_json(index_document(snapshot, rdfs))
    edges = counted(len(rdfs.edge_table.sources), "edge")
    place = snapshot.source + (f" at {snapshot.rev[:12]}" if snapshot.rev else "")
    lines = [f"{place}: {counted(rdfs.file_count, 'file')}, {len(rdfs):,} vertices, {edges}."]
    lines += [f"  {problem.path}: {problem.reason}" for problem in rdfs.catalogue.problems]
    return terminal().print("\n".join(lines), soft_wrap=True)


def print_changes(changes: "ChangesDocument", as_json: bool) -> None:
    if as_json:
        return print_json(changes)
    console = terminal()
    console.print(changes.vertex, style="bold", soft_wrap=True)
    for it in changes.commits:
        console.print(f"{it.id[:8]} {it.date} {it.subject}" if it.id else "Not committed yet.")
    if not changes.commits:
        console.print(
            "No commit of it is known. That takes git's history. "
            "In a shallow clone, run `git fetch --unshallow`."
        )
    for line in changes.diff:
        console.print(
            line, style={"+": "green", "-": "red", "@": "dim"}.get(line[:1]), soft_wrap=True
        )
    return None


def print_results(results: "Results") -> None:
    from core.evaluation.metrics import CONFIDENCE, METRICS, Estimate

    def cell(it: Estimate | None) -> str:
        return f"{it.mean * 100:5.1f} ({it.low * 100:.1f}-{it.high * 100:.1f})" if it else "    -"

    levels = results.levels
    table = [["", *(f"{LEVEL_NAMES[level]} ({it.issues:,})" for level, it in levels.items())]]
    table += [
        [name, *(cell(it.metrics.get(key)) for it in levels.values())]
        for key, name in METRICS.items()
    ]
    lines = [f"{results.dataset}: {counted(results.issues, 'issue')}, {results.author}.", ""]
    lines += [f"{name:11}{''.join(f'{it:22}' for it in cells)}".rstrip() for name, *cells in table]
    lines += ["", f"In percent, with {CONFIDENCE:.0%} bootstrap intervals."]
    if (usage := results.usage).tokens:
        lines.append(f"It used {usage.words}.")
    if failed := results.failed:
        lines += ["", f"{counted(len(failed), 'row')} failed, each counted as a miss:"]
        lines += [f"  {row.id}: {row.error}" for row in failed]
    write("\n".join(lines) + "\n", None)
