"""Carries out a call of an MCP tool: checks its arguments, and passes it to `OutsideAgent`."""

import os
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from core.cig.authors import outside_agent
from core.errors import UserError
from core.progress import Progress
from core.shell import shell_command
from graphlocator.mcp.tools import TOOLS
from graphlocator.ports import LOOPBACK, USUAL_PORTS, free_port
from service.agents.outside_agent import OutsideAgent
from service.agents.repository import Repository
from service.disk_errors import explain_disk_errors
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
            arguments = _parse_arguments(tool, given)
            with explain_disk_errors(default_home()):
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
            repository, link = Repository(workspace, self._root), partial(_link_to, workspace)
            self._agent = OutsideAgent(repository, outside_agent(client), link)
        return self._agent


def _parse_arguments(tool: str, given: dict[str, Any]) -> dict[str, Any]:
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


def _link_to(workspace: Workspace, exploration: str) -> str:
    """The link to an exploration, and how to start the app if it is not running."""
    served = workspace.activity.port_served()
    port = served or free_port(LOOPBACK, USUAL_PORTS)
    link = f"Link: http://{LOOPBACK}:{port}/explore?id={exploration}"
    if served:
        return link
    # The client may have given this process a data folder that the person's shell knows nothing of.
    is_chosen = os.environ.get("GRAPHLOCATOR_HOME")
    variables = {"GRAPHLOCATOR_HOME": str(workspace.home)} if is_chosen else {}
    command = shell_command([_program_path(), "serve", "--port", str(port)], **variables)
    return f"{link}\nThe app is not running. The link works once they run: {command}"


def _program_path() -> str:
    """The command's name, with its folder if that is not on the PATH."""
    installed = shutil.which("graphlocator", path=Path(sys.executable).parent)
    return installed if installed and installed != shutil.which("graphlocator") else "graphlocator"
