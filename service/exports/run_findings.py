"""What a recorded run and the answers about it show, as sentences in Markdown."""

import re
from collections.abc import Collection
from dataclasses import replace

from core.cig.authors import EXPERIMENT
from core.cig.graph import ROOT, Basis, CausalEdge, Cig
from core.debugging.failure_report import without_parameters
from core.debugging.progress import reason_for_verdict
from core.debugging.session import DebugSession
from core.debugging.symptoms import unexplained_symptoms
from core.evidence.answers import Answer, Extent, Judgement
from core.recording.call_text import call_name, call_sentence
from core.recording.call_tree import tree_of
from core.recording.differences import MISSING, Difference
from core.recording.failure import Failure, failure_of
from core.recording.run import Run
from core.shell import shell_command
from core.text import clipped, counted
from service.exploring.cursor import Cursor
from service.exports.markdown_text import (
    code_span,
    escape_line,
    origin_sentence,
    prose,
    some_of,
    with_values,
)
from service.exports.verification import describe_reproduction

MOST_DIFFERENCES = 3
LONGEST_QUOTE = 200  # characters
_SLICE = re.compile(r"\[\d+:\d+\]$")
_TRUSTED = {
    Extent.FUNCTION: "{}",
    Extent.FILE: "all of {}",
    Extent.PHASE: "{} with all that it calls",
}


def describe_failure(explorer: Cursor) -> str:
    """Empty unless a recorded run failed."""
    if session := explorer.debug_session:
        if (failure := failure_of(session.tree.run)) is None:
            return ""
        said = [_how_it_failed(session.tree.run, failure), describe_reproduction(explorer)]
    else:
        runs = reversed(explorer.loaded_evidence.failing)
        said = next((_without_values(run, it) for run in runs if (it := failure_of(run))), [])
    return " ".join(filter(None, ["**The failure.**", *said])) if said else ""


def _without_values(run: Run, failure: Failure) -> list[str]:
    """Such a run keeps no command, as that may hold values. A pytest id is enough for one."""
    test = without_parameters(failure.test)
    error = (run.calls[failure.call].raised or "").partition(":")[0]
    said = [_how_it_failed(run, Failure(failure.call, test, error, failure.line))]
    if "::" in test:
        said.append(f"Reproduce it with {code_span(shell_command(['pytest', test]))}.")
    return said


def _how_it_failed(run: Run, failure: Failure) -> str:
    subject = code_span(failure.test) if failure.test else "The run"
    if not failure.source:
        raised = "" if tree_of(run).code_of[failure.call] < 0 else call_name(run, failure.call)
        where = f" in {code_span(raised)}" if raised else ""
        message = f", with {_quoted(failure.message)}" if failure.message else ""
        return f"{subject} failed{where}{message}."
    parts = [_difference(it, failure.actual) for it in failure.differences[:MOST_DIFFERENCES]]
    if more := len(failure.differences[MOST_DIFFERENCES:]):
        parts.append(counted(more, "more difference"))
    differences = f": {'; '.join(parts)}" if parts else ""
    return f"{subject} failed at {_quoted(failure.source)}{differences}."


def describe_experiment(cig: Cig) -> str:
    """Empty if there was none."""
    if (it := cig.evidence.experiment) is None:
        return ""
    caution = " That shows what broke it, which need not be what should change."
    # A commit's subject is plain text, in which a backtick starts no code.
    result = f"{escape_line(it.when)} {with_values(it.finding)}".rstrip()
    return f"**The experiment.** {result}{caution if it.has_result else ''}"


def found_code(session: DebugSession) -> dict[str, str]:
    """The vertices that the answers found at fault, the first found first, each with the reason."""
    tree, found = session.tree, dict[str, str]()
    for call in reversed(session.at_fault):
        reason = reason_for_verdict(session, call)
        found[tree.code[tree.code_of[call]]] = f"A call of it went wrong: {reason}."
    return found


def describe_link(cig: Cig, edge: CausalEdge, sentence: str) -> str:
    """The cause's `sentence`, with how it is known to bring about its effect."""
    if edge.cause in cig.experiment_chain and cig[edge.cause].text_by == EXPERIMENT:
        # These sentences hold their values, and the first is itself what was tested.
        is_first = edge.cause == cig.experiment_chain[0] and edge.basis is not Basis.TESTED
        aside = f"{edge.basis}; its link to the failure is tested" if is_first else edge.basis
        shown = with_values(cig[edge.cause].text)
        return _with_aside(shown, aside) + sentence.removeprefix(shown)
    mark = _mark_behind(cig, edge)
    if mark is None or mark.origin is None:
        value = f": {code_span(edge.value)}" if edge.value else ""
        return _with_aside(sentence, f"{edge.basis}{value}")
    origin = mark.origin
    told = origin_sentence(mark, cig[edge.cause].mappings[0].vertex.name)
    is_guess = origin.is_guess and edge.basis is Basis.ESTIMATED
    said = [_with_aside(told, "estimated: this origin is a guess" if is_guess else edge.basis)]
    said += [prose(origin.remark)] if is_guess and origin.remark else []
    said += [] if sentence == told else [sentence]
    verdicts = (it for it in cig.evidence.answers if (it.run, it.call) == (mark.run, origin.call))
    if any(it.verdict is Judgement.RIGHT for it in verdicts):
        said.append("That call was judged right, for what it was given.")
    return " ".join(said)


def callers_of(session: DebugSession, sub_issue: str, ruled_out: Collection[str]) -> list[str]:
    """The names of the calls above that sub-issue's call, the outermost first."""
    tree = session.tree
    calls = [it.call for it in session.answers if it.sub_issue == sub_issue]
    above = (
        code_span(call_name(tree.run, at))
        for call in calls[:1]
        for at in tree.callers(call)
        if tree.code_of[at] >= 0 and tree.code[tree.code_of[at]] not in ruled_out
    )
    names = list(dict.fromkeys(above))[::-1]
    if len(names) > 6:
        names[3:-3] = ["…"]
    return names


def cleared_code(session: DebugSession, blamed: set[str]) -> list[str]:
    """The vertices whose recorded calls were all judged right. Trust is no judgement."""
    tree, right = session.tree, session.calls_judged(Judgement.RIGHT)
    untrusting = replace(session, answers=tuple(it for it in session.answers if not it.extent))
    is_cleared = session.cleared & untrusting.cleared
    for call in session.calls_judged(Judgement.CALLEES_RIGHT):
        right += [it for it in tree.callees(call) if is_cleared[it] and tree.code_of[it] >= 0]
    # One right call does not rule a function out, nor does any in which blamed code ran.
    right = [call for call in right if blamed.isdisjoint(tree.vertices_beneath(call))]
    still_open = set(tree.ran_code[~is_cleared[tree.ran_at]].tolist())
    beneath = (code for call in right for code in tree.code_beneath(call))
    codes = dict.fromkeys((*tree.code_of[right], *beneath))
    return [tree.code[code] for code in codes if code not in still_open]


def describe_trust(session: DebugSession) -> list[str]:
    trusted = [
        _TRUSTED[it.extent].format(code_span(it.text)) for it in session.answers if it.extent
    ]
    return [f"Trusted, and not checked: {some_of(trusted)}."] if trusted else []


def open_points(session: DebugSession, cig: Cig) -> list[str]:
    """What the answers have raised, or the run shows, and nothing explains yet."""
    run = session.tree.run

    def told(call: int) -> str:
        return code_span(call_sentence(run, call, LONGEST_QUOTE))

    said = [
        f"The run shows no link from the cause to {told(call)}."
        for call in unexplained_symptoms(session, cig)
    ]
    said += [
        f"{told(call)} is wrong, but it may have been given something bad."
        for call in dict.fromkeys((*session.unchecked, *session.dead_ends))
    ]
    for it in session.answers:
        if it.origin and not it.origin.sub_issue and it.origin.call != it.call:
            marked = f"In {code_span(it.text)}, {code_span(it.path)} is bad."
            guess = "This is a guess." if it.origin.is_guess and it.origin.call is not None else ""
            parts = (marked, origin_sentence(it), guess, prose(it.origin.remark))
            said.append(" ".join(filter(None, parts)))
    return said


def _mark_behind(cig: Cig, edge: CausalEdge) -> Answer | None:
    """The answer "this part is bad" that was followed from the edge's effect to its cause."""
    marks = (
        it
        for it in cig.evidence.answers
        if it.origin and (it.origin.sub_issue, it.sub_issue or ROOT) == (edge.cause, edge.effect)
    )
    return next(marks, None)


def _with_aside(sentence: str, aside: str) -> str:
    return f"{sentence.removesuffix('.')} ({aside})."


def _quoted(text: str) -> str:
    return code_span(clipped(text, LONGEST_QUOTE))


def _difference(it: Difference, side: str) -> str:
    """The offsets of a piece of text would tell a reader nothing."""
    path = _SLICE.sub("", it.path.removeprefix(side))
    actual, expected = (
        "nothing" if x == MISSING else code_span(x) for x in (it.actual, it.expected)
    )
    place = f" at {_quoted(path)}" if path else ""
    if _SLICE.search(it.path):
        place = f" within {_quoted(path)}" if path else " within the text"
    return f"got {actual}{place}, expected {expected}"
