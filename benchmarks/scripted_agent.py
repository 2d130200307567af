"""A scripted coding agent, for the benchmarks in which one writes beside a person."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from core.progress import silent
from graphlocator.mcp.dispatch import Dispatcher


def proposal_about(vertex: str) -> dict[str, Any]:
    code = [{"vertex": vertex, "role": "change", "score": 0.5}]
    cause = {"id": "N1", "text": f"{vertex} goes wrong.", "code": code, "effect": "I", "psi": 0.5}
    return {"sub_issues": [cause], "explains": "I"}


def agent_in(root: Path, home: Path) -> Callable[..., str]:
    """Calls the MCP server's tools in this process, so that kills do not land in its start-up."""
    dispatcher = Dispatcher(root)

    def ask(tool: str, **arguments: Any) -> str:
        os.environ["GRAPHLOCATOR_HOME"] = str(home)
        reply, is_refusal = dispatcher.call("benchmark", tool, arguments, silent)
        assert not is_refusal, reply
        return reply

    return ask
