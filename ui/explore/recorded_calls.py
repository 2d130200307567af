"""A recording on screen: the question about one call, its answer, and the tree of calls."""

from itertools import islice
from typing import Any

import msgspec
import streamlit as st

from core.debugging.progress import describe_contradiction, describe_progress
from core.debugging.session import DebugSession
from core.evidence.answers import Judgement
from core.exploration import commands
from core.exploration.branches import last_done_in_questions
from core.recording.call_text import call_and_outcome, call_name
from core.recording.deep_advice import deep_command, unseen_change_note
from service.rendering.templates import render
from service.rendering.value_tree import Source, ValueTree
from ui.components import OnPick, mount, panel
from ui.explore import actions
from ui.explore.tab import Tab

CALLS_PER_PAGE = 50
CALLERS_SHOWN = 6
SENTENCE_LENGTH = 120


def question_context(tab: Tab) -> dict[str, Any] | None:
    """What question.html shows, if a call is selected."""
    session, at = tab.explorer.debug_session, tab.selection.call
    if session is None or at is None:
        return None
    run = session.tree.run
    call = run.calls[at]
    outputs, inputs = ValueTree(run, at).roots()
    return {
        "at": at,
        "call": call,
        "name": call_name(run, at),
        "caller": None if call.parent is None else call_name(run, call.parent),
        "tree": f"{session.given.digest} {at}",
        "outputs": outputs,
        "inputs": inputs,
        "has_only_texts": run.has_values and not run.values,
        "deep_command": deep_command(run, at),
        "unseen_change": unseen_change_note(run, at),
        "answer": session.verdicts.get(at),
        "is_cleared": bool(session.cleared[at]),
        "is_open": at == session.question,
        "is_at_fault": at == session.scope and at in session.at_fault,
        "can_be_judged": session.tree.code_of[at] >= 0,
        "to_undo": last_done_in_questions(tab.explorer.line),
        "follows": _effects_of_answer(tab) if at == tab.explained_call else None,
    }


@st.fragment
def serve_values(session: DebugSession) -> None:
    """Sends the parts of values that the page asks for. As a fragment, it redraws nothing else."""

    def remember(request: dict[str, str]) -> None:
        st.session_state["wanted_values"] = request

    request = st.session_state.pop("wanted_values", {})
    tree, run, parts = request.get("tree", ""), session.tree.run, {}
    digest, _, at = tree.partition(" ")
    if digest == session.given.digest:  # a late request may be about another run
        values, command = ValueTree(run, int(at)), deep_command(run, int(at))
        for name in msgspec.json.decode(request["sources"], type=list[str]):
            contents = values.fetch(msgspec.json.decode(name, type=Source))
            parts[name] = render("value_parts", parts=contents, deep_command=command)
    mount(("clipboard", "values"), "values", {"tree": tree, "parts": parts}, remember)


def progress_context(tab: Tab) -> dict[str, Any]:
    """The outcome of the questions and any contradictions, shown whatever is selected."""
    session = tab.explorer.debug_session
    has_ended = session is not None and session.question is None
    return {
        "ending": describe_progress(session) if session and has_ended else None,
        "contradictions": [
            (describe_contradiction(session.tree, *pair), pair) for pair in session.contradictions()
        ]
        if session
        else [],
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
        last = last_done_in_questions(tab.explorer.line)
        if last and str(last.number) == picked["undo"]:
            actions.send(tab, commands.Undo(last.number))
    elif "withdraw" in picked:
        actions.send(tab, commands.Withdraw(picked["withdraw"]))


def show_call_tree(tab: Tab, session: DebugSession, on_swap: OnPick) -> None:
    """The whole tree is too large to send, so one page of one level is listed at a time."""
    tree, selected = session.tree, tab.selection.call
    place = (tab.place, selected)
    last_place, opened, start = st.session_state.get("opened_call", (None, None, 0))
    if last_place != place:
        opened = session.opened if selected is None else tree.run.calls[selected].parent
        at = next((at for at, call in enumerate(tree.callees(opened)) if call == selected), 0)
        start = at - at % CALLS_PER_PAGE

    def pick(picked: dict[str, str]) -> None:
        on_swap(picked)
        tab.handle_pick(picked)
        new_place = (tab.place, tab.selection.call)
        if "open" in picked:
            inside = int(picked["open"]) if picked["open"] else None
            st.session_state["opened_call"] = (new_place, inside, int(picked.get("start", 0)))
        else:
            st.session_state["opened_call"] = (new_place, opened, start)

    def row(call: int) -> dict[str, object]:
        has_outcome = tree.code_of[call] >= 0 or tree.run.calls[call].raised
        text, outcome = call_and_outcome(tree.run, call, SENTENCE_LENGTH)
        return {
            "at": call,
            "text": text,
            "outcome": outcome if has_outcome else "",
            "status": session.status(call),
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
        page_size=CALLS_PER_PAGE,
        selected=selected,
    )


def _effects_of_answer(tab: Tab) -> dict[str, Any]:
    before, after = tab.explorer.at(tab.step.parent).debug_session, tab.explorer.debug_session
    assert before is not None
    assert after is not None
    assert tab.explained_call is not None
    above = after.wrong_call_above(tab.explained_call)
    return {
        "before": before.suspects_left,
        "after": after.suspects_left,
        "beneath": int(after.tree.ends[tab.explained_call]) - tab.explained_call - 1,
        "effect": None if above is None else call_name(after.tree.run, above),
    }
