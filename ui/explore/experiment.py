"""An experiment's result above the panes, and the list of its runs."""

import streamlit as st

from core.exploration import commands
from core.exploration.steps import Marker, StepKind
from ui.components import dialog, panel
from ui.explore import actions, rerun_controls
from ui.explore.tab import Tab, go_to_step


def is_verification_newer(tab: Tab) -> bool:
    """Of the two results, the newer is shown first, and the older is folded to a line."""
    steps = (it.kind for it in reversed(tab.line) if it.number <= tab.step.number)
    results = (it for it in steps if it in (StepKind.EXPERIMENT, StepKind.VERIFY))
    return bool(tab.cig.evidence.verification) and next(results, None) is StepKind.VERIFY


def show(tab: Tab) -> None:
    def pick(picked: dict[str, str]) -> None:
        if "withdraw" in picked and not tab.is_busy:
            actions.send(tab, commands.Withdraw(picked["withdraw"]))
        tab.handle_pick(picked)
        st.session_state["wants_trials"] = picked.get("act") == "Runs"

    experiment = tab.cig.evidence.experiment
    trials = [it for it in tab.markers if it.kind is StepKind.TRIAL]
    is_older = is_verification_newer(tab)
    # It is always there, so that the rest keeps its state.
    with st.container(key="finding", gap="xsmall"):
        if experiment:
            panel(
                "experiment",
                on_pick=pick,
                experiment=experiment,
                cig=tab.cig,
                has_trials=bool(trials),
                is_folded=is_older,
            )
        if not is_older:
            rerun_controls.show_verification(tab.explorer)
    if st.session_state.pop("wants_trials", False):
        _show_trials(trials, tab.is_busy)


@dialog("The experiment's runs", width="medium")
def _show_trials(trials: list[Marker], is_busy: bool) -> None:
    def pick(picked: dict[str, str]) -> None:
        if not is_busy:
            go_to_step(int(picked["step"]))
            st.rerun()

    panel("trials", on_pick=pick, trials=trials)
