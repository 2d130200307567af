import pytest

from tests.sources.support import commit
from tests.support import git


@pytest.fixture(autouse=True)
def git_settings(tmp_path, monkeypatch):
    """The user's own settings, which start empty."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return lambda *setting: git(tmp_path, "config", "--global", *setting)


@pytest.fixture
def opened(workspace):
    return lambda source, rev=None: workspace.repositories.open(str(source), rev=rev)


@pytest.fixture
def repository(tmp_path):
    """Two commits, the first tagged v1 and the tip of fix/old."""
    folder = tmp_path / "served/owner/tiny"
    commit(folder, {"a.py": "def old(): ...", "pkg/é 中.py": "def kept(): ..."})
    git(folder, "tag", "-am", "First", "v1")
    git(folder, "branch", "fix/old")
    commit(folder, {"a.py": "def new(): ..."})
    return folder
