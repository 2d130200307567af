"""Gathers the real bugs that are set aside: they are measured on, and nothing is tuned on them.

    python -m tools.datasets.gather_bugs rows CLONES > set-aside-bugs.jsonl
    python -m tools.datasets.gather_bugs check CLONES FOLDER --python python3.12
    python -m tools.datasets.gather_bugs find CLONES FOLDER --python python3.12

`rows` rebuilds the rows that set_aside_bugs.csv lists, `check` runs their tests, and `find` writes
that list anew. CLONES and FOLDER are as for `tools.datasets.real_bugs`, which reads the rows.

A bug is a non-merge commit of 2024 to 2026 whose subject reads as a fix, which edits 1 to 3
existing functions, and which adds or changes a test that fails at its parent and passes at it.
The projects take turns to give their newest, until there are 30 or each has given 4.
"""

import argparse
import ast
import csv
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import msgspec
import typer

from core.errors import UserError
from core.rdfs.languages import is_test_path
from tools.datasets.real_bugs import BugRow, RealBug, Side, set_up_bugs
from tools.datasets.rebuild import rebase_fix

LIST = Path(__file__).with_name("set_aside_bugs.csv")
YEARS = range(2024, 2027)
BUGS = 30
MOST_EACH = 4
MOST_FUNCTIONS = 3
TIMEOUT_SECONDS = 60

_FIX = re.compile(r"\b((bug|hot)?fix(e[sd]|ing)?|bugs?|regression)\b", re.IGNORECASE)
# Whether a test of speed passes depends on the machine, and on whether it is recorded.
_TEST_FILE = re.compile(r"(?!.*(perf|speed|bench)).*test.*\.py")
_OUTCOME = re.compile(r"^(\S+::.+?) (PASSED|FAILED)$", re.MULTILINE)


@dataclass(frozen=True)
class Project:
    repo: str
    newest: str  # the newest commit that is looked at
    pythonpath: str = "."
    requires: str = ""  # separated by spaces


PROJECTS = [
    Project("astanin/python-tabulate", "268615a5c27d", ".", "wcwidth"),
    Project("cpburnz/python-pathspec", "6568072c2703"),
    Project("facelessuser/soupsieve", "4caaf89344dc", ".", "beautifulsoup4 html5lib lxml"),
    Project("hukkin/mdformat", "56b24ef0c6cf", "src", "markdown-it-py"),
    Project("mahmoud/boltons", "967864f89791"),
    Project("more-itertools/more-itertools", "2fe1b2eeb9d7"),
    Project("pallets-eco/croniter", "3dd4d14e9712", "src", "python-dateutil pytz tzlocal"),
    Project("pygments/pygments", "6a62df1d1fc7"),
    Project("python-attrs/attrs", "c1dc5dcba16e", "src", "hypothesis"),
    Project(
        "seperman/deepdiff", "60ac5b903dbd", ".", "click numpy orderly-set pydantic pytz uuid6"
    ),
]


class Listed(msgspec.Struct):
    """A line of the list. The rest of a row comes from the project's history."""

    repo: str
    fixed: str
    pythonpath: str
    requires: str
    test: str


@dataclass(frozen=True)
class Clone:
    clones: Path
    repo: str

    def git(self, *arguments: str) -> bytes:
        folder = self.clones / self.repo.replace("/", "+") / "repo"
        return subprocess.check_output(["git", f"--git-dir={folder}", *arguments])

    def changes(self, commit: str) -> dict[str, str]:
        """Each path that the commit changed, with git's letter for how."""
        listed = self.git("diff-tree", "-r", "--name-status", "-z", commit, "--no-commit-id")
        words = listed.decode().split("\0")
        return dict(zip(words[1::2], words[::2], strict=False))

    def gold(self, commit: str) -> dict[str, list[str]]:
        """The existing files and functions that the commit edited, other than tests."""
        edited = [path for path, how in self.changes(commit).items() if how == "M"]
        code = [path for path in edited if path.endswith(".py") and not is_test_path(path)]
        if not code:
            return {"files": [], "functions": []}
        with TemporaryDirectory() as folder:
            for path in code:
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_bytes(self.git("show", f"{commit}^:{path}"))
            patch = self.git("diff-tree", "--patch", f"{commit}^", commit, "--", *code)
            gold = rebase_fix(patch.decode(), Path(folder))["gold"]
        return {level: gold[level] for level in ("files", "functions")}

    def changed_tests(self, commit: str) -> Iterator[str]:
        """The pytest nodes of the test functions that the commit added or changed."""
        for path, how in self.changes(commit).items():
            if how != "D" and is_test_path(path) and _TEST_FILE.fullmatch(Path(path).name):
                old = self.git("show", f"{commit}^:{path}") if how == "M" else b""
                new = self.git("show", f"{commit}:{path}")
                before, after = (dict(_tests(ast.parse(it), path)) for it in (old, new))
                yield from (node for node, code in after.items() if before.get(node) != code)


def _tests(scope: ast.Module | ast.ClassDef, node: str) -> Iterator[tuple[str, str]]:
    """Each test's pytest node, and its code without layout or comments."""
    for child in scope.body:
        if isinstance(child, ast.ClassDef):
            yield from _tests(child, f"{node}::{child.name}")
        elif isinstance(child, ast.FunctionDef) and child.name.startswith("test"):
            yield f"{node}::{child.name}", ast.dump(child)


def row_of(listed: Listed, clones: Path) -> BugRow:
    clone = Clone(clones, listed.repo)
    changes = clone.changes(listed.fixed)
    return BugRow(
        id=f"{listed.repo.partition('/')[2]}-{listed.fixed[:7]}",
        repo=listed.repo,
        faulty=clone.git("rev-parse", f"{listed.fixed}^").decode().strip(),
        fixed=listed.fixed,
        test_files=[path for path, how in changes.items() if how != "D" and is_test_path(path)],
        test=listed.test,
        pythonpath=listed.pythonpath,
        requires=listed.requires.split(),
        gold=clone.gold(listed.fixed),
    )


def candidates(clone: Clone, newest: str, tally: Counter[str]) -> Iterator[tuple[str, list[str]]]:
    """Newest first, the commits that fit the rule before anything is run, with their tests."""
    log = clone.git("log", "--no-merges", "--min-parents=1", "--format=%H %cs %s", "-z", newest)
    for entry in log.decode(errors="replace").split("\0")[:-1]:
        commit, date, subject = entry.split(" ", 2)
        if int(date[:4]) not in YEARS:
            continue
        try:
            if not _FIX.search(subject):
                tally["does not read as a fix"] += 1
            elif not (tests := list(clone.changed_tests(commit))):
                tally["changes no test function"] += 1
            elif not 1 <= len(clone.gold(commit)["functions"]) <= MOST_FUNCTIONS:
                tally[f"does not edit 1 to {MOST_FUNCTIONS} functions"] += 1
            else:
                yield commit, tests
        except (SyntaxError, UnicodeDecodeError, UserError):
            tally["has no readable edit"] += 1


def _set_up(row: BugRow, clones: Path, work: Path, python: str) -> RealBug:
    with NamedTemporaryFile() as file:
        dataset = Path(file.name)
        dataset.write_bytes(msgspec.json.encode(row))
        given = argparse.Namespace(
            dataset=dataset, clones=clones, work=work, python=python, rows=["all"]
        )
        return next(set_up_bugs(given))


def _outcomes(bug: RealBug, side: Side, test: str) -> dict[str, str]:
    """PASSED or FAILED for each case of the test. One that is skipped or cannot run has neither."""
    command = RealBug(msgspec.structs.replace(bug.row, test=test), bug.folder, bug.python).command
    try:
        done = subprocess.run(
            [*command, "-vv", "--tb=no", "-rN", "--color=no", "-o", "console_output_style=classic"],
            cwd=bug.tree(side),
            env=bug.variables(side),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return {}
    return dict(_OUTCOME.findall(done.stdout))


def is_mended(bug: RealBug, test: str) -> bool:
    """Whether the test, run alone, fails before the fix and passes after it."""
    fails = _outcomes(bug, "faulty", test) == {test: "FAILED"}
    return fails and _outcomes(bug, "fixed", test) == {test: "PASSED"}


def _mended_cases(bug: RealBug, tests: list[str]) -> Iterator[str]:
    for test in tests:
        failed = [case for case, how in _outcomes(bug, "faulty", test).items() if how == "FAILED"]
        after = _outcomes(bug, "fixed", test) if failed else {}
        yield from (it for it in failed if after.get(it) == "PASSED" and is_mended(bug, it))


def bugs_of(
    project: Project, clones: Path, work: Path, python: str, tally: Counter[str]
) -> Iterator[Listed]:
    """Newest first, each with the first of its tests that it mends. `tally` counts the commits."""
    for commit, tests in candidates(Clone(clones, project.repo), project.newest, tally):
        listed = Listed(project.repo, commit, project.pythonpath, project.requires, tests[0])
        bug = _set_up(row_of(listed, clones), clones, work, python)
        if test := next(_mended_cases(bug, tests), None):
            tally["taken"] += 1
            yield msgspec.structs.replace(listed, test=test)
        else:
            tally["mends no test"] += 1
            shutil.rmtree(bug.folder)


def take_turns(projects: Sequence[Iterator[Listed]]) -> Iterable[Listed]:
    turns = (next(bugs, None) for _ in range(MOST_EACH) for bugs in projects)
    return islice(filter(None, turns), BUGS)


def read_list() -> list[Listed]:
    with LIST.open(encoding="utf-8", newline="") as file:
        return msgspec.convert(list(csv.DictReader(file)), list[Listed])


app = typer.Typer(help=__doc__)


@app.command()
def rows(clones: Path) -> None:
    for listed in read_list():
        print(msgspec.json.encode(row_of(listed, clones)).decode())


@app.command()
def check(clones: Path, work: Path, python: str = sys.executable) -> None:
    bugs = [_set_up(row_of(it, clones), clones, work, python) for it in read_list()]
    if broken := [bug.row.id for bug in bugs if not is_mended(bug, bug.row.test)]:
        sys.exit(f"These do not fail before the fix and pass after it: {', '.join(broken)}")
    print(f"All {len(bugs)} tests fail before the fix and pass after it.")


@app.command()
def find(clones: Path, work: Path, python: str = sys.executable) -> None:
    tallies: dict[Project, Counter[str]] = {it: Counter() for it in PROJECTS}
    found = list(take_turns([bugs_of(it, clones, work, python, tallies[it]) for it in PROJECTS]))
    with LIST.open("w", encoding="utf-8", newline="") as file:
        lines = csv.writer(file, lineterminator="\n")
        lines.writerows([Listed.__struct_fields__, *map(msgspec.structs.astuple, found)])
    for project, tally in tallies.items():
        print(f"{project.repo}: {', '.join(f'{n} {why}' for why, n in tally.most_common())}")


if __name__ == "__main__":
    app()
