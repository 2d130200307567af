"""Finds when a part last changed, by comparing the snapshots of the objects that hold it.

An object is known by its identity, so a change is found under whichever name it was made. It lies
between the last snapshot that differs and the next one, in the code that ran between those two.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from core.debugging.parts import INDEX, SEQUENCES, item_at, item_label, may_be_same, name_in
from core.debugging.timeline import (
    MISSING,
    Part,
    Sighting,
    Sightings,
    Timeline,
    label_at,
    outputs_of,
)
from core.recording.after_call import is_within
from core.recording.call_paths import YIELDS
from core.recording.values import Value, ValueKind, ValueTable

_MOST_CHANGED_PARTS = 12  # of a container, that are each followed
_MOST_HOLDERS = 4  # around a part, that may have been replaced
_DEEPEST_CHANGE = 8
_MOST_REORDERED = 400  # sightings on each side, among which a change out of order is looked for


@dataclass(frozen=True)
class Appearance:
    """The first moment of the stretch in which a part stayed as it is."""

    part: Part
    before: Part | None = None  # as it last was otherwise; None if its holder is new here
    was_hidden: bool = False  # its holder was seen earlier, but not this part of it
    is_reordered: bool = False  # the tree's order may not be the one in which things happened


def last_appearance(timeline: Timeline, part: Part, depth: int = 0) -> Appearance | None:
    """None for a plain value that no mutable object or variable holds."""
    found = _appearance(timeline, part, depth, 0)
    if (
        not found
        or found.before
        or (generator := _suspended_at(timeline, found.part, part)) is None
    ):
        return found
    # What a generator meets after a `yield` was made by code that comes after it in the tree.
    later = _appearance(timeline, part, depth, timeline.ends[generator] + 1)
    call = timeline.call_at[(later or found).part.moment]
    is_made = is_constructor(timeline, call) or not timeline.is_start((later or found).part.moment)
    if later and is_made and not timeline.tree.contains(call, generator):
        return later
    return replace(found, is_reordered=True)


def last_change_of_fields(
    timeline: Timeline, part: Part, names: Collection[str]
) -> Appearance | None:
    """The latest change to one of an object's fields with those names, or inside one."""
    fields = timeline.table[part.value].labelled_parts.items()
    named = (part.inner(*it) for it in fields if it[0].startswith(".") and name_in(it[0]) in names)
    found = (last_appearance(timeline, it) for it in named)
    return max(
        (it for it in found if it and it.before), key=lambda it: it.part.moment, default=None
    )


def _suspended_at(timeline: Timeline, first: Part, marked: Part) -> int | None:
    """The generator in which a part was first seen, if nothing shows that it was made there."""
    call, calls = timeline.call_at[first.moment], timeline.run.calls
    if not timeline.is_out_of_order[call] or first.root in outputs_of(calls[call]):
        return None
    generators = [it for it in (call, *timeline.tree.callers(call)) if calls[it].yielded]
    generator = next((it for it in reversed(generators) if timeline.ends[it] < marked.moment), None)
    identities = [
        it for place in first.places if place != MISSING if (it := timeline.table[place].identity)
    ]
    if generator is None or not identities or first.moment == timeline.starts[generator]:
        return None
    within = takewhile(
        lambda it: it.moment >= first.moment,
        timeline.sightings_of(identities[-1]).before(timeline.ends[generator] + 1),
    )
    is_its_own = any(it.root.startswith(f"{YIELDS}[") for it in within)
    return None if is_its_own or is_constructor(timeline, call) else generator


def is_constructor(timeline: Timeline, call: int) -> bool:
    name = timeline.run.functions[timeline.run.calls[call].function].name
    return name.endswith(("__init__", "__new__", "__post_init__"))


def _appearance(timeline: Timeline, part: Part, depth: int, since: int) -> Appearance | None:
    table = timeline.table
    holders = [at for at, it in enumerate(part.places[:-1]) if table[it].identity]
    found = None
    if part.value != MISSING and table[part.value].identity:
        found = _as_a_whole(timeline, part, depth, since)
    slots = [at for at in holders[-_MOST_HOLDERS:] if at == holders[-1] or _is_named(part, at)]
    searches = [partial(_in_holder, timeline, part, at) for at in reversed(slots)]
    if timeline.is_variable(timeline.call_at[part.moment], part.root):
        searches.append(partial(_in_variable, timeline, part))
    for at, search in enumerate(searches):
        # What an outer holder shows of the same change is less exact, so only a later one counts.
        change = search(found.part.moment if found else since)
        if found is None:
            found = change
        elif change.before:
            # A holder that was put where there was none is as it was.
            is_put = change.before.value == MISSING and (at > 0 or not holders)
            found = found if is_put else change
    return found


def writers(timeline: Timeline, change: Appearance) -> list[int | None]:
    """The calls whose own code may have made that change, the likeliest first."""
    assert change.before is not None
    moments = range(change.part.moment, min(change.before.moment, change.part.moment - 1), -1)
    running = list(dict.fromkeys(map(timeline.running_before, moments)))
    earlier = timeline.call_at[change.before.moment]
    call = timeline.run.calls[earlier]
    # What it changed was not read, so its end only repeats how the part came in.
    if call.changes_cut and not call.yielded and not timeline.is_start(change.before.moment):
        return [earlier, *running]
    if len(running) == 1:
        return running
    run, tree = timeline.run, timeline.tree
    around = None if None in running else min(it for it in running if it is not None)
    names = [name for it in (change.part.root, *change.part.labels) if (name := name_in(it))]
    last = timeline.call_at[change.part.moment]

    def may_have(call: int) -> bool:
        """A call that began and ended in between did not show the object, but may have held it."""
        it = run.calls[call]
        is_between = timeline.starts[call] > moments.stop and not tree.contains(call, last)
        has_unseen = it.late or not all(map(run.table.is_whole, it.values))
        return (has_unseen or not is_between) and _names(timeline, call, names[-1:])

    others = [it for it in running if it is not None and it != around and may_have(it)]
    is_likely = around is not None and _names(timeline, around, names[-1:])
    return [around, *others] if is_likely else [*others, around]


def _names(timeline: Timeline, call: int, names: list[str]) -> bool:
    used = timeline.run.functions[timeline.run.calls[call].function].names
    return any(it in used for it in names)


def _is_named(part: Part, depth: int) -> bool:
    """The items of a list move, which changes none of them."""
    return not INDEX.fullmatch(part.labels[depth])


_Steps = list[tuple[str, int]]


def _steps(table: ValueTable, place: int, labels: tuple[str, ...]) -> _Steps | None:
    """Where those labels lead in one snapshot, or None if that was not kept."""
    steps = []
    for label in labels:
        item = MISSING if place == MISSING else item_at(table[place], label)
        if item is None:
            return None
        steps.append((label, place := item))
    return steps


def _extended(part: Part, steps: _Steps) -> Part:
    for step in steps:
        part = part.inner(*step)
    return part


def _in_holder(timeline: Timeline, part: Part, depth: int, since: int) -> Appearance:
    table, holder = timeline.table, part.places[depth]
    seen = timeline.sightings_of(table[holder].identity)
    newest: Sighting | None = None
    steps = list(zip(part.labels[depth:], part.places[depth + 1 :], strict=True))
    hidden: Sighting | None = None

    def now() -> Part:
        return _extended(seen.part(newest), steps).with_piece(part.piece) if newest else part

    for sighting in seen.before(part.moment):
        if sighting.moment < since:
            break
        if sighting.place == holder and not _is_removed_item(table[holder], steps):
            newest, hidden = sighting, None
            continue
        older = _steps_in_older(table, holder, steps, sighting.place)
        if older is None:
            hidden = sighting
        elif may_be_same(table, older[-1][1], part.value):
            newest, holder, steps, hidden = sighting, sighting.place, older, None
        else:
            change = Appearance(now(), _extended(seen.part(sighting), older))
            return _reordered(timeline, seen, change, part.moment, steps) or change
    return Appearance(now(), was_hidden=hidden is not None)


def _is_removed_item(holder: Value, steps: _Steps) -> bool:
    return steps[0][1] == MISSING and item_at(holder, steps[0][0]) != MISSING


def _steps_in_older(table: ValueTable, holder: int, steps: _Steps, older: int) -> _Steps | None:
    """An item of a list or a set is still the same one after others came or went."""
    (label, item), labels = steps[0], tuple(it for it, _ in steps)
    new, old = table[holder], table[older]
    is_listed = new.kind in SEQUENCES and label.startswith("[")
    if is_listed and item == MISSING and not INDEX.fullmatch(label):
        found = next((it for it in old.parts if item_label(table[it]) == label), None)
        return (
            None
            if found is None and old.missing
            else [(label, MISSING if found is None else found)]
        )
    in_place = _steps(table, older, labels)
    has_moved = new.kind is ValueKind.SET or new.length != old.length
    if not (is_listed and has_moved) or item == MISSING:
        return in_place
    if in_place and may_be_same(table, in_place[0][1], item):
        return in_place
    were, are = (
        [at for at, part in enumerate(it.parts) if may_be_same(table, part, item)]
        for it in (old, new)
    )
    if were and len(were) >= len(are):
        rank = next((n for n, at in enumerate(are) if label_at(new, at) == label), 0)
        return _steps(table, older, (label_at(old, were[rank]), *labels[1:]))
    if old.missing and in_place is None:
        return None
    return [(it, MISSING) for it in labels]


def _reordered(
    timeline: Timeline, seen: Sightings, found: Appearance, marked: int, steps: _Steps
) -> Appearance | None:
    """A change that no call's own snapshots account for may be that of a call out of order.

    That is an earlier one which was repeated or lies in a generator, or, seen from within a
    generator, a later one which ran while it was suspended.
    """
    assert found.before is not None
    table, calls, moment = timeline.table, timeline.run.calls, found.part.moment
    writer = timeline.running_before(moment)
    is_exact = not timeline.is_start(moment) and found.before.moment >= timeline.starts[writer or 0]
    is_suspended = writer is not None and bool(calls[writer].yielded)
    if is_exact and not is_suspended:
        return None
    labels, value = tuple(it for it, _ in steps), steps[-1][1]
    begun: dict[int, tuple[Sighting, _Steps]] = {}
    best: Appearance | None = None
    earlier = bisect_left(seen.out_of_order, (marked + 1,))
    later = bisect_left(seen.all, (marked + 1,))
    for sighting in (
        *seen.out_of_order[max(earlier - _MOST_REORDERED, 0) : earlier],
        *seen.all[later : later + _MOST_REORDERED],
    ):
        call, is_later = timeline.call_at[sighting.moment], sighting.moment > marked
        if is_later and (best or not is_suspended):
            break
        if calls[call].yielded or (then := _steps(table, sighting.place, labels)) is None:
            continue
        if timeline.is_start(sighting.moment):
            begun[call] = (sighting, then)
        elif call in begun and may_be_same(table, then[-1][1], value):
            start, was = begun[call]
            is_deepest = not best or best.part.moment < start.moment
            if is_deepest and may_be_same(table, was[-1][1], found.before.value):
                after = _extended(seen.part(sighting), then).with_piece(found.part.piece)
                best = Appearance(after, _extended(seen.part(start), was), is_reordered=True)
    return best


def _as_a_whole(timeline: Timeline, part: Part, depth: int, since: int) -> Appearance:
    """The last change anywhere inside an object, or else the moment at which it was first seen."""
    table = timeline.table
    seen = timeline.sightings_of(table[part.value].identity)
    stretch: list[Sighting] = []  # in which it is not known to differ, the latest first
    # A snapshot with few parts differs from none, so the fullest one so far is compared.
    fullest = part.value
    for sighting in seen.before(part.moment):
        if sighting.moment < since:
            break
        if not table.changes(sighting.place, fullest, ""):
            stretch.append(sighting)
            if len(table[sighting.place].parts) >= len(table[fullest].parts) and (
                table.is_whole(sighting.place) or not table.is_whole(fullest)
            ):
                fullest = sighting.place
            continue
        showing = (it for it in reversed(stretch) if table.changes(sighting.place, it.place, ""))
        now = next(map(seen.part, showing), part)
        changes = table.changes(sighting.place, now.value, "")
        inner = [
            last_appearance(timeline, changed, depth + 1)
            for it in changes[-_MOST_CHANGED_PARTS:]
            if depth < _DEEPEST_CHANGE
            and (changed := _part_at(table, now, it.path, it.after is None))
        ]
        inner = [it for it in inner if it and it.before and it.part.moment > sighting.moment]
        whole = Appearance(now, seen.part(sighting))
        return max(filter(None, inner), key=lambda it: it.part.moment, default=whole)
    return Appearance(seen.part(stretch[-1]) if stretch else part)


def _part_at(table: ValueTable, part: Part, path: str, is_removed: bool) -> Part | None:
    if not path:
        return None
    while path:
        parts = table[part.value].labelled_parts
        label = max((it for it in parts if is_within(path, it)), key=len, default=None)
        if label is None or (label == path and is_removed):
            return part.inner(path, MISSING) if is_removed else None
        part, path = part.inner(label, parts[label]), path.removeprefix(label)
    return part


def _in_variable(timeline: Timeline, part: Part, since: int) -> Appearance:
    """A global or a closure variable has no holder, so it is known by its name."""
    call = timeline.call_at[part.moment]
    is_same_variable = _same_variable(timeline, call, part.root)
    uses = timeline.variable_uses.get(part.root.rpartition(".")[2], [])
    newest = part
    for at in reversed(range(bisect_left(uses, (since,)), bisect_left(uses, (part.moment,)))):
        moment, name = uses[at]
        if not is_same_variable(timeline.call_at[moment], name):
            continue
        place = timeline.roots[moment].get(name, MISSING)
        if (steps := _steps(timeline.table, place, part.labels)) is None:
            continue
        older = _extended(Part(moment, name, (), (place,)), steps)
        if not may_be_same(timeline.table, older.value, part.value):
            change = Appearance(newest, older)
            # Between calls, another value means another closure, made by another call.
            is_other = timeline.is_start(newest.moment) and is_closure(timeline, newest)
            return replace(change, before=None) if is_other else change
        newest = older.with_piece(part.piece)
    return Appearance(newest)


def is_closure(timeline: Timeline, part: Part) -> bool:
    return part.root in timeline.run.calls[timeline.call_at[part.moment]].closure


def _same_variable(timeline: Timeline, call: int, root: str) -> Callable[[int, str], bool]:
    """Bare names are one variable within a file, or for closures within one outer function."""
    calls, functions = timeline.run.calls, timeline.run.functions

    def scope(at: int, name: str) -> tuple[bool, str]:
        vertex = functions[calls[at].function].vertex or ""
        return (True, vertex) if name in calls[at].closure else (False, vertex.partition("::")[0])

    def module(at: int, name: str) -> str:
        """As `config` for `config.RATES`, or for `RATES` in `shop/config.py`."""
        file = scope(at, name)[1].removesuffix(".py").removesuffix("/__init__")
        return name.split(".")[-2] if "." in name else file.rpartition("/")[2]

    def is_same(at: int, name: str) -> bool:
        if "." in name + root:
            return module(at, name) == module(call, root)
        return scope(at, name) == scope(call, root)

    return is_same
