import io
import json
import os
import socket
import subprocess
import sys

import networkx as nx
import pytest

from tests.support import ISSUE, ISSUE_FILE, ROOT, SHOP, TOTAL, command, write


def test_locate_step_prune_restore_and_show(document, call):
    located = document("locate", SHOP, "--issue", ISSUE_FILE, "--steps", 1)
    id_ = located["exploration"]
    assert located["steps"] == 1
    assert located["answer"] == {
        "files": ["bookshop/invoices.py"],
        "modules": [],
        "functions": [TOTAL],
    }
    first, edge = located["cig"]["sub_issues"][0], located["cig"]["edges"][0]
    assert first == {
        "id": "S1",
        "text": "`invoice_total` is named in the report.",
        "vertices": [TOTAL],
        "influence": edge["psi"],
        "status": "expanded",
        "did_not_run": False,
    }
    assert edge == {
        "cause": "S1",
        "effect": "I",
        "psi": first["influence"],
        "live": True,
        "basis": "estimated",
        "value": None,
    }
    assert document("show", id_) == located
    stepped = document("step", id_)
    assert stepped["steps"] == 2
    assert TOTAL not in document("prune", id_, "s1")["ranking"]["functions"]
    assert document("restore", id_, "S1") == stepped
    assert "Step 4 restored S1." in call("show", id_)[1]


def test_the_same_input_gives_the_same_exploration_in_any_process():
    def located(seed):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        done = command("locate", SHOP, "--issue", "-", "--json", input=ISSUE, env=environment)
        return json.loads(done.stdout) | {"exploration": None}

    assert located("1") == located("2")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_issue_file_however_it_was_saved(document, workspace, tmp_path, encoding):
    issue = "The café’s “total” is wrong – 5 € off\n\nSee invoice_total."
    (tmp_path / "issue.txt").write_text(issue, encoding=encoding, newline="\r\n")
    id_ = document("locate", SHOP, "--issue", tmp_path / "issue.txt", "--steps", 0)["exploration"]
    assert workspace.explorations.get(id_).issue == issue


def test_index_and_graph(document, call, tmp_path):
    project = write(tmp_path / "p", {"a.py": "def f(): ...\ndef f():\n    g()\ndef g(): ..."})
    counts = document("index", project)
    assert (counts["files"], counts["vertices"], counts["edges"]) == (1, 4, 4)
    graph = json.loads(call("graph", project, "--format", "json")[1])
    assert graph["vertices"][2] == {
        "id": "a.py::f",
        "type": "function",
        "layer": 4,
        "path": "a.py",
        "start_line": 2,
        "end_line": 3,
        "spans": [[1, 1], [2, 3]],
    }
    assert {"source": "a.py::g", "type": "UsedBy", "target": "a.py::f", "certain": True} in graph[
        "edges"
    ]
    read = nx.read_graphml(io.StringIO(call("graph", project, "--format", "graphml")[1]))
    assert read.edges["a.py::g", "a.py::f"]["type"] == "UsedBy"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("index {tmp}/absent", "There is no folder at"),
        ("{tmp}/absent", "There is no folder at"),
        ("index {tmp}/prose", "holds no supported code"),
        ("index {issue}", "is a file"),
        ("locate {shop} --issue {tmp}/prose/blank.txt", "The issue is empty"),
        ("locate {shop} --issue {tmp}/absent.txt", "cannot be read"),
        ("locate {shop} --issue {tmp}/prose/image.png", "is not text"),
        ("locate {shop}", "--issue"),
        ("show nothing", "no exploration with the id 'nothing'"),
        ("graph {shop} --format svg", "'--format': 'svg' is not one of 'json', 'graphml'"),
        (
            "export 1",
            "json, compact, markdown, note, mermaid, html. See graphlocator export --help",
        ),
        ("index file:///absent.git", "There is no folder at /absent.git"),
        ("index demo:absent", "The bundled demos are demo:courier"),
    ],
)
def test_a_mistake_is_one_line_on_standard_error(call, tmp_path, arguments, message):
    write(tmp_path / "prose", {"blank.txt": " \n", "image.png": b"\x89PNG\r\n\x1a\n\0\0\0"})
    words = (word.format(tmp=tmp_path, shop=SHOP, issue=ISSUE_FILE) for word in arguments.split())
    code, out, err = call(*words)
    assert (bool(code), out, err.count("\n")) == (True, "", 1)
    assert message in err


def test_the_advice_after_a_models_fault_keeps_the_model(call, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    said = call("locate", SHOP, "--issue", ISSUE_FILE, "--model", "anthropic/any")[2]
    assert "There is no key" in said
    assert " --model anthropic/any` goes on" in said


def test_a_port_in_use(call):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in call("serve", "--port", taken.getsockname()[1])[2]


def test_a_data_folder_that_cannot_be_used(call, home):
    home.write_text("a file")
    assert "set GRAPHLOCATOR_HOME" in call("locate", SHOP, "--issue", ISSUE_FILE)[2]


def test_going_on_elsewhere_tells_what_vanished(call, document, tmp_path):
    id_ = document("locate", SHOP, "--issue", ISSUE_FILE, "--steps", 0)["exploration"]
    other = write(tmp_path / "other", {"a.py": "def f(): ..."})
    assert "went on with the current code, which lacks" in call("step", id_, "--source", other)[2]


def test_a_project_on_pythonpath_does_not_replace_a_library_of_the_same_name(tmp_path):
    write(
        tmp_path,
        {"src/click.py": "def echo(): print('theirs')", "repro.py": "import click\nclick.echo()"},
    )
    trace = ["trace", "--output", "run.glrun", "--", sys.executable, "repro.py"]
    done = subprocess.run(
        [sys.executable, "-m", "graphlocator", *trace],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(["src", str(ROOT)])},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "theirs\n")
    assert "Recorded 2 calls" in done.stderr
