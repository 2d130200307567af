import json
import os
import re
import shlex
import signal
import subprocess
import sys

import pytest

from service.exploring.explorer import resume
from tests.debug.projects import GRAPHLOCATOR, PYTEST, TILL, debug, has_ended, variables, wait_until
from tests.support import ROOT, command, write

HANGS = """
    import os, pathlib, subprocess, sys, time

    def wait_for_stock():
        child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
        pathlib.Path("pids").write_text(f"{os.getpid()} {child.pid}")
        while True:
            time.sleep(0.05)
"""


@pytest.fixture
def till(tmp_path):
    return write(tmp_path / "project", TILL)


def explored(workspace, done):
    assert done.returncode == 0, done.stderr
    return resume(workspace, json.loads(done.stdout)["exploration"])


def test_a_failure_in_a_large_suite_is_recorded_again_with_all_its_calls(tmp_path, workspace):
    files = {
        "shop.py": "def half(n): return n // 2\ndef share(n): return half(n)\n",
        "test_shop.py": """
            import pytest
            from shop import share

            @pytest.mark.parametrize("n", [*range(0, 620, 2), 7])
            def test_share(n):
                assert share(n) * 2 == n
        """,
    }
    done = debug(write(tmp_path / "project", files), "--json", "--", *PYTEST)
    [run] = explored(workspace, done).loaded_evidence.failing
    assert [it.returned for it in run.calls[1:]] == ["3", "3"]
    assert "keeps few of its calls" not in "".join(run.limits) + done.stderr


def test_a_late_failing_subtest_is_recorded_again_with_all_its_calls(tmp_path, workspace):
    steps = "".join(f"def step{it}(x): return step{it + 1}(x)\n" for it in range(10))
    files = {
        "shop.py": f"{steps}def step10(x): return max(x, 0)\n",
        "test_shop.py": """
            from shop import step0

            def test_steps(subtests):
                for x in [*range(200), -1, 5]:
                    with subtests.test(x=x):
                        assert step0(x) == x
        """,
    }
    done = debug(write(tmp_path / "project", files), "--json", "--", *PYTEST)
    [run] = explored(workspace, done).loaded_evidence.failing
    assert sum(it.arguments == {"x": "-1"} for it in run.calls) == 11
    assert "keeps few of its calls" not in "".join(run.limits) + done.stderr


def test_the_first_of_several_failures_is_explored_and_the_others_offered(till, workspace):
    done = debug(till, "--json", "--", *PYTEST, "tests", FORCE_COLOR="1")
    explorer = explored(workspace, done)
    assert done.stdout == command("show", explorer.exploration.id, "--json").stdout
    assert "2 failed" in done.stderr
    issue = explorer.exploration.issue
    assert explorer.exploration.title == "test_total: 303 != 330"
    assert "tests/test_prices.py::test_total" in issue
    assert "label" not in issue
    assert "\x1b" not in issue
    [run] = explorer.loaded_evidence.failing
    assert "till/prices.py::with_tax" in run.ran
    assert "till/prices.py::label" not in run.ran

    [offered] = re.findall(r"^  graphlocator debug (.*)", done.stderr, re.M)
    other = explored(workspace, debug(till, *shlex.split(offered)))
    assert other.exploration.title.startswith("test_label: AttributeError: 'str' object has no")
    assert "till/prices.py:10: in label" in other.exploration.issue
    assert other.step.ranking.functions[0].id == "till/prices.py::label"


@pytest.mark.parametrize(
    ("line", "status", "sentence"),
    [
        ([*PYTEST, "-k", "empty"], 3, "The command passed"),
        ([*PYTEST, "--no-such-flag"], 1, "pytest could not use its arguments"),
        ([*PYTEST, "-k", "nothing"], 1, "pytest found no test"),
        ([*PYTEST, "broken.py"], 1, "The tests could not be collected"),
        ([sys.executable, "-m", "unittest", "broken"], 1, "The tests could not be collected"),
        ([sys.executable, "missing.py"], 1, "The command ended with status 2 before"),
        (["no-such-program"], 1, "no-such-program cannot be run"),
        (["false"], 1, "false ended with status 1 and ran no Python"),
    ],
)
def test_a_command_with_no_failure_gets_one_sentence(till, workspace, line, status, sentence):
    write(till, {"broken.py": "import no_such_module"})
    done = debug(till, "--json", "--", *line)
    assert (done.returncode, done.stdout) == (status, "")
    assert done.stderr.splitlines()[-1].startswith(sentence)


def test_a_reported_script_is_explored_though_it_ends_normally(till, workspace):
    script = "from till.prices import total\nprint(total([100]))"
    write(till, {"show.py": script, "report.md": "The tax is too low\n\nIt should be a tenth."})
    done = debug(till, "--json", "--issue", "report.md", "--", sys.executable, "show.py")
    explorer = explored(workspace, done)
    assert explorer.exploration.title == "The tax is too low"
    assert explorer.debug_session.question is not None


def test_the_project_shadows_none_of_our_libraries_and_keeps_its_environment(tmp_path, workspace):
    shadow = "def half(number):\n    return number / 0"
    files = {f"{it}/__init__.py": shadow for it in ("click", "src/rich", "src/msgspec", "core")}
    files["run.py"] = """
        import json, os, click, rich
        print(json.dumps(dict(os.environ)), file=open("seen.json", "w"), flush=True)
        rich.half(4)
    """
    project, path = write(tmp_path / "project", files), f"src{os.pathsep}{ROOT}"
    done = debug(
        project, "--json", "--", sys.executable, "run.py", PYTHONPATH=path, LC_ALL="C.UTF-8"
    )
    first = explored(workspace, done).step.ranking.functions[0]
    assert first.id == "src/rich/__init__.py::half"
    seen, given = json.loads((project / "seen.json").read_text()), variables(LC_ALL="C.UTF-8")
    assert seen["PYTHONPATH"].endswith(os.pathsep + path)
    changed = {name for name in seen.keys() | given.keys() if seen.get(name) != given.get(name)}
    assert changed == {"PYTHONPATH", "GRAPHLOCATOR_TRACE"}


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_no_process_or_folder(till, tmp_path, workspace, name):
    number = getattr(signal, name)
    write(
        till, {"till/stock.py": HANGS, "run.py": "import till.stock\ntill.stock.wait_for_stock()"}
    )
    scratch, pids = write(tmp_path / "scratch", {}), till / "pids"
    with subprocess.Popen(
        [*GRAPHLOCATOR, "debug", "--terminal", "--", sys.executable, "run.py"],
        cwd=till,
        env=variables(TMPDIR=str(scratch)),
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        started = wait_until(lambda: pids.exists() and pids.read_text()).split()
        process.send_signal(number)
        said = process.stderr.read()
    wait_until(lambda: all(has_ended(int(it)) for it in started) and not any(scratch.iterdir()))
    if number == signal.SIGINT:
        assert process.returncode == 130
        explorer = resume(workspace, re.search(r"`graphlocator answer (\w+)`", said)[1])
        assert explorer.exploration.title.startswith("run.py: KeyboardInterrupt")
        assert explorer.step.ranking.functions[0].id == "till/stock.py::wait_for_stock"


def test_the_terminal_asks_and_takes_answers(till, workspace):
    ours, theirs = os.openpty()
    line = [*GRAPHLOCATOR, "debug", "--terminal", "--", *PYTEST, "-k", "total"]
    with subprocess.Popen(
        line, cwd=till, env=variables(), stdin=theirs, stderr=subprocess.PIPE, text=True
    ) as process:
        os.write(ours, b"w\nquit\n")
        said = process.stderr.read()
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 0, said
    explorer = resume(workspace, re.search(r"Exploration (\w+):", said)[1])
    assert "The failure: tests/test_prices.py::test_total" in said
    assert [it.verdict for it in explorer.cig.evidence.answers] == ["wrong"]
