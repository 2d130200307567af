"""Error recovery: rewrites source that the grammar cannot parse, and keeps its line numbers."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_TOKENS = re.compile(
    rb"""\#[^\n]* | \\\n
    | \"\"\"(?:\\.|.)*?\"\"\" | '''(?:\\.|.)*?''' | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | \*(?=[(\[]) | [][(){}\n]""",
    re.DOTALL | re.VERBOSE,
)
_DEPTHS = {b"(": 1, b"[": 1, b"{": 1, b")": -1, b"]": -1, b"}": -1}
_DEEP_INDENT = b" " * 120
_BEFORE_UNPACKING = (b"= ", b"return ", b"yield ", b"in ", b", ")

_DEFINITION = re.compile(rb"(?:async\s+)?(def|class)\s+([\w\x80-\xff]+)")
_ASSIGNED = re.compile(rb"[A-Za-z_][\w.]*\s*=(?!=)")
_FIRST_WORD = re.compile(rb"@|\w*")
# By a line's first word: the text needed before and after it for it to parse on its own.
_CONTEXTS = {
    **dict.fromkeys([b"elif", b"else"], (b"if 0: 0\n", b"")),
    **dict.fromkeys([b"except", b"finally"], (b"try: 0\n", b"")),
    b"try": (b"", b"\nfinally: 0"),
    b"@": (b"", b"\ndef _(): 0"),
}
# How far an open bracket is followed before the indentation decides where it ends.
_MAX_STATEMENT_LINES = 200


def rewrite_unsupported(content: bytes) -> bytes:
    """The same program, without the valid forms that the grammar takes for errors."""
    depth = 0

    def rewritten(match: re.Match[bytes]) -> bytes:
        nonlocal depth
        token = match[0]
        depth += _DEPTHS.get(token, 0)
        if token == b"\n" and depth > 0:  # a dedented line would end the block
            return token + _DEEP_INDENT
        if token.startswith(b"#"):  # a dedented comment after a decorator would end it too
            return b""
        if token == b"*" and content.endswith(_BEFORE_UNPACKING, 0, match.start()):
            return b" " if depth == 0 else token  # `return *(a, b), c`
        return token.replace(b":=", b": ")  # `f"{a:=}"` is a format, not an assignment

    return _TOKENS.sub(rewritten, content)


class _LogicalLine(NamedTuple):
    """A line, or the lines that a string or a backslash joins."""

    text: bytes
    indent: int
    code: bytes  # without its indentation and comment
    opens: int  # the number of brackets opened, minus those closed


def replace_broken(content: bytes, parses: Callable[[bytes], bool]) -> tuple[bytes, int | None]:
    """Replaces each broken statement with a placeholder, so that it cannot swallow later code.

    Also returns the line of the first broken statement.
    """
    rows = list(logical_lines(content + b"\n"))
    rewritten: list[bytes] = []
    first_broken = None
    start = 0
    while start < len(rows):
        ends = (find_end(rows, start) for find_end in (_end_by_brackets, _end_by_indentation))
        if end := next((end for end in ends if _is_valid(rows[start:end], parses)), None):
            rewritten += [row.text for row in rows[start:end]]
        else:
            first_broken = first_broken or sum(text.count(b"\n") + 1 for text in rewritten) + 1
            end = _end_by_indentation(rows, start)
            following = next((rows[at] for at in range(end, len(rows)) if rows[at].code), None)
            has_body = following is not None and following.indent > rows[start].indent
            rewritten.append(_placeholder(rows[start:end], has_body))
        start = end
    return b"\n".join(rewritten), first_broken


def without_last_decorators(content: bytes) -> bytes:
    """Removes trailing decorators, which would attach to any code appended to `content`."""
    rows = list(logical_lines(content))
    while rows and rows[-1].code[:1] in b"@":
        rows.pop()
    kept = b"".join(row.text + b"\n" for row in rows)
    return kept + b"\n" * (content.count(b"\n") - kept.count(b"\n"))


def logical_lines(content: bytes) -> Iterator[_LogicalLine]:
    start = opens = comment = 0
    for match in _TOKENS.finditer(content):
        token = match[0]
        opens += _DEPTHS.get(token, 0)
        if token.startswith(b"#"):
            comment = len(token)
        elif token == b"\n":
            text = content[start : match.start()]
            code = text[: len(text) - comment].strip()
            yield _LogicalLine(text, len(text) - len(text.lstrip()), code, opens)
            start, opens, comment = match.end(), 0, 0


def _end_by_brackets(rows: list[_LogicalLine], start: int) -> int:
    depth = 0
    for at in range(start, min(start + _MAX_STATEMENT_LINES, len(rows))):
        depth += rows[at].opens
        if depth <= 0 and (at == start or not _DEFINITION.match(rows[at].code)):
            return at + 1
    return start + 1


def _end_by_indentation(rows: list[_LogicalLine], start: int) -> int:
    """Where the statement at `start` seems to end, if its brackets cannot be trusted."""
    first = rows[start]
    last = start
    depth = first.opens
    for at in range(start + 1, len(rows)):
        row, before = rows[at], rows[last].code
        if not row.code:
            continue
        is_inside = row.indent > first.indent or row.code.startswith((b")", b"]", b"}"))
        is_complete = depth <= 0 and not before.endswith(b",")
        if before.endswith(b":") or is_complete or not is_inside or _DEFINITION.match(row.code):
            break
        last, depth = at, depth + row.opens
    return last + 1


def _is_valid(statement: list[_LogicalLine], parses: Callable[[bytes], bool]) -> bool:
    code = b" ".join(row.code for row in statement)
    word = _first_word(code)
    if not code or (word in (b"match", b"case") and code.endswith(b":")):
        return True
    before, after = _CONTEXTS.get(word, (b"", b""))
    body = b" 0" if code.endswith(b":") else b""
    return parses(rewrite_unsupported(before + code + body + after + b"\n"))


def _placeholder(statement: list[_LogicalLine], has_body: bool) -> bytes:
    first = statement[0]
    word = _first_word(first.code)
    breaks = b"\n" * (sum(row.text.count(b"\n") + 1 for row in statement) - 1)
    filler = b"(" + breaks + b")"
    colon = b":" if has_body else b": 0"
    if definition := _DEFINITION.match(first.code):
        code = b" ".join(definition.groups()) + filler + colon
    elif word in (b"try", b"else", b"finally"):
        code = word + colon + breaks
    elif word in (b"if", b"elif", b"except"):
        code = word + filler + colon
    elif word == b"@":
        code = word + filler
    elif has_body and (word in (b"for", b"while", b"with") or statement[-1].code.endswith(b":")):
        code = b"if" + filler + colon
    elif has_body:  # such as a merge conflict marker, which must not end the enclosing class
        code = breaks
    else:
        assigned = _ASSIGNED.match(first.code)
        code = assigned[0] + filler if assigned else filler
    return first.text[: first.indent] + code


def _first_word(code: bytes) -> bytes:
    match = _FIRST_WORD.match(code)
    return match[0] if match else b""
