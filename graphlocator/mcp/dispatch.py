"""Carries out one call of a tool."""

from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from core.cig.authors import outside_agent
from core.errors import UserError
from core.progress import Progress
from graphlocator.mcp.linking import link_to
from graphlocator.mcp.tools import TOOLS
from service.agents.agent import OutsideAgent
from service.agents.repository import Repository
from service.faults import explained
from service.workspace import Workspace, default_home


class Dispatcher:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._agent: OutsideAgent | None = None

    def call(
        self, client: str, tool: str, given: dict[str, Any], progress: Progress
    ) -> tuple[str, bool]:
        """The reply, and whether it is a refusal."""
        try:
            arguments = _checked(tool, given)
            with explained(default_home()):
                agent = self._agent_of(client)
                agent.progress = progress
                try:
                    reply, is_refusal = getattr(agent, tool)(**arguments), False
                except UserError as error:
                    reply, is_refusal = str(error), True
                news = agent.news(id_) if (id_ := arguments.get("exploration")) else ""
        except UserError as error:
            return str(error), True
        return f"{news}\n\n{reply}".strip(), is_refusal

    def _agent_of(self, client: str) -> OutsideAgent:
        if self._agent is None:
            workspace = Workspace()
            repository, link = Repository(workspace, self._root), partial(link_to, workspace)
            self._agent = OutsideAgent(repository, outside_agent(client), link)
        return self._agent


def _checked(tool: str, given: dict[str, Any]) -> dict[str, Any]:
    if tool not in TOOLS:
        raise UserError(f"There is no tool {tool[:60]}. Use one of {', '.join(TOOLS)}.")
    # Some models send null for what they mean to leave out.
    stated = {name: value for name, value in given.items() if value is not None}
    try:
        arguments: dict[str, Any] = msgspec.to_builtins(
            msgspec.convert(stated, TOOLS[tool], strict=False)
        )
    except msgspec.ValidationError as error:
        fields = ", ".join(TOOLS[tool].__struct_fields__)
        raise UserError(f"{str(error)[:300]}. {tool} takes: {fields}.") from error
    return arguments
