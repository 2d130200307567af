"""From the bytes of a Python file to its syntax tree."""

import io
import re
import tokenize

import tree_sitter_python
from tree_sitter import Language, Node, Parser

_GRAMMAR = Language(tree_sitter_python.language())
_BRACKETS_AND_BREAKS = re.compile(
    rb"""\#[^\n]*
    | \"\"\"(?:\\.|.)*?\"\"\" | '''(?:\\.|.)*?''' | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | [][(){}\n]""",
    re.DOTALL | re.VERBOSE,
)
_DEEP_INDENT = b" " * 120


def decode(content: bytes) -> str:
    """As Python reads it, except that a stray byte costs one character and not the file."""
    lines = io.BytesIO(content[:1000].decode(errors="replace").encode())
    encoding, _ = tokenize.detect_encoding(lines.readline)
    return io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace").read()


def parse(text: str) -> tuple[Node, str | None]:
    """The tree, and what is wrong with the file if anything is."""
    source = text.encode()
    root = Parser(_GRAMMAR).parse(source).root_node
    if not root.has_error:
        return root, None
    mended = Parser(_GRAMMAR).parse(_indent_continuations(source)).root_node
    if not mended.has_error:
        return mended, None
    return root, f"syntax error at line {_first_error(root).start_point[0] + 1}; indexed in part"


def text_of(node: Node | None) -> str:
    return node.text.decode() if node is not None and node.text else ""


def last_line(node: Node) -> int:
    """Comments after a body's last statement are in the node, but not in the definition."""
    while node.child_count and node.type != "string":
        code = [child for child in node.children if child.type != "comment"]
        if not code:
            break
        node = code[-1]
    row, column = node.end_point
    return row + 1 if column or node.start_point[0] == row else row


def _indent_continuations(source: bytes) -> bytes:
    """The grammar takes a dedented line inside brackets for the end of the block."""
    depth = 0

    def indent(match: re.Match[bytes]) -> bytes:
        nonlocal depth
        token = match[0]
        depth += (token in b"([{") - (token in b")]}")
        return token + _DEEP_INDENT if token == b"\n" and depth > 0 else token

    return _BRACKETS_AND_BREAKS.sub(indent, source)


def _first_error(node: Node) -> Node:
    while broken := next((child for child in node.children if child.has_error), None):
        node = broken
    return node
