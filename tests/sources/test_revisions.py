import json
import shutil

import pytest

from core.errors import UserError
from core.exploration import commands
from service.exploring.explorer import resume, start
from service.repositories.code_links import github_link
from service.workspace import Workspace
from tests.sources.support import commit, everything_in, files_of, problems_of
from tests.support import command, git, write


def test_a_revision_is_read_without_touching_anything(opened, repository):
    write(repository, {"a.py": "def unsaved(): ...", "untracked.py": ""})
    before = everything_in(repository)
    for rev in (
        "v1",
        "fix/old",
        "HEAD~1",
        f" '{git(repository, 'rev-parse', '--short', 'HEAD~')}' ",
    ):
        snapshot, rdfs = opened(repository, rev)
        assert snapshot.rev == git(repository, "rev-parse", "HEAD~1")
        assert files_of(rdfs) == {"a.py", "pkg/é 中.py"}
        assert "a.py::old" in rdfs
    assert "a.py::unsaved" in opened(repository, " ")[1]
    assert everything_in(repository) == before


def test_a_commit_and_its_clean_checkout_are_one_snapshot(opened, repository):
    assert opened(repository, "HEAD")[0].id == opened(repository)[0].id
    assert opened(repository / "pkg", "HEAD")[0].id == opened(repository / "pkg")[0].id


def test_a_bare_repository_is_read_at_its_head(opened, repository, tmp_path):
    git(tmp_path, "clone", "--bare", repository, "a b.git")
    assert "a.py::new" in opened(tmp_path / "a b.git")[1]
    assert "a.py::old" in opened((tmp_path / "a b.git").as_uri(), "v1")[1]


def test_a_file_url_gives_what_is_committed(opened, repository):
    write(repository, {"a.py": "def unsaved(): ..."})
    assert "a.py::new" in opened(repository.as_uri())[1]


def test_a_partial_clone_is_read_without_fetching(opened, repository, tmp_path):
    commit(repository, {"film.bin": b"\0" * 5000, "large.py": "x = 1\n" * 1000})
    git(repository, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--bare", "--filter=blob:limit=1k", repository.as_uri(), "partial")
    ran = tmp_path / "ran"
    git(tmp_path / "partial", "config", "remote.origin.uploadpack", f"touch {ran}; git-upload-pack")
    _, rdfs = opened(tmp_path / "partial", "main")
    assert files_of(rdfs) == {"a.py", "pkg/é 中.py"}
    assert problems_of(rdfs) == {"large.py": "its content is not in this partial clone; skipped"}
    assert not ran.exists()


def test_no_hook_filter_or_monitor_runs(opened, repository, tmp_path):
    commit(repository, {".gitattributes": "* filter=x diff=x\na.py export-ignore"})
    trap = f"touch {tmp_path / 'ran'}; cat"
    for setting in ("core.fsmonitor", "filter.x.smudge", "filter.x.clean", "diff.x.textconv"):
        git(repository, "config", setting, trap)
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        write(repository, {f".git/hooks/{hook}": f"#!/bin/sh\n{trap}"})
        (repository / ".git/hooks" / hook).chmod(0o755)
    write(repository, {"a.py": "def unsaved(): ..."})
    assert "a.py::new" in opened(repository, "HEAD")[1]
    assert "a.py::unsaved" in opened(repository)[1]
    assert not (tmp_path / "ran").exists()


def test_what_a_commit_cannot_give_is_listed(opened, repository):
    (repository / "out.py").symlink_to("../secret.py")
    commit(repository / "vendored", {"v.py": ""})
    commit(repository, {"huge.py": b"#" * 5_000_001, "node_modules/tracked.py": ""})
    _, rdfs = opened(repository, "HEAD")
    assert "node_modules/tracked.py" in rdfs
    assert problems_of(rdfs) == {
        "huge.py": "larger than 5 MB; skipped",
        "out.py": "a link, which is not followed; skipped",
        "vendored": "a submodule, which is not part of this commit; skipped",
    }


def test_a_step_finds_its_commit_after_the_branch_moved_and_the_cache_went(
    workspace, repository, home
):
    git(repository, "remote", "add", "origin", "https://me:secret@github.com/owner/tiny.git")
    old = git(repository, "rev-parse", "fix/old")
    searched = start(workspace, str(repository), "old() fails", rev="fix/old").apply(
        commands.Search()
    )
    git(repository, "branch", "--force", "fix/old", "main")
    shutil.rmtree(home / "cache")
    stepped = resume(Workspace(), searched.exploration.id).apply(commands.Expand())
    assert stepped.snapshot == stepped.exploration.snapshot == searched.snapshot
    link = github_link(stepped.snapshot, stepped.cig.vertices["a.py::old"])
    assert link == f"https://github.com/owner/tiny/blob/{old}/a.py#L1-L1"


def test_a_revision_that_cannot_be_had(opened, repository, shop, tmp_path):
    for source, rev, message in [
        (repository, "v9", "has no revision v9"),
        (repository, "v1..main", "has no revision"),
        (repository, "HEAD:a.py", "has no revision"),
        (repository, f"--output={tmp_path}/written", "is not a revision"),
        (shop, "HEAD", "not a git repository"),
        ("pypi:tiny==1", "HEAD", "not a git repository"),
    ]:
        with pytest.raises(UserError, match=message):
            opened(source, rev)


def test_the_command_takes_a_revision_even_inside_another_repository_s_hook(
    repository, tmp_path, monkeypatch
):
    old = git(repository, "rev-parse", "fix/old")
    commit(tmp_path / "other", {"other.py": ""})
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other/.git"))
    assert json.loads(command("index", repository, "--rev", "v1", "--json").stdout)["rev"] == old
