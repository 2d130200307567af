"""Which folder the server reads: none that is no project, and the worktree that its agent is in."""

import re
import shutil
from pathlib import Path

import pytest
from mcp import types

from core.errors import UserError
from graphlocator.mcp.project_folder import project_among, refusal_of
from service.agents.outside_agent import OutsideAgent
from service.agents.repository import Repository
from service.exploring.explorer import resume, start
from tests.mcp_server.conftest import started_in
from tests.models.replies import sub_issue
from tests.runs.shop import FAILING, recording_of
from tests.support import ISSUE, SHARE, SHOP, git, write


def test_a_server_in_the_home_folder_refuses_unless_its_client_names_a_project(
    tmp_path, home, monkeypatch
):
    person = write(tmp_path.resolve() / "person", {"my shop/cart.py": "def total(): ..."})
    monkeypatch.setenv("HOME", str(person))
    roots = [person]

    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=it.as_uri()) for it in roots])

    with started_in(person, home, mode="legacy", list_roots_callback=list_roots) as served:
        said = served.reply("start_exploration", {"issue": "total()"}, is_error=True)
        assert f"{person}, which is the home folder" in said
        assert '"args": ["mcp", "/path/to/project"]' in said
        assert not list(home.glob("*"))
        roots.append(person / "my shop")
        assert "- cart.py::total" in served.start("total()").opening


def test_only_a_projects_folder_is_served(tmp_path, monkeypatch):
    top = tmp_path.resolve()
    refused = {
        "people/me": ".git/HEAD",
        "Code": "0a1b2c/resources/app/product.json",
        "Cursor": "resources/app/product.json",
        "Chat": "resources/app.asar",
        "PyCharm/bin": "../product-info.json",
        "Editor.app/Contents/MacOS": "editor",
        "Windows/System32": "cmd.exe",
    }
    served = {"people/me/shop": "cart.py", "app": "resources/app.asar"}
    write(top, {f"{folder}/{file}": "" for folder, file in (refused | served).items()})
    (top / "app/.git").mkdir()
    monkeypatch.setenv("HOME", str(top / "people/me"))
    monkeypatch.setenv("SYSTEMROOT", str(top / "Windows"))

    folders = [Path("/"), Path("/usr/bin"), *(top / it for it in ("people", *refused, *served))]
    assert [it for it in folders if not refusal_of(it, is_named=False)] == folders[-2:]
    assert [it for it in folders if refusal_of(it, is_named=True)] == [Path("/"), top / "people"]
    assert project_among(it.as_uri() for it in folders) is None
    assert project_among(it.as_uri() for it in folders[:-1]) == top / "people/me/shop"


@pytest.fixture
def main(tmp_path):
    """A checkout with the shop in a subfolder, a worktree beside it, and one inside the shop."""
    main = tmp_path.resolve() / "main"
    shutil.copytree(SHOP, main / "shop")
    git(main, "init")
    git(main, "add", ".")
    git(main, "commit", "-m", "Open the shop")
    for worktree in ("../beside", "shop/.claude/worktrees/inside"):
        git(main, "worktree", "add", worktree)
    return main


@pytest.fixture
def agent(workspace, main):
    return OutsideAgent(Repository(workspace, main / "shop"), "agent: a", str)


def started(agent, **arguments):
    return re.match(r"Exploration (\w+)", agent.start_exploration(ISSUE, **arguments))[1]


def test_it_follows_an_agent_from_worktree_to_worktree(agent, main, workspace):
    beside, inside = main.parent / "beside", main / "shop/.claude/worktrees/inside"
    write(beside, {"shop/draft.py": "def drafted(): ...", "shop/run.glrun": recording_of(FAILING)})
    id_ = started(agent)
    assert not [it for it in resume(workspace, id_).rdfs().ids if "inside" in it]
    agent.propose(id_, sub_issues=[sub_issue(SHARE, "I")])
    with pytest.raises(UserError, match="If you work in another git worktree"):
        agent.open_exploration(id_, runs=["run.glrun"])
    with pytest.raises(UserError, match="is in the worktree"):
        agent.open_exploration(id_, runs=[str(beside / "shop/run.glrun")])

    moved = agent.open_exploration(id_, folder=str(beside), runs=["run.glrun"])
    assert f"It reads {beside / 'shop'}." in moved
    assert "def drafted" in agent.read_code(id_, vertex="draft.py::drafted")
    assert SHARE in agent.read_calls(id_, vertex=SHARE)
    assert id_ in agent.open_exploration()

    git(main, "worktree", "remove", "--force", beside)
    with pytest.raises(UserError, match=r"is gone\. To go on, call open_exploration"):
        agent.next_sub_issue(id_)
    assert SHARE in agent.open_exploration(id_, folder=str(inside / "shop/bookshop"))
    assert resume(workspace, id_).snapshot.source == str(inside / "shop")

    run = write(inside / "shop", {"run.glrun": recording_of(FAILING)}) / "run.glrun"
    assert resume(workspace, started(agent, runs=[str(run)])).snapshot.source == str(run.parent)


def test_it_follows_no_agent_out_of_the_repository(agent, main, workspace):
    clone, beside = main.parent / "clone", main.parent / "beside"
    git(main, "clone", ".", clone)
    unlisted = write(
        main.parent / "unlisted", {".git": f"gitdir: {main / '.git'}", "shop/a.py": ""}
    )
    shutil.rmtree(beside)
    git(main, "clone", ".", beside)  # where git still lists a worktree
    for folder in (clone, unlisted, beside, main.parent, main / "missing", "\0"):
        with pytest.raises(UserError, match="is no folder of"):
            started(agent, folder=str(folder))
    for folder in (beside / "shop", main):
        with pytest.raises(UserError, match="another repository"):
            agent.read_code(start(workspace, str(folder), ISSUE).exploration.id, vertex=SHARE)
