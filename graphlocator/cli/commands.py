"""The commands. Each imports what it needs when it runs, so that the others start quickly."""

import io
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.cig.authors import OFFLINE
from core.cig.iteration import Reasoner
from core.errors import UserError
from core.exploration import commands
from core.exploration.steps import stop_at
from core.rdfs import export as formats
from core.reasoners.llm.settings import ModelSettings
from core.reasoners.spending import Limits
from graphlocator.cli import arguments, comparing, edits, output, printing, questioning
from graphlocator.cli.arguments import (
    ApiBase,
    Budget,
    Id,
    Json,
    Model,
    Paper,
    ReasonerOption,
    Steps,
    TokenBudget,
    Window,
    choose_reasoner,
    normalise_id,
)
from graphlocator.cli.evaluating import evaluate
from graphlocator.cli.server import serve
from graphlocator.cli.tracing import trace
from service import exports
from service.exploring import history
from service.json_output import ListedDocument
from service.repositories.snapshots import SnapshotGoneError
from service.workspace import Workspace

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer

app = typer.Typer(
    help="Step from an issue's symptom to the code that must change. Without a command, it serves.",
    add_completion=False,
    epilog="--version prints the version, and COMMAND --help the flags of a command.",
    rich_markup_mode=None,  # the boxed help shows a switch as if it took a value
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Source = Annotated[str, typer.Argument(help=arguments.SOURCE_HELP, metavar="SOURCE")]
Rev = Annotated[
    str | None,
    typer.Option(metavar="R", help="A git branch, tag or commit. Nothing is checked out."),
]


class GraphFormat(StrEnum):
    JSON = "json"
    GRAPHML = "graphml"


app.command()(serve)


@app.command()
def index(source: Source, rev: Rev = None, as_json: Json = False) -> None:
    """Build the code graph, so that later commands find it ready."""
    with output.progress_bar() as progress:
        snapshot, rdfs = Workspace().repositories.open(source, progress, rev)
    printing.print_index(snapshot, rdfs, as_json)


@app.command()
def graph(
    source: Source,
    rev: Rev = None,
    format_: Annotated[GraphFormat, typer.Option("--format")] = GraphFormat.JSON,
) -> None:
    """Print the code graph."""
    with output.progress_bar() as progress:
        _, rdfs = Workspace().repositories.open(source, progress, rev)
    if format_ is GraphFormat.JSON:
        output.print_json(formats.as_json(rdfs))
    else:
        formats.write_graphml(rdfs, written := io.BytesIO())
        output.write(written.getvalue().decode(), None)


@app.command()
def locate(
    source: Source,
    issue: Annotated[
        str, typer.Option(metavar="FILE|URL|-", help="A file, a GitHub issue, or - for stdin.")
    ],
    rev: Rev = None,
    comments: Annotated[bool, typer.Option("--comments", help="Of a GitHub issue, too.")] = False,
    run: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A recording or a coverage file of a failing run."),
    ] = None,
    passing: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="The same, of a run that works.")
    ] = None,
    good: Annotated[str | None, typer.Option(metavar="REV", help=comparing.GOOD_HELP)] = None,
    steps: Steps = Limits.iterations,
    reasoner: ReasonerOption = None,
    model: Model = "",
    api_base: ApiBase = "",
    window: Window = None,
    paper: Paper = False,
    budget: Budget = Limits.dollars,
    token_budget: TokenBudget = Limits.tokens,
    as_json: Json = False,
) -> None:
    """Explore an issue, save the exploration and print the locations."""
    from service.exploring.explorer import start
    from service.exploring.good_version import version_to_offer

    text = arguments.read_issue(issue, with_comments=comments)
    evidence: list[commands.AddEvidence] = [
        arguments.read_run(it, passing=False) for it in run or ()
    ]
    evidence += [arguments.read_run(file, passing=True) for file in passing or ()]
    evidence += [] if good is None else [commands.SetGoodVersion(good)]
    settings = ModelSettings(model, api_base, window)
    by = choose_reasoner(reasoner, settings, paper).reasoner()
    with output.progress_bar() as progress:
        explorer = start(Workspace(), source, text, progress, rev, evidence)
        _tell_of_data(explorer, by, settings)
        with _resumable(explorer, settings, paper):
            limits = Limits(steps, budget, token_budget)
            for reached, reason in explorer.run(limits, by, progress):
                explorer = reached
                # What is printed tells of any other stop, and a program knows its own --steps.
                is_limit = reason and reached.step and not stop_at(reached.step)
                if is_limit and (explorer.iterations < steps or not as_json):
                    output.warn(f"The run stopped at {reason}.")
    printing.warn_of_unread(explorer)
    if version := version_to_offer(explorer):
        output.warn(
            f"The report says that {version} worked. "
            f"`graphlocator good {explorer.exploration.id} {version}` raises what changed since."
        )
    printing.print_exploration(explorer, as_json)


@app.command()
def show(id_: Id, as_json: Json = False) -> None:
    """Print an exploration at its newest step."""
    explorer = edits.open_newest(id_)
    printing.print_exploration(explorer, as_json)
    printing.warn_of_edits(explorer)


@app.command()
def step(
    id_: Id,
    source: Annotated[
        str | None, typer.Option(help="Go on with the code that is here now.", metavar="SOURCE")
    ] = None,
    expand: Annotated[
        str | None,
        typer.Option(metavar="SUB_ISSUE", help="This one, out of turn.", callback=normalise_id),
    ] = None,
    search: Annotated[bool, typer.Option("--search", help="Search for symptoms again.")] = False,
    reasoner: ReasonerOption = None,
    model: Model = "",
    api_base: ApiBase = "",
    window: Window = None,
    paper: Paper = False,
    as_json: Json = False,
) -> None:
    """Expand the sub-issue with the highest influence."""
    if search and expand:
        raise UserError("A step either searches or expands. Drop --search or --expand.")
    first = explorer = edits.open_newest(id_)
    by = choose_reasoner(reasoner, ModelSettings(model, api_base, window), paper).reasoner()
    _tell_of_data(explorer, by, ModelSettings(model, api_base, window))
    with output.progress_bar() as progress:
        if source:
            explorer = first.apply(commands.ChangeSource(source), progress=progress)
            if explorer.step and explorer is not first:
                output.warn(f"Step {explorer.number} {explorer.step.change.summary}")
        asked = commands.Search() if search else commands.Expand(expand) if expand else None
        try:
            if command := asked or explorer.next_command:
                explorer = explorer.apply(command, by, progress)
            else:
                output.warn("The queue is empty, so there is nothing to expand.")
        except SnapshotGoneError as error:
            raise UserError(f"{error} Add --source with the place where it is now.") from error
    edits.warn_of_forks(first, explorer)
    printing.print_exploration(explorer, as_json)
    printing.warn_of_edits(explorer)


for name, command in (edits.COMMANDS | questioning.COMMANDS | comparing.COMMANDS).items():
    app.command(name)(command)


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the saved explorations, the latest first."""
    found = history.overviews(workspace := Workspace())
    damaged = history.damaged_ids(workspace, found)
    listed = [
        ListedDocument(
            it.exploration.id, it.exploration.title, it.source, it.exploration.id in damaged
        )
        for it in found
    ]
    printing.print_list(listed, as_json)


@app.command()
def export(
    id_: Id,
    format_: Annotated[exports.Format, typer.Option("--format")],
    file: Annotated[
        Path | None, typer.Option("--output", metavar="FILE", help="By default, stdout.")
    ] = None,
) -> None:
    """Write an exploration out, to share it or to import it elsewhere."""
    explorer = edits.open_newest(id_)
    if notice := exports.notice(explorer, format_):
        output.warn(notice)
    output.write(exports.parts(explorer, format_), file, is_json=format_.is_json)


@app.command("import")
def import_(file: Annotated[Path, typer.Argument(metavar="FILE")], as_json: Json = False) -> None:
    """Save an exported JSON file as a new exploration."""
    from service.exports.archive import import_json

    printing.print_exploration(
        import_json(Workspace(), arguments.read_export(file), str(file)), as_json
    )


app.command("eval")(evaluate)
app.command()(trace)


@app.command()
def mcp(
    folder: Annotated[
        str, typer.Argument(help="The repository. By default, this folder.", metavar="FOLDER")
    ] = ".",
) -> None:
    """Serve a repository to a coding agent, over standard input and output."""
    from graphlocator.mcp.starting import serve_folder

    serve_folder(folder)


@app.command()
def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Explorations are kept.")] = False,
    as_json: Json = False,
) -> None:
    """Print the room that the caches take, or clear them."""
    from service.repositories import snapshots

    workspace = Workspace()
    before = after = snapshots.cache_sizes(workspace.repositories)
    if clear:
        with output.progress_bar() as progress:
            snapshots.clear_caches(workspace.repositories, progress)
        after = snapshots.cache_sizes(workspace.repositories)
    freed = max(0, sum(before.values()) - sum(after.values()))
    printing.print_cache(workspace.home, after, freed, as_json)


def _tell_of_data(explorer: "Explorer", by: Reasoner, settings: ModelSettings) -> None:
    from service.exploring.runs import data_notice

    if by.name != OFFLINE and (notice := data_notice(explorer, f"to {settings.destination}")):
        output.warn(notice)


@contextmanager
def _resumable(explorer: "Explorer", settings: ModelSettings, paper: bool) -> Iterator[None]:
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
        command = shlex.join(["graphlocator", "step", id_, *given, *["--paper"] * paper])
        raise UserError(f"{error} Exploration {id_} is saved; `{command}` goes on.") from error
