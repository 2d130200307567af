"""Makes a script of a report's code, for a person to read and then to run under `debug`."""

import ast
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import indent, wrap

from core.evidence.report.code_blocks import Block, Entry, is_print, parse, read_blocks
from core.evidence.report.graph_features import is_auxiliary
from core.evidence.report.missing_imports import (
    HEADING,
    Import,
    Meanings,
    PublicNames,
    names_of,
    undefined_names,
)
from core.rdfs.graph import Rdfs
from core.rdfs.search import search_text
from core.recording.values import MASK
from core.text import clipped, listed

CAUTION = "It is a stranger's code, and has not been run. Read it before you run it."
OUTPUT_LINES = 12
LINE_LENGTH = 96
CHOICES_SHOWN = 4
# A block is a quotation if one file of the project has this share of its lines.
QUOTED_SHARE = 0.6

_ABOUT_VERSIONS = re.compile(r"version|\bplatform\.", re.IGNORECASE)
_NUMBERED_OUTPUT = re.compile(r"(?<![\w.])_(\d+)\b")
_IMPORTS = (ast.Import, ast.ImportFrom)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Script:
    text: str
    added: tuple[str, ...]  # the import statements that the report lacks
    undefined: tuple[str, ...]
    remarks: tuple[str, ...]  # what the person has to see to; they are comments in the text too
    is_test: bool  # it only defines tests, which a test runner has to call


def has_code(issue: str) -> bool:
    """Whether a script may come of it. That needs no code graph."""
    return bool(_reproducing(_runnable_blocks(read_blocks(issue))))


def script_of(issue: str, project: PublicNames | None) -> Script | None:
    """None if the report has no code that uses the project. Without one, no import is added."""
    found = read_blocks(issue)
    blocks = _runnable_blocks(found)
    blocks = _reproducing([it for it in blocks if not (project and _is_quoted(it, project.rdfs))])
    statements = [statement for block in blocks for statement in block.statements]
    if not statements:
        return None
    meanings = _missing_names(blocks, project)
    added = sorted(it.choice for it in meanings.values() if it.choice)
    modules = [*_imported_modules(statements), *(it.module for it in added)]
    is_test = _has_uncalled_test(statements)
    if project and not any(map(project.has_module, [*modules, *(["pytest"] if is_test else [])])):
        return None
    # Lines from the middle of a function bring no imports, and most of their names are its locals.
    is_whole = any(block.is_session or block.has_import for block in blocks)
    if project and not is_whole and len(meanings) - len(added) > max(len(added), 1):
        return None

    body = _body(blocks, display := _display_name(statements))
    lines = _import_lines(added)
    remarks = (*_remarks(blocks, meanings, project), *_output_remarks(found, blocks))
    parts = [
        f"{HEADING}\n# {CAUTION}",
        "\n".join(f"# {line}" for it in remarks for line in wrap(it, LINE_LENGTH)),
        "\n".join(dict.fromkeys(ast.unparse(it) for it in statements if _is_future(it))),
        _display_import(display) if f"{display}(" in body else "",
        "\n".join(["# Imports that the report leaves out:", *lines]) if lines else "",
        body,
    ]
    text = _visible("\n\n".join(filter(None, parts))) + "\n"
    undefined = tuple(name for name, it in meanings.items() if not it.choice)
    return Script(text, tuple(lines), undefined, remarks, is_test)


def _runnable_blocks(found: list[Block]) -> list[Block]:
    """Without output, fragments of functions, lists of versions, and blocks that are repeated."""
    blocks: dict[str, Block] = {}
    for block in (it for it in found if not it.is_output):
        entries = [it if _compiles(it) else replace(it, tree=None) for it in block.entries]
        if not block.is_session and (entries != block.entries or _is_method(block)):
            continue
        block = replace(block, entries=entries)
        work = [it for it in block.statements if not isinstance(it, _IMPORTS)]
        if not (
            work and all(_ABOUT_VERSIONS.search(ast.unparse(it)) and _only_tells(it) for it in work)
        ):
            blocks.setdefault(block.code, block)
    return list(blocks.values())


def _only_tells(statement: ast.stmt) -> bool:
    """As `print(numpy.__version__)` does, and `parse_version("1.0")` does not."""
    calls = (it for it in ast.walk(statement) if isinstance(it, ast.Call))
    return isinstance(statement, ast.Expr) and all(is_print(it) or not it.args for it in calls)


def _compiles(entry: Entry) -> bool:
    """`return` outside a function parses, but does not compile."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(entry.code, "<report>", "exec", dont_inherit=True)
        undefined_names(entry.statements)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return entry.tree is None
    return True


def _is_method(block: Block) -> bool:
    functions = (it for it in block.statements if isinstance(it, ast.FunctionDef))
    names = [argument.arg for it in functions for argument in it.args.args[:1]]
    is_complete = block.has_import and any(map(_acts, block.statements))
    return not is_complete and bool({"self", "cls"} & {*names, *undefined_names(block.statements)})


def _is_quoted(block: Block, rdfs: Rdfs) -> bool:
    """Whether it is the project's own code, perhaps with a change that the report proposes."""
    lines = [it for it in map(str.strip, block.code.split("\n")) if len(it) > 5 and it[0] != "#"]
    lines = [it for it in lines if not it.startswith(("import ", "from "))]
    if block.is_session or (block.has_import and any(map(_acts, block.statements))):
        return False
    longest = sorted(lines, key=len)[-3:]
    files = {it.path: it.digest for line in longest for it in search_text(rdfs, line)}
    for path, digest in files.items():
        if not (rdfs.in_tests[rdfs.positions[path]] or is_auxiliary(path)):
            own = set(map(str.strip, rdfs.read(digest).split("\n")))
            if HEADING not in own and sum(line in own for line in lines) >= QUOTED_SHARE * len(
                lines
            ):
                return True
    return False


def _reproducing(blocks: list[Block]) -> list[Block]:
    """The blocks that do something, and those that define what the others use."""

    def does_something(block: Block) -> bool:
        is_failing_import = block.has_import and any(it.raised for it in block.entries)
        is_shown = block.is_session and any(isinstance(it, ast.Expr) for it in block.statements)
        return (
            is_failing_import
            or is_shown
            or any(_acts(it) or _is_test(it) for it in block.statements)
        )

    kept = {at for at, block in enumerate(blocks) if does_something(block)}
    needed = {name for at in kept for name in undefined_names(blocks[at].statements)}
    for at in reversed(range(len(blocks)) if kept else ()):
        statements = blocks[at].statements
        bound = {name for it in statements for name in names_of(it)[2]}
        if at not in kept and (bound & needed or (needed and _star_imports(statements))):
            kept.add(at)
            needed |= set(undefined_names(statements))
    return [blocks[at] for at in sorted(kept)]


def _acts(statement: ast.stmt) -> bool:
    if isinstance(statement, _DEFINITIONS):
        return False
    kinds = (ast.Call, ast.BinOp, ast.Compare, ast.Subscript)
    return any(isinstance(it, kinds) for it in ast.walk(statement))


def _is_test(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ClassDef):
        return any(map(_is_test, statement.body))
    return isinstance(statement, ast.FunctionDef) and statement.name.startswith("test")


def _has_uncalled_test(statements: Sequence[ast.stmt]) -> bool:
    read = {name for it in statements for names in names_of(it)[:2] for name in names}
    tests = [it.name for it in statements if isinstance(it, _DEFINITIONS) and _is_test(it)]
    return bool(tests) and read.isdisjoint(tests)


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _nodes(statements: Sequence[ast.stmt]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))


def _imported_modules(statements: Sequence[ast.stmt]) -> Iterator[str]:
    for node in _nodes(statements):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def _star_imports(statements: Sequence[ast.stmt]) -> list[str]:
    imports = (it for it in statements if isinstance(it, ast.ImportFrom))
    return [it.module for it in imports if it.module and it.names[0].name == "*"]


def _missing_names(blocks: list[Block], project: PublicNames | None) -> dict[str, Meanings]:
    statements = [statement for block in blocks for statement in block.statements]
    attributes = defaultdict(set)
    for node in _nodes(statements):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            attributes[node.value.id].add(node.attr)
    outputs = {f"_{it.number}" for block in blocks if block.is_session for it in block.entries}
    outputs |= {"_"} if outputs else set()
    used, missing = set(_imported_modules(statements)), {}
    read_at_once = [names_of(it)[0] for it in statements]
    for name in undefined_names(statements):
        # An `import *` helps only the statements after it.
        first = next((at for at, it in enumerate(read_at_once) if name in it), None)
        stars = _star_imports(statements[:first])
        if name in outputs or (project and any(project.is_starred(it, name) for it in stars)):
            continue
        missing[name] = project.meanings(name, attributes[name], used) if project else Meanings()
    return missing


def _remarks(
    blocks: list[Block], meanings: dict[str, Meanings], project: PublicNames | None
) -> Iterator[str]:
    for name, it in meanings.items():
        others = "; ".join(map(str, it.others[:CHOICES_SHOWN]))
        others += (
            f"; and {len(it.others) - CHOICES_SHOWN} more" if it.others[CHOICES_SHOWN:] else ""
        )
        if it.is_guess:
            yield f"`{it.choice}` is a guess from how `{name}` is used."
        elif it.choice and others:
            yield f"`{name}` is ambiguous. Besides {it.choice.module}, it may be: {others}."
        elif others:
            yield f"`{name}` is ambiguous, and is not imported. Choose one of: {others}."
    if unknown := [f"`{name}`" for name, it in meanings.items() if it == Meanings()]:
        stars = _star_imports([statement for block in blocks for statement in block.statements])
        foreign = [it for it in stars if not (project and project.has_module(it))]
        unless = f", unless `from {foreign[0]} import *` does" if foreign else ""
        where = "No definition was found for" if project else "The report does not define"
        yield f"{where} {listed(unknown)}{unless}. Fill in what is missing."
    entries = [entry for block in blocks for entry in block.entries]
    if any(it.tree is None and not it.is_shell for it in entries):
        yield "Lines that are not valid Python are kept as comments."
    imports = (it for entry in entries for it in entry.statements if isinstance(it, ast.ImportFrom))
    if own := [f"`{'.' * it.level}{it.module or ''}`" for it in imports if it.level]:
        yield f"It imports from the reporter's own files: {listed([*dict.fromkeys(own)])}."
    if any(MASK in it.code for it in entries):
        yield f"What looked like a secret reads {MASK}."


def _output_remarks(found: list[Block], kept: list[Block]) -> Iterator[str]:
    """For what may be code after all, unless the script shows it beneath the code that gave it."""
    shown = {line for block in kept for entry in block.entries for line in entry.output}
    for code in dict.fromkeys(it.code.strip() for it in found if it.is_output):
        if not shown.issuperset(code.split("\n")):
            text = clipped(" ".join(code.split()), LINE_LENGTH)
            yield f"`{text}` is left out, since the report seems to give it as output."


def _import_lines(imports: Sequence[Import]) -> list[str]:
    members = defaultdict(list)
    for it in imports:
        if it.member:
            members[it.module].append(str(it).partition(" import ")[2])
    lines = [str(it) for it in imports if not it.member]
    return lines + [f"from {module} import {', '.join(it)}" for module, it in members.items()]


def _display_name(statements: Sequence[ast.stmt]) -> str:
    """A plotting library's `import *` brings a `show` of its own."""
    names = {name for it in statements for group in names_of(it) for name in group}
    return "displayhook" if "show" in names or _star_imports(statements) else "show"


def _display_import(name: str) -> str:
    statement = Import("sys", "displayhook", "" if name == "displayhook" else name)
    return f"{statement}  # prints a value as Python's prompt does"


def _body(blocks: list[Block], display: str) -> str:
    entries = [entry for block in blocks for entry in block.entries]
    recalled = {number for it in entries for number in _NUMBERED_OUTPUT.findall(it.code)}
    failing = [it for it in entries if it.raised and it.tree]
    paragraphs = []
    for block in blocks:
        lines = []
        for entry in block.entries:
            is_shown = block.is_session or entry is block.entries[-1]
            keeps_as = f"_{entry.number}" if entry.number in recalled else ""
            code = _as_script(entry, display, is_shown, keeps_as)
            # A session goes on after an exception. The last one is left to end the script.
            if any(entry is it for it in failing[:-1]):
                code = _caught(code)
            lines += [code, *_output_comment(entry.output)]
        paragraphs.append("\n".join(lines).strip("\n"))
    return "\n\n".join(paragraphs)


def _as_script(entry: Entry, display: str, is_shown: bool, keeps_as: str) -> str:
    if entry.tree is None:
        return indent(entry.code, "# ", lambda _: True)
    if any(map(_is_future, entry.statements)):  # these have moved to the top
        return "\n".join(ast.unparse(it) for it in entry.statements if not _is_future(it))
    last = entry.statements[-1] if entry.statements else None
    if not isinstance(last, ast.Expr) or is_print(last.value):
        return entry.code
    # In a file, a call may be made for its effect, but any other expression is there to be seen.
    if not is_shown and isinstance(last.value, ast.Call | ast.Constant):
        return entry.code
    lines = entry.code.encode().splitlines(keepends=True)  # a node's columns count bytes
    start = sum(map(len, lines[: last.lineno - 1])) + last.col_offset
    end = sum(map(len, lines[: (last.end_lineno or 1) - 1])) + (last.end_col_offset or 0)
    code = b"".join(lines)
    before, value, after = (it.decode() for it in (code[:start], code[start:end], code[end:]))
    value = f"({value})" if isinstance(last.value, ast.Tuple) else value
    value = f"{keeps_as} := {value}" if keeps_as else value
    return f"{before}{display}({value}){after}"


def _caught(code: str) -> str:
    guarded = f"try:\n{indent(code, '    ')}\nexcept Exception as error:\n    print(repr(error))"
    before, after = parse(code), parse(guarded)
    # Indenting would change a string that spans lines.
    inner = after.body[0].body if after and isinstance(after.body[0], ast.Try) else []
    is_same = before and [*map(ast.dump, before.body)] == [*map(ast.dump, inner)]
    return guarded if is_same else code


def _output_comment(output: list[str]) -> list[str]:
    if len(output) == 1:
        return [f"# The report shows: {clipped(output[0], 2 * LINE_LENGTH)}"]
    shown = [it if len(it) <= LINE_LENGTH else f"{it[: LINE_LENGTH - 1]}…" for it in output]
    if len(shown) > OUTPUT_LINES:
        shown[OUTPUT_LINES - 2 : -1] = ["…"]
    return ["# The report shows:", *(f"#   {line}" for line in shown)] if shown else []


def _visible(text: str) -> str:
    """Spells out control and bidirectional characters, with which code can look like other code."""
    return "".join(
        ascii(it)[1:-1]
        if unicodedata.category(it) in ("Cc", "Cf", "Cs") and it not in "\n\t"
        else it
        for it in text
    )
