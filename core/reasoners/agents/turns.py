"""An agent's turns: the calls that it makes, and what it is shown of them afterwards."""

from collections.abc import Collection, Sequence

from core.reasoners.agents.asking import Remarks, UnusableReplyError
from core.reasoners.agents.budget import tokens
from core.reasoners.agents.listing import Lister
from core.reasoners.agents.replies import Call
from core.reasoners.agents.tools import Result, run_tool, written
from core.text import clipped, listed

MOST_CALLS = 4  # in one turn


def run_calls(
    lister: Lister, calls: Sequence[Call], tools: Collection[str], room: int, remarks: Remarks
) -> list[Result]:
    """The results of one turn, which fit in `room` together."""
    run, dropped = calls[:MOST_CALLS], calls[MOST_CALLS:]
    if unknown := next((call.tool for call in run if call.tool not in tools), None):
        raise UnusableReplyError(
            f"There is no tool {clipped(unknown, 40)}. Use {listed([*tools])}."
        )
    told = []
    if dropped:
        remarks.mended.append(f"Ran only the first {MOST_CALLS} of {len(calls)} calls.")
        why = f"was not run: a turn takes {MOST_CALLS} calls. Call again what you still need."
        told = [Result(clipped(", ".join(map(written, dropped)), 200), why, "", [])]
    each = (room * 9 // 10 - sum(tokens(it.text) for it in told)) // max(len(run), 2)
    results = [run_tool(lister, call, each) for call in run]
    remarks.tool_calls += [result.summary for result in results]
    return results + told
