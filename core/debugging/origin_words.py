"""Puts into words what a call did to a part of a value, to follow the call's name in a sentence."""

from dataclasses import dataclass

from core.debugging.parts import INDEX, SEQUENCES, may_be_same, piece_text
from core.debugging.timeline import MISSING, Part, Timeline
from core.debugging.value_changes import Appearance
from core.recording.call_text import call_name
from core.recording.previews import preview, preview_error
from core.recording.values import ValueKind
from core.text import clipped

_VALUE_WIDTH, _PATH_WIDTH = 50, 60  # characters


@dataclass(frozen=True)
class OriginWords:
    timeline: Timeline

    def making(self, call: int, part: Part) -> str:
        """Such as "returned 27", of a call whose own code made the part."""
        timeline, shown = self.timeline, self.preview(part)
        if part.value == MISSING:
            holder = part.outer(len(part.labels) - 1)
            return f"built {self.preview(holder)} without {part.labels[-1]}"
        is_output, verb = part.moment == timeline.ends[call], part.root.partition("[")[0]
        if is_output and verb in ("returned", "yielded", "raised"):
            if inner := clipped("".join(part.labels), _PATH_WIDTH):
                return f"{verb} {shown} at {inner}"
            return f"{verb} {shown} in its text" if part.piece else f"{verb} {shown}"
        seen_in = timeline.call_at[part.moment]
        if is_output or timeline.is_variable(seen_in, part.root):
            return f"set {self.path(part)} to {shown}"
        return f"passed {shown} to {self.name(seen_in)} as {self.path(part)}"

    def working_out(self, part: Part, source: str) -> str:
        return f"worked out {self.preview(part)} in {clipped(source, _PATH_WIDTH)}"

    def change(self, change: Appearance) -> str:
        """Such as "set size['w'] to 9"."""
        part, before, table = change.part, change.before, self.timeline.table
        assert before is not None
        holder = part.outer(len(part.labels) - 1) if part.labels else part
        is_item = part.labels and table[holder.value].kind in SEQUENCES
        if part.value == MISSING:
            if is_item:
                return f"removed {self.preview(before)} from {self.path(holder)}"
            return f"removed {self.path(part)}"
        if is_item and before.value == MISSING and INDEX.fullmatch(part.labels[-1]):
            return f"added {self.preview(part)} to {self.path(holder)}"
        if part.piece:
            return f"wrote {self.preview(part)} into {self.path(part)}"
        if field := self._changed_field(part, before):
            return field
        is_same = before.value != MISSING and may_be_same(table, before.value, part.value)
        return f"{'changed' if is_same else 'set'} {self.path(part)} to {self.preview(part)}"

    def _changed_field(self, part: Part, before: Part) -> str:
        """An object's preview seldom shows what changed in it."""
        table = self.timeline.table
        if before.value == MISSING or table[part.value].kind is not ValueKind.OBJECT:
            return ""
        changes = table.changes(before.value, part.value, "")
        for it in changes:
            if it.path and it.before is not None and it.after is not None:
                old, new = (preview(table, side, _VALUE_WIDTH) for side in (it.before, it.after))
                path = self.path(part) + clipped(it.path, _PATH_WIDTH)
                more = ", among other parts" if len(changes) > 1 else ""
                return f"changed {path} from {old} to {new}{more}"
        return ""

    def value(self, part: Part) -> str:
        """Such as "size['w'] = 9"."""
        if part.value == MISSING:
            return f"{self.path(part)} is missing"
        if part.piece:
            return f"{self.preview(part)} in {self.path(part)}"
        if part.root in ("returned", "raised") and not part.labels:
            return f"{part.root} {self.preview(part)}"
        return f"{self.path(part)} = {self.preview(part)}"

    def preview(self, part: Part) -> str:
        table = self.timeline.table
        if part.value == MISSING:
            return "nothing"
        if part.piece and part.piece[0] < part.piece[1]:
            piece = piece_text(table[part.value], part.piece)
            return repr(piece if len(piece) <= _VALUE_WIDTH else piece[: _VALUE_WIDTH - 1] + "…")
        if part.root == "raised" and not part.labels:
            return clipped(preview_error(table, part.value, _VALUE_WIDTH), 2 * _VALUE_WIDTH)
        return preview(table, part.value, _VALUE_WIDTH)

    def path(self, part: Part) -> str:
        path = part.with_piece(None).path
        return path if len(path) <= _PATH_WIDTH else "…" + path[1 - _PATH_WIDTH :]

    def name(self, call: int) -> str:
        return call_name(self.timeline.run, call)
