"""Reads a call site: which arguments are passed, and what becomes of the result.

It goes by brackets and keywords, which the languages share, and so needs no parser.
"""

import re
from dataclasses import dataclass

from core.rdfs.languages import CONSTRUCTORS
from core.rdfs.model import Vertex, bare_name
from core.rdfs.notebook_cells import NOTEBOOK

LONGEST_STATEMENT = 2000

_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_PYTHON_TEXT = re.compile(rf'''(?s:""".*?"""|\'\'\'.*?\'\'\')|{_STRING}|#.*''')
_OTHER_TEXT = re.compile(rf'(?s:/\*.*?\*/|`[^`]*`|""".*?""")|{_STRING}|//.*')
_RECEIVER = r"(?:(?:await|new)\s+)?(?:[\w$]+(?:\([^()]*\)|\[[^\[\]]*\])?\??\.)*$"
_KEYWORDS = frozenset({"if", "elif", "while", "for", "return", "switch", "and", "or", "not", "in"})
# Each row has a pattern for the start of a statement, the wording when the call is all the rest of
# it, and the wording when the call is only a part.
_OUTCOMES = (
    (r"return\b|.*=>\s*$", "returns the result", "uses the result in what it returns"),
    (r"yield(?: from)?\b", "yields the result", "uses the result in what it yields"),
    (r"(?:raise|throw)\b", "raises the result", "uses the result in what it raises"),
    (r"(?:else )?(?:if|elif|while|switch|assert)\b", *["branches on the result"] * 2),
    (r"(?:async )?for\b.*(?:\bin|\bof|\brange|:)\s", *["loops over the result"] * 2),
    (
        r"(?:[\w<>\[\]]+ )*?(?P<name>[\w$.]+(?:\[[^\]]*\])?(?:, [\w$.]+)*)(?:: [^=]+)? ?:?=(?!=)",
        "keeps the result in `{name}`",
        "uses the result for `{name}`",
    ),
    (r"(?P<name>[\w$.]+) ?[-+*/|&]=", *["uses the result for `{name}`"] * 2),
)


@dataclass(frozen=True)
class CallSite:
    line: int
    arguments: tuple[str, ...] | None = None  # as written; none where it is not called
    outcome: str = ""  # such as "returns the result"


def find_call_site(used: Vertex, user: Vertex, code: list[tuple[int, str]]) -> CallSite | None:
    """The first call of `used` in `user`, whose lines are `code`, or else the first mention."""
    text = "\n".join(line for _, line in code)
    blanked = without_prose(user, text)
    names = [bare_name(used.id)]
    names += [bare_name(used.module)] if used.module and names[0] in CONSTRUCTORS else []
    pattern = rf"(?<![\w$])(?:{'|'.join(map(re.escape, names))})(?![\w$])( ?\()?"
    found = list(re.finditer(pattern, blanked))
    if found and found[0][0].rstrip(" (") == bare_name(user.id):
        found = found[1:]  # the user's own name, where it is defined
    if not (match := next((it for it in found if it[1]), next(iter(found), None))):
        return None
    line = code[blanked.count("\n", 0, match.start())][0]
    if not match[1] or not (cuts := _argument_ends(blanked, match.end())):
        return CallSite(line)
    starts = [match.end(), *(at + 1 for at in cuts)]
    arguments = (text[start:end] for start, end in zip(starts, cuts, strict=False))
    written = tuple(filter(None, (_on_one_line(it, without_prose(user, it)) for it in arguments)))
    return CallSite(line, written, _outcome(text, blanked, match.start(), cuts[-1] + 1))


def without_prose(vertex: Vertex, code: str) -> str:
    """Code of that vertex with its comments and strings blanked, and all the rest in place."""
    is_python = vertex.path.endswith((".py", NOTEBOOK))
    return (_PYTHON_TEXT if is_python else _OTHER_TEXT).sub(_blank_out, code)


def _blank_out(match: re.Match[str]) -> str:
    """Blanks a comment or a string, keeping its length and any code that it interpolates."""
    text, before = match[0], match.string[max(match.start() - 2, 0) : match.start()]
    if text.startswith(("#", "/")):
        return re.sub(r".", " ", text)
    interpolates = text[0] == "`" or re.search(r"[fF][rR]?$", before)
    kept = r"(\{[^{}\n]*\})|." if interpolates else r"()."
    return re.sub(kept, lambda it: re.sub(r"\s", '"', it[1] or '"'), text)


def _on_one_line(text: str, blanked: str) -> str:
    """The text with single spaces and no comments. Its strings stay as they are written."""
    return " ".join(text[it.start() : it.end()] for it in re.finditer(r"\S+", blanked))


def _argument_ends(blanked: str, start: int) -> list[int]:
    """Where each argument ends. Empty if the call is never closed."""
    cuts, depth = list[int](), 0
    for at, character in enumerate(blanked[start : start + LONGEST_STATEMENT], start):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            return [*cuts, at]
        if character == "," and not depth:
            cuts.append(at)
    return []


def _outcome(text: str, blanked: str, start: int, end: int) -> str:
    """What the statement around the call does with its result. Empty if that is not plain."""
    before, opened = _statement_before(blanked, start)
    first = start - len(before[-200:])
    before = re.sub(_RECEIVER, "", blanked[first:start])
    after = blanked[end : end + 80].partition("\n")[0].strip()
    if opened is not None:
        outer = re.search(r"([\w$]+) ?$", blanked[max(opened - 80, 0) : opened])
        is_argument = re.search(r"[(,=]\s*$", before) and after[:1] in ("", ",", ")")
        if outer and outer[1] not in _KEYWORDS and is_argument:
            return f"passes the result to `{outer[1]}`"
    statement = " ".join(before.split()) + " "
    for start_of, whole, part in _OUTCOMES:
        if match := re.match(start_of, statement):
            is_whole = not statement[match.end() :].strip() and after[:1] in ("", ";", "}")
            name = ""
            if match.groupdict():
                # The match is in blanked code, so the name is taken from the same place as written.
                name = _on_one_line(text[first:start], before)[slice(*match.span("name"))]
            if "`" in name:  # a backtick would end the code span
                name = f"{name.partition('[')[0]}[…]"
            return (whole if is_whole else part).format(name=name)
    return ""


def _statement_before(blanked: str, start: int) -> tuple[str, int | None]:
    """The statement up to `start`, and where the innermost round bracket around it opens."""
    first = max(start - LONGEST_STATEMENT, 0)
    begins, opened = first, list[int]()
    for at, character in enumerate(blanked[first:start], first):
        if character in "([":
            opened.append(at)
        elif character in ")]":
            opened = opened[:-1]
        elif not opened and (character in "\n;" or blanked[at - 1 : at + 2] in (" { ", "): ")):
            begins = at + 1
        elif character == "\n" and blanked[at - 1] in "{;":  # the body of a function in an argument
            begins, opened = at + 1, []
    is_round = bool(opened) and blanked[opened[-1]] == "("
    return blanked[begins:start], opened[-1] if is_round else None
