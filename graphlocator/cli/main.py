"""Parses the command line, runs the command, and reports a mistake in one line.

`trace`, `debug` and `mcp` must start at once, so nothing slow is imported at the top of this file.
"""

import atexit
import gc
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from pkgutil import resolve_name
from typing import NoReturn

import click

from core.errors import UserError
from graphlocator.cli.commands import COMMANDS

_GLOBAL_OPTIONS = ("-h", "--help", "--version")
_LONG_RUNNING = ("serve", "mcp")
_RUNNING_A_COMMAND = ("trace", "debug", "verify")  # which would inherit a variable set here
_STARTING_WITHOUT_DATA_FOLDER = ("trace", "debug", "mcp", *_GLOBAL_OPTIONS)


class _LazyGroup(click.Group):
    """Imports a command's module only when that command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = COMMANDS.get(cmd_name)
        return resolve_name(f"graphlocator.cli.commands.{target}") if target else None


@click.group(
    cls=_LazyGroup,
    epilog="COMMAND --help prints the flags of a command.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="graphlocator-explorer", message="%(version)s")
def cli() -> None:
    """Step from an issue's symptom to the code that must change. Without a command, it serves."""


def run(arguments: list[str]) -> NoReturn:
    arguments = _with_default_command(arguments)
    name = arguments[0]
    if name not in _LONG_RUNNING:
        # A short command frees nearly everything by reference counting, and garbage collection
        # would take a sixth of its time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    if name not in (*_LONG_RUNNING, *_RUNNING_A_COMMAND):
        # NumPy would start a thread for each core, which spins though there is no work for it.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with _explain_data_folder_errors(name):
            sys.exit(cli.main(arguments, prog_name="graphlocator", standalone_mode=False))
    except UserError as error:
        _fail(str(error), 1)
    except click.ClickException as error:
        message = " ".join(error.format_message().split())
        stop = "" if message.endswith((".", "?", "?)")) else "."
        _fail(f"{message}{stop} See graphlocator {name} --help.", 2)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)


def _with_default_command(arguments: list[str]) -> list[str]:
    """`graphlocator SOURCE` means `graphlocator serve SOURCE`."""
    first, names = arguments[0] if arguments else "", [*COMMANDS, *_GLOBAL_OPTIONS]
    if first in names:
        return arguments
    from difflib import get_close_matches

    # A word that is nearly a command, and is not a path, is a typo rather than a source.
    if not os.path.exists(first) and (meant := get_close_matches(first, names, 1, 0.75)):
        _fail(f"There is no command {first}. Did you mean {meant[0]}?", 2)
    return ["serve", *arguments]


def _explain_data_folder_errors(name: str) -> AbstractContextManager[None]:
    if name in _STARTING_WITHOUT_DATA_FOLDER:
        return nullcontext()
    from service.disk_errors import explain_disk_errors
    from service.workspace import default_home

    return explain_disk_errors(default_home())


def _fail(message: str, status: int) -> NoReturn:
    from graphlocator.cli.output import warn

    warn(message)
    sys.exit(status)
