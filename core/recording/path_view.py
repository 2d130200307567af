"""An opened path with all that is said around it, for the front ends that show it as text."""

import re
from dataclasses import dataclass

from core.errors import UserError
from core.recording.after_call import is_within
from core.recording.call_view import (
    AFTER,
    BEFORE,
    DEEP_OFFER,
    STARTS_AGAIN,
    OpenedValue,
    Row,
    deep_command,
    input_path,
    open_path,
)
from core.recording.run import Run
from core.recording.values import NotKeptError, PartChange, ValueKind
from core.text import counted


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
        raise UserError(f"{error} {deep_offer(deep_command(run, at))}".strip()) from error
    typed, path = path.strip(), sides[0].path
    inside = (f"{path}.", f"{path}[")
    changes = [it for it in run.calls[at].changes if input_path(it.path).startswith(inside)]
    is_one_sided = len(sides) == 1 and sides[0].title
    remark = _about_other_side(run.calls[at].changes, sides[0]) if is_one_sided else ""
    # Keys may be spelled in several ways. Any other difference comes from following a reference.
    if _outline(typed) != _outline(path):
        remark = f"{typed} is the same object as {path}. {remark}".strip()
    lacks_parts = any(it.is_cut for it in sides)
    return PathView(path, sides, changes, remark, deep_command(run, at) if lacks_parts else "")


def deep_offer(command: str) -> str:
    """On one line that ends with the command. It is empty if there is no command."""
    return command and f"{DEEP_OFFER} ({STARTS_AGAIN}): {command}"


def _outline(path: str) -> str:
    """Without the text of its keys."""
    return re.sub(r"\[.*\]", "[]", path, flags=re.DOTALL)


def _about_other_side(changes: list[PartChange], side: OpenedValue) -> str:
    """A part that is only seen on one side may have been there on the other, and not kept."""
    around = [it for it in changes if is_within(side.path, input_path(it.path))]
    if side.title == BEFORE and any(it.after is None for it in around):
        return "The call removed it."
    if side.title == AFTER and any(it.before is None for it in around):
        return "The call added it."
    return f"The recording has no such part {AFTER if side.title == BEFORE else BEFORE}."


def page_of_parts(view: PathView, side: OpenedValue, start: int, end: int) -> tuple[list[Row], str]:
    """After a change inside it, only the parts that differ, and a sentence about the others."""
    rows = list(side.rows[start:end])
    if side is view.sides[0] or not view.changes:
        return rows, ""
    was, now = view.sides[0].content.labelled_parts, side.content.labelled_parts
    differing = [row for row in rows if was.get(row.label) != now.get(row.label)]
    same = len(rows) - len(differing)
    return differing, f"As before: {counted(same, 'part')}." if same else ""


def check_skip(view: PathView, skip: int, total: int, noun: str) -> None:
    """An empty page would pass for an empty value."""
    if skip and skip >= total:
        raise UserError(f"{view.path} has only {counted(total, noun)} to show. Skip fewer.")


def is_text(side: OpenedValue) -> bool:
    return side.content.kind is ValueKind.TEXT


def describe_size(side: OpenedValue) -> str:
    """Such as `list, 100 parts`. It counts what was not kept too."""
    value = side.content
    name = (value.has_parts and value.text) or value.kind
    noun = "part" if value.has_parts else "character"
    return name if value.length is None else f"{name}, {counted(value.length, noun)}"


def is_shortened(row: Row) -> bool:
    """Whether opening the row shows more than its text does."""
    return bool(row.path) and ("…" in row.text or "\\n" in row.text)
