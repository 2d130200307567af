"""Steps that wait for the person before they can be finished.

There may be an error to retry, a prompt to paste, neighbours to choose or a proposal to review.
"""

import json
from dataclasses import replace
from functools import partial

import streamlit as st

from core.cig.authors import PERSON
from core.exploration import commands
from core.exploration.drafts import describe_revisions, pending_ids, reason_not_to_accept
from core.exploration.steps import Draft
from core.reasoners.paste import advice_on_refusal
from core.reasoners.transcript import Prompt
from service.exploring.drafts import on_top_of_edits, preview_accepted
from service.reasoner_choice import ReasonerKind
from service.repositories.snapshots import SnapshotGoneError
from ui.components import panel, show_error
from ui.explore import actions
from ui.explore.step_explanation import show_exchanges
from ui.explore.tab import Tab
from ui.reasoner_settings import current_choice
from ui.session import host

_REVISIONS = "revisions"  # the value of the checkbox for a proposal's revisions


def is_waiting(tab: Tab) -> bool:
    draft = tab.draft
    return bool(draft and (draft.proposal or draft.reasoner == PERSON or _pending_prompt(draft)))


def show_failure(tab: Tab) -> None:
    is_new_source_bad = tab.failed_job and isinstance(tab.failed_job.command, commands.ChangeSource)
    if isinstance(tab.error, SnapshotGoneError) or is_new_source_bad:
        show_error(str(tab.error))
        _ask_for_new_source(tab)
    elif tab.error:
        with st.container(key="fault", horizontal=True, vertical_alignment="center"):
            show_error(str(tab.error))
            is_refused = tab.failed_job and isinstance(tab.failed_job.command, commands.Edit)
            if tab.failed_job and not is_waiting(tab) and not is_refused:
                retry = partial(actions.retry, tab)
                st.button("Retry", type="primary", icon=":material/refresh:", on_click=retry)
            if tab.draft and tab.draft.exchanges and st.button("Show the replies"):
                show_exchanges(tab.draft.exchanges)


def show_neighbours(tab: Tab) -> bool:
    """Shows the neighbours to choose from, and returns whether any were waiting."""
    draft = tab.draft
    if draft is None or draft.reasoner != PERSON:
        return False

    def pick(picked: dict[str, str]) -> None:
        if "neighbour" in picked:
            tab.handle_pick(picked)
        elif "discard" in picked:
            actions.send(tab, commands.Discard())
        else:
            actions.step_and_rerun(tab, draft.chosen, without=tuple(json.loads(picked["unticked"])))

    panel("choose_neighbours", on_pick=pick, draft=draft)
    return True


def show_prompt(tab: Tab) -> bool:
    """Shows the prompt that needs a pasted reply, and returns whether one was waiting."""
    if tab.draft and (prompt := _pending_prompt(tab.draft)):
        _show_paste_form(tab, tab.draft, prompt)
        return True
    return False


def preview_proposal(tab: Tab) -> Tab:
    """The tab as it would be with the proposal accepted, if there is one that can be."""
    draft = tab.explorer.draft if tab.draft else None  # read afresh: a tick reruns one fragment
    if not (draft and draft.proposal) or reason_not_to_accept(tab.cig, draft):
        return tab
    return replace(
        tab, explorer=preview_accepted(tab.explorer, draft, draft.acceptance), is_preview=True
    )


def show_proposal(tab: Tab, shown: Tab) -> bool:
    """Shows the proposal to review, and returns whether one was waiting."""
    draft = tab.explorer.draft if tab.draft else None
    if not (draft and draft.proposal):
        return False

    def pick(picked: dict[str, str]) -> None:
        unticked = tuple(json.loads(picked["unticked"]))
        ticks = tuple(it for it in unticked if it != _REVISIONS), _REVISIONS not in unticked
        if "go" in picked or "discard" in picked:
            actions.send(tab, commands.Accept(*ticks) if "go" in picked else commands.Discard())
        if commands.Accept(*ticks) != draft.acceptance and (
            error := actions.try_apply(tab, commands.Untick(*ticks))
        ):
            st.session_state["error"] = error
            st.rerun()
        shown.handle_pick(picked)

    can_accept = shown.is_preview
    panel(
        "review",
        on_pick=pick,
        draft=draft,
        after=shown.cig,
        obstacle=reason_not_to_accept(tab.cig, draft),
        pending=pending_ids(draft.proposal, shown.step.change) if can_accept else {},
        revisions=describe_revisions(tab.cig, on_top_of_edits(tab.explorer, draft))
        if can_accept
        else [],
    )
    return True


def _pending_prompt(draft: Draft) -> Prompt | None:
    return draft.pending if current_choice().kind is ReasonerKind.PASTE else None


def _show_paste_form(tab: Tab, draft: Draft, prompt: Prompt) -> None:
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


def _ask_for_new_source(tab: Tab) -> None:
    key = tab.key("other-source")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        source = tab.explorer.snapshot.source
        st.text_input("Where the repository is now", source, key=key, disabled=bool(host()))
        st.button(
            "Go on with the code there",
            type="primary",
            on_click=lambda: actions.send(tab, commands.ChangeSource(st.session_state[key])),
        )
