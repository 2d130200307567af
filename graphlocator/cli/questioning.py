"""The commands about a run: adding one, browsing its calls, and answering its questions."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.errors import UserError
from core.evidence.answers import Judgement
from core.exploration import commands
from core.exploration.branches import last_done_in_questions
from graphlocator.cli import arguments, edits, output, printing
from graphlocator.cli.arguments import Id, Json

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer

CALLS_LISTED = 40
_KEYS = {key: it for it in Judgement for key in (it.value, it.words, it.words[0])}


def add_run(
    id_: Id,
    file: Annotated[Path, typer.Argument(help="A recording or a coverage file.", metavar="FILE")],
    passing: Annotated[bool, typer.Option("--passing", help="It is of a run that works.")] = False,
    as_json: Json = False,
) -> None:
    """Add a run as evidence."""
    edits.apply_and_print(id_, arguments.read_run(file, passing=passing), as_json)


def answer(
    id_: Id,
    verdict: Annotated[
        Judgement | None,
        typer.Argument(help="Without it, a terminal asks in turn.", case_sensitive=False),
    ] = None,
    call: Annotated[
        int | None, typer.Option(metavar="N", help="Of this call, out of turn. See calls.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say whether the call in the open question did the right thing, for its arguments."""
    if verdict:
        edits.apply_and_print(id_, commands.AnswerQuestion(verdict, call), as_json)
    elif call is None and sys.stdin.isatty():
        printing.print_exploration(_ask_in_turn(edits.open_newest(id_)), as_json)
    else:
        raise UserError("Give the answer: right, wrong or unsure.")


def calls(
    id_: Id,
    beneath: Annotated[
        int | None, typer.Option(metavar="N", help="By default, the lowest wrong call.")
    ] = None,
    skip: Annotated[int, typer.Option(metavar="N", min=0, help="Leave out the first N.")] = 0,
    as_json: Json = False,
) -> None:
    """List a recorded call with the calls above it and the calls that it made."""
    from core.debugging.answers import checked_call, require_session
    from service.exploring.json_output import CallsDocument, call_document

    explorer = edits.open_newest(id_)
    debug_session = require_session(explorer.cig, explorer.load)
    tree = debug_session.tree
    opened = debug_session.opened if beneath is None else checked_call(debug_session, beneath)
    path = [] if opened is None else [opened, *tree.callers(opened)][::-1]
    callees = list(tree.callees(opened))[skip:]
    if as_json:
        return output.print_json(CallsDocument([call_document(tree, at) for at in callees]))
    printing.print_calls(debug_session, path, callees[:CALLS_LISTED])
    if more := len(callees[CALLS_LISTED:]):
        output.warn(f"There are {more:,} more. Add --skip {skip + CALLS_LISTED}.")
    return None


def _ask_in_turn(explorer: "Explorer") -> "Explorer":
    from core.debugging.answers import require_session

    console = output.terminal(stderr=True)
    begun_at: dict[int, int] = {}  # one key may make two steps, which are undone together
    while (
        call := (debug_session := require_session(explorer.cig, explorer.load)).question
    ) is not None:
        printing.print_question(console, explorer, with_code=True)
        console.print(
            "[r]ight, [w]rong, [n]ot sure, [f]ault is in this code, [u]ndo, [q]uit? ", end=""
        )
        key = (sys.stdin.readline() or "q").strip().lower()
        if key in ("q", "quit"):
            break
        if key in _KEYS:
            explorer = explorer.at_tip().apply(commands.AnswerQuestion(_KEYS[key], call))
        elif key in ("f", "fault") and (vertex := debug_session.tree.run.vertex_of(call)):
            answered = explorer.at_tip().apply(commands.AnswerQuestion(Judgement.WRONG, call))
            explorer = answered.apply(commands.Confirm(vertex.id))
            begun_at[explorer.line[-1].number] = answered.line[-1].number
        elif key in ("u", "undo") and (last := last_done_in_questions(explorer.at_tip().line)):
            undo = commands.Undo(begun_at.get(last.number, last.number))
            explorer = explorer.at_tip().apply(undo)
            console.print(f"You {explorer.line[-1].summary}")
    return explorer


COMMANDS: dict[str, Callable[..., None]] = {"add-run": add_run, "answer": answer, "calls": calls}
