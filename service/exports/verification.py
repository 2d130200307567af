"""The note's lines on how to reproduce the failure, and on what the edited code does."""

from core.evidence.verification import RecheckedCall, Result
from core.shell import shell_command
from service.exploring.cursor import Cursor
from service.exports.markdown_text import code_span, prose, some_of

_HEADINGS = {Result.PASSES: "**Verified.**", Result.UNDECIDED: "**Undecided.**"}


def describe_reproduction(explorer: Cursor) -> str:
    """Empty unless the exploration has a recording that names its command."""
    session = explorer.debug_session
    command = session.tree.run.command if session else []
    return f"Reproduce it with {code_span(shell_command(command))}." if command else ""


def describe_verification(explorer: Cursor, most_calls: int) -> str:
    """Empty unless the command was run again to verify."""
    it = explorer.cig.evidence.verification
    if it is None:
        return ""
    edits = f" with {some_of([code_span(path) for path in it.edited])} edited" if it.edited else ""
    said = [
        _HEADINGS.get(it.result, "**Not verified.**"),
        prose(it.sentence, [it.test] if it.test else ()),
        f"That is from {code_span(it.command)}{edits}.",
        *map(prose, it.remarks),
    ]
    calls = [f"- {_describe_call(call)}" for call in it.calls[:most_calls]]
    if more := len(it.calls[most_calls:]):
        calls.append(f"- and {more:,} more")
    return "\n".join([" ".join(said), *calls])


def _describe_call(it: RecheckedCall) -> str:
    return f"{code_span(it.text)} {prose(it.news)}"
