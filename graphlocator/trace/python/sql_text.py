"""Reads from a statement's text what it does, and which column each placeholder is for."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_VERBS = {
    "SELECT": "SELECT from",
    "INSERT": "INSERT into",
    "REPLACE": "REPLACE into",
    "MERGE": "MERGE into",
    "UPDATE": "UPDATE",
    "DELETE": "DELETE from",
    "CALL": "CALL",
}
_BEFORE_TABLE = {"FROM", "INTO", "UPDATE", "CALL"}
_NAMING_KEYWORDS = {"LIMIT", "OFFSET", "ESCAPE"}  # each names the placeholder after it
# What may stand between a column and its placeholder.
_OPERATOR_WORDS = {
    "AND", "ANY", "ARRAY", "AS", "BETWEEN", "BINARY", "COLLATE", "GLOB", "ILIKE", "IN",
    "IS", "LIKE", "NOT", "NULL", "NUMERIC", "REGEXP", "TEXT",
}  # fmt: skip
_CLAUSES = {
    *_VERBS,
    "FROM",
    "GROUP",
    "HAVING",
    "ON",
    "OR",
    "ORDER",
    "SET",
    "VALUES",
    "WHEN",
    "WHERE",
}
_UNNAMED = "parameter"
_TOKEN = r"""(?sx)
    (?P<literal>'(?:[^']|'')*')
  | (?P<skipped>--[^\n]*|/\*.*?\*/|%%|::\w+)
  | (?P<placeholder>%s|\?|[$:]\d+)
  | (?P<named>%\([^)]*\)s|:\w+)
  | (?P<quoted>"[^"]*"|`[^`]*`)
  | (?P<word>[^\W\d]\w*)
  | (?P<mark>[(),.])
"""


class Statement:
    """`name` is such as `SELECT from shop_order`. It is empty for one that moves no data."""

    def __init__(self, text: str) -> None:
        # Every library that sends SQL has loaded `re`, and a program without one need not.
        found = __import__("re").finditer(_TOKEN, text)
        tokens = [(it.lastgroup, it[0].strip('"`')) for it in found if it.lastgroup != "skipped"]
        self.name = _name(tokens)
        named = list(_columns(tokens)) if self.name else []
        self.columns = [column for (kind, _), column in named if kind == "placeholder"]
        self._column_of_name = {
            it[1:] if it[0] == ":" else it[2:-2]: column
            for (kind, it), column in named
            if kind == "named"
        }
        # The texts that are written into it, each with its column.
        self.literals = [(column, it[1:-1]) for (kind, it), column in named if kind == "literal"]

    def label(self, place: int | None, name: str) -> str:
        """For a parameter: its column, and its own name too, since either may tell of a secret."""
        is_placed = place is not None and place < len(self.columns)
        column = self.columns[place or 0] if is_placed else self._column_of_name.get(name, _UNNAMED)
        if not name:
            return column
        return name if column == _UNNAMED or name.startswith(column) else f"{column}_{name}"


def _keyword(token: tuple[str, str]) -> str:
    return token[1].upper() if token[0] == "word" else ""


def _name(tokens: list[tuple[str, str]]) -> str:
    words = [_keyword(it) for it in tokens]
    first = next(filter(None, words), "")
    if first != "WITH" and first not in _VERBS:
        return ""
    depths = [0]
    for _, text in tokens:
        depths.append(depths[-1] + (text == "(") - (text == ")"))
    # The outermost verb and table count, and not those of a subquery.
    _, start = min(
        ((depths[at], at) for at, it in enumerate(words) if it in _VERBS), default=(0, 0)
    )
    tables = (
        (depths[at], at + 1)
        for at in range(start, len(tokens) - 1)
        if words[at] in _BEFORE_TABLE and tokens[at + 1][0] in ("word", "quoted")
    )
    verb, (_, at) = _VERBS.get(words[start], first), min(tables, default=(0, 0))
    if not at:
        return words[start] or first
    return f"{verb} {tokens[_last_of_dotted(tokens, at)][1].replace('.', '_')}"


def _columns(tokens: list[tuple[str, str]]) -> Iterator[tuple[tuple[str, str], str]]:
    """Each placeholder and text, with its column in an INSERT, or else the one beside it."""
    words = [_keyword(it) for it in tokens]
    inserted, values_at = _inserted_columns(tokens, words)
    # Rows are written in brackets, or as `SELECT ?, ? UNION ALL SELECT ?, ?`.
    row_depth = int(not {"VALUES", "UNNEST"}.isdisjoint(words[values_at:]))
    depth = place = 0
    latest = before_case = _UNNAMED
    for at, (kind, text) in enumerate(tokens):
        depth += (text == "(") - (text == ")")
        is_function = at + 1 < len(tokens) and tokens[at + 1][1] == "("
        if values_at < at and not depth and words[at] in ("ON", "RETURNING", "WHERE"):
            inserted = []
        if kind in ("placeholder", "named", "literal"):
            is_inserted = values_at < at and place < len(inserted)
            yield (
                tokens[at],
                inserted[place] if is_inserted else _column_after(tokens, at) or latest,
            )
        elif kind == "mark" and values_at < at:
            place = place + (text == "," and depth == row_depth) if depth >= row_depth else 0
        elif words[at] == "UNION":
            place = 0
        elif words[at] == "CASE":
            before_case = latest
        elif words[at] in ("THEN", "ELSE"):
            latest = before_case
        elif words[at] in _NAMING_KEYWORDS:
            latest = text.lower()
        elif words[at] in _CLAUSES:
            latest = _UNNAMED
        elif kind == "quoted" or (words[at] and not (is_function or words[at] in _OPERATOR_WORDS)):
            latest = text


def _column_after(tokens: list[tuple[str, str]], at: int) -> str:
    """Of a comparison that begins with the value, as `? = t.name` does."""
    if _keyword(tokens[at - 1]) not in ("WHERE", "AND", "OR", "ON") or at + 1 == len(tokens):
        return ""
    name = tokens[_last_of_dotted(tokens, at + 1)]
    is_keyword = _keyword(name) in (*_CLAUSES, *_OPERATOR_WORDS, *_NAMING_KEYWORDS)
    return name[1] if name[0] in ("word", "quoted") and not is_keyword else ""


def _last_of_dotted(tokens: list[tuple[str, str]], at: int) -> int:
    while at + 2 < len(tokens) and tokens[at + 1][1] == ".":
        at += 2
    return at


def _inserted_columns(tokens: list[tuple[str, str]], words: list[str]) -> tuple[list[str], int]:
    """With the place of the bracket that closes their list."""
    texts = [text for _, text in tokens]
    if words[0] not in ("INSERT", "REPLACE") or "(" not in texts or ")" not in texts:
        return [], len(tokens)
    first, last = texts.index("("), texts.index(")")
    if "VALUES" in words[:first] or "SELECT" in words[:last]:
        return [], len(tokens)
    return [text for kind, text in tokens[first:last] if kind != "mark"], last
