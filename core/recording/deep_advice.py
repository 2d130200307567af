"""What to say when a recording lacks a value, and the command that would record it."""

import re

from core.recording.call_paths import (
    input_roots,
)
from core.recording.call_view import shows_no_effect
from core.recording.run import Run
from core.shell import shell_command

DEEP_FILE = "deep.glrun"
DEEP_OFFER = "To keep more, run this in the same folder and environment as before"
STARTS_AGAIN = "the questions start again on the new recording"
RECORDED_LEVELS = 28  # the recorder's limit, with `--deep` too
_PATH_STEP = re.compile(r"""\[(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\]])*+\]|\.""")
_OFFERED = re.compile(
    rf"{DEEP_OFFER} \({STARTS_AGAIN}\): graphlocator trace --deep '?([^\s']+)'? --output "
)


def deep_command(run: Run, at: int) -> str:
    """The command that records the call's function in depth, or none if this run did so."""
    function = run.functions[run.calls[at].function]
    if function.deep or function.query:
        return ""
    trace = ["graphlocator", "trace", "--deep", function.name, "--output", DEEP_FILE, "--"]
    return shell_command([*trace, *(run.command or ["COMMAND"])])


def deep_offer(command: str) -> str:
    """On one line that ends with the command. It is empty if there is no command."""
    return command and f"{DEEP_OFFER} ({STARTS_AGAIN}): {command}"


def reached_limit(run: Run, at: int, path: str) -> str:
    """Why no other recording keeps more of the call's value at that path. Empty if one may."""
    if len(_PATH_STEP.findall(path)) >= RECORDED_LEVELS:
        return f"That is the limit: a recording goes about {RECORDED_LEVELS} levels deep."
    function = run.functions[run.calls[at].function]
    if function.deep:
        return f"That is the limit: {function.name} was recorded in depth already."
    return ""


def limit_or_offer(run: Run, at: int, path: str) -> str:
    """What follows the news that the value at that path was not kept."""
    return reached_limit(run, at, path) or deep_offer(deep_command(run, at))


def split_offer(text: str) -> tuple[str, str]:
    """The text before its `deep_offer`, and the function that this names, if it has one."""
    found = _OFFERED.search(text)
    return (text[: found.start()].rstrip(), found[1]) if found else (text, "")


def unseen_change_note(run: Run, at: int) -> str:
    """For a call that seems to have done nothing, though its inputs were not all kept."""
    call, table = run.calls[at], run.table
    if not (run.values and shows_no_effect(call)):
        return ""
    seen = set(waiting := list(input_roots(call).values()))
    while waiting:
        if not table.is_whole(value := waiting.pop()):
            waiting += (new := set(table[value].parts) - seen)
            seen |= new
    # An object that is cut in one place may be complete in another.
    complete = {table[it].identity for it in seen if not table[it].missing} - {0}
    if any(table[it].missing and table[it].identity not in complete for it in seen):
        return "Its inputs were kept only in part, so a change may not show."
    return ""
