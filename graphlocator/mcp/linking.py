"""The link to an exploration, and how to start the app if it is not running."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from graphlocator.cli.server import LOOPBACK, USUAL_PORTS, free_port
from service.workspace import Workspace


def link_to(workspace: Workspace, exploration: str) -> str:
    served = workspace.activity.port_served()
    port = served or free_port(LOOPBACK, USUAL_PORTS)
    link = f"Link: http://{LOOPBACK}:{port}/explore?id={exploration}"
    if served:
        return link
    # The client may have given this process a data folder that the person's shell knows nothing of.
    is_chosen = os.environ.get("GRAPHLOCATOR_HOME")
    home = f"GRAPHLOCATOR_HOME={shlex.quote(str(workspace.home))} " if is_chosen else ""
    command = f"{home}{shlex.quote(_program())} serve --port {port}"
    return f"{link}\nThe app is not running. The link works once they run: {command}"


def _program() -> str:
    """With its folder, unless that is on the path."""
    installed = shutil.which("graphlocator", path=Path(sys.executable).parent)
    return installed if installed and installed != shutil.which("graphlocator") else "graphlocator"
