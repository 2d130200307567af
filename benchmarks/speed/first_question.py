"""Times `debug` from its start to the first question, as a multiple of the plain test.

    python -m benchmarks.speed.first_question real-bugs.jsonl CLONES FOLDER --python python3.12

Times are wall time, with the index and the bytecode cached. The runs of a bug take turns, so that
a busy machine slows them alike. "Terminal" ends at the prompt, "Link" when the app's address is
printed, and "Page" when a Chromium that was open already shows the question.
"""

import argparse
import os
import pty
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from playwright.sync_api import Page

from benchmarks.tables import print_table
from tests.support.app_server import open_in_browser
from tools.datasets.planted_faults import GRAPHLOCATOR
from tools.datasets.real_bugs import RealBug, add_arguments, set_up_bugs

COLUMNS = ("Terminal", "Link", "Page")


@contextmanager
def debug_until(bug: RealBug, home: str, option: str, pattern: bytes) -> Iterator[str]:
    """Yields the first match in what it prints, and then presses Ctrl+C."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*GRAPHLOCATOR, "debug", option, "--", *bug.command],
        cwd=bug.tree("faulty"),
        env=bug.variables("faulty") | {"GRAPHLOCATOR_HOME": home},
        stdin=theirs,
        stderr=subprocess.PIPE,
    ) as process:
        assert process.stderr is not None
        try:
            said = b""
            while not (found := re.search(pattern, said)):
                if not (more := os.read(process.stderr.fileno(), 65536)):
                    raise RuntimeError(f"{bug.row.id} asked nothing:\n{said.decode()[-1500:]}")
                said += more
            yield found[1].decode()
        finally:
            process.send_signal(signal.SIGINT)
            # Python sees a signal that comes just before a read only once that read has ended.
            os.write(ours, b"\n")
            process.communicate()
            os.close(ours)
            os.close(theirs)


def time_round(bug: RealBug, home: str, page: Page | None) -> dict[str, float]:
    started = time.monotonic()
    subprocess.run(
        bug.command, cwd=bug.tree("faulty"), env=bug.variables("faulty"), capture_output=True
    )
    seconds = {"Plain": time.monotonic() - started}
    started = time.monotonic()
    with debug_until(bug, home, "--terminal", rb"\n(> )\Z"):
        seconds["Terminal"] = time.monotonic() - started
    if page:
        started = time.monotonic()
        with debug_until(bug, home, "--no-browser", rb"questions are at (\S+) ") as link:
            seconds["Link"] = time.monotonic() - started
            page.goto(link)
            page.get_by_text("Wrong", exact=True).first.wait_for()
            seconds["Page"] = time.monotonic() - started
            page.goto("about:blank")
    return seconds


def measure(given: argparse.Namespace) -> Iterator[tuple[str, list[float]]]:
    """For each bug, and then for their median: the plain test's seconds, and the ratios."""
    measured = []
    with tempfile.TemporaryDirectory() as home, open_in_browser("about:blank") as page:
        for bug in set_up_bugs(given):
            time_round(bug, home, None)  # fills the caches
            rounds = [time_round(bug, home, page) for _ in range(given.rounds)]
            ratios = [median(it[name] / it["Plain"] for it in rounds) for name in COLUMNS]
            measured.append([median(it["Plain"] for it in rounds), *ratios])
            yield bug.row.id, measured[-1]
    yield "Median", [median(it) for it in zip(*measured, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--rounds", type=int, default=3)
    rows = (
        [name, f"{plain:.2f}", *(f"{it:.1f}×" for it in ratios)]
        for name, (plain, *ratios) in measure(parser.parse_args())
    )
    print_table("To the first question", ["Bug", "Plain, s", *COLUMNS], rows)


if __name__ == "__main__":
    main()
