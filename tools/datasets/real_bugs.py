"""Sets up bugs that projects have fixed, each before and after its fix, with the fix's test.

    python -m tools.datasets.real_bugs real-bugs.jsonl CLONES FOLDER --python python3.12

CLONES holds each project's git directory as OWNER+NAME/repo. Each row gets FOLDER/<id>/ with the
trees `faulty` and `fixed`. What is in FOLDER already is used again.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from tools.datasets.planted_faults import GRAPHLOCATOR

Side = Literal["faulty", "fixed"]
SIDES: tuple[Side, ...] = ("faulty", "fixed")
_HALVES = {"all": slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}
# A recording has the calls of failed tests only, so at the fix this plugin fails the test too.
_PASSED = "The test passed, and is failed so that its calls are kept."
_PLUGIN = f"""
import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    yield
    pytest.fail({_PASSED!r}, pytrace=False)
"""


class BugRow(msgspec.Struct, frozen=True):
    id: str
    repo: str
    faulty: str  # the fix's parent
    fixed: str
    test_files: list[str]  # which are laid from `fixed` over `faulty`
    test: str
    pythonpath: str
    requires: list[str]
    gold: dict[str, list[str]]  # files and functions
    needs_metadata: str | None = None  # a distribution that must seem installed
    good: str | None = None  # a release on which the test passes


@dataclass(frozen=True)
class RealBug:
    row: BugRow
    folder: Path
    python: Path

    @property
    def command(self) -> list[str]:
        """Without the project's own options, which may need plugins that the test does not."""
        options = ["-q", "-p", "no:cacheprovider", "-o", "addopts="]
        return [str(self.python), "-m", "pytest", *options, self.row.test]

    def tree(self, side: Side) -> Path:
        return self.folder / side

    def variables(self, side: Side) -> dict[str, str]:
        given = {name: it for name, it in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        path = str(self.tree(side) / self.row.pythonpath)
        return given | {"PYTHONPATH": path, "PYTHONHASHSEED": "0"}

    def trace_command(self, output: Path, options: Sequence[str] = ()) -> list[str]:
        """With -E, since the project on PYTHONPATH may be one that `trace` itself imports."""
        program = [GRAPHLOCATOR[0], "-E", *GRAPHLOCATOR[1:]]
        return [*program, "trace", *options, "--output", str(output), "--", *self.command]

    def record(self, side: Side, output: Path, options: Sequence[str] = ()) -> str:
        """Gives pytest's output. Raises unless the test fails before the fix and passes after."""
        plugin = ["-p", "fail_afterwards"] if side == "fixed" else []
        done = subprocess.run(
            [*self.trace_command(output, options), *plugin],
            cwd=self.tree(side),
            env=self.variables(side),
            capture_output=True,
            text=True,
        )
        is_as_expected = done.returncode == 1 and (_PASSED in done.stdout) == (side == "fixed")
        if not is_as_expected or not output.exists():
            output.unlink(missing_ok=True)
            said = (done.stdout + done.stderr)[-1500:]
            raise RuntimeError(f"{self.row.id} ended with {done.returncode} at {side}:\n{said}")
        return done.stdout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--rows", nargs="+", default=["all"], help="all, even, odd, or ids")


def set_up_bugs(given: argparse.Namespace) -> Iterator[RealBug]:
    """The rows that the options of `add_arguments` select. The first row is an even one."""
    rows = msgspec.json.Decoder(BugRow).decode_lines(given.dataset.read_bytes())
    choices = {row.id: [row] for row in rows} | {name: rows[it] for name, it in _HALVES.items()}
    if unknown := [it for it in given.rows if it not in choices]:
        raise SystemExit(f"{given.dataset} has no row {unknown[0]}.")
    work = given.work.resolve()
    for row in (row for it in given.rows for row in choices[it]):
        bug = RealBug(row, work / row.id, _environment(row, work, given.python))
        clone = given.clones / row.repo.replace("/", "+") / "repo"
        for side in SIDES:
            if not bug.tree(side).exists():
                unfinished = bug.folder / "unfinished"
                shutil.rmtree(unfinished, ignore_errors=True)
                _extract(clone, getattr(row, side), [], unfinished)
                _extract(clone, row.fixed, row.test_files, unfinished)
                unfinished.rename(bug.tree(side))
        yield bug


def _extract(clone: Path, commit: str, paths: list[str], target: Path) -> None:
    """Pictures are left out, since a partial clone may lack large files."""
    paths = paths or [".", *(f":!*.{it}" for it in ("png", "gif", "jpg", "svg", "ai"))]
    archive = subprocess.check_output(["git", f"--git-dir={clone}", "archive", commit, *paths])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(target, filter="data")


def _environment(row: BugRow, work: Path, python: str) -> Path:
    """The Python of an environment that rows with the same requirements share."""
    folder = work / ".environments" / "+".join(["pytest", *sorted(row.requires)])
    own, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
        install = [python, "-m", "pip", "--python", str(own), "install", "--quiet", "--no-compile"]
        subprocess.run([*install, "pytest<9", *row.requires], check=True)
        ready.touch()
    packages = next(folder.glob("lib/*/site-packages"))
    if not (plugin := packages / "fail_afterwards.py").exists():
        plugin.write_text(_PLUGIN, encoding="utf-8")
    if row.needs_metadata:
        info = packages / f"{row.needs_metadata}-0.dist-info"
        info.mkdir(exist_ok=True)
        metadata = f"Metadata-Version: 2.1\nName: {row.needs_metadata}\nVersion: 0\n"
        (info / "METADATA").write_text(metadata, encoding="utf-8")
    return own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    for bug in set_up_bugs(parser.parse_args()):
        print(bug.folder)


if __name__ == "__main__":
    main()
