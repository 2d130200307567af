"""The commands about a recorded run: add one, browse its calls and values, and answer questions."""

import sys
from pathlib import Path

import click

from core.debugging.answers import checked_call, require_session
from core.errors import UserError
from core.evidence.answers import CALL_VERDICTS, Judgement
from core.exploration import commands
from core.exploration.branches import last_done_in_questions
from core.recording.path_view import check_skip, is_text, view_path
from graphlocator.cli import output, printing
from graphlocator.cli.arguments import (
    id_argument,
    json_option,
    read_run,
)
from graphlocator.cli.commands.edits import apply_and_print, open_newest
from graphlocator.cli.numbers import Number
from graphlocator.cli.value_printer import ValuePrinter
from service.exploring.explorer import Explorer
from service.exploring.json_output import CallsDocument, call_document, path_document

CALLS_LISTED = 40
_JUDGEMENT_BY_KEY = {key: it for it in CALL_VERDICTS for key in (it.value, it.words, it.words[0])}
_KEYS = {*_JUDGEMENT_BY_KEY, "f", "fault", "u", "undo", "q", "quit", ""}
_PROMPT = "[r]ight, [w]rong, [n]ot sure, [f]ault is in this code, [o]pen, [u]ndo, [q]uit?"

_skip_option = click.option(
    "--skip", type=Number(0), default=0, metavar="N", help="Leave out the first N."
)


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
    type=click.Choice(Judgement, case_sensitive=False),
    required=False,
    help="Without it, a terminal asks in turn.",
)
@click.option("--call", type=int, metavar="N", help="Of this call, out of turn. See calls.")
@json_option
def answer(id_: str, verdict: Judgement | None, call: int | None, as_json: bool) -> None:
    """Say whether the call in the open question did the right thing, for its arguments."""
    if verdict:
        apply_and_print(id_, commands.AnswerQuestion(verdict, call), as_json)
    elif call is None and sys.stdin.isatty():
        printing.print_exploration(_ask_in_turn(open_newest(id_)), as_json)
    else:
        raise UserError("Give the answer: right, wrong or unsure.")


@click.command()
@id_argument
@click.option("--beneath", type=int, metavar="N", help="By default, the lowest wrong call.")
@_skip_option
@json_option
def calls(id_: str, beneath: int | None, skip: int, as_json: bool) -> None:
    """List a recorded call with the calls above it and the calls that it made."""
    explorer = open_newest(id_)
    debug_session = require_session(explorer.cig, explorer.load)
    tree = debug_session.tree
    opened = debug_session.opened if beneath is None else checked_call(debug_session, beneath)
    path = [] if opened is None else [opened, *tree.callers(opened)][::-1]
    callees = list(tree.callees(opened))[skip:]
    if as_json:
        return output.print_json(CallsDocument([call_document(tree, at) for at in callees]))
    printing.print_calls(explorer.exploration.id, debug_session, path, callees[:CALLS_LISTED])
    if more := len(callees[CALLS_LISTED:]):
        output.warn(f"There are {more:,} more. Add --skip {skip + CALLS_LISTED}.")
    return None


@click.command()
@id_argument
@click.argument("call", type=int, help="Its number, as a question or calls gives it.")
@click.argument("path", default="", help="Such as returned, or \"box.meta['size']\".")
@_skip_option
@json_option
def value(id_: str, call: int, path: str, skip: int, as_json: bool) -> None:
    """Show a recorded call's outputs and inputs, or open one part of them."""
    explorer = open_newest(id_)
    debug_session = require_session(explorer.cig, explorer.load)
    tree, at = debug_session.tree, checked_call(debug_session, call)
    if skip and not path:
        raise click.UsageError("--skip needs a PATH")
    if as_json:
        document = path_document(tree.run, at, path, skip) if path else call_document(tree, at)
        return output.print_json(document)
    printer = ValuePrinter(output.terminal(), explorer.exploration.id, tree.run, at)
    view = view_path(tree.run, at, path) if path else None
    if view and is_text(view.sides[0]):
        check_skip(view, skip, max(it.text.count("\n") + 1 for it in view.sides), "line")
    elif view:
        check_skip(view, skip, max(len(it.rows) for it in view.sides), "part")
    printing.print_call_heading(printer.console, debug_session, at)
    if view:
        printer.print_path(view, skip)
    else:
        printer.print_call()
    return None


def _ask_in_turn(explorer: Explorer) -> Explorer:
    console = output.terminal(stderr=True)
    first_step_of: dict[int, int] = {}  # one key may make two steps, which are undone together
    while (
        call := (debug_session := require_session(explorer.cig, explorer.load)).question
    ) is not None:
        printing.print_question(console, explorer, is_asking=True)
        run = debug_session.tree.run
        key = _read_key(ValuePrinter(console, explorer.exploration.id, run, call, is_asking=True))
        if key in ("q", "quit"):
            break
        if key in _JUDGEMENT_BY_KEY:
            explorer = explorer.at_tip().apply(
                commands.AnswerQuestion(_JUDGEMENT_BY_KEY[key], call)
            )
        elif key in ("f", "fault") and (vertex := run.vertex_of(call)):
            answered = explorer.at_tip().apply(commands.AnswerQuestion(Judgement.WRONG, call))
            explorer = answered.apply(commands.Confirm(vertex.id))
            first_step_of[explorer.line[-1].number] = answered.line[-1].number
        elif key in ("u", "undo") and (last := last_done_in_questions(explorer.at_tip().line)):
            undo = commands.Undo(first_step_of.get(last.number, last.number))
            explorer = explorer.at_tip().apply(undo)
            console.print(f"You {explorer.line[-1].summary}")
    return explorer


def _read_key(printer: ValuePrinter) -> str:
    """Opens each path that is typed, until a key is. A name such as `n` needs `open` first."""
    opened, next_page = None, 0
    while True:
        printer.console.print(f"{_PROMPT}\n> ", end="", soft_wrap=True)
        typed = (sys.stdin.readline() or "q").strip()
        if typed.lower() in _KEYS:
            return typed.lower()
        word, _, rest = typed.partition(" ")
        path = rest.strip() if word.lower() in ("o", "open") else typed
        try:
            if opened and next_page and typed == "more":
                next_page = printer.print_path(opened, next_page)
            elif path:
                start = opened.path if opened and path.startswith((".", "[")) else ""
                opened = view_path(printer.run, printer.call, start + path)
                next_page = printer.print_path(opened)
            else:
                printer.console.print("Type a path, such as returned, or open and then the path.")
        except UserError as error:
            output.warn(str(error))
