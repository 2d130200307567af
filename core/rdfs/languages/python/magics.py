"""Rewrites a cell of IPython as Python. Every line stays in its place."""

import re
from textwrap import dedent

from core.rdfs.cells import NOTEBOOK
from core.rdfs.languages.python.mending import logical_lines

# Databricks writes its cell magics with a single `%`.
_CELL_MAGIC = re.compile(r"\s*(?:%%(\w+)|%(?:sql|md|scala|r|sh|fs)(?!\S))")
_WITH_PYTHON_BODY = frozenset(
    {"time", "timeit", "capture", "prun", "debug", "python", "python2", "python3", "pypy"}
)
_PROMPT = re.compile(r"^(?:>>>|\.\.\.(?!:)|In \[\d+\]:| *\.{3,}:)(?: |$)", re.MULTILINE)
_ESCAPED = re.compile(r"[%!?,;/]|[\w.*\[\]]+\?\??$")
_ASSIGNED = re.compile(r"([\w.,()\[\] ]+=)\s*(?:!|%\w)")
_TIMED = re.compile(r"(?:%(?:time|timeit|prun)(?: +(?:-[nrplsTD] *\S+|--?[a-z-]+))* +)+(?=\S)")
_ARGUMENT = re.compile(r"""["']([^"']+)|([^\s"']+)""")
# With automagic, which is on by default, a one-line cell needs no `%`.
_AUTOMAGIC = re.compile(r"(?:pip|conda|cd|ls|cat|mkdir|run|load_ext|matplotlib|env) +[\w./~\"'-]")


def cell_as_python(cell: str) -> tuple[str, list[str]]:
    """Rewrites an IPython cell as Python, keeping line numbers.

    Also returns the files of `%run`.
    """
    if _PROMPT.match(cell):  # pasted from a session
        cell = _PROMPT.sub("", cell)
    magic = _CELL_MAGIC.match(cell)
    if magic and magic[1] not in _WITH_PYTHON_BODY:
        return _line_breaks(cell), []
    if "\n" not in cell.strip() and _AUTOMAGIC.match(cell.strip()):
        cell = cell.replace(cell.strip(), f"%{cell.strip()}")
    lines, runs, depth = [], [], 0
    for row in logical_lines(f"{dedent(cell)}\n".encode()):
        text, code = row.text.decode(), row.code.decode()
        if depth <= 0 and (python := _magic_as_python(code)) is not None:
            lines.append(text[: row.indent] + python + _line_breaks(text)[python.count("\n") :])
            runs += _files_run_by(code)
        else:
            lines.append(text)
            depth = max(depth + row.opens, 0)
    return "\n".join(lines), runs


def _magic_as_python(code: str) -> str | None:
    """The Python to put in place of a magic or a shell command, or None if `code` is neither."""
    assigned = _ASSIGNED.match(code)
    if not (assigned or _ESCAPED.match(code)):
        return None
    target = assigned[1] if assigned else ""
    if timed := _TIMED.match(code.removeprefix(target).lstrip()):
        timed_code = timed.string[timed.end() :]
        if not (_ESCAPED.match(timed_code) or _ASSIGNED.match(timed_code)):
            return target + timed_code
    return f"{target} get_ipython()" if target else "pass"


def _files_run_by(magic: str) -> list[str]:
    arguments = map("".join, _ARGUMENT.findall(magic)) if magic.startswith("%run ") else ()
    return [it for it in arguments if it.endswith((".py", NOTEBOOK))][:1]


def _line_breaks(text: str) -> str:
    return "\n" * text.count("\n")
