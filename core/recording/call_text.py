"""Calls in words: one as `cents(x=0.29) returned 28`, or a few as an indented excerpt of a run."""

import re
from collections.abc import Collection, Iterable
from itertools import islice

from core.recording.call_tree import tree_of
from core.recording.format import Call
from core.recording.run import Run
from core.text import clipped, listed

QUESTION = "Is that right, for those arguments?"
BAD_INPUT = "A call that only suffers from a bad argument is right: the fault came earlier."
_UNLIMITED = 100_000
_RECEIVERS = ("self", "cls")

_EXCERPT_WIDTH = 220  # characters
_MAX_CALLEES = 8
_MAX_CALLERS = 6


def call_name(run: Run, at: int) -> str:
    function = run.functions[run.calls[at].function]
    vertex = run.vertex_of(at)
    own = re.sub(r"<locals>\.", "", function.name)
    if vertex is None or vertex.type.layer < 3:
        return own if own != "<module>" else vertex.name if vertex else "the script"
    # Before Python 3.11 the interpreter gives no class.
    last = own.rpartition(".")[2]
    return vertex.name if vertex.name.rpartition(".")[2] == last else f"{vertex.name}.{last}"


def format_call(run: Run, at: int, width: int = _UNLIMITED) -> str:
    """As `cents(x=0.29)`, with each value cut to `width` characters."""
    call = run.calls[at]
    if run.functions[call.function].name == "<module>":
        return call_name(run, at)
    # The name says whose method it is, so a long `self` is the first to go.
    shown = (
        it for it in call.arguments.items() if it[0] not in _RECEIVERS or len(it[1]) <= width // 2
    )
    arguments = (f"{name}={_truncate(text, width)}" for name, text in shown)
    return f"{call_name(run, at)}({', '.join(arguments)})"


def format_outcome(call: Call, width: int = _UNLIMITED) -> str:
    outcomes = []
    if call.yielded:
        outcomes.append(f"yielded {_truncate(', '.join(call.yielded), width)}")
    if call.raised:
        outcomes.append(f"raised {_truncate(call.raised, width)}")
    elif call.returned not in (None, "None") or (call.returned and not (outcomes or call.changed)):
        outcomes.append(f"returned {_truncate(call.returned or '', width)}")
    outcomes += [f"left {name} as {_truncate(text, width)}" for name, text in call.changed.items()]
    outcomes += [f"ended {call.ended}"] if call.ended else []
    return listed(outcomes) or "was not seen to end"


def labelled_values(call: Call) -> list[tuple[str, str]]:
    """All that is known of the call, uncut, as the rows of a table."""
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


def call_sentence(run: Run, at: int, length: int = _UNLIMITED) -> str:
    """The call and its outcome in at most `length` characters. Long values are cut first."""
    for width in (_UNLIMITED, 160, 80, 40, 20, 10):
        sentence = f"{format_call(run, at, width)} {format_outcome(run.calls[at], 2 * width)}"
        if len(sentence) <= length:
            return sentence
    return clipped(sentence, length)


def failure_excerpt(run: Run) -> list[str]:
    """The calls that lead to the failure, and the last calls that the script or the test made."""
    tree = tree_of(run)
    top = run.failure[0] if run.failure else next(iter(list(tree.callees(None))[-1:]), None)
    if top is None:
        return []
    path = run.failure[1:][-2 * _MAX_CALLERS :]
    return _indented_lines(run, [top, *_distinct(run, list(tree.callees(top))[::-1]), *path])


def excerpt_around(run: Run, ids: Collection[str], preferred: Collection[int] = ()) -> list[str]:
    """One call of that code with its callers and callees: a preferred one, or else the last."""
    tree = tree_of(run)
    own = [at for at, call in enumerate(run.calls) if run.functions[call.function].vertex in ids]
    if not own:
        return []
    chosen = max(own, key=lambda at: (at in preferred, at in run.failure, at))
    callees = _distinct(run, tree.callees(chosen))
    others = _distinct(run, (at for at in own[::-1] if at != chosen))[:2]
    shown = _indented_lines(run, [*islice(tree.callers(chosen), _MAX_CALLERS), chosen, *callees])
    return shown + [f"Also: {_excerpt_line(run, at)}" for at in others]


def _truncate(text: str, length: int) -> str:
    """Spaces stay as they are, since they may be the fault."""
    return text if len(text) <= length else text[: length - 1] + "…"


def _distinct(run: Run, calls: Iterable[int]) -> list[int]:
    first_alike = tree_of(run).first_alike
    first = {first_alike[at]: at for at in reversed(list(islice(calls, 50 * _MAX_CALLEES)))}
    return list(first.values())[::-1][:_MAX_CALLEES]


def _indented_lines(run: Run, calls: list[int]) -> list[str]:
    tree, shown = tree_of(run), sorted(set(calls))
    depths = (sum(tree.contains(other, at) for other in shown) - 1 for at in shown)
    return [
        f"{' ' * depth}{_excerpt_line(run, at)}" for depth, at in zip(depths, shown, strict=True)
    ]


def _excerpt_line(run: Run, at: int) -> str:
    line = call_sentence(run, at, _EXCERPT_WIDTH) if run.has_values else call_name(run, at)
    return f"{at} {line}" if run.values else line  # A model opens a call's values by its number.
