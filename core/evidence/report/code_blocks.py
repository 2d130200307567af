"""Finds the Python in a report, and tells it from the output, tracebacks and shell lines around it.

The code is a stranger's. It is parsed, and never run.
"""

import ast
import html
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile
from textwrap import dedent

from core.evidence.report.parser import LONGEST_REPORT, without_terminal_codes

LONGEST_STATEMENT = 150  # in lines

_FENCE_OR_COMMENT = re.compile(
    r"^(?P<margin>[ \t]*(?:> )?)(?:(?P<fence>`{3,}|~{3,})|\{\{\{(?:\n?#!)?)"
    r"[ \t]*(?P<tag>[\w+-]*)[^`\n]*\n"
    r"(?P<body>.*?)(?:(?(fence)(?P=fence)[`~]{0,5}|^[ \t]*\}\}\})[ \t]*$|\Z)"
    r"|<!--.*?(?:-->|\Z)",
    re.DOTALL | re.MULTILINE,
)
_PYTHON_TAG = re.compile(r"|i?py\w*|te?xt", re.IGNORECASE)
_SHELL_TAG = re.compile(r"console|(ba|z)?sh|shell[\w-]*", re.IGNORECASE)
_DIFF = re.compile(r"^[ \t]*(?:diff --git |@@ -\d|--- a/).*(?:\n(?:[ \t+@-]|index ).*|\n$)*", re.M)

_PROMPT = re.compile(r"[ \t]*(?:>>>(?!>)|In ?\[(?P<number>[\d ]*)\]:) ?")
_SHORT_PROMPT = re.compile(r"^>>(?!>)", re.MULTILINE)
_CONTINUATION = re.compile(r"[ \t]*(?:\.{3,}:|\.\.\.|…)(?: |$|(?=\t))")
_OUT = re.compile(r"^\s*Out ?\[\d+\]: ?")
_SHELL = re.compile(
    r"\s*(?:(?:\(\S+\) )?(?:\S+@\S+ ?)?\$ |[%!]+ ?[a-z]|(?:pip3?|conda|cd|i?python[\d.]*) [\w./-])"
)
_RUNS_PROGRAM = re.compile(
    r"\s*(?:\(\S+\) )?(?:\S+@\S+ ?)?\$ (?!cat |i?python[\d.]*( -)?( ?<<.*)?$)"
)
_TIMING = re.compile(r"^%%?time(?:it)?\b ?(?!-)")
_TRACEBACK = re.compile(
    r"\s*(?:Traceback \(|File [\"“].*, line \d|\w+ +Traceback \(|-{20,}$|[=_]{4,} .* [=_]{4,}$)"
)
_ERROR = re.compile(r"\s*(?:[\w.]*(?:Error|Exception)|[\w.]+\.[A-Z]\w+(?=:))(?::|$)")
_PYTEST_ERROR = re.compile(r"^\s*E {3}", re.MULTILINE)
_SENTENCE = re.compile(r"(?!\s*(?:File|Traceback) )\s*[A-Z][a-z']*,?(?: \S+){2}.*(?: [a-z]+){2}")
_INTRODUCES_OUTPUT = re.compile(
    r"\b(output|result|gives|returns|prints|produces|yields|get|got|expected|actual)s?\b\W*"
    r"(\w+\W*){0,2}$",
    re.IGNORECASE,
)
_INTRODUCES_CODE = re.compile(
    r"\b(with|from|for|of|by|when|using|run|running|calling|try|code)( this)?\W*$", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_PATH_OR_BULLET = re.compile(r"[\w.]+/[\w./-]+\.\w+|[\w./-]+\.(py|txt|cfg|toml|ini|html)|[-+*] .*")
_JAVA_IMPORT = re.compile(r"^import [\w.]+;$", re.MULTILINE)
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_INCOMPLETE = re.compile(r"never closed|unterminated triple|unexpected EOF|expected (an ind|'exc)")
_TYPOGRAPHY = str.maketrans("“”„‘’−–\xa0", '"""\'\'-- ', "\u200b\ufeff")
_PRINT_STATEMENT = re.compile(r"^([ \t]*)print +(?![ (>=])([^#\n]+)$", re.MULTILINE)


@dataclass
class Entry:
    """A statement, or what was typed at one prompt, with the output that the report shows."""

    code: str
    tree: ast.Module | None  # None if it is not Python
    output: list[str] = field(default_factory=list)
    number: str = ""  # of IPython's prompt

    @property
    def statements(self) -> list[ast.stmt]:
        return self.tree.body if self.tree else []

    @property
    def raised(self) -> bool:
        return any(_TRACEBACK.match(line) or _ERROR.match(line) for line in self.output)

    @property
    def is_shell(self) -> bool:
        return self.tree is None and bool(_SHELL.match(self.code))


@dataclass
class Block:
    entries: list[Entry]
    is_session: bool = False
    is_output: bool = False  # it would run, but the report gives it as a result

    @property
    def statements(self) -> list[ast.stmt]:
        return [statement for entry in self.entries for statement in entry.statements]

    @property
    def code(self) -> str:
        return "\n".join(entry.code for entry in self.entries if entry.tree)

    @property
    def has_import(self) -> bool:
        return any(isinstance(it, ast.Import | ast.ImportFrom) for it in self.statements)


def is_print(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print"


def read_blocks(issue: str) -> list[Block]:
    """In the report's order. Comments in HTML are left out, as its readers never saw them."""
    lines = without_terminal_codes(issue[:LONGEST_REPORT]).splitlines()
    text = "\n".join(line.rstrip() for line in lines).replace("&gt;&gt;&gt;", ">>>")
    blocks: list[Block] = []
    end = 0
    for match in _FENCE_OR_COMMENT.finditer(text):
        prose, end = text[end : match.start()], match.end()
        blocks += _blocks_in(prose, is_prose=True)
        if match["body"] is None or match["tag"].lower() in ("diff", "patch"):
            continue
        body = re.sub(r"(?m)^ *> ?", "", match["body"]) if ">" in match["margin"] else match["body"]
        lead_in = prose.strip().rpartition("\n")[2][-200:]
        found = _fenced_blocks(dedent(body), match["tag"], lead_in)
        code = next((it for it in reversed(blocks) if not it.is_output), None)
        if code and all(it.is_output for it in found) and _is_output(body, lead_in):
            last = code.entries[-1]
            last.output = last.output or _output(body.split("\n"))
        blocks += found
    blocks += _blocks_in(text[end:], is_prose=True)
    return [block for block in blocks if not _JAVA_IMPORT.search(block.code)]


def parse(code: str) -> ast.Module | None:
    parsed = _parse(code)
    return parsed if isinstance(parsed, ast.Module) else None


def _parse(code: str) -> ast.Module | Exception:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return error


def _is_incomplete(code: str) -> bool:
    error = _parse(code.translate(_TYPOGRAPHY))
    is_decorator = code.rpartition("\n")[2].startswith("@")
    return isinstance(error, SyntaxError) and (is_decorator or bool(_INCOMPLETE.search(error.msg)))


def _entry(code: str) -> Entry:
    """Undoes what a web page or Python 2 did to the code, but only if it is not valid as it is."""
    code = dedent(code).strip("\n")
    plain = html.unescape(code).translate(_TYPOGRAPHY)
    modern = _PRINT_STATEMENT.sub(r"\1print(\2)", _TIMING.sub("", plain))
    for candidate in dict.fromkeys([code, plain, modern]):
        if tree := parse(candidate):
            return Entry(candidate, tree)
    return Entry(code, None)


def _introduces_output(lead_in: str) -> bool:
    sentence = _SENTENCE_END.split(lead_in)[-1]
    return bool(_INTRODUCES_OUTPUT.search(sentence) and not _INTRODUCES_CODE.search(sentence))


def _is_output(body: str, lead_in: str) -> bool:
    return _introduces_output(lead_in) or bool(_TRACEBACK.match(body.lstrip("\n").split("\n")[0]))


def _may_be_value(statement: ast.stmt) -> bool:
    """Output often parses as well, as in `Point(1, 2)`."""
    return isinstance(statement, ast.Expr) and not is_print(statement.value)


def _fenced_blocks(body: str, tag: str, lead_in: str) -> list[Block]:
    blocks = []
    for block in _blocks_in(_SHORT_PROMPT.sub(">>>", body), is_prose=False):
        if block.is_session or (block.has_import and _SHELL_TAG.fullmatch(tag)):
            blocks.append(block)
        elif _PYTHON_TAG.fullmatch(tag):
            is_output = _introduces_output(lead_in) and all(map(_may_be_value, block.statements))
            blocks.append(replace(block, is_output=is_output))
    return blocks


def _blocks_in(text: str, *, is_prose: bool) -> list[Block]:
    lines = _DIFF.sub("", text).split("\n")
    prompts = _prompts_in(lines)
    read_plain = _blocks_in_prose if is_prose else _plain_block
    blocks = list(read_plain(lines[: prompts[0]] if prompts else lines))
    session: list[Entry] = []
    for start, end in pairwise([*prompts, len(lines)]):
        entry, rest = _typed_at(lines[start:end])
        shown = list(takewhile(_may_be_output, rest)) if is_prose else rest
        entry.output = _output(shown)
        session += [entry] if entry.code else []
        if end == len(lines) or any(rest[len(shown) :]):
            if any(_is_code(it) for it in session):
                blocks.append(Block(session, is_session=True))
            blocks += read_plain(rest[len(shown) :])
            session = []
    return blocks


def _prompts_in(lines: list[str]) -> list[int]:
    """Those in a docstring belong to the code that is quoted."""
    found, is_in_string = [], False
    for at, line in enumerate(lines):
        if _PROMPT.match(line) and not is_in_string:
            found.append(at)
        elif not found and line.count('"""') % 2:
            is_in_string = not is_in_string
    return found


def _typed_at(lines: list[str]) -> tuple[Entry, list[str]]:
    """What was typed at the prompt on the first line, and the lines that follow it."""
    prompt = _PROMPT.match(lines[0])
    assert prompt is not None
    typed, margin = [lines[0][prompt.end() :]], " " * prompt.end()
    for at, line in enumerate(lines[1:LONGEST_STATEMENT], 1):
        following = next(filter(None, lines[at : at + 3]), "")
        is_body = typed[0].endswith(":") and _indent(line) > _indent(lines[0])
        if continuation := _CONTINUATION.match(line):
            typed.append(line[continuation.end() :])
        elif prompt["number"] and following.startswith(margin) and not _TRACEBACK.match(following):
            typed.append(line.removeprefix(margin))  # a notebook's cell
        elif is_body or (_is_incomplete(dedent("\n".join(typed))) and not _TRACEBACK.match(line)):
            typed.append(line.removeprefix(margin[: _indent(lines[0])]))
        else:
            break
    # IPython's magics may stand among a cell's statements.
    entry = _entry("\n".join(typed))
    if entry.tree is None and len(typed) > 1:
        entry = _entry("\n".join(f"# {it}" if it[:1] in ("%", "!") else it for it in typed))
    entry.number = (prompt["number"] or "").strip()
    return entry, lines[len(typed) :]


def _may_be_output(line: str) -> bool:
    return bool(line) and not _SENTENCE.match(line)


def _output(lines: list[str]) -> list[str]:
    """A traceback's frames are left out, since the run will show them."""
    lines = dedent("\n".join(_OUT.sub("", line) for line in lines)).strip("\n").split("\n")
    start = next((at for at, line in enumerate(lines) if _TRACEBACK.match(line)), None)
    if start is not None:
        errors = [it for it in lines[start:] if _ERROR.match(it) or _PYTEST_ERROR.match(it)]
        lines = [*lines[:start], "Traceback (most recent call last): ...", *errors[-1:]]
    return list(filter(None, lines))


def _plain_block(lines: list[str]) -> Iterator[Block]:
    """A fenced block may mix its code with shell commands, their output and a traceback."""
    entries: list[Entry] = []
    at = 0
    while at < len(lines) and not _TRACEBACK.match(lines[at]):
        if _RUNS_PROGRAM.match(lines[at]):
            shown = list(takewhile(lambda it: not _SHELL.match(it), lines[at + 1 :]))
            if re.search(r"\b(pip3?|conda|cd)\b", lines[at]):
                shown = []
            entries.append(Entry(lines[at].strip(), None, _output(shown)))
            at += 1 + len(shown)
            continue
        entry, at = _statement_at(lines, at)
        is_after_output = bool(entries and entries[-1].output)
        if entries and (_ERROR.match(entry.code) or (is_after_output and not _is_code(entry))):
            entries[-1].output += _output(entry.code.split("\n"))
        else:
            entries.append(entry)
    while entries and not entries[-1].code:
        entries.pop()
    if not entries or _PYTEST_ERROR.search("\n".join(lines[:at])):
        return
    entries[-1].output += _output(lines[at:])
    block = Block(entries)
    valid = sum(it.code.count("\n") + 1 for it in entries if _is_code(it))
    invalid = sum(it.code.count("\n") + 1 for it in entries if not (it.tree or it.is_shell))
    if valid > 2 * invalid or block.has_import:
        yield block


def _blocks_in_prose(lines: list[str]) -> Iterator[Block]:
    """Indented code, and code that was pasted with no markup at all."""
    entries: list[Entry] = []
    at, is_indented, is_in_traceback = 0, False, False
    lines = [*lines, "."]  # which ends the last block
    while at < len(lines):
        line = lines[at]
        is_in_traceback = is_in_traceback or bool(_TRACEBACK.match(line))
        if is_in_traceback and at < len(lines) - 1:
            entry, after = Entry(line, None), at + 1
            is_in_traceback = not (
                _ERROR.match(line) or (_SENTENCE.match(line) and not _indent(line))
            )
        else:
            entry, after = _statement_at(lines, at)
        if _is_code(entry) and not re.match(r"\w+ \(.*\)$", entry.code):
            is_indented = is_indented if entries else line.startswith(("    ", "\t"))
            entries.append(entry)
        elif entries and entry.tree and not entry.statements and (is_indented or not line):
            entries.append(entry)
        elif entries:
            block = Block(entries[: max(i for i, it in enumerate(entries) if it.statements) + 1])
            is_lone = len(block.statements) == 1 and "\n" not in block.code
            if is_indented or block.has_import or not is_lone:
                shown = takewhile(_may_be_output, lines[at:-1])
                block.entries[-1].output = _output(list(shown)) if is_in_traceback else []
                yield block
            entries = []
        at = after


def _statement_at(lines: list[str], start: int) -> tuple[Entry, int]:
    """Also returns where the next one starts. What is not Python takes its indented lines along."""
    indent, limit = _indent(lines[start]), min(len(lines), start + LONGEST_STATEMENT)
    first = lines[start].strip()
    if not first or first.startswith("#"):
        return _entry(first), start + 1
    end = start + 1
    if not _is_incomplete(first):
        return _entry(first), end
    while True:
        for at in range(end, limit):
            line = lines[at]
            if _indent(line) > indent or _CLAUSE.match(line.lstrip()):
                end = at + 1
            elif line and not line.lstrip().startswith("#"):
                break
        code = "\n".join(it.removeprefix(lines[start][:indent]) for it in lines[start:end])
        if not _is_incomplete(code):
            return _entry(code), end
        if end >= limit:
            return Entry(first, None), start + 1
        end += 1


def _is_code(entry: Entry) -> bool:
    """Words, values and lines such as `Python: 3.12` parse too, but do nothing."""
    return any(
        any(isinstance(it, ast.Call | ast.Attribute | ast.BinOp) for it in ast.walk(statement))
        and not _PATH_OR_BULLET.fullmatch(entry.code)
        if isinstance(statement, ast.Expr)
        else not (isinstance(statement, ast.AnnAssign) and statement.value is None)
        for statement in entry.statements
    )


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
