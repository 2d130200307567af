"""An agent can read the exploration of a living `debug`, and cannot have its command run."""

import pytest

from graphlocator.debug.reruns import offer
from tests.mcp_server.conftest import Exploring, serving
from tests.reruns.till import PYTEST, TESTS, TILL, call_of, debug, runs_of
from tests.support import write


@pytest.fixture
def served(tmp_path, home):
    with serving(tmp_path.resolve(), home) as served:
        yield served


def test_no_tool_runs_the_command_or_tells_the_key(served):
    project = write(served.root, {"till.py": TILL, "test_till.py": TESTS})
    runner, here = debug(served.workspace, project, *PYTEST, "test_till.py")
    key = offer(runner, here).query.partition("=")[2]
    agent, call = Exploring(served, here.exploration.id), call_of(here, "total")

    said = [
        agent("open_exploration"),
        agent("read_calls", call=call, path="history"),
        agent("judge_call", verdict="wrong", call=call),
        agent("finish"),
    ]

    assert "trace --deep total" in said[1]  # which is for a person to run
    assert key not in "".join(said)
    for tool in served.ask("list_tools").tools:
        for wish in ({"command": list(runner.command)}, {"deep": "total"}, {"verify": True}):
            agent.refusal(tool.name, **wish)
    assert runs_of(project) == 1
