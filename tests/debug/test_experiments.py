import json
import os
import signal
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pytest

from core.errors import UserError
from core.exploration.commands import Search
from core.progress import silent
from graphlocator.debug.copies import remove_abandoned_copies
from graphlocator.debug.experiments import LIMITS, run_experiments
from graphlocator.debug.pipeline import explore_failure
from graphlocator.debug.runner import Runner
from tests.debug.projects import GRAPHLOCATOR, PYTEST, debug, variables, wait_until
from tests.support import git, write

pytestmark = pytest.mark.slow

PRICES = """\
import math

RATE = 10


def tax(cents):
    return math.floor(cents * RATE / 100)


def fee(cents):
    return 0


def total(cents):
    return cents + tax(cents) + fee(cents)


def unused():
    return 1
"""
CHECK = "from till.prices import total\n\nfound = total(100)\nassert found == 110\n"
SCRIPT = (sys.executable, "check.py")
FILE = "till/prices.py"
FEE = f"{FILE}::fee"


class Project:
    def __init__(self, root, workspace, package="till"):
        self.root, self.workspace, self.file = root, workspace, f"{package}/prices.py"
        write(root, {f"{package}/__init__.py": "", self.file: PRICES, "check.py": CHECK})
        write(root, {".gitignore": "__pycache__/\n"})
        git(root, "init", "--initial-branch=main")
        self.good = self.commit()

    def edit(self, old, new):
        text = (self.root / self.file).read_text()
        assert old in text
        (self.root / self.file).write_text(text.replace(old, new, 1))
        return self

    def add(self, files):
        write(self.root, files)
        return self

    def break_fee(self):
        return self.edit("return 0", "return 5")

    def commit(self):
        git(self.root, "add", "--all")
        git(self.root, "commit", "--message=Change")
        return git(self.root, "rev-parse", "HEAD")

    def experiment(self, good="", line=SCRIPT, progress=silent, limits=LIMITS, **more):
        self.runner = Runner(tuple(line), self.root, variables(**more))
        failed = explore_failure(self.workspace, self.runner, self.runner.run())
        return self.experiment_on(failed, good, progress, limits)

    def experiment_on(self, failed, good="", progress=silent, limits=LIMITS):
        explorer, good = failed.explorer.apply(Search()), self.good if good == "" else good
        self.explorer = run_experiments(failed.runner, explorer, good, progress, limits)
        return self.explorer.cig.evidence.experiment

    @property
    def steps(self):
        return "\n".join(it.summary for it in self.explorer.line)


@pytest.fixture
def project(tmp_path, workspace):
    return Project(tmp_path / "project", workspace)


def files_of(root):
    files = (it for it in root.rglob("*") if it.is_file() and "__pycache__" not in it.parts)
    return {it: it.read_bytes() for it in files}


def test_finds_the_commit_and_the_function_and_runs_no_commit_that_cannot_matter(project):
    idle = [project.add({"README.md": "Till"}).commit()]
    project.edit("math.floor(", "round(").commit()
    broke = project.break_fee().edit("cents + tax(cents)", "tax(cents) + cents").commit()
    idle += [project.edit(f"return {it}", f"return {it + 1}").commit() for it in (1, 2, 3)]
    before = files_of(project.root)
    found = project.experiment()
    assert (found.commit, found.vertices, found.remark) == (broke, (FEE,), "")
    assert "5" in found.effects
    assert project.steps.count("ran the command") == found.runs
    assert not [it for it in idle if it[:7] in project.steps]
    assert project.explorer.cig.evidence.good
    assert files_of(project.root) == before


def test_a_test_tries_head_and_then_the_merge_base(project):
    git(project.root, "switch", "--create", "feature")
    broke = project.edit("RATE = 10", "RATE = 20").commit()
    test = "from till.prices import total\n\ndef test_total():\n    assert total(100) == 110\n"
    project.edit("math.floor(", "round(").add({"tests/test_total.py": test})
    found = project.experiment(None, PYTEST)
    assert (found.commit, found.vertices) == (broke, (f"{FILE}::RATE",))


def test_without_values_one_case_of_a_test_is_still_followed(project):
    test = """
        import pytest
        from till.prices import total

        @pytest.mark.parametrize("cents", [100])
        def test_total(cents):
            assert total(cents) == 110
    """
    project.break_fee().add({"tests/test_total.py": test})
    done = debug(project.root, "--json", "--no-values", "--", *PYTEST)
    assert json.loads(done.stdout)["experiment"]["vertices"] == [FEE]


def test_a_guessed_version_at_which_the_test_is_skipped_is_no_evidence(project):
    test = """
        import pytest
        from till.prices import fee, total

        def test_total():
            if not fee(1):
                pytest.skip()
            assert total(100) == 110
    """
    found = project.break_fee().add({"tests/test_total.py": test}).experiment(None, PYTEST)
    assert found.remark == "The test is skipped or expected to fail at HEAD."
    assert project.explorer.cig.evidence.good is None


def test_a_script_is_not_repeated_unasked(project):
    assert project.break_fee().experiment(None) is None


def test_an_unknown_version_is_an_error(project):
    with pytest.raises(UserError, match="no revision v9"):
        project.break_fee().experiment("v9")


@pytest.mark.parametrize(
    ("edits", "names"),
    [
        pytest.param(
            [("return 0", "return RATE % 1 * 10"), ("RATE = 10", "RATE = 10.5")],
            {"fee", "RATE"},
            id="only together",
        ),
        pytest.param(
            [("return 0", "return 5"), ("RATE = 10", "RATE = 20")], {"fee", "RATE"}, id="each alone"
        ),
        pytest.param(
            [("return 0", "return extra()\n\n\ndef extra():\n    return 5")],
            {"fee", "extra"},
            id="a new function",
        ),
        pytest.param([("RATE = 10\n", ""), ("* RATE", "* 20")], {"tax"}, id="a constant it used"),
        pytest.param([("import math", "import cmath as math")], {FILE}, id="an import"),
        pytest.param([("def fee(cents):\n    return 0\n", "")], {"fee"}, id="a removed function"),
    ],
)
def test_uncommitted_changes_amid_harmless_ones(project, edits, names):
    for edit in [*edits, ("cents + tax(cents)", "tax(cents) + cents"), ("return 1", "return 2")]:
        project.edit(*edit)
    found = project.experiment("HEAD")
    assert found.commit is None
    assert {it.rpartition("::")[2] for it in found.vertices} == names


def test_imports_go_along_unnamed_with_the_code_that_needs_them(project):
    project.edit("import math", "from till.rounding import up").edit("math.floor(", "up(")
    project.add({"till/rounding.py": "def up(cents):\n    return int(cents) + 1\n"})
    assert set(project.experiment("HEAD").vertices) == {f"{FILE}::tax", "till/rounding.py"}


def test_an_untracked_data_file_with_an_ignored_module_and_a_link(project):
    project.add({".gitignore": "__pycache__/\n_version.py\n", "till/_version.py": "NAME = 1\n"})
    project.add({"till/__init__.py": "from till import _version\n", "data/base.txt": "0"})
    (project.root / "fees").symlink_to(project.root / "data")
    project.edit("import math", "import glob, math")
    project.edit("return 0", "return sum(int(open(it).read()) for it in glob.glob('fees/*'))")
    project.commit()
    assert project.add({"data/more.txt": "5"}).experiment("HEAD").vertices == ("data/more.txt",)


def test_finds_the_commit_on_a_merged_branch(project):
    git(project.root, "switch", "--create", "side")
    broke = project.break_fee().commit()
    project.add({"side.txt": ""}).commit()
    git(project.root, "switch", "main")
    project.edit("math.floor(", "round(").commit()
    git(project.root, "merge", "--no-edit", "side")
    found = project.experiment()
    assert (found.commit, found.vertices) == (broke, (FEE,))


def test_passes_over_commits_that_fail_in_another_way(project):
    project.add({"till/__init__.py": "import gone\n"}).commit()
    broke = project.break_fee().commit()
    project.add({"till/__init__.py": ""}).commit()
    found = project.experiment()
    assert (found.commit, found.vertices) == (broke, (FEE,))
    assert "2 commits between could not be tested" in found.remark


def test_says_when_undoing_helps_only_in_that_commit(project):
    broke = project.break_fee().commit()
    project.edit("def fee(", "def charge(").edit("+ fee(", "+ charge(").commit()
    found = project.experiment()
    assert not found.vertices
    assert not project.explorer.cig.tested
    assert found.remark.startswith("Undoing `fee` in today's code is not enough")
    assert f"At {broke[:7]}" in found.remark


def test_a_submodule_is_taken_at_its_pinned_commit(project, tmp_path):
    library = write(tmp_path / "library", {"fees.py": "def flat():\n    return 0\n"})
    for arguments in (["init"], ["add", "."], ["commit", "--message=Start"]):
        git(library, *arguments)
    git(project.root, "-c", "protocol.file.allow=always", "submodule", "add", library, "library")
    project.edit("return 0", "from library.fees import flat\n    return flat()")
    good = project.commit()
    project.add({"library/fees.py": "def flat():\n    return 5\n"})
    git(project.root / "library", "commit", "--all", "--message=Raise")
    broke = project.commit()
    found = project.experiment(good)
    assert (found.commit, found.vertices) == (broke, ("library/fees.py::flat",))


def test_a_shallow_clone_blames_no_commit_at_its_edge(project, tmp_path):
    git(project.root, "tag", "v1.0")
    project.break_fee().commit()
    project.edit("math.floor(", "round(").commit()
    git(tmp_path, "clone", "--depth=1", project.root.as_uri(), "shallow")
    project.root = tmp_path / "shallow"
    git(project.root, "fetch", "--depth=1", "origin", "tag", "v1.0")
    found = project.experiment("1.0")
    assert (found.commit, found.vertices) == (None, ())
    assert "--unshallow" in found.remark


FINDER = """
import sys
from importlib.util import spec_from_file_location

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "till":
            return spec_from_file_location(name, {file!r})

sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("kind", ["pth", "finder", "PYTHONPATH", "sys.path", "installed"])
def test_the_copy_is_what_runs(tmp_path, workspace, kind):
    project = Project(tmp_path / "project", workspace, "src/till").break_fee()
    source, environment = project.root / "src", project.root / ".venv"
    venv.create(environment, symlinks=True)
    finder = FINDER.format(file=str(source / "till/__init__.py"))
    installed = {
        "pth": {"till.pth": str(source)},
        "finder": {"till.pth": "import till_finder", "till_finder.py": finder},
        "installed": {"till/__init__.py": "", "till/prices.py": PRICES.replace("n 0", "n 5")},
    }
    write(next(environment.glob("lib/*/site-packages")), installed.get(kind, {}))
    start = f"import sys\nsys.path.insert(0, {str(source)!r})\n" if kind == "sys.path" else ""
    project.add({"check.py": f"{start}def check():\n    pass\ncheck()\n{CHECK}"})
    line = [str(environment / "bin/python"), "check.py"]
    found = project.experiment(line=line, PYTHONPATH=str(source) if kind == "PYTHONPATH" else "")
    assert found.vertices == (() if kind == "installed" else (f"src/{FEE}",))
    assert ("install it as editable" in found.remark) == (kind == "installed")


def test_refuses_when_the_checkouts_own_code_runs(project):
    load = f"import runpy\ntotal = runpy.run_path({str(project.root / FILE)!r})['total']\n"
    found = project.add({"check.py": f"{load}assert total(100) == 110\n"}).break_fee().experiment()
    assert not found.vertices
    assert f"still runs `{FILE}` from the checkout" in found.remark


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (CHECK.replace("110", "7"), "fails at HEAD too"),
        (f"from till.prices import NEW\n{CHECK}", "cannot be imported at HEAD"),
        (f"import time, till.prices as p\nwhile not p.fee(1): time.sleep(1)\n{CHECK}", "times out"),
    ],
    ids=["fails too", "import", "hangs"],
)
def test_says_why_the_good_version_is_no_use(project, check, said):
    project.add({"check.py": check}).break_fee().edit("RATE = 10", "RATE = NEW = 10")
    found = project.experiment("HEAD", limits=LIMITS._replace(least_timeout=1))
    assert not found.vertices
    assert said in found.remark
    assert project.explorer.step.ranking.functions[0].id == FEE


@pytest.mark.parametrize("failing_runs", [{0}, {0, 1, 3, 5, 7}])
def test_a_flaky_command_has_no_result(project, tmp_path, failing_runs):
    count = write(tmp_path, {"count": ""}) / "count"
    check = f"""
        from till.prices import total
        total(100)
        with open({str(count)!r}, "r+") as file:
            number = len(file.read())
            file.write("x")
        assert number not in {failing_runs}
    """
    project.add({"check.py": check}).break_fee().commit()
    found = project.experiment()
    assert (found.commit, found.vertices) == (None, ())
    assert "flaky" in found.remark


def test_what_a_run_writes_is_gone_before_the_next(project):
    check = f"import os\nos.mkdir(os.environ['OUT'])\n{CHECK}"
    clean = ("sh", "-c", f"{sys.executable} check.py; s=$?; [ -d .git/logs ] && rmdir out; exit $s")
    project.add({"check.py": check}).commit()
    found = project.break_fee().experiment("HEAD", clean, OUT=str(project.root / "out"))
    assert found.vertices == (FEE,)


def test_a_stop_keeps_the_commit(project):
    broke = project.break_fee().edit("math.floor(", "round(").commit()

    def stop_in_the_commit(activity, share):
        if "with only" in activity:
            project.runner.stop.set()
            raise InterruptedError

    found = project.experiment(progress=stop_in_the_commit)
    assert (found.commit, found.vertices) == (broke, ())
    assert found.result.startswith("May have broken in")
    assert "stopped" in found.remark


@pytest.mark.parametrize("error", [None, OSError("no space")], ids=["stop", "disk"])
def test_a_result_that_was_not_repeated_is_not_tested(project, error):
    def end_in_the_third_run(activity, share):
        if activity.startswith("Run 3:"):
            if error:
                raise error
            project.runner.stop.set()

    found = project.break_fee().experiment("HEAD", progress=end_in_the_third_run)
    assert (found.vertices, found.runs) == ((), 2)
    assert not project.explorer.cig.tested
    assert "point to `fee` in the uncommitted edits, but that is not confirmed" in found.remark


def test_names_the_changed_files_that_are_kept_as_todays(project):
    project.add({"check.py": CHECK.replace("110", "7"), "tox.ini": "", "__pycache__/a": ""})
    found = project.experiment("HEAD")
    assert "since HEAD. `check.py` and `tox.ini` have changed, but" in found.remark


@pytest.mark.parametrize("is_indexed", [True, False], ids=["after indexing", "before indexing"])
def test_a_fix_saved_after_the_recording_is_not_called_flaky(project, is_indexed):
    runner = Runner(SCRIPT, project.break_fee().root, variables())
    result = runner.run()
    failed = explore_failure(project.workspace, runner, result) if is_indexed else None
    project.edit("return 5", "return 5 - 5")
    found = project.experiment_on(failed or explore_failure(project.workspace, runner, result))
    assert not found.vertices
    assert found.remark.startswith(f"`{FILE}` has been edited since the recording")


def test_at_the_limit_the_set_is_not_called_the_smallest(project):
    project.break_fee().edit("math.floor(", "round(").commit()
    found = project.experiment(limits=LIMITS._replace(runs=2))
    assert set(found.vertices) == {FEE, f"{FILE}::tax"}
    assert not found.is_minimal


def test_no_hook_or_filter_runs(project, tmp_path):
    project.add({".gitattributes": "*.py filter=own diff=own\n"}).commit()
    project.break_fee().commit()
    touch = f"touch {tmp_path / 'ran'}"
    for name in ("filter.own.clean", "filter.own.smudge", "diff.own.textconv", "core.fsmonitor"):
        git(project.root, "config", name, f"{touch}; cat")
    for name in ("post-checkout", "post-index-change", "reference-transaction"):
        hook = write(project.root / ".git/hooks", {name: f"#!/bin/sh\n{touch}\n"}) / name
        hook.chmod(0o755)
    assert project.edit("math.floor(", "round(").experiment().vertices == (FEE,)
    assert not (tmp_path / "ran").exists()


def test_a_kill_changes_nothing_and_its_copy_is_removed_later(project, tmp_path, monkeypatch):
    temporary, waiting = write(tmp_path / "temporary", {}), tmp_path / "waiting"
    wait = f"""
        import time, till.prices
        if not till.prices.fee(1):
            open({str(waiting)!r}, "w").close()
            time.sleep(600)
        assert till.prices.total(100) == 110
    """
    project.add({"check.py": wait}).break_fee()
    git(project.root, "add", FILE)
    before = files_of(project.root)
    line = [*GRAPHLOCATOR, "debug", "--json", "--good", "HEAD", "--", *SCRIPT]
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with subprocess.Popen(line, cwd=project.root, env=variables(TMPDIR=str(temporary))) as process:
        try:
            wait_until(lambda: waiting.exists() or process.poll() is not None)
            remove_abandoned_copies()
        finally:
            os.kill(process.pid, signal.SIGKILL)
    assert files_of(project.root) == before
    assert list(Path(temporary).glob("graphlocator-copy-*"))
    remove_abandoned_copies()
    assert not list(Path(temporary).glob("graphlocator-copy-*"))
