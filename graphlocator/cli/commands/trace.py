"""The `trace` command. It imports little, so that the recorded program starts at once."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from graphlocator.cli.numbers import Number
from graphlocator.trace.launch import RecorderOptions, record

command_argument = click.argument(
    "command", nargs=-1, required=True, metavar="-- COMMAND…", help="What to run."
)


def recorder_options(function: Callable[..., None]) -> Callable[..., None]:
    """Adds the recorder's options, which the function gets as one parameter, `options`."""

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
    @wraps(function)
    def with_options(*, no_values: bool, **given: Any) -> None:
        own = {name: given.pop(name) for name in RecorderOptions._fields if name != "values"}
        function(options=RecorderOptions(not no_values, **own), **given)

    return with_options


@click.command()
@command_argument
@click.option("--output", required=True, metavar="FILE", help="Where to write the recording.")
@recorder_options
def trace(command: tuple[str, ...], output: str, options: RecorderOptions) -> None:
    """Run a Python command, and record its calls into the project's code."""
    click.get_current_context().exit(record(list(command), output, options))
