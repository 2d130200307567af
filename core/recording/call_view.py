"""A recorded call as rows of values, for the app, the terminal and agents alike."""

from dataclasses import dataclass, replace
from itertools import islice

from core.recording.after_call import is_within
from core.recording.call_paths import (
    CHANGES,
    LEFT,
    RIGHT,
    SQL,
    UNNAMED,
    YIELDS,
    input_path,
    moves_items,
    output_roots,
    same_object,
    unkept_yields,
)
from core.recording.call_text import call_name, rows_of_frame
from core.recording.format import NOT_KEPT, Call
from core.recording.previews import preview
from core.recording.run import Run
from core.recording.salience import Salience
from core.recording.sql_clauses import clauses_of
from core.recording.values import PartChange, Value, ValueKind, ValueTable
from core.text import clipped, counted, listed

ROW_WIDTH = 120  # characters of a value's preview
OUTPUT_ROWS = 8  # with nothing opened
_MOST_YIELDS = 3  # with nothing opened, where there are other outputs too
_NAMED_FIELDS = 6  # of one input, with nothing opened
_SOURCE_WIDTH = 40  # characters of the code beside a side of an assertion
_MOST_MAKERS = 3  # of generated code, named in its remark
_LEAD = 20  # characters that are shown before the place where two long texts differ


@dataclass(frozen=True)
class Row:
    label: str  # such as `returned`, `box` or `.meta`
    text: str  # a preview on one line. For a change it reads `before → after`.
    path: str = ""  # for `open_path`. Empty if the row has nothing more to show.
    depth: int = 0  # above 0 for a part of the row before that is shown without being opened
    note: str = ""  # such as "global", or what was not kept
    part: str = ""  # the path of the value that it shows, also where that does not open


def output_rows(run: Run, at: int) -> list[Row]:
    """What the call gave and changed, as it is shown with nothing opened."""
    call = run.calls[at]
    remarks = _query_remarks(run, call) if run.is_query(at) else _remarks(call)
    if not run.values:
        return _text_outputs(call) + remarks
    view = RowWriter(run.table, Salience(run, call))
    ends = [
        (view.row(name, name, value, note=_side_note(call, name)), value)
        for name, value in output_roots(call).items()
    ]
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
    view = RowWriter(run.table, Salience(run, call))
    groups = ((call.inputs, ""), (call.closure, "closure variable"), (call.globals, "global"))
    rows = [
        row
        for named, note in groups
        for name, value in named.items()
        for row in view.input(name, value, note)
    ]
    if run.is_query(at) and SQL in call.inputs:
        rows[:1] = _clause_rows(rows[0], run.table[call.inputs[SQL]])
    return rows


def _clause_rows(whole: Row, sql: Value) -> list[Row]:
    """Each clause can be marked as a piece of the text."""
    if sql.missing or sql.kind is not ValueKind.TEXT:
        return [whole]
    pieces = ((f"[{it.start}:{it.stop}]", it.text) for it in clauses_of(sql.text))
    rows = (Row(at, clipped(text, 3 * ROW_WIDTH), depth=1, part=SQL + at) for at, text in pieces)
    return [Row(SQL, "", SQL, part=SQL), *rows]


def change_row(run: Run, call: Call, change: PartChange, used: frozenset[str] = frozenset()) -> Row:
    def text(value: int | None, room: int) -> str:
        return "missing" if value is None else preview(run.table, value, room, used)

    path = input_path(change.path, call)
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
    same = "" if change.after is None else same_object(run.table, call, path, change.after)
    note = f"now the same object as {same}" if same else ""
    return Row(change.path, f"{before} → {after}", path, note=note, part=path)


_Shown = tuple[Row, int | None]  # with the value whose parts may be unfolded beneath it


@dataclass(frozen=True)
class RowWriter:
    table: ValueTable
    salience: Salience

    def preview(self, value: int, room: int = ROW_WIDTH) -> str:
        return preview(self.table, value, room, self.salience.names)

    def row(self, label: str, path: str, value: int, depth: int = 0, note: str = "") -> Row:
        it, text = self.table[value], self.preview(value)
        has_more = it.parts or it.missing or "…" in text or "\n" in it.text
        notes = [note, rows_of_frame(self.table, value)]
        if same := self.same_object(path, value):
            notes.append(f"the same object as {same}")
        elif it.opaque and not has_more:
            notes.append("cannot be read")
        return Row(
            label, text, path if has_more else "", depth, ", ".join(filter(None, notes)), path
        )

    def same_object(self, path: str, value: int) -> str:
        return same_object(self.table, self.salience.call, path, value)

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
            rows.append((_fold(counted(more, "more yield"), YIELDS), None))
        return rows

    def changes(self, room: int) -> list[_Shown]:
        """In the order in which they were recorded, whichever of them are chosen."""
        changes = self.salience.call.changes
        fitting = len(changes) if len(changes) <= max(room, 2) else max(room - 1, 1)
        chosen = set(self.salience.ranked_changes()[:fitting])
        rows: list[_Shown] = [(self.change(it), it.after) for it in changes if it in chosen]
        if more := len(changes) - len(rows):
            rows.append((_fold(counted(more, "more change"), CHANGES), None))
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
            return self._lines_to_show(above.path, kept_text(it), most)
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
        path = input_path(name, self.salience.call)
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
            rows.append(_fold(label, path + UNNAMED, 1))
        return [replace(row, text=f"{it.text}(…)" if it.text else "{…}"), *rows]


def _fold(label: str, path: str, depth: int = 0) -> Row:
    """A row that stands for others."""
    return Row(label, "…", path, depth)


def _side_note(call: Call, name: str) -> str:
    it = call.assertion
    if it is None or name not in (LEFT, RIGHT):
        return ""
    written = it.left_source if name == LEFT else it.right_source
    return clipped(written, _SOURCE_WIDTH) or "of the failed assertion"


def _error_row(text: str) -> Row:
    line = text.replace("\n", "\\n")
    shown = line if len(line) <= 2 * ROW_WIDTH else line[: 2 * ROW_WIDTH - 1] + "…"
    return Row("raised", shown, "raised", part="raised")


def _remarks(call: Call) -> list[Row]:
    """What must be known of a call to read its outputs rightly."""
    rows = []
    if more := unkept_yields(call):
        rows.append(Row("not kept", counted(more, "more yield"), YIELDS if call.yields else ""))
    if not call.raised and call.returned is None and call.ended:
        rows.append(Row("ended", call.ended))
    elif not (call.raised or call.yielded) and call.returned is None:
        rows.append(Row("was not seen to end", "in the recording"))
    if shows_no_effect(call):
        rows.append(Row("changed", "nothing that the recording shows"))
    if call.late:
        rows.append(Row("kept late", "so its first lines and its earlier changes do not show"))
    if call.changes_cut:
        rows.append(Row("may have changed more", "but not all of its changes were recorded"))
    if call.generated_by:
        rows.append(Row("ran code", f"that {_name_makers(call.generated_by)} generated"))
    return rows


def _query_remarks(run: Run, call: Call) -> list[Row]:
    builders = [
        "a call which was not kept" if it == NOT_KEPT else f"{call_name(run, it)} (call {it})"
        for it in call.generated_by
    ]
    return [Row("built by", listed(builders))] if builders else []


def _name_makers(makers: list[int]) -> str:
    kept = [it for it in makers if it != NOT_KEPT]
    names = [f"call {it}" for it in kept[:_MOST_MAKERS]]
    if more := len(kept) - len(names):
        names.append(counted(more, "more call"))
    if NOT_KEPT in makers:
        names.append("a call which was not kept")
    return listed(names)


def shows_no_effect(call: Call) -> bool:
    has_inputs = bool(call.arguments or call.closure or call.globals)
    has_effect = call.changed or call.changes or call.yielded or call.changes_cut
    return call.returned == "None" and has_inputs and not has_effect


def _text_outputs(call: Call) -> list[Row]:
    """Of a recording of version 1."""
    yielded = call.yielded[:-1] if unkept_yields(call) else call.yielded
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


def kept_text(it: Value) -> str:
    return f"{it.text[: it.gap]}…{it.text[it.gap :]}" if it.missing else it.text
