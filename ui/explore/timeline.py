"""Moving through time: back, forward, play, branches and notes."""

from time import monotonic

import streamlit as st

from core.exploration.branches import branch_of, branches
from core.exploration.commands import NameBranch, Note
from ui.explore import actions, moving
from ui.explore.address import go_to
from ui.explore.tab import Tab
from ui.panels import panel

PLAY_SECONDS = 1.6


def show(tab: Tab) -> None:
    step = tab.explorer.step
    has_more = bool(tab.ahead) or tab.is_mid_explanation
    is_playing = st.session_state["playing"] = has_more and st.session_state.get("playing", False)

    def pick(picked: dict[str, str]) -> None:
        match None if tab.is_busy else picked.get("act"):
            case "Back":
                moving.back(tab)
            case "Forward":
                moving.forward(tab)
            case "Play" | "Pause":
                st.session_state["playing"] = not is_playing
                if not has_more:
                    go_to(0)
        tab.pick(picked)

    panel(
        "timeline",
        on_pick=pick,
        line=tab.line,
        here=tab.explorer.number,
        can_go_back=not tab.is_busy and step is not None and step.parent is not None,
        can_go_on=not tab.is_busy and has_more,
        can_play=not tab.is_busy and len(tab.line) > 1,
        is_playing=is_playing,
    )
    with st.container(key="player"):
        if is_playing:
            _play(tab, monotonic())


@st.fragment(run_every=PLAY_SECONDS)
def _play(tab: Tab, since: float) -> None:
    # A fragment also runs once with the page, and that is not yet time.
    if monotonic() - since > PLAY_SECONDS / 2:
        moving.forward(tab)
        st.rerun()


def show_branches(tab: Tab) -> None:
    found = branches(tab.markers)
    current = branch_of(tab.markers, tab.step.number)
    panel("branches", on_pick=tab.pick, branches=found, here=tab.step.number)
    _label(tab, "This branch's name", NameBranch, current.name)
    ours = f"{tab.explorer.exploration.id}-{current.tip.number}"
    st.page_link(
        "pages/compare.py",
        label="Compare with another branch or exploration",
        icon=":material/compare_arrows:",
        query_params={"left": ours},
    )


def show_note(tab: Tab) -> None:
    note = tab.markers[tab.step.number].note
    with st.popover(
        "Note", icon=":material/edit_note:", type="tertiary", size="small", key=tab.key("note")
    ):
        _label(tab, "A note on this step", Note, note)


def _label(tab: Tab, label: str, command: type[NameBranch | Note], text: str) -> None:
    key = tab.key(f"{command.__name__}-text")

    def save() -> None:
        st.session_state["fault"] = actions.attempt(tab, command(st.session_state[key]))

    st.text_input(label, text, key=key, on_change=save, width=380)
