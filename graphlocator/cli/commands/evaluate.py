"""The `eval` command, which measures localization on a dataset."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from core.cig.ranking import LEVEL_NAMES
from core.errors import UserError
from core.evaluation.metrics import CONFIDENCE, METRICS, Estimate
from core.reasoners.llm.settings import ModelSettings
from core.reasoners.spending import Limits
from core.text import counted
from graphlocator.cli import output
from graphlocator.cli.arguments import (
    choose_reasoner,
    json_option,
    limit_options,
    read_file,
    reasoner_options,
)
from graphlocator.cli.numbers import Number
from graphlocator.dask_worker import attempt_encoded
from service.evaluation import results as written
from service.evaluation.datasets import clones_folder, read_dataset
from service.evaluation.results import Outcome, Results, as_csv
from service.evaluation.runs import EvaluationRun
from service.evaluation.store import Evaluations
from service.evaluation.worker_pools import DaskPool, Pool, ProcessPool
from service.workspace import Workspace


@click.command()
@click.argument("dataset", type=Path, help="JSON Lines, JSON, CSV or Parquet.")
@click.option(
    "--output",
    "files",
    type=Path,
    multiple=True,
    metavar="FILE",
    help="Save the results as .json or .csv. May be repeated.",
)
@click.option(
    "--clones", default="", metavar="FOLDER", help="Clones to use in place of the network."
)
@click.option(
    "--workers",
    type=Number(1),
    metavar="N",
    help="Local processes. By default one a core, up to 4.",
)
@click.option("--scheduler", default="", metavar="ADDRESS", help="Run on a Dask cluster.")
@click.option("--fresh", is_flag=True, help="Run finished rows again.")
@limit_options
@reasoner_options
@json_option
def evaluate(
    dataset: Path,
    files: tuple[Path, ...],
    clones: str,
    workers: int | None,
    scheduler: str,
    fresh: bool,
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
    """Measure localization on issues whose fixes are known."""
    for file in files:
        _check_output(file, dataset)
    if scheduler and workers:
        raise UserError("A cluster has workers of its own. Drop --workers or --scheduler.")
    read = read_dataset(read_file(dataset), dataset.name, dataset.expanduser().parent)
    choice = choose_reasoner(reasoner, ModelSettings(model, api_base, window), paper)
    workspace = Workspace()
    run = EvaluationRun(
        workspace, read, replace(choice, limits=Limits(steps, budget, token_budget))
    )
    # On a cluster the folder is on the workers, and need not exist on this machine.
    folder = (clones or None) if scheduler else clones_folder(clones)
    pool = _make_pool(workspace, workers, scheduler)
    if fresh:
        run.start_over()
    elif earlier := run.earlier():
        output.warn(
            f"Resuming, with {len(earlier):,} of {len(read.rows):,} done. --fresh starts over."
        )

    def report_row(done: int, outcome: Outcome) -> None:
        if not sys.stderr.isatty():  # a terminal shows the progress bar instead
            output.warn(f"{done}/{len(read.rows)} {outcome.id}{' failed' if outcome.error else ''}")

    with output.progress_bar() as progress:
        results = run.finish(pool, folder, progress, report_row)
    if as_json:
        output.write(written.as_json(results).decode(), None, is_json=True)
    else:
        _print_results(results)
    for file in files:
        is_csv = file.suffix.lower() == ".csv"
        content = as_csv(results) if is_csv else Evaluations(workspace).export(results)
        output.write(content.decode(), file)
    if len(results.failed) == results.issues:
        raise UserError(f"Every row failed. In {results.rows[0].id}: {results.rows[0].error}")


def _check_output(file: Path, dataset: Path) -> None:
    """Refuses a bad name before the run, which may take hours."""
    target = file.expanduser().resolve()
    if file.suffix.lower() not in (".json", ".csv"):
        raise UserError(f"The name {file} does not tell a format. End it in .json or .csv.")
    if target == dataset.expanduser().resolve():
        raise UserError(f"{file} is the dataset. Give the results another name.")
    if not target.parent.is_dir():
        raise UserError(f"There is no folder {target.parent}. Make it, or choose another place.")


def _make_pool(workspace: Workspace, workers: int | None, scheduler: str) -> Pool:
    return (
        DaskPool(scheduler, attempt_encoded) if scheduler else ProcessPool(workspace.home, workers)
    )


def _print_results(results: Results) -> None:
    def cell(it: Estimate | None) -> str:
        return f"{it.mean * 100:5.1f} ({it.low * 100:.1f}-{it.high * 100:.1f})" if it else "    -"

    levels = results.levels
    table = [["", *(f"{LEVEL_NAMES[level]} ({it.issues:,})" for level, it in levels.items())]]
    table += [
        [name, *(cell(it.metrics.get(key)) for it in levels.values())]
        for key, name in METRICS.items()
    ]
    lines = [f"{results.dataset}: {counted(results.issues, 'issue')}, {results.author}.", ""]
    lines += [f"{name:11}{''.join(f'{it:22}' for it in cells)}".rstrip() for name, *cells in table]
    lines += ["", f"In percent, with {CONFIDENCE:.0%} bootstrap intervals."]
    if (usage := results.usage).tokens:
        lines.append(f"It used {usage.words}.")
    if failed := results.failed:
        lines += ["", f"{counted(len(failed), 'row')} failed, each counted as a miss:"]
        lines += [f"  {row.id}: {row.error}" for row in failed]
    output.write("\n".join(lines) + "\n", None)
