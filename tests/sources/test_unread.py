"""Code in languages that are not read."""

import pytest

from core.errors import UserError
from core.rdfs.languages import format_of
from core.sources.archives import unpack
from service.agents.outside_agent import OutsideAgent
from service.agents.repository import Repository
from service.repositories.unread_warnings import describe_unread_in_report, summarise_unread
from tests.sources.support import commit
from tests.support import git, write

MIXED = {
    "api.py": "def parse(): ...",
    "web/app.min.js": "a()",
    "src/lib.rs": "",
    "src/engine/lib.rs": "",
    "src/engine/parse.rs": "",
    "native/fast.c": "",
    "README.md": "",
    ".gitignore": "target/",
}
PROBLEMS = [
    {"path": "web/app.min.js", "reason": "minified; skipped"},
    {"path": "*.rs", "reason": "3 .rs files were not read"},
    {"path": "*.c", "reason": "1 .c file was not read"},
]
POINTS = "The report points at {} not read. A fault there cannot be found."


def test_every_kind_of_source_lists_it_by_kind_and_count(tmp_path, document):
    commit(folder := tmp_path / "p", MIXED)
    git(folder, "archive", "-o", archive := tmp_path / "p.tar.gz", "HEAD")
    unpack(archive, release := tmp_path / "release", format_of, lambda *_: None)
    for root in (folder, release):
        write(root, {"target/built.rs": "", "node_modules/x/binding.c": ""})
    for source in ([folder], [folder, "--rev", "HEAD"], [archive], [release]):
        assert document("index", *source)["problems"] == PROBLEMS
    write(folder, {"src/new.rs": ""})
    assert document("index", folder)["problems"][1]["reason"] == "4 .rs files were not read"


def test_a_repository_of_nothing_else_says_so(graph_of):
    with pytest.raises(UserError, match=r"no supported code \(.*\)\. 2 \.rs files were not read\."):
        graph_of({"a.rs": "", "b.rs": ""})


def test_a_report_that_points_at_it_says_so(graph_of):
    catalogue = graph_of(MIXED).catalogue
    assert summarise_unread(catalogue) == "3 .rs files were not read (and 2 others)"
    for report, named in {
        "thread 'main' panicked at src/engine/parse.rs:12:5": "src/engine/parse.rs, which was",
        r"See C:\work\p\src\engine\lib.rs.": "src/engine/lib.rs, which was",
        "https://github.com/o/p/blob/main/src/lib.rs#L3": "src/lib.rs, which was",
        "`lib.rs` or fast.c?": "lib.rs and native/fast.c, which were",
        "at f (app.min.js:1:9)": "web/app.min.js (minified), which was",
        "api.py, docs.rs, other/parse.rs, ~/.cargo/registry/serde/src/lib.rs": None,
    }.items():
        assert describe_unread_in_report(catalogue, report) == (
            POINTS.format(named) if named else ""
        )


def test_an_outside_agent_is_told(workspace, tmp_path):
    agent = OutsideAgent(Repository(workspace, write(tmp_path / "p", MIXED)), "agent: a", str)
    opening = agent.start_exploration("It panics in parse.rs")
    assert "3 .rs files were not read, 1 .c file was not read and 1 file could not" in opening
    assert POINTS.format("src/engine/parse.rs, which was") in opening


API = "def parse(text):\n    return _fast.scan(text)\n\n\ndef render(tree):\n    return str(tree)\n"
TRACEBACK = """`parse` crashes

Traceback (most recent call last):
  File "/srv/p/api.py", line 2, in parse
    return _fast.scan(text)
{}IndexError: out of range
"""


@pytest.mark.parametrize(
    "frame",
    [
        '  File "_fast.pyx", line 12, in _fast.scan\n',
        "_fast.pyx:12: in _fast.scan\n",
        '  File "_fast.pyx", line 12, in scan\n  File "/usr/lib/re.py", line 3, in sub\n',
        "\tat p.Scanner.scan(Scanner.kt:12)\n",
        "_fast.pyx in _fast.scan()\n",
        "thread 'main' panicked at src/lib.rs:12:5\n",
        '  File "/srv/p/broken.py", line 1, in scan\n',
    ],
)
def test_a_trace_that_leads_into_it_gives_no_strong_lead(document, tmp_path, frame):
    files = {"api.py": API, "_fast.pyx": "", "src/lib.rs": "", "Scanner.kt": "", "broken.py": "\0"}
    folder, issue = write(tmp_path / "p", files), tmp_path / "issue.md"
    issue.write_text(TRACEBACK.format(""))
    found = document("locate", folder, "--issue", issue)
    assert (found["lead"], "warning" in found) == ("strong", False)
    issue.write_text(TRACEBACK.format(frame))
    found = document("locate", folder, "--issue", issue)
    assert (found["lead"], found["answer"]["functions"]) == ("weak", ["api.py::parse"])
    assert found["warning"].endswith("not read. A fault there cannot be found.")
    assert "where the traceback ends" not in found["locations"][0]["reason"]


@pytest.mark.parametrize(
    "report",
    [
        TRACEBACK.format("") + "\nThe build says:\next.c:1:5: warning: unused variable\n",
        TRACEBACK.format("") + "\nI looked at ext.c:12 and at `_fast.pyx`, line 3.\n",
        TRACEBACK.format("").replace("  File", '  File "_fast.pyx", line 1, in run\n  File'),
    ],
)
def test_another_mention_of_it_brings_only_the_caution(document, tmp_path, report):
    folder = write(tmp_path / "p", {"api.py": API, "_fast.pyx": "", "ext.c": ""})
    (issue := tmp_path / "issue.md").write_text(report)
    found = document("locate", folder, "--issue", issue)
    assert (found["lead"], "warning" in found) == ("strong", True)
    assert "where the traceback ends" in found["locations"][0]["reason"]
