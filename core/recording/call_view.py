"""A recorded call as rows of values, for the app, the terminal and agents alike."""

import re
from dataclasses import dataclass

from core.errors import UserError
from core.recording.call_text import labelled_values
from core.recording.format import Call
from core.recording.previews import preview
from core.recording.run import Run
from core.recording.values import UNKNOWN, PartChange, Value, ValueKind
from core.text import counted, listed

ROW_WIDTH = 120  # characters of a value's preview


@dataclass(frozen=True)
class Row:
    label: str  # such as `returned`, `box` or `.meta`
    text: str  # a preview on one line. For a change it reads `before → after`.
    path: str = ""  # for `open_path`. Empty if the row has nothing more to show.
    depth: int = 0  # above 0 for a part of the row before that is shown without being opened
    note: str = ""  # such as "global", or what was not kept


@dataclass(frozen=True)
class OpenedValue:
    path: str
    title: str  # "before the call" or "after the call" where it changed, and else empty
    value: int
    text: str  # of a text, all that was kept, with its lines. Of any other value, a preview.
    rows: list[Row]  # one for each part
    note: str  # what was not kept, if anything


def output_rows(run: Run, at: int) -> list[Row]:
    """What the call gave and changed, as it is shown with nothing opened."""
    call = run.calls[at]
    if not run.values:
        return [Row(*it) for it in labelled_values(call)[len(call.arguments) :]]
    rows = [_row(run, name, name, value) for name, value in _outputs(call).items()]
    return rows + [change_row(run, change) for change in call.changes]


def input_rows(run: Run, at: int) -> list[Row]:
    """Its arguments, closure variables and globals, as they are shown with nothing opened."""
    call = run.calls[at]
    if not run.values:
        return [Row(name, text) for name, text in call.arguments.items()]
    groups = ((call.inputs, ""), (call.closure, "closure variable"), (call.globals, "global"))
    return [
        _row(run, name, name, value, note)
        for named, note in groups
        for name, value in named.items()
    ]


def open_path(run: Run, at: int, path: str) -> list[OpenedValue]:
    """The value at that path. There are two if the call changed it: before and after."""
    if not run.values:
        raise UserError("This recording holds only short texts. Record the run again to open them.")
    call, path = run.calls[at], path.strip()
    roots = call.globals | call.closure | call.inputs | _outputs(call)
    changed = [it for it in call.changes if _is_within(path, it.path)]
    sides = [(it.path, it.before, "before the call") for it in changed]
    sides += [(it.path, it.after, "after the call") for it in changed]
    sides = sides or [(root, value, "") for root, value in roots.items() if _is_within(path, root)]
    if not sides:
        raise UserError(f"Call {at} has no {path}. A path starts with {listed(list(roots))}.")
    opened = []
    for root, value, title in sides:
        if value is not None:
            part, spelled = run.table.follow(value, root, path)
            opened.append(_open(run, spelled, title, part))
    return opened


def _outputs(call: Call) -> dict[str, int]:
    named = {f"yielded[{at}]": value for at, value in enumerate(call.yields)}
    ends = {"returned": call.result, "raised": call.error}
    return named | {name: value for name, value in ends.items() if value is not None}


def _is_within(path: str, root: str) -> bool:
    return re.match(rf"{re.escape(root)}($|[.\[])", path) is not None


def _open(run: Run, path: str, title: str, value: int) -> OpenedValue:
    it = run.table[value]
    if it.kind is ValueKind.TEXT:
        text = f"{it.text[: it.gap]}…{it.text[it.gap :]}" if it.missing else it.text
    else:
        text = preview(run.table, value, ROW_WIDTH)
    rows = [_row(run, label, path + label, part) for label, part in it.labelled_parts.items()]
    return OpenedValue(path, title, value, text, rows, _not_kept(it))


def _row(run: Run, label: str, path: str, value: int, note: str = "") -> Row:
    it, text = run.table[value], preview(run.table, value, ROW_WIDTH)
    has_more = it.parts or it.missing or len(it.text) > len(text) or "\n" in it.text
    return Row(label, text, path if has_more else "", note=note)


def change_row(run: Run, change: PartChange) -> Row:
    sides = (change.before, change.after)
    texts = ("missing" if it is None else preview(run.table, it, ROW_WIDTH // 2) for it in sides)
    return Row(change.path, " → ".join(texts), change.path)


def _not_kept(value: Value) -> str:
    if value.missing == UNKNOWN:
        return "Its parts were not kept."
    noun = "part" if value.has_parts else "character"
    return f"Not kept: {counted(value.missing, noun)}." if value.missing else ""
