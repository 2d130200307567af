"""What grows with a long history, and with a long exploration.

    python -m benchmarks.speed.long_histories [--only pages|exports] [--folder KEPT]

Pages: Chromium goes between Start and History on two servers in turn, one with 20 explorations and
one with 2,000. Exports: an exploration of Django at 30 and at 300 steps is exported and imported by
the command line, whose start-up is part of each figure. It needs a POSIX system.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from shutil import copytree
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import typer

from benchmarks.speed.clicks import DJANGO, ISSUE
from benchmarks.tables import print_table
from core.exploration import commands
from service.exploring.explorer import Explorer, start
from service.exploring.history import overviews
from service.workspace import Workspace
from tests.support.app_server import Server, open_in_browser
from tests.support.long_history import fill_history

EXPLORATIONS = (20, 2000)
STEPS = (30, 300)
LAPS = 6  # in each of two rounds
_SHOWN = {"History": "[data-exploration]", "Start": ".gl-recent [data-source]"}
# A child's peak counts the memory of the process that started it, so a small one does that.
_MEASURING = """
import json, resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([time.perf_counter() - began, peak / (1e6 if sys.platform == "darwin" else 976)]))
"""


def time_pages(folder: Path) -> None:
    laps = defaultdict(list)
    with ExitStack() as stack:
        homes = {count: folder / f"{count}-explorations" for count in EXPLORATIONS}
        for count, home in homes.items():
            if not home.exists():
                fill_history(home, count)
        few, many = (stack.enter_context(Server(home)) for home in homes.values())
        page = stack.enter_context(open_in_browser(few.address))
        for _ in range(2):
            for count, server in zip(EXPLORATIONS, (few, many), strict=True):
                page.goto(server.address)
                page.locator(_SHOWN["Start"]).first.wait_for()
                for _ in range(LAPS):
                    for name, shown in _SHOWN.items():
                        page.wait_for_timeout(400)
                        began = perf_counter()
                        page.get_by_role("link", name=name, exact=True).dispatch_event("click")
                        # Playwright's own waiting looks too seldom.
                        page.wait_for_function("it => document.querySelector(it)", arg=shown)
                        laps[name, count].append(perf_counter() - began)
    rows = (_row(name, "s", *(median(laps[name, it]) for it in EXPLORATIONS)) for name in _SHOWN)
    print_table("Explorations", ["Page", *map(str, EXPLORATIONS), "Ratio"], rows)


def next_step(here: Explorer) -> Explorer:
    """Iterations while there is a queue. Every fifth step is an edit or a hint."""
    number, cig = (here.number or 0) + 1, here.cig
    if number % 25 == 0:
        return here.apply(commands.GiveHint(cig.leads[number % len(cig.leads)].vertex.name))
    if number % 5 == 0:
        return here.apply(commands.Reword(cig.sub_issues[-1].id, f"Seen at step {number}."))
    if cig.queue:
        return here.apply(commands.Expand())
    leads = (it.vertex.id for it in cig.leads)
    return here.apply(commands.Add(next(it for it in leads if it not in cig.mapped)))


def explore(folder: Path) -> None:
    here = start(Workspace(folder / "growing"), DJANGO, ISSUE).apply(commands.Search())
    for count in STEPS:
        while (here.number or 0) + 1 < count:
            here = next_step(here)
        copytree(folder / "growing", folder / f"{count}-steps", ignore=lambda *_: ["releases"])


def _measure_command(home: Path, *arguments: object) -> list[float]:
    """Seconds, and megabytes at the peak."""
    command = [sys.executable, "-m", "graphlocator", *map(str, arguments)]
    environment = os.environ | {"GRAPHLOCATOR_HOME": str(home)}
    measuring = [sys.executable, "-S", "-c", _MEASURING, *command]
    found: list[float] = json.loads(subprocess.check_output(measuring, env=environment))
    return found


def time_exports(folder: Path) -> None:
    if not (folder / f"{STEPS[-1]}-steps").exists():
        explore(folder)
    figures: defaultdict[tuple[str, str], list[float]] = defaultdict(list)

    def note(name: str, found: list[float]) -> None:
        for unit, value in zip(("s", "MB of memory", "MB of file"), found, strict=False):
            figures[name, unit].append(value)

    for count in STEPS:
        home = folder / f"{count}-steps"
        id_ = overviews(Workspace(home))[0].exploration.id
        note("Show", _measure_command(home, "show", id_))
        with TemporaryDirectory() as scratch:
            for format_ in ("html", "compact", "json"):
                file = Path(scratch, format_)
                cost = _measure_command(home, "export", id_, "--format", format_, "--output", file)
                note(f"Export {format_}", [*cost, file.stat().st_size / 1e6])
                if format_ != "html":
                    note(
                        f"Import {format_}", _measure_command(Path(scratch, "home"), "import", file)
                    )
    rows = (_row(*named, *found) for named, found in figures.items())
    print_table("Steps", ["Command", *map(str, STEPS), "Ratio"], rows)


def _row(name: str, unit: str, few: float, many: float) -> list[str]:
    return [f"{name}, {unit}", f"{few:.3g}", f"{many:.3g}", f"{many / few:.2f}"]


def main(only: str = "", folder: Path | None = None) -> None:
    with TemporaryDirectory() as scratch:
        for name, measure in {"pages": time_pages, "exports": time_exports}.items():
            if only in ("", name):
                measure(folder or Path(scratch))


if __name__ == "__main__":
    typer.run(main)
