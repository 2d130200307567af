"""The tree of a recording's calls. It is too large to send, so one level is listed at a time."""

from itertools import islice

import streamlit as st

from core.debugging.session import DebugSession
from core.recording.call_text import format_call, format_outcome
from ui.explore.tab import Tab
from ui.panels import OnPick, panel

AT_A_TIME = 50
CALLERS_SHOWN = 6
LONGEST_VALUE = 40


def show(tab: Tab, debug_session: DebugSession, switch: OnPick) -> None:
    tree, selected = debug_session.tree, tab.selection.call
    place = (tab.place, selected)
    was_at, opened, start = st.session_state.get("opened_call", (None, None, 0))
    if was_at != place:
        opened = debug_session.opened if selected is None else tree.run.calls[selected].parent
        at = next((at for at, call in enumerate(tree.callees(opened)) if call == selected), 0)
        start = at - at % AT_A_TIME

    def pick(picked: dict[str, str]) -> None:
        switch(picked)
        tab.pick(picked)
        now = (tab.place, tab.selection.call)
        if "open" in picked:
            inside = int(picked["open"]) if picked["open"] else None
            st.session_state["opened_call"] = (now, inside, int(picked.get("start", 0)))
        else:
            st.session_state["opened_call"] = (now, opened, start)

    def row(call: int) -> dict[str, object]:
        says_more = tree.code_of[call] >= 0 or tree.run.calls[call].raised
        return {
            "at": call,
            "text": format_call(tree.run, call, LONGEST_VALUE),
            "outcome": format_outcome(tree.run.calls[call], 2 * LONGEST_VALUE) * bool(says_more),
            "status": debug_session.status(call),
            "beneath": int(tree.ends[call]) - call - 1,
            "repeats": tree.run.calls[call].repeats,
        }

    path = [] if opened is None else [opened, *islice(tree.callers(opened), CALLERS_SHOWN - 1)]
    callees = list(tree.callees(opened))
    panel(
        "calls",
        on_pick=pick,
        total=len(tree),
        opened=opened,
        has_more_above=bool(path) and tree.run.calls[path[-1]].parent is not None,
        path=[row(call) for call in reversed(path)],
        callees=[row(call) for call in callees[start : start + AT_A_TIME]],
        start=start,
        count=len(callees),
        at_a_time=AT_A_TIME,
        selected=selected,
    )
