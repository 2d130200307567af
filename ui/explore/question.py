"""One recorded call, the answer to it, and what followed from that."""

from typing import Any

from core.debugging.answers import describe_contradiction, describe_progress
from core.evidence.answers import Judgement
from core.exploration import commands
from core.exploration.branches import last_done_in_questions
from core.recording.call_text import call_name, labelled_values
from service.rendering.values import laid_out
from ui.explore import actions
from ui.explore.tab import Tab


def context(tab: Tab) -> dict[str, Any] | None:
    """What question.html shows, if a call is selected."""
    debug_session, at = tab.explorer.debug_session, tab.selection.call
    if debug_session is None or at is None:
        return None
    run = debug_session.tree.run
    call = run.calls[at]
    values = [(label, laid_out(text)) for label, text in labelled_values(call)]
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
        "follows": _what_follows(tab) if at == tab.call_explained else None,
    }


def remarks(tab: Tab) -> dict[str, Any]:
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


def answer(tab: Tab, picked: dict[str, str]) -> None:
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


def _what_follows(tab: Tab) -> dict[str, Any]:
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
