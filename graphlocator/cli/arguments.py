"""The options that several commands share."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from core.errors import UserError
from core.exploration.commands import AddRun
from core.reasoners.llm.settings import EXAMPLE_MODEL, ModelSettings
from core.sources.addresses import parse_path
from graphlocator.cli import output
from service.exploring.reasoner_choice import Choice, ReasonerKind
from service.exports import LARGEST_IMPORT
from service.inputs.files import SizeLimit, size_limit


class ReasonerName(StrEnum):
    OFFLINE = "offline"
    LLM = "llm"


Id = Annotated[str, typer.Argument(help="The exploration, as locate printed it.", metavar="ID")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Model = Annotated[
    str, typer.Option(metavar="M", help=f"As litellm names it, such as {EXAMPLE_MODEL}.")
]
ApiBase = Annotated[str, typer.Option(metavar="URL", help="A local server or a proxy.")]
Window = Annotated[int | None, typer.Option(metavar="N", help="The model's window, in tokens.")]
Steps = Annotated[int, typer.Option(metavar="N", min=0, help="The most iterations for an issue.")]
Budget = Annotated[
    float, typer.Option(metavar="DOLLARS", min=0, help="Stop an issue's run once it has cost this.")
]
TokenBudget = Annotated[
    int, typer.Option(metavar="N", min=1, help="Stop it once it has used this many tokens.")
]
Paper = Annotated[
    bool, typer.Option("--paper", help="With a model: the paper's method, to the letter.")
]
ReasonerOption = Annotated[
    ReasonerName | None, typer.Option(help="By default offline, or llm with --model.")
]


def normalise_id(typed: str | None) -> str | None:
    """`s2` is S2."""
    return typed and typed.strip().upper()


def choose_reasoner(name: ReasonerName | None, settings: ModelSettings, as_paper: bool) -> Choice:
    names_a_model = settings != ModelSettings()
    if name is ReasonerName.OFFLINE and names_a_model:
        raise UserError(
            "The offline reasoner uses no model. Drop either it or the model's options."
        )
    if name is not ReasonerName.LLM and not names_a_model:
        if as_paper:
            raise UserError("The paper's method needs a model. Add --model, or drop --paper.")
        return Choice()
    settings.check()
    if sys.stderr.isatty():
        where = settings.destination
        where += f", as {variable} says" if (variable := settings.address_variable) else ""
        output.warn(f"The issue and excerpts of the code will be sent to {where}.")
    return Choice(ReasonerKind.LLM, settings, as_paper=as_paper)


SOURCE_HELP = "A folder, a git URL, a .zip or .tar.gz, or pypi:NAME==VERSION."


def read_file(file: Path | str, limit: SizeLimit | None = None) -> bytes:
    try:
        with parse_path(str(file)).open("rb") as stream:
            return limit.read(stream, str(file)) if limit else stream.read()
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror}). Check the path.") from error


def read_export(file: Path) -> bytes:
    return read_file(file, size_limit(LARGEST_IMPORT, "Check that it is an exported exploration."))


def read_issue(given: str, *, with_comments: bool) -> str:
    from service.inputs.issues import ISSUE_LIMIT, decode_issue

    if given == "-":
        name = "Standard input"
        return decode_issue(ISSUE_LIMIT.read(sys.stdin.buffer, name), name)
    if not os.path.exists(parse_path(given)):
        from service.inputs.github import fetch_issue, parse_reference

        if (reference := parse_reference(given)) and reference.number is not None:
            return fetch_issue(reference, with_comments=with_comments)
        if "://" in given:
            raise UserError("That URL is not a GitHub issue's. Save the text, and give that file.")
    return decode_issue(read_file(given, ISSUE_LIMIT), given)


def read_run(file: Path, *, passing: bool) -> AddRun:
    from service.exploring.runs import RUN_LIMIT

    return AddRun(parse_path(str(file)).name, read_file(file, RUN_LIMIT), passing)
