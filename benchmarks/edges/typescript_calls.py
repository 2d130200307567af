"""Compares TypeScript's call edges with the compiler's own definitions.

    NODE_PATH=FOLDER/node_modules python -m benchmarks.edges.typescript_calls CHECKOUT

FOLDER is where `npm install typescript@5` was run. The checkout needs no install: its own packages
are linked into its `node_modules`, as a package manager would link them.
"""

import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from benchmarks.tables import print_table
from core.rdfs.graph import Rdfs
from core.rdfs.languages import is_test_path
from core.rdfs.languages.javascript.file_formats import TS_SUFFIXES
from core.rdfs.model import FUNCTIONS, EdgeType, bare_name
from service.workspace import Workspace

Place = tuple[str, str, int]  # a definition's file, name and first line


class Definition(msgspec.Struct):
    place: Place
    around: list[Place]  # innermost first


class Site(msgspec.Struct):
    """A name in the code."""

    path: str
    line: int
    name: str
    is_call: bool
    around: list[Place]  # innermost first
    definitions: list[Definition]


class Manifest(msgspec.Struct):
    name: str = ""


def link_packages(checkout: Path) -> None:
    listed = subprocess.check_output(["git", "-C", checkout, "ls-files", "*/package.json"])
    for path in sorted(listed.decode().splitlines(), key=lambda path: path.count("/")):
        name = msgspec.json.decode((checkout / path).read_text("utf-8-sig"), type=Manifest).name
        link = checkout / "node_modules" / name
        if name and ".." not in name and not is_test_path(path) and not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to((checkout / path).parent)


def ask_compiler(checkout: Path, paths: list[str]) -> list[Site]:
    link_packages(checkout)
    script = Path(__file__).resolve().with_suffix(".cjs")
    printed = subprocess.check_output(
        ["node", script], input="\n".join(paths).encode(), cwd=checkout
    )
    return msgspec.json.Decoder(Site).decode_lines(printed)


def verdicts(rdfs: Rdfs, sites: list[Site]) -> Iterator[tuple[str, Site, str]]:
    """One on each pair of a user and what it calls, and one on each certain call edge."""
    ids = {
        (it.path, bare_name(it.id), start): it.id
        for it in rdfs.vertices()
        for start, _ in it.spans
        if "::" in it.id
    }

    def targets_of(site: Site) -> frozenset[str]:
        """Vertices. Failing those, what no edge can come from, so that it counts as missed."""
        if vertices := frozenset(ids[it.place] for it in site.definitions if it.place in ids):
            return vertices
        in_sight = {site.path, *(ids.get(it) for it in site.around)}
        homes = {
            it.place: next((ids[above] for above in it.around if above in ids), it.place[0])
            for it in site.definitions
            if it.place[0] in rdfs
        }
        is_local = not in_sight.isdisjoint(homes.values())
        return frozenset(() if is_local else (f"{at[1]} in {home}" for at, home in homes.items()))

    by_user = defaultdict(list)
    for site in sites:
        around = [ids[it] for it in site.around if it in ids]
        # A field that a method sets leaves its line to the method.
        functions = [it for it in around[:2] if rdfs[it].type in FUNCTIONS]
        by_user[[*functions, *around, site.path][0]].append(site)
    for user, own in by_user.items():
        used = {
            edge.source: edge.certain
            for edge in rdfs.edges_at(user)
            if edge.type is EdgeType.USED_BY and edge.target == user
        }
        meant = [(targets_of(site), site) for site in own]
        for targets, site in {targets: site for targets, site in meant if site.is_call}.items():
            # The graph has no loops, so a recursive call has no edge to find.
            if targets and user not in targets:
                found = [used[target] for target in targets if target in used]
                verdict = "certain" if any(found) else "guessed" if found else "missed"
                yield verdict, site, " ".join(sorted(targets))
        reached = {target for targets, _ in meant for target in targets}
        for source in (source for source, certain in used.items() if certain):
            name = bare_name(rdfs[source].module or "") if source.endswith(".constructor") else ""
            named = [site for site in own if site.name in (name, bare_name(source))]
            if rdfs[source].type in FUNCTIONS or any(site.is_call for site in named):
                is_open = any(not site.definitions for site in named)
                verdict = "right" if source in reached else "undecided" if is_open else "wrong"
                yield verdict, (named or own)[0], source


def main(
    checkout: Path,
    show: Annotated[list[str] | None, typer.Option(help="missed, guessed, wrong…")] = None,
) -> None:
    rdfs = Workspace().repositories.open(str(checkout))[1]
    paths = [
        it for it in rdfs.catalogue.digests if it.endswith(TS_SUFFIXES) and not is_test_path(it)
    ]
    counts: Counter[str] = Counter()
    for verdict, site, evidence in verdicts(rdfs, ask_compiler(checkout.resolve(), paths)):
        counts[verdict] += 1
        if verdict in (show or ()):
            print(f"{verdict} {site.path}:{site.line} {site.name} → {evidence}", file=sys.stderr)
    judged = counts["right"] + counts["wrong"]
    calls = counts["certain"] + counts["guessed"] + counts["missed"]
    figures = {
        "Certain edges judged": judged,
        "Right": f"{counts['right'] / judged:.1%}",
        "Undecided": counts["undecided"],
        "Calls that the compiler resolves": calls,
        "Found as certain": f"{counts['certain'] / calls:.1%}",
        "With guesses": f"{1 - counts['missed'] / calls:.1%}",
    }
    print_table(checkout.name, list(figures), [list(figures.values())])


if __name__ == "__main__":
    typer.run(main)
