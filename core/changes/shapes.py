"""A piece of code without its format: no spacing, comments, docstrings or choice of quotes."""

import ast
import re
import warnings

from pygments.token import Token, is_token_subtype

from core.rdfs.cells import NOTEBOOK
from core.rdfs.languages.lexers import lexer_for

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DOCUMENTED = (ast.Module, ast.ClassDef, *_FUNCTIONS)
# Formatters add and drop these: a last comma, semicolons, and brackets around one parameter.
_OPTIONAL = re.compile(r",(?= [])}])|;|\((?= \w+ \) =>)|(?<=\w )\)(?= =>)")


def shape_of(code: str, path: str) -> str:
    if path.endswith((".py", NOTEBOOK)):
        try:
            return _python_shape(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass  # a class without its methods, say, or syntax newer than this Python's
    pieces, strings = [], []
    for kind, text in lexer_for(path).get_tokens(code):
        if is_token_subtype(kind, Token.String):
            strings.append(text.replace("'", '"'))
        elif not is_token_subtype(kind, Token.Comment):
            pieces += re.findall(r"=>|\w+|\S", text)
    return " ".join(_OPTIONAL.sub("", " ".join(pieces)).split()) + "".join(strings)


def _python_shape(code: str) -> str:
    with warnings.catch_warnings(action="ignore"):  # of the user's escapes
        # Not dedented, as that would change a string of several lines.
        is_indented = code.lstrip("\n")[:1].isspace()
        tree = ast.parse(f"if 1:\n{code}" if is_indented else code)
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        elif isinstance(node, ast.Constant):
            node.kind = None  # the u of u"text"
    _number_locals(tree)
    outermost = tree.body[0].body if is_indented and isinstance(tree.body[0], ast.If) else tree.body
    return "".join(map(ast.dump, outermost))


def _number_locals(tree: ast.AST) -> None:
    """What a function calls its own variables and inner functions is no part of what it does."""
    nodes = list(ast.walk(tree))
    functions = [it for it in nodes if isinstance(it, _FUNCTIONS)]
    inside = [it for function in functions[:1] for it in ast.walk(function)][1:]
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
