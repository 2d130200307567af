"""The questions on screen: the failure, the call that is asked about, and the answers to it."""

from typing import Any

import streamlit as st

from core.cig.graph import ROOT
from core.debugging.progress import (
    describe_contradiction,
    describe_lead,
    describe_progress,
    describe_question,
)
from core.debugging.session import DebugSession, Topic
from core.debugging.symptoms import unexplained_symptoms
from core.errors import UserError
from core.evidence.answers import Answer, Extent, Judgement
from core.exploration import commands
from core.exploration.branches import last_done_in_questions
from core.exploration.steps import StepKind
from core.recording.call_text import call_name, format_call, format_outcome, question_about
from core.recording.call_view import output_rows
from core.recording.deep_advice import unseen_change_note
from core.recording.failure import failure_of
from service.rendering.value_tree import ValueTree
from ui.components import panel
from ui.explore import actions, call_values, rerun_controls, selection
from ui.explore.call_lists import CALLS_PER_PAGE, call_row
from ui.explore.tab import Tab

_TRUST_LABELS = {
    Extent.FUNCTION: "Trust this function",
    Extent.FILE: "Trust this file",
    Extent.PHASE: "Trust this phase: the function and all that it calls",
}


def question_context(tab: Tab) -> dict[str, Any] | None:
    """What question.html shows, if a call is selected."""
    session, at = tab.explorer.debug_session, tab.selection.call
    if session is None or at is None:
        return None
    run = session.tree.run
    call, failure = run.calls[at], failure_of(run)
    last = last_done_in_questions(tab.explorer.line)
    outputs, inputs = ValueTree(run, at).roots()
    is_open = session.topic is not None and at == selection.open_call(session)
    topic = session.topic if is_open else None
    offers, tree = rerun_controls.offers_for(tab.explorer), f"{session.given.digest} {at}"
    variables = rerun_controls.locals_of(tab.explorer, session, at)
    is_function = run.vertex_of(at) and run.functions[call.function].name != "<module>"
    return {
        "at": at,
        "call": call,
        "name": call_name(run, at),
        "caller": None if call.parent is None else call_name(run, call.parent),
        "tree": tree,
        "earlier_tree": st.session_state.get("earlier_trees", {}).get(tree, ""),
        "live": offers,
        "locals": variables,
        "can_read_locals": bool(offers and is_function and not (variables or run.is_query(at))),
        "outputs": outputs,
        "inputs": inputs,
        "has_only_texts": run.has_values and not run.values,
        "deep_offer": rerun_controls.deep_offer_for(offers, run, at),
        "unseen_change": unseen_change_note(run, at),
        "answer": session.verdicts.get(at),
        "marks": [it for it in session.answers if it.call == at and it.path],
        "is_cleared": bool(session.cleared[at]),
        "status": session.status(at),
        "is_open": is_open,
        "topic": topic,
        "sentence": describe_question(session) if is_open else question_about(run, at),
        "lead": describe_lead(session) if is_open else "",
        "globals_beneath": session.globals_read_beneath(at) if topic is Topic.INPUTS else {},
        "is_at_fault": at == session.scope and at in session.at_fault,
        "failed_line": failure.line if failure and failure.call == at else None,
        "can_be_judged": session.tree.can_be_judged(at),
        "to_undo": None if last and last.kind is StepKind.ITERATION else last,
        "lesson": _lesson(tab) if tab.selection.shows_lesson and at == tab.explained_call else None,
    }


def progress_context(tab: Tab) -> dict[str, Any]:
    """Where the questions have got to, which is shown whatever is selected."""
    session = tab.explorer.debug_session
    if session is None:
        return dict.fromkeys(("ending", "is_found", "contradictions", "callees", "going_on"), ())
    return {
        "live": rerun_controls.offers_for(tab.explorer),
        "is_found": session.scope in session.at_fault,
        "ending": None if session.topic else describe_progress(session),
        "contradictions": [
            (describe_contradiction(session.tree, *pair), pair) for pair in session.contradictions()
        ],
        "callees": _callees(tab, session),
        "going_on": _going_on(tab, session),
    }


def is_at_dead_end(tab: Tab) -> bool:
    """Whether a call is on screen, and the questions have ended with no fault found."""
    session = tab.explorer.debug_session
    has_ended = session is not None and session.topic is None and not session.is_settled
    return has_ended and tab.selection.call is not None


def show_failure(tab: Tab) -> None:
    """Above every call until the first answer, and later above the call that failed."""
    session, at = tab.explorer.debug_session, tab.selection.call
    failure = session and failure_of(session.tree.run)
    if not (session and failure) or at is None or not (session.is_at_start or at == failure.call):
        return

    def pick(picked: dict[str, str]) -> None:
        handle_answer(tab, picked)
        tab.handle_pick(picked)

    run = session.tree.run
    sides = {it.part: it.text for it in output_rows(run, failure.call) if not it.depth}
    # Only in an equality is the other side what was expected. A difference words the others.
    assertion = run.calls[failure.call].assertion
    is_equality = assertion is not None and assertion.operator == "=="
    wanted = [it.expected for it in failure.differences if it.path == failure.actual]
    panel(
        "failure",
        on_pick=pick,
        failure=failure,
        name=call_name(run, failure.call),
        actual=sides.get(failure.actual, ""),
        expected=next(iter(wanted), sides.get(failure.expected) if is_equality else ""),
        is_shown=at == failure.call,
    )


def trust_commands(tab: Tab) -> dict[str, commands.Command]:
    """By their label in the menu."""
    session, at = tab.explorer.debug_session, tab.selection.call
    if session is None or at is None or session.tree.code_of[at] < 0:
        return {}
    return {
        label: commands.AnswerQuestion(Judgement.TRUST, at, extent=extent)
        for extent, label in _TRUST_LABELS.items()
    }


def handle_answer(tab: Tab, picked: dict[str, str]) -> None:
    """The buttons carry the call that was on the screen, which is the one that is judged."""
    session = tab.explorer.debug_session
    if tab.is_busy or _is_of_earlier_recording(tab, picked):
        return
    rerun_controls.handle_pick(tab.explorer, picked)
    if "verdict" in picked and session:
        at = int(picked["judged"])
        try:
            path = call_values.marked_path(session.tree.run, at, picked)
        except UserError as error:
            st.session_state["error"] = error
            st.rerun()
        actions.send(tab, commands.AnswerQuestion(Judgement(picked["verdict"]), at, path))
    elif "undo" in picked:
        # A late second click names a step that has been taken back already.
        last = last_done_in_questions(tab.explorer.line)
        if last and str(last.number) == picked["undo"]:
            actions.send(tab, commands.Undo(last.number))
    elif "withdraw" in picked:
        actions.send(tab, commands.Withdraw(picked["withdraw"]))
    elif "callees" in picked:
        st.session_state["listed_callees"] = (tab.place, picked["callees"], int(picked["start"]))


def _is_of_earlier_recording(tab: Tab, picked: dict[str, str]) -> bool:
    """A late click names its call by a number that a new recording has given to another."""
    is_rerun = tab.step.change.kind is StepKind.RERUN
    return is_rerun and picked.get("place", tab.place).partition(" ")[0] != tab.place


def _callees(tab: Tab, session: DebugSession) -> dict[str, Any] | None:
    """One page of the wrong call's open callees, while that call or one in it is on screen."""
    scope, at, run = session.scope, tab.selection.call, session.tree.run
    if scope is None or at is None or not session.open_callees:
        return None
    if at != session.question and not session.tree.contains(scope, at):
        return None
    calls = session.open_callees
    current = next((it for it in calls if session.tree.contains(it, at)), None)
    first = 0 if current is None else calls.index(current)
    place, text, start = st.session_state.get("listed_callees", (None, "", 0))
    if place != tab.place:
        text, start = "", first - first % CALLS_PER_PAGE
    if text:
        lines = ((it, f"{format_call(run, it)} {format_outcome(run.calls[it])}") for it in calls)
        calls = [it for it, line in lines if text.casefold() in line.casefold()]
    return {
        "scope": scope,
        "name": call_name(run, scope),
        "total": len(session.open_callees),
        "unkept": [run.vertices[session.tree.code[it]].name for it in session.unkept_code(scope)],
        "current": current,
        "filter": text,
        "rows": [call_row(session, it) for it in calls[start : start + CALLS_PER_PAGE]],
        "start": start,
        "count": len(calls),
        "page_size": CALLS_PER_PAGE,
    }


def _going_on(tab: Tab, session: DebugSession) -> dict[str, Any] | None:
    if not session.is_settled or not (calls := unexplained_symptoms(session, tab.cig)):
        return None
    return {"found": session.found_call, "calls": [call_row(session, it) for it in calls]}


def _lesson(tab: Tab) -> dict[str, Any]:
    """What the answer of this step changed, from the questions before it and after it."""
    before, after = tab.explorer.at(tab.step.parent).debug_session, tab.explorer.debug_session
    assert before is not None
    assert after is not None
    answer = after.answers[-1]
    return {
        "answer": answer,
        "before": before.suspects_left,
        "after": after.suspects_left,
        "beneath": int(after.tree.ends[answer.call]) - answer.call - 1,
        "newly_cleared": int((after.cleared & ~before.cleared).sum()),
        "has_good_inputs": after.has_good_inputs(answer.call),
        "effects": _effects(tab, answer),
    }


def _effects(tab: Tab, answer: Answer) -> list[str]:
    edges = tab.cig.effects(answer.sub_issue) if answer.sub_issue in tab.cig.by_id else []
    return [
        "the issue"
        if it.effect == ROOT
        else f"what went wrong in {tab.cig[it.effect].mappings[0].vertex.name}"
        for it in edges
    ]
