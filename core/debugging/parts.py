"""The part that a person marks: how its path is read, and when two parts are the same.

Beyond the paths that open a value, a part that the call changed means its state afterwards, and
`PATH@before` as it came in. An input that only holds a change is meant as it came in, and
`PATH@after` as it was left. `PATH[10:13]` is a piece of a text. A key or an index that a container
lacks is a missing item.
"""

import re
from difflib import get_close_matches
from functools import partial
from itertools import takewhile

from core.debugging.timeline import MISSING, Part, Timeline, outputs_of
from core.errors import UserError
from core.recording.after_call import is_within
from core.recording.call_paths import UNNAMED, input_path
from core.recording.deep_advice import limit_or_offer
from core.recording.format import Call
from core.recording.values import UNKNOWN, NotKeptError, Value, ValueKind, ValueTable
from core.text import clipped, counted, listed

BEFORE_SUFFIX, AFTER_SUFFIX = "@before", "@after"
TEXTS = (ValueKind.TEXT, ValueKind.BYTES)
SEQUENCES = (ValueKind.LIST, ValueKind.TUPLE, ValueKind.SET)
INDEX = re.compile(r"\[([0-9]{1,18})\]")
_SLICE = re.compile(r"\[\s*(-?[0-9]{1,18})?\s*:\s*(-?[0-9]{1,18})?\s*\]$")
# It may stand on either side of the last step.
_SUFFIX = re.compile(rf"({BEFORE_SUFFIX}|{AFTER_SUFFIX})(?=(?:\.\w+|\[.*\])?$)")
_ONE_STEP = re.compile(r"""\.\w+|\[(b?'(?:[^'\\]|\\.)*'|b?"[^"\\]*"|[^\[\]'"]+|\(.*\))\]""")
_WORD = re.compile(r"-?[0-9][0-9.e+-]*|None|True|False|b?['\"(].*", re.DOTALL)
_MANGLING = re.compile(r"^_[A-Za-z]\w*?(?=__\w)")
_TYPO_LIKENESS = 0.75
_LONGEST_PATH = 5_000


def find_part(timeline: Timeline, call: int, path: str) -> Part:
    """Raises if the path names nothing. The part is at the call's start if it was given so."""
    path = path.strip().removesuffix(UNNAMED)
    if len(path) > _LONGEST_PATH:
        raise UserError(f"{clipped(path, 60)} is too long for a path.")
    path, suffix = split_suffix(path)
    if cut := _SLICE.search(path):
        path = path[: cut.start()]
    start, end = timeline.starts[call], timeline.ends[call]
    if suffix == BEFORE_SUFFIX:
        part = _follow(timeline, start, path)
    else:
        part = _as_left(timeline, call, path)
        is_holder = not suffix and holds_change(timeline.run.calls[call], part.path)
        if part.moment == end and (is_holder or _was_given(timeline, part, start)):
            part = _follow(timeline, start, part.path)
    if cut is None:
        return part
    part = text_of(timeline.table, part)
    return part.with_piece(_piece(timeline, part, cut))


def split_suffix(path: str) -> tuple[str, str]:
    """The path without its `@before` or `@after`, and that suffix if it has one."""
    found = _SUFFIX.search(path)
    return (path[: found.start()] + path[found.end() :], found[1]) if found else (path, "")


def holds_change(call: Call, path: str) -> bool:
    """Whether the call changed something inside that part, and did not replace the part itself."""
    changed = [input_path(it.path, call) for it in call.changes]
    is_replaced = any(is_within(path, it) for it in changed)
    return not is_replaced and any(is_within(it, path) for it in changed)


def as_output(call: Call, path: str) -> str:
    """The path that means that part as the call left it, unless it has a suffix already."""
    return path + AFTER_SUFFIX if holds_change(call, path) else path


def text_of(table: ValueTable, part: Part) -> Part:
    """An instance of a subclass of `str` has its text as its first part, and so has a stream."""
    if part.value == MISSING or (it := table[part.value]).kind is not ValueKind.OBJECT:
        return part
    has_text = it.labels[:1] == ("[0]",) and table[it.parts[0]].kind in TEXTS
    return part.inner("[0]", it.parts[0]) if has_text else part


def name_in(label: str) -> str:
    """The attribute or key, as a function's `names` would have it, or none for an index."""
    if label.startswith("."):
        return _MANGLING.sub("", label[1:])
    return label[2:-2] if label[1:2] in ("'", '"') else ""


def item_at(value: Value, label: str) -> int | None:
    """MISSING if it has no such part, and None if that is not known."""
    if not value.has_parts:
        return MISSING
    index = INDEX.fullmatch(label)
    if label in value.labels:
        return value.parts[value.labels.index(label)]
    if index and not value.labels and int(index[1]) < len(value.parts):
        return value.parts[int(index[1])]
    is_beyond = index and value.kind in SEQUENCES and 0 <= (value.length or -1) <= int(index[1])
    return MISSING if is_beyond or not value.missing else None


def may_be_same(table: ValueTable, one: int, other: int) -> bool:
    """Whether nothing that was kept tells them apart. An object stays itself when it changes."""
    if one == other or MISSING in (one, other):
        return one == other
    a, b = table[one], table[other]
    if a.identity and b.identity:
        # A list or a dict may be given a new identity, so its contents count too.
        is_plain = a.kind is not ValueKind.OBJECT and table.is_whole(one)
        return a.identity == b.identity or (
            is_plain and table.content_key(one) == table.content_key(other)
        )
    if (a.kind, a.length) != (b.kind, b.length) or (a.text != b.text and not a.missing + b.missing):
        return False
    if a.parts and len(a.parts) == len(b.parts) and a.labels == b.labels:
        return all(may_be_same(table, *pair) for pair in zip(a.parts, b.parts, strict=True))
    return not table.changes(one, other, "")


def is_same_error(table: ValueTable, one: int, other: int) -> bool:
    """A built-in exception gets a new identity in each call that it passes through."""
    a, b = table[one], table[other]
    is_alike = (a.text, a.labels, len(a.parts)) == (b.text, b.labels, len(b.parts))
    return may_be_same(table, one, other) or (
        is_alike and all(map(partial(may_be_same, table), a.parts, b.parts))
    )


def piece_text(value: Value, piece: tuple[int, int]) -> str:
    start, stop = (kept_offset(value, it) for it in piece)
    return value.text[start:stop]


def kept_offset(value: Value, offset: int) -> int:
    """From a place in the whole text to that in what was kept of it."""
    return offset if offset <= value.gap else max(value.gap, offset - max(value.missing, 0))


def whole_offset(value: Value, offset: int) -> int:
    return offset + max(value.missing, 0) if offset >= value.gap else offset


def _as_left(timeline: Timeline, call: int, path: str) -> Part:
    """Where the call removed an item from a list, the next one has taken its path."""
    recorded = timeline.run.calls[call]
    changes = [it for it in recorded.changes if input_path(it.path, recorded) == path]
    if changes and all(it.after is None for it in changes):
        was = _follow(timeline, timeline.starts[call], path)
        if not was.labels:
            return Part(timeline.ends[call], was.root, (), (MISSING,))
        holder = _follow(timeline, timeline.ends[call], was.outer(len(was.labels) - 1).path)
        return holder.inner(was.labels[-1], MISSING)
    return _follow(timeline, timeline.ends[call], path)


def _was_given(timeline: Timeline, part: Part, start: int) -> bool:
    call = timeline.run.calls[timeline.call_at[start]]
    if part.root in outputs_of(call) or any(
        input_path(it.path, call) == part.path for it in call.changes
    ):
        return False
    try:
        return _follow(timeline, start, part.path).value == part.value
    except UserError:
        return False


def _follow(timeline: Timeline, moment: int, path: str) -> Part:
    roots, table = timeline.roots[moment], timeline.table
    root = max((it for it in roots if is_within(path, it)), key=len, default=None)
    if root is None:
        names = [it for it in roots if not it.startswith("yielded[") or it == "yielded[0]"]
        starts = f"A path starts with {listed(names)}." if names else "It has no values."
        when = " as it began" if timeline.is_start(moment) else ""
        call = timeline.call_at[moment]
        raise UserError(f"Call {call} has no {clipped(path, 200) or 'such part'}{when}. {starts}")
    part, rest = Part(moment, root, (), (roots[root],)), path.removeprefix(root)
    while rest:
        if step := _first_step(table, part.value, rest):
            part, rest = part.inner(step[0], step[1]), step[2]
        elif (fuller := _fuller(timeline, part)) and _first_step(table, fuller.value, rest):
            part = fuller
        else:
            return _missing_item(timeline, part, rest)
    return part


def _first_step(table: ValueTable, value: int, path: str) -> tuple[str, int, str] | None:
    """Its label, its place and the rest of the path. A key may hold dots and brackets."""
    for end in [*(it.start() for it in re.finditer(r"(?<=.)[.\[]", path)), len(path)]:
        try:
            place, label = table.follow(value, "", path[:end])
        except UserError:
            continue
        return label, place, path[end:]
    return None


def _fuller(timeline: Timeline, part: Part) -> Part | None:
    """An object that is cut in one place may be kept in another of the same call."""
    it = timeline.table[part.value]
    if not (it.identity and it.missing):
        return None
    seen = timeline.sightings_of(it.identity)
    then = takewhile(lambda other: other.moment == part.moment, seen.before(part.moment + 1))
    best = max(then, key=lambda other: len(timeline.table[other.place].parts), default=None)
    return best and seen.part(best)


def _missing_item(timeline: Timeline, holder: Part, rest: str) -> Part:
    """Raises unless the step may well be meant, though the holder lacks it."""
    table, it = timeline.table, timeline.table[holder.value]
    label = rest
    if found := re.fullmatch(r'\[\s*"([^"\\]*)"\s*\]', rest):
        label = f"[{found[1]!r}]"
    if it.has_parts and item_at(it, label) == MISSING and _is_meant(timeline, it, label):
        if not was_met(timeline, label) and (near := _nearest_key(timeline, label)):
            raise UserError(
                f"The run has no {label} anywhere. Did you mean {holder.path}[{near!r}]?"
            )
        return holder.inner(label, MISSING)
    if it.kind in (ValueKind.LIST, ValueKind.SET) and not INDEX.fullmatch(label):
        members = (at for at, part in enumerate(it.parts) if item_label(table[part]) == label)
        if (at := next(members, None)) is not None and not it.labels:
            return holder.inner(f"[{at}]", it.parts[at])
    try:
        table.follow(holder.value, holder.path, holder.path + rest)
    except NotKeptError as error:
        offer = limit_or_offer(timeline.run, timeline.call_at[holder.moment], holder.path + rest)
        raise NotKeptError(f"{error} {offer}") from error
    raise UserError(f"{holder.path} has no {clipped(rest, 200)}.")


def item_label(value: Value) -> str:
    """How an item is named by its value, as in `tags['new']` for a set or a list."""
    return f"[{value.text!r}]" if value.kind is ValueKind.TEXT else f"[{value.text}]"


def _is_meant(timeline: Timeline, holder: Value, label: str) -> bool:
    """Whether it has the form of a step for that holder. A field must be one that the run met."""
    table, name = timeline.table, name_in(label)
    if not _ONE_STEP.fullmatch(label):
        return holder.kind is ValueKind.MAP and any(label in it.labels for it in table.values)
    if label.startswith("."):
        alike = (it for it in table.values if it.text == holder.text and it.kind is holder.kind)
        if any(label in it.labels for it in alike):
            return True
        errors = (it.raised or "" for it in timeline.run.calls)
        return any(it.startswith("AttributeError") and repr(name) in it for it in errors)
    if holder.kind is ValueKind.OBJECT:
        return any(it.startswith("[") for it in holder.labels) and bool(INDEX.fullmatch(label))
    if holder.kind in SEQUENCES and INDEX.fullmatch(label):
        return True
    if holder.kind in SEQUENCES:
        keys = [item_label(table[it]) for it in holder.parts]
        if label in keys or re.fullmatch(r"\[-[0-9]+\]", label):
            return False
    return bool(_WORD.fullmatch(label[1:-1])) or was_met(timeline, label)


def was_met(timeline: Timeline, label: str) -> bool:
    """Whether a key occurs in the run: as a key, a value, or a name in some function's code."""
    name = name_in(label)
    if any(label in it.labels or item_label(it) == label for it in timeline.table.values):
        return True
    return bool(name) and any(name in it.names for it in timeline.run.functions)


def _nearest_key(timeline: Timeline, label: str) -> str:
    """Of the keys and short texts that the run met, one of which this may be a typo."""
    if not (label.startswith("[") and (name := name_in(label))):
        return ""
    values = timeline.table.values
    labels = {it for value in values if value.kind is ValueKind.MAP for it in value.labels}
    texts = {it.text for it in values if it.kind is ValueKind.TEXT and len(it.text) < 2 * len(name)}
    return "".join(get_close_matches(name, {*map(name_in, labels), *texts}, 1, _TYPO_LIKENESS))


def _piece(timeline: Timeline, part: Part, cut: re.Match[str]) -> tuple[int, int]:
    """An empty piece is the place where some text is missing."""
    if part.value == MISSING or (it := timeline.table[part.value]).kind not in TEXTS:
        raise UserError(f"{part.path} is not a text, so it has no {cut[0]}.")
    length = len(it.text) if it.missing == UNKNOWN else len(it.text) + it.missing
    first, last = (None if bound is None else int(bound) for bound in cut.groups())
    start, stop, _ = slice(first, last).indices(length)
    if start > stop or (first or 0) > length:
        raise UserError(f"{part.path} has no {cut[0]}. It has {counted(length, 'character')}.")
    if start < stop and not piece_text(it, (start, stop)):
        offer = limit_or_offer(timeline.run, timeline.call_at[part.moment], part.path)
        raise NotKeptError(f"{part.path}{cut[0]} was not kept. {offer}")
    return start, stop
