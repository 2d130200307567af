"""The options that several commands share."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from core.errors import UserError
from core.reasoners.llm.providers import EXAMPLE
from core.reasoners.llm.settings import ModelSettings
from graphlocator.cli import output
from service.exploring.reasoner_choice import Choice, ReasonerKind


class ReasonerName(StrEnum):
    OFFLINE = "offline"
    LLM = "llm"


Id = Annotated[str, typer.Argument(help="The exploration, as locate printed it.", metavar="ID")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Model = Annotated[str, typer.Option(metavar="M", help=f"As litellm names it, such as {EXAMPLE}.")]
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


def normal_id(typed: str | None) -> str | None:
    """`s2` is S2."""
    return typed and typed.strip().upper()


def chosen(name: ReasonerName | None, settings: ModelSettings, as_paper: bool) -> Choice:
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
