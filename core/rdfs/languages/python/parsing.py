"""From the bytes of a Python file to its syntax tree."""

import io
import tokenize
from dataclasses import dataclass, replace

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from core.rdfs.languages.python.mending import replace_broken_statements, rewrite_unsupported
from core.rdfs.model import Span

_GRAMMAR = Language(tree_sitter_python.language())


def decode(content: bytes) -> str:
    """As Python reads it, except that a stray byte costs one character and not the file."""
    lines = io.BytesIO(content[:1000].decode(errors="replace").encode())
    encoding, _ = tokenize.detect_encoding(lines.readline)
    return io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace").read()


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
    content, line = replace_broken_statements(
        source.content, lambda part: not _parsed(part).root.has_error
    )
    line = line or _first_error(source.root).start_point[0] + 1
    return replace(_parsed(rewrite_unsupported(content)), broken_line=line)


def _parsed(content: bytes) -> Source:
    return Source(content, Parser(_GRAMMAR).parse(content).root_node)


def _first_error(node: Node) -> Node:
    while broken := next((child for child in node.children if child.has_error), None):
        node = broken
    return node
