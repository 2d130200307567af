"""Parses a Python file or an IPython cell into a syntax tree."""

import re
from dataclasses import dataclass, replace
from textwrap import dedent

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from core.rdfs.languages.python.error_recovery import (
    logical_lines,
    replace_broken,
    rewrite_unsupported,
)
from core.rdfs.model import Span
from core.rdfs.notebook_cells import NOTEBOOK

_GRAMMAR = Language(tree_sitter_python.language())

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


@dataclass(frozen=True, slots=True)
class Source:
    content: bytes  # the text that was parsed, which error recovery may have rewritten
    root: Node
    broken_line: int | None = None  # the first with a syntax error

    def text(self, node: Node | None) -> str:
        return self.content[node.start_byte : node.end_byte].decode() if node else ""

    def span(self, node: Node) -> Span:
        """Leaves out comments after the body's last statement, which the node includes."""
        first = node.start_point[0] + 1
        row, column = node.end_point
        if column and self.content.find(b"#", node.end_byte - column, node.end_byte) < 0:
            return first, row + 1
        while node.type != "string" and (
            code := [it for it in node.children if it.type != "comment"]
        ):
            node = code[-1]
        row, column = node.end_point
        return first, max(first, row + 1 if column else row)


def parse(text: str) -> Source:
    source = _parsed(text.encode())
    if not source.root.has_error:
        return source
    rewritten = _parsed(rewrite_unsupported(source.content))
    if not rewritten.root.has_error:
        return rewritten
    content, line = replace_broken(source.content, lambda part: not _parsed(part).root.has_error)
    line = line or _first_error(source.root).start_point[0] + 1
    return replace(_parsed(rewrite_unsupported(content)), broken_line=line)


def _parsed(content: bytes) -> Source:
    return Source(content, Parser(_GRAMMAR).parse(content).root_node)


def _first_error(node: Node) -> Node:
    while broken := next((child for child in node.children if child.has_error), None):
        node = broken
    return node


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
