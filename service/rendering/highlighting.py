"""Syntax colours for numbered lines of code."""

from functools import lru_cache
from textwrap import dedent

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.lexers.special import TextLexer
from pygments.token import Token

from core.rdfs.model import Vertex

# A file or a large class would otherwise weigh on every click.
MOST_LINES = 600

_KINDS = {
    "comment": Token.Comment,
    "string": Token.String,
    "keyword": Token.Keyword,
    "word": Token.Operator.Word,
    "number": Token.Number,
    "function": Token.Name.Function,
    "class": Token.Name.Class,
    "decorator": Token.Name.Decorator,
}

Line = tuple[int, list[tuple[str, str]]]


@lru_cache(maxsize=256)
def lexer_for(path: str) -> Lexer:
    lexer: Lexer = (find_lexer_class_for_filename(path) or TextLexer)(stripnl=False)
    return lexer


def highlighted(vertex: Vertex, lines: list[tuple[int, str]]) -> tuple[list[Line], int]:
    """Each line's number and its pieces by kind, and how many lines were left out."""
    shown = lines[:MOST_LINES]
    lexer = lexer_for(vertex.path)
    pieces: list[list[tuple[str, str]]] = [[]]
    for token, text in lexer.get_tokens(dedent("\n".join(line for _, line in shown))):
        kind = next((name for name, family in _KINDS.items() if token[: len(family)] == family), "")
        for at, part in enumerate(text.split("\n")):
            if at:
                pieces.append([])
            pieces[-1].append((kind, part))
    numbered = zip((number for number, _ in shown), [*pieces, []], strict=False)
    return list(numbered), len(lines) - len(shown)
