"""Splits the difference between two versions by definition, and mixes the versions by those parts.

Python is split into functions, methods, variables, imported names and other statements. Any other
file is one part, as is a file that was added or removed or that cannot be parsed.
"""

import ast
import io
import re
import tokenize
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from core.diff.normalize import parse_python
from core.rdfs.languages import module_path
from core.rdfs.model import vertex_id

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_IMPORT = "import "  # starts the key of an imported name
_STATEMENT = "#"  # starts the key of a statement that defines nothing


class Part(NamedTuple):
    path: str
    container: str = ""  # the class that it lies in
    key: str = ""  # the name that it defines. It is empty for a whole file.

    @property
    def is_import(self) -> bool:
        return self.key.startswith(_IMPORT)

    @property
    def name(self) -> str:
        """Its qualified name, or its container's if it is no definition."""
        own = "" if self.key.startswith((_IMPORT, _STATEMENT)) else self.key
        return ".".join(filter(None, [self.container, own]))


@dataclass
class _Side:
    """A part in one of the versions."""

    is_function: bool = False
    defines: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)  # that it uses from its own file
    foreign: set[str] = field(default_factory=set)  # attributes, and what it imports
    inner: dict[str, str] = field(default_factory=dict)  # the definitions under an `if` or a `try`


class _Statement(NamedTuple):
    key: str
    text: str  # with the comments and blank lines before it
    node: ast.stmt
    first_line: int  # of that text, from 0


class _Piece(NamedTuple):
    part: Part | None  # none where both versions do the same
    old: str
    new: str


class Difference:
    """Each version maps its files that differ to their content, or to None unless it is Python."""

    def __init__(self, old: Mapping[str, bytes | None], new: Mapping[str, bytes | None]) -> None:
        self._old: dict[Part, _Side] = defaultdict(_Side)
        self._new: dict[Part, _Side] = defaultdict(_Side)
        self._pieces: dict[str, list[_Piece]] = {}
        self._encodings: dict[str, str] = {}
        for path in sorted({*old, *new}):
            before, after = (
                None if it is None else parse(it) for it in (old.get(path), new.get(path))
            )
            if before and after and before.encoding == after.encoding:
                self._encodings[path] = after.encoding
                self._pieces[path] = [*self._align(path, "", before, after)]
            else:
                for version, sides, source in ((old, self._old, before), (new, self._new, after)):
                    if path in version:
                        sides[Part(path)] = _whole_file(path, source)
        self._old, self._new = dict(self._old), dict(self._new)
        self.parts = list(dict.fromkeys([*self._new, *self._old]))
        self._additions = self._definers(self._new, self._old)
        self._removals = self._definers(self._old, self._new)

    def is_added(self, part: Part) -> bool:
        return part not in self._old

    def is_function(self, part: Part) -> bool:
        return (self._new.get(part) or self._old[part]).is_function

    def vertices_of(self, part: Part) -> list[str]:
        old, new = (it.get(part, _Side()).inner for it in (self._old, self._new))
        inner = [name for name in new | old if old.get(name) != new.get(name)]
        names = [Part(part.path, part.container, it).name for it in inner] or [part.name]
        return [vertex_id(part.path, it) for it in names]

    def applying(self, parts: Iterable[Part]) -> set[Part]:
        """Those parts, and the additions that their new code names."""
        return _closure(parts, self._new, self._additions)

    def undoing(self, parts: Iterable[Part]) -> set[Part]:
        """Those parts, the removals that their old code names, and the imports of what goes."""
        found = _closure(parts, self._old, self._removals)
        gone = {name for it in found if self.is_added(it) for name in self._new[it].defines}
        imports = (it for it in self._new if it.is_import and self.is_added(it))
        return found | {it for it in imports if self._new[it].foreign & gone}

    def mix(self, path: str, undone: Collection[Part]) -> bytes:
        """A file that was split, with those parts as they were and the others as they are."""
        text = "".join(it.old if it.part in undone else it.new for it in self._pieces[path])
        return text.encode(self._encodings[path])

    def _definers(
        self, version: dict[Part, _Side], other: dict[Part, _Side]
    ) -> dict[str, list[Part]]:
        """The parts that define each name which the other version lacks there."""
        found = defaultdict(list)
        for part, side in version.items():
            for name in side.defines - other.get(part, _Side()).defines:
                found[name].append(part)
        return dict(found)

    def _align(self, path: str, container: str, old: "Source", new: "Source") -> Iterator[_Piece]:
        before, after = _statements(old), _statements(new)
        keys = [it.key for it in before], [it.key for it in after]
        for _, a, b, c, d in SequenceMatcher(None, *keys, autojunk=False).get_opcodes():
            for was, now in _paired(before[a:b], after[c:d]):
                if was and now and (was.text == now.text or _dump(was) == _dump(now)):
                    yield _Piece(None, now.text, now.text)
                elif was and now and (bodies := _class_bodies(was, now, old, new)):
                    yield from self._align_class(Part(path, container, now.key), was, now, *bodies)
                else:
                    key = next(it.key for it in (now, was) if it)
                    part = Part(path, container, key)
                    for statement, sides in ((was, self._old), (now, self._new)):
                        if statement:
                            _describe(sides[part], statement.node)
                    yield _Piece(part, was.text if was else "", now.text if now else "")

    def _align_class(
        self, part: Part, was: _Statement, now: _Statement, old: "Source", new: "Source"
    ) -> Iterator[_Piece]:
        headers = [_header(it.node) for it in (was, now)]
        has_changed = ast.dump(headers[0]) != ast.dump(headers[1])
        if has_changed:
            _describe(self._old[part], headers[0])
            _describe(self._new[part], headers[1])
        texts = ("".join(it.lines[at.first_line : it.start]) for at, it in ((was, old), (now, new)))
        yield _Piece(part if has_changed else None, *texts)
        members = [*self._align(part.path, part.name, old, new)]
        yield from members
        if not any(it.old and it.new for it in members):  # a mix may leave it with no member
            yield _Piece(None, *[f"{_indentation(new)}pass\n"] * 2)


class Source(NamedTuple):
    """The body of a module or of a class."""

    lines: list[str]  # of the whole file
    body: list[ast.stmt]
    encoding: str
    start: int = 0  # its first line, from 0


@lru_cache(maxsize=16)
def parse(content: bytes) -> Source | None:
    """None if it is not Python that this interpreter can read. The tree must not be changed."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read()
        body = parse_python(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return Source([f"{line}\n" for line in text.split("\n")], body, encoding)


def _statements(source: Source) -> list[_Statement]:
    found, start, lines = [], source.start, source.lines
    for node, following in zip_longest(source.body, source.body[1:]):
        end = node.end_lineno or node.lineno
        indentation = _indentation(source)
        before = "".join(lines[start : _first_line(node) - 1])
        shares_line = node.lineno <= start or (following and following.lineno == end)
        if isinstance(node, _IMPORTS):
            # One statement for each name, as the old code may need one and the new code another.
            for alias in node.names:
                single = (
                    ast.ImportFrom(node.module, [alias], node.level)
                    if isinstance(node, ast.ImportFrom)
                    else ast.Import([alias])
                )
                text = f"{before}{indentation}{ast.unparse(single)}\n"
                found.append(_Statement(_key(single), text, single, start))
                before = ""
        elif shares_line:
            text = f"{before}{indentation}{ast.unparse(node)}\n"
            found.append(_Statement(_key(node), text, node, start))
        else:
            found.append(_Statement(_key(node), "".join(lines[start:end]), node, start))
        start = end
    return found


def _first_line(node: ast.stmt) -> int:
    return min(it.lineno for it in (node, *getattr(node, "decorator_list", ())))


def _indentation(source: Source) -> str:
    return source.lines[source.body[0].lineno - 1][: source.body[0].col_offset]


def _key(node: ast.stmt) -> str:
    if isinstance(node, _IMPORTS):
        alias = node.names[0]
        return _IMPORT + (ast.unparse(node) if alias.name == "*" else alias.asname or alias.name)
    is_definition = isinstance(node, (*_FUNCTIONS, ast.ClassDef, ast.Assign, ast.AnnAssign))
    names = _defined_by(node) if is_definition else []
    return names[0] if names else _STATEMENT + ast.dump(node)


def _dump(statement: _Statement) -> str:
    return ast.dump(statement.node)


def _paired(
    old: list[_Statement], new: list[_Statement]
) -> Iterator[tuple[_Statement | None, _Statement | None]]:
    """A statement without a name is taken for an edit of the next one of its type."""

    def kind(statement: _Statement) -> object:
        return type(statement.node) if statement.key.startswith(_STATEMENT) else statement.key

    left = list(old)
    for now in new:
        at = next((at for at, was in enumerate(left) if kind(was) == kind(now)), None)
        if at is None:
            yield None, now
        else:
            yield from ((was, None) for was in left[:at])
            yield left[at], now
            del left[: at + 1]
    yield from ((was, None) for was in left)


def _class_bodies(
    was: _Statement, now: _Statement, old: Source, new: Source
) -> tuple[Source, Source] | None:
    """None unless both are classes whose members can be mixed."""
    bodies = []
    for statement, source in ((was, old), (now, new)):
        if not isinstance(node := statement.node, ast.ClassDef):
            return None
        body = source._replace(body=node.body, start=_first_line(node.body[0]) - 1)
        if not _indentation(body).isspace():
            return None
        bodies.append(body)
    return (bodies[0], bodies[1]) if len({*map(_indentation, bodies)}) == 1 else None


def _header(node: ast.stmt) -> ast.ClassDef:
    return ast.ClassDef(**{**dict(ast.iter_fields(node)), "body": []})


def _definitions_in(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """The names that a statement binds in its own scope, each with what binds it."""
    if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        yield node.name, node
    elif isinstance(node, ast.alias):
        yield (node.asname or node.name).partition(".")[0], node
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            names = (it for it in ast.walk(target) if isinstance(it, ast.Name))
            yield from ((it.id, node) for it in names if isinstance(it.ctx, ast.Store))
    elif not isinstance(node, ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _definitions_in(child)


def _defined_by(node: ast.AST) -> list[str]:
    return [name for name, _ in _definitions_in(node)]


def _describe(side: _Side, node: ast.stmt) -> None:
    side.is_function = isinstance(node, _FUNCTIONS)
    for name, binder in _definitions_in(node):
        side.defines.add(name)
        if binder is not node and not isinstance(binder, ast.alias):
            side.inner[name] = side.inner.get(name, "") + ast.dump(binder)
    for it in ast.walk(node):
        if isinstance(it, ast.Name):
            side.names.add(it.id)
        elif isinstance(it, ast.Attribute):
            side.foreign.add(it.attr)
        elif isinstance(it, ast.alias):
            side.foreign.update(it.name.split("."))
        elif isinstance(it, ast.ImportFrom):
            side.foreign.update((it.module or "").split("."))
        elif isinstance(it, ast.Constant) and isinstance(it.value, str):
            side.foreign.update(re.findall(r"^\w+$", it.value))  # for getattr and `__all__`


def _whole_file(path: str, source: Source | None) -> _Side:
    side = _Side()
    for node in source.body if source else ():
        _describe(side, node)
    defines = {module_path(path).rpartition("/")[2]} if path.endswith(".py") else set()
    return _Side(defines=defines, foreign=side.foreign)


def _closure(
    parts: Iterable[Part], sides: Mapping[Part, _Side], definers: Mapping[str, list[Part]]
) -> set[Part]:
    found = set(waiting := list(parts))
    while waiting:
        part = waiting.pop()
        if (side := sides.get(part)) is None:
            continue
        needed = {
            it for name in side.names for it in definers.get(name, ()) if it.path == part.path
        }
        # Another file's import is only needed by an import, which may get the name from there.
        needed |= {
            it
            for name in side.foreign
            for it in definers.get(name, ())
            if part.is_import or not it.is_import
        }
        waiting += needed - found
        found |= needed
    return found


def differs_where_it_ran(one: bytes, other: bytes, ran: Collection[str]) -> bool:
    """Whether two texts of a module differ outside the bodies of the functions that did not run.

    `ran` holds bare names, so a function counts as run if its namesake did.
    """
    first, second = _outline(one), _outline(other)
    if first is None or second is None:
        return True
    return any(first.get(name) != second.get(name) for name in ("", *ran))


@lru_cache(maxsize=2048)
def _outline(content: bytes) -> dict[str, int] | None:
    """A hash of the bodies of the functions of each name. The rest has the empty name."""
    if (source := parse(content)) is None:
        return None
    texts: dict[str, list[str]] = defaultdict(list)

    def add(node: ast.AST) -> None:
        if isinstance(node, _FUNCTIONS):
            # Its text will do. At worst, a new comment in a function that ran costs a run.
            body = "".join(source.lines[node.body[0].lineno - 1 : node.end_lineno])
            texts[node.name].append(body)
            header = (node.args, *node.decorator_list, *filter(None, [node.returns]))
            # A generator's body does not run when it is called.
            kind = f"{type(node)} {node.name} {'yield' in body} {ast.get_docstring(node)}"
            texts[""] += [kind, *map(ast.dump, header)]
        elif isinstance(node, ast.ClassDef | ast.If | ast.Try | ast.ExceptHandler):
            for name, value in ast.iter_fields(node):
                texts[""].append(f"({name}")
                for child in value if isinstance(value, list) else [value]:
                    add(child if isinstance(child, ast.AST) else ast.Constant(child))
                texts[""].append(")")
        else:
            texts[""].append(ast.dump(node))

    for statement in source.body:
        add(statement)
    return {name: hash(tuple(it)) for name, it in texts.items()}
