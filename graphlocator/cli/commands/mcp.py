"""The `mcp` command. It imports little, since a client waits for the server's first answer."""

import gc
import sys
from pathlib import Path

import click

from core.errors import UserError
from graphlocator.mcp.project_folder import refusal_of
from graphlocator.terminal_escapes import say


@click.command()
@click.argument("folder", default=".", help="The repository. By default, this folder.")
def mcp(folder: str) -> None:
    """Serve a repository to a coding agent, over standard input and output."""
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():
        raise UserError(f"{folder} is not a folder. Give that of the repository, or none.")
    refusal = refusal_of(root, is_named=folder != ".")
    if sys.stdin.isatty():
        if refusal:
            raise UserError(refusal)
        say(f"Serving {root} to an MCP client on standard input (Ctrl+D ends it)")
    elif refusal:  # of a server that exits, a client shows only that it could not connect
        say(refusal)
    gc.disable()  # importing the SDK makes many objects, and none of them is garbage
    from graphlocator.mcp.server import serve

    gc.freeze()
    gc.enable()
    serve(root, refusal)
