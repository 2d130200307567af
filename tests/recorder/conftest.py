"""Runs real programs under `trace`, in each of the Pythons that `make test` puts in .venv/pythons.

Python 3.8 and 3.11 use the sys.settrace tracer, and 3.13 the sys.monitoring one. RECORDER_PYTHONS
names others, as in "3.12 3.14". Python 3.14 has the tools that would slow every other test down,
such as pytest's plug-ins. What is missing is skipped, but in CI it is a failure.
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cache, cached_property

import pytest

from core.recording.format import Recording, read_recording
from core.recording.values import ValueTable
from tests.support import ROOT, write
from tools.recorder_pythons import python_in

MAIN = f"import sys; sys.path.insert(0, {str(ROOT)!r}); import graphlocator.__main__ as m; m.main()"
ENVIRONMENTS = ROOT / ".venv" / "pythons"
VERSIONS = os.environ.get("RECORDER_PYTHONS", "3.8 3.11 3.13").split()
OWN_VERSION = "{}.{}".format(*sys.version_info)
IS_CI = os.environ.get("CI") == "true"


def skip_or_fail(reason):
    if IS_CI:
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def find_python(version):
    python = python_in(ENVIRONMENTS / version)
    if python.exists():
        return str(python)
    if version == OWN_VERSION and not IS_CI:
        return sys.executable
    return skip_or_fail(f"There is no Python at {python}. `make test` sets it up.")


@cache
def can_run(python, code):
    return subprocess.run([python, "-c", code], capture_output=True).returncode == 0


@dataclass
class Run:
    done: subprocess.CompletedProcess
    recording: Recording

    def name(self, function):
        return self.recording.functions[function].name.rpartition(".")[2]

    def calls(self, name):
        return [it for it in self.recording.calls if self.name(it.function) == name]

    def call(self, name):
        (only,) = self.calls(name)
        return only

    @cached_property
    def table(self):
        return ValueTable(self.recording.values)

    def place(self, call, path):
        roots = {"returned": call.result} | call.globals | call.closure | call.inputs
        root = max((it for it in roots if path.startswith(it)), key=len)
        return self.table.follow(roots[root], root, path)[0]

    def part(self, call, path):
        return self.table[self.place(call, path)]

    def changes(self, call):
        def text(value):
            return None if value is None else self.table[value].text

        return {it.path: (text(it.before), text(it.after)) for it in call.changes}

    def path(self, call):
        above = [] if call.parent is None else self.path(self.recording.calls[call.parent])
        return [*above, self.name(call.function)]

    def lines(self, covered, file):
        files = self.recording.files
        return [n for it, lines in covered.items() if files[it].path.endswith(file) for n in lines]


@dataclass
class Project:
    folder: object
    python: str

    def needs(self, code):
        if not can_run(self.python, code):
            skip_or_fail(f"{self.python} cannot run `{code}`.")

    def command(self, *arguments, flags=()):
        trace = ["trace", "--output", str(self.folder.parent / "run.glrun"), *flags]
        return [sys.executable, "-P", "-c", MAIN, *trace, "--", self.python, *arguments]

    def start(self, command, within=".", **variables):
        return subprocess.run(
            command,
            cwd=self.folder / within,
            env=os.environ | variables,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
        )

    def read(self):
        return read_recording((self.folder.parent / "run.glrun").read_bytes(), "run.glrun")

    def trace(self, files, *arguments, flags=(), **options):
        write(self.folder, {"main.py": files} if isinstance(files, str) else files)
        done = self.start(self.command(*arguments or ["main.py"], flags=flags), **options)
        assert "The recorder failed" not in done.stderr
        assert "Recorded" in done.stderr, done.stderr
        return Run(done, self.read())

    def trace_and_compare(self, files, *arguments, **options):
        run = self.trace(files, *arguments, **options)
        plain = self.start([self.python, *(arguments or ["main.py"])], **options)
        assert (run.done.stdout, run.done.returncode) == (plain.stdout, plain.returncode)
        assert run.done.stderr.partition("Recorded ")[0] == plain.stderr
        return run


@pytest.fixture
def project_on(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # compiling would double the time
    return lambda version: Project(write(tmp_path / "project", {}), find_python(version))


@pytest.fixture(params=VERSIONS)
def project(request, project_on):
    return project_on(request.param)
