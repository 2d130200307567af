"""A call in words: `cents(x=0.29)` returned `28`."""

import re
from collections.abc import Collection, Iterable
from itertools import islice

from core.recording.call_tree import tree_of
from core.recording.format import Call
from core.recording.run import Run
from core.text import clipped, listed

QUESTION = "Is that right, for those arguments?"
BAD_INPUT = "A call that only suffers from a bad argument is right: the fault came earlier."
WHOLE = 100_000
_OWNERS = ("self", "cls")


def call_name(run: Run, at: int) -> str:
    function = run.functions[run.calls[at].function]
    vertex = run.vertex_of(at)
    own = re.sub(r"<locals>\.", "", function.name)
    if vertex is None or vertex.type.layer < 3:
        return own if own != "<module>" else vertex.name if vertex else "the script"
    # Before Python 3.11 the interpreter gives no class.
    last = own.rpartition(".")[2]
    return vertex.name if vertex.name.rpartition(".")[2] == last else f"{vertex.name}.{last}"


def format_call(run: Run, at: int, each: int = WHOLE) -> str:
    """With each value in at most that many characters."""
    call = run.calls[at]
    if run.functions[call.function].name == "<module>":
        return call_name(run, at)
    # The name says whose method it is, so a long `self` is the first to go.
    shown = (it for it in call.arguments.items() if it[0] not in _OWNERS or len(it[1]) <= each // 2)
    arguments = (f"{name}={_short(text, each)}" for name, text in shown)
    return f"{call_name(run, at)}({', '.join(arguments)})"


def format_outcome(call: Call, each: int = WHOLE) -> str:
    did = []
    if call.yielded:
        did.append(f"yielded {_short(', '.join(call.yielded), each)}")
    if call.raised:
        did.append(f"raised {_short(call.raised, each)}")
    elif call.returned not in (None, "None") or (call.returned and not (did or call.changed)):
        did.append(f"returned {_short(call.returned or '', each)}")
    did += [f"left {name} as {_short(text, each)}" for name, text in call.changed.items()]
    did += [f"ended {call.ended}"] if call.ended else []
    return listed(did) or "was not seen to end"


def labelled_values(call: Call) -> list[tuple[str, str]]:
    """All that is known of it, whole, for a table."""
    rows = [(f"{name} =", text) for name, text in call.arguments.items()]
    rows += [("yielded", text) for text in call.yielded]
    if call.raised:
        rows.append(("raised", call.raised))
    elif call.returned is not None:
        rows.append(("returned", call.returned))
    elif call.ended:
        rows.append(("ended", call.ended))
    elif not call.yielded:
        rows.append(("was not seen to end", "in the recording"))
    if call.returned == "None" and call.arguments and not (call.changed or call.yielded):
        rows.append(("changed", "nothing that the recording shows"))
    if call.late:
        rows.append(("kept late", "so its first lines and its earlier changes do not show"))
    return rows + [(f"left {name} as", text) for name, text in call.changed.items()]


def call_sentence(run: Run, at: int, length: int = WHOLE) -> str:
    """Long values give way first."""
    for each in (WHOLE, 160, 80, 40, 20, 10):
        said = f"{format_call(run, at, each)} {format_outcome(run.calls[at], 2 * each)}"
        if len(said) <= length:
            return said
    return clipped(said, length)


def _short(text: str, length: int) -> str:
    """Spaces stay as they are, since they may be the fault."""
    return text if len(text) <= length else text[: length - 1] + "…"


LINE = 220  # characters
MOST_CALLEES = 8
MOST_ABOVE = 6


def failure_excerpt(run: Run) -> list[str]:
    """The way to the failure, and the last calls that the script or the test made."""
    tree = tree_of(run)
    top = run.failure[0] if run.failure else next(iter(list(tree.callees(None))[-1:]), None)
    if top is None:
        return []
    path = run.failure[1:][-2 * MOST_ABOVE :]
    return _outline(run, [top, *_distinct(run, list(tree.callees(top))[::-1]), *path])


def excerpt_around(run: Run, ids: Collection[str], preferred: Collection[int] = ()) -> list[str]:
    """One call of that code with its callers and callees: a preferred one, or else the last."""
    tree = tree_of(run)
    own = [at for at, call in enumerate(run.calls) if run.functions[call.function].vertex in ids]
    if not own:
        return []
    chosen = max(own, key=lambda at: (at in preferred, at in run.failure, at))
    callees = _distinct(run, tree.callees(chosen))
    others = _distinct(run, (at for at in own[::-1] if at != chosen))[:2]
    shown = _outline(run, [*islice(tree.callers(chosen), MOST_ABOVE), chosen, *callees])
    return shown + [f"Also: {_line(run, at)}" for at in others]


def _distinct(run: Run, calls: Iterable[int]) -> list[int]:
    likeness = tree_of(run).first_identical
    first = {likeness[at]: at for at in reversed(list(islice(calls, 50 * MOST_CALLEES)))}
    return list(first.values())[::-1][:MOST_CALLEES]


def _outline(run: Run, calls: list[int]) -> list[str]:
    tree, shown = tree_of(run), sorted(set(calls))
    depths = (sum(tree.contains(other, at) for other in shown) - 1 for at in shown)
    return [f"{' ' * depth}{_line(run, at)}" for depth, at in zip(depths, shown, strict=True)]


def _line(run: Run, at: int) -> str:
    return call_sentence(run, at, LINE) if run.has_values else call_name(run, at)
