"""The `eval` command. It imports what it needs when it runs, so that the others start quickly."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.errors import UserError
from core.reasoners.llm.settings import ModelSettings
from core.reasoners.spending import Limits
from graphlocator.cli import arguments, output
from graphlocator.cli.arguments import (
    ApiBase,
    Budget,
    Json,
    Model,
    Paper,
    ReasonerOption,
    Steps,
    TokenBudget,
    Window,
    choose_reasoner,
)
from graphlocator.cli.printing import print_results
from service.workspace import Workspace

if TYPE_CHECKING:
    from service.evaluation.results import Outcome
    from service.evaluation.worker_pools import Pool


def evaluate(
    dataset: Annotated[
        Path, typer.Argument(metavar="DATASET", help="JSON Lines, JSON, CSV or Parquet.")
    ],
    files: Annotated[
        list[Path] | None,
        typer.Option(
            "--output", metavar="FILE", help="Save the results as .json or .csv. May be repeated."
        ),
    ] = None,
    clones: Annotated[
        str, typer.Option(metavar="FOLDER", help="Clones to use in place of the network.")
    ] = "",
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Local processes. By default one a core, up to 4."),
    ] = None,
    scheduler: Annotated[
        str, typer.Option(metavar="ADDRESS", help="EvaluationRun on a Dask cluster.")
    ] = "",
    fresh: Annotated[
        bool, typer.Option("--fresh", help="EvaluationRun finished rows again.")
    ] = False,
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
    """Measure localization on issues whose fixes are known."""
    from service.evaluation import results as written
    from service.evaluation.datasets import clones_folder, read_dataset
    from service.evaluation.results import as_csv
    from service.evaluation.runs import EvaluationRun
    from service.evaluation.store import Evaluations

    for file in files or []:
        _check_output(file, dataset)
    if scheduler and workers:
        raise UserError("A cluster has workers of its own. Drop --workers or --scheduler.")
    read = read_dataset(arguments.read_file(dataset), dataset.name, dataset.expanduser().parent)
    choice = choose_reasoner(reasoner, ModelSettings(model, api_base, window), paper)
    workspace = Workspace()
    run = EvaluationRun(
        workspace, read, replace(choice, limits=Limits(steps, budget, token_budget))
    )
    # On a cluster the folder is the workers', and need not be here.
    folder = (clones or None) if scheduler else clones_folder(clones)
    pool = _pool(workspace, workers, scheduler)
    if fresh:
        run.start_over()
    elif earlier := run.earlier():
        output.warn(
            f"Resuming, with {len(earlier):,} of {len(read.rows):,} done. --fresh starts over."
        )

    def tell(done: int, outcome: "Outcome") -> None:
        if not sys.stderr.isatty():  # where there is no bar
            output.warn(f"{done}/{len(read.rows)} {outcome.id}{' failed' * bool(outcome.error)}")

    with output.progress_bar() as progress:
        results = run.finish(pool, folder, progress, tell)
    if as_json:
        output.write(written.as_json(results).decode(), None, is_json=True)
    else:
        print_results(results)
    for file in files or []:
        is_csv = file.suffix.lower() == ".csv"
        content = as_csv(results) if is_csv else Evaluations(workspace).export(results)
        output.write(content.decode(), file)
    if len(results.failed) == results.issues:
        raise UserError(f"Every row failed. In {results.rows[0].id}: {results.rows[0].error}")


def _check_output(file: Path, dataset: Path) -> None:
    """Before the run, which may take hours."""
    target = file.expanduser().resolve()
    if file.suffix.lower() not in (".json", ".csv"):
        raise UserError(f"The name {file} does not tell a format. End it in .json or .csv.")
    if target == dataset.expanduser().resolve():
        raise UserError(f"{file} is the dataset. Give the results another name.")
    if not target.parent.is_dir():
        raise UserError(f"There is no folder {target.parent}. Make it, or choose another place.")


def _pool(workspace: Workspace, workers: int | None, scheduler: str) -> "Pool":
    from graphlocator.dask_worker import attempt_encoded
    from service.evaluation.worker_pools import DaskPool, ProcessPool

    return (
        DaskPool(scheduler, attempt_encoded) if scheduler else ProcessPool(workspace.home, workers)
    )
