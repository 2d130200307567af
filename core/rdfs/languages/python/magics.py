"""Rewrites a cell of IPython as Python. Every line stays in its place."""

import re
from textwrap import dedent

from core.rdfs.cells import NOTEBOOK
from core.rdfs.languages.python.mending import rows_of

# Databricks writes its cell magics with one sign.
_CELL_MAGIC = re.compile(r"\s*(?:%%(\w+)|%(?:sql|md|scala|r|sh|fs)(?!\S))")
_WITH_PYTHON_BODY = frozenset(
    {"time", "timeit", "capture", "prun", "debug", "python", "python2", "python3", "pypy"}
)
_PROMPT = re.compile(r"^(?:>>>|\.\.\.(?!:)|In \[\d+\]:| *\.{3,}:)(?: |$)", re.MULTILINE)
_ESCAPED = re.compile(r"[%!?,;/]|[\w.*\[\]]+\?\??$")
_ASSIGNED = re.compile(r"([\w.,()\[\] ]+=)\s*(?:!|%\w)")
_TIMED = re.compile(r"(?:%(?:time|timeit|prun)(?: +(?:-[nrplsTD] *\S+|--?[a-z-]+))* +)+(?=\S)")
_ARGUMENT = re.compile(r"""["']([^"']+)|([^\s"']+)""")
# With automagic, which is on by default, a cell of one line needs no sign.
_AUTOMAGIC = re.compile(r"(?:pip|conda|cd|ls|cat|mkdir|run|load_ext|matplotlib|env) +[\w./~\"'-]")


def as_python(cell: str) -> tuple[str, list[str]]:
    """Also gives the files that `%run` runs, whose names the notebook then has."""
    if _PROMPT.match(cell):  # pasted from a session
        cell = _PROMPT.sub("", cell)
    magic = _CELL_MAGIC.match(cell)
    if magic and magic[1] not in _WITH_PYTHON_BODY:
        return _breaks(cell), []
    if "\n" not in cell.strip() and _AUTOMAGIC.match(cell.strip()):
        cell = cell.replace(cell.strip(), f"%{cell.strip()}")
    lines, runs, depth = [], [], 0
    for row in rows_of(f"{dedent(cell)}\n".encode()):
        text, code = row.text.decode(), row.code.decode()
        if depth <= 0 and (python := _statement(code)) is not None:
            lines.append(text[: row.indent] + python + _breaks(text)[python.count("\n") :])
            runs += _run_by(code)
        else:
            lines.append(text)
            depth = max(depth + row.opens, 0)
    return "\n".join(lines), runs


def _statement(code: str) -> str | None:
    """None if it is Python already."""
    assigned = _ASSIGNED.match(code)
    if not (assigned or _ESCAPED.match(code)):
        return None
    target = assigned[1] if assigned else ""
    if timed := _TIMED.match(code.removeprefix(target).lstrip()):
        timed_code = timed.string[timed.end() :]
        if not (_ESCAPED.match(timed_code) or _ASSIGNED.match(timed_code)):
            return target + timed_code
    return f"{target} get_ipython()" if target else "pass"


def _run_by(magic: str) -> list[str]:
    arguments = map("".join, _ARGUMENT.findall(magic)) if magic.startswith("%run ") else ()
    return [it for it in arguments if it.endswith((".py", NOTEBOOK))][:1]


def _breaks(text: str) -> str:
    return "\n" * text.count("\n")
