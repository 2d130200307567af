"""An experiment's result above the panes, and the list of its runs."""

import streamlit as st

from core.exploration import commands
from core.exploration.steps import Marker, StepKind
from ui.components import dialog, panel
from ui.explore import actions
from ui.explore.tab import Tab, go_to_step


def show(tab: Tab) -> None:
    def pick(picked: dict[str, str]) -> None:
        if "withdraw" in picked and not tab.is_busy:
            actions.send(tab, commands.Withdraw(picked["withdraw"]))
        tab.handle_pick(picked)
        st.session_state["wants_trials"] = picked.get("act") == "Runs"

    experiment = tab.cig.evidence.experiment
    trials = [it for it in tab.markers if it.kind is StepKind.TRIAL]
    with st.container(key="finding"):  # always there, so that the rest keeps its state
        if experiment:
            panel(
                "experiment",
                on_pick=pick,
                experiment=experiment,
                cig=tab.cig,
                has_trials=bool(trials),
            )
    if st.session_state.pop("wants_trials", False):
        _show_trials(trials, tab.is_busy)


@dialog("The experiment's runs", width="medium")
def _show_trials(trials: list[Marker], is_busy: bool) -> None:
    def pick(picked: dict[str, str]) -> None:
        if not is_busy:
            go_to_step(int(picked["step"]))
            st.rerun()

    panel("trials", on_pick=pick, trials=trials)
