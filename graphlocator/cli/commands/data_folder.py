"""The commands that show what the data folder holds: saved explorations and caches."""

from pathlib import Path

import click

from graphlocator.cli import output
from graphlocator.cli.arguments import (
    json_option,
)
from service.exploring import history
from service.json_output import (
    CacheDocument,
    ListDocument,
    ListedDocument,
    SizesDocument,
)
from service.repositories import snapshots
from service.workspace import Workspace


@click.command()
@json_option
def list_(as_json: bool) -> None:
    """List the saved explorations, the latest first."""
    found = history.overviews(workspace := Workspace())
    damaged = history.damaged_ids(workspace, found)
    listed = [
        ListedDocument(
            it.exploration.id, it.exploration.title, it.source, it.exploration.id in damaged
        )
        for it in found
    ]
    _print_list(listed, as_json)


@click.command()
@click.option("--clear", is_flag=True, help="Explorations are kept.")
@json_option
def cache(clear: bool, as_json: bool) -> None:
    """Print the room that the caches take, or clear them."""
    workspace = Workspace()
    before = after = snapshots.cache_sizes(workspace.repositories)
    if clear:
        with output.progress_bar() as progress:
            snapshots.clear_caches(workspace.repositories, progress)
        after = snapshots.cache_sizes(workspace.repositories)
    freed = max(0, sum(before.values()) - sum(after.values()))
    _print_cache(workspace.home, after, freed, as_json)


def _print_list(listed: list[ListedDocument], as_json: bool) -> None:
    for id_ in (it.id for it in listed if it.damaged):
        output.warn(f"Exploration {id_} is damaged. It opens as far as it can be read.")
    if as_json:
        return output.print_json(ListDocument(listed))
    lines = (
        f"{it.id}  {'[damaged] ' if it.damaged else ''}{it.title}  ({it.source})" for it in listed
    )
    return output.terminal().print("\n".join(lines) or "There are none yet.", soft_wrap=True)


def _print_cache(home: Path, sizes: dict[str, int], freed: int, as_json: bool) -> None:
    if as_json:
        return output.print_json(CacheDocument(str(home), SizesDocument(**sizes), freed))
    lines = [str(home), *(f"  {name:<9}{size / 1e6:>9,.1f} MB" for name, size in sizes.items())]
    lines += [f"Freed {freed / 1e6:,.1f} MB."] if freed else []
    return output.terminal().print("\n".join(lines), soft_wrap=True)
