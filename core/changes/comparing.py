"""Compares two states of a repository by definition, following moves and renames."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from core.changes.model import CodeChange
from core.changes.shapes import shape_of
from core.digests import digest_of
from core.progress import Progress, silent
from core.rdfs.cells import NO_CELLS, Cells, cells_of
from core.rdfs.languages import language_of
from core.rdfs.model import VARIABLES, Span, VertexType, bare_name, last_name, vertex_id
from core.rdfs.terms import IDENTIFIER

ALIKE = 0.6  # the share of its lines by which a renamed and edited definition is known again
CONTEXT = 3
LONGEST_DIFF = 400


@dataclass(frozen=True)
class Body:
    """A definition's own lines: those that lie in no definition inside it."""

    path: str
    name: str
    type: VertexType
    spans: list[Span]
    lines: list[tuple[int, str]]
    cells: Cells

    @property
    def id(self) -> str:
        return vertex_id(self.path, self.name)

    @cached_property
    def text(self) -> str:
        return "\n".join(line for _, line in self.lines)

    @cached_property
    def nameless_shape(self) -> str:
        return shape_of(_renamed(self.text, {last_name(self.name): "_"}), self.path)


def bodies_in(path: str, text: str) -> dict[str, Body]:
    language = language_of(path)
    assert language is not None
    definitions, lines = language.read(text).definitions, text.split("\n")
    owners = {
        number: at
        for at, definition in enumerate(definitions)
        for first, last in definition.spans
        for number in range(first, min(last, len(lines)) + 1)
    }
    own, cells = defaultdict(list), cells_of(path, text)
    for number in sorted(owners.keys() - cells.headings):
        own[owners[number]].append((number, lines[number - 1]))
    bodies = (
        Body(path, it.name, it.type, it.spans, own[at], cells) for at, it in enumerate(definitions)
    )
    return {body.id: body for body in bodies}


def changes_between(
    old: Mapping[str, str], new: Mapping[str, str], progress: Progress = silent
) -> dict[str, CodeChange]:
    """Each state is its texts by path. Files that are the same in both may be left out."""
    paths = sorted(path for path in {*old, *new} if old.get(path) != new.get(path))
    before: dict[str, Body] = {}
    after: dict[str, Body] = {}
    for at, path in enumerate(paths):
        progress("Comparing the versions", at / len(paths))
        for texts, bodies in ((old, before), (new, after)):
            bodies |= bodies_in(path, texts[path]) if path in texts else {}
    origins = _origins(before, after)
    # Whoever only follows a rename has not changed.
    still_used = {bare_name(id_) for id_ in after}
    names = {bare_name(was.id): bare_name(id_) for id_, was in origins.items() if was.name}
    names = {was: now for was, now in names.items() if was not in still_used}
    digests = {path: digest_of(new[path].encode()) for path in paths if path in new}
    found = {}
    for id_, body in after.items():
        was = before.get(id_) or origins.get(id_)
        if _differs(was, body, names):
            diff, lines = _diff(was, body)
            moved = was.id if was and was.id != id_ else None
            found[id_] = CodeChange(digests[body.path], diff, lines, was is None, moved)
    # A method that has gone, such as an override, is a change to its class.
    followed = {was.id for was in origins.values()}
    for gone in (before[id_] for id_ in before if id_ not in after and id_ not in followed):
        if "." in gone.name and (id_ := gone.id.rpartition(".")[0]) in after:
            known = found.get(id_) or CodeChange(digests[gone.path], [], [])
            diff = [*known.diff, *_diff(gone, None)[0]][:LONGEST_DIFF]
            found[id_] = CodeChange(known.digest, diff, known.lines)
    return found


def _differs(was: Body | None, body: Body, names: Mapping[str, str]) -> bool:
    if was is None:
        return bool(shape_of(body.text, body.path))
    if was.text == body.text:
        return False
    return shape_of(_renamed(was.text, names), was.path) != shape_of(body.text, body.path)


def _origins(before: dict[str, Body], after: dict[str, Body]) -> dict[str, Body]:
    """For what is new under its id, the definition that has gone and that it was."""
    gone = {id_: body for id_, body in before.items() if id_ not in after}
    waiting = [body for id_, body in after.items() if id_ not in before]
    found: dict[str, Body] = {}
    for key in (_by_name, _by_shape, _by_last_name, _by_place):
        candidates = defaultdict(list)
        for body in gone.values() if waiting else ():
            candidates[key(body)].append(body)
        for body in waiting if gone else ():
            rivals = [it for it in candidates[key(body)] if it.id in gone]
            best = max(rivals, key=lambda it: _likeness(it, body), default=None)
            if best and (key is _by_shape or _likeness(best, body) >= ALIKE):
                found[body.id] = gone.pop(best.id)
        waiting = [body for body in waiting if body.id not in found]
    return found


def _by_name(body: Body) -> object:
    return body.name or body.path.rpartition("/")[2]


def _by_shape(body: Body) -> object:
    # A variable is little more than its name.
    return body.id if body.type in VARIABLES else body.nameless_shape


def _by_last_name(body: Body) -> object:
    return last_name(body.name) or body.id


def _by_place(body: Body) -> object:
    return body.path, body.name.partition("(")[0].rpartition(".")[0], body.type


def _likeness(one: Body, other: Body) -> float:
    first, second = ({line.strip() for _, line in it.lines} - {""} for it in (one, other))
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _renamed(code: str, names: Mapping[str, str]) -> str:
    return re.sub(IDENTIFIER, lambda word: names.get(word[0], word[0]), code) if names else code


def _diff(was: Body | None, now: Body | None) -> tuple[list[str], list[int]]:
    old, new = (it.lines if it else [] for it in (was, now))
    # Indentation is compared last, or a block that was moved into an `if` would all be new.
    for read in (str.strip, str):
        matcher = SequenceMatcher(None, [read(it) for _, it in old], [read(it) for _, it in new])
        if groups := list(matcher.get_grouped_opcodes(CONTEXT)):
            break
    numbers = [
        number
        for group in groups
        for tag, _, _, first, last in group
        for number, _ in (new[first : max(last, first + 1)] if tag != "equal" else ())
    ]
    cells = [it.cells if it else NO_CELLS for it in (was, now)]
    return [*_hunks(groups, old, new, cells)][:LONGEST_DIFF], numbers


def _hunks(
    groups: list[list[tuple[str, int, int, int, int]]],
    old: list[tuple[int, str]],
    new: list[tuple[int, str]],
    cells: list[Cells],
) -> Iterator[str]:
    for group in groups:
        sides = (old[group[0][1] : group[-1][2]], new[group[0][3] : group[-1][4]])
        starts = [own.line(it[0][0]) if it else 0 for it, own in zip(sides, cells, strict=True)]
        cell = cells[1].cell(sides[1][0][0]) if sides[1] else None
        ranges = (f"{start},{len(it)}" for start, it in zip(starts, sides, strict=True))
        yield "@@ -{} +{} @@".format(*ranges) + f" cell {cell}" * bool(cell)
        for tag, old_first, old_last, first, last in group:
            if tag != "equal":
                yield from (f"-{line}" for _, line in old[old_first:old_last])
            yield from (f"{' ' if tag == 'equal' else '+'}{line}" for _, line in new[first:last])
