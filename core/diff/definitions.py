"""Compares two states of a repository by definition, following moves and renames."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from core.diff.model import CodeChange
from core.diff.normalize import is_python, normalize, rename_identifiers
from core.digests import digest_of
from core.progress import Progress, silent
from core.rdfs.languages import language_of
from core.rdfs.model import VARIABLES, Span, VertexType, bare_name, last_name, vertex_id
from core.rdfs.notebook_cells import NO_CELLS, Cells, cells_of
from core.text import counted

_MIN_SIMILARITY = 0.6  # the share of its lines that a renamed and edited definition must keep
_CONTEXT_LINES = 3
LONGEST_DIFF = 400

_Lines = list[tuple[int, str]]

_BLOCK = re.compile(r"\s*(?:if|elif|else|try|except|finally|for|while|with|case)\b")


@dataclass(frozen=True)
class Body:
    """A definition's own lines: those that lie in no definition inside it."""

    path: str
    name: str
    type: VertexType
    spans: list[Span]
    lines: _Lines
    cells: Cells
    file: list[str]  # all the lines of its file
    variables: list[tuple[int, str]]  # the first line and the name of each that interrupts them

    @property
    def id(self) -> str:
        return vertex_id(self.path, self.name)

    @property
    def container(self) -> str:
        return vertex_id(self.path, self.name.partition("(")[0].rpartition(".")[0])

    @property
    def depth(self) -> int:
        """How many blocks, such as an `if`, it lies in by its indentation."""
        if not (is_python(self.path) and self.name):
            return 0
        found, least = 0, _indent(self.file[self.spans[0][0] - 1])
        for line in reversed(self.file[: self.spans[0][0] - 1]):
            if line.strip()[:1].isalpha() and _indent(line) < least:
                found, least = found + bool(_BLOCK.match(line)), _indent(line)
        return found

    @cached_property
    def text(self) -> str:
        return "\n".join(line for _, line in self.lines)

    @cached_property
    def normalized_without_name(self) -> str:
        return normalize(
            rename_identifiers(self.text, self.path, {last_name(self.name): "_"}), self.path
        )


def bodies_in(path: str, text: str) -> dict[str, Body]:
    language = language_of(path)
    assert language is not None
    definitions, lines = language.read(text).definitions, text.split("\n")
    owners: dict[int, int] = {}
    variables = defaultdict(list)
    for at, definition in enumerate(definitions):
        for first, last in definition.spans:
            if definition.type in VARIABLES and first in owners:
                variables[owners[first]].append((first, definition.name))
            owners |= dict.fromkeys(range(first, min(last, len(lines)) + 1), at)
    own, cells = defaultdict(list), cells_of(path, text)
    for number in sorted(owners.keys() - cells.headings):
        own[owners[number]].append((number, lines[number - 1]))
    bodies = (
        Body(path, it.name, it.type, it.spans, own[at], cells, lines, variables[at])
        for at, it in enumerate(definitions)
    )
    return {body.id: body for body in bodies}


def changes_between(
    old: Mapping[str, str], new: Mapping[str, str], progress: Progress = silent
) -> dict[str, CodeChange]:
    """Each state maps paths to texts. Files that are the same in both may be left out."""
    paths = sorted(path for path in {*old, *new} if old.get(path) != new.get(path))
    before: dict[str, Body] = {}
    after: dict[str, Body] = {}
    for at, path in enumerate(paths):
        progress("Comparing the versions", at / len(paths))
        for texts, bodies in ((old, before), (new, after)):
            if path in texts:
                bodies |= bodies_in(path, texts[path])
    origins = _find_origins(before, after)
    # Code that only follows a rename elsewhere does not count as changed.
    still_used = {bare_name(id_) for id_ in after}
    names = {bare_name(was.id): bare_name(id_) for id_, was in origins.items() if was.name}
    names = {was: now for was, now in names.items() if was not in still_used}
    digests = {path: digest_of(new[path].encode()) for path in paths if path in new}
    earlier = before | origins
    old_extras, new_extras = _members_shown_in_container(before, after, origins, names)
    found = {}
    for id_, body in after.items():
        was = earlier.get(id_)
        if id_ in old_extras or _differs(was, body, names):
            diff, lines = _diff(
                was and _with_members(was, old_extras[id_]), _with_members(body, new_extras[id_])
            )
            moved = was.id if was and was.id != id_ else None
            found[id_] = CodeChange(digests[body.path], diff, lines, was is None, moved)
    return found


def _members_shown_in_container(
    before: dict[str, Body],
    after: dict[str, Body],
    origins: dict[str, Body],
    names: Mapping[str, str],
) -> tuple[defaultdict[str, list[Body]], defaultdict[str, list[Body]]]:
    """The old and the new members that the diff of each class or file includes.

    These are its deleted members, such as an override, and its variables if one has moved.
    Their places decide when they are set, a record's arguments and an enum's values.
    """
    old, new = defaultdict[str, list[Body]](list), defaultdict[str, list[Body]](list)
    now_called = {id_: id_ for id_ in after} | {was.id: id_ for id_, was in origins.items()}
    for id_, body in before.items():
        if id_ not in now_called:
            outer = body
            while outer.name and outer.id not in now_called and outer.container in before:
                outer = before[outer.container]
            if outer.id in now_called:
                old[now_called[outer.id]].append(body)
        elif body.variables and body.file != (now := after[now_called[id_]]).file:
            pairs = _variables_in_both(body, now, before, after)
            if _has_moved_variable(body, now, {it.name for it, _ in pairs}, names):
                old[now.id] += [it for it, _ in pairs]
                new[now.id] += [it for _, it in pairs]
    return old, new


def _variables_in_both(
    was: Body, now: Body, before: dict[str, Body], after: dict[str, Body]
) -> list[tuple[Body, Body]]:
    """Less those that are set more often, or in more blocks, which is a change of their own."""
    old, new = (Counter(name for _, name in it.variables) for it in (was, now))
    pairs = (
        (before[vertex_id(was.path, name)], after[vertex_id(now.path, name)])
        for name in old
        if old[name] == new[name]
    )
    return [(a, b) for a, b in pairs if _is_unindented(a, b) or a.depth == b.depth]


def _is_unindented(*bodies: Body) -> bool:
    """A quick test, as finding a depth reads the file back to its top."""
    return not any(_indent(it.file[it.spans[0][0] - 1]) for it in bodies)


def _has_moved_variable(
    was: Body, now: Body, variables: set[str], names: Mapping[str, str]
) -> bool:
    old, new = _with_placeholders(was, variables), _with_placeholders(now, variables)
    if not variables or not _differs(old, new, names):
        return False
    if not _differs(was, now, names):
        return True
    # Its own lines have changed too, so only the order of those that both sides have can tell.
    first, second = ([line.strip() for _, line in it.lines if line.strip()] for it in (old, new))
    shared = {line for line, _ in Counter(first).items() & Counter(second).items()}
    return [it for it in first if it in shared] != [it for it in second if it in shared]


def _with_placeholders(body: Body, variables: set[str]) -> Body:
    """Each variable's name stands in its place, so that a new value makes no difference."""
    places = [
        (number, line[: _indent(line)] + last_name(name))
        for number, name in body.variables
        if name in variables
        for line in body.file[number - 1 : number]
    ]
    return replace(body, lines=sorted([*body.lines, *places], key=lambda it: it[0]))


def _with_members(body: Body, members: list[Body]) -> Body:
    return replace(body, lines=sorted({line for it in (body, *members) for line in it.lines}))


def _differs(was: Body | None, body: Body, names: Mapping[str, str]) -> bool:
    if was is None:
        return bool(normalize(body.text, body.path))
    if was.text == body.text:
        return False
    followed = normalize(rename_identifiers(was.text, was.path, names), was.path)
    return followed != normalize(body.text, body.path) or was.depth != body.depth


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _find_origins(before: dict[str, Body], after: dict[str, Body]) -> dict[str, Body]:
    """Maps the id of each moved or renamed definition to its old body."""
    gone = {id_: body for id_, body in before.items() if id_ not in after}
    waiting = [body for id_, body in after.items() if id_ not in before]
    found: dict[str, Body] = {}
    for key in (_by_name, _by_content, _by_last_name, _by_container):
        candidates = defaultdict(list)
        for body in gone.values() if waiting else ():
            candidates[key(body)].append(body)
        for body in waiting if gone else ():
            unmatched = [it for it in candidates[key(body)] if it.id in gone]
            best = max(unmatched, key=lambda it: _similarity(it, body), default=None)
            if best and (key is _by_content or _similarity(best, body) >= _MIN_SIMILARITY):
                found[body.id] = gone.pop(best.id)
        waiting = [body for body in waiting if body.id not in found]
    return found


def _by_name(body: Body) -> object:
    return body.name or body.path.rpartition("/")[2]


def _by_content(body: Body) -> object:
    # Without its name, a variable has too little content to be recognised by.
    return body.id if body.type in VARIABLES else body.normalized_without_name


def _by_last_name(body: Body) -> object:
    return last_name(body.name) or body.id


def _by_container(body: Body) -> object:
    return body.container, body.type


def _similarity(one: Body, other: Body) -> float:
    first, second = ({line.strip() for _, line in it.lines} - {""} for it in (one, other))
    return 2 * len(first & second) / (len(first) + len(second) or 1)


class _Row(NamedTuple):
    """A line of a diff, with its number on each side that has it."""

    sign: str
    text: str
    old: int | None
    new: int | None


def _diff(was: Body | None, now: Body) -> tuple[list[str], list[int]]:
    """Every line that differs is shown, if only in its indentation."""
    diff, numbers = [], []
    groups = (
        (old, new, group)
        for old, new in _paired_spans(was, now)
        for group in SequenceMatcher(
            None, [it for _, it in old], [it for _, it in new]
        ).get_grouped_opcodes(_CONTEXT_LINES)
    )
    for old, new, group in groups:
        rows = []
        for tag, old_first, old_last, first, last in group:
            sides = old[old_first:old_last], new[first:last]
            if tag == "equal":
                rows += [_Row(" ", text, a, b) for (a, text), (b, _) in zip(*sides, strict=True)]
            else:
                rows += [_Row("-", text, number, None) for number, text in sides[0]]
                rows += [_Row("+", text, None, number) for number, text in sides[1]]
                numbers += [number for number, _ in new[first : max(last, first + 1)]]
        for hunk in _split_at_gaps(rows):
            changed = [row.text for row in hunk if row.sign != " "]
            # A hunk of only blank lines in a class or file comes from adding or deleting members.
            if changed and (now.type.layer == 4 or "".join(changed).strip()):
                diff.append(_hunk_header(hunk, was.cells if was else NO_CELLS, now.cells))
                diff += [row.sign + row.text for row in hunk]
    if (left_out := len(diff) - LONGEST_DIFF) > 0:
        diff[LONGEST_DIFF:] = [f"\\ The diff goes on for {counted(left_out, 'more line')}."]
    return diff, numbers


def _paired_spans(was: Body | None, now: Body) -> list[tuple[_Lines, _Lines]]:
    """Each span is compared with its own earlier text, or one branch would pass for another."""
    if was is None or not 1 < len(now.spans) == len(was.spans):
        return [(was.lines if was else [], now.lines)]
    old, new = (
        [[line for line in it.lines if first <= line[0] <= last] for first, last in it.spans]
        for it in (was, now)
    )
    return list(zip(old, new, strict=True))


def _split_at_gaps(rows: list[_Row]) -> Iterator[list[_Row]]:
    """Splits a hunk wherever a member interrupts the own lines of a class or file."""
    hunk: list[_Row] = []
    old = new = None
    for row in rows:
        if (old and row.old and row.old != old + 1) or (new and row.new and row.new != new + 1):
            yield hunk
            hunk, old, new = [], None, None
        hunk.append(row)
        old, new = row.old or old, row.new or new
    yield hunk


def _hunk_header(hunk: list[_Row], old_cells: Cells, new_cells: Cells) -> str:
    old, new = [it.old for it in hunk if it.old], [it.new for it in hunk if it.new]
    was = f"{old_cells.line(old[0]) if old else 0},{len(old)}"
    now = f"{new_cells.line(new[0]) if new else 0},{len(new)}"
    cell = new_cells.cell(new[0]) if new else None
    return f"@@ -{was} +{now} @@ cell {cell}" if cell else f"@@ -{was} +{now} @@"
