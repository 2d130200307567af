"""Finds the command that was meant, runs it, and tells a mistake in one line."""

import atexit
import gc
import os
import sys
from difflib import get_close_matches
from importlib.metadata import version

import typer

from core.errors import UserError
from graphlocator.cli import output
from graphlocator.cli.commands import app
from service.disk_errors import explain_disk_errors
from service.workspace import default_home

_FIRST_COMMANDS = {"serve", "index", "graph", "locate", "list", "show", "step", "prune", "restore"}
_FIRST_COMMANDS |= {"export", "import", "eval", "cache"}
_SERVING = ("--port", "--no-browser", "--classroom", "--address")


def run(arguments: list[str]) -> None:
    commands = app.registered_commands
    names = {it.name or it.callback.__name__ for it in commands if it.callback} | {"-h", "--help"}
    first = arguments[0] if arguments else ""
    if first == "--version":
        print(version("graphlocator-explorer"))
        sys.exit(0)
    # `graphlocator map` serves a folder of that name, as it did before that was a command.
    is_folder = first not in _FIRST_COMMANDS and os.path.isdir(first)
    if first not in names or (is_folder and all(it.startswith(_SERVING) for it in arguments[1:2])):
        # A word that is nearly a command, and no folder, is a typo and not a source.
        meant = [] if os.path.exists(first) else get_close_matches(first, names, 1, 0.75)
        if meant:
            output.warn(f"There is no command {first}. Did you mean {meant[0]}?")
            sys.exit(2)
        arguments = ["serve", *arguments]
    elif first != "serve":
        # A short run frees nearly all by reference counts, and collecting is a sixth of its time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    try:
        with explain_disk_errors(default_home()):
            sys.exit(app(arguments, prog_name="graphlocator", standalone_mode=False))
    except UserError as error:
        output.warn(str(error))
        sys.exit(1)
    except typer.TyperException as error:
        said = " ".join(error.format_message().replace("Value error, ", "").split()).rstrip(".")
        output.warn(f"{said}. See graphlocator {arguments[0]} --help.")
        sys.exit(2)
    except typer.Abort:
        sys.exit(130)
