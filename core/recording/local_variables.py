"""What each line of a watched call did to its local variables, in words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from core.recording.format import LineStep
from core.recording.previews import preview
from core.recording.run import Run
from core.text import clipped

_WIDTH, _WIDTH_IN_A_ROW = 120, 36  # characters of a value: alone, and among a loop's
_MOST_PARTS = 3  # of one variable in one step. With more, the whole is shown.
_FIRST_TURNS = 3
_GONE = "gone"
MOST_STEPS = 2_000  # of one call. The recorder is told, and reads no more.


class _Change(NamedTuple):
    path: str
    value: int | None


@dataclass(frozen=True)
class LineChanges:
    summary: str  # such as `total = 1, 3, 6, … 55`
    runs: int  # how often the line ran
    turns: list[tuple[str, str]]  # of a line that ran more than once: which run, and what it did


@dataclass(frozen=True)
class LocalVariables:
    lines: dict[int, LineChanges]  # those that changed any
    remarks: list[str]


def local_variables_of(run: Run, at: int) -> LocalVariables:
    call = run.calls[at]
    by_line: defaultdict[int, list[tuple[LineStep, list[_Change]]]] = defaultdict(list)
    runs: dict[int, int] = {}
    latest: dict[str, int] = {}
    for step in call.steps:
        if changes := list(_changes(run, step, latest)):
            by_line[step.line].append((step, changes))
        latest |= step.assigned | step.changed
        runs |= {step.line: step.turn} | step.skipped
    by_line.pop(0, None)
    remarks = []
    if call.late:
        remarks.append("The call was kept only once it was under way: its first lines are missing.")
    if skipped := {line for it in call.steps for line in it.skipped}:
        most = max(it.turn for it in call.steps if not it.skipped)
        remarks.append(f"Each line was read for its first {most} runs.")
    if len(call.steps) >= MOST_STEPS:
        remarks.append("The call was too long to be read to its end.")
    if _is_cut(run, set(latest.values())):
        remarks.append("Large values were read only in part, so a change may not show.")
    if not by_line:
        remarks.append("No line was seen to change a local variable.")
    lines = {
        line: _line_changes(run, steps, runs[line], line in skipped)
        for line, steps in by_line.items()
    }
    return LocalVariables(lines, remarks)


def _is_cut(run: Run, values: set[int]) -> bool:
    seen = set(waiting := list(values))
    while waiting:
        waiting += (new := set(run.table[waiting.pop()].parts) - seen)
        seen |= new
    return any(run.table[it].missing for it in seen)


def _changes(run: Run, step: LineStep, latest: dict[str, int]) -> Iterator[_Change]:
    yield from map(_Change, step.assigned, step.assigned.values())
    for name, value in step.changed.items():
        parts = run.table.changes(latest[name], value, name) if name in latest else []
        if 0 < len(parts) <= _MOST_PARTS and "…" in preview(run.table, value, _WIDTH_IN_A_ROW):
            yield from (_Change(it.path, it.after) for it in parts)
        else:
            yield _Change(name, value)
    yield from (_Change(name, None) for name in step.deleted)


def _line_changes(
    run: Run, steps: list[tuple[LineStep, list[_Change]]], runs: int, is_cut: bool
) -> LineChanges:
    """`is_cut` says that some of its runs were not read."""

    def text(value: int | None, width: int) -> str:
        return _GONE if value is None else preview(run.table, value, width)

    def told(changes: list[_Change], width: int = _WIDTH) -> str:
        return "; ".join(
            f"{clipped(path, _WIDTH)} {'is' if value is None else '='} {text(value, width)}"
            for path, value in changes
        )

    if runs == 1:
        return LineChanges(told([it for _, changes in steps for it in changes]), runs, [])
    turns = [
        ("by the loop’s end" if step.skipped else f"run {step.turn}", told(changes))
        for step, changes in steps
    ]
    series: defaultdict[str, list[str]] = defaultdict(list)
    for path, value in (it for step, changes in steps if not step.skipped for it in changes):
        series[path].append(text(value, _WIDTH_IN_A_ROW))
    said = [f"{path} = {_series(texts, is_cut)}" for path, texts in series.items()]
    said[_MOST_PARTS:] = ["…"] if said[_MOST_PARTS:] else []
    ends = [changes for step, changes in steps if step.skipped]
    said += [f"by the loop’s end, {told(it, _WIDTH_IN_A_ROW)}" for it in ends[-1:]]
    return LineChanges("; ".join(said), runs, turns)


def _series(texts: list[str], is_cut: bool) -> str:
    """The last is shown only if it is that of the line's last run."""
    if is_cut:
        return " → ".join([*texts[:_FIRST_TURNS], "…"])
    if len(texts) > _FIRST_TURNS + 2:
        texts = [*texts[:_FIRST_TURNS], "…", texts[-1]]
    return " → ".join(texts)
