import io
import tarfile
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from core.errors import UserError
from core.rdfs import parse_workers
from core.rdfs.export import as_json
from service.workspace import Workspace
from tests.support import git, serving, write


def files_of(rdfs):
    return {vertex.id for vertex in rdfs.vertices() if vertex.type == "file"}


def test_after_an_edit_only_that_file_is_read_and_the_index_equals_a_fresh_one(
    workspace, shop, tmp_path
):
    workspace.repositories.open(str(shop))
    write(shop, {"bookshop/money.py": "def share_of(): ...\ndef added(): share_of()"})
    reports = []
    _, updated = workspace.repositories.open(str(shop), lambda *report: reports.append(report))
    _, fresh = Workspace(tmp_path / "other").repositories.open(str(shop))
    _, loaded = Workspace().repositories.open(str(shop))
    assert ("Parsing 1 file", 1) in reports
    assert "bookshop/money.py::added" in updated
    assert as_json(updated) == as_json(fresh) == as_json(loaded)


def read_all(sources):
    with parse_workers.read_all(sources, lambda *_: None) as facts:
        return facts


def test_workers_read_the_same_from_inside_a_project_that_shadows_modules(shop, monkeypatch):
    sources = {path.name: path.read_text() for path in shop.rglob("*.py")}
    expected = read_all(sources)
    trap = "raise SystemExit('the project was run')"
    monkeypatch.chdir(write(shop, {"core/__init__.py": trap, "msgspec.py": trap}))
    monkeypatch.setattr(parse_workers, "CHARACTERS_PER_WORKER", 1)
    monkeypatch.setattr(parse_workers.os, "cpu_count", lambda: 2)
    assert read_all(sources) == expected


def test_the_file_that_stops_a_worker_is_named(monkeypatch):
    monkeypatch.setattr(parse_workers, "CHARACTERS_PER_WORKER", 1)
    monkeypatch.setattr(parse_workers.os, "cpu_count", lambda: 2)
    sources = {"a.py": "a = 1000", "b.py": "b = 10", "no.language": "c"}
    with pytest.raises(UserError, match=r"The parser stopped at no\.language"):
        read_all(sources)


def test_environments_and_ignored_files_are_left_out_unless_tracked(graph_of, tmp_path):
    files = dict.fromkeys(["a.py", "env/lib/x.py", "node_modules/y.py", "out/z.py"], "")
    assert files_of(graph_of(files | {"env/pyvenv.cfg": ""})) == {"a.py", "out/z.py"}
    git(tmp_path / "project", "init")
    git(tmp_path / "project", "add", "node_modules")
    assert files_of(graph_of({".gitignore": "out/"})) == {"a.py", "node_modules/y.py"}


@pytest.mark.parametrize("typed", ['"{}"', " {}/ ", "'{}'", "~/shop"])
def test_a_path_as_people_paste_it(workspace, shop, monkeypatch, typed):
    monkeypatch.setenv("HOME", str(shop.parent))
    assert workspace.repositories.open(typed.format(shop))[0].source == str(shop)


@pytest.fixture
def package_index(tmp_path, monkeypatch):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.add(write(tmp_path / "sdist", {"setup.py": "1 / 0", "tiny.py": ""}), "tiny-1.0")
    links = "".join(f'<a href="tiny-{v}.tar.gz">tiny-{v}.tar.gz</a>' for v in ("1.0", "1.1"))
    files = {"index.html": links, "tiny-1.0.tar.gz": archive.getvalue(), "tiny-1.1.tar.gz": "junk"}
    served = write(tmp_path / "index/tiny", files).parent
    with serving(partial(SimpleHTTPRequestHandler, directory=served)) as address:
        monkeypatch.setenv("PIP_INDEX_URL", address)
        yield served


def test_a_release_is_downloaded_once_and_never_built(workspace, package_index):
    assert files_of(workspace.repositories.open("pypi:Tiny == 1.0")[1]) == {"setup.py", "tiny.py"}
    (package_index / "tiny/tiny-1.0.tar.gz").unlink()
    assert "tiny.py" in workspace.repositories.open("pypi:tiny==1.0")[1]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("pypi:tiny", "Write it as pypi:tiny==VERSION"),
        ("pypi:tiny==2", "The newest that have one: 1.1, 1.0"),
        ("pypi:tiny==1.1", "damaged"),
        ("pypi:absent==1", "lists nothing called absent"),
    ],
)
def test_a_release_that_cannot_be_had(workspace, package_index, source, message):
    with pytest.raises(UserError, match=message):
        workspace.repositories.open(source)


def test_an_index_that_does_not_answer(workspace, monkeypatch):
    with serving(SimpleHTTPRequestHandler) as address:
        monkeypatch.setenv("PIP_INDEX_URL", address)
    with pytest.raises(UserError, match="could not be reached"):
        workspace.repositories.open("pypi:tiny==1.0")
