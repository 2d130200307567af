"""Opens a path of a recorded call, with all that is said around it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import overload

from msgspec import structs

from core.errors import UserError
from core.recording.after_call import is_within
from core.recording.call_paths import (
    AFTER,
    BEFORE,
    CHANGES,
    UNNAMED,
    Side,
    fullest_sides,
    input_path,
    with_value,
)
from core.recording.call_view import Row, RowWriter, kept_text
from core.recording.deep_advice import deep_command, limit_or_offer, reached_limit
from core.recording.format import Call
from core.recording.run import Run
from core.recording.salience import Salience
from core.recording.values import UNKNOWN, NotKeptError, PartChange, Value, ValueKind, ValueTable
from core.text import counted

_PIECE = re.compile(r"(.{1,5000})\[(-?[0-9]{1,18})?:(-?[0-9]{1,18})?\]", re.DOTALL)
_ONLY_TEXTS = "This recording holds only short texts. Record the run again to open them."


@dataclass(frozen=True)
class OpenedValue:
    path: str
    title: str  # "before the call" or "after the call" where it changed, and else empty
    value: int  # its place in `table`
    text: str  # of a text, all that was kept, with its lines. Of any other value, a preview.
    rows: Sequence[Row]  # one for each part. Take a slice for a page: only those are written.
    note: str  # what was not kept, if anything
    # The run's table, with more at its end if the run does not store this value as a whole.
    table: ValueTable = field(compare=False, repr=False)
    is_cut: bool = False  # some of it is under no path, and a recording in depth may keep it

    @property
    def content(self) -> Value:
        return self.table[self.value]


@dataclass(frozen=True)
class PathView:
    path: str
    sides: list[OpenedValue]
    changes: list[PartChange]  # what the call changed further in
    remark: str  # such as that the call added it
    deep_command: str  # empty unless some of it was not kept


def open_path(run: Run, at: int, path: str, *, as_given: bool = False) -> list[OpenedValue]:
    """The value at that path. There are two if the call changed it: before and after.

    `as_given` opens an input as it came in, even at a place where the call inserted another item.
    """
    if not run.values:
        raise UserError(_ONLY_TEXTS if run.has_values else "This run was recorded with no values.")
    call, path = run.calls[at], path.strip()
    salience = Salience(run, call)
    if path == CHANGES and call.changes:
        sides = (it.before if it.after is None else it.after for it in call.changes)
        parts = tuple(it for it in sides if it is not None)
        table, value = with_value(run.table, Value(ValueKind.LIST, "changes", parts))
        rows = [RowWriter(table, salience).change(it) for it in call.changes]
        return [OpenedValue(path, "", value, counted(len(rows), "change"), rows, "", table)]
    if piece := _PIECE.fullmatch(path):
        texts = fullest_sides(run, at, piece[1], as_given)
        return [_open_piece(it, salience, piece[2], piece[3]) for it in texts]
    opened = []
    for side in fullest_sides(run, at, path.removesuffix(UNNAMED), as_given):
        view = RowWriter(side.table, salience)
        open_side = _open_unnamed if path.endswith(UNNAMED) else _open
        it = open_side(view, side.path, side.title, side.value)
        if it.is_cut and (limit := reached_limit(run, at, side.path)):
            it = replace(it, note=f"{it.note} {limit}", is_cut=False)
        opened.append(it)
    return opened


def view_path(run: Run, at: int, path: str) -> PathView:
    try:
        sides = open_path(run, at, path)
    except NotKeptError as error:
        raise UserError(f"{error} {limit_or_offer(run, at, path)}") from error
    typed, path = path.strip(), sides[0].path
    inside = (f"{path}.", f"{path}[")
    call = run.calls[at]
    changes = [it for it in call.changes if input_path(it.path, call).startswith(inside)]
    is_one_sided = len(sides) == 1 and sides[0].title
    remark = _about_other_side(call, sides[0]) if is_one_sided else ""
    # Keys may be spelled in several ways. Any other difference comes from following a reference.
    if _outline(typed) != _outline(path):
        remark = f"{typed} is the same object as {path}. {remark}".strip()
    lacks_parts = any(it.is_cut for it in sides)
    return PathView(path, sides, changes, remark, deep_command(run, at) if lacks_parts else "")


def _outline(path: str) -> str:
    """Without the text of its keys."""
    return re.sub(r"\[.*\]", "[]", path, flags=re.DOTALL)


def _about_other_side(call: Call, side: OpenedValue) -> str:
    """A part that is only seen on one side may have been there on the other, and not kept."""
    around = [it for it in call.changes if is_within(side.path, input_path(it.path, call))]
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


@dataclass(frozen=True)
class _PartRows(Sequence[Row]):
    """Writes a row when it is read, since a value may have far more parts than anybody pages to."""

    parts: list[tuple[str, int]]
    write: Callable[[str, int], Row]

    def __len__(self) -> int:
        return len(self.parts)

    @overload
    def __getitem__(self, at: int) -> Row: ...

    @overload
    def __getitem__(self, at: slice) -> Sequence[Row]: ...

    def __getitem__(self, at: int | slice) -> Row | Sequence[Row]:
        if isinstance(at, slice):
            return _PartRows(self.parts[at], self.write)
        return self.write(*self.parts[at])


def _open(view: RowWriter, path: str, title: str, value: int) -> OpenedValue:
    it = view.table[value]
    text = kept_text(it) if it.kind is ValueKind.TEXT else view.preview(value)
    if it.kind is ValueKind.ATOM:
        text = it.text
    elif it.kind is ValueKind.BYTES:
        ends = (it.text[: it.gap], it.text[it.gap :]) if it.missing else (it.text,)
        text = "…".join(repr(end.encode("latin-1", "backslashreplace")) for end in ends)
    parts = list(it.labelled_parts.items())
    rows = _PartRows(parts, lambda label, part: view.row(label, path + label, part))
    same = view.same_object(path, value)
    note = f"It is the same object as {same}." if same else _not_kept(it)
    is_cut = bool(it.missing) and not same
    return OpenedValue(path, title, value, text, rows, note, view.table, is_cut)


def _open_piece(
    whole: Side, salience: Salience, first: str | None, last: str | None
) -> OpenedValue:
    it = whole.table[whole.value]
    if it.kind not in (ValueKind.TEXT, ValueKind.BYTES):
        raise UserError(f"{whole.path} is no text, so it has no pieces.")
    wanted = slice(int(first) if first else None, int(last) if last else None)
    start, stop, _ = wanted.indices(it.length or len(it.text))
    path = f"{whole.path}[{start}:{stop}]"
    if it.missing and stop > it.gap:
        if it.length is None or start < it.gap + it.missing:
            raise NotKeptError(f"{path} was not kept.")
        start, stop = start - it.missing, stop - it.missing
    table, value = with_value(whole.table, Value(it.kind, it.text[start:stop], masked=it.masked))
    return _open(RowWriter(table, salience), path, whole.title, value)


def _open_unnamed(view: RowWriter, path: str, title: str, value: int) -> OpenedValue:
    it, is_named = view.table[value], view.salience.is_named
    parts = {label: part for label, part in it.labelled_parts.items() if not is_named(label)}
    rest = structs.replace(it, parts=tuple(parts.values()), labels=tuple(parts))
    table, value = with_value(view.table, rest)
    return replace(_open(RowWriter(table, view.salience), path, title, value), path=path + UNNAMED)


def _not_kept(value: Value) -> str:
    noun = "part" if value.has_parts else "character"
    if value.missing == UNKNOWN:
        return f"{'Some of its' if value.parts else 'Its'} {noun}s were not kept."
    if value.missing:
        return f"Not kept: {counted(value.missing, noun)}."
    return f"{'Some of it' if value.parts else 'It'} cannot be read." if value.opaque else ""
