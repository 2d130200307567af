"""Compares the calls of two recordings, such as those with and without a change.

A part that was cut or masked is never said to differ.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from core.recording.after_call import is_within
from core.recording.call_tree import tree_of
from core.recording.format import Call
from core.recording.previews import preview
from core.recording.run import Run
from core.recording.values import Value, ValueKind

# What differs from run to run: addresses, and the names of temporary folders and files.
_NOISE = r"0x[0-9a-f]{8,}|pytest-\d+|/tmp\w{8}"
# A key that reads like others, so that nothing tells which entry is its counterpart.
VAGUE_KEY = re.compile(r"\[<\w+>\]| #\d+\]")
_PREVIEW_WIDTH = 60  # characters
_MOST_DIFFERENCES = 200  # of one call
Steps = tuple[str, ...]  # a root such as `returned`, and then labels


@dataclass(frozen=True, eq=False)
class Node:
    """A value, comparable between recordings."""

    value: Value
    place: int  # in its run's values
    head: str  # its text before what was not kept, and all of it if nothing is missing
    tail: str
    parts: dict[str, "Node"]
    key: int


class Difference(NamedTuple):
    path: Steps
    own: Node | None
    other: Node | None

    @property
    def keys(self) -> tuple[int | None, int | None]:
        """The same wherever these two values stand against each other."""
        return self.own.key if self.own else None, self.other.key if self.other else None


Filter = Callable[[Difference], bool]


class FunctionName(NamedTuple):
    path: str  # within the project
    name: str


@dataclass(frozen=True, eq=False)
class ComparableCall:
    run: Run
    at: int
    function: FunctionName
    inputs: dict[str, Node]  # its arguments and closure variables
    globals: dict[str, Node]
    outputs: dict[str, Node | None]  # by path. None is a part that the call removed.

    @property
    def recorded(self) -> Call:
        return self.run.calls[self.at]

    @cached_property
    def input_key(self) -> object:
        return self.function, *((name, it.key) for name, it in self.inputs.items())

    @cached_property
    def key(self) -> object:
        return self.input_key, *((name, it and it.key) for name, it in self.outputs.items())

    def could_have_inputs_of(self, other: "ComparableCall") -> bool:
        """A parameter or an attribute that only one has is passed over."""
        return self.function == other.function and not any(
            (it.own and it.other) or not it.path[-1].startswith(".")
            for name in self.inputs.keys() & other.inputs.keys()
            for it in differences(self.inputs[name], other.inputs[name], (name,))
        )

    def outcome_at(self, path: str) -> tuple[Node | None, bool]:
        """What stood there after the call, and whether the recording tells."""
        for roots in (self.outputs, self.inputs, self.globals):
            for root, node in roots.items():
                if is_within(path, root):
                    return _follow(node, path.removeprefix(root))
        return None, True


class ComparableRun:
    """Makes each call and value comparable when it is first asked for."""

    def __init__(self, run: Run, functions: Sequence[FunctionName], noise: re.Pattern[str]) -> None:
        self.run, self.functions, self._noise = run, functions, noise
        self._calls: dict[int, ComparableCall] = {}
        self._nodes: dict[int, Node] = {}

    def __getitem__(self, at: int) -> ComparableCall:
        if at not in self._calls:
            call = self.run.calls[at]
            places = {"returned": call.result, "raised": call.error} | {
                f"yielded[{turn}]": it for turn, it in enumerate(call.yields)
            }
            outputs: dict[str, Node | None] = {
                name: self._node(it) for name, it in places.items() if it is not None
            }
            outputs |= {
                it.path: None if it.after is None else self._node(it.after) for it in call.changes
            }
            inputs, globals_ = (
                {name: self._node(it) for name, it in named.items()}
                for named in (call.closure | call.inputs, call.globals)
            )
            function = self.functions[call.function]
            self._calls[at] = ComparableCall(self.run, at, function, inputs, globals_, outputs)
        return self._calls[at]

    def _node(self, place: int) -> Node:
        if place not in self._nodes:
            it = self.run.values[place]
            parts = {self._denoised(at): self._node(part) for at, part in it.labelled_parts.items()}
            is_cut = it.missing and not it.has_parts
            ends = (it.text[: it.gap], it.text[it.gap :]) if is_cut else (it.text, it.text)
            head, tail = map(self._denoised, ends)
            contents: Hashable = tuple((at, x.key) for at, x in parts.items())
            if it.kind is ValueKind.SET:  # whose order differs from run to run
                contents = frozenset(x.key for x in parts.values())
            key = hash((it.kind, head, tail, it.missing, contents))
            self._nodes[place] = Node(it, place, head, tail, parts, key)
        return self._nodes[place]

    def _denoised(self, text: str) -> str:
        return self._noise.sub("", text)


def noise_pattern(folders: Iterable[str] = ()) -> re.Pattern[str]:
    """Matches what tells two runs of the same code apart, which may be in different folders."""
    longest_first = sorted(filter(None, folders), key=len, reverse=True)
    return re.compile("|".join([*(rf"{re.escape(it)}\b" for it in longest_first), _NOISE]))


def differences(
    own: Node | None, other: Node | None, path: Steps, counts: Filter = lambda _: True
) -> Iterator[Difference]:
    """The innermost parts that are known to differ, less those in a part that does not count."""
    if (own and own.key) == (other and other.key) or not counts(Difference(path, own, other)):
        return
    if own is None or other is None:
        yield Difference(path, own, other)
    elif own.value.masked or other.value.masked:
        return
    elif own.value.kind != other.value.kind or not own.value.has_parts:
        if own.value.kind != other.value.kind or _texts_differ(own, other):
            yield Difference(path, own, other)
    elif own.head != other.head:
        yield Difference(path, own, other)
    else:
        for label in own.parts | other.parts:
            if all(label in it.parts or not it.value.missing for it in (own, other)):
                parts = own.parts.get(label), other.parts.get(label)
                yield from differences(*parts, (*path, label), counts)
        if own.value.missing or other.value.missing:
            is_counted = None not in (own.value.length, other.value.length)
            if (
                is_counted
                and own.value.length != other.value.length
                and own.value.kind is not ValueKind.OBJECT
            ):
                yield Difference(path, own, other)
        elif own.value.kind is ValueKind.MAP and _is_reordered(own, other):
            yield Difference(path, own, other)


def _is_reordered(own: Node, other: Node) -> bool:
    return own.parts.keys() == other.parts.keys() and list(own.parts) != list(other.parts)


def _texts_differ(own: Node, other: Node) -> bool:
    if not (own.value.missing or other.value.missing):
        return own.head != other.head
    ends = ((own.head, other.head), (own.tail[::-1], other.tail[::-1]))
    return not all(a.startswith(b) or b.startswith(a) for a, b in ends)


def output_differences(
    own: ComparableCall, other: ComparableCall, counts: Filter = lambda _: True
) -> dict[str, Difference]:
    found: dict[str, Difference] = {}
    for root in own.outputs | other.outputs:
        (a, knows_a), (b, knows_b) = own.outcome_at(root), other.outcome_at(root)
        is_changed_inside = any(
            it != root and is_within(it, root) for it in own.outputs | other.outputs
        )
        if knows_a and knows_b and not is_changed_inside:
            for it in differences(a, b, (root,), counts):
                found["".join(it.path)] = it
                if len(found) >= _MOST_DIFFERENCES:
                    return found
    return found


def input_differences(
    own: ComparableCall, other: ComparableCall, counts: Filter
) -> Iterator[Difference]:
    """A parameter or a global that only one has is passed over."""
    others = other.globals | other.inputs
    for name, node in (own.inputs | own.globals).items():
        if name in others:
            yield from differences(node, others[name], (name,), counts)


def _follow(node: Node | None, rest: str) -> tuple[Node | None, bool]:
    while node and rest:
        label = max((it for it in node.parts if is_within(rest, it)), key=len, default=None)
        if label is None:
            return None, not node.value.missing
        node, rest = node.parts[label], rest.removeprefix(label)
    return node, True


def once() -> Filter:
    """A value may hold one part more often than could be walked."""
    seen: set[object] = set()

    def is_new(it: Difference) -> bool:
        if not (it.own and it.own.parts):
            return True
        is_seen = it.keys in seen
        seen.add(it.keys)
        return not is_seen

    return is_new


class Placement:
    """Finds the call in the same place of another recording, by function, caller and order."""

    def __init__(self, own: ComparableRun, other: ComparableRun) -> None:
        self._own, self._other = own, other
        self._own_callees, self._other_callees = _callees(own), _callees(other)
        self._own_functions = set(own.functions)
        self._places: dict[tuple[int | None, int | None], dict[int, int]] = {}

    def place(self, call: int, other_caller: int | None) -> int | None:
        """Among the callees of the call that stands for its caller."""
        caller = self._own.run.calls[call].parent
        if (caller is None) != (other_caller is None):
            return None
        if (caller, other_caller) not in self._places:
            own = [self._own[it] for it in self._own_callees[caller]]
            other = list(self._past_new_functions(other_caller))
            self._places[caller, other_caller] = dict(_aligned(own, other))
        return self._places[caller, other_caller].get(call)

    def _past_new_functions(self, caller: int | None) -> Iterator[ComparableCall]:
        """A change may move calls into a helper of its own."""
        for at in self._other_callees[caller]:
            if self._other[at].function in self._own_functions:
                yield self._other[at]
            else:
                yield from self._past_new_functions(at)


def _callees(calls: ComparableRun) -> defaultdict[int | None, list[int]]:
    found = defaultdict(list)
    for at, call in enumerate(calls.run.calls):
        found[call.parent].append(at)
    return found


def _aligned(
    own: Sequence[ComparableCall], other: Sequence[ComparableCall]
) -> Iterator[tuple[int, int]]:
    """Calls with equal inputs are paired first, and those between them by their function."""
    for _, i, j, k, m in opcodes([it.input_key for it in own], [it.input_key for it in other]):
        a, b = own[i:j], other[k:m]
        for tag, p, q, r, s in opcodes([it.function for it in a], [it.function for it in b]):
            if tag == "equal":
                yield from ((x.at, y.at) for x, y in zip(a[p:q], b[r:s], strict=True))


def opcodes(
    own: Sequence[Hashable], other: Sequence[Hashable]
) -> Sequence[tuple[str, int, int, int, int]]:
    """The common start is paired as it stands, since two runs agree until the fault shows."""
    pairs = enumerate(zip(own, other, strict=False))
    same = next((at for at, (a, b) in pairs if a != b), min(len(own), len(other)))
    rest = SequenceMatcher(None, own[same:], other[same:], autojunk=False).get_opcodes()
    shifted = [(tag, i + same, j + same, k + same, m + same) for tag, i, j, k, m in rest]
    return [("equal", 0, same, 0, same), *shifted]


class ValueDifference(NamedTuple):
    """A part that differs between a call and its counterpart."""

    path: str
    own: str | None  # as a preview. None if there is no such part.
    other: str | None


class Alignment:
    """The calls of one run, each with the call in the same place of another."""

    def __init__(self, own: ComparableRun, other: ComparableRun) -> None:
        self.own, self.other = own, other
        self._placement = Placement(own, other)
        self._counterparts: dict[int | None, int | None] = {None: None}

    def counterpart(self, call: int) -> int | None:
        if call not in self._counterparts:
            for at in (*reversed(list(tree_of(self.own.run).callers(call))), call):
                if at not in self._counterparts:
                    caller = self._counterparts[self.own.run.calls[at].parent]
                    self._counterparts[at] = self._placement.place(at, caller)
        return self._counterparts[call]

    def input_differences(self, call: int) -> list[ValueDifference]:
        """Empty if it has no counterpart."""
        return [self.previewed(it) for it in self.differing_inputs(call)]

    def output_differences(self, call: int) -> list[ValueDifference]:
        """Empty if it has no counterpart."""
        return [self.previewed(it) for it in self.differing_outputs(call)]

    def differing_inputs(self, call: int) -> list[Difference]:
        if (other := self.counterpart(call)) is None:
            return []
        found = input_differences(self.own[call], self.other[other], _certain())
        return list(islice(found, _MOST_DIFFERENCES))

    def differing_outputs(self, call: int) -> list[Difference]:
        if (other := self.counterpart(call)) is None:
            return []
        return list(output_differences(self.own[call], self.other[other], _certain()).values())

    def previewed(self, it: Difference, width: int = _PREVIEW_WIDTH) -> ValueDifference:
        own, other = (
            preview(calls.run.table, node.place, width) if node else None
            for calls, node in ((self.own, it.own), (self.other, it.other))
        )
        return ValueDifference("".join(it.path), own, other)


def _certain() -> Filter:
    is_new = once()
    return lambda it: not VAGUE_KEY.search(it.path[-1]) and is_new(it)


def align_runs(own: Run, other: Run, folders: Iterable[str] = ()) -> Alignment:
    """`folders` are those that the runs were made in, if they differ."""
    noise = noise_pattern(folders)
    return Alignment(*(ComparableRun(it, _function_names(it), noise) for it in (own, other)))


def _function_names(run: Run) -> list[FunctionName]:
    return [FunctionName((it.vertex or "").partition("::")[0], it.name) for it in run.functions]
