"""The Calls pane: a recording's tree of calls, or those of a search, a function or a line."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import streamlit as st

from core.debugging.search import Match, MatchKind, calls_at_line, calls_of, find_calls
from core.debugging.session import DebugSession
from core.rdfs.model import Vertex
from core.recording.call_text import call_and_outcome, call_name
from core.recording.call_tree import CallTree
from ui.components import panel
from ui.explore import selection
from ui.explore.tab import Tab

CALLS_PER_PAGE = 50
CALLERS_SHOWN = 6
SENTENCE_LENGTH = 120


@dataclass(frozen=True)
class Listing:
    """What the pane lists in place of the tree."""

    run: str  # by digest
    title: str = ""
    calls: tuple[int, ...] = ()
    text: str = ""  # that is searched for, in place of the two fields above
    kind: str = ""  # the one `MatchKind` to list
    start: int = 0


def is_shown() -> bool:
    return st.session_state.get("pane") == "calls"


def switch_pane(picked: dict[str, str]) -> None:
    """The click names its pane, because a poll that crosses a click makes it arrive twice."""
    if "pane" in picked:
        st.session_state["pane"] = picked["pane"]


def show(tab: Tab, session: DebugSession) -> None:
    listing = st.session_state.get("listed_calls")
    if listing and listing.run == session.given.digest:
        _show_listing(tab, session, listing)
    else:
        _show_tree(tab, session)


def call_row(session: DebugSession, call: int) -> dict[str, Any]:
    tree = session.tree
    has_outcome = tree.can_be_judged(call) or tree.run.calls[call].raised
    text, outcome = call_and_outcome(tree.run, call, SENTENCE_LENGTH)
    return {
        "at": call,
        "name": call_name(tree.run, call),
        "text": text,
        "outcome": outcome if has_outcome else "",
        "status": session.status(call),
        "beneath": int(tree.ends[call]) - call - 1,
        "repeats": tree.run.calls[call].repeats,
    }


def code_links(tab: Tab, vertex: Vertex | None) -> dict[str, Any]:
    """For code.html: how many calls of the code were kept, and how many each line made."""
    session, at = tab.explorer.debug_session, tab.selection.call
    if session is None:
        return {"own_calls": 0, "line_calls": {}}
    tree = session.tree
    own = calls_of(tree, vertex.id) if vertex else []
    callers = [] if vertex and tree.run.differs_from(vertex) else own if at is None else [at]
    lines = (tree.run.calls[it].line for caller in callers for it in tree.callees(caller))
    return {"own_calls": len(own), "line_calls": Counter(lines)}


def follow_code_link(tab: Tab, vertex: Vertex | None, picked: dict[str, str]) -> None:
    """Goes to the one call that a link of `code_links` stands for, or lists the several."""
    session, at = tab.explorer.debug_session, tab.selection.call
    if session is None or "callsAt" not in picked:
        return
    tree, line = session.tree, picked["callsAt"]
    if line and at is not None:
        title = f"from line {line} of call {at}"
        calls = [it for it in tree.callees(at) if tree.run.calls[it].line == int(line)]
    elif vertex is None:
        return
    elif line:
        title = f"from line {line} of {vertex.name}"
        calls = calls_at_line(tree, vertex.id, int(line))
    else:
        title, calls = f"of {vertex.name}", calls_of(tree, vertex.id)
    if len(calls) == 1 and calls != [at]:
        tab.select(replace(selection.of_call(tab.cig, session, calls[0]), came_from=tab.selection))
        return
    place = calls.index(at) if at in calls else 0
    listing = Listing(session.given.digest, title, tuple(calls), start=_page_of(place))
    st.session_state.update(pane="calls", listed_calls=listing)


def _page_of(place: int) -> int:
    return place - place % CALLS_PER_PAGE


def _handle_pick(tab: Tab, session: DebugSession, picked: dict[str, str]) -> None:
    switch_pane(picked)
    tab.handle_pick(picked)
    if "find" in picked:
        text = picked["find"]
        st.session_state["listed_calls"] = text.strip() and Listing(session.given.digest, text=text)


def _show_listing(tab: Tab, session: DebugSession, listing: Listing) -> None:
    def pick(picked: dict[str, str]) -> None:
        _handle_pick(tab, session, picked)
        if "start" in picked:
            start, kind = int(picked["start"]), picked["kind"]
            st.session_state["listed_calls"] = replace(listing, start=start, kind=kind)

    matches = find_calls(session.tree, listing.text) if listing.text else []
    shown = [it for it in matches if listing.kind in ("", it.kind)]
    page = slice(listing.start, listing.start + CALLS_PER_PAGE)
    panel(
        "found_calls",
        "calls",
        on_pick=pick,
        listing=listing,
        calls=[call_row(session, it) for it in listing.calls[page]],
        matches=[_match_row(session.tree, it) for it in shown[page]],
        total=len(matches or listing.calls),
        kinds=Counter(it.kind for it in matches),
        count=len(shown or listing.calls),
        page_size=CALLS_PER_PAGE,
        selected=tab.selection.call,
    )


def _match_row(tree: CallTree, match: Match) -> dict[str, Any]:
    if match.kind is MatchKind.NAME:
        text, outcome = call_and_outcome(tree.run, match.call, SENTENCE_LENGTH)
        return {"at": match.call, "name": text, "part": outcome, "kind": match.kind}
    name, part = call_name(tree.run, match.call), f"{match.path} = {match.preview}"
    return {"at": match.call, "name": name, "part": part, "kind": match.kind}


def _show_tree(tab: Tab, session: DebugSession) -> None:
    """The whole tree is too large to send, so one page of one level is listed at a time."""
    tree, selected = session.tree, tab.selection.call
    place = (tab.place, selected)
    last_place, opened, start = st.session_state.get("opened_call", (None, None, 0))
    if last_place != place:
        opened = session.opened if selected is None else tree.run.calls[selected].parent
        start = _page_of(
            next((at for at, call in enumerate(tree.callees(opened)) if call == selected), 0)
        )

    def pick(picked: dict[str, str]) -> None:
        _handle_pick(tab, session, picked)
        new_place = (tab.place, tab.selection.call)
        if "open" in picked:
            inside = int(picked["open"]) if picked["open"] else None
            st.session_state["opened_call"] = (new_place, inside, int(picked.get("start", 0)))
        else:
            st.session_state["opened_call"] = (new_place, opened, start)

    path = [] if opened is None else [opened, *islice(tree.callers(opened), CALLERS_SHOWN - 1)]
    callees = list(tree.callees(opened))
    panel(
        "calls",
        on_pick=pick,
        total=len(tree),
        opened=opened,
        has_more_above=bool(path) and tree.run.calls[path[-1]].parent is not None,
        path=[call_row(session, call) for call in reversed(path)],
        callees=[call_row(session, call) for call in callees[start : start + CALLS_PER_PAGE]],
        start=start,
        count=len(callees),
        page_size=CALLS_PER_PAGE,
        selected=selected,
    )
