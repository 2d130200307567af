"""A recorded call as rows of values, for the app, the terminal and agents alike.

A path is written as in the code, such as `box.meta['size']`, and starts with an input, `returned`,
`raised` or `yielded`. Rows that stand for others have paths too: `@changes` is all that the call
changed, and `box@unnamed` is the fields of `box` that its code does not name.
"""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, overload

from msgspec import structs

from core.errors import UserError
from core.recording.after_call import apply_changes, is_within
from core.recording.format import Call
from core.recording.previews import preview
from core.recording.run import Run
from core.recording.salience import Salience
from core.recording.values import UNKNOWN, NotKeptError, PartChange, Value, ValueKind, ValueTable
from core.text import clipped, counted, listed

ROW_WIDTH = 120  # characters of a value's preview
OUTPUT_ROWS = 8  # with nothing opened
DEEP_FILE = "deep.glrun"
DEEP_OFFER = "To keep more, run this in the same folder and environment as before"
STARTS_AGAIN = "the questions start again on the new recording"
BEFORE, AFTER = "before the call", "after the call"
_MOST_YIELDS = 3  # with nothing opened, where there are other outputs too
_NAMED_FIELDS = 6  # of one input, with nothing opened
_MOST_DETOURS = 50  # references that one path leads through
_LEAD = 20  # characters that are shown before the place where two long texts differ

_CHANGES, _YIELDS, _UNNAMED = "@changes", "yielded", "@unnamed"
_INPUT = "input."  # before the name of an input that is called as an output is
_OUTPUT_NAMES = ("returned", "raised", "yielded")
_ITEM = re.compile(r"(.+)\[([0-9]{1,9})\]", re.DOTALL)
_ONLY_TEXTS = "This recording holds only short texts. Record the run again to open them."


@dataclass(frozen=True)
class Row:
    label: str  # such as `returned`, `box` or `.meta`
    text: str  # a preview on one line. For a change it reads `before → after`.
    path: str = ""  # for `open_path`. Empty if the row has nothing more to show.
    depth: int = 0  # above 0 for a part of the row before that is shown without being opened
    note: str = ""  # such as "global", or what was not kept
    part: str = ""  # the path of the value that it shows, also where that does not open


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
    is_cut: bool = False  # some of it was not kept, here or under another path

    @property
    def content(self) -> Value:
        return self.table[self.value]


def output_rows(run: Run, at: int) -> list[Row]:
    """What the call gave and changed, as it is shown with nothing opened."""
    call = run.calls[at]
    remarks = _remarks(call)
    if not run.values:
        return _text_outputs(call) + remarks
    view = _View(run.table, Salience(run, call))
    ends = [(view.row(name, name, value), value) for name, value in _ends(call).items()]
    if call.raised and call.error is not None:
        ends[-1] = (_error_row(call.raised), call.error)
    room = OUTPUT_ROWS - len(remarks) - len(ends)
    # A result that is cut needs rows of its own, however much else there is.
    room -= 3 if any(view.is_cut(row, value) for row, value in ends) else 0
    yields = view.yields(min(room, _MOST_YIELDS) if call.changes else room)
    shown = [*yields, *ends, *view.changes(room - len(yields))]
    return view.unfolded(shown, OUTPUT_ROWS - len(remarks) - len(shown)) + remarks


def input_rows(run: Run, at: int) -> list[Row]:
    """Its arguments, closure variables and globals, as they are shown with nothing opened."""
    call = run.calls[at]
    if not run.values:
        return [Row(name, text) for name, text in call.arguments.items()]
    view = _View(run.table, Salience(run, call))
    groups = ((call.inputs, ""), (call.closure, "closure variable"), (call.globals, "global"))
    return [
        row
        for named, note in groups
        for name, value in named.items()
        for row in view.input(name, value, note)
    ]


def open_path(run: Run, at: int, path: str, *, as_given: bool = False) -> list[OpenedValue]:
    """The value at that path. There are two if the call changed it: before and after.

    `as_given` opens an input as it came in, even at a place where the call inserted another item.
    """
    if not run.values:
        raise UserError(_ONLY_TEXTS if run.has_values else "This run was recorded with no values.")
    call, path = run.calls[at], path.strip()
    salience = Salience(run, call)
    if path == _CHANGES and call.changes:
        sides = (it.before if it.after is None else it.after for it in call.changes)
        parts = tuple(it for it in sides if it is not None)
        table, value = _with_value(run.table, Value(ValueKind.LIST, "changes", parts))
        rows = [_View(table, salience).change(it) for it in call.changes]
        return [OpenedValue(path, "", value, counted(len(rows), "change"), rows, "", table)]
    opened = []
    for side in _fullest_sides(run, at, path.removesuffix(_UNNAMED), as_given):
        view = _View(side.table, salience)
        open_side = view.open_unnamed if path.endswith(_UNNAMED) else view.open
        opened.append(open_side(side.path, side.title, side.value))
    return opened


def moves_items(run: Run, call: Call, change: PartChange) -> bool:
    """Whether an item came or went before a list's end, so that its place was never empty."""
    found = _ITEM.fullmatch(change.path)
    if found is None or (change.before is None) == (change.after is None):
        return False
    path = input_path(found[1])
    holder = dict(_along(run.table, _inputs(call), path)).get(path)
    if holder is None or (it := run.table[holder]).kind is ValueKind.MAP:
        return False
    if (length := it.length) is None or (it.labels and it.kind is not ValueKind.LIST):
        return False
    if change.after is None:
        items = [c for c in call.changes if (m := _ITEM.fullmatch(c.path)) and m[1] == found[1]]
        length += sum((c.before is None) - (c.after is None) for c in items)
    return int(found[2]) < length


def change_row(run: Run, call: Call, change: PartChange, used: frozenset[str] = frozenset()) -> Row:
    def text(value: int | None, room: int) -> str:
        return "missing" if value is None else preview(run.table, value, room, used)

    path = input_path(change.path)
    if moves_items(run, call, change):
        room = max(ROW_WIDTH - len(change.path), ROW_WIDTH // 3)
        if change.after is None:
            return Row(
                "removed", f"{text(change.before, room)} from {change.path}", path, part=path
            )
        return Row("inserted", f"{text(change.after, room)} at {change.path}", path, part=path)
    before = text(change.before, ROW_WIDTH // 3)
    after = text(change.after, ROW_WIDTH - len(before))
    before = text(change.before, max(ROW_WIDTH // 3, ROW_WIDTH - len(after)))
    if change.before is not None and change.after is not None and "…" in before + after:
        old, new = run.table[change.before], run.table[change.after]
        if old.kind is new.kind is ValueKind.TEXT and not (old.missing or new.missing):
            before, after = _where_texts_differ(old.text, new.text)
    same = "" if change.after is None else _same_object(run.table, call, path, change.after)
    note = f"now the same object as {same}" if same else ""
    return Row(change.path, f"{before} → {after}", path, note=note, part=path)


def deep_command(run: Run, at: int) -> str:
    """The command that records the call's function in depth, or none if this run did so."""
    function = run.functions[run.calls[at].function]
    if function.deep:
        return ""
    trace = ["graphlocator", "trace", "--deep", function.name, "--output", DEEP_FILE, "--"]
    return " ".join(map(shell_word, [*trace, *(run.command or ["COMMAND"])]))


def unseen_change_note(run: Run, at: int) -> str:
    """For a call that seems to have done nothing, though its inputs were not all kept."""
    call, table = run.calls[at], run.table
    if not (run.values and _shows_no_effect(call)):
        return ""
    seen = set(waiting := list(_inputs(call).values()))
    while waiting:
        if not table.is_whole(value := waiting.pop()):
            waiting += (new := set(table[value].parts) - seen)
            seen |= new
    # An object that is cut in one place may be complete in another.
    complete = {table[it].identity for it in seen if not table[it].missing} - {0}
    if any(table[it].missing and table[it].identity not in complete for it in seen):
        return "Its inputs were kept only in part, so a change may not show."
    return ""


def shell_word(text: str) -> str:
    """`shlex.quote` would write each quote of `d['key']` as `'"'"'`, which nobody can read."""
    if "'" in text and not re.search(r'["$`\\!]', text):
        return f'"{text}"'
    return shlex.quote(text)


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


class _Side(NamedTuple):
    title: str
    table: ValueTable
    value: int
    path: str


_Shown = tuple[Row, int | None]  # with the value whose parts may be unfolded beneath it


@dataclass(frozen=True)
class _View:
    table: ValueTable
    salience: Salience

    def preview(self, value: int, room: int = ROW_WIDTH) -> str:
        return preview(self.table, value, room, self.salience.names)

    def row(self, label: str, path: str, value: int, depth: int = 0, note: str = "") -> Row:
        it, text = self.table[value], self.preview(value)
        has_more = it.parts or it.missing or "…" in text or "\n" in it.text
        notes = [note]
        if same := self.same_object(path, value):
            notes.append(f"the same object as {same}")
        elif it.opaque and not has_more:
            notes.append("cannot be read")
        return Row(
            label, text, path if has_more else "", depth, ", ".join(filter(None, notes)), path
        )

    def same_object(self, path: str, value: int) -> str:
        return _same_object(self.table, self.salience.call, path, value)

    def is_cut(self, row: Row, value: int) -> bool:
        it = self.table[value]
        return "…" in row.text and (bool(it.parts) or it.kind is ValueKind.TEXT)

    def yields(self, room: int) -> list[_Shown]:
        values = self.salience.call.yields
        shown = values if len(values) <= max(room, 1) else values[: max(room - 1, 1)]
        rows: list[_Shown] = [
            (self.row(f"yielded[{at}]", f"yielded[{at}]", it), it) for at, it in enumerate(shown)
        ]
        if more := len(values) - len(shown):
            rows.append((_fold(counted(more, "more yield"), _YIELDS), None))
        return rows

    def changes(self, room: int) -> list[_Shown]:
        """In the order in which they were recorded, whichever of them are chosen."""
        changes = self.salience.call.changes
        fitting = len(changes) if len(changes) <= max(room, 2) else max(room - 1, 1)
        chosen = set(self.salience.ranked_changes()[:fitting])
        rows: list[_Shown] = [(self.change(it), it.after) for it in changes if it in chosen]
        if more := len(changes) - len(rows):
            rows.append((_fold(counted(more, "more change"), _CHANGES), None))
        return rows

    def change(self, change: PartChange) -> Row:
        return change_row(self.salience.run, self.salience.call, change, self.salience.names)

    def unfolded(self, shown: list[_Shown], room: int) -> list[Row]:
        """Shares the room among the rows that are cut. Each needs a last row for all its parts."""
        cut = [(row, it) for row, it in shown if it is not None and self.is_cut(row, it)]
        cut = [(row, it) for row, it in cut if "…" in row.text.rpartition(" → ")[2]]
        cut = [(row, it) for row, it in cut if not self.same_object(row.path, it)]
        beneath: dict[str, list[Row]] = {}
        for turn, (row, value) in enumerate(cut):
            share = max(room // (len(cut) - turn), min(room, 3))
            if share > 1 and (parts := self._parts_to_show(row, value, share - 1)):
                beneath[row.path] = [*parts, _fold(_all_of(self.table[value]), row.path, 1)]
                room -= len(parts) + 1
        return [it for row, _ in shown for it in (row, *beneath.get(row.path, []))]

    def _parts_to_show(self, above: Row, value: int, most: int) -> list[Row]:
        it = self.table[value]
        if not it.has_parts:
            return self._lines_to_show(above.path, _kept_text(it), most)
        found = self.salience.parts(value, lambda part: "…" not in self.preview(part))
        rows = (self.row(path, above.path + path, part, 1) for path, part in found)
        chosen = list(islice((it for it in rows if not _is_shown_in(above, it)), most))
        return sorted(chosen, key=lambda row: self._place(value, row.label))

    def _lines_to_show(self, path: str, text: str, most: int) -> list[Row]:
        lines = text.split("\n")
        pieces = (
            (at, start)
            for at in self.salience.ranked_lines(text)
            for start in range(0, len(lines[at]), ROW_WIDTH)
        )
        rows = []
        for at, start in sorted(islice(pieces, most)):
            piece = lines[at][start : start + ROW_WIDTH]
            label = f"line {at + 1}, from {start + 1}" if start else f"line {at + 1}"
            is_all = piece == lines[at] and "…" not in piece
            rows.append(Row(label, repr(piece), "" if is_all else path, 1, part=path))
        return rows

    def _place(self, value: int, path: str) -> list[int]:
        """Sorts parts as they stand in the value."""
        parts = enumerate(self.table[value].labelled_parts.items())
        fitting = [(len(label), at, part) for at, (label, part) in parts if is_within(path, label)]
        if not fitting:
            return []
        length, at, part = max(fitting)
        return [at, *self._place(part, path[length:])]

    def input(self, name: str, value: int, note: str) -> list[Row]:
        """An object that is too long for its row shows the fields that the code names."""
        path = input_path(name)
        row, it = self.row(name, path, value, note=note), self.table[value]
        parts = it.labelled_parts
        named = [label for label in parts if self.salience.is_named(label)]
        if "…" not in row.text or not named:
            return [row]
        shown = named[:_NAMED_FIELDS]
        rows = [self.row(label, path + label, parts[label], 1) for label in shown]
        noun, unnamed = "field" if it.kind is ValueKind.OBJECT else "part", len(parts) - len(named)
        if len(shown) < len(named) or (it.missing and not unnamed):
            rows.append(_fold(_all_of(it), path, 1))
        elif unnamed:
            label = f"{counted(unnamed, noun)} that it does not name"
            rows.append(_fold(label, path + _UNNAMED, 1))
        return [replace(row, text=f"{it.text}(…)" if it.text else "{…}"), *rows]

    def open(self, path: str, title: str, value: int) -> OpenedValue:
        it = self.table[value]
        text = _kept_text(it) if it.kind is ValueKind.TEXT else self.preview(value)
        if it.kind is ValueKind.ATOM:
            text = it.text
        elif it.kind is ValueKind.BYTES:
            ends = (it.text[: it.gap], it.text[it.gap :]) if it.missing else (it.text,)
            text = "…".join(repr(end.encode("latin-1", "backslashreplace")) for end in ends)
        parts = list(it.labelled_parts.items())
        rows = _PartRows(parts, lambda label, part: self.row(label, path + label, part))
        same = self.same_object(path, value)
        note = f"It is the same object as {same}." if same else _not_kept(it)
        is_cut = bool(it.missing) and not same
        return OpenedValue(path, title, value, text, rows, note, self.table, is_cut)

    def open_unnamed(self, path: str, title: str, value: int) -> OpenedValue:
        it, is_named = self.table[value], self.salience.is_named
        parts = {label: part for label, part in it.labelled_parts.items() if not is_named(label)}
        rest = structs.replace(it, parts=tuple(parts.values()), labels=tuple(parts))
        table, value = _with_value(self.table, rest)
        return replace(_View(table, self.salience).open(path, title, value), path=path + _UNNAMED)


def _inputs(call: Call) -> dict[str, int]:
    named = call.globals | call.closure | call.inputs
    return {input_path(name): it for name, it in named.items()}


def _along(table: ValueTable, roots: dict[str, int], path: str) -> Iterator[tuple[str, int]]:
    """The kept values on the way to a path, each with its own path, the outermost first."""
    for root in roots.items():
        step: tuple[str, int] | None = root if is_within(path, root[0]) else None
        while step:
            yield step
            reached, value = step
            parts = ((reached + label, it) for label, it in table[value].labelled_parts.items())
            step = next((it for it in parts if is_within(path, it[0])), None)


def _on_the_way(table: ValueTable, call: Call, path: str) -> Iterator[tuple[str, int]]:
    """In any of the call's trees, before it or after it."""
    yields = {f"{_YIELDS}[{at}]": it for at, it in enumerate(call.yields)}
    was = {input_path(it.path): it.before for it in call.changes if it.before is not None}
    now = {input_path(it.path): it.after for it in call.changes if it.after is not None}
    for roots in (_inputs(call) | _ends(call) | yields, was, now):
        yield from _along(table, roots, path)


def _same_object(table: ValueTable, call: Call, path: str, value: int) -> str:
    """Of an object that is cut here: the path of a value around it, or an input, that it is."""
    it = table[value]
    if not (it.missing and it.identity):
        return ""
    around = _on_the_way(table, call, path.rpartition("[" if path.endswith("]") else ".")[0])
    inputs = (pair for pair in _inputs(call).items() if len(table[pair[1]].parts) > len(it.parts))
    others = (pair for pair in (*around, *inputs) if pair[0] != path)
    return next((name for name, other in others if table[other].identity == it.identity), "")


def _fullest_sides(run: Run, at: int, path: str, as_given: bool) -> list[_Side]:
    """A reference back to an object leads on to where that object was kept."""
    call, tried = run.calls[at], set()
    while True:
        tried.add(path)
        try:
            sides = _sides(run, at, path, as_given)
        except NotKeptError:
            detours = (
                same + path.removeprefix(reached)
                for reached, value in _on_the_way(run.table, call, path)
                if (same := _same_object(run.table, call, reached, value))
            )
            if not (detour := next(detours, "")) or detour in tried or len(tried) > _MOST_DETOURS:
                raise
            path = detour
            continue
        path, *others = {_same_object(it.table, call, it.path, it.value) for it in sides}
        if others or not path or path in tried:
            return sides


def _sides(run: Run, at: int, path: str, as_given: bool) -> list[_Side]:
    """The part before and after the call, or once if it is the same, or where it was there."""
    trees = _trees_that_hold(run, at, path, as_given)
    found, errors = [], []
    for tree in trees:
        try:
            found.append(
                _Side(tree.title, tree.table, *tree.table.follow(tree.value, tree.path, path))
            )
        except UserError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    if len(found) == 2 and found[0].value == found[1].value:
        return [found[0]._replace(title="")]
    return found


def _trees_that_hold(run: Run, at: int, path: str, as_given: bool) -> list[_Side]:
    call, table = run.calls[at], run.table
    if call.yields and is_within(path, _YIELDS):
        yields = Value(ValueKind.LIST, "", tuple(call.yields), missing=_unkept_yields(call))
        return [_Side("", *_with_value(table, yields), _YIELDS)]
    changes = [structs.replace(it, path=input_path(it.path)) for it in call.changes]
    changes = [] if as_given else changes
    # In a list whose items moved, one place may have lost an item and gained another.
    changed = [
        _Side(title, table, value, it.path)
        for title in (BEFORE, AFTER)
        for it in changes
        if is_within(path, it.path)
        and (value := it.before if title == BEFORE else it.after) is not None
    ]
    if changed:
        return list({it.title: it for it in changed}.values())
    roots = _inputs(call) | _ends(call)
    root = max((it for it in roots if is_within(path, it)), key=len, default=None)
    if root is None:
        names = [*roots, *([_YIELDS] if call.yields else [])]
        starts = f"A path starts with {listed(names)}." if names else "It has no values."
        raise UserError(f"Call {at} has no {clipped(path, 200)}. {starts}")
    if not (inside := [it for it in changes if is_within(it.path, root)]):
        return [_Side("", table, roots[root], root)]
    after = apply_changes(run.values, roots[root], root, inside)
    return [_Side(BEFORE, table, roots[root], root), _Side(AFTER, *after, root)]


def _with_value(table: ValueTable, value: Value) -> tuple[ValueTable, int]:
    return ValueTable([*table.values, value]), len(table.values)


def _fold(label: str, path: str, depth: int = 0) -> Row:
    """A row that stands for others."""
    return Row(label, "…", path, depth)


def input_path(path: str) -> str:
    return _INPUT + path if any(is_within(path, it) for it in _OUTPUT_NAMES) else path


def _ends(call: Call) -> dict[str, int]:
    ends = {"returned": call.result, "raised": call.error}
    return {name: value for name, value in ends.items() if value is not None}


def _error_row(text: str) -> Row:
    line = text.replace("\n", "\\n")
    shown = line if len(line) <= 2 * ROW_WIDTH else line[: 2 * ROW_WIDTH - 1] + "…"
    return Row("raised", shown, "raised", part="raised")


def _remarks(call: Call) -> list[Row]:
    """What must be known of a call to read its outputs rightly."""
    rows = []
    if more := _unkept_yields(call):
        rows.append(Row("not kept", counted(more, "more yield"), _YIELDS if call.yields else ""))
    if not call.raised and call.returned is None and call.ended:
        rows.append(Row("ended", call.ended))
    elif not (call.raised or call.yielded) and call.returned is None:
        rows.append(Row("was not seen to end", "in the recording"))
    if _shows_no_effect(call):
        rows.append(Row("changed", "nothing that the recording shows"))
    if call.late:
        rows.append(Row("kept late", "so its first lines and its earlier changes do not show"))
    return rows


def _shows_no_effect(call: Call) -> bool:
    has_inputs = bool(call.arguments or call.closure or call.globals)
    has_effect = call.changed or call.changes or call.yielded
    return call.returned == "None" and has_inputs and not has_effect


def _unkept_yields(call: Call) -> int:
    found = re.fullmatch(r"… ([0-9][0-9,]{0,24}) more", "".join(call.yielded[-1:]))
    return int(found[1].replace(",", "")) if found else 0


def _text_outputs(call: Call) -> list[Row]:
    """Of a recording of version 1."""
    yielded = call.yielded[:-1] if _unkept_yields(call) else call.yielded
    texts = [("yielded", text) for text in yielded]
    if call.raised:
        texts.append(("raised", call.raised))
    elif call.returned is not None:
        texts.append(("returned", call.returned))
    texts += [(f"changed {name} to", text) for name, text in call.changed.items()]
    return [Row(*it) for it in texts]


def _is_shown_in(above: Row, row: Row) -> bool:
    """Whether it is a field that the preview above has whole already."""
    written = f"{row.label[1:]}={row.text}"
    return "…" not in row.text and any(f"{written}{end}" in above.text for end in ",)")


def _where_texts_differ(old: str, new: str) -> tuple[str, str]:
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    start = max((min(len(old), len(new)) if same is None else same) - _LEAD, 0)

    def shown(text: str, room: int) -> str:
        stop = start + room
        return f"{'…' if start else ''}{text[start:stop]!r}{'…' if stop < len(text) else ''}"

    room = min(len(old) - start, ROW_WIDTH // 2 - 10)
    return shown(old, room), shown(new, ROW_WIDTH - room - 10)


def _all_of(it: Value) -> str:
    if not it.has_parts:
        return "the whole text"
    noun = "field" if it.kind is ValueKind.OBJECT else "item"
    if len(it.parts) == 1:
        return f"its whole {noun}"
    return f"all {counted(len(it.parts), f'kept {noun}' if it.missing else noun)}"


def _kept_text(it: Value) -> str:
    return f"{it.text[: it.gap]}…{it.text[it.gap :]}" if it.missing else it.text


def _not_kept(value: Value) -> str:
    noun = "part" if value.has_parts else "character"
    if value.missing == UNKNOWN:
        return f"{'Some of its' if value.parts else 'Its'} {noun}s were not kept."
    if value.missing:
        return f"Not kept: {counted(value.missing, noun)}."
    return f"{'Some of it' if value.parts else 'It'} cannot be read." if value.opaque else ""
