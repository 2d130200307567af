"""The commands that add a recorded run, and answer the questions about it."""

import sys
from pathlib import Path

import click

from core.debugging.answers import require_session
from core.evidence.answers import Judgement
from graphlocator.cli import output, printing
from graphlocator.cli.arguments import id_argument, json_option, read_run
from graphlocator.cli.commands.edits import apply_and_print, warn_of_forks
from graphlocator.cli.opening import open_newest
from graphlocator.cli.prompt import Prompt
from graphlocator.cli.question_printer import QuestionPrinter
from graphlocator.cli.typed_edits import VERDICTS, build_answer


@click.command()
@id_argument
@click.argument("file", type=Path, help="A recording or a coverage file.")
@click.option("--passing", is_flag=True, help="It is of a run that works.")
@json_option
def add_run(id_: str, file: Path, passing: bool, as_json: bool) -> None:
    """Add a run as evidence."""
    apply_and_print(id_, read_run(file, passing=passing), as_json)


@click.command()
@id_argument
@click.argument(
    "verdict",
    type=click.Choice(VERDICTS, case_sensitive=False),
    required=False,
    metavar="[ANSWER]",
    help=f"One of {', '.join(VERDICTS)}. Without it, a terminal asks in turn.",
)
@click.argument(
    "subject", default="", help="After bad, a path. After trust: function, file or phase."
)
@click.option("--call", type=int, metavar="N", help="Of this call, out of turn. See calls.")
@click.option("--piece", metavar="TEXT", help="With bad: only this piece of the text is bad.")
@json_option
def answer(
    id_: str, verdict: str | None, subject: str, call: int | None, piece: str | None, as_json: bool
) -> None:
    """Answer the open question about a recorded run, or say which part of a value is bad."""
    if verdict is None and (call is not None or piece is not None):
        raise click.UsageError("Give the answer too, such as right, wrong or bad PATH")
    here = reached = open_newest(id_)
    session = require_session(here.cig, here.load)
    is_asking = verdict is None and sys.stdin.isatty()
    if verdict:
        command = build_answer(session, Judgement(verdict), subject, call, piece)
        with output.progress_bar() as progress:
            reached = here.apply(command, progress=progress)
        warn_of_forks(here, reached)
    elif is_asking:
        reached = Prompt(output.terminal(stderr=True), here).ask_in_turn()
    printer = QuestionPrinter.of(output.terminal(), reached)
    if as_json:
        printing.print_exploration(reached, as_json)
    elif verdict:
        printer.print_news(session, on_screen=session.question if call is None else None)
    elif is_asking:
        printer.print_farewell()
    else:
        printer.print_question()
