import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.support import git, write
from tools.datasets import gather_bugs, real_bugs
from tools.datasets.gather_bugs import Project

TESTS = """
import pytest
import shop

@pytest.mark.parametrize("name", {names})
def test_price(name):
    assert getattr(shop, name[0])() > 0
"""


@pytest.fixture
def commit(tmp_path, monkeypatch):
    """Commits a module whose functions return the given numbers, and a test of those named."""
    folder = write(tmp_path / "work-tree", {})
    (tmp_path / "acme+shop").mkdir()
    git(folder, "init", f"--separate-git-dir={tmp_path / 'acme+shop/repo'}")
    # The tests run in this environment, so that nothing is installed.
    monkeypatch.setattr(real_bugs, "_environment", lambda *_: Path(sys.executable))

    def commit(subject, prices, tested, year=2025):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-06-01T12:00:00")
        pairs = zip("abcd", prices, strict=True)
        code = "".join(f"def {name}():\n    return {price}\n" for name, price in pairs)
        write(folder, {"shop.py": code, "tests/test_shop.py": TESTS.format(names=tested)})
        git(folder, "add", ".")
        git(folder, "commit", "-m", subject)
        return git(folder, "rev-parse", "HEAD")

    return commit


def test_only_a_small_fix_that_mends_its_test_is_a_bug(commit, tmp_path):
    commit("Start", [0, 0, 0, 0], [], year=2023)
    parent = commit("Fix a, too long ago", [1, 0, 0, 0], ["a"], year=2023)
    fixed = commit("Fix b", [1, 1, 0, 0], ["a", "c", "b is free"])
    commit("Give c a prefix", [1, 1, 1, 0], ["c"])
    commit("Fix c without a test", [1, 1, 2, 0], ["c"])
    commit("Fix everything", [3, 3, 3, 3], ["d"])
    commit("Fix what passed already", [4, 3, 3, 3], ["a"])

    tally = Counter()
    project = Project("acme/shop", "HEAD")
    [found] = gather_bugs.bugs_of(project, tmp_path, tmp_path / "bugs", sys.executable, tally)

    row = gather_bugs.row_of(found, tmp_path)
    assert (row.faulty, row.fixed, row.test_files) == (parent, fixed, ["tests/test_shop.py"])
    assert row.test == "tests/test_shop.py::test_price[b is free]"
    assert row.gold == {"files": ["shop.py"], "functions": ["shop.py::b"]}
    assert [it.name for it in (tmp_path / "bugs").iterdir()] == [row.id]
    assert tally == {
        "taken": 1,
        "does not read as a fix": 1,
        "changes no test function": 1,
        "does not edit 1 to 3 functions": 1,
        "mends no test": 1,
    }


@pytest.mark.parametrize(("wanted", "taken"), [(4, "axby"), (30, "axbycd")])
def test_projects_take_turns_and_give_at_most_four(monkeypatch, wanted, taken):
    monkeypatch.setattr(gather_bugs, "BUGS", wanted)
    assert "".join(gather_bugs.take_turns([iter("abcdef"), iter(""), iter("xy")])) == taken
