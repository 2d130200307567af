"""The commands that build and print a repository's code graph."""

import io

import click

from core.exploration.steps import Snapshot
from core.rdfs import export as formats
from core.rdfs.graph import Rdfs
from core.text import counted
from graphlocator.cli import output
from graphlocator.cli.arguments import (
    json_option,
    rev_option,
    source_argument,
)
from service.json_output import (
    index_document,
)
from service.workspace import Workspace


@click.command()
@source_argument
@rev_option
@json_option
def index(source: str, rev: str | None, as_json: bool) -> None:
    """Build the code graph, so that later commands find it ready."""
    with output.progress_bar() as progress:
        snapshot, rdfs = Workspace().repositories.open(source, progress, rev)
    _print_index(snapshot, rdfs, as_json)


@click.command()
@source_argument
@rev_option
@click.option(
    "--format", "format_", type=click.Choice(["json", "graphml"]), default="json", show_default=True
)
def graph(source: str, rev: str | None, format_: str) -> None:
    """Print the code graph."""
    with output.progress_bar() as progress:
        _, rdfs = Workspace().repositories.open(source, progress, rev)
    if format_ == "json":
        output.print_json(formats.as_json(rdfs))
    else:
        formats.write_graphml(rdfs, written := io.BytesIO())
        output.write(written.getvalue().decode(), None)


def _print_index(snapshot: Snapshot, rdfs: Rdfs, as_json: bool) -> None:
    if as_json:
        return output.print_json(index_document(snapshot, rdfs))
    edges = counted(len(rdfs.edge_table.sources), "edge")
    place = snapshot.source + (f" at {snapshot.rev[:12]}" if snapshot.rev else "")
    lines = [f"{place}: {counted(rdfs.file_count, 'file')}, {len(rdfs):,} vertices, {edges}."]
    lines += [f"  {problem.path}: {problem.reason}" for problem in rdfs.catalogue.problems]
    return output.terminal().print("\n".join(lines), soft_wrap=True)
