"""The innermost parts in which the actual side of a failed comparison differs from the expected."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, islice

from core.recording.previews import preview
from core.recording.values import Value, ValueKind, ValueTable, aligned, is_known_to_lack

MISSING = "missing"
_WIDTH = 120  # characters of a preview
_MOST_DIFFERENCES = 20
_MOST_COMPARED = 200_000  # parts
_MOST_TOKENS = 1_500  # that are aligned, between the first and the last that differ
_SHORTEST_PIECE = 3  # characters other than spaces. A shorter piece would be found anywhere.
_MOST_CONTEXT = 8  # tokens that a piece is widened by, on each side
_TOKEN = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\w+|[^\S\n]+|.", re.DOTALL)
_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_TEXTS = (ValueKind.TEXT, ValueKind.BYTES)


@dataclass(frozen=True)
class Difference:
    path: str  # from the actual side. It may end with a slice, or name an item that is missing.
    actual: str
    expected: str


def differences_between(
    table: ValueTable, path: str, actual: int, expected: int, *, is_ordered: bool = True
) -> list[Difference]:
    """Of two values that are known to be unequal, so there is at least the one of the wholes."""
    comparison = _Comparison(table)
    if is_ordered:
        found = comparison.differences(path, actual, expected)
    else:
        found = comparison.unordered(path, table[actual], table[expected])
    return list(islice(found, _MOST_DIFFERENCES)) or [comparison.whole(path, actual, expected)]


def occurrences(table: ValueTable, path: str, holder: int, member: int) -> list[Difference]:
    """Where a text or a container has what it should not have."""
    it, unwanted, shown = table[holder], table[member], preview(table, member, _WIDTH)
    if it.kind is unwanted.kind is ValueKind.TEXT and unwanted.text and not unwanted.masked:
        at = (it.text[: it.gap] if it.missing else it.text).find(unwanted.text)
        piece = f"{path}[{at}:{at + len(unwanted.text)}]"
        return [Difference(piece, shown, MISSING)] if at >= 0 else []
    key, is_map = table.content_key(member), it.kind is ValueKind.MAP
    found = (
        Difference(path + label, preview(table, part, _WIDTH), MISSING)
        for label, part in _items(it).items()
        if (label == f"[{shown}]" if is_map else table.content_key(part) == key)
    )
    return list(islice(found, _MOST_DIFFERENCES))


class _Comparison:
    def __init__(self, table: ValueTable) -> None:
        self._table = table
        self._steps_left = _MOST_COMPARED

    def whole(self, path: str, actual: int | None, expected: int | None) -> Difference:
        return Difference(path, self._preview(actual), self._preview(expected))

    def differences(self, path: str, actual: int, expected: int) -> Iterator[Difference]:
        """Parts that were not kept are passed over, and so are those that may count as equal."""
        table = self._table
        got, wanted = table[actual], table[expected]
        self._steps_left -= 1 + len(got.parts)
        if table.content_key(actual) == table.content_key(expected) or self._steps_left < 0:
            return
        if _is_matcher(got) or _is_matcher(wanted) or _is_masked(got) or _is_masked(wanted):
            return
        if not wanted.has_parts and (plain := self._plain_value(got)) is not None:
            yield from self.differences(f"{path}[0]", plain, expected)
        elif not got.has_parts and (plain := self._plain_value(wanted)) is not None:
            yield from self.differences(path, actual, plain)
        elif got.kind is not wanted.kind:
            yield self.whole(path, actual, expected)
        elif got.kind in _TEXTS:
            yield from _text_differences(path, got, wanted)
        elif got.kind is ValueKind.ATOM:
            if _as_number(got.text) != _as_number(wanted.text):
                yield self.whole(path, actual, expected)
        elif got.kind is ValueKind.OBJECT and got.text != wanted.text:
            yield self.whole(path, actual, expected)
        elif got.kind is ValueKind.SET:
            yield from self.unordered(path, got, wanted)
        elif got.kind in (ValueKind.MAP, ValueKind.OBJECT) or got.labels or wanted.labels:
            yield from self._by_label(path, got, wanted)
        elif not (got.missing or wanted.missing):
            yield from self._by_alignment(path, got, wanted)

    def unordered(self, path: str, got: Value, wanted: Value) -> Iterator[Difference]:
        if got.missing or wanted.missing:
            return
        unmatched: dict[int, list[int]] = {}
        for part in _items(wanted).values():
            unmatched.setdefault(self._table.content_key(part), []).append(part)
        for label, part in _items(got).items():
            if alike := unmatched.get(self._table.content_key(part)):
                alike.pop()
            else:
                yield self.whole(path + label, part, None)
        for part in (it for parts in unmatched.values() for it in parts):
            yield Difference(path, f"lacks {self._preview(part)}", f"has {self._preview(part)}")

    def _by_label(self, path: str, got: Value, wanted: Value) -> Iterator[Difference]:
        # A container is compared by its items, whatever fields its class adds.
        is_object = got.kind is ValueKind.OBJECT
        ours, theirs = (it.labelled_parts if is_object else _items(it) for it in (got, wanted))
        for label in ours | theirs:
            if label in ours and label in theirs:
                yield from self.differences(path + label, ours[label], theirs[label])
            elif is_known_to_lack(wanted if label in ours else got, label):
                yield self.whole(path + label, ours.get(label), theirs.get(label))

    def _by_alignment(self, path: str, got: Value, wanted: Value) -> Iterator[Difference]:
        keys = (list(map(self._table.content_key, it.parts)) for it in (got, wanted))
        passed = added = 0
        for ours, theirs in aligned(*keys):
            if ours is not None:
                passed, inner = ours + 1, f"{path}[{ours}]"
                if theirs is None:
                    yield self.whole(inner, got.parts[ours], None)
                else:
                    yield from self.differences(inner, got.parts[ours], wanted.parts[theirs])
            elif theirs is not None and passed == len(got.parts):
                yield self.whole(f"{path}[{passed + added}]", None, wanted.parts[theirs])
                added += 1
            elif theirs is not None:  # its index would name the item that stands there instead
                item = self._preview(wanted.parts[theirs])
                yield Difference(path, f"lacks {item}", f"has {item} at [{theirs}]")

    def _plain_value(self, it: Value) -> int | None:
        """The text or the number that an instance of a subclass of `str` or `int` is."""
        is_subclass = it.kind is ValueKind.OBJECT and it.labels[:1] == ("[0]",)
        if is_subclass and "[1]" not in it.labels and not self._table[it.parts[0]].has_parts:
            return it.parts[0]
        return None

    def _preview(self, value: int | None) -> str:
        if value is None:
            return MISSING
        it = self._table[value]
        if _is_matcher(it) and ".expected" in it.labels:
            return f"about {preview(self._table, it.labelled_parts['.expected'], _WIDTH)}"
        return preview(self._table, value, _WIDTH)


def _items(it: Value) -> dict[str, int]:
    return {label: part for label, part in it.labelled_parts.items() if label.startswith("[")}


def _is_matcher(it: Value) -> bool:
    """`mock.ANY` and `pytest.approx` equal values that read otherwise."""
    return it.kind not in _TEXTS and it.text.startswith(("_ANY", "Approx"))


def _is_masked(it: Value) -> bool:
    return it.masked and it.kind is ValueKind.ATOM


def _as_number(text: str) -> float | str:
    return float(text) if _NUMBER.fullmatch(text) else {"True": 1, "False": 0}.get(text, text)


def _text_differences(path: str, got: Value, wanted: Value) -> Iterator[Difference]:
    ours, theirs = got.text, wanted.text
    if got.missing or wanted.missing:  # places are known only up to the gap
        known = min(it.gap for it in (got, wanted) if it.missing)
        ours, theirs = ours[:known], theirs[:known]
    for (start, stop), (its_start, its_stop) in _differing_pieces(ours, theirs):
        is_all = stop - start == got.length
        pieces = ours[start:stop], theirs[its_start:its_stop]
        same = max(_common_length(*pieces) - _WIDTH // 4, 0)
        shown = (_quoted(it, same if len(it) > _WIDTH else 0, got.kind) for it in pieces)
        yield Difference(path if is_all else f"{path}[{start}:{stop}]", *shown)


def _quoted(piece: str, start: int, kind: ValueKind) -> str:
    text = piece[start : start + _WIDTH]
    quoted = repr(text.encode("latin-1", "backslashreplace") if kind is ValueKind.BYTES else text)
    return f"{'…' if start else ''}{quoted}{'…' if start + _WIDTH < len(piece) else ''}"


def _common_length(a: Sequence[str], b: Sequence[str]) -> int:
    shorter = min(len(a), len(b))
    return next((at for at in range(shorter) if a[at] != b[at]), shorter)


def _differing_pieces(ours: str, theirs: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The spans in each text, of whole words. One that says too little takes in its neighbours."""
    a, b = _TOKEN.findall(ours), _TOKEN.findall(theirs)
    starts, its_starts = ([0, *accumulate(map(len, it))] for it in (a, b))
    blocks = _differing_tokens(a, b)
    floor = 0
    while blocks:
        start, stop, its_start, its_stop = blocks.pop(0)
        for _ in range(_MOST_CONTEXT):
            piece = "".join(a[start:stop])
            if len("".join(piece.split())) >= _SHORTEST_PIECE and re.search(r"\w", piece):
                break
            if start > floor:
                start, its_start = start - 1, its_start - 1
            if blocks and stop + 1 >= blocks[0][0]:
                _, stop, _, its_stop = blocks.pop(0)
            elif stop < len(a):
                stop, its_stop = stop + 1, its_stop + 1
        floor = stop
        yield (starts[start], starts[stop]), (its_starts[its_start], its_starts[its_stop])


def _differing_tokens(a: list[str], b: list[str]) -> list[tuple[int, int, int, int]]:
    """Runs of tokens. Two with next to nothing between them are one."""
    same = _common_length(a, b)
    end = _common_length(a[same:][::-1], b[same:][::-1])
    ours, theirs = a[same : len(a) - end], b[same : len(b) - end]
    matcher = SequenceMatcher(None, ours[:_MOST_TOKENS], theirs[:_MOST_TOKENS], autojunk=False)
    blocks: list[tuple[int, int, int, int]] = []
    opcodes = matcher.get_opcodes()
    if max(len(ours), len(theirs)) > _MOST_TOKENS:  # the last may come only from the cut
        opcodes = opcodes[:-1] or opcodes
    for tag, i, j, k, m in opcodes:
        if tag == "equal":
            continue
        start, its_start = same + i, same + k
        if blocks and len("".join(a[blocks[-1][1] : start])) < _SHORTEST_PIECE:
            start, _, its_start, _ = blocks.pop()
        blocks.append((start, same + j, its_start, same + m))
    for at, (start, stop, its_start, its_stop) in enumerate(blocks):
        floor = blocks[at - 1][1] if at else 0
        if its_start == its_stop or start == stop:
            added = (a, start, stop) if its_start == its_stop else (b, its_start, its_stop)
            back = _steps_back_to_a_line(*added, start - floor)
            blocks[at] = (start - back, stop - back, its_start - back, its_stop - back)
    return blocks


def _steps_back_to_a_line(tokens: list[str], start: int, stop: int, most: int) -> int:
    """What only one text has may fit in several places. It reads best as whole lines."""
    for back in range(most + 1):
        if start == back or tokens[start - back - 1] == "\n":
            return back
        if tokens[start - back - 1] != tokens[stop - back - 1]:
            break
    return 0
