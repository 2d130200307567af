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
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median

from benchmarks.accuracy.call_comparison import NOISE, ComparableRun
from benchmarks.speed.recorder import cost
from benchmarks.tables import print_table
from core.debugging.compare_runs import (
    ComparableCall,
    Difference,
    differences,
    output_differences,
)
from core.recording.after_call import is_within
from core.recording.call_view import output_rows
from core.recording.format import read_recording
from tools.datasets.real_bugs import RealBug, Side, add_arguments, set_up_bugs

_COUNTS = re.compile(r"… [\d,]+ more| \([\d,]+ (characters|bytes)\)")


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


def true_calls(file: Path, bug: RealBug) -> list[ComparableCall]:
    """The distinct calls of the true functions, and of the functions inside them."""
    recording = read_recording(file.read_bytes(), file.name)
    calls = ComparableRun.of(recording)
    true = {
        at
        for path, _, name in (it.partition("::") for it in bug.row.gold["functions"])
        for at, it in enumerate(recording.functions)
        if recording.files[it.file].path.endswith(path) and is_within(it.name, name)
    }
    found: dict[object, ComparableCall] = {}
    for at, call in enumerate(recording.calls):
        if call.function in true:
            found.setdefault(calls[at].key, calls[at])
    return list(found.values())


def counterparts(call: ComparableCall, others: Sequence[ComparableCall]) -> list[ComparableCall]:
    same = [it for it in others if it.input_key == call.input_key]
    return same or [it for it in others if call.could_have_inputs_of(it)]


def _copies(
    call: ComparableCall, others: Sequence[ComparableCall], noise: set[str]
) -> list[ComparableCall]:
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


def holds(call: ComparableCall, path: str, difference: Difference) -> bool:
    """Whether the call has the faulty part, with enough of it to tell it from the fixed one."""
    node, is_known = call.outcome_at(path)
    if not is_known or (node is None) != (difference.own is None):
        return False
    is_faulty = not any(differences(node, difference.own, ()))
    return is_faulty and any(differences(node, difference.other, ()))


def rows_at(call: ComparableCall, path: str) -> dict[tuple[str, str], str]:
    """What the rows of that part, of those above it and of those inside it say, but for counts."""
    return {
        (row.part, row.label): _COUNTS.sub("…", NOISE.sub("", row.text))
        for row in output_rows(call.run, call.at)
        if row.part and (is_within(path, row.part) or is_within(row.part, path))
    }


def shows(call: ComparableCall, fixed: ComparableCall, path: str) -> bool:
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


def reference(bug: RealBug, side: Side, name: str, is_fresh: bool) -> list[ComparableCall]:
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
            print(f"{bug.row.id}: {call.function.name}, {why}: {', '.join(list(found)[:4])}")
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
