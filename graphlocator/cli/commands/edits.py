"""The commands that edit an exploration, each at its newest step."""

import click

from core.cig.graph import ROOT, Role
from core.errors import UserError
from core.exploration import commands
from core.exploration.branches import forks_since
from core.exploration.commands import USUAL_PSI, Command
from core.rdfs.search import vertex_among, vertex_named
from graphlocator.cli import news, output, printing
from graphlocator.cli.arguments import (
    GOOD_HELP,
    id_argument,
    json_option,
    normalise_id,
    vertex_argument,
)
from graphlocator.cli.opening import open_newest
from graphlocator.cli.typed_edits import parse_lines, to_file_lines
from service.exploring.explorer import Explorer

_sub_issue_argument = click.argument("sub_issue", callback=normalise_id, help="Such as S2.")
_cause_argument = click.argument("cause", callback=normalise_id, help="A sub-issue, such as S2.")
_effect_argument = click.argument(
    "effect", callback=normalise_id, help="A sub-issue, or I for the issue."
)
_role_option = click.option(
    "--role",
    type=click.Choice(Role, case_sensitive=False),
    default=Role.CHANGE.value,
    show_default=True,
    help="It must change, or is only on the way.",
)
_psi_option = click.option(
    "--psi",
    default=USUAL_PSI,
    show_default=True,
    metavar="PSI",
    help="The edge's weight, from 0 to 1.",
)


@click.command()
@id_argument
@_sub_issue_argument
@json_option
def prune(id_: str, sub_issue: str, as_json: bool) -> None:
    """Rule out a sub-issue, and whatever only it leads to."""
    apply_and_print(id_, commands.Prune(sub_issue), as_json)


@click.command()
@id_argument
@_sub_issue_argument
@json_option
def restore(id_: str, sub_issue: str, as_json: bool) -> None:
    """Undo a prune."""
    apply_and_print(id_, commands.Restore(sub_issue), as_json)


@click.command()
@id_argument
@vertex_argument
@click.option(
    "--lines", metavar="N,N-M", help="The faulty lines of its file, for the note to quote."
)
@json_option
def confirm(id_: str, vertex: str, lines: str | None, as_json: bool) -> None:
    """Say that this code must change."""
    marked = () if lines is None else _marked_lines(id_, vertex, lines)
    apply_and_print(id_, commands.Confirm(vertex, marked), as_json)


@click.command()
@id_argument
@vertex_argument
@json_option
def not_here(id_: str, vertex: str, as_json: bool) -> None:
    """Say that this code is fine. Its causes stay."""
    apply_and_print(id_, commands.NotHere(vertex), as_json)


@click.command()
@id_argument
@click.argument("text")
@click.option("--replace", metavar="HINT", callback=normalise_id, help="Such as H1.")
@json_option
def hint(id_: str, text: str, replace: str | None, as_json: bool) -> None:
    """Say where to look, or where not to."""
    apply_and_print(id_, commands.GiveHint(text, replace), as_json)


@click.command()
@id_argument
@click.argument("hint", callback=normalise_id, help="Such as H1.")
@click.option("--clause", type=int, metavar="N", help="Only this one, from 1.")
@json_option
def turn(id_: str, hint: str, clause: int | None, as_json: bool) -> None:
    """Turn round a hint that was read as "for" and meant "against", or the reverse."""
    apply_and_print(id_, commands.TurnHint(hint, clause), as_json)


@click.command()
@id_argument
@click.argument("rev", help=GOOD_HELP)
@json_option
def good(id_: str, rev: str, as_json: bool) -> None:
    """Name the last version that worked. The code that has changed since then rises."""
    apply_and_print(id_, commands.SetGoodVersion(rev), as_json)


@click.command()
@id_argument
@click.argument("evidence", callback=normalise_id, help="Such as H1, R1, G1 or A3.")
@json_option
def withdraw(id_: str, evidence: str, as_json: bool) -> None:
    """Take back a hint, a run, the good version or an answer."""
    apply_and_print(id_, commands.Withdraw(evidence), as_json)


@click.command()
@id_argument
@vertex_argument
@click.option("--text", default="", metavar="T", help="What goes wrong there, in one sentence.")
@click.option(
    "--effect",
    default=ROOT,
    show_default=True,
    metavar="SUB_ISSUE|I",
    callback=normalise_id,
    help="What it causes.",
)
@_role_option
@_psi_option
@json_option
def add(
    id_: str, vertex: str, text: str, effect: str, role: Role, psi: float, as_json: bool
) -> None:
    """Add a sub-issue on some code."""
    apply_and_print(id_, commands.Add(vertex, text, effect, role, psi), as_json)


@click.command()
@id_argument
@_sub_issue_argument
@click.argument("text")
@json_option
def reword(id_: str, sub_issue: str, text: str, as_json: bool) -> None:
    """Give a sub-issue your own words."""
    apply_and_print(id_, commands.Reword(sub_issue, text), as_json)


@click.command()
@id_argument
@_cause_argument
@_effect_argument
@_psi_option
@json_option
def link(id_: str, cause: str, effect: str, psi: float, as_json: bool) -> None:
    """Add an edge."""
    apply_and_print(id_, commands.Link(cause, effect, psi), as_json)


@click.command()
@id_argument
@_cause_argument
@_effect_argument
@json_option
def unlink(id_: str, cause: str, effect: str, as_json: bool) -> None:
    """Remove an edge."""
    apply_and_print(id_, commands.Unlink(cause, effect), as_json)


@click.command()
@id_argument
@_cause_argument
@_effect_argument
@click.argument("psi", type=float, help="From 0 to 1.")
@json_option
def reweigh(id_: str, cause: str, effect: str, psi: float, as_json: bool) -> None:
    """Change an edge's weight."""
    apply_and_print(id_, commands.Reweigh(cause, effect, psi), as_json)


@click.command()
@id_argument
@_sub_issue_argument
@vertex_argument
@_role_option
@json_option
def map_(id_: str, sub_issue: str, vertex: str, role: Role, as_json: bool) -> None:
    """Give a sub-issue more code."""
    apply_and_print(id_, commands.Map(sub_issue, vertex, role), as_json)


@click.command()
@id_argument
@_sub_issue_argument
@vertex_argument
@json_option
def unmap(id_: str, sub_issue: str, vertex: str, as_json: bool) -> None:
    """Take code off a sub-issue."""
    apply_and_print(id_, commands.Unmap(sub_issue, vertex), as_json)


@click.command()
@id_argument
@click.argument("duplicate", callback=normalise_id, help="The sub-issue that goes.")
@click.argument("into", callback=normalise_id, help="The one that gains its code and edges.")
@json_option
def merge(id_: str, duplicate: str, into: str, as_json: bool) -> None:
    """Merge two sub-issues that say the same."""
    apply_and_print(id_, commands.MergeDuplicate(duplicate, into), as_json)


@click.command()
@id_argument
@click.argument("text")
@json_option
def note(id_: str, text: str, as_json: bool) -> None:
    """Say why the newest step was made."""
    reached = open_newest(id_).apply(commands.Note(text))
    if as_json:
        printing.print_exploration(reached, as_json)
    else:
        output.terminal().print(
            f"Step {reached.number} has {'your' if text.strip() else 'no'} note."
        )


def apply_and_print(id_: str, command: Command, as_json: bool) -> None:
    with output.progress_bar() as progress:
        here = open_newest(id_)
        reached = here.apply(command, progress=progress)
    warn_of_forks(here, reached)
    news.print_news(here, reached, as_json)


def warn_of_forks(before: Explorer, after: Explorer) -> None:
    for branch in forks_since(after.markers, before.number, after.number):
        output.warn(
            f"Something else added a step after step {branch.first.parent} meanwhile, "
            f"so step {branch.first.number} starts {branch.name}."
        )


def _marked_lines(id_: str, name: str, typed: str) -> tuple[int, ...]:
    try:
        lines = parse_lines(typed)
    except UserError as error:
        raise click.BadParameter(str(error), param_hint="--lines") from error
    here = open_newest(id_)
    vertex = vertex_among(here.cig.vertices.values(), name) or vertex_named(here.rdfs(), name)
    return to_file_lines(here, vertex, lines)
