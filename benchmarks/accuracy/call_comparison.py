"""Compares the calls of two recordings, such as those before and after a fix."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from core.recording.after_call import is_within
from core.recording.format import Call, Recording
from core.recording.run import ExecutedCode, Function, Run
from core.recording.values import Value, ValueKind

# What differs from run to run, or between the two trees.
NOISE = re.compile(r"0x[0-9a-f]{8,}|/(faulty|fixed)\b|pytest-\d+|/tmp\w{8}")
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


Filter = Callable[[Difference], bool]


class FunctionName(NamedTuple):
    path: str  # from the folder in which it was recorded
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
        """A parameter or an attribute that only one has is the fix's, and is passed over."""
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

    def __init__(self, run: Run, functions: Sequence[FunctionName]) -> None:
        self.run, self.functions = run, functions
        self._calls: dict[int, ComparableCall] = {}
        self._nodes: dict[int, Node] = {}

    @classmethod
    def of(cls, recording: Recording) -> "ComparableRun":
        run = Run(
            ExecutedCode({}, [], []),
            {},
            functions=[Function(it.name, None, names=it.names) for it in recording.functions],
            calls=recording.calls,
            values=recording.values,
            has_values=True,
        )
        return cls(run, function_names(recording))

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
            parts = {_denoised(at): self._node(part) for at, part in it.labelled_parts.items()}
            is_cut = it.missing and not it.has_parts
            ends = (it.text[: it.gap], it.text[it.gap :]) if is_cut else (it.text, it.text)
            head, tail = map(_denoised, ends)
            key = hash((it.kind, head, tail, it.missing, *((at, x.key) for at, x in parts.items())))
            self._nodes[place] = Node(it, place, head, tail, parts, key)
        return self._nodes[place]


def function_names(recording: Recording) -> list[FunctionName]:
    paths = [it.path.removeprefix(f"{recording.root}/") for it in recording.files]
    return [FunctionName(paths[it.file], it.name) for it in recording.functions]


@cache
def _denoised(text: str) -> str:
    return NOISE.sub("", text)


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
    """A parameter or a global that only one has is the fix's, and is passed over."""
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
