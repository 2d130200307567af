"""Runs the whole suites of five packages, plain and recorded, and lists each outcome that differs.

    python -m benchmarks.reliability.whole_suites FOLDER --python python3.11 python3.13

FOLDER must lie outside any git checkout. It keeps the releases, the environments and the plain
runs, so a second time only the recorded runs are made. Tests that need another host are left out.

A test that differs is run again, a few times each way. It is flaky if its plain outcome varies, or
if no recorded run repeats the difference. Any other is real, and makes the exit status 1.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tarfile
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from benchmarks.tables import print_table
from core.recording.format import read_recording
from tools.datasets.planted_faults import GRAPHLOCATOR

# Where localhost has no IPv6 address, anyio's tests of that fail and leave sockets open. The
# warning about those then fails whichever test is running when the garbage is next collected.
_ANYIO_LEFT_OUT = ("test_connect_tcp_getaddrinfo_context", "ipv6", "dualstack")
# Each release, with the options for its suite.
SUITES = {
    "anyio-4.17.0": ["-m", "not network", "-k", f"not ({' or '.join(_ANYIO_LEFT_OUT)})"],
    "cachetools-8.0.5": [],
    "click-8.5.1": [],
    "jinja2-3.1.6": [],
    "marshmallow-4.4.0": [],
}
# Without uvloop, anyio skips the copies of its tests that run on it.
REQUIREMENTS = [
    "pytest==9.2.0", "blockbuster", "hypothesis", "psutil", "pytest-mock", "pytest-timeout",
    "simplejson", "trio", "trustme", "truststore",
]  # fmt: skip
RERUNS = 3
PLUGIN = """
import json

def pytest_addoption(parser):
    parser.addoption("--outcomes")

def pytest_terminal_summary(terminalreporter, config):
    outcomes = {}
    for outcome, reports in sorted(terminalreporter.stats.items()):
        if outcome in ("passed", "failed", "error", "skipped", "xfailed", "xpassed"):
            for report in reports:
                outcomes[report.nodeid] = f"{outcomes.get(report.nodeid, '')} {outcome}".strip()
    with open(config.option.outcomes, "w") as file:
        json.dump(outcomes, file)
"""


class Run(NamedTuple):
    outcomes: dict[str, str]  # by the test's id
    seconds: float  # of CPU time


class Suite(NamedTuple):
    release: str
    environment: Path

    def file(self, name: str) -> Path:
        return self.environment / f"{self.release}.{name}"

    def run(self, name: str, *tests: str, recorded: bool) -> Run:
        """Its output is kept, as NAME.log in the environment."""
        outcomes = self.file(f"{name}.outcomes")
        outcomes.unlink(missing_ok=True)
        command = [str(self.environment / "bin" / "python"), "-m", "pytest", "-q"]
        command += ["-p", "outcomes", f"--outcomes={outcomes}", "-p", "no:cacheprovider"]
        command += [*SUITES[self.release], *tests]
        if recorded:
            output = str(self.file(f"{name}.glrun"))
            command = [*GRAPHLOCATOR, "trace", "--output", output, "--", *command]
        variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONHASHSEED": "0"}
        if not self.release.startswith("anyio"):
            variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        began = cpu_time()
        with self.file(f"{name}.log").open("wb") as log:
            subprocess.run(
                command,
                cwd=self.environment.parent / self.release,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        found = json.loads(outcomes.read_bytes()) if outcomes.exists() else {}
        return Run(found, cpu_time() - began)

    def plain(self) -> Run:
        saved = self.file("plain.json")
        if not saved.exists():
            self.run("compile", "--collect-only", recorded=False)  # fills the cache of bytecode
            run = self.run("plain", recorded=False)
            if not run.outcomes:
                sys.exit(f"No test ran. See {self.file('plain.log')}")
            saved.write_text(json.dumps(run), encoding="utf-8")
        return Run(*json.loads(saved.read_bytes()))


def cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def set_up(python: str, work: Path) -> Path:
    """Unpacks the releases, and returns an environment that imports them from there."""
    for release in SUITES:
        if not (work / release).exists():
            name, _, version = release.rpartition("-")
            download = [python, "-m", "pip", "download", "--quiet", "--no-deps", f"--dest={work}"]
            subprocess.run([*download, "--no-binary", name, f"{name}=={version}"], check=True)
            with tarfile.open(work / f"{release}.tar.gz") as archive:
                archive.extractall(work, filter="data")
    ask = "import platform; print(platform.python_version())"
    folder = work / subprocess.check_output([python, "-c", ask], text=True).strip()
    if not (ready := folder / "ready").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", python, folder], check=True)
        editable = [f"--editable={work / it}" for it in SUITES]
        install = [*uv, "pip", "install", f"--python={folder}"]
        subprocess.run([*install, *REQUIREMENTS, *editable], check=True)
        (next(folder.glob("lib/*/site-packages")) / "outcomes.py").write_text(PLUGIN, "utf-8")
        ready.touch()
    return folder


def differences(suite: Suite, plain: Run, recorded: Run) -> list[list[str]]:
    """For each test that differs: its id, its two outcomes, and whether that is flaky or real."""

    def is_renamed(test: str) -> bool:
        """A parameter such as the time gives a test another id in each run."""
        function = test.partition("[")[0] + "["
        alone = [
            [outcome for it, outcome in one.items() if it.startswith(function) and it not in other]
            for one, other in permutations((plain.outcomes, recorded.outcomes))
        ]
        is_alone = (test in plain.outcomes) != (test in recorded.outcomes)
        return is_alone and bool(alone[0]) and sorted(alone[0]) == sorted(alone[1])

    tests = sorted(
        it
        for it in plain.outcomes | recorded.outcomes
        if plain.outcomes.get(it) != recorded.outcomes.get(it) and not is_renamed(it)
    )
    both = [it for it in tests if it in plain.outcomes and it in recorded.outcomes]
    turns = range(RERUNS if both else 0)
    plain_again = [suite.run("plain-again", *both, recorded=False) for _ in turns]
    recorded_again = [suite.run("recorded-again", *both, recorded=True) for _ in turns]

    def verdict(test: str) -> str:
        expected = plain.outcomes.get(test)
        if test not in both:
            return "real"
        if any(it.outcomes.get(test) != expected for it in plain_again):
            return "flaky: it varies in plain runs"
        if all(it.outcomes.get(test) == expected for it in recorded_again):
            return "flaky: no recorded run repeats it"
        return "real"

    return [
        [it, *(run.outcomes.get(it, "not run") for run in (plain, recorded)), verdict(it)]
        for it in tests
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--python", nargs="+", required=True)
    parser.add_argument("--suite", nargs="+", choices=list(SUITES), default=list(SUITES))
    given = parser.parse_args()
    work = given.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    rows, differing = [], []
    for python in given.python:
        environment = set_up(python, work)
        for release in given.suite:
            suite = Suite(release, environment)
            plain, recorded = suite.plain(), suite.run("recorded", recorded=True)
            file = suite.file("recorded.glrun")
            functions = len(read_recording(file.read_bytes(), file.name).functions)
            found = differences(suite, plain, recorded)
            differing += [[release, environment.name, *it] for it in found]
            passed = sum(it == "passed" for it in plain.outcomes.values())
            counts = [len(plain.outcomes), passed, functions, len(found)]
            times = [f"{plain.seconds:.1f}", f"{recorded.seconds / plain.seconds:.1f}×"]
            rows.append([release, environment.name, *(f"{it:,}" for it in counts), *times])
            print(*rows[-1], *found, file=sys.stderr, flush=True)
    heads = ["Tests", "Pass plain", "Functions seen", "Differ", "Plain, s", "Recorded"]
    print_table("Whole suites", ["Suite", "Python", *heads], rows)
    if differing:
        heads = ["Suite", "Python", "Test", "Plain", "Recorded", "Verdict"]
        print_table("Outcomes that differ", heads, differing)
    sys.exit(any(it[-1] == "real" for it in differing))


if __name__ == "__main__":
    main()
