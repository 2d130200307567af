"""The selection in full: its text, its evidence, its code, and what can be done to it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from core.cig import commands
from core.cig.commands import Command
from core.cig.graph import ROOT, Status, SubIssue, Verdict
from core.cig.ranking import strongest_chains
from core.rdfs.model import Vertex
from service.exploring.kept_code import code_of
from ui.code import code_context
from ui.explore import actions, editors
from ui.explore.tab import Tab
from ui.panels import panel

_MEANINGS = {
    "Prune": "This line of thought is wrong. Whatever only it leads to goes with it. Key: P",
    "Restore": "Undo the prune. Key: P",
    "Not here": "The path is right, but this code is fine. Its causes stay.",
    "Confirm": "This code must change.",
}


def show(tab: Tab) -> None:
    cig, explorer, vertex = tab.cig, tab.explorer, tab.vertex
    sub_issue = cig.by_id.get(tab.selection.sub_issue or "")
    with st.container(key="details", gap=None):
        with st.container(
            key="verdicts", horizontal=True, vertical_alignment="center", gap="xsmall"
        ):
            panel("detail_heading", cig=cig, sub_issue=sub_issue, vertex=vertex)
            if vertex:
                _verdicts(tab, sub_issue, vertex)
            _more(tab, sub_issue, vertex)
        if vertex is None:
            panel("issue", issue=explorer.exploration.issue)
            return
        id_ = sub_issue.id if sub_issue else ROOT
        panel(
            "detail",
            on_pick=tab.pick,
            cig=cig,
            sub_issue=sub_issue,
            chain=strongest_chains(cig).get(id_, (0, ()))[1],
            cut_off=cig.cut_off_with(id_) if sub_issue else [],
            neighbour=next((n for n in tab.surroundings.neighbours if n.vertex == vertex), None),
            standing=tab.surroundings.standings.get(vertex.id),
            **shown_code(tab, vertex),
        )


def shown_code(tab: Tab, vertex: Vertex) -> dict[str, Any]:
    explorer = tab.explorer
    lines = code_of(explorer, vertex)
    return code_context(explorer.snapshot, vertex, lines)


def _verdicts(tab: Tab, sub_issue: SubIssue | None, vertex: Vertex) -> None:
    cig = tab.cig

    def button(name: str, icon: str, command: Command, enabled: bool = True) -> None:
        st.button(
            name,
            key=tab.key(name.replace(" ", "-")),
            icon=f":material/{icon}:",
            size="medium",
            help=_MEANINGS[name],
            disabled=tab.is_busy or not enabled,
            on_click=partial(actions.send, tab, command),
        )

    if sub_issue and sub_issue.pruned:
        button("Restore", "undo", commands.Restore(sub_issue.id))
    elif sub_issue:
        button("Prune", "content_cut", commands.Prune(sub_issue.id))
    elif st.button("Keep it", icon=":material/add:", size="medium", disabled=tab.is_busy):
        editors.add(tab, vertex)
    button("Not here", "block", commands.NotHere(vertex.id), vertex.id not in cig.ruled_out)
    is_open = (
        vertex.id not in cig.pruned_code and cig.verdicts.get(vertex.id) is not Verdict.CONFIRMED
    )
    button("Confirm", "check", commands.Confirm(vertex.id), is_open)


def _more(tab: Tab, sub_issue: SubIssue | None, vertex: Vertex | None) -> None:
    """Actions run before the page is drawn, and dialogs while it is."""
    acts: dict[str, Callable[[], None]] = {}
    dialogs: dict[str, Callable[[], None]] = {}
    if sub_issue and vertex:
        id_ = sub_issue.id
        if tab.cig.status(id_) in (Status.QUEUED, Status.EXPANDED):
            acts["Expand again" if sub_issue.expanded else "Expand now"] = partial(
                actions.iterate, tab, id_
            )
            acts["Choose its neighbours, then expand"] = partial(
                actions.send, tab, commands.Observe(id_)
            )
        if len(sub_issue.mappings) > 1:
            acts["Unmap this code"] = partial(actions.send, tab, commands.Unmap(id_, vertex.id))
        dialogs["Edges and ψ…"] = partial(editors.edges, tab, sub_issue)
        dialogs["Reword…"] = partial(editors.reword, tab, sub_issue)
        dialogs["Merge into a duplicate…"] = partial(editors.merge, tab, sub_issue)
    dialogs["Find code to add…"] = partial(editors.add, tab)
    last = {"Search again": partial(actions.send, tab, commands.Search())}
    key = tab.key("more")

    def act() -> None:
        (acts | last).get(st.session_state[key], lambda: None)()

    chosen = st.menu_button(
        "More",
        [*acts, *dialogs, *last],
        key=key,
        on_click=act,
        disabled=tab.is_busy,
        size="medium",
    )
    if chosen in dialogs:
        dialogs[chosen]()
