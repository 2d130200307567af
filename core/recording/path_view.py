"""An opened path with all that is said around it, for the front ends that show it as text."""

import re
import shlex
from dataclasses import dataclass, replace

from core.recording.call_text import call_name
from core.recording.call_view import OpenedValue, Row, open_path
from core.recording.run import Run
from core.recording.values import PartChange, ValueKind

BEFORE, AFTER = "before the call", "after the call"


@dataclass(frozen=True)
class PathView:
    path: str
    sides: list[OpenedValue]
    changes: list[PartChange]  # what the call changed further in
    remark: str  # such as that the call added it
    deep_command: str  # empty unless some of it was not kept


def view_path(run: Run, at: int, path: str) -> PathView:
    sides = open_path(run, at, path)
    path = sides[0].path
    changes = [it for it in run.calls[at].changes if it.path.startswith((f"{path}.", f"{path}["))]
    remark = {(BEFORE,): "The call removed it.", (AFTER,): "The call added it."}.get(
        tuple(it.title for it in sides), ""
    )
    if changes:
        sides = [replace(it, title=it.title or BEFORE) for it in sides]
    lacks_parts = any(run.table[it.value].missing for it in sides)
    return PathView(path, sides, changes, remark, deep_command(run, at) if lacks_parts else "")


def is_text(run: Run, side: OpenedValue) -> bool:
    return run.table[side.value].kind is ValueKind.TEXT


def is_shortened(row: Row) -> bool:
    """Whether opening the row shows more than its text does."""
    return bool(row.path) and ("…" in row.text or "\\n" in row.text)


def deep_command(run: Run, at: int) -> str:
    return f"graphlocator trace --deep {shell_word(call_name(run, at))} --output FILE -- COMMAND"


def shell_word(text: str) -> str:
    """`shlex.quote` would write each quote of `d['key']` as `'"'"'`, which nobody can read."""
    if "'" in text and not re.search(r'["$`\\!]', text):
        return f'"{text}"'
    return shlex.quote(text)
