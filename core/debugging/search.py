"""Finds calls in a run: by a name or a value, by function or line, or by what they changed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache
from math import inf
from typing import NamedTuple

from core.debugging.origins import Origin, history_of
from core.debugging.parts import split_suffix
from core.errors import UserError
from core.rdfs.search import vertex_among
from core.recording.call_paths import input_path, input_roots, values_along
from core.recording.call_text import call_name
from core.recording.call_tree import CallTree
from core.recording.format import Call
from core.recording.path_view import PathView, view_path
from core.recording.previews import preview
from core.recording.values import Value, ValueKind
from core.text import clipped

_PREVIEW_WIDTH = 80
_LEAD = 25  # characters of a long text that are shown before the match
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_NONE, _IN_PART, _EXACT = range(3)  # how well a value matches


class MatchKind(StrEnum):
    NAME = "name"  # of the call's function
    MADE = "made"  # in an output, and neither an input nor a callee brought it
    HANDED_ON = "handed_on"  # in an output, and an input or a callee brought it
    GIVEN = "given"  # in an input alone

    @property
    def words(self) -> str:
        return _KIND_WORDS[self]


_KIND_WORDS = {
    MatchKind.NAME: "its name",
    MatchKind.MADE: "first appears",
    MatchKind.HANDED_ON: "handed on",
    MatchKind.GIVEN: "only given",
}


@dataclass(frozen=True)
class Match:
    call: int
    path: str  # of the part that matches, as `open_path` takes it. Empty for the call's name.
    preview: str  # of that part, or the name
    kind: MatchKind


def find_calls(tree: CallTree, text: str) -> list[Match]:
    """One match for each call whose name or values hold the text, in the order of the calls.

    Case counts only if the text has a capital. A number is not found inside a longer one.
    """
    if not text:
        raise UserError("Give a name or a value to find.")
    return list(_find_calls(tree, text))


def calls_of(tree: CallTree, vertex_id: str) -> list[int]:
    """Those of the functions that are defined inside it too."""
    functions = {at for at, it in enumerate(tree.run.functions) if it.vertex == vertex_id}
    return [at for at, call in enumerate(tree.run.calls) if call.function in functions]


def calls_at_line(
    tree: CallTree, vertex_id: str, line: int, within: int | None = None
) -> list[int]:
    """The calls that this line of that code made: anywhere, or beneath the call `within`."""
    callers = (
        it for it in calls_of(tree, vertex_id) if within is None or tree.contains(within, it)
    )
    callees = (at for caller in callers for at in tree.callees(caller))
    return sorted(at for at in callees if tree.run.calls[at].line == line)


def select_calls(
    tree: CallTree, beneath: int | None, function: str, text: str | None
) -> tuple[list[int], list[Match]]:
    """The calls that meet each condition that is given, and where they hold the text."""
    calls = range(len(tree)) if beneath is None else range(beneath + 1, tree.ends[beneath])
    kept = {*calls_named(tree, function)}.intersection(calls) if function else calls
    if text is None:
        return sorted(kept), []
    matches = [it for it in find_calls(tree, text) if it.call in kept]
    return [it.call for it in matches], matches


def calls_named(tree: CallTree, name: str) -> list[int]:
    """Of a vertex, by its id or name, or else of a function that is none, such as an inner one."""
    run = tree.run
    if vertex := run.vertices.get(name) or vertex_among(run.vertices.values(), name):
        return calls_of(tree, vertex.id)
    last_calls = {call.function: at for at, call in enumerate(run.calls)}
    named = {it for it, at in last_calls.items() if f".{call_name(run, at)}".endswith(f".{name}")}
    if not named:
        raise UserError(f"The recording has no call of “{clipped(name, 150)}”.")
    return [at for at, call in enumerate(run.calls) if call.function in named]


def open_with_history(tree: CallTree, call: int, path: str) -> tuple[PathView, list[Origin]]:
    """`PATH@before` and `PATH@after` open as `PATH` does, and tell where the history ends."""
    view = view_path(tree.run, call, split_suffix(path.strip())[0])
    with suppress(UserError):  # A row that stands for others, such as `@changes`, has no history.
        return view, history_of(tree, call, path)
    return view, []


@lru_cache(maxsize=4)  # The app asks again each time that it draws the page.
def _find_calls(tree: CallTree, text: str) -> tuple[Match, ...]:
    run, search = tree.run, _Search(tree, text)
    named: dict[int, str] = {}
    brought_by_callee: set[int | None] = set()
    matches = []
    for at, call in reversed(list(enumerate(run.calls))):
        if call.function not in named:
            name = call_name(run, at)
            named[call.function] = name if search.pattern.search(name) else ""
        output, argument = search.in_outputs(call), search.in_arguments(call)
        given = argument or search.in_inputs(call, call.closure | call.globals)
        # A callee that only gives its argument back is not where the caller got it.
        if output and not argument:
            brought_by_callee.add(call.parent)
        if named[call.function]:
            matches.append(Match(at, "", named[call.function], MatchKind.NAME))
        elif output:
            # Its inputs may have been kept only in part, and so not show what they brought.
            is_made = not given and at not in brought_by_callee and output.held_since > at
            kind = MatchKind.MADE if is_made else MatchKind.HANDED_ON
            matches.append(Match(at, output.path, output.preview, kind))
        elif given:
            matches.append(Match(at, given.path, given.preview, MatchKind.GIVEN))
    return tuple(reversed(matches))


def _pattern_for(text: str) -> re.Pattern[str]:
    if number := _NUMBER.fullmatch(text):
        # A fraction may be typed with fewer digits than it has.
        return re.compile(rf"(?<![\w.]){re.escape(text)}" + ("" if number[1] else r"(?!\.?[0-9])"))
    return re.compile(re.escape(text), re.IGNORECASE if text == text.lower() else 0)


class _Found(NamedTuple):
    path: str
    preview: str
    held_since: float = inf  # when an object on that path was first seen to hold the text

    def inside(self, path: str) -> "_Found":
        return self._replace(path=path + self.path)


class _Search:
    """Rates each stored value once, however many calls hold it."""

    def __init__(self, tree: CallTree, text: str) -> None:
        self._run, self.pattern = tree.run, _pattern_for(text)
        # With a quote or an escape in it, the text may be meant as the screen writes it.
        self._is_written = bool(re.search(r"""['"\\]""", text))
        self._rate_labels = cache(lambda labels: max(map(self._rate_label, labels), default=_NONE))
        self._locate = cache(self._locate_in)
        self._ratings: list[int] = []
        for it in tree.run.values:
            rating = self._rate_own(it)
            if it.parts:
                inner = max(map(self._ratings.__getitem__, it.parts))
                rating = max(rating, inner, self._rate_labels(it.labels))
            self._ratings.append(rating)
        self._held_since = self._first_sightings(tree)

    def in_outputs(self, call: Call) -> _Found | None:
        return (
            self._in_roots(dict(_outputs(call)))
            or self._in_changed_paths(call)
            or self._in_texts(dict(_output_texts(call, has_trees=bool(self._run.values))))
        )

    def in_arguments(self, call: Call) -> _Found | None:
        texts = ((name, it) for name, it in call.arguments.items() if self.pattern.search(it))
        return self.in_inputs(call, call.inputs) or self._in_texts(
            {input_path(name, call): it for name, it in texts}
        )

    def in_inputs(self, call: Call, named: dict[str, int]) -> _Found | None:
        return self._in_roots(
            {input_path(name, call): it for name, it in named.items() if self._ratings[it]}
        )

    def _first_sightings(self, tree: CallTree) -> dict[int, float]:
        """By identity. Call N begins at the time N, and ends just before the call after it."""
        run, times, first = tree.run, dict[int, float](), dict[int, float]()

        def see(value: int, time: float) -> None:
            if self._ratings[value] and time < times.get(value, inf):
                times[value] = time

        def see_object(value: int, time: float) -> None:
            if identity := run.values[value].identity:
                first[identity] = min(time, first.get(identity, inf))

        for at, (call, end) in enumerate(zip(run.calls, tree.ends.tolist(), strict=True)):
            for value in call.values:
                see(value, end - 0.5)
            for value in (*call.inputs.values(), *call.closure.values(), *call.globals.values()):
                see(value, at)
            for it in call.changes:
                if it.after is not None and self._ratings[it.after]:
                    path = input_path(it.path, call)
                    for _, holder in values_along(run.table, input_roots(call), path):
                        see_object(holder, end - 0.5)
        for value in reversed(range(len(run.values))):  # A value comes after its parts.
            if (time := times.get(value)) is not None:
                see_object(value, time)
                for part in run.values[value].parts:
                    see(part, time)
        return first

    def _in_roots(self, roots: dict[str, int]) -> _Found | None:
        root = max(roots, key=lambda it: self._ratings[roots[it]], default=None)
        if root is None or not self._ratings[roots[root]]:
            return None
        return self._locate(roots[root]).inside(root)

    def _in_changed_paths(self, call: Call) -> _Found | None:
        for it in call.changes:
            if self.pattern.search(it.path):
                shown = "removed" if it.after is None else self._preview(it.after)
                return _Found(input_path(it.path, call), shown)
        return None

    def _in_texts(self, texts: dict[str, str]) -> _Found | None:
        """The short texts hold what spans several parts, such as `[1, 2]`."""
        for path, text in texts.items():
            if found := self.pattern.search(text):
                return _Found(path, _around(text, found.start(), is_quoted=False))
        return None

    def _rate(self, text: str) -> int:
        found = self.pattern.search(text)
        return _NONE if found is None else _EXACT if found[0] == text else _IN_PART

    def _rate_own(self, it: Value) -> int:
        rating = self._rate(it.text)
        if self._is_written and it.kind is ValueKind.TEXT:
            return max(rating, self._rate(repr(it.text)))
        return rating

    def _rate_label(self, label: str) -> int:
        """A field's name or a key. An item's place is no part of the value."""
        if label.startswith("."):
            return self._rate(label[1:])
        key = label[1:-1]
        return _NONE if key.isdigit() else max(self._rate(key), self._rate(key.strip("'\"")))

    def _locate_in(self, value: int) -> _Found:
        it, rating = self._run.table[value], self._ratings[value]
        if self._rate_own(it) < rating:
            # A part that leads back to its holder would make a long way round.
            inner = min(self._locate_in_parts(it, rating), key=lambda part: len(part.path))
            since = min(inner.held_since, self._held_since.get(it.identity, inf))
            return inner._replace(held_since=since)
        if it.kind is ValueKind.TEXT and not it.missing and (found := self.pattern.search(it.text)):
            return _Found("", _around(it.text, found.start(), is_quoted=True))
        return _Found("", self._preview(value))

    def _locate_in_parts(self, it: Value, rating: int) -> Iterator[_Found]:
        for label, part in it.labelled_parts.items():
            if it.labels and self._rate_label(label) == rating:
                yield _Found(label, self._preview(part))
            elif self._ratings[part] == rating:
                yield self._locate(part).inside(label)

    def _preview(self, value: int) -> str:
        return preview(self._run.table, value, _PREVIEW_WIDTH)


def _outputs(call: Call) -> Iterator[tuple[str, int]]:
    ends = [("returned", call.result), ("raised", call.error)]
    yields = [(f"yielded[{at}]", it) for at, it in enumerate(call.yields)]
    changes = [(input_path(it.path, call), it.after) for it in call.changes]
    return ((path, it) for path, it in (*ends, *yields, *changes) if it is not None)


def _output_texts(call: Call, *, has_trees: bool) -> Iterator[tuple[str, str]]:
    yield "returned", call.returned or ""
    yield "raised", call.raised or ""
    if not has_trees:
        yield "yielded", ", ".join(call.yielded)
        yield from call.changed.items()


def _around(text: str, at: int, *, is_quoted: bool) -> str:
    start = max(min(at - _LEAD, len(text) - _PREVIEW_WIDTH), 0)
    piece = text[start : start + _PREVIEW_WIDTH]
    shown = repr(piece) if is_quoted else piece.replace("\n", "\\n")
    return f"{'…' if start else ''}{shown}{'…' if start + len(piece) < len(text) else ''}"
