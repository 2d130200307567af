"""Proposals that wait for the person, shown as the step that accepting them would make."""

import json
from dataclasses import replace

import streamlit as st

from core.exploration import commands
from core.exploration.drafts import describe_revisions, pending_ids, reason_not_to_accept
from service.exploring.drafts import on_top_of_edits, preview_accepted
from ui.explore import actions
from ui.explore.tab import Tab
from ui.panels import panel

_REVISIONS = "revisions"  # the value of their tick


def preview(tab: Tab) -> Tab:
    """The tab itself, if no proposal waits or an edit stands in its way."""
    draft = tab.explorer.draft if tab.draft else None  # a tick redraws only a fragment
    if not (draft and draft.proposal) or reason_not_to_accept(tab.cig, draft):
        return tab
    return replace(
        tab, explorer=preview_accepted(tab.explorer, draft, draft.acceptance), is_preview=True
    )


def show(tab: Tab, shown: Tab) -> bool:
    """The proposal that waits, if one does."""
    draft = tab.explorer.draft if tab.draft else None
    if not (draft and draft.proposal):
        return False

    def pick(picked: dict[str, str]) -> None:
        unticked = tuple(json.loads(picked["unticked"]))
        ticks = tuple(it for it in unticked if it != _REVISIONS), _REVISIONS not in unticked
        if "go" in picked or "discard" in picked:
            actions.send(tab, commands.Accept(*ticks) if "go" in picked else commands.Discard())
        if commands.Accept(*ticks) != draft.acceptance and (
            fault := actions.attempt(tab, commands.Untick(*ticks))
        ):
            st.session_state["fault"] = fault
            st.rerun()
        shown.pick(picked)

    is_open = shown.is_preview
    panel(
        "review",
        on_pick=pick,
        draft=draft,
        after=shown.cig,
        obstacle=reason_not_to_accept(tab.cig, draft),
        pending=pending_ids(draft.proposal, shown.step.change) if is_open else {},
        revisions=describe_revisions(tab.cig, on_top_of_edits(tab.explorer, draft))
        if is_open
        else [],
    )
    return True
