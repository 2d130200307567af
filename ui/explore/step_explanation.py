"""Explains a step: the walkthrough of an iteration, and the prompts and replies behind it."""

import streamlit as st

from core.exploration.steps import Step
from core.reasoners.transcript import Exchange
from service.exploring.locations import listed_locations
from ui.components import dialog, panel
from ui.explore.tab import ITERATION_PARTS, Tab, go_to_part


def show_walkthrough(tab: Tab) -> None:
    def pick(picked: dict[str, str]) -> None:
        go_to_part(picked["part"])
        st.rerun()

    panel(
        "explanation",
        on_pick=pick,
        parts=ITERATION_PARTS,
        part=tab.part,
        change=tab.step.change,
        before=tab.explorer.at(tab.step.parent).cig,
        after=tab.cig,
        answer=[at.vertex.name for at in listed_locations(tab.cig) if at.in_answer],
    )


@dialog("How this step came about", width="large")
def show_record(step: Step) -> None:
    panel("step_transcript", step=step, exchanges=step.change.exchanges)


@dialog("The replies so far", width="large")
def show_exchanges(exchanges: tuple[Exchange, ...]) -> None:
    panel("step_transcript", step=None, exchanges=exchanges)
