"""Starts the server as soon as can be: without the other commands, and with the collector off."""

import gc
import os
import sys
from pathlib import Path

from core.errors import UserError
from graphlocator.terminal_escapes import say


def serve_if_plain(arguments: list[str]) -> None:
    """Help and mistakes are left to the usual way in."""
    # At a terminal, `graphlocator mcp` opens the app on a folder of that name, as it always has.
    is_source = os.path.isdir("mcp") and sys.stdin.isatty()
    if len(arguments) <= 1 and all(map(os.path.isdir, arguments)) and not is_source:
        try:
            serve_folder(*arguments)
        except KeyboardInterrupt:
            sys.exit(130)
        sys.exit(0)


def serve_folder(folder: str = ".") -> None:
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():
        raise UserError(f"{folder} is not a folder. Give that of the repository, or none.")
    if sys.stdin.isatty():
        say(f"Serving {root} to an MCP client on standard input (Ctrl+D ends it)")
    gc.disable()  # loading the SDK makes many objects, and they all stay
    from graphlocator.mcp.server import serve

    gc.freeze()
    gc.enable()
    serve(root)
