"""The right-hand pane: the selection's text, evidence and code, and the edits that it allows."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from core.cig.graph import Status, SubIssue, Verdict
from core.debugging.derived_edges import cut_off_by_pruning
from core.exploration import commands
from core.exploration.commands import Command
from core.rdfs.model import Vertex
from service.exploring.good_version import LAST_FEW, last_commits
from service.exploring.locations import evidence_lines, reason_for
from service.exploring.nearby_code import names_in_code
from service.exploring.runs import did_not_run, lines_that_ran, rare_lines
from service.exploring.stored_code import cells_for, code_of
from service.rendering.cig_layout import path_to_issue
from ui.code_graph import code_context
from ui.components import panel
from ui.explore import actions, call_lists, edit_dialogs, question, selection
from ui.explore.tab import Tab


def show(tab: Tab) -> None:
    cig, explorer, vertex, selected = tab.cig, tab.explorer, tab.vertex, tab.selection
    sub_issue = cig.by_id.get(selected.sub_issue or "")
    names = names_in_code(explorer, vertex) if vertex else {}
    asked = question.question_context(tab)

    can_be_edited = (sub_issue or not asked) and not tab.is_preview
    verdicts = _verdict_commands(tab, sub_issue, vertex) if vertex and can_be_edited else {}
    can_be_marked = bool(vertex and not tab.is_preview and vertex.id not in cig.pruned_code)
    # Beside an open question the answers are the buttons, and the edits wait in the menu.
    is_asking = bool(asked and asked["is_open"])
    place = f"{tab.place} {selected.sub_issue} {selected.vertex}"
    visit = tab.token(None)

    def pick(picked: dict[str, str]) -> None:
        if "confirmedAt" in picked:
            # The pointer and the focus may each report them, and only the first makes a step.
            if tab.token(None) == visit:
                _save_marks(tab, picked)
            return
        # A late click was meant for another step, or for other code.
        act = picked.get("act", "") if picked.get("place") == place and not tab.is_busy else ""
        if act in ("Confirm", "Write the note") and vertex and can_be_marked:
            lines = tuple(json.loads(picked.get("marked", "[]")))
            if not cig.is_confirmed(vertex.id) or lines != cig.marked_lines.get(vertex.id, ()):
                st.session_state["wants_note"] = act == "Write the note"
                actions.send(tab, commands.Confirm(vertex.id, lines))
        elif command := verdicts.get(act):
            actions.send(tab, command)
        elif picked.get("name") in names:
            tab.select(selection.of_name(cig, names[picked["name"]], selected))
        elif picked.get("place") == place:
            call_lists.follow_code_link(tab, vertex, picked)
        st.session_state["opened_dialog"] = act
        question.handle_answer(tab, picked)
        tab.handle_pick(picked)

    shared: dict[str, Any] = {"cig": cig, "sub_issue": sub_issue, "asked": asked, "place": place}
    with st.container(key="details", gap=None):
        with st.container(key="above-details"):  # always there, so that the rest keeps its state
            question.show_failure(tab)
        with st.container(
            key="verdicts", horizontal=True, vertical_alignment="center", gap="xsmall"
        ):
            panel(
                "detail_heading",
                on_pick=pick,
                **shared,
                vertex=vertex,
                debug_session=explorer.debug_session,
                came_from=selected.came_from,
                verdicts={} if is_asking else verdicts,
                is_busy=tab.is_busy,
            )
            if not tab.is_preview:
                _show_more_menu(tab, sub_issue, vertex, verdicts if is_asking else {})
        match st.session_state.pop("opened_dialog", None):
            case "Add as a cause":
                edit_dialogs.add_code(tab, vertex)
            case "Write the note":
                edit_dialogs.edit_root_cause_note(tab)
        if vertex is None and not asked:
            panel("issue", issue=explorer.exploration.issue)
            return
        panel(
            "detail",
            on_pick=pick,
            **shared,
            can_be_marked=can_be_marked,
            report=explorer.exploration.issue,
            **question.progress_context(tab),
            **call_lists.code_links(tab, vertex),
            **(
                _about_context(tab, sub_issue, vertex) | _listing_context(tab, vertex, names)
                if vertex
                else _script_context(tab)
            ),
        )


def _marks_key(tab: Tab, vertex: Vertex) -> str:
    return f"{tab.explorer.exploration.id} {vertex.id} {vertex.digest}"


def _save_marks(tab: Tab, picked: dict[str, str]) -> None:
    """The marks on confirmed code, which may have left the pane by now."""
    if picked["confirmedAt"] != tab.place or tab.is_busy:
        return
    cig, lines = tab.cig, tuple(json.loads(picked["marked"]))
    for id_, vertex in cig.vertices.items():
        if _marks_key(tab, vertex) == picked["code"] and lines != cig.marked_lines.get(id_, ()):
            actions.send(tab, commands.Confirm(id_, lines))


def _about_context(tab: Tab, sub_issue: SubIssue | None, vertex: Vertex) -> dict[str, Any]:
    cig, around = tab.cig, tab.surroundings
    location = next((it for it in tab.step.ranking.functions if it.id == vertex.id), None)
    return {
        "chain": path_to_issue(cig, sub_issue.id)[1:] if sub_issue else [],
        "cut_off": cut_off_by_pruning(cig, sub_issue.id) if sub_issue else [],
        "did_not_run": sub_issue is not None and did_not_run(tab.explorer, sub_issue),
        "neighbour": next((n for n in around.neighbours if n.vertex.id == vertex.id), None),
        "standing": around.standings.get(vertex.id),
        "reason": reason_for(tab.explorer, location) if location and not sub_issue else None,
        "companions": [it for it in cig.companions.values() if it.of == vertex.id],
    }


def _listing_context(tab: Tab, vertex: Vertex, names: dict[str, Vertex]) -> dict[str, Any]:
    explorer, selected = tab.explorer, tab.selection
    ran = lines_that_ran(explorer, vertex)
    if explorer.debug_session and selected.call is not None:
        run = explorer.debug_session.tree.run
        ran = [] if run.differs_from(vertex) else run.calls[selected.call].lines
    evidence = explorer.loaded_evidence
    changes = evidence.changes
    lines, pointed = code_of(explorer, vertex), evidence_lines(explorer, vertex)
    cells = cells_for(explorer, vertex)
    return code_context(explorer.snapshot, vertex, lines, pointed, ran, names, cells) | {
        "view": selected.view,
        "rare": rare_lines(explorer, vertex),
        "differs_from_run": not ran and any(it.differs_from(vertex) for it in evidence.failing),
        "marked": tab.cig.marked_lines.get(vertex.id, ()),
        "marks_key": _marks_key(tab, vertex),
        "step_place": tab.place,
        "good": changes.good if changes else None,
        "change": changes.by_vertex.get(vertex.id) if changes else None,
        "commits": last_commits(explorer, vertex) if selected.view == "commits" else None,
        "last_few": LAST_FEW,
    }


def _script_context(tab: Tab) -> dict[str, Any]:
    assert tab.explorer.debug_session is not None
    return {"vertex": None, "script": tab.explorer.debug_session.tree.run.script}


def _verdict_commands(
    tab: Tab, sub_issue: SubIssue | None, vertex: Vertex
) -> dict[str, Command | None]:
    """The command of each verdict button by its label, or None if the button is disabled."""
    cig, id_ = tab.cig, vertex.id
    is_open = id_ not in cig.pruned_code and cig.verdicts.get(id_) is not Verdict.CONFIRMED
    verdicts: dict[str, Command | None] = {}
    if sub_issue and sub_issue.pruned:
        verdicts["Restore"] = commands.Restore(sub_issue.id)
    elif sub_issue:
        verdicts["Prune"] = commands.Prune(sub_issue.id)
    verdicts["Not here"] = None if id_ in cig.ruled_out else commands.NotHere(id_)
    if not question.is_at_dead_end(tab):
        verdicts["Confirm"] = commands.Confirm(id_) if is_open else None
    return verdicts


def _show_more_menu(
    tab: Tab, sub_issue: SubIssue | None, vertex: Vertex | None, verdicts: dict[str, Command | None]
) -> None:
    """Actions run in a callback before the page is drawn. Dialogs must open while it is drawn."""
    callbacks: dict[str, Callable[[], None]] = {}
    dialogs: dict[str, Callable[[], None]] = {}
    of_call = question.trust_commands(tab)
    if of_call and vertex and not tab.cig.is_confirmed(vertex.id):
        of_call["The fault is in this code"] = commands.Confirm(vertex.id)
    of_call |= {label: it for label, it in verdicts.items() if it and label != "Confirm"}
    callbacks |= {label: partial(actions.send, tab, it) for label, it in of_call.items()}
    if sub_issue and vertex:
        id_ = sub_issue.id
        if tab.cig.status(id_) in (Status.QUEUED, Status.EXPANDED):
            callbacks["Expand again" if sub_issue.expanded else "Expand now"] = partial(
                actions.step_and_rerun, tab, id_
            )
            callbacks["Choose its neighbours, then expand"] = partial(
                actions.send, tab, commands.Observe(id_)
            )
        if len(sub_issue.mappings) > 1:
            callbacks["Unmap this code"] = partial(
                actions.send, tab, commands.Unmap(id_, vertex.id)
            )
        dialogs["Edges and ψ…"] = partial(edit_dialogs.edit_edges, tab, sub_issue)
        dialogs["Reword…"] = partial(edit_dialogs.reword, tab, sub_issue)
        dialogs["Merge into a duplicate…"] = partial(edit_dialogs.merge_duplicate, tab, sub_issue)
    dialogs["Find code to add…"] = partial(edit_dialogs.add_code, tab)
    last_item = {"Search again": partial(actions.send, tab, commands.Search())}
    key = "more"

    def act() -> None:
        (callbacks | last_item).get(st.session_state[key], lambda: None)()

    chosen = st.menu_button(
        "More",
        [*callbacks, *dialogs, *last_item],
        key=key,
        on_click=act,
        disabled=tab.is_busy,
        size="medium",
    )
    if chosen in dialogs:
        dialogs[chosen]()
