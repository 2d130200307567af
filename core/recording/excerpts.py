"""The few calls of a run that bear on some code, as an indented outline."""

from collections.abc import Collection, Iterable
from itertools import islice

from core.recording.call_tree import tree_of
from core.recording.run import Run
from core.recording.wording import name_of, sentence

LINE = 220  # characters
MOST_CALLEES = 8
MOST_ABOVE = 6


def overview(run: Run) -> list[str]:
    """The way to the failure, and the last calls that the script or the test made."""
    tree = tree_of(run)
    top = run.failure[0] if run.failure else next(iter(list(tree.callees(None))[-1:]), None)
    if top is None:
        return []
    path = run.failure[1:][-2 * MOST_ABOVE :]
    return _outline(run, [top, *_distinct(run, list(tree.callees(top))[::-1]), *path])


def around(run: Run, ids: Collection[str], preferred: Collection[int] = ()) -> list[str]:
    """One call of that code with its callers and callees: a preferred one, or else the last."""
    tree = tree_of(run)
    own = [at for at, call in enumerate(run.calls) if run.functions[call.function].vertex in ids]
    if not own:
        return []
    chosen = max(own, key=lambda at: (at in preferred, at in run.failure, at))
    callees = _distinct(run, tree.callees(chosen))
    others = _distinct(run, (at for at in own[::-1] if at != chosen))[:2]
    shown = _outline(run, [*islice(tree.above(chosen), MOST_ABOVE), chosen, *callees])
    return shown + [f"Also: {_line(run, at)}" for at in others]


def _distinct(run: Run, calls: Iterable[int]) -> list[int]:
    likeness = tree_of(run).likeness
    first = {likeness[at]: at for at in reversed(list(islice(calls, 50 * MOST_CALLEES)))}
    return list(first.values())[::-1][:MOST_CALLEES]


def _outline(run: Run, calls: list[int]) -> list[str]:
    tree, shown = tree_of(run), sorted(set(calls))
    depths = (sum(tree.holds(other, at) for other in shown) - 1 for at in shown)
    return [f"{' ' * depth}{_line(run, at)}" for depth, at in zip(depths, shown, strict=True)]


def _line(run: Run, at: int) -> str:
    return sentence(run, at, LINE) if run.has_values else name_of(run, at)
