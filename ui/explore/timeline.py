"""Moving through time: back, forward, play, branches and notes."""

from functools import partial
from time import monotonic

import streamlit as st

from core.cig.branches import branch_of, branches
from core.cig.commands import NameBranch, Note
from ui.explore import actions, moving
from ui.explore.address import go_to
from ui.explore.tab import Tab
from ui.panels import panel

PLAY_SECONDS = 1.6


def show(tab: Tab) -> None:
    step = tab.explorer.step
    has_more = bool(tab.ahead) or tab.is_mid_explanation
    is_playing = st.session_state["playing"] = has_more and st.session_state.get("playing", False)
    button = partial(st.button, type="tertiary")
    button(
        "Back",
        key="back",
        icon=":material/chevron_left:",
        disabled=tab.is_busy or not step or step.parent is None,
        on_click=partial(moving.back, tab),
    )
    panel("timeline", on_pick=tab.pick, line=tab.line, here=tab.explorer.number)
    button(
        "Forward",
        key="forward",
        icon=":material/chevron_right:",
        disabled=tab.is_busy or not has_more,
        on_click=partial(moving.forward, tab),
    )

    def play_or_pause() -> None:
        st.session_state["playing"] = not is_playing
        if not has_more:
            go_to(0)

    button(
        "Pause" if is_playing else "Play",
        key="play",
        icon=":material/pause:" if is_playing else ":material/play_arrow:",
        disabled=tab.is_busy or len(tab.line) < 2,
        on_click=play_or_pause,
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
