"""The commands that edit an exploration, each at its newest step."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from core.cig.graph import ROOT, Role
from core.exploration import commands
from core.exploration.branches import forks_since
from core.exploration.commands import USUAL_PSI, Command
from graphlocator.cli import output, printing
from graphlocator.cli.arguments import Id, Json, normalise_id
from service.workspace import Workspace

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer


def _id(metavar: str, help_: str) -> object:
    return typer.Argument(help=help_, metavar=metavar, callback=normalise_id)


SubIssue = Annotated[str, _id("SUB_ISSUE", "Such as S2.")]
Cause = Annotated[str, _id("CAUSE", "A sub-issue, such as S2.")]
Effect = Annotated[str, _id("EFFECT", "A sub-issue, or I for the issue.")]
Code = Annotated[str, typer.Argument(help="An id, or a name such as Cart.total.", metavar="VERTEX")]
Text = Annotated[str, typer.Argument(metavar="TEXT")]
RoleOption = Annotated[Role, typer.Option(help="It must change, or is only on the way.")]
Psi = Annotated[float, typer.Option(metavar="PSI", help="The edge's weight, from 0 to 1.")]


def prune(id_: Id, sub_issue: SubIssue, as_json: Json = False) -> None:
    """Rule out a sub-issue, and whatever only it leads to."""
    apply_and_print(id_, commands.Prune(sub_issue), as_json)


def restore(id_: Id, sub_issue: SubIssue, as_json: Json = False) -> None:
    """Undo a prune."""
    apply_and_print(id_, commands.Restore(sub_issue), as_json)


def confirm(
    id_: Id,
    vertex: Code,
    lines: Annotated[
        str | None,
        typer.Option(metavar="N,N-M", help="The faulty lines of its file, for the note to quote."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Say that this code must change."""
    marked = () if lines is None else _in_file(id_, vertex, _numbers(lines))
    apply_and_print(id_, commands.Confirm(vertex, marked), as_json)


def _numbers(typed: str) -> list[int]:
    numbers: list[int] = []
    for part in typed.split(","):
        found = re.fullmatch(r"\s*(\d{1,6})(?:-(\d{1,6}))?\s*", part)
        if not found or not (lines := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise typer.BadParameter("Give line numbers, such as 12,15-17.", param_hint="--lines")
        numbers += lines
    return numbers


def _in_file(id_: str, name: str, lines: list[int]) -> tuple[int, ...]:
    """In a notebook, people count lines from the top of the definition's cell."""
    from core.rdfs.search import vertex_among, vertex_named
    from service.exploring.stored_code import cells_for

    here = open_newest(id_)
    vertex = vertex_among(here.cig.vertices.values(), name) or vertex_named(here.rdfs(), name)
    first = vertex.span[0]
    return tuple(line + first - cells_for(here, vertex).line(first) for line in lines)


def not_here(id_: Id, vertex: Code, as_json: Json = False) -> None:
    """Say that this code is fine. Its causes stay."""
    apply_and_print(id_, commands.NotHere(vertex), as_json)


def hint(
    id_: Id,
    text: Text,
    replace: Annotated[
        str | None, typer.Option(metavar="HINT", help="Such as H1.", callback=normalise_id)
    ] = None,
    as_json: Json = False,
) -> None:
    """Say where to look, or where not to."""
    apply_and_print(id_, commands.GiveHint(text, replace), as_json)


def turn(
    id_: Id,
    hint: Annotated[str, _id("HINT", "Such as H1.")],
    clause: Annotated[int | None, typer.Option(metavar="N", help="Only this one, from 1.")] = None,
    as_json: Json = False,
) -> None:
    """Turn round a hint that was read as "for" and meant "against", or the reverse."""
    apply_and_print(id_, commands.TurnHint(hint, clause), as_json)


def withdraw(
    id_: Id,
    evidence: Annotated[str, _id("EVIDENCE", "Such as H1, R1, G1 or A3.")],
    as_json: Json = False,
) -> None:
    """Take back a hint, a run, the good version or an answer."""
    apply_and_print(id_, commands.Withdraw(evidence), as_json)


def add(
    id_: Id,
    vertex: Code,
    text: Annotated[
        str, typer.Option(metavar="T", help="What goes wrong there, in one sentence.")
    ] = "",
    effect: Annotated[
        str, typer.Option(metavar="SUB_ISSUE|I", help="What it causes.", callback=normalise_id)
    ] = ROOT,
    role: RoleOption = Role.CHANGE,
    psi: Psi = USUAL_PSI,
    as_json: Json = False,
) -> None:
    """Add a sub-issue on some code."""
    apply_and_print(id_, commands.Add(vertex, text, effect, role, psi), as_json)


def reword(id_: Id, sub_issue: SubIssue, text: Text, as_json: Json = False) -> None:
    """Give a sub-issue your own words."""
    apply_and_print(id_, commands.Reword(sub_issue, text), as_json)


def link(
    id_: Id, cause: Cause, effect: Effect, psi: Psi = USUAL_PSI, as_json: Json = False
) -> None:
    """Add an edge."""
    apply_and_print(id_, commands.Link(cause, effect, psi), as_json)


def unlink(id_: Id, cause: Cause, effect: Effect, as_json: Json = False) -> None:
    """Remove an edge."""
    apply_and_print(id_, commands.Unlink(cause, effect), as_json)


def reweigh(
    id_: Id,
    cause: Cause,
    effect: Effect,
    psi: Annotated[float, typer.Argument(metavar="PSI", help="From 0 to 1.")],
    as_json: Json = False,
) -> None:
    """Change an edge's weight."""
    apply_and_print(id_, commands.Reweigh(cause, effect, psi), as_json)


def map_(
    id_: Id,
    sub_issue: SubIssue,
    vertex: Code,
    role: RoleOption = Role.CHANGE,
    as_json: Json = False,
) -> None:
    """Give a sub-issue more code."""
    apply_and_print(id_, commands.Map(sub_issue, vertex, role), as_json)


def unmap(id_: Id, sub_issue: SubIssue, vertex: Code, as_json: Json = False) -> None:
    """Take code off a sub-issue."""
    apply_and_print(id_, commands.Unmap(sub_issue, vertex), as_json)


def merge(
    id_: Id,
    duplicate: Annotated[str, _id("DUPLICATE", "The sub-issue that goes.")],
    into: Annotated[str, _id("INTO", "The one that gains its code and edges.")],
    as_json: Json = False,
) -> None:
    """Merge two sub-issues that say the same."""
    apply_and_print(id_, commands.MergeDuplicate(duplicate, into), as_json)


def note(id_: Id, text: Text, as_json: Json = False) -> None:
    """Say why the newest step was made."""
    apply_and_print(id_, commands.Note(text), as_json)


COMMANDS: dict[str, Callable[..., None]] = {
    command.__name__.strip("_").replace("_", "-"): command
    for group in (
        (prune, restore, confirm, not_here, hint, turn, withdraw),
        (add, reword, link, unlink, reweigh, map_, unmap, merge, note),
    )
    for command in group
}


def open_newest(id_: str) -> "Explorer":
    from service.exploring.explorer import resume

    return resume(Workspace(), id_)


def apply_and_print(id_: str, command: Command, as_json: bool) -> None:
    with output.progress_bar() as progress:
        here = open_newest(id_)
        reached = here.apply(command, progress=progress)
    warn_of_forks(here, reached)
    asks_on = (
        isinstance(command, commands.AnswerQuestion)
        and reached.debug_session
        and reached.debug_session.question
    )
    printing.print_exploration(reached, as_json, is_brief=bool(asks_on))


def warn_of_forks(before: "Explorer", after: "Explorer") -> None:
    for branch in forks_since(after.markers, before.number, after.number):
        output.warn(
            f"Something else added a step after step {branch.first.parent} meanwhile, "
            f"so step {branch.first.number} starts {branch.name}."
        )
