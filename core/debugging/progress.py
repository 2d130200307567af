"""The questions in words: what is asked and why, and where they have got to."""

from core.debugging.session import DebugSession, Topic
from core.debugging.value_sources import reads_files
from core.evidence.answers import Answer, Judgement
from core.recording.after_call import is_within
from core.recording.call_paths import SQL
from core.recording.call_text import call_name, question_about
from core.recording.call_tree import CallTree
from core.recording.deep_advice import deep_command, deep_offer
from core.text import counted, listed

WORTH_NAMING = 0.15  # a suspect's chance
_MOST_NAMED = 3


def describe_question(session: DebugSession) -> str:
    """Empty when the questions have ended."""
    if session.topic in (Topic.CALL, Topic.ORIGIN) and session.question is not None:
        return question_about(session.tree.run, session.question)
    if session.topic is None or session.scope is None:
        return ""
    name = call_name(session.tree.run, session.scope)
    if session.topic is Topic.CALLEES:
        return f"Did one of the calls that {name} made go wrong?"
    return f"Were the inputs of {name} good when it was called?"


def describe_lead(session: DebugSession) -> str:
    """Why that is asked, if there is more to say than that it halves the suspects."""
    if session.topic is Topic.ORIGIN and session.lead:
        return session.lead.why
    if session.topic is Topic.CALLEES:
        return _alike_but_open(session)
    if session.topic is not Topic.INPUTS or session.scope is None:
        return ""
    said = "If so, the fault is in its own code."
    tree, scope = session.tree, session.scope
    if session.open_code(scope) != {tree.code_of[scope]} or session.may_be_misled(scope):
        said = "If not, the fault came earlier."
    read = session.globals_read_beneath(session.scope)
    named = [f"{name} (call {at})" for name, at in read.items()]
    if len(named) > _MOST_NAMED + 1:
        named[_MOST_NAMED:] = [counted(len(named) - _MOST_NAMED, "more global")]
    if named:
        said += f" Its callees read {listed(named)} too."
    if reads_files(tree.run, scope):
        said += " Any file that it read counts too, and is not recorded."
    if queries := session.queries_read_by(scope):
        named = [f"{call_name(tree.run, it)} (call {it})" for it in queries[-_MOST_NAMED:]]
        named += [f"{more:,} earlier"] if (more := len(queries) - len(named)) else []
        said += f" The database’s rows count too: see {listed(named)}."
    return said


def describe_progress(session: DebugSession) -> str:
    """Where the questions have got to."""
    if session.scope is not None and session.scope in session.at_fault:
        return _found(session, session.scope)
    if session.is_settled:
        return "You confirmed code that ran, so the questions end here."
    if mark := session.bad_constant:
        return (
            f"No function was seen to make or change the bad {mark.path}. Look at the statement "
            f"that assigns it, and at {call_name(session.tree.run, mark.call)}’s use of it."
        )
    said = [_dead_end(session, call) for call in session.dead_ends[:1]]
    said += [_unchecked(session, call) for call in session.unchecked[:1]]
    left = _suspects(session) if session.topic else _what_is_open(session)
    return " ".join([*said, left])


def describe_contradiction(tree: CallTree, right: Answer, wrong: Answer) -> str:
    how = "holds" if tree.contains(right.call, wrong.call) else "has the same values as"
    return (
        f"{right.id} and {wrong.id} contradict each other: call {right.call} is right, yet it "
        f"{how} call {wrong.call}, which is wrong. The wrong one counts."
    )


def reason_for_verdict(session: DebugSession, at: int) -> str:
    """Why the answers put the fault in that call's own code, as the end of a sentence."""
    tree = session.tree
    is_asked = at in session.calls_judged(Judgement.INPUTS_GOOD)
    inputs = "its inputs were good" if is_asked else "it read no input"
    callees = "what it called was right"
    if mark := session.bad_input_beneath(at):
        name = call_name(tree.run, mark.call)
        callees = f"{name} was given a bad {mark.path} inside it"
        if tree.run.is_query(mark.call) and is_within(mark.path, SQL):
            callees = f"it sent a wrong {name}"
    elif all(map(tree.run.is_query, range(at + 1, tree.ends[at]))):
        callees = "it called nothing else of the project’s"
    elif session.trusted[tree.code_beneath(at)].any():
        callees += ", trusted or ruled out"
    return f"{inputs}, and {callees}"


def _found(session: DebugSession, at: int) -> str:
    tree, name = session.tree, call_name(session.tree.run, at)
    said = f"The fault is in {name}’s own code: {reason_for_verdict(session, at)}."
    others = dict.fromkeys(call_name(tree.run, it) for it in session.at_fault)
    del others[name]
    return f"{said} Your answers also put a fault in {listed([*others])}." if others else said


def _dead_end(session: DebugSession, call: int) -> str:
    how = "ruled out" if session.tree.code_of[call] in session.ruled_out else "trust"
    name = call_name(session.tree.run, call)
    said = f"You {how} {name}, though its call {call} is wrong"
    return f"{said}, so it may have been given something bad."


def _unchecked(session: DebugSession, call: int) -> str:
    name = call_name(session.tree.run, call)
    said = f"Call {call} of {name} is wrong, but"
    is_unsure = call in session.calls_judged(Judgement.INPUTS_UNSURE)
    if is_unsure or not session.tree.run.calls[call].generated_by:
        return f"{said} it may have been given something bad."
    makers = [*dict.fromkeys(call_name(session.tree.run, it) for it in session.code_makers)]
    by = f" by {listed(makers)}" if makers else ""
    return f"{said} it ran code that was generated{by}, and such code is not recorded."


def _suspects(session: DebugSession) -> str:
    left = session.suspects_left
    told = f"{counted(left, 'suspect')} {'is' if left == 1 else 'are'} left"
    still_open = [it for it in session.suspects if not it.is_at_fault]
    likeliest = [it.vertex.name for it in still_open[:_MOST_NAMED] if it.chance >= WORTH_NAMING]
    which = ":" if len(likeliest) == left else ", the likeliest"
    return f"{told}{which} {listed(likeliest)}." if likeliest else f"{told}."


def _what_is_open(session: DebugSession) -> str:
    """At an end without a fault found. It names no function as the one to confirm."""
    tree, run, left = session.tree, session.tree.run, session.suspects_left
    if not left:
        further = "further " if session.at_fault else ""
        return (
            f"No {further}suspect is left. Any {further}fault is in code that was not recorded "
            "or did not run, or an answer is mistaken."
        )
    told = f"No {'further ' if session.at_fault else ''}fault is found yet."
    if alike := _alike_but_open(session):
        return f"{told} {alike}"
    if unread := session.too_many_to_clear:
        name = call_name(run, unread[0])
        return (
            f"{told} {counted(len(unread), 'more call')} of {name} are too many to clear unread. "
            f"Find the suspect one by a value, or trust {name}."
        )
    if unkept := sorted(session.unkept_code(session.scope), key=lambda it: -session.chances[it]):
        names = [run.vertices[tree.code[it]].name for it in unkept[:_MOST_NAMED]]
        names += (
            [counted(len(unkept) - len(names), "more function")] if unkept[len(names) :] else []
        )
        where = "" if session.scope is None else f" beneath {call_name(run, session.scope)}"
        told += f" Calls of {listed(names)}{where} were not kept, and one of them may be wrong."
        kept = next((at for at, code in enumerate(tree.code_of) if code == unkept[0]), None)
        command = "" if kept is None else deep_command(run, kept)
        return f"{told} {deep_offer(command) if command else 'Record a smaller run.'}"
    told += f" {counted(left, 'suspect')} {'is' if left == 1 else 'are'} left."
    if session.unchecked:
        return told
    if session.calls_judged(Judgement.UNSURE):
        return f"{told} Only calls that you were not sure of can tell them apart."
    return f"{told} The open calls are much like those that you have judged: see the list of calls."


def _alike_but_open(session: DebugSession) -> str:
    """Tells of a right call that does not clear the open calls which read the same as it."""
    tree, run = session.tree, session.tree.run
    still_open = set(tree.first_alike[session.open_calls(session.scope)].tolist())
    for call in session.calls_judged(Judgement.RIGHT):
        if tree.first_alike[call] in still_open or tree.hides_others(call):
            offer = deep_offer(deep_command(run, call)) if run.values else "Record the run again."
            return (
                f"Other calls of {call_name(run, call)} read the same as call {call}, but may "
                f"differ in parts that are masked or were not kept. {offer}"
            ).strip()
    return ""
