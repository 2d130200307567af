"""The Pygments lexer of a source file."""

from functools import cache
from posixpath import splitext

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.lexers.special import TextLexer

from core.rdfs.languages import language_of


def lexer_for(path: str) -> Lexer:
    return _lexer(splitext(path)[1])


@cache
def _lexer(suffix: str) -> Lexer:
    language = language_of(suffix)
    if language and language.lexer:
        found = find_lexer_class_by_name(language.lexer)
    else:
        found = find_lexer_class_for_filename(f"a{suffix}") or TextLexer
    lexer: Lexer = found(stripnl=False)
    return lexer
