"""Reports of several source roots or modules, in which files share a name."""

import re
import subprocess
import sys

import pytest

from core.coverage.match_lines import match_coverage
from core.errors import UserError
from tests.runs.support import read
from tests.support import write

TWINS = "def a():\n    return 1\n\n\ndef b():\n    return 2\n"
PYTHON = {
    "api/__init__.py": "",
    "api/utils.py": "def clean(s):\n    return s.strip()\n\n\ndef shout(s):\n    return s\n",
    "api/twin.py": TWINS,
    "worker/__init__.py": "",
    "worker/utils.py": "import os\n\n\ndef idle(s):\n    return s\n\n\n"
    "def retry(n):\n    return n\n",
    "worker/twin.py": TWINS,
    "worker/jobs.py": "def first(n):\n    return n\n",
    "main.py": "import api.twin, api.utils, worker.jobs, worker.twin, worker.utils\n"
    "api.utils.clean(''), worker.utils.retry(worker.jobs.first(1))\n"
    "api.twin.b(), worker.twin.a()\n",
}


def cobertura(*classes, total=0):
    """Each class is a file's name and its lines, negative if they did not run."""
    body = "".join(
        f'<class name="{name}" filename="{name}"><lines>'
        + "".join(f'<line number="{abs(it)}" hits="{int(it > 0)}"/>' for it in lines)
        + "</lines></class>"
        for name, lines in classes
    )
    sources = "<sources><source>/ci/api</source><source>/ci/worker</source></sources>"
    return read(f'<coverage lines-covered="{total}">{sources}{body}</coverage>')


def test_what_coverage_py_writes_for_two_sources(graph_of, tmp_path):
    folder = write(tmp_path / "elsewhere", PYTHON)
    script = (
        "import coverage; it = coverage.Coverage(source=['worker', 'api']); it.start()\n"
        "import main; it.stop(); it.xml_report()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    found = match_coverage(read((folder / "coverage.xml").read_bytes()), graph_of(PYTHON))
    assert found.unmatched == []
    assert found.functions == [
        "api/twin.py::b",
        "api/utils.py::clean",
        "worker/jobs.py::first",
        "worker/twin.py::a",
        "worker/utils.py::retry",
    ]


def test_a_file_is_told_by_its_lines_or_left_out(graph_of):
    rdfs, twin = graph_of(PYTHON), ("twin.py", [1, 2, 5, -6])
    found = match_coverage(cobertura(("utils.py", [1, 2, 5, -6]), twin), rdfs)
    assert found.functions == ["api/utils.py::clean"]
    [remark] = found.unmatched
    assert remark.startswith("twin.py may be api/twin.py or worker/twin.py, so it is left out.")
    with pytest.raises(UserError, match=r"does not say which files ran.*Give the \.coverage"):
        match_coverage(cobertura(twin), rdfs)


def test_a_report_from_which_coverage_py_dropped_a_file():
    with pytest.raises(UserError, match=r"lacks some of the code that ran.*Give the \.coverage"):
        cobertura(("utils.py", [1, 4, -5, 8, 9]), total=7)


def test_the_lcov_files_of_two_packages_joined(graph_of):
    functions = "function {}() {{\n  return 1;\n}}\nfunction {}() {{\n  return 2;\n}}\n"
    rdfs = graph_of(
        {
            "api/src/util.js": functions.format("clean", "shout"),
            "web/src/util.js": functions.format("idle", "retry"),
        }
    )
    record = "SF:src/util.js\nFN:1,{}\nFN:4,{}\nFNDA:{},{}\nDA:2,{}\nDA:5,{}\nend_of_record\n"
    joined = record.format("idle", "retry", 1, "retry", 0, 1)
    joined += record.format("clean", "shout", 1, "clean", 1, 0)
    assert match_coverage(read(joined), rdfs).functions == [
        "api/src/util.js::clean",
        "web/src/util.js::retry",
    ]
    with pytest.raises(UserError, match=r"may be api/src/util\.js or web/src/util\.js"):
        match_coverage(read(re.sub(r"FN.*\n", "", joined)), rdfs)


def test_jacoco_s_modules_with_a_class_of_one_name(graph_of):
    source = "package shop;\nclass Util {\n  int a() { return 1; }\n  int b() { return 2; }\n}\n"
    rdfs = graph_of({f"{it}/src/main/java/shop/Util.java": source for it in ("api", "worker")})

    def package(ran):
        lines = "".join(f'<line nr="{it}" ci="{int(it == ran)}"/>' for it in (3, 4))
        return f'<package name="shop"><sourcefile name="Util.java">{lines}</sourcefile></package>'

    def ran(report):
        ids = match_coverage(read(report), rdfs).functions
        return [(it.partition("/")[0], it.partition("::")[2]) for it in ids]

    groups = f'<group name="worker">{package(3)}</group><group name="api">{package(4)}</group>'
    assert ran(f'<report name="all">{groups}</report>') == [
        ("api", "Util.b()"),
        ("worker", "Util.a()"),
    ]
    assert ran(f'<report name="worker">{package(4)}</report>') == [("worker", "Util.b()")]
