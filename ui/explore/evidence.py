"""The evidence on this branch as chips, and the ways to add more."""

import streamlit as st

from core.cig import commands
from core.cig.weighing import names_in
from core.retrieval.hints import Hint
from ui.dialogs import dialog
from ui.explore import actions, editors
from ui.explore.tab import Tab
from ui.panels import panel


def show_chips(tab: Tab) -> None:
    def pick(picked: dict[str, str]) -> None:
        if tab.is_busy:
            return
        if "turn" in picked:
            actions.send(tab, commands.TurnHint(picked["turn"], int(picked["clause"])))
        elif "withdraw" in picked:
            actions.send(tab, commands.Withdraw(picked["withdraw"]))
        st.session_state["edited_hint"] = picked.get("edit")

    if hints := tab.cig.evidence.hints:
        # A hint that is changed becomes the newest, but its chip must stay under the pointer.
        by_id = sorted(hints, key=lambda hint: (len(hint.id), hint.id))
        panel("chips", on_pick=pick, hints=by_id, newest=hints[-1].id, names_in=names_in)
    edited = st.session_state.pop("edited_hint", None)
    if hint := next((hint for hint in hints if hint.id == edited), None):
        _edit(tab, hint)


def offer_hint(tab: Tab) -> None:
    key = f"hint-text-{tab.explorer.exploration.id}"
    is_ready = tab.explorer.step is not None and not tab.is_busy
    # Not keyed by the step, so that it stays open while the page follows another hand.
    given = st.session_state.setdefault("hints_given", 0)

    def give() -> None:
        st.session_state["hints_given"] += 1
        actions.send(tab, commands.GiveHint(st.session_state[key]))

    with (
        st.popover("Hint", icon=":material/lightbulb:", disabled=not is_ready, key=f"hint-{given}"),
        st.form("hint-form", border=False, clear_on_submit=True, width=380),
    ):
        placeholder = "Look at Cart.total. It is not the cache."
        st.text_input("Where to look, or where not to", key=key, placeholder=placeholder)
        st.form_submit_button("Give the hint", type="primary", on_click=give)


@dialog("Edit the hint")
def _edit(tab: Tab, hint: Hint) -> None:
    text = st.text_area("Where to look, or where not to", hint.text, key=tab.key(hint.id))
    editors.offer(tab, "Save", commands.GiveHint(text, hint.id))
