"""Writes a recorded value as a short text on one line."""

from core.recording.values import ValueKind, ValueTable

_BRACKETS = {ValueKind.LIST: "[]", ValueKind.SET: "{}", ValueKind.MAP: "{}"}


def preview(table: ValueTable, value: int, room: int, used: frozenset[str] = frozenset()) -> str:
    """About `room` characters. Of an object's fields, those in `used` are the last to be left out."""
    it = table[value]
    if not it.has_parts:
        text = it.text if it.kind is ValueKind.ATOM or it.masked else repr(it.text)
        return text if len(text) <= room else f"{text[: max(room - 1, 1)]}…"
    texts: list[str] = []
    for label, part in it.labelled_parts.items():
        if (left := room - len(it.text) - len(", ".join(texts))) < 8:
            break
        name = f"{label[1:]}=" if label[0] == "." else ""
        name = name or (f"{label[1:-1]}: " if it.kind is ValueKind.MAP else "")
        texts.append(name + preview(table, part, left - len(name) - 4))
    if it.missing or len(texts) < len(it.parts):
        texts.append("…")
    opening, closing = _BRACKETS.get(it.kind, "()")
    return f"{it.text}{opening}{', '.join(texts)}{closing}"
