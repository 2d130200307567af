"""The arguments and options that several commands share, and the files that they name."""

import math
import os
import sys
from collections.abc import Callable
from pathlib import Path

import click

from core.errors import UserError
from core.exploration.commands import AddRun
from core.reasoners.llm.settings import EXAMPLE_MODEL, ModelSettings
from core.reasoners.spending import Limits
from core.sources.addresses import parse_path
from graphlocator.cli import output
from graphlocator.cli.numbers import Number
from service.exports import LARGEST_IMPORT
from service.inputs.files import SizeLimit, size_limit
from service.reasoner_choice import Choice, ReasonerKind

SOURCE_HELP = "A folder, a git URL, a .zip or .tar.gz, or pypi:NAME==VERSION."
GOOD_HELP = "The last version that worked: a commit, a tag, or a release of a pypi: source."

_Function = Callable[..., None]

id_argument = click.argument("id_", metavar="ID", help="The exploration, as locate printed it.")
source_argument = click.argument("source", help=SOURCE_HELP)
vertex_argument = click.argument("vertex", help="An id, or a name such as Cart.total.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
rev_option = click.option(
    "--rev", metavar="R", help="A git branch, tag or commit. Nothing is checked out."
)


def reasoner_options(function: _Function) -> _Function:
    """Adds the parameters `reasoner`, `model`, `api_base`, `window` and `paper`."""
    return _add_options(
        function,
        click.option(
            "--reasoner",
            type=click.Choice(["offline", "llm"]),
            help="By default offline, or llm with --model.",
        ),
        click.option(
            "--model",
            default="",
            metavar="M",
            help=f"As litellm names it, such as {EXAMPLE_MODEL}.",
        ),
        click.option("--api-base", default="", metavar="URL", help="A local server or a proxy."),
        click.option("--window", type=int, metavar="N", help="The model's window, in tokens."),
        click.option(
            "--paper", is_flag=True, help="With a model: the paper's method, to the letter."
        ),
    )


def limit_options(function: _Function) -> _Function:
    """Adds the parameters `steps`, `budget` and `token_budget`."""
    return _add_options(
        function,
        click.option(
            "--steps",
            type=Number(0),
            default=Limits.iterations,
            show_default=True,
            metavar="N",
            help="The most iterations for an issue.",
        ),
        click.option(
            "--budget",
            type=Number(0, is_whole=False),
            callback=_refuse_nan,
            default=Limits.dollars,
            show_default=True,
            metavar="DOLLARS",
            help="Stop an issue's run once it has cost this.",
        ),
        click.option(
            "--token-budget",
            type=Number(1),
            default=Limits.tokens,
            show_default=True,
            metavar="N",
            help="Stop it once it has used this many tokens.",
        ),
    )


def normalise_id(
    context: click.Context, parameter: click.Parameter, typed: str | None
) -> str | None:
    """A parameter's callback, which reads `s2` as S2."""
    return typed and typed.strip().upper()


def choose_reasoner(name: str | None, settings: ModelSettings, as_paper: bool) -> Choice:
    names_a_model = settings != ModelSettings()
    if name == "offline" and names_a_model:
        raise UserError(
            "The offline reasoner uses no model. Drop either it or the model's options."
        )
    if name != "llm" and not names_a_model:
        if as_paper:
            raise UserError("The paper's method needs a model. Add --model, or drop --paper.")
        return Choice()
    settings.check()
    if sys.stderr.isatty():
        where = settings.destination
        where += f", as {variable} says" if (variable := settings.address_variable) else ""
        output.warn(f"The issue and excerpts of the code will be sent to {where}.")
    return Choice(ReasonerKind.LLM, settings, as_paper=as_paper)


def read_file(file: Path | str, limit: SizeLimit | None = None) -> bytes:
    try:
        with parse_path(str(file)).open("rb") as stream:
            return limit.read(stream, str(file)) if limit else stream.read()
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror}). Check the path.") from error


def read_export(file: Path) -> bytes:
    return read_file(file, size_limit(LARGEST_IMPORT, "Check that it is an exported exploration."))


def read_issue(given: str, *, with_comments: bool) -> str:
    from service.inputs.issues import ISSUE_LIMIT, decode_issue  # slow, and seldom needed

    if given == "-":
        name = "Standard input"
        return decode_issue(ISSUE_LIMIT.read(sys.stdin.buffer, name), name)
    if not os.path.exists(parse_path(given)):
        # Imported late, because its HTTP client is slow to import.
        from service.inputs.github import fetch_issue, parse_reference

        if (reference := parse_reference(given)) and reference.number is not None:
            return fetch_issue(reference, with_comments=with_comments)
        if "://" in given:
            raise UserError("That URL is not a GitHub issue's. Save the text, and give that file.")
    return decode_issue(read_file(given, ISSUE_LIMIT), given)


def read_run(file: Path, *, passing: bool) -> AddRun:
    from service.exploring.runs import RUN_LIMIT  # slow, and seldom needed

    return AddRun(parse_path(str(file)).name, read_file(file, RUN_LIMIT), passing)


def _add_options(function: _Function, *options: Callable[[_Function], _Function]) -> _Function:
    for option in reversed(options):
        function = option(function)
    return function


def _refuse_nan(context: click.Context, parameter: click.Parameter, value: float) -> float:
    """NaN passes a range check, and as a budget it would never be reached."""
    if math.isnan(value):
        raise click.BadParameter("Give a number.")
    return value
