"""The commands that browse a recorded run: its calls, and their values."""

import click

from core.debugging.answers import checked_call
from graphlocator.cli import output
from graphlocator.cli.arguments import id_argument, json_option
from graphlocator.cli.call_printer import CallPrinter
from graphlocator.cli.numbers import Number
from graphlocator.cli.opening import open_newest

_skip_option = click.option(
    "--skip", type=Number(0), default=0, metavar="N", help="Leave out the first N."
)


@click.command()
@id_argument
@click.option("--beneath", type=int, metavar="N", help="By default, the lowest wrong call.")
@click.option("--find", metavar="TEXT", help="List the calls whose name or values hold it.")
@click.option("--of", default="", metavar="FUNCTION", help="List the calls of this function.")
@_skip_option
@json_option
def calls(
    id_: str, beneath: int | None, find: str | None, of: str, skip: int, as_json: bool
) -> None:
    """List the calls that a recorded call made, or find calls by a name or a value."""
    printer = CallPrinter.of(output.terminal(), open_newest(id_))
    if as_json:
        from service.exploring.json_output import calls_document  # late, as it is slow

        output.print_json(calls_document(printer.session, beneath, of, find, skip))
    else:
        printer.print_remarks()
        printer.print_calls(beneath, of, find, skip)


@click.command()
@id_argument
@click.argument("call", type=int, help="Its number, as a question or calls gives it.")
@click.argument("path", default="", help="Such as returned, or \"box.meta['size']\".")
@_skip_option
@json_option
def value(id_: str, call: int, path: str, skip: int, as_json: bool) -> None:
    """Show a recorded call with its code and values, or open one part, with its history."""
    printer = CallPrinter.of(output.terminal(), open_newest(id_))
    tree, at = printer.session.tree, checked_call(printer.session, call)
    if skip and not path:
        raise click.UsageError("--skip needs a PATH")
    if as_json:
        from service.exploring.json_output import call_document, path_document

        output.print_json(path_document(tree, at, path, skip) if path else call_document(tree, at))
    elif path:
        printer.print_part(at, path, skip)
    else:
        printer.print_call(at)
