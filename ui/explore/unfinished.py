"""Work that waits for the person: a fault to retry, or a prompt to carry to a chat."""

import streamlit as st

from core.cig.steps import Draft
from core.cig.transcript import Prompt
from service.reasoning import ReasonerKind
from service.repositories import SnapshotGoneError
from ui.explore.desk import Desk
from ui.explore.record import show_exchanges
from ui.panels import notice, panel
from ui.reasoner_choice import current_choice


def show(desk: Desk) -> None:
    draft = None if desk.is_busy else desk.explorer.draft
    is_pasting = current_choice().kind is ReasonerKind.PASTE
    if isinstance(desk.fault, SnapshotGoneError):
        notice(str(desk.fault))
        _offer_other_code(desk)
    elif draft and draft.pending and is_pasting:
        _paste(desk, draft, draft.pending)
    elif desk.fault:
        with st.container(key="fault", horizontal=True, vertical_alignment="center"):
            notice(str(desk.fault))
            if desk.failed:
                st.button("Retry", type="primary", icon=":material/refresh:", on_click=desk.retry)
            if draft and draft.exchanges and st.button("Show the replies"):
                show_exchanges(draft.exchanges)


def _paste(desk: Desk, draft: Draft, prompt: Prompt) -> None:
    key = desk.key(f"reply-{len(draft.exchanges)}")
    refused = draft.exchanges[-1].refused if draft.exchanges else None
    with st.container(key="paste", border=True, gap="xsmall"):
        panel("paste", prompt=prompt, refused=refused, fault=desk.fault)
        question, answer = st.columns(2)
        with question, st.container(key="prompt"):
            st.code(prompt.text, language=None, wrap_lines=True, height=180)
        with answer:
            st.text_area(
                "Reply",
                key=key,
                height=130,
                placeholder="Paste the reply here",
                label_visibility="collapsed",
            )
            with st.container(horizontal=True):
                st.button(
                    "Use this reply",
                    key=f"use-{key}",
                    type="primary",
                    on_click=lambda: desk.paste(prompt, st.session_state[key]),
                )
                st.button("Discard this step", on_click=desk.discard)


def _offer_other_code(desk: Desk) -> None:
    key = desk.key("other-source")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Where the repository is now", desk.explorer.snapshot.source, key=key)
        st.button(
            "Go on with the code there",
            type="primary",
            on_click=lambda: desk.go_on_with(st.session_state[key]),
        )
