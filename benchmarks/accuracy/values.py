"""Measures whether a recording holds, and shows, the part of an output that a fix changes.

    python -m benchmarks.accuracy.values real-bugs.jsonl CLONES FOLDER --python python3.12

The truth comes from reference recordings, made with `trace --deep` on the true functions before
and after the fix, and kept in FOLDER. Calls are matched by their inputs, and equal calls count
once. A part that differs between two references of the faulty code is noise, and is passed over.

A differing call is "kept" if the default recording has the call and one of its differing parts. It
is "in view" if the output rows at that part also read differently in the default recording of the
fix. A call that either recording lacks is a miss. Times are CPU time, with the bytecode cached.
"""

import argparse
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from benchmarks.speed.recorder import cost
from benchmarks.tables import print_table
from core.recording.after_call import is_within
from core.recording.call_view import output_rows
from core.recording.format import read_recording
from core.recording.run import ExecutedCode, Function, Run
from core.recording.values import Value, ValueKind
from tools.datasets.real_bugs import RealBug, Side, add_arguments, set_up_bugs

# What differs from run to run, or between the two trees.
_NOISE = re.compile(r"0x[0-9a-f]{8,}|/(faulty|fixed)\b|pytest-\d+|/tmp\w{8}")
_COUNTS = re.compile(r"… [\d,]+ more| \([\d,]+ (characters|bytes)\)")
_MOST_DIFFERENCES = 200  # of one call
Steps = tuple[str, ...]  # a root such as `returned`, and then labels


@dataclass(frozen=True, eq=False)
class Node:
    """A value, comparable between recordings."""

    value: Value
    head: str  # its text before what was not kept, and all of it if nothing is missing
    tail: str
    parts: dict[str, "Node"]
    key: int


class Difference(NamedTuple):
    path: Steps
    own: Node | None
    other: Node | None


@dataclass(frozen=True, eq=False)
class TrueCall:
    run: Run
    at: int
    function: str
    inputs: dict[str, Node]
    outputs: dict[str, Node | None]  # by path. None is a part that the call removed.

    @cached_property
    def input_key(self) -> object:
        return self.function, *((name, it.key) for name, it in self.inputs.items())

    @cached_property
    def key(self) -> object:
        return self.input_key, *((name, it and it.key) for name, it in self.outputs.items())

    def could_have_inputs_of(self, other: "TrueCall") -> bool:
        """A parameter or an attribute that only one has is the fix's, and is passed over."""
        return self.function == other.function and not any(
            (it.own and it.other) or not it.path[-1].startswith(".")
            for name in self.inputs.keys() & other.inputs.keys()
            for it in differences(self.inputs[name], other.inputs[name], (name,))
        )

    def outcome_at(self, path: str) -> tuple[Node | None, bool]:
        """What stood there after the call, and whether the recording tells."""
        for roots in (self.outputs, self.inputs):
            for root, node in roots.items():
                if is_within(path, root):
                    return _follow(node, path.removeprefix(root))
        return None, True


@dataclass
class Result:
    bug: str
    calls: int = 0
    unmatched: int = 0
    kept: list[bool] = field(default_factory=list)  # for each differing call
    in_view: list[bool] = field(default_factory=list)
    seconds: float = 0
    slowdown: float = 0
    megabytes: float = 0


def differences(own: Node | None, other: Node | None, path: Steps) -> Iterator[Difference]:
    """The innermost parts that are known to differ."""
    if own is None or other is None:
        if own is not other:
            yield Difference(path, own, other)
    elif own.key == other.key or own.value.masked or other.value.masked:
        return
    elif own.value.kind != other.value.kind or not own.value.has_parts:
        if own.value.kind != other.value.kind or _texts_differ(own, other):
            yield Difference(path, own, other)
    elif own.head != other.head:
        yield Difference(path, own, other)
    else:
        for label in own.parts | other.parts:
            if all(label in it.parts or not it.value.missing for it in (own, other)):
                yield from differences(own.parts.get(label), other.parts.get(label), (*path, label))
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


def output_differences(own: TrueCall, other: TrueCall) -> dict[str, Difference]:
    found: dict[str, Difference] = {}
    for root in own.outputs | other.outputs:
        (a, knows_a), (b, knows_b) = own.outcome_at(root), other.outcome_at(root)
        is_changed_inside = any(
            it != root and is_within(it, root) for it in own.outputs | other.outputs
        )
        if knows_a and knows_b and not is_changed_inside:
            for it in differences(a, b, (root,)):
                found["".join(it.path)] = it
                if len(found) >= _MOST_DIFFERENCES:
                    return found
    return found


def _follow(node: Node | None, rest: str) -> tuple[Node | None, bool]:
    while node and rest:
        label = max((it for it in node.parts if is_within(rest, it)), key=len, default=None)
        if label is None:
            return None, not node.value.missing
        node, rest = node.parts[label], rest.removeprefix(label)
    return node, True


def true_calls(file: Path, bug: RealBug) -> list[TrueCall]:
    """The distinct calls of the true functions, and of the functions inside them."""
    recording = read_recording(file.read_bytes(), file.name)
    functions = [Function(it.name, None, names=it.names) for it in recording.functions]
    run = Run(
        ExecutedCode({}, [], []),
        {},
        functions=functions,
        calls=recording.calls,
        values=recording.values,
        has_values=True,
    )
    nodes: list[Node] = []
    for it in recording.values:
        parts = {_NOISE.sub("", label): nodes[part] for label, part in it.labelled_parts.items()}
        is_cut = it.missing and not it.has_parts
        ends = (it.text[: it.gap], it.text[it.gap :]) if is_cut else (it.text, it.text)
        head, tail = (_NOISE.sub("", end) for end in ends)
        key = hash((it.kind, head, tail, it.missing, *((at, x.key) for at, x in parts.items())))
        nodes.append(Node(it, head, tail, parts, key))
    true = {
        at
        for path, _, name in (it.partition("::") for it in bug.row.gold["functions"])
        for at, it in enumerate(recording.functions)
        if recording.files[it.file].path.endswith(path) and is_within(it.name, name)
    }
    found: dict[object, TrueCall] = {}
    for at, call in enumerate(recording.calls):
        if call.function not in true:
            continue
        endings = {"returned": call.result, "raised": call.error}
        places = {name: it for name, it in endings.items() if it is not None} | {
            f"yielded[{turn}]": it for turn, it in enumerate(call.yields)
        }
        outputs: dict[str, Node | None] = {name: nodes[it] for name, it in places.items()}
        outputs |= {it.path: None if it.after is None else nodes[it.after] for it in call.changes}
        inputs = {name: nodes[it] for name, it in (call.closure | call.inputs).items()}
        made = TrueCall(run, at, functions[call.function].name, inputs, outputs)
        found.setdefault(made.key, made)
    return list(found.values())


def counterparts(call: TrueCall, others: Sequence[TrueCall]) -> list[TrueCall]:
    same = [it for it in others if it.input_key == call.input_key]
    return same or [it for it in others if call.could_have_inputs_of(it)]


def _copies(call: TrueCall, others: Sequence[TrueCall], noise: set[str]) -> list[TrueCall]:
    """The calls of another recording of the same code that may be this very call."""
    return [
        it
        for it in others
        if call.could_have_inputs_of(it)
        and not any(
            found.own and found.other
            for path, found in output_differences(call, it).items()
            if path not in noise
        )
    ]


def holds(call: TrueCall, path: str, difference: Difference) -> bool:
    """Whether the call has the faulty part, with enough of it to tell it from the fixed one."""
    node, is_known = call.outcome_at(path)
    if not is_known or (node is None) != (difference.own is None):
        return False
    is_faulty = not any(differences(node, difference.own, ()))
    return is_faulty and any(differences(node, difference.other, ()))


def rows_at(call: TrueCall, path: str) -> dict[tuple[str, str], str]:
    """What the rows of that part, of those above it and of those inside it say, but for counts."""
    return {
        (row.part, row.label): _COUNTS.sub("…", _NOISE.sub("", row.text))
        for row in output_rows(call.run, call.at)
        if row.part and (is_within(path, row.part) or is_within(row.part, path))
    }


def shows(call: TrueCall, fixed: TrueCall, path: str) -> bool:
    own, other = rows_at(call, path), rows_at(fixed, path)
    if not own:  # That a row is absent says something only if every output has one.
        return bool(other) and all(rows_at(call, it) for it in call.outputs)
    if any(own[it] != other[it] for it in own.keys() & other.keys()):
        return True
    # A row that the fix does not have counts if it is the part itself, whole or new.
    return any(
        part == path
        and (("…" not in text and label[:4] != "line") or not fixed.outcome_at(path)[0])
        for (part, label), text in own.items()
        if (part, label) not in other
    )


def reference(bug: RealBug, side: Side, name: str, is_fresh: bool) -> list[TrueCall]:
    file = bug.folder / f"reference-{name}.glrun"
    if is_fresh or not file.exists():
        names = bug.row.gold["functions"]
        bug.record(side, file, [word for it in names for word in ("--deep", it)])
    return true_calls(file, bug)


def measure(bug: RealBug, recordings: Path, given: argparse.Namespace) -> Result:
    result = Result(bug.row.id)
    faulty = reference(bug, "faulty", "faulty", given.new_references)
    again = reference(bug, "faulty", "faulty-again", given.new_references)
    fixed = reference(bug, "fixed", "fixed", given.new_references)
    before, after = (recordings / f"{bug.row.id}-{it}.glrun" for it in ("faulty", "fixed"))
    if not before.exists():
        bug.record("faulty", before)
    result.megabytes = before.stat().st_size / 1e6
    if given.rounds:
        commands = (bug.command, bug.trace_command(before))
        place = (bug.tree("faulty"), bug.variables("faulty"))
        times = [[cost(it, *place).seconds for it in commands] for _ in range(given.rounds)]
        result.seconds, traced = map(min, zip(*times, strict=True))
        result.slowdown = traced / result.seconds
    differing = []
    for call in faulty:
        result.calls += 1
        if not (matches := counterparts(call, fixed)):
            result.unmatched += 1
            continue
        repeated = (output_differences(call, it) for it in counterparts(call, again))
        noise = set(min(repeated, key=len, default=()))
        match, found = min(
            ((it, output_differences(call, it)) for it in matches), key=lambda it: len(it[1])
        )
        if found := {path: it for path, it in found.items() if path not in noise}:
            differing.append((call, match, found, noise))
    if not differing:
        return result
    if not after.exists():
        bug.record("fixed", after)
    default, default_fixed = true_calls(before, bug), true_calls(after, bug)
    for call, match, found, noise in differing:
        copies, fixed_copies = _copies(call, default, noise), _copies(match, default_fixed, noise)
        held = [(it, path) for it in copies for path in found if holds(it, path, found[path])]
        is_shown = bool(fixed_copies) and any(
            all(shows(it, other, path) for other in fixed_copies) for it, path in held
        )
        result.kept.append(bool(held))
        result.in_view.append(is_shown)
        if given.explain and not is_shown:
            why = "not in view" if held else "part not kept" if copies else "call not kept"
            print(f"{bug.row.id}: {call.function}, {why}: {', '.join(list(found)[:4])}")
            for it in [held[0][0], *fixed_copies[:1]] if held else []:
                for row in output_rows(it.run, it.at):
                    print(f"    {it.at:5} {'  ' * row.depth}{row.label}: {row.text}")
    return result


def report(results: list[Result], is_timed: bool) -> None:
    print_table(
        "Distinct calls of the true functions",
        ["Bug", "Calls", "No match", "Differ", "Kept", "In view", "Plain, s", "Trace", "File, MB"],
        (
            [it.bug, it.calls, it.unmatched, len(it.kept), sum(it.kept), sum(it.in_view)]
            + ([f"{it.seconds:.2f}", f"{it.slowdown:.1f}×"] if is_timed else ["–", "–"])
            + [f"{it.megabytes:.2f}"]
            for it in results
        ),
    )
    judged = [it for it in results if it.kept]
    shares = {"Kept": [it.kept for it in judged], "In view": [it.in_view for it in judged]}
    print_table(
        f"{sum(len(it.kept) for it in judged)} calls differ, in {len(judged)} bugs",
        ["The differing part is", "By call", "By bug"],
        (
            [name, f"{mean(x for it in bugs for x in it):.1%}", f"{mean(map(mean, bugs)):.1%}"]
            for name, bugs in shares.items()
            if bugs
        ),
    )
    uncalled = sum(not it.calls for it in results)
    unmatched = sum(0 < it.calls == it.unmatched for it in results)
    print(
        f"\n{sum(it.unmatched for it in results)} of {sum(it.calls for it in results)} calls have "
        f"no match at the fix. Of {len(results)} bugs, {uncalled} have no call of a true function, "
        f"{unmatched} no match, and {len(results) - len(judged) - uncalled - unmatched} no match "
        "that differs."
    )
    sizes, slowdowns = [it.megabytes for it in results], [it.slowdown for it in results]
    print(f"File: median {median(sizes):.2f} MB, largest {max(sizes):.2f} MB.")
    if is_timed:
        print(
            f"Trace: median {median(slowdowns):.2f}× the plain test, worst {max(slowdowns):.1f}×."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--rounds", type=int, default=2, help="of timing, or 0 for none")
    parser.add_argument("--new-references", action="store_true", help="make them again")
    parser.add_argument(
        "--recordings", type=Path, help="keep the default ones here, and reuse them"
    )
    parser.add_argument("--explain", action="store_true", help="print each miss")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        recordings = (given.recordings or Path(scratch)).resolve()
        recordings.mkdir(parents=True, exist_ok=True)
        results = []
        for bug in set_up_bugs(given):
            try:
                results.append(measure(bug, recordings, given))
            except RuntimeError as error:
                print(f"Left out: {error}", flush=True)
        report(results, given.rounds > 0)


if __name__ == "__main__":
    main()
