"""Proposals that wait for the person, shown as the step that accepting them would make."""

import json
from dataclasses import replace

import streamlit as st

from core.cig import commands
from core.cig.review import pending_ids, revisions
from service.exploring.drafting import previewed
from ui.explore import actions
from ui.explore.tab import Tab
from ui.panels import panel


def preview(tab: Tab) -> Tab:
    """The tab itself, if no proposal waits."""
    if not (tab.draft and tab.draft.proposal):
        return tab
    explorer = previewed(tab.explorer, tab.draft, _acceptance(_unticked(tab)))
    return replace(tab, explorer=explorer, is_preview=True)


def show(tab: Tab, shown: Tab) -> None:
    draft = tab.draft
    assert draft is not None
    assert draft.proposal is not None

    def pick(picked: dict[str, str]) -> None:
        unticked = tuple(json.loads(picked["unticked"]))
        st.session_state["unticked"] = (draft.proposal, unticked)
        if "go" in picked or "discard" in picked:
            del st.session_state["unticked"]
            actions.send(tab, _acceptance(unticked) if "go" in picked else commands.Discard())
        shown.pick(picked)

    panel(
        "review",
        on_pick=pick,
        draft=draft,
        after=shown.cig,
        pending=pending_ids(draft.proposal, shown.step.change),
        unticked=_unticked(tab),
        revisions=revisions(tab.cig, draft),
    )


def _unticked(tab: Tab) -> tuple[str, ...]:
    of, unticked = st.session_state.get("unticked", (None, ()))
    return tuple(unticked) if tab.draft and tab.draft.proposal == of else ()


def _acceptance(unticked: tuple[str, ...]) -> commands.Accept:
    return commands.Accept(unticked, "revisions" not in unticked)
