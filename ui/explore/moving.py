"""Moving along the steps, and what the keys do."""

import streamlit as st

from core.exploration import commands
from core.exploration.branches import last_done
from ui.explore import actions, unfinished
from ui.explore.address import PARTS, go_to, show_part
from ui.explore.tab import Tab


def forward(tab: Tab) -> None:
    if tab.part and tab.part != PARTS[-1]:
        show_part(PARTS[PARTS.index(tab.part) + 1])
    elif tab.ahead:
        go_to(tab.ahead.number, PARTS[0])


def back(tab: Tab) -> None:
    if tab.part and tab.part != PARTS[0]:
        show_part(PARTS[PARTS.index(tab.part) - 1])
    elif tab.explorer.step and tab.step.parent is not None:
        go_to(tab.step.parent)


def undo(tab: Tab) -> None:
    """Unlike Back, it leaves the branch: Forward then goes on where the story was."""
    if (last := last_done(tab.explorer.line)) and last.parent is not None:
        st.session_state.pop("towards", None)
        go_to(last.parent)


def press(tab: Tab, key: str) -> None:
    if tab.is_busy or tab.explorer.step is None:
        return
    selected = tab.cig.by_id.get(tab.selection.sub_issue or "")
    if unfinished.is_waiting(tab) and key in ("ArrowRight", "s", "p"):
        return
    if key == "ArrowRight" and (tab.ahead or tab.is_mid_explanation):
        forward(tab)
    elif key in ("ArrowRight", "s") and tab.cig.queue and not tab.is_run_elsewhere:
        actions.step(tab)
    elif key == "ArrowLeft":
        back(tab)
    elif key == "z":
        undo(tab)
    elif key == "p" and selected and not tab.is_mid_explanation:
        actions.send(tab, (commands.Restore if selected.pruned else commands.Prune)(selected.id))
