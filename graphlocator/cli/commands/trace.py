"""The `trace` command. It imports little, so that the recorded program starts at once."""

import click

from graphlocator.cli.numbers import Number
from graphlocator.trace.launch import RecorderOptions, record


@click.command()
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND…", help="What to run.")
@click.option("--output", required=True, metavar="FILE", help="Where to write the recording.")
@click.option("--no-values", is_flag=True, help="Keep no arguments, results or messages.")
@click.option(
    "--include",
    multiple=True,
    metavar="PACKAGE|FOLDER",
    help="Record this code too. It may be repeated.",
)
@click.option(
    "--calls",
    type=Number(0),
    default=0,
    metavar="N",
    help="Keep at least N calls of each function.",
)
@click.option(
    "--deep",
    multiple=True,
    metavar="FUNCTION",
    help="Keep all calls of this function, with their values in depth. It may be repeated.",
)
@click.option(
    "--safe-repr",
    multiple=True,
    metavar="CLASS",
    help="Show this class's values by their own repr. It may be repeated.",
)
@click.option(
    "--safe-str",
    multiple=True,
    metavar="CLASS",
    help="Show this class's values by their own str. It may be repeated.",
)
def trace(
    command: tuple[str, ...],
    output: str,
    no_values: bool,
    include: tuple[str, ...],
    calls: int,
    deep: tuple[str, ...],
    safe_repr: tuple[str, ...],
    safe_str: tuple[str, ...],
) -> None:
    """Run a Python command, and record its calls into the project's code."""
    options = RecorderOptions(not no_values, include, calls, deep, safe_repr, safe_str)
    click.get_current_context().exit(record(list(command), output, options))
