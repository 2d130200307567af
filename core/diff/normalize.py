"""Normalizes code for comparison: drops spacing, comments, docstrings and the kind of quotes."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator, Mapping
from itertools import groupby

from pygments.token import Token, is_token_subtype

from core.rdfs.languages.lexers import lexer_for
from core.rdfs.notebook_cells import NOTEBOOK
from core.rdfs.text_index import IDENTIFIER

# Python 3.11 may raise a SystemError when two threads build a syntax tree at once.
_PARSING = threading.Lock()
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DOCUMENTED = (ast.Module, ast.ClassDef, *_FUNCTIONS)
# Formatters add and drop these: a last comma, and brackets around one parameter.
_OPTIONAL = re.compile(r"(?<!, ),(?= [])}])|\((?= \w+ \) =>)|(?<=\w )\)(?= =>)")
_PIECE = re.compile(r"=>|\+\+|--|\w+|\S|\n[ \t]*")
_STRING = '"'  # stands for a string among the pieces


def is_python(path: str) -> bool:
    return path.endswith((".py", NOTEBOOK))


def parse_python(code: str) -> ast.Module:
    # The warnings are about invalid escapes in the user's code.
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(code)


def normalize(code: str, path: str) -> str:
    if is_python(path):
        try:
            return _normalize_python(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass  # an `if` without the definitions in it, say, or syntax newer than this Python's
    pieces, strings = _tokenize(code, path)
    if path.endswith((".java", ".go")):  # where single quotes make a character
        pieces = [it for it in pieces if it[0] != "\n"]
    else:
        pieces = [*(_with_blocks if is_python(path) else _without_semicolons)(pieces)]
        strings = [re.sub(r"(?s)^(\w*)'(.*)'$", r'\1"\2"', it) for it in strings]
    joined = " ".join(pieces)
    # In Python, a last comma may make a tuple.
    kept = joined if is_python(path) else _OPTIONAL.sub("", joined)
    return "\0".join([" ".join(kept.split()), *strings])


def rename_identifiers(code: str, path: str, names: Mapping[str, str]) -> str:
    """Strings stay as they are: a key or a message does not follow a rename."""
    if names.keys().isdisjoint(re.findall(IDENTIFIER, code)):
        return code
    return "".join(
        text
        if is_token_subtype(kind, Token.String)
        else re.sub(IDENTIFIER, lambda it: names.get(it[0], it[0]), text)
        for kind, text in lexer_for(path).get_tokens(code)
    )


def _tokenize(code: str, path: str) -> tuple[list[str], list[str]]:
    """Returns the words, signs and indented line breaks, and separately the strings."""
    pieces, strings = list[str](), list[str]()
    tokens = [
        (kind, text)
        if not is_token_subtype(kind, Token.Comment) or text.startswith("//go:")
        else (Token.Text, " ")
        for kind, text in lexer_for(path).get_tokens(f"\n{code}")
    ]
    for is_string, run in groupby(tokens, lambda token: is_token_subtype(token[0], Token.String)):
        text = "".join(text for _, text in run)
        pieces += [_STRING] if is_string else _PIECE.findall(text)
        strings += [text] if is_string else []
    return pieces, strings


def _with_blocks(pieces: list[str]) -> Iterator[str]:
    """Python's statements, each after the number of blocks that it lies in."""
    brackets, widths = 0, list[int]()
    for before, piece, after in zip(["", *pieces], pieces, [*pieces[1:], "\n"], strict=False):
        brackets += (piece in "([{") - (piece in ")]}")
        if piece[0] != "\n":
            yield piece
        elif brackets <= 0 and before != "\\" and after[0] != "\n":
            widths = [*(it for it in widths if it < len(piece)), len(piece)]
            yield f"#{len(widths)}"


def _without_semicolons(pieces: list[str]) -> Iterator[str]:
    """JavaScript's tokens, without the semicolons that only end a statement."""
    opened: list[str] = []  # the word before each round bracket that is open
    last = closed = ""
    for piece in pieces:
        if piece == ";" or piece[0] == "\n":
            is_empty_body = last == ")" and closed in ("if", "for", "while")
            is_needed = piece == ";" and (is_empty_body or opened[-1:] == ["for"])
            if is_needed or last == "return":  # a line break ends a `return` too
                yield (last := ";")
            continue
        if piece == "(":
            opened.append(last)
        elif piece == ")" and opened:
            closed = opened.pop()
        yield (last := piece)


def _normalize_python(code: str) -> str:
    # Not dedented, as that would change a string of several lines.
    is_indented = code.lstrip("\n")[:1].isspace()
    tree = parse_python(f"if 1:\n{code}" if is_indented else code)
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        elif isinstance(node, ast.Constant):
            node.kind = None  # the u of u"text"
    _number_locals(tree)
    outermost = tree.body[0].body if is_indented and isinstance(tree.body[0], ast.If) else tree.body
    return "".join(map(ast.dump, outermost))


def _number_locals(tree: ast.AST) -> None:
    """Numbers a function's locals and inner functions, so that renaming one changes nothing."""
    nodes = list(ast.walk(tree))
    functions = [it for it in nodes if isinstance(it, _FUNCTIONS)]
    inside = [it for function in functions[:1] for it in ast.walk(function)][1:]
    if any(isinstance(it, ast.ClassDef) or getattr(it, "id", "") == "locals" for it in inside):
        return  # then other code can see the names
    outer = {it.arg for it in inside if isinstance(it, ast.arg)}
    outer |= {name for it in inside if isinstance(it, ast.Global) for name in it.names}
    bound = [it.id for it in inside if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)]
    bound += [it.name for it in inside if isinstance(it, _FUNCTIONS)]
    numbers = {it: f"#{at}" for at, it in enumerate(dict.fromkeys(bound)) if it not in outer}
    for node in inside:
        if isinstance(node, ast.Name):
            node.id = numbers.get(node.id, node.id)
        elif isinstance(node, _FUNCTIONS):
            node.name = numbers.get(node.name, node.name)
