"""Says so when an action has started a branch."""

import streamlit as st

from core.exploration.branches import Branch, forks_since
from service.exploring.explorer import Explorer


def note_forks(before: Explorer, after: Explorer) -> None:
    if before.number != after.number and (
        forks := forks_since(after.markers, before.number, after.number)
    ):
        st.session_state["fork"] = (after.exploration.id, after.number, forks[-1])


def fork_at(explorer: Explorer) -> Branch | None:
    id_, number, branch = st.session_state.get("fork", (None, None, None))
    return branch if (id_, number) == (explorer.exploration.id, explorer.number) else None
