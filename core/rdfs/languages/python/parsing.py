"""From the bytes of a Python file to its syntax tree."""

import io
import tokenize
from dataclasses import dataclass, replace

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from core.rdfs.languages.python.mending import mend_broken, mend_valid
from core.rdfs.model import Span

_GRAMMAR = Language(tree_sitter_python.language())


def decode(content: bytes) -> str:
    """As Python reads it, except that a stray byte costs one character and not the file."""
    lines = io.BytesIO(content[:1000].decode(errors="replace").encode())
    encoding, _ = tokenize.detect_encoding(lines.readline)
    return io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace").read()


@dataclass(frozen=True, slots=True)
class Source:
    content: bytes  # what was parsed: the file's lines, perhaps mended for the grammar
    root: Node
    broken_line: int | None = None  # the first with a syntax error

    def text(self, node: Node | None) -> str:
        return self.content[node.start_byte : node.end_byte].decode() if node else ""

    def span(self, node: Node) -> Span:
        """Comments after a body's last statement are in the node, but not in the definition."""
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
    mended = _parsed(mend_valid(source.content))
    if not mended.root.has_error:
        return mended
    content, line = mend_broken(source.content, lambda part: not _parsed(part).root.has_error)
    line = line or _first_error(source.root).start_point[0] + 1
    return replace(_parsed(mend_valid(content)), broken_line=line)


def _parsed(content: bytes) -> Source:
    return Source(content, Parser(_GRAMMAR).parse(content).root_node)


def _first_error(node: Node) -> Node:
    while broken := next((child for child in node.children if child.has_error), None):
        node = broken
    return node
