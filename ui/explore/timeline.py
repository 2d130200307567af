"""Moving through time: back, forward, play, branches and notes."""

from functools import partial
from time import monotonic

import streamlit as st

from core.cig.branches import branches
from ui.explore import actions
from ui.explore.address import go_to
from ui.explore.desk import Desk
from ui.panels import panel

PLAY_SECONDS = 1.6


def show(desk: Desk) -> None:
    step = desk.explorer.step
    has_more = bool(desk.ahead) or desk.is_mid_explanation
    is_playing = st.session_state["playing"] = has_more and st.session_state.get("playing", False)
    button = partial(st.button, type="tertiary")
    button(
        "Back",
        key="back",
        icon=":material/chevron_left:",
        disabled=desk.is_busy or not step or step.parent is None,
        on_click=partial(actions.back, desk),
    )
    panel("timeline", on_pick=desk.pick, line=desk.line, here=desk.explorer.number)
    button(
        "Forward",
        key="forward",
        icon=":material/chevron_right:",
        disabled=desk.is_busy or not has_more,
        on_click=partial(actions.forward, desk),
    )

    def play_or_pause() -> None:
        st.session_state["playing"] = not is_playing
        if not has_more:
            go_to(0)

    button(
        "Pause" if is_playing else "Play",
        key="play",
        icon=":material/pause:" if is_playing else ":material/play_arrow:",
        disabled=desk.is_busy or len(desk.line) < 2,
        on_click=play_or_pause,
    )
    with st.container(key="player"):
        if is_playing:
            _play(desk, monotonic())


@st.fragment(run_every=PLAY_SECONDS)
def _play(desk: Desk, since: float) -> None:
    # A fragment also runs once with the page, and that is not yet time.
    if monotonic() - since > PLAY_SECONDS / 2:
        actions.forward(desk)
        st.rerun()


def show_branches(desk: Desk) -> None:
    found = branches(desk.markers)
    current = next(branch for branch in found if desk.markers[desk.step.number] in branch.markers)
    panel("branches", on_pick=desk.pick, branches=found, here=desk.step.number)
    _annotation(desk, "This branch's name", current.first.number, "branch_name", current.name)
    ours = f"{desk.explorer.exploration.id}-{current.tip.number}"
    st.page_link(
        "pages/compare.py",
        label="Compare with another branch or exploration",
        icon=":material/compare_arrows:",
        query_params={"left": ours},
    )


def show_note(desk: Desk) -> None:
    note = desk.markers[desk.step.number].note
    with st.popover(
        "Note", icon=":material/edit_note:", type="tertiary", size="small", key=desk.key("note")
    ):
        _annotation(desk, "A note on this step", desk.step.number, "note", note)


def _annotation(desk: Desk, label: str, number: int, column: str, text: str) -> None:
    id_ = desk.explorer.exploration.id
    key = f"{column}-text-{id_}-{number}"

    def save() -> None:
        texts = {column: st.session_state[key].strip()}
        desk.explorer.workspace.explorations.annotate(id_, number, **texts)

    st.text_input(label, text, key=key, on_change=save, width=380)
