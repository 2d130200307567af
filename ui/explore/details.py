"""The selection in full: its text, its evidence, its code, and what can be done to it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from core.cig import edits, restructuring
from core.cig.graph import ROOT, Cig, Status, SubIssue, Verdict
from core.cig.ranking import strongest_chains
from core.cig.steps import Change
from core.rdfs.model import Vertex
from service.shown import code_of
from ui.code import code_context
from ui.explore import actions, editors
from ui.explore.desk import Desk
from ui.panels import panel

_MEANINGS = {
    "Prune": "This line of thought is wrong. Whatever only it leads to goes with it. Key: P",
    "Restore": "Undo the prune. Key: P",
    "Not here": "The path is right, but this code is fine. Its causes stay.",
    "Confirm": "This code must change.",
}


def show(desk: Desk) -> None:
    cig, explorer, vertex = desk.cig, desk.explorer, desk.vertex
    sub_issue = cig.by_id.get(desk.selection.sub_issue or "")
    with st.container(key="details", gap=None):
        with st.container(
            key="verdicts", horizontal=True, vertical_alignment="center", gap="xsmall"
        ):
            panel("detail_heading", cig=cig, sub_issue=sub_issue, vertex=vertex)
            if vertex:
                _verdicts(desk, sub_issue, vertex)
            _more(desk, sub_issue, vertex)
        if vertex is None:
            panel("issue", issue=explorer.exploration.issue, hints=cig.hints)
            return
        id_ = sub_issue.id if sub_issue else ROOT
        panel(
            "detail",
            on_pick=desk.pick,
            cig=cig,
            sub_issue=sub_issue,
            chain=strongest_chains(cig).get(id_, (0, ()))[1],
            cut_off=cig.cut_off_with(id_) if sub_issue else [],
            author=next((marker.author for marker in desk.markers if id_ in marker.added), None),
            neighbour=next((n for n in desk.surroundings.neighbours if n.vertex == vertex), None),
            standing=desk.surroundings.standings.get(vertex.id),
            **shown_code(desk, vertex),
        )


def shown_code(desk: Desk, vertex: Vertex) -> dict[str, Any]:
    explorer = desk.explorer
    lines = code_of(explorer.workspace, explorer.exploration.id, vertex)
    return code_context(explorer.snapshot, vertex, lines)


def _verdicts(desk: Desk, sub_issue: SubIssue | None, vertex: Vertex) -> None:
    cig = desk.cig

    def button(
        name: str, icon: str, edit: Callable[[Cig, str], Change], of: str, enabled: bool = True
    ) -> None:
        st.button(
            name,
            key=desk.key(name.replace(" ", "-")),
            icon=f":material/{icon}:",
            size="medium",
            help=_MEANINGS[name],
            disabled=desk.is_busy or not enabled,
            on_click=lambda: actions.edit(desk, f"{name} {of}", lambda cig: edit(cig, of)),
        )

    if sub_issue and sub_issue.pruned:
        button("Restore", "undo", edits.restore, sub_issue.id)
    elif sub_issue:
        button("Prune", "content_cut", edits.prune, sub_issue.id)
    elif st.button("Keep it", icon=":material/add:", size="medium", disabled=desk.is_busy):
        editors.add(desk, vertex)
    if vertex.id in cig.vertices:
        button("Not here", "block", edits.not_here, vertex.id, vertex.id not in cig.ruled_out)
    if sub_issue:
        is_open = sub_issue.id in cig.live and cig.verdicts.get(vertex.id) is not Verdict.CONFIRMED
        button("Confirm", "check", edits.confirm, vertex.id, is_open)


def _more(desk: Desk, sub_issue: SubIssue | None, vertex: Vertex | None) -> None:
    """Actions run before the page is drawn, and dialogs while it is."""
    acts: dict[str, Callable[[], None]] = {}
    dialogs: dict[str, Callable[[], None]] = {}
    if sub_issue and vertex:
        id_ = sub_issue.id
        if desk.cig.status(id_) in (Status.QUEUED, Status.EXPANDED):
            acts["Expand again" if sub_issue.expanded else "Expand now"] = partial(
                actions.iterate, desk, id_
            )
            acts["Choose its neighbours, then expand"] = partial(actions.look_first, desk, id_)
        if len(sub_issue.mappings) > 1:
            unmap = partial(restructuring.unmap_vertex, id_=id_, vertex=vertex.id)
            acts["Unmap this code"] = partial(actions.edit, desk, f"unmap {vertex.id}", unmap)
        dialogs["Edges and ψ…"] = partial(editors.edges, desk, sub_issue)
        dialogs["Reword…"] = partial(editors.reword, desk, sub_issue)
        dialogs["Merge into a duplicate…"] = partial(editors.merge, desk, sub_issue)
    dialogs["Find code to add…"] = partial(editors.add, desk)
    last = {"Search again": partial(actions.search, desk)}
    key = desk.key("more")

    def act() -> None:
        (acts | last).get(st.session_state[key], lambda: None)()

    chosen = st.menu_button(
        "More",
        [*acts, *dialogs, *last],
        key=key,
        on_click=act,
        disabled=desk.is_busy,
        size="medium",
    )
    if chosen in dialogs:
        dialogs[chosen]()
