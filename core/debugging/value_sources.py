"""Finds where a call's own code got a value: from one of its callees, or from its inputs.

Local variables are not recorded, so this goes by equal values. Small ones are often equal by
chance. They need more: the same name, an equal holder, or a call on the line that used them.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from core.debugging.parts import (
    TEXTS,
    is_same_error,
    kept_offset,
    may_be_same,
    name_in,
    whole_offset,
)
from core.debugging.timeline import MISSING, Part, Timeline, label_at, outputs_of
from core.recording.match_functions import MODULE
from core.recording.run import Run
from core.recording.values import Value, ValueKind, ValueTable

_COMMON = frozenset({"None", "True", "False", "0", "1", "-1", "0.0", "1.0"})
_NO_DATA = re.compile(r"<?object>?$|<(class|function|method) ")
_FUNCTION = re.compile(r"<(?:function|method) (\S+?)(?: #\d+)?>")
_FILE_READER = re.compile(r"open|read_(text|bytes|csv|json|excel|parquet)")
_DISTINCTIVE = 4  # characters, from which two texts or numbers are seldom equal by chance
_WRITTEN = 8  # characters, from which a text is known again after it went through a stream
_NO_RESULT = re.compile(r"None|[0-9]+")  # as a `write` gives
_MOST_HOLDERS = 3
_MOST_OCCURRENCES = 50  # of a piece in one text, that are compared
_MOST_SOURCES, _MOST_HANDED_ON = 200, 4  # that are found before the best is taken
_CONTEXT = 40  # characters on each side of a piece, that are compared
_AROUND_A_GAP = 2  # characters on each side of the place where text is missing


@dataclass(frozen=True)
class Source:
    part: Part
    is_sure: bool
    rivals: tuple[int, ...] = ()  # other callees that gave the same
    is_share: bool = False  # it has only the larger share of the piece


@dataclass(frozen=True)
class Use:
    """A call's own code had this part just before `moment`."""

    part: Part
    call: int | None
    moment: int
    lines: range = range(0)  # on which it was passed, returned or asserted, if that is known
    name: str = ""  # by which the code read it, if that is known and not its own


class _Match(NamedTuple):
    strength: int
    is_named: bool  # whether the call's code names the last field on the way to it
    nearness: int  # minus its depth
    steps: tuple[tuple[str, int], ...]


_Search = Callable[[int, str], _Match | None]


class _Support(IntEnum):
    NONE, POSSIBLE, LIKELY, ON_THE_LINE = range(4)


def find_source(timeline: Timeline, use: Use) -> Source | None:
    if use.part.piece and (piece := _piece_source(timeline, use)):
        return piece
    return _equal_source(timeline, use)


def is_common(value: Value) -> bool:
    if value.has_parts:
        return not (value.parts or value.missing)
    return value.text in _COMMON if value.kind is ValueKind.ATOM else not value.text.strip()


def is_distinctive(table: ValueTable, place: int) -> bool:
    it = table[place]
    if it.has_parts:
        return len(it.parts) > 1 or any(not is_common(table[part]) for part in it.parts)
    least = _DISTINCTIVE - 1 if it.kind is ValueKind.ATOM else _DISTINCTIVE
    return len(it.text) >= least and not (is_common(it) or it.masked)


def names_used(timeline: Timeline, call: int | None) -> frozenset[str]:
    run = timeline.run
    names = () if call is None else run.functions[run.calls[call].function].names
    return frozenset(name_in(f".{it}") for it in names)


def reads_files(run: Run, call: int | None) -> bool:
    """By the names in its code."""
    names = () if call is None else run.functions[run.calls[call].function].names
    return any(map(_FILE_READER.fullmatch, names))


def is_called_unnamed(timeline: Timeline, call: int) -> bool:
    """Whether its caller's code shows no way to call it, so that unrecorded code may have."""
    run = timeline.run
    qualified, caller = run.functions[run.calls[call].function].name, run.calls[call].parent
    name, names = qualified.rpartition(".")[2], names_used(timeline, caller)
    # Python calls special methods itself, and a wrapper goes by the name of what it wraps.
    if name.endswith("__") or "<locals>" in qualified or not names.isdisjoint((name, "getattr")):
        return False
    return name not in _function_values(timeline)


@lru_cache(maxsize=4)
def _function_values(timeline: Timeline) -> frozenset[str]:
    """The names of the functions that were passed or stored, and so may be called by any name."""
    found = (_FUNCTION.match(it.text) for it in timeline.table.values if it.kind not in TEXTS)
    return frozenset(it[1].rpartition(".")[2] for it in found if it)


def last_name(part: Part) -> str:
    """Its field, key or variable, without leading underscores. An item of a list has none."""
    return _bare(name_in(part.labels[-1]) if part.labels else part.root.rpartition(".")[2])


def _bare(name: str) -> str:
    return name.lstrip("_")


def _candidates(timeline: Timeline, use: Use) -> Iterator[tuple[int, dict[str, int]]]:
    """The moments at which the call was handed values, with those values, the latest first."""
    run = timeline.run
    assertion = None if use.call is None else run.calls[use.call].assertion
    for callee in timeline.callees_before(use.moment):
        it = run.calls[callee]
        is_for_the_message = (
            assertion
            and it.line in use.lines
            and "repr" not in assertion.source
            and run.functions[it.function].name.endswith("__repr__")
        )
        if is_for_the_message:
            continue
        yield timeline.ends[callee], timeline.new_roots(callee)
    if use.call is not None:
        yield timeline.starts[use.call], timeline.roots[timeline.starts[use.call]]


def _searcher(
    table: ValueTable, names: frozenset[str], strength: Callable[[int, str], int]
) -> _Search:
    """Finds the best match in a value. `strength` judges one place, under its name."""

    @cache
    def inside(place: int) -> _Match | None:
        it, best = table[place], None
        for at, part in enumerate(it.parts):
            label = it.labels[at] if it.labels else ""
            found = search(part, label and name_in(label))
            if found is None:
                continue
            has_field = any(step[0].startswith(".") for step in found.steps)
            is_named = found.is_named and (
                has_field or not label.startswith(".") or name_in(label) in names
            )
            rank = (found.strength, is_named, found.nearness - 1)
            if best is None or rank > best[:3]:
                best = _Match(*rank, ((label_at(it, at), part), *found.steps))
        return best

    def search(place: int, name: str) -> _Match | None:
        if own := strength(place, name):
            return _Match(own, True, 0, ())
        return inside(place) if table[place].parts else None

    return search


def _part_of(moment: int, root: str, place: int, match: _Match) -> Part:
    labels = tuple(label for label, _ in match.steps)
    return Part(moment, root, labels, (place, *(it for _, it in match.steps)))


def _equal_source(timeline: Timeline, use: Use) -> Source | None:
    """A whole holder that is equal counts for more than the part alone."""
    table, part = timeline.table, use.part
    depths = range(max(len(part.labels) - _MOST_HOLDERS, 0), len(part.labels))
    if part.value == MISSING:
        depths = depths[-1:]
    for depth in depths:
        holder = part.outer(depth)
        if is_distinctive(table, holder.value) and (found := _source_of(timeline, use, holder)):
            copy = found.part
            if part.value == MISSING and _is_copy(timeline, copy, holder):
                return None  # the call that copies a container may be the one to add to it
            for label in part.labels[depth:]:
                copy = copy.inner(label, table[copy.value].labelled_parts.get(label, MISSING))
                if copy.value == MISSING:
                    break
            if may_be_same(table, copy.value, part.value):
                return Source(copy.with_piece(part.piece), found.is_sure, found.rivals)
    return None if part.value == MISSING else _source_of(timeline, use, part)


def _is_copy(timeline: Timeline, source: Part, part: Part) -> bool:
    """A call that stands for repeats shows only the first of the equal objects they made."""
    is_other = timeline.table[source.value].identity != timeline.table[part.value].identity
    # A built-in exception gets a new identity in each call that it passes through.
    is_raised = source.root == "raised" and not source.labels
    return is_other and not (is_raised or timeline.is_out_of_order[timeline.call_at[source.moment]])


def _source_of(timeline: Timeline, use: Use, part: Part) -> Source | None:
    table = timeline.table
    value, key, is_whole = (
        table[part.value],
        table.content_key(part.value),
        table.is_whole(part.value),
    )
    name = last_name(part) if part.labels else _bare(use.name) or last_name(part)

    def strength(place: int, its_name: str) -> int:
        other = table[place]
        if other.kind is not value.kind:
            is_encoded = other.kind in TEXTS and value.kind in TEXTS and other.text == value.text
            return int(is_encoded and is_distinctive(table, place))
        if is_whole and table.is_whole(place):
            is_same = table.content_key(place) == key
        else:
            is_same = (other.parts or not other.has_parts) and may_be_same(table, place, part.value)
        return 1 + (bool(name) and _bare(its_name) == name) if is_same else 0

    search = _searcher(table, names_used(timeline, use.call), strength)
    found: list[tuple[_Support, Part]] = []
    for moment, roots in _candidates(timeline, use):
        for root, place in roots.items():
            if match := search(place, root.rpartition(".")[2]):
                source = _part_of(moment, root, place, match)
                if value.kind is ValueKind.OBJECT and _is_copy(timeline, source, part):
                    continue
                if support := _support(timeline, use, source, match):
                    found.append((support, source))
        if _is_enough(timeline, [it for _, it in found[-_MOST_HANDED_ON:]], len(found), search):
            break
    if not found:
        return None
    support, source = max(found, key=lambda it: (it[0], it[1].moment, -len(it[1].labels)))
    calls = _other_calls(timeline, [it for weight, it in found if weight == support], source)
    if not is_common(value) and _is_handed_on(timeline, source, search):
        calls = ()
    is_sure = support >= _Support.LIKELY and not (calls or value.masked)
    if value.text == "None" and support is _Support.ON_THE_LINE and not _is_passed(timeline, use):
        is_sure = use.part.root != "returned"  # a function that ends with a call returns None too
    is_sure = is_sure and not _is_copy(timeline, source, part)
    return Source(source.with_piece(part.piece), is_sure, calls)


def _support(timeline: Timeline, use: Use, source: Part, match: _Match) -> _Support:
    """How much speaks for it that the call's code had the value from there."""
    table, call = timeline.table, timeline.run.calls[timeline.call_at[source.moment]]
    value, has_name = table[source.value], match.strength > 1
    is_input = timeline.is_start(source.moment)
    is_result = not is_input and source.root in outputs_of(call)
    is_on_line = is_result and call.line in use.lines
    is_field = match.is_named and _is_named_field(timeline, use, source)
    if is_on_line and match.is_named and not (source.labels and is_common(value)):
        return _Support.ON_THE_LINE
    if match.is_named and (has_name or is_distinctive(table, source.value)):
        return _Support.LIKELY
    if is_field and is_input and _is_getter(timeline, use):
        return _Support.LIKELY
    if not is_common(value):
        # A small number that a call returns may well equal an input by chance, as 9 times 1 does.
        is_handed_over = not is_input or _is_passed(timeline, use)
        if is_handed_over and (is_field or not source.labels):
            return _Support.LIKELY
        return _Support(match.is_named or has_name or is_distinctive(table, source.value))
    if is_on_line and match.is_named and len(source.labels) == 1:
        return _Support.POSSIBLE
    if value.text == "None":
        return _Support.NONE
    is_near = is_field and len(source.labels) == 1 and not use.part.labels
    is_passed = _is_passed(timeline, use) and (is_near or not source.labels)
    return _Support(is_passed or (is_result and not source.labels))


def _is_handed_on(timeline: Timeline, source: Part, search: _Search) -> bool:
    """Whether a callee that gave it was given it too, so that others which did are no rivals."""
    given = timeline.roots[timeline.starts[timeline.call_at[source.moment]]].values()
    return not timeline.is_start(source.moment) and any(search(it, "") for it in given)


def _is_enough(timeline: Timeline, latest: list[Part], count: int, search: _Search) -> bool:
    """A loop may hand a value on thousands of times, and each step is followed anyway."""
    if count < _MOST_HANDED_ON or is_common(timeline.table[latest[0].value]):
        return count > _MOST_SOURCES
    return count > _MOST_SOURCES or all(_is_handed_on(timeline, it, search) for it in latest)


def _other_calls(timeline: Timeline, parts: list[Part], chosen: Part) -> tuple[int, ...]:
    calls = (timeline.call_at[it.moment] for it in parts if it.moment != chosen.moment)
    return tuple(dict.fromkeys(calls))


def _is_passed(timeline: Timeline, use: Use) -> bool:
    """Whether it is an argument of a callee."""
    return timeline.is_start(use.moment)


def _is_named_field(timeline: Timeline, use: Use, source: Part) -> bool:
    return bool(source.labels) and name_in(source.labels[-1]) in names_used(timeline, use.call)


def _is_getter(timeline: Timeline, use: Use) -> bool:
    """Whether the call ran one line, which names one field, and returned the value as a whole."""
    if use.call is None or use.part.root != "returned" or use.part.labels:
        return False
    call = timeline.run.calls[use.call]
    return len(call.lines) == len(call.inputs) == len(names_used(timeline, use.call)) == 1


class _Overlap(NamedTuple):
    strength: int
    piece: tuple[int, int]  # in the other text
    is_sure: bool
    is_share: bool


def _overlap_finder(table: ValueTable, part: Part) -> Callable[[int], _Overlap | None]:
    """How another text holds the piece: as a stretch of this text, or amid the same characters."""
    assert part.piece is not None
    value = table[part.value]
    text = value.text
    marked = start, stop = kept_offset(value, part.piece[0]), kept_offset(value, part.piece[1])
    if start == stop:
        start, stop = max(start - _AROUND_A_GAP, 0), min(stop + _AROUND_A_GAP, len(text))
    piece = text[start:stop]

    def overlaps(other: str) -> Iterator[tuple[int, int, bool, bool]]:
        """Each with its strength, and what to add to get from this text to the other."""
        if len(other) < len(text):
            for at in _occurrences(
                text, other, max(start - len(other) + 1, 0), stop + len(other) - 1
            ):
                shared = min(stop, at + len(other)) - max(start, at)
                if shared == len(piece):
                    yield 2 * _CONTEXT + shared + 1, -at, len(other) >= _DISTINCTIVE, False
                elif 2 * shared > len(piece) and marked[0] < marked[1]:
                    yield shared, -at, len(other) >= _DISTINCTIVE, True
        for at in _occurrences(other, piece, 0, len(other)):
            left = _shared(
                text[max(start - _CONTEXT, 0) : start][::-1],
                other[max(at - _CONTEXT, 0) : at][::-1],
            )
            right = _shared(
                text[stop : stop + _CONTEXT], other[at + len(piece) : at + len(piece) + _CONTEXT]
            )
            # A piece at an end of this text must be at that end of the other, or be telling itself.
            fits = (left or start == at == 0) and (
                right or (stop, at + len(piece)) == (len(text), len(other))
            )
            is_telling = len(piece.strip()) >= _DISTINCTIVE - 1 and marked[0] < marked[1]
            if is_telling or fits:
                size = len(piece) + left + right
                yield size, at - start, size >= _DISTINCTIVE, False

    @cache
    def overlap(place: int) -> _Overlap | None:
        other = table[place]
        is_text = other.kind in TEXTS or (
            other.kind is ValueKind.ATOM and (other.text.isalpha() or not is_common(other))
        )
        if not (is_text and other.text and piece):
            return None
        if (best := max(overlaps(other.text), key=lambda it: it[0], default=None)) is None:
            return None
        strength, shift, is_sure, is_share = best
        if other.kind is ValueKind.ATOM and strength <= 2 * _CONTEXT and not is_share:
            return None  # only the whole of a number is written into a text
        first, last = max(marked[0] + shift, 0), min(marked[1] + shift, len(other.text))
        begin = whole_offset(other, first)
        return _Overlap(strength, (begin, begin + last - first), is_sure, is_share)

    return overlap


def _occurrences(text: str, piece: str, start: int, stop: int) -> Iterator[int]:
    for _ in range(_MOST_OCCURRENCES):
        if (start := text.find(piece, start, stop)) < 0:
            return
        yield start
        start += 1


def _shared(one: str, other: str) -> int:
    """The length of their common beginning."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def _with_overlap(table: ValueTable, part: Part, overlap: _Overlap) -> Part:
    return part.with_piece(overlap.piece if table[part.value].kind in TEXTS else None)


def _piece_source(timeline: Timeline, use: Use) -> Source | None:
    table = timeline.table
    overlap = _overlap_finder(table, use.part)
    whole = table.content_key(use.part.value)

    def strength(place: int, _: str) -> int:
        if table[place].has_parts or (found := overlap(place)) is None:
            return 0
        return (
            10 * _CONTEXT + found.strength if table.content_key(place) == whole else found.strength
        )

    search = _searcher(table, names_used(timeline, use.call), strength)
    found: list[tuple[_Match, Part, _Overlap]] = []
    for moment, roots in _candidates(timeline, use):
        for root, place in roots.items():
            if match := search(place, ""):
                source = _part_of(moment, root, place, match)
                # Most calls that return None are not called for their result.
                is_idle = source.path == "returned" and table[place].text == "None"
                if is_idle and timeline.run.calls[timeline.call_at[moment]].line not in use.lines:
                    continue
                if (its := overlap(source.value)) and (match.is_named or its.is_sure):
                    found.append((match, source, its))
        if _is_enough(timeline, [it[1] for it in found[-_MOST_HANDED_ON:]], len(found), search):
            break
    if not found:
        return None
    best, source, its = max(
        found, key=lambda it: (it[0].is_named, it[0].strength, it[1].moment, it[0].nearness)
    )
    if table.content_key(source.value) == whole and (equal := _equal_source(timeline, use)):
        return equal
    rivals = _other_calls(timeline, [it for match, it, _ in found if match[:2] == best[:2]], source)
    if _is_handed_on(timeline, source, search):
        rivals = ()
    is_sure = its.is_sure and best.is_named and not (rivals or is_common(table[source.value]))
    return Source(_with_overlap(table, source, its), is_sure, rivals, its.is_share)


def written_beneath(timeline: Timeline, use: Use) -> Source | None:
    """A text that a deeper call took and did not give back may have gone through a stream."""
    table, part, calls = timeline.table, use.part, timeline.run.calls
    if use.call is None or part.value == MISSING or (value := table[part.value]).kind not in TEXTS:
        return None
    overlap = _overlap_finder(table, part if part.piece else part.with_piece((0, len(value.text))))
    for moment in reversed(range(timeline.starts[use.call] + 1, use.moment)):
        call = calls[timeline.call_at[moment]]
        if not timeline.is_start(moment) or not _NO_RESULT.fullmatch(call.returned or ""):
            continue
        for root, place in timeline.roots[moment].items():
            is_text = root in call.inputs and table[place].kind in TEXTS
            if not (is_text and len(table[place].text) >= _WRITTEN and (its := overlap(place))):
                continue
            if table[place].text in value.text and not its.is_share:
                piece = its.piece if part.piece else None
                return Source(Part(moment, root, (), (place,), piece), is_sure=False)
    return None


def is_in_stream(table: ValueTable, part: Part) -> bool:
    """Whether it is the text of a `StringIO` or a `BytesIO`, or a piece of that."""
    is_text = part.value != MISSING and table[part.value].kind in TEXTS
    return is_text and part.labels[-1:] == ("[0]",) and _is_stream(table[part.places[-2]])


def _is_stream(value: Value) -> bool:
    return value.labels[:2] == ("[0]", ".position")


def stream_with(timeline: Timeline, use: Use) -> Part | None:
    """The text as a stream last held it beneath the call, which may have read it from there."""
    table, part = timeline.table, use.part
    if use.call is None or part.value == MISSING or (value := table[part.value]).kind not in TEXTS:
        return None
    streams = [
        at
        for at, it in enumerate(table.values)
        if _is_stream(it) and table[it.parts[0]].text == value.text
    ]
    seen = timeline.sightings(streams if len(value.text) >= _WRITTEN else [])
    last = next(seen.before(use.moment), None)
    if last is None or last.moment <= timeline.starts[use.call]:
        return None
    return seen.part(last).inner("[0]", table[last.place].parts[0]).with_piece(part.piece)


def texts_written(timeline: Timeline, part: Part) -> list[Part]:
    """The arguments of earlier calls that a stream's text holds, the likeliest writer's first.

    A wrapper may buffer what it is given, so they may come long before the stream changed.
    """
    table, calls = timeline.table, timeline.run.calls
    value, found = table[part.value], list[Part]()
    overlap = _overlap_finder(table, part) if part.piece else None
    created = timeline.sightings_of(table[part.places[-2]].identity).all[:1]
    # The call that made the stream may have had it before any recorded call showed it.
    maker = timeline.running_before(created[0].moment) if created else None
    for moment in reversed(range(0 if maker is None else timeline.starts[maker] + 1, part.moment)):
        call = calls[timeline.call_at[moment]]
        if not timeline.is_start(moment) or not _NO_RESULT.fullmatch(call.returned or ""):
            continue
        for root, place in timeline.roots[moment].items():
            it = table[place]
            is_text = root in call.inputs and it.kind in TEXTS and len(it.text) >= _DISTINCTIVE
            if is_text and it.text in value.text and (overlap is None or overlap(place)):
                found.append(Part(moment, root, (), (place,)))
    sizes = {timeline.call_at[it.moment]: len(table[it.value].text) for it in found}

    def rank(given: Part) -> tuple[bool, int]:
        """A call that was handed most of its text by another only passes that on."""
        size = len(table[given.value].text)
        callers = timeline.tree.callers(timeline.call_at[given.moment])
        return any(2 * sizes.get(it, 0) > size for it in callers), -size

    return sorted(found, key=rank)


def raised_earlier(timeline: Timeline, use: Use) -> Source | None:
    """An exception that is being handled is within reach of any call, by `sys.exc_info`."""
    table, place = timeline.table, use.part.value
    if place == MISSING or use.part.root == "raised" or ".args" not in table[place].labels[:1]:
        return None
    for moment in reversed(range(use.moment)):
        error = timeline.roots[moment].get("raised")
        if error is not None and is_same_error(table, error, place):
            return Source(Part(moment, "raised", (), (error,)), is_sure=True)
    return None


def seen_elsewhere(timeline: Timeline, use: Use) -> Part | None:
    """The latest earlier place that has it, for a value that came by a way which was not kept."""
    table, part = timeline.table, use.part
    if part.value == MISSING or table[part.value].identity:
        return None
    if part.piece:
        overlap = _overlap_finder(table, part)
        texts = (at for at, it in enumerate(table.values) if it.kind in TEXTS)
        places = [at for at in texts if (it := overlap(at)) and it.is_sure and not it.is_share]
    elif is_distinctive(table, part.value):
        key = table.content_key(part.value)
        text = table[part.value].text if table[part.value].kind in TEXTS else None
        places = [
            at
            for at, it in enumerate(table.values)
            if table.content_key(at) == key or (it.text == text and it.kind in TEXTS)
        ]
    else:
        return None
    seen = timeline.sightings(places)
    # A test holds the value that it expects, and anything is found deep enough in a large object.
    sightings = islice(seen.before(use.moment), _MOST_SOURCES)
    parts = (
        seen.part(it) for it in sightings if timeline.tree.code_of[timeline.call_at[it.moment]] >= 0
    )
    if (found := next((it for it in parts if len(it.labels) <= _MOST_HOLDERS), None)) is None:
        return None
    its = overlap(found.value) if part.piece else None
    return _with_overlap(table, found, its) if its else found


def unread_source(timeline: Timeline, use: Use) -> Part | None:
    """A value within reach of the call's code that was cut or cannot be read, the latest first."""
    table, names = timeline.table, names_used(timeline, use.call)
    visited: set[int] = set()
    kept: set[int] = set()  # an object that is cut in one place may be kept in another
    unread: list[Part] = []
    for moment, roots in _candidates(timeline, use):
        waiting = [Part(moment, root, (), (place,)) for root, place in roots.items()]
        for part in waiting:
            it = table[part.value]
            if part.value in visited or table.is_whole(part.value):
                kept.add(it.identity if table.is_whole(part.value) else 0)
                continue
            visited.add(part.value)
            # The fields that a function names are the first to be kept.
            is_cut = it.missing and (it.kind is not ValueKind.OBJECT or len(it.parts) < 2)
            # A bare object is only a marker, and a class or a function holds no data of the run.
            is_closed = it.opaque and not _NO_DATA.match(it.text)
            if is_closed or (is_cut and (it.has_parts or use.part.piece)):
                unread.append(part)
            else:
                kept.add(it.identity)
            waiting += [
                part.inner(label, place)
                for label, place in it.labelled_parts.items()
                if not label.startswith(".") or name_in(label) in names
            ]
    return next((it for it in unread if table[it.value].identity not in kept - {0}), None)


def closure_makers(timeline: Timeline, part: Part) -> list[int]:
    """The calls that may have made the closure: one that still runs, or those that gave it out."""
    run = timeline.run
    at = timeline.call_at[part.moment]
    inner = run.functions[run.calls[at].function]
    outer = inner.name.rpartition(".<locals>.")[0]
    calls = sorted(
        call
        for number, it in enumerate(run.functions)
        if it.vertex == inner.vertex and it is not inner
        if it.name == outer or not outer
        for call in timeline.calls_of.get(number, ())
        if call < at
    )
    running = [it for it in calls if timeline.tree.contains(it, at)]

    def gave_it_out(call: int) -> bool:
        result = run.calls[call].result
        held = None if result is None else timeline.table[result].labelled_parts
        place = held and held.get(f".{part.root}")
        return isinstance(place, int) and may_be_same(timeline.table, place, part.places[0])

    return running[-1:] or list(filter(gave_it_out, calls)) or calls


def setting_module(timeline: Timeline, part: Part) -> int | None:
    """The body of the module or script that set a global."""
    run = timeline.run
    at = timeline.call_at[part.moment]
    modules = [
        call
        for number, it in enumerate(run.functions)
        if it.name == MODULE
        for call in timeline.calls_of.get(number, ())
        if call < at
    ]
    file = (run.functions[run.calls[at].function].vertex or "").partition("::")[0]
    own = [it for it in modules if (run.functions[run.calls[it].function].vertex or "") == file]
    # The global may have been imported from the module whose callee made it.
    makers = (
        it
        for it in sorted(modules, key=lambda it: (it not in own, -it))
        if run.calls[it].at_import and not timeline.tree.contains(it, at)
        if find_source(timeline, Use(part, it, timeline.ends[it]))
    )
    return next(makers, own[-1] if own and "." not in part.root else None)
