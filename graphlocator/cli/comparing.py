"""The commands about the code's past."""

from collections.abc import Callable
from typing import Annotated

import typer

from core.exploration import commands
from core.rdfs.search import vertex_named
from graphlocator.cli import edits, output, printing
from graphlocator.cli.arguments import Id, Json

GOOD_HELP = "The last version that worked: a commit, a tag, or a release of a pypi: source."


def good(
    id_: Id,
    rev: Annotated[str, typer.Argument(help=GOOD_HELP, metavar="REV")],
    as_json: Json = False,
) -> None:
    """Name the last version that worked. The code that has changed since then rises."""
    edits.apply_and_print(id_, commands.SetGoodVersion(rev), as_json)


def changes(id_: Id, name: edits.Code, as_json: Json = False) -> None:
    """Print the last commits of some code, and how it differs from the good version."""
    from service.exploring.good_version import last_commits
    from service.exploring.json_output import ChangesDocument, CommitDocument

    explorer = edits.open_newest(id_)
    with output.progress_bar() as progress:
        vertex = explorer.cig.vertices.get(name) or vertex_named(explorer.rdfs(progress), name)
    change = explorer.loaded_evidence.changes and explorer.loaded_evidence.changes.by_vertex.get(
        vertex.id
    )
    commits = [
        CommitDocument(it.id, it.date, it.subject) if it.id else CommitDocument(None, None, None)
        for it in last_commits(explorer, vertex)
    ]
    printing.print_changes(
        ChangesDocument(vertex.id, commits, change.diff if change else []), as_json
    )


COMMANDS: dict[str, Callable[..., None]] = {"good": good, "changes": changes}
