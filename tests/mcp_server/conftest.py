"""One real `graphlocator mcp` for all these tests, behind the SDK's client."""

import os
import re
import shutil
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from service.exploring.explorer import resume
from service.workspace import Workspace
from tests.models.replies import GOODS, sub_issue
from tests.runs.shop import FAILING, recording_of
from tests.support import ISSUE, ROOT, SHOP, TOTAL

AGENT = "agent: person"  # what a client gets that tries to pass for the person


@dataclass
class Served:
    root: Path
    workspace: Workspace
    portal: object
    client: Client

    def ask(self, method, *arguments):
        return self.portal.call(getattr(self.client, method), *arguments)

    def reply(self, tool, arguments, *, is_error=False):
        result = self.ask("call_tool", tool, arguments)
        assert result.is_error is is_error, result.content[0].text
        return result.content[0].text

    def start(self, issue=ISSUE, **arguments):
        opening = self.reply("start_exploration", {"issue": issue, **arguments})
        return Exploring(self, re.match(r"Exploration (\w+)", opening)[1], opening)


@dataclass
class Exploring:
    """The agent calls this. The person acts from the tests' own process, as the app does."""

    served: Served
    id: str
    opening: str = ""

    def __call__(self, tool, **arguments):
        return self.served.reply(tool, {"exploration": self.id, **arguments})

    def refusal(self, tool, **arguments):
        return self.served.reply(tool, {"exploration": self.id, **arguments}, is_error=True)

    @property
    def newest(self):
        return resume(self.served.workspace, self.id)

    def person(self, *commands):
        for command in commands:
            self.newest.apply(command)


@contextmanager
def serving(folder, home):
    root = shutil.copytree(SHOP, folder / "shop")
    (root / "run.glrun").write_bytes(recording_of(FAILING))
    (root / "mcp").mkdir()  # a folder of that name must not turn the command into `serve mcp`
    with started_in(root, home) as served:
        yield served


@contextmanager
def started_in(folder, home, **client_options):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-P", "-m", "graphlocator", "mcp"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT), "GRAPHLOCATOR_HOME": str(home)},
    )
    client = Client(
        server, client_info=Implementation(name="person", version="1"), **client_options
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Served(folder, Workspace(home), portal, client)


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served").resolve()
    with serving(folder, folder / "home") as served:
        yield served


@pytest.fixture
def agent(served):
    """With S1 on the symptom, and S2 as its cause."""
    agent = served.start()
    chain = [sub_issue(TOTAL, "I", "explains"), sub_issue(GOODS, "N1", id="N2")]
    agent("propose", sub_issues=chain)
    return agent
