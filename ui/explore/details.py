"""The selection in full: its text, its evidence, its code, and what can be done to it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from core.cig import commands
from core.cig.commands import Command
from core.cig.folding import way_to_issue
from core.cig.graph import Status, SubIssue, Verdict
from core.rdfs.model import Vertex
from service.exploring.changes import last_commits
from service.exploring.kept_code import code_of
from service.exploring.locations import evidence_lines, reason_for
from service.exploring.names import names_in_code
from service.exploring.runs import lines_that_ran
from ui.code import code_context
from ui.explore import actions, editors, note, question, selection
from ui.explore.tab import Tab
from ui.panels import panel

_MEANINGS = {
    "Prune": "This line of thought is wrong. Whatever only it leads to goes with it. Key: P",
    "Restore": "Undo the prune. Key: P",
    "Not here": "The path is right, but this code is fine. Its causes stay.",
    "Confirm": "This code must change.",
}


def show(tab: Tab) -> None:
    cig, explorer, vertex, selected = tab.cig, tab.explorer, tab.vertex, tab.selection
    sub_issue = cig.by_id.get(selected.sub_issue or "")
    names = names_in_code(explorer, vertex) if vertex else {}
    asked = question.context(tab)

    def pick(picked: dict[str, str]) -> None:
        if "name" in picked and picked["name"] in names:
            tab.select(selection.of_name(cig, names[picked["name"]], selected))
        elif "confirm" in picked and not tab.is_busy:
            actions.send(tab, commands.Confirm(picked["confirm"]))
        st.session_state["opens_note"] = "note" in picked
        question.answer(tab, picked)
        tab.pick(picked)

    with st.container(key="details", gap=None):
        with st.container(
            key="verdicts", horizontal=True, vertical_alignment="center", gap="xsmall"
        ):
            panel(
                "detail_heading",
                on_pick=pick,
                cig=cig,
                sub_issue=sub_issue,
                vertex=vertex,
                asked=asked,
                inquiry=explorer.inquiry,
                came_from=selected.came_from,
            )
            if not tab.is_preview:
                if vertex and (sub_issue or not asked):
                    _verdicts(tab, sub_issue, vertex)
                _more(tab, sub_issue, vertex)
        if st.session_state.pop("opens_note", False):
            note.show(tab)
        if vertex is None and not asked:
            panel("issue", issue=explorer.exploration.issue)
            return
        panel(
            "detail",
            on_pick=pick,
            cig=cig,
            sub_issue=sub_issue,
            asked=asked,
            **question.remarks(tab),
            **(
                _about(tab, sub_issue, vertex) | _code(tab, vertex, names)
                if vertex
                else _script(tab)
            ),
        )


def _about(tab: Tab, sub_issue: SubIssue | None, vertex: Vertex) -> dict[str, Any]:
    cig, around = tab.cig, tab.surroundings
    location = next((it for it in tab.step.ranking.functions if it.id == vertex.id), None)
    return {
        "chain": way_to_issue(cig, sub_issue.id)[1:] if sub_issue else [],
        "cut_off": cig.cut_off_with(sub_issue.id) if sub_issue else [],
        "neighbour": next((n for n in around.neighbours if n.vertex == vertex), None),
        "standing": around.standings.get(vertex.id),
        "reason": reason_for(tab.explorer, location) if location and not sub_issue else None,
        "companions": [it for it in cig.companions.values() if it.of == vertex.id],
    }


def _code(tab: Tab, vertex: Vertex, names: dict[str, Vertex]) -> dict[str, Any]:
    explorer, selected = tab.explorer, tab.selection
    ran = lines_that_ran(explorer, vertex)
    # A run has no lines for code that has changed since.
    if ran and explorer.inquiry and selected.call is not None:
        ran = explorer.inquiry.tree.run.calls[selected.call].lines
    changes = explorer.opened.changes
    lines, pointed = code_of(explorer, vertex), evidence_lines(explorer, vertex)
    return code_context(explorer.snapshot, vertex, lines, pointed, ran, names) | {
        "view": selected.view,
        "good": changes.good if changes else None,
        "change": changes.by_vertex.get(vertex.id) if changes else None,
        "commits": last_commits(explorer, vertex) if selected.view == "commits" else None,
    }


def _script(tab: Tab) -> dict[str, Any]:
    assert tab.explorer.inquiry is not None
    return {"vertex": None, "script": tab.explorer.inquiry.tree.run.script}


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
    elif st.button("Add as a cause", icon=":material/add:", size="medium", disabled=tab.is_busy):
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
