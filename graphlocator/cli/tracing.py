"""The `trace` command."""

from typing import Annotated

import typer

from graphlocator.trace.launch import Request, record


def trace(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND…", help="What to run.")],
    output: Annotated[str, typer.Option(metavar="FILE", help="Where to write the recording.")],
    no_values: Annotated[
        bool, typer.Option("--no-values", help="Keep no arguments, results or messages.")
    ] = False,
    include: Annotated[
        list[str] | None,
        typer.Option(metavar="PACKAGE|FOLDER", help="Record this code too. It may be repeated."),
    ] = None,
    calls: Annotated[
        int, typer.Option(metavar="N", min=0, help="Keep at least N calls of each function.")
    ] = 0,
) -> None:
    """Run a Python command, and record its calls into the project's code."""
    raise typer.Exit(record(Request(command, output, not no_values, include or [], calls)))
