"""Git, GitHub and package indexes, as people have them set up."""

from http.server import BaseHTTPRequestHandler

import pytest

from core.errors import UserError
from core.evaluation.patches import read_patch
from service.inputs.github import fetch_if_reference
from service.repositories.git_history import history_of
from tests.sources.support import commit, git_server
from tests.support import git, serving


def test_a_bare_repository_that_git_would_not_enter_unasked(repository, opened, git_settings):
    git(repository.parent, "clone", "--bare", "tiny", "bare.git")
    git_settings("safe.bareRepository", "explicit")
    assert "a.py::new" in opened(repository.parent / "bare.git")[1]
    assert "a.py::old" in opened(repository.parent / "bare.git", "v1")[1]


@pytest.mark.parametrize(("theirs", "default"), [("sha1", "sha256"), ("sha256", "sha1")])
def test_our_clones_whatever_the_hash(
    tmp_path, monkeypatch, workspace, opened, git_settings, theirs, default
):
    git(tmp_path, "init", f"--object-format={theirs}", "served/tiny")
    first = commit(tmp_path / "served/tiny", {"a.py": "def old(): ..."})
    last = commit(tmp_path / "served/tiny", {"a.py": "def new(): ..."})
    git_settings("safe.bareRepository", "explicit")
    monkeypatch.setenv("GIT_DEFAULT_HASH", default)
    with serving(git_server(tmp_path / "served")) as address:
        snapshot, rdfs = opened(f"{address}/tiny")
        assert (snapshot.rev, "a.py::new" in rdfs) == (last, True)
        assert opened(f"{address}/tiny", "HEAD~1")[0].rev == first
    assert "a.py::old" in opened(f"{address}/tiny", first)[1]  # with no network
    assert history_of(workspace.repositories, snapshot).head == last


@pytest.mark.parametrize(
    ("status", "kind", "page", "message"),
    [
        (401, "text/html", "", r"needs a login.*status 401"),
        (200, "text/html", '<a href="/401/tiny-1.tar.gz">tiny</a>', "needs a login"),
        (403, "text/html", "", "needs a login"),
        (503, "text/html", "", "status 503. Try again later"),
        (200, "application/json", "{}", "not a list of files"),
        (200, "application/vnd.pypi.simple.v1+json", '{"fil', "not a list of files"),
    ],
)
def test_an_index_that_will_not_serve(opened, monkeypatch, status, kind, page, message):
    class Index(BaseHTTPRequestHandler):
        def do_GET(self):
            code = 401 if self.path.startswith("/401") else status
            self.wfile.write(f"HTTP/1.0 {code} X\r\nContent-Type: {kind}\r\n\r\n{page}".encode())

    with serving(Index) as address:
        monkeypatch.setenv("PIP_INDEX_URL", address)
        # A prompt would fail otherwise, as pytest lets nothing read standard input.
        with pytest.raises(UserError, match=message):
            opened("pypi:tiny==1")


def test_a_diff_in_colour(repository):
    commit(repository, {"a.py": "def newer(): ...\n"})
    plain, coloured = (
        read_patch(git(repository, "diff", f"--color={when}", "HEAD~1"))
        for when in ("never", "always")
    )
    assert [it.old for it in plain] == ["a/a.py"]
    assert [(it.old, *map(str, it.hunks)) for it in coloured] == [
        (it.old, *map(str, it.hunks)) for it in plain
    ]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("GITHUB_API_URL", "http://[::1", "GITHUB_API_URL is not a URL"),
        ("GITHUB_API_URL", "127.0.0.1/api/v3", "GITHUB_API_URL is not a URL"),
        ("GH_TOKEN", "“abc”", "a character that no token has"),
        ("GH_TOKEN", "abc", r"rate limit was reached\. A GITHUB_TOKEN"),
    ],
)
def test_a_github_that_is_set_up_oddly(monkeypatch, name, value, message):
    class Limited(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 403 X\r\nX-RateLimit-Remaining: 0\r\n\r\n")

    with serving(Limited) as address:
        monkeypatch.setenv("GITHUB_API_URL", address)
        monkeypatch.setenv(name, value)
        assert fetch_if_reference("The total is wrong") == "The total is wrong"
        with pytest.raises(UserError, match=message):
            fetch_if_reference("owner/shop#1")
