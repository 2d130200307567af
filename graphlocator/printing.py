"""What each command prints, for people or as JSON."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from core.cig.graph import ROOT, Cig
from core.cig.ranking import LEVEL_NAMES
from core.cig.steps import Snapshot
from core.cig.weighing import reading_of
from core.rdfs.graph import Rdfs
from core.words import counted, dollars
from graphlocator.output import print_json, warn, write
from service.documents import (
    CacheDocument,
    ListDocument,
    ListedDocument,
    SizesDocument,
    index_document,
)

if TYPE_CHECKING:
    from service.evaluation.results import Results
    from service.exploring.explorer import Explorer


LOCATIONS_SHOWN = 5


def print_cache(home: Path, sizes: dict[str, int], freed: int, as_json: bool) -> None:
    if as_json:
        return print_json(CacheDocument(str(home), SizesDocument(**sizes), freed))
    lines = [str(home), *(f"  {name:<9}{size / 1e6:>9,.1f} MB" for name, size in sizes.items())]
    lines += [f"Freed {freed / 1e6:,.1f} MB."] if freed else []
    return _console().print("\n".join(lines), soft_wrap=True)


def print_list(listed: list[ListedDocument], as_json: bool) -> None:
    if as_json:
        return print_json(ListDocument(listed))
    lines = (f"{it.id}  {it.title}  ({it.source})" for it in listed)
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
        from service.exploring.documents import exploration_document

        return print_json(exploration_document(explorer))
    console, step = _console(), explorer.step
    console.print(f"Exploration {explorer.exploration.id}", style="bold")
    if step is None:
        return console.print("It has not searched for symptoms yet.")
    console.print(f"Step {step.number} {step.change.summary}")
    if (usage := explorer.spent).tokens:
        console.print(f"So far {usage.tokens:,} tokens, cost {dollars(usage.cost)}.")
    for hint in step.cig.evidence.hints:
        console.print(f"Hint {hint.id}: “{hint.text}” {reading_of(hint)}")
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
        lines.append(f"{usage.tokens:,} tokens, cost {dollars(usage.cost)}.")
    if failed := results.failed:
        lines += ["", f"{counted(len(failed), 'row')} failed, each counted as a miss:"]
        lines += [f"  {row.id}: {row.error}" for row in failed]
    write("\n".join(lines) + "\n", None)
