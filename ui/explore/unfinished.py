"""Work that waits for the person: a fault, a prompt to paste, neighbours to tick."""

import json
from functools import partial

import streamlit as st

from core.cig.authors import PERSON
from core.exploration import commands
from core.exploration.steps import Draft
from core.reasoners.paste import advice_on_refusal
from core.reasoners.transcript import Prompt
from service.exploring.reasoner_choice import ReasonerKind
from service.repositories.opening import SnapshotGoneError
from ui.explore import actions
from ui.explore.record import show_exchanges
from ui.explore.tab import Tab
from ui.panels import notice, panel
from ui.reasoner_choice import current_choice
from ui.resources import host


def is_waiting(tab: Tab) -> bool:
    draft = tab.draft
    return bool(draft and (draft.proposal or draft.reasoner == PERSON or _pending(draft)))


def show_fault(tab: Tab) -> None:
    is_mistyped = tab.failed and isinstance(tab.failed.command, commands.ChangeSource)
    if isinstance(tab.fault, SnapshotGoneError) or is_mistyped:
        notice(str(tab.fault))
        _offer_other_code(tab)
    elif tab.fault:
        with st.container(key="fault", horizontal=True, vertical_alignment="center"):
            notice(str(tab.fault))
            is_refused = tab.failed and isinstance(tab.failed.command, commands.Edit)
            if tab.failed and not is_waiting(tab) and not is_refused:
                retry = partial(actions.retry, tab)
                st.button("Retry", type="primary", icon=":material/refresh:", on_click=retry)
            if tab.draft and tab.draft.exchanges and st.button("Show the replies"):
                show_exchanges(tab.draft.exchanges)


def show_neighbours(tab: Tab) -> bool:
    """Those that wait to be ticked, if any do."""
    draft = tab.draft
    if draft is None or draft.reasoner != PERSON:
        return False

    def settle(picked: dict[str, str]) -> None:
        if "neighbour" in picked:
            tab.pick(picked)
        elif "discard" in picked:
            actions.send(tab, commands.Discard())
        else:
            actions.iterate(tab, draft.chosen, without=tuple(json.loads(picked["unticked"])))

    panel("untick", on_pick=settle, draft=draft)
    return True


def show_prompt(tab: Tab) -> bool:
    """The prompt that waits for a pasted reply, if one does."""
    if tab.draft and (prompt := _pending(tab.draft)):
        _paste(tab, tab.draft, prompt)
        return True
    return False


def _pending(draft: Draft) -> Prompt | None:
    return draft.pending if current_choice().kind is ReasonerKind.PASTE else None


def _paste(tab: Tab, draft: Draft, prompt: Prompt) -> None:
    key = tab.key(f"reply-{len(draft.exchanges)}")
    advice = next((advice_on_refusal(it) for it in draft.exchanges[-1:] if it.refused), None)
    with st.container(key="pasting", border=True, gap="xsmall"):
        panel("paste", prompt=prompt, advice=advice)
        with st.container(key="prompt"):
            st.code(prompt.text, language=None, wrap_lines=True, height=380)
        placeholder = "Paste the reply here"
        st.text_area(
            "Reply", key=key, height=150, placeholder=placeholder, label_visibility="collapsed"
        )
        with st.container(horizontal=True):
            st.button(
                "Use this reply",
                key=f"use-{key}",
                type="primary",
                on_click=lambda: actions.send(
                    tab, commands.Reply(prompt.text, st.session_state[key])
                ),
            )
            st.button("Discard", on_click=partial(actions.send, tab, commands.Discard()))


def _offer_other_code(tab: Tab) -> None:
    key = tab.key("other-source")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        source = tab.explorer.snapshot.source
        st.text_input("Where the repository is now", source, key=key, disabled=bool(host()))
        st.button(
            "Go on with the code there",
            type="primary",
            on_click=lambda: actions.send(tab, commands.ChangeSource(st.session_state[key])),
        )
