"""How a step came about: what it chose from, and each prompt and reply."""

from core.exploration.steps import Step
from core.reasoners.transcript import Exchange
from ui.dialogs import dialog
from ui.panels import panel


@dialog("How this step came about", width="large")
def show_record(step: Step) -> None:
    panel("record", step=step, exchanges=step.change.exchanges)


@dialog("The replies so far", width="large")
def show_exchanges(exchanges: tuple[Exchange, ...]) -> None:
    panel("record", step=None, exchanges=exchanges)
