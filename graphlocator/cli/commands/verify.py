"""The `verify` command, which runs the command that it is given on the edited code."""

import os
from pathlib import Path

import click

from core.shell import shell_command
from graphlocator.cli import output, printing
from graphlocator.cli.arguments import id_argument, json_option
from graphlocator.cli.commands.trace import recorder_options
from graphlocator.cli.opening import open_newest
from graphlocator.cli.rerun_printer import print_verification
from graphlocator.debug import verify as verifying
from graphlocator.debug.runner import Runner
from graphlocator.trace.launch import RecorderOptions


@click.command()
@id_argument
@click.argument("command", nargs=-1, metavar="-- COMMAND…", help="What to run.")
@recorder_options
@json_option
def verify(id_: str, command: tuple[str, ...], options: RecorderOptions, as_json: bool) -> None:
    """After the fix: run a command, and say whether it passes and what each wrong call gives."""
    here = open_newest(id_)
    if not command:
        stored = here.debug_session.tree.run.command if here.debug_session else []
        hint = f" The recording was made with: {shell_command(stored)}" if stored else ""
        raise click.UsageError(f"Give the command to run, after --.{hint}")
    runner = Runner(command, Path.cwd(), dict(os.environ), options)
    with output.progress_bar() as progress:
        reached = verifying.verify(runner, here, progress)
    verification = reached.cig.evidence.verification
    assert verification is not None
    if as_json:
        printing.print_exploration(reached, as_json)
    else:
        print_verification(output.terminal(), verification)
    click.get_current_context().exit(0 if verification.passes else 1)
