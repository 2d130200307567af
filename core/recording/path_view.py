"""An opened path with all that is said around it, for the front ends that show it as text."""

import re
import shlex
from dataclasses import dataclass, replace

from core.errors import UserError
from core.recording.call_view import OpenedValue, Row, open_path
from core.recording.run import Run
from core.recording.values import NotKeptError, PartChange, ValueKind
from core.text import counted

BEFORE, AFTER = "before the call", "after the call"
DEEP_FILE = "deep.glrun"


@dataclass(frozen=True)
class PathView:
    path: str
    sides: list[OpenedValue]
    changes: list[PartChange]  # what the call changed further in
    remark: str  # such as that the call added it
    deep_command: str  # empty unless some of it was not kept


def view_path(run: Run, at: int, path: str) -> PathView:
    try:
        sides = open_path(run, at, path)
    except NotKeptError as error:
        raise UserError(f"{error} To keep more: {deep_command(run, at)}") from error
    path = sides[0].path
    changes = [it for it in run.calls[at].changes if it.path.startswith((f"{path}.", f"{path}["))]
    remark = {(BEFORE,): "The call removed it.", (AFTER,): "The call added it."}.get(
        tuple(it.title for it in sides), ""
    )
    if changes:
        sides = [replace(it, title=it.title or BEFORE) for it in sides]
    lacks_parts = any(run.table[it.value].missing for it in sides)
    return PathView(path, sides, changes, remark, deep_command(run, at) if lacks_parts else "")


def check_skip(view: PathView, skip: int, total: int, noun: str) -> None:
    """An empty page would pass for an empty value."""
    if skip and skip >= total:
        raise UserError(f"{view.path} has only {counted(total, noun)} to show. Skip fewer.")


def is_text(run: Run, side: OpenedValue) -> bool:
    return run.table[side.value].kind is ValueKind.TEXT


def describe_size(run: Run, side: OpenedValue) -> str:
    """Such as `list, 100 parts`. It counts what was not kept too."""
    value = run.table[side.value]
    name = (value.has_parts and value.text) or value.kind
    noun = "part" if value.has_parts else "character"
    return name if value.length is None else f"{name}, {counted(value.length, noun)}"


def is_shortened(row: Row) -> bool:
    """Whether opening the row shows more than its text does."""
    return bool(row.path) and ("…" in row.text or "\\n" in row.text)


def deep_command(run: Run, at: int) -> str:
    """A stored run does not hold the command that made it, so the person puts that in."""
    function = shell_word(run.functions[run.calls[at].function].name)
    return f"graphlocator trace --deep {function} --output {DEEP_FILE} -- COMMAND"


def shell_word(text: str) -> str:
    """`shlex.quote` would write each quote of `d['key']` as `'"'"'`, which nobody can read."""
    if "'" in text and not re.search(r'["$`\\!]', text):
        return f'"{text}"'
    return shlex.quote(text)
