"""One recorded call, the answer to it, and what followed from that."""

import re
from itertools import islice
from typing import Any

import streamlit as st

from core.debugging.answers import describe_contradiction, describe_progress
from core.debugging.session import DebugSession
from core.evidence.answers import Judgement
from core.exploration import commands
from core.exploration.branches import last_done_in_questions
from core.recording.call_text import call_name, format_call, format_outcome, labelled_values
from ui.components import OnPick, panel
from ui.explore import actions
from ui.explore.tab import Tab

_CELL = r"[\w.+-]+|…"
_ROW = rf"\[(?:{_CELL})(?:, (?:{_CELL}))*\]"
_MATRIX = re.compile(rf"(\w*\(?\[)({_ROW}(?:, {_ROW})+)(\][^\[\]'\"]*)")
CALLS_PER_PAGE = 50
CALLERS_SHOWN = 6
MAX_VALUE_LENGTH = 40


def align_matrix(value: str) -> str:
    if not (found := _MATRIX.fullmatch(value)):
        return value
    opening, inside, closing = found.groups()
    rows = [row.split(", ") for row in inside[1:-1].split("], [")]
    width = max(len(cell) for row in rows for cell in row)
    lines = ("[" + ", ".join(cell.rjust(width) for cell in row) + "]" for row in rows)
    return opening + f",\n{' ' * len(opening)}".join(lines) + closing


def question_context(tab: Tab) -> dict[str, Any] | None:
    """What question.html shows, if a call is selected."""
    debug_session, at = tab.explorer.debug_session, tab.selection.call
    if debug_session is None or at is None:
        return None
    run = debug_session.tree.run
    call = run.calls[at]
    values = [(label, align_matrix(text)) for label, text in labelled_values(call)]
    return {
        "at": at,
        "call": call,
        "name": call_name(run, at),
        "caller": None if call.parent is None else call_name(run, call.parent),
        "given": values[: len(call.arguments)],
        "outcome": values[len(call.arguments) :],
        "answer": debug_session.answers.get(at),
        "is_cleared": bool(debug_session.cleared[at]),
        "is_open": at == debug_session.question,
        "is_at_fault": at == debug_session.scope and at in debug_session.at_fault,
        "can_be_judged": debug_session.tree.code_of[at] >= 0,
        "to_undo": last_done_in_questions(tab.explorer.line),
        "follows": _effects_of_answer(tab) if at == tab.call_explained else None,
    }


def progress_context(tab: Tab) -> dict[str, Any]:
    """Where the questions have got to, whatever is selected."""
    debug_session = tab.explorer.debug_session
    has_ended = debug_session is not None and debug_session.question is None
    return {
        "ending": describe_progress(debug_session) if debug_session and has_ended else None,
        "contradictions": [
            (describe_contradiction(*pair), pair)
            for pair in (debug_session.contradictions() if debug_session else ())
        ],
    }


def handle_answer(tab: Tab, picked: dict[str, str]) -> None:
    """The buttons carry the call that was on the screen, which is the one that is judged."""
    if tab.is_busy:
        return
    if "verdict" in picked:
        actions.send(
            tab, commands.AnswerQuestion(Judgement(picked["verdict"]), int(picked["judged"]))
        )
    elif "undo" in picked:
        # A late second click names a step that has been taken back already.
        if (last := last_done_in_questions(tab.explorer.line)) and str(last.number) == picked[
            "undo"
        ]:
            actions.send(tab, commands.Undo(last.number))
    elif "withdraw" in picked:
        actions.send(tab, commands.Withdraw(picked["withdraw"]))


def show_call_tree(tab: Tab, debug_session: DebugSession, switch: OnPick) -> None:
    tree, selected = debug_session.tree, tab.selection.call
    place = (tab.place, selected)
    was_at, opened, start = st.session_state.get("opened_call", (None, None, 0))
    if was_at != place:
        opened = debug_session.opened if selected is None else tree.run.calls[selected].parent
        at = next((at for at, call in enumerate(tree.callees(opened)) if call == selected), 0)
        start = at - at % CALLS_PER_PAGE

    def pick(picked: dict[str, str]) -> None:
        switch(picked)
        tab.pick(picked)
        now = (tab.place, tab.selection.call)
        if "open" in picked:
            inside = int(picked["open"]) if picked["open"] else None
            st.session_state["opened_call"] = (now, inside, int(picked.get("start", 0)))
        else:
            st.session_state["opened_call"] = (now, opened, start)

    def row(call: int) -> dict[str, object]:
        says_more = tree.code_of[call] >= 0 or tree.run.calls[call].raised
        return {
            "at": call,
            "text": format_call(tree.run, call, MAX_VALUE_LENGTH),
            "outcome": format_outcome(tree.run.calls[call], 2 * MAX_VALUE_LENGTH) * bool(says_more),
            "status": debug_session.status(call),
            "beneath": int(tree.ends[call]) - call - 1,
            "repeats": tree.run.calls[call].repeats,
        }

    path = [] if opened is None else [opened, *islice(tree.callers(opened), CALLERS_SHOWN - 1)]
    callees = list(tree.callees(opened))
    panel(
        "calls",
        on_pick=pick,
        total=len(tree),
        opened=opened,
        has_more_above=bool(path) and tree.run.calls[path[-1]].parent is not None,
        path=[row(call) for call in reversed(path)],
        callees=[row(call) for call in callees[start : start + CALLS_PER_PAGE]],
        start=start,
        count=len(callees),
        at_a_time=CALLS_PER_PAGE,
        selected=selected,
    )


def _effects_of_answer(tab: Tab) -> dict[str, Any]:
    before, after = tab.explorer.at(tab.step.parent).debug_session, tab.explorer.debug_session
    assert before is not None
    assert after is not None
    assert tab.call_explained is not None
    above = after.wrong_call_above(tab.call_explained)
    return {
        "before": before.suspects_left,
        "after": after.suspects_left,
        "beneath": int(after.tree.ends[tab.call_explained]) - tab.call_explained - 1,
        "effect": None if above is None else call_name(after.tree.run, above),
    }
