import shutil
import socket
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from core.errors import UserError
from core.exploration import commands
from core.sources import clones, limits
from core.sources.addresses import normalise_source, source_label, without_credentials
from service.exploring.explorer import resume, start
from service.workspace import Workspace
from tests.sources.support import commit, everything_in, git_server
from tests.support import git, serving, write


@pytest.fixture
def server(repository, git_settings):
    """It stands in for GitHub too."""
    with serving(git_server(repository.parents[1])) as address:
        git_settings(f"url.{address}/.insteadOf", "https://github.com/")
        yield address


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("github.com/owner/tiny", "https://github.com/owner/tiny"),
        ("<https://www.GitHub.com/owner/tiny.git/>", "https://github.com/owner/tiny"),
        ("https://github.com/owner/tiny?tab=readme#usage", "https://github.com/owner/tiny"),
        ("https://github.com/owner/tiny/issues/12", "https://github.com/owner/tiny"),
        ("me:secret@github.com/owner/tiny", "https://github.com/owner/tiny"),
        ("git@github.com:owner/tiny.git", "git@github.com:owner/tiny.git"),
        ("ssh://git:secret@host.invalid:22/tiny", "ssh://git@host.invalid:22/tiny"),
        ("git+https://me:se@cret@host.invalid/a/tiny?token=secret", "https://host.invalid/a/tiny"),
    ],
)
def test_a_url_as_people_paste_it(typed, stored):
    assert normalise_source(typed) == normalise_source(stored) == stored
    assert source_label(stored) == "tiny"


@pytest.mark.parametrize(
    "typed",
    [
        "ssh://-oProxyCommand=secret/tiny",
        "ssh://-oProxyCommand=secret@host.invalid/tiny",
        "ftp://me:secret@host.invalid/tiny",
        "https://me:secret/more@host.invalid/tiny",
        "https://me:12/secret@host.invalid/tiny",
        "https://me:secret%0Ahost=x@host.invalid/tiny",
    ],
)
def test_a_malformed_url_is_refused_and_not_repeated(typed):
    with pytest.raises(UserError, match="not a git URL") as refusal:
        normalise_source(typed)
    assert "secret" not in str(refusal.value)


def test_a_source_that_looks_like_an_option_is_a_folder(opened, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commit(tmp_path / "--upload-pack=x", {"a.py": ""})
    assert "a.py" in opened("--upload-pack=x", "HEAD")[1]
    with pytest.raises(UserError, match="There is no folder") as refusal:
        opened("https//me:secret@host.invalid/tiny")
    assert "secret" not in str(refusal.value)


def test_messages_lose_logins_and_nothing_else():
    assert without_credentials("(https://me:s/e@cret@h.invalid/a)") == "(https://h.invalid/a)"
    assert without_credentials("secret@github.com/a/b") == "github.com/a/b"
    for harmless in ("git@github.com:a/b", "https://github.com/a/b/tree/pkg@1.0", "HEAD@{1}"):
        assert without_credentials(harmless) == harmless


def test_branches_tags_commits_and_history(opened, server, repository, home):
    url, old = f"{server}/owner/tiny", git(repository, "rev-parse", "fix/old")
    assert "a.py::new" in opened(url)[1]
    assert list(home.glob("clones/*/shallow"))  # no history was fetched for that
    for rev in (old, "v1", "fix/old", "HEAD~1", old[:8]):
        assert opened(url, rev)[0].rev == old
    commit(repository, {"a.py": "def newest(): ..."})
    assert "a.py::newest" in opened(url)[1]
    for rev in ("v9", "f" * 40, "main:refs/heads/x"):
        with pytest.raises(UserError, match="has no revision"):
            opened(url, rev)


def test_a_github_page_gives_its_revision(opened, server, repository):
    old = git(repository, "rev-parse", "fix/old")
    git(repository, "update-ref", "refs/pull/7/head", old)
    for page in ("tree/fix/old/pkg", "blob/v1/a.py#L1", f"commit/{old}", "pull/7/files"):
        snapshot, _ = opened(f"https://github.com/owner/tiny/{page}")
        assert snapshot.github == f"owner/tiny/blob/{old}/"
    assert "a.py::new" in opened("github.com/owner/tiny/tree/v1", "main")[1]


def test_a_server_of_plain_files(opened, repository):
    git(repository, "update-server-info")
    with serving(partial(SimpleHTTPRequestHandler, directory=repository)) as address:
        assert "a.py::old" in opened(f"{address}/.git", "v1")[1]


def test_a_step_finds_its_commit_again(workspace, server, repository, home):
    id_ = (
        start(workspace, f"{server}/owner/tiny", "new() fails")
        .apply(commands.Search())
        .exploration.id
    )
    commit(repository, {"a.py": "def newest(): ..."})
    shutil.rmtree(home / "cache")
    shutil.rmtree(home / "clones")
    snapshot = resume(Workspace(), id_).apply(commands.Expand()).snapshot
    shutil.rmtree(home / "cache")
    shutil.rmtree(repository)
    assert "a.py::new" in Workspace().repositories.reopen(snapshot)


def test_several_fetch_at_once_and_after_a_kill(opened, server, repository, home):
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(partial(opened, f"{server}/owner/tiny"), ["v1", "main", "HEAD~1", None])
    assert ["a.py::old" in rdfs for _, rdfs in found] == [True, False, True, False]
    write(next(home.glob("clones/*.git")), {"shallow.lock": "", "refs/heads/main.lock": ""})
    newest = commit(repository, {"b.py": ""})
    assert opened(f"{server}/owner/tiny")[0].rev == newest


@pytest.mark.parametrize(
    ("typed", "login"), [("me:secret%2F", "me:secret/"), ("secret", "secret:")]
)
def test_credentials_are_used_and_kept_nowhere(
    workspace, repository, git_settings, tmp_path, typed, login
):
    git_settings("credential.helper", f"store --file {tmp_path / 'saved'}")
    with serving(git_server(repository.parents[1], login)) as address:
        url = f"{address}/owner/tiny"
        started = start(workspace, url.replace("//", f"//{typed}@"), "new() fails").apply(
            commands.Search()
        )
        assert started.snapshot.source == url
        with pytest.raises(UserError, match="needs a login") as refusal:
            workspace.repositories.open(url.replace("//", f"//{typed}-wrong@"))
    assert "secret" not in "".join(traceback.format_exception_only(refusal.value))
    assert not [path for path, content in everything_in(tmp_path).items() if b"secret" in content]


def test_git_never_prompts(opened, repository, tmp_path, monkeypatch):
    write(tmp_path, {"ask": f"#!/bin/sh\ntouch {tmp_path / 'asked'}"})
    (tmp_path / "ask").chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(tmp_path / "ask"))
    with (
        serving(git_server(repository.parents[1], "me:secret")) as address,
        pytest.raises(UserError, match="needs a login"),
    ):
        opened(f"{address}/owner/tiny")
    assert not (tmp_path / "asked").exists()


def test_a_server_that_lacks_it_or_never_answers(opened, server, monkeypatch):
    with pytest.raises(UserError, match="not found"):
        opened(f"{server}/owner/absent")
    monkeypatch.setattr(clones, "LONGEST_SILENCE", 0.2)
    with (
        socket.create_server(("127.0.0.1", 0)) as mute,
        pytest.raises(UserError, match="stopped answering"),
    ):
        opened(f"http://127.0.0.1:{mute.getsockname()[1]}/tiny")


def test_a_fetch_past_the_limit_is_refused(opened, server, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_FETCH", 100)
    with pytest.raises(UserError, match="which is the limit for a fetch"):
        opened(f"{server}/owner/tiny")
