"""One recorded call, the answer to it, and what followed from that."""

from typing import Any

from core.cig import commands
from core.cig.answering import contradiction, standing
from core.cig.branches import last_done_in_questions
from core.retrieval.evidence import Judgement
from core.runs.wording import labelled_values, name_of
from service.rendering.values import laid_out
from ui.explore import actions
from ui.explore.tab import Tab


def context(tab: Tab) -> dict[str, Any] | None:
    """What question.html shows, if a call is selected."""
    inquiry, at = tab.explorer.inquiry, tab.selection.call
    if inquiry is None or at is None:
        return None
    run = inquiry.tree.run
    call = run.calls[at]
    values = [(label, laid_out(text)) for label, text in labelled_values(call)]
    return {
        "at": at,
        "call": call,
        "name": name_of(run, at),
        "caller": None if call.parent is None else name_of(run, call.parent),
        "given": values[: len(call.arguments)],
        "outcome": values[len(call.arguments) :],
        "answer": inquiry.answers.get(at),
        "is_cleared": bool(inquiry.cleared[at]),
        "is_open": at == inquiry.question,
        "is_at_fault": at == inquiry.scope and at in inquiry.at_fault,
        "can_be_judged": inquiry.tree.code_of[at] >= 0,
        "to_undo": last_done_in_questions(tab.explorer.line),
        "follows": _what_follows(tab) if at == tab.call_explained else None,
    }


def remarks(tab: Tab) -> dict[str, Any]:
    """Where the questions have got to, whatever is selected."""
    inquiry = tab.explorer.inquiry
    has_ended = inquiry is not None and inquiry.question is None
    return {
        "ending": standing(inquiry) if inquiry and has_ended else None,
        "contradictions": [
            (contradiction(*pair), pair) for pair in (inquiry.contradictions() if inquiry else ())
        ],
    }


def answer(tab: Tab, picked: dict[str, str]) -> None:
    """The buttons carry the call that was on the screen, which is the one that is judged."""
    if tab.is_busy:
        return
    if "verdict" in picked:
        actions.send(tab, commands.Judge(Judgement(picked["verdict"]), int(picked["judged"])))
    elif "undo" in picked:
        # A late second click names a step that has been taken back already.
        if (last := last_done_in_questions(tab.explorer.line)) and str(last.number) == picked[
            "undo"
        ]:
            actions.send(tab, commands.Undo(last.number))
    elif "withdraw" in picked:
        actions.send(tab, commands.Withdraw(picked["withdraw"]))


def _what_follows(tab: Tab) -> dict[str, Any]:
    before, after = tab.explorer.at(tab.step.parent).inquiry, tab.explorer.inquiry
    assert before is not None
    assert after is not None
    assert tab.call_explained is not None
    above = after.wrong_call_above(tab.call_explained)
    return {
        "before": before.suspects_left,
        "after": after.suspects_left,
        "beneath": int(after.tree.ends[tab.call_explained]) - tab.call_explained - 1,
        "effect": None if above is None else name_of(after.tree.run, above),
    }
