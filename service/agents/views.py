"""An exploration and its recorded calls as short texts for an outside agent.

Each text has a size limit, and says what it left out.
"""

from collections.abc import Iterator
from itertools import islice

from core.cig.authors import PERSON
from core.cig.graph import Basis, CausalEdge, Cig
from core.cig.iteration import Case, fresh_neighbours
from core.cig.ranking import ranked_vertices, strongest_chains
from core.debugging.answers import checked_call
from core.debugging.origins import piece_path
from core.debugging.progress import describe_lead, describe_progress, describe_question
from core.debugging.search import calls_of
from core.debugging.session import DebugSession, Topic
from core.errors import UserError
from core.evidence.answers import Judgement
from core.rdfs.model import Vertex
from core.reasoners.agents.call_listing import (
    DATA_NOTICE,
    describe_failure,
    describe_origin,
    describe_part,
    list_matches,
    list_values,
)
from core.reasoners.agents.code_listing import CodeLister
from core.reasoners.agents.prompt_writer import describe_steering
from core.reasoners.agents.proposals import head_start
from core.reasoners.agents.token_budget import count_tokens, next_page_hint
from core.recording.call_text import call_name, call_sentence
from core.recording.run import Run
from core.text import clipped, counted, listed
from service.exploring.explorer import Explorer
from service.repositories.unread_warnings import describe_unread_in_report

CANDIDATE_TOKENS = 1700
CODE_TOKENS = 1200
NEIGHBOUR_TOKENS = 1100
MOST_NEIGHBOURS = 16
MOST_NAMED = 8
PAGE_CHARACTERS = 7000
LINE_CHARACTERS = 220
CALL_TOKENS = 1200
VALUE_TOKENS = 2200
MOST_CALLS = 20
MOST_CALLERS = 6
MOST_OPEN_CALLEES = 8
ORIGIN_TOKENS = 500

_MORE_CODE = "read_code gives the code that is left out, or marked …"
_JUDGE = "judge_call takes right, wrong, unsure, trust, or bad with a path."
_ANSWERS = {
    Topic.CALL: _JUDGE,
    Topic.ORIGIN: _JUDGE,
    Topic.CALLEES: "judge_call takes wrong with that call, or clear.",
    Topic.INPUTS: "judge_call takes good, unsure, or bad with a path.",
}


def sub_issue_line(cig: Cig, id_: str) -> str:
    sub_issue = cig[id_]
    effects = ", ".join(map(_effect, cig.effects(id_)))
    code = "; ".join(
        f"{it.vertex.id} {'no longer exists' if it.vanished else f'{it.role} {it.score:.2g}'}"
        + (" by the person's word" if it.role_by == PERSON else "")
        for it in sub_issue.mappings
    )
    if cited := sub_issue.citation:
        code += f"; cites {cited.path} of call {cited.call}: {cited.value}"
        code += f", given a bad {cited.input}" if cited.input else ""
    return f"{id_}, {cig.status(id_)}, causes {effects}: {sub_issue.text} [{code}]"


def _effect(edge: CausalEdge) -> str:
    basis = "" if edge.basis is Basis.ESTIMATED else f", {edge.basis}"
    return f"{edge.effect} (psi {edge.psi:.2g}{basis}{f': {edge.value}' if edge.value else ''})"


def describe_status(cig: Cig) -> str:
    answer = [it.id for it in ranked_vertices(cig) if it.in_answer]
    queue = _list_some(cig.queue) or "empty"
    return f"Must change: {_list_some(answer) or 'nothing yet'}. Queue: {queue}."


def describe_unread_files(here: Explorer) -> list[str]:
    """No tool leads to files that were not indexed, so the agent is told to open them itself."""
    if (rdfs := here.workspace.repositories.indexed(here.snapshot.id)) is None:
        return []
    said = [kind.reason for kind in rdfs.catalogue.unread_kinds]
    if flawed := len(rdfs.catalogue.flawed):
        said.append(f"{counted(flawed, 'file')} could not be read in full")
    return [
        f"{_list_some(said)}." if said else "",
        describe_unread_in_report(rdfs.catalogue, here.exploration.issue),
    ]


def list_candidates(case: Case) -> str:
    listing = CodeLister(case).vertices(head_start(case), CANDIDATE_TOKENS)
    if not listing.listed:
        return "# Candidates\nNo code matches the report's words. Use search_vertex."
    heading = (
        f"# Candidates\nThey match the report, which need not make them the cause. {_MORE_CODE}"
    )
    return f"{heading}\n{listing.text}"


def describe_exploration(here: Explorer) -> str:
    """The issue comes last, as it may run to many pages."""
    cig = here.cig
    graph = [sub_issue_line(cig, id_) for id_ in cig.by_id]
    parts = [
        "\n".join(["# The graph", *graph, describe_status(cig)]) if graph else "",
        describe_steering(cig),
        f"# The issue\n<issue>\n{here.exploration.issue}\n</issue>",
    ]
    return "\n\n".join(filter(None, parts))


def page_of(text: str, number: int) -> str:
    pages = list(_split_pages(text))
    if number > len(pages):
        raise UserError(f"There is no page {number}. It has {counted(len(pages), 'page')}.")
    more = f"\nThis is page {number} of {len(pages)}: add page={number + 1} for the next."
    return pages[number - 1] + (more if number < len(pages) else "")


def describe_sub_issue(case: Case, chosen: str, skip: int) -> str:
    """A sub-issue with its chain and its code, and a page of its neighbours."""
    cig, lister, parts = case.cig, CodeLister(case), []
    if not skip:
        own = [case.rdfs[id_] for id_ in cig[chosen].vertices if id_ in case.rdfs]
        code = lister.vertices(own, CODE_TOKENS, CODE_TOKENS // max(len(own), 1)).text
        chain = " → ".join([*strongest_chains(cig)[chosen][1], "I"])
        parts.append(f"# {chain}\n{sub_issue_line(cig, chosen)}\n{code}")
    around = fresh_neighbours(case, chosen)
    spare = (CODE_TOKENS - count_tokens("".join(parts))) // 3
    listing = lister.neighbours(around[skip:][:MOST_NEIGHBOURS], NEIGHBOUR_TOKENS + max(spare, 0))
    more = next_page_hint(len(around), skip + len(listing.listed))
    lines = [
        f"# Neighbours of {chosen}'s code that are not in the graph: {len(around):,}",
        listing.text,
        more and f'{more} Name sub_issue="{chosen}" with it.',
        _MORE_CODE,
    ]
    return "\n\n".join([*parts, "\n".join(filter(None, lines))])


def describe_opened_call(session: DebugSession, call: int | None, skip: int) -> str:
    """A call with its values, the calls above it, and a page of those that it made."""
    tree = session.tree
    call = session.opened if call is None else checked_call(session, call)
    lines = [
        f"# {session.given.name}: {counted(len(tree), 'call')}",
        DATA_NOTICE,
        *session.given.remarks,
    ]
    if call is not None and not skip:
        above = list(islice(tree.callers(call), MOST_CALLERS + 1))
        names = [f"{at} {call_name(tree.run, at)}" for at in above[:MOST_CALLERS]]
        if len(above) > MOST_CALLERS:
            names.append("…")
        path = " → ".join(reversed(names))
        lines += [f"Called from: {path}" if path else "", _call_with_values(session, call)]
    callees = list(tree.callees(call))
    lines.append(f"It made {counted(len(callees), 'call')}:" if callees else "It made no call.")
    lines += _call_lines(session, callees, skip)
    if call is not None and (left_out := tree.run.calls[call].left_out):
        names = [tree.run.functions[it].name for it in left_out]
        lines.append(
            f"The recording kept no more of its calls of {clipped(', '.join(names), 300)}."
        )
    return "\n".join(filter(None, lines))


def describe_run_failure(run: Run) -> str:
    failure = describe_failure(run)
    return failure and f"# The failure\n{DATA_NOTICE}\n{failure}"


def describe_value(session: DebugSession, call: int, path: str, piece: str, skip: int) -> str:
    run, call = session.tree.run, checked_call(session, call)
    path = piece_path(run, call, path, piece) if piece else path
    page = describe_part(run, call, path, VALUE_TOKENS, skip)
    return "\n".join([f"# {_call_heading(session, call)}", DATA_NOTICE, page])


def describe_marked_part(session: DebugSession) -> str:
    """Where the part came from that the agent has just called bad."""
    mark = session.answers[-1]
    origin = describe_origin(session.tree, mark.call, mark.path, ORIGIN_TOKENS)
    return f"# {mark.path} of call {mark.call}\n{origin}"


def list_calls_with(session: DebugSession, text: str, skip: int) -> str:
    found, page = list_matches(session.tree.run, text, CALL_TOKENS, skip)
    heading = f"# {counted(found, 'call')} with {clipped(text, 80)}"
    return "\n".join([heading, DATA_NOTICE, *session.given.remarks, page])


def list_calls_of(session: DebugSession, vertex: Vertex, skip: int) -> str:
    run, own = session.tree.run, calls_of(session.tree, vertex.id)
    if not own:
        why = "ran, but none of its calls was kept" if vertex.id in run.ran else "was not called"
        raise UserError(f"{vertex.id} {why} in {session.given.name}. Name another function.")
    heading = f"# {counted(len(own), 'call')} of {vertex.id}"
    return "\n".join(
        filter(
            None, [heading, DATA_NOTICE, *session.given.remarks, *_call_lines(session, own, skip)]
        )
    )


def describe_open_question(session: DebugSession) -> str:
    if session.scope is not None and session.scope in session.at_fault:
        wrong = [it for it in session.tree.callers(session.scope) if it in session.wrong]
        chain = " → ".join(_function_id(session, at) for at in [session.scope, *wrong])
        return (
            f"{describe_progress(session)} From there up, the calls that were judged are of "
            f"{chain}. Read its code, and propose the cause with its chain."
        )
    if session.is_settled:
        return "The code that the person confirmed explains the wrong calls."
    lines = [describe_progress(session)]
    if session.topic:
        question = f"{describe_question(session)} {_ANSWERS[session.topic]}"
        lines += [f"# The open question ({session.topic})", describe_lead(session), question]
    if session.question is not None:
        lines.append(_call_with_values(session, session.question))
    if callees := session.open_callees:
        shown = callees[:MOST_OPEN_CALLEES]
        lines += [
            f"# {counted(len(callees), 'open callee')} of the wrong call {session.scope}",
            "Say wrong of one, or clear of them all.",
            *(_call_line(session, at) for at in shown),
        ]
        if more := len(callees) - len(shown):
            lines.append(f"{more:,} more: read_calls with call={session.scope} lists them.")
    return "\n".join(filter(None, lines))


def _list_some(names: list[str]) -> str:
    if len(names) <= MOST_NAMED:
        return listed(names)
    return listed([*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"])


def _split_pages(text: str) -> Iterator[str]:
    while len(text) > PAGE_CHARACTERS:
        end = text.rfind("\n", PAGE_CHARACTERS // 2, PAGE_CHARACTERS) + 1 or PAGE_CHARACTERS
        yield text[:end]
        text = text[end:]
    yield text


def _call_lines(session: DebugSession, calls: list[int], skip: int) -> list[str]:
    lines = [_call_line(session, at) for at in calls[skip:][:MOST_CALLS]]
    return [*lines, next_page_hint(len(calls), skip + len(lines))]


def _call_line(session: DebugSession, at: int) -> str:
    beneath = int(session.tree.ends[at]) - at - 1
    facts = filter(None, [_status(session, at), f"{beneath:,} beneath" if beneath else ""])
    tags = "".join(f" [{it}]" for it in facts)
    return f"{at} {call_sentence(session.tree.run, at, LINE_CHARACTERS)}{tags}"


def _call_with_values(session: DebugSession, at: int) -> str:
    values = list_values(session.tree.run, at, CALL_TOKENS)
    how = "\nread_calls opens a path, with that call." if "[path: " in values else ""
    return f"{_call_heading(session, at)}\n{values}{how}"


def _call_heading(session: DebugSession, at: int) -> str:
    status = _status(session, at)
    return f"Call {at}, of {_function_id(session, at)}{f' [{status}]' if status else ''}"


def _function_id(session: DebugSession, at: int) -> str:
    vertex = session.tree.run.vertex_of(at)
    return vertex.id if vertex else call_name(session.tree.run, at)


def _status(session: DebugSession, at: int) -> str:
    answer, status = session.verdicts.get(at), session.status(at)
    if answer and answer.id.startswith("A") and answer.verdict is not Judgement.UNSURE:
        return f"{status}, says the person"
    return "" if status == "asked" else status
