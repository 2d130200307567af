"""The command that tells what has changed since the good version."""

import click

from core.errors import UserError
from core.rdfs.search import vertex_named
from core.text import counted
from graphlocator.cli import output
from graphlocator.cli.arguments import id_argument, json_option
from graphlocator.cli.opening import open_newest
from service.exploring.explorer import Explorer
from service.exploring.good_version import LAST_FEW, changed_code, last_commits
from service.exploring.json_output import ChangedCodeDocument, ChangesDocument, CommitDocument

MOST_LISTED = 40


@click.command()
@id_argument
@click.argument(
    "name", metavar="[VERTEX]", required=False, help="An id, or a name such as Cart.total."
)
@json_option
def changes(id_: str, name: str | None, as_json: bool) -> None:
    """List the code that changed since the good version, or print one's commits and diff."""
    explorer = open_newest(id_)
    if name is None:
        _print_list(explorer, as_json)
    else:
        _print_changes(_changes_of(explorer, name), as_json)


def _print_list(explorer: Explorer, as_json: bool) -> None:
    id_, changes = explorer.exploration.id, explorer.loaded_evidence.changes
    if changes is None:
        raise UserError(
            f"There is no good version to compare with. Name one with `graphlocator good {id_} "
            "REV`, or name some code to see its last commits."
        )
    changed = changed_code(explorer, changes)
    if as_json:
        return output.print_json(ChangedCodeDocument(changes.good, changed))
    console, room = output.terminal(), MOST_LISTED
    headings = {True: ", and ran", False: ", and did not run", None: ""}
    for ran, heading in headings.items():
        if group := [it.vertex for it in changed if it.ran is ran]:
            console.print(f"Changed since {changes.good}{heading}", style="bold")
        for vertex in group[:room]:
            commits = changes.by_vertex[vertex].commits
            console.print(
                f"  {vertex}  {commits[0].words if commits else ''}".rstrip(), soft_wrap=True
            )
        if more := len(group[room:]):
            console.print(f"  And {counted(more, 'more definition')}, which --json lists.")
        room = max(room - len(group), LAST_FEW)
    if not changed:
        return console.print(f"No code has changed since {changes.good}.")
    return console.print(f"`graphlocator changes {id_} VERTEX` prints a diff.", style="dim")


def _changes_of(explorer: Explorer, name: str) -> ChangesDocument:
    with output.progress_bar() as progress:
        vertex = explorer.cig.vertices.get(name) or vertex_named(explorer.rdfs(progress), name)
    changes = explorer.loaded_evidence.changes
    change = changes.by_vertex.get(vertex.id) if changes else None
    found = last_commits(explorer, vertex)
    commits = [
        CommitDocument(it.id, it.date, it.subject) if it.id else CommitDocument(None, None, None)
        for it in found[:LAST_FEW]
    ]
    return ChangesDocument(vertex.id, commits, change.diff if change else [], len(found) > LAST_FEW)


def _print_changes(changes: ChangesDocument, as_json: bool) -> None:
    if as_json:
        return output.print_json(changes)
    console = output.terminal()
    console.print(changes.vertex, style="bold", soft_wrap=True)
    for it in changes.commits:
        edit = "An edit that was not committed when this code was read."
        console.print(f"{it.id[:8]} {it.date} {it.subject}" if it.id else edit)
    if changes.has_more_commits:
        console.print("And more before these.")
    if not changes.commits:
        console.print(
            "No commit of it is known. That takes git's history. "
            "In a shallow clone, run `git fetch --unshallow`."
        )
    for line in changes.diff:
        console.print(
            line, style={"+": "green", "-": "red", "@": "dim"}.get(line[:1]), soft_wrap=True
        )
    return None
