"""A recorded value, laid out for reading. Only the spaces between a matrix's cells change."""

import re

_CELL = r"[\w.+-]+|…"
_ROW = rf"\[(?:{_CELL})(?:, (?:{_CELL}))*\]"
_MATRIX = re.compile(rf"(\w*\(?\[)({_ROW}(?:, {_ROW})+)(\][^\[\]'\"]*)")


def laid_out(value: str) -> str:
    if not (found := _MATRIX.fullmatch(value)):
        return value
    opening, inside, closing = found.groups()
    rows = [row.split(", ") for row in inside[1:-1].split("], [")]
    width = max(len(cell) for row in rows for cell in row)
    lines = ("[" + ", ".join(cell.rjust(width) for cell in row) + "]" for row in rows)
    return opening + f",\n{' ' * len(opening)}".join(lines) + closing
