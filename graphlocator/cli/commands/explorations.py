"""The commands that start, continue, show, export and import an exploration."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from core.cig.authors import OFFLINE
from core.cig.iteration import Reasoner
from core.errors import UserError
from core.exploration import commands
from core.exploration.steps import stop_at
from core.reasoners.llm.settings import ModelSettings
from core.reasoners.spending import Limits
from core.redaction import describe_masking
from core.shell import shell_command
from graphlocator.cli import news, output, printing
from graphlocator.cli.arguments import (
    GOOD_HELP,
    choose_reasoner,
    id_argument,
    json_option,
    limit_options,
    normalise_id,
    read_export,
    read_issue,
    read_run,
    reasoner_options,
    rev_option,
    source_argument,
)
from graphlocator.cli.commands.edits import warn_of_forks
from graphlocator.cli.commands.script import print_offer
from graphlocator.cli.opening import open_newest
from service import exports
from service.exploring.explorer import Explorer, start
from service.exploring.good_version import version_to_offer
from service.exploring.runs import data_notice
from service.exports.archive import import_json
from service.repositories.snapshots import SnapshotGoneError
from service.workspace import Workspace


@click.command()
@source_argument
@click.option(
    "--issue", required=True, metavar="FILE|URL|-", help="A file, a GitHub issue, or - for stdin."
)
@rev_option
@click.option("--comments", is_flag=True, help="Of a GitHub issue, too.")
@click.option(
    "--run",
    type=Path,
    multiple=True,
    metavar="FILE",
    help="A recording or a coverage file of a failing run.",
)
@click.option(
    "--passing", type=Path, multiple=True, metavar="FILE", help="The same, of a run that works."
)
@click.option("--good", metavar="REV", help=GOOD_HELP)
@limit_options
@reasoner_options
@json_option
def locate(
    source: str,
    issue: str,
    rev: str | None,
    comments: bool,
    run: tuple[Path, ...],
    passing: tuple[Path, ...],
    good: str | None,
    steps: int,
    budget: float,
    token_budget: int,
    reasoner: str | None,
    model: str,
    api_base: str,
    window: int | None,
    paper: bool,
    as_json: bool,
) -> None:
    """Explore an issue, save the exploration and print the locations."""
    text = read_issue(issue, with_comments=comments)
    evidence: list[commands.AddEvidence] = [read_run(it, passing=False) for it in run]
    evidence += [read_run(file, passing=True) for file in passing]
    evidence += [] if good is None else [commands.SetGoodVersion(good)]
    settings = ModelSettings(model, api_base, window)
    chosen = choose_reasoner(reasoner, settings, paper).reasoner()
    with output.progress_bar() as progress:
        explorer = start(Workspace(), source, text, progress, rev, evidence)
        if masking := describe_masking(explorer.exploration.issue):
            output.warn(masking)
        _warn_of_data_sent(explorer, chosen, settings)
        with _advise_resuming_on_error(explorer, settings, paper):
            limits = Limits(steps, budget, token_budget)
            for reached, reason in explorer.run(limits, chosen, progress):
                explorer = reached
                # Other stops are part of the printed result. With --json, reaching --steps is
                # expected and needs no warning.
                is_limit = reason and reached.step and not stop_at(reached.step)
                if is_limit and (explorer.iterations < steps or not as_json):
                    output.warn(f"The run stopped at {reason}.")
    printing.warn_of_unread(explorer)
    if version := version_to_offer(explorer):
        output.warn(
            f"The report says that {version} worked. "
            f"`graphlocator good {explorer.exploration.id} {version}` raises what changed since."
        )
    news.print_start(explorer, as_json)
    if not as_json:
        print_offer(explorer)


@click.command()
@id_argument
@json_option
def show(id_: str, as_json: bool) -> None:
    """Print an exploration at its newest step."""
    explorer = open_newest(id_)
    printing.print_exploration(explorer, as_json)
    printing.warn_of_edits(explorer)


@click.command()
@id_argument
@click.option("--source", metavar="SOURCE", help="Go on with the code that is here now.")
@click.option("--expand", metavar="SUB_ISSUE", callback=normalise_id, help="This one, out of turn.")
@click.option("--search", is_flag=True, help="Search for symptoms again.")
@reasoner_options
@json_option
def step(
    id_: str,
    source: str | None,
    expand: str | None,
    search: bool,
    reasoner: str | None,
    model: str,
    api_base: str,
    window: int | None,
    paper: bool,
    as_json: bool,
) -> None:
    """Expand the sub-issue with the highest influence."""
    if search and expand:
        raise UserError("A step either searches or expands. Drop --search or --expand.")
    first = explorer = open_newest(id_)
    chosen = choose_reasoner(reasoner, ModelSettings(model, api_base, window), paper).reasoner()
    _warn_of_data_sent(explorer, chosen, ModelSettings(model, api_base, window))
    with output.progress_bar() as progress:
        if source:
            explorer = first.apply(commands.ChangeSource(source), progress=progress)
            if explorer.step and explorer is not first:
                output.warn(f"Step {explorer.number} {explorer.step.change.summary}")
        asked = commands.Search() if search else commands.Expand(expand) if expand else None
        try:
            if command := asked or explorer.next_command:
                explorer = explorer.apply(command, chosen, progress)
            else:
                output.warn("The queue is empty, so there is nothing to expand.")
        except SnapshotGoneError as error:
            raise UserError(f"{error} Add --source with the place where it is now.") from error
    warn_of_forks(first, explorer)
    news.print_news(first, explorer, as_json)
    printing.warn_of_edits(explorer)


@click.command()
@id_argument
@click.option(
    "--format", "format_", type=click.Choice(exports.Format, case_sensitive=False), required=True
)
@click.option("--output", "file", type=Path, metavar="FILE", help="By default, stdout.")
def export(id_: str, format_: exports.Format, file: Path | None) -> None:
    """Write an exploration out, to share it or to import it elsewhere."""
    explorer = open_newest(id_)
    if notice := exports.notice(explorer, format_):
        output.warn(notice)
    output.write(exports.parts(explorer, format_), file, is_json=format_.is_json)


@click.command()
@click.argument("file", type=Path)
@json_option
def import_(file: Path, as_json: bool) -> None:
    """Save an exported JSON file as a new exploration."""
    printing.print_exploration(import_json(Workspace(), read_export(file), str(file)), as_json)


def _warn_of_data_sent(explorer: Explorer, reasoner: Reasoner, settings: ModelSettings) -> None:
    if reasoner.name != OFFLINE and (notice := data_notice(explorer, f"to {settings.destination}")):
        output.warn(notice)


@contextmanager
def _advise_resuming_on_error(
    explorer: Explorer, settings: ModelSettings, paper: bool
) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        id_ = explorer.exploration.id
        flags = {
            "--model": settings.model,
            "--api-base": settings.api_base,
            "--window": settings.window,
        }
        given = (word for flag, value in flags.items() if value for word in (flag, str(value)))
        command = shell_command(
            ["graphlocator", "step", id_, *given, *(["--paper"] if paper else [])]
        )
        raise UserError(f"{error} Exploration {id_} is saved; `{command}` goes on.") from error
