"""Calls in words: one as `cents(x=0.29) returned 28`, or a few as an indented excerpt of a run."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from core.recording.call_paths import moves_items
from core.recording.call_tree import tree_of
from core.recording.format import Call
from core.recording.previews import preview
from core.recording.run import Run
from core.recording.salience import Salience
from core.recording.values import PartChange, Value, ValueKind, ValueTable
from core.text import clipped, counted, listed

QUESTION = "Is that right, for what it was given?"
QUERY_QUESTION = "Is that the right query?"
BAD_INPUT = "A call that only suffers from a bad argument is right: the fault came earlier."
_UNLIMITED = 100_000
_RECEIVERS = ("self", "cls")
# Ever shorter sentences: the width of an argument and of an output, and the number of details.
_SENTENCE_SIZES = ((80, 120, 3), (60, 80, 2), (40, 60, 1), (20, 60, 1), (0, 40, 1), (0, 20, 0))
_LONGEST_ATOM = 60
_STEP = re.compile(r"[.\[]")
_KIND_NAMES = {ValueKind.MAP: "dict", ValueKind.BYTES: "byte string"}
_KINDS = {"[": "a long list", "(": "a long tuple", "'": "a long text", '"': "a long text"}

_EXCERPT_WIDTH = 220  # characters
_MAX_CALLEES = 8
_MAX_CALLERS = 6


def call_name(run: Run, at: int) -> str:
    function = run.functions[run.calls[at].function]
    if function.query:
        return function.name
    vertex = run.vertex_of(at)
    own = re.sub(r"<locals>\.", "", function.name)
    if vertex is None or vertex.type.layer < 3:
        return own if own != "<module>" else vertex.name if vertex else "the script"
    # Before Python 3.11 the interpreter gives no class.
    last = own.rpartition(".")[2]
    return vertex.name if vertex.name.rpartition(".")[2] == last else f"{vertex.name}.{last}"


def question_about(run: Run, at: int) -> str:
    return QUERY_QUESTION if run.is_query(at) else QUESTION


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
    outcomes += [f"changed {name} to {_truncate(it, width)}" for name, it in call.changed.items()]
    outcomes += [f"ended {call.ended}"] if call.ended else []
    return listed(outcomes) or "was not seen to end"


def call_sentence(run: Run, at: int, length: int = _UNLIMITED) -> str:
    """What the call did, as `turn(box) changed box.w from 2 to 9`, in at most `length` characters.

    A value is given whole, or else described. An argument that is too long has only its name.
    """
    subject, outcome = call_and_outcome(run, at, length)
    if len(sentence := f"{subject} {outcome}") <= length:
        return sentence
    return clipped(f"{call_name(run, at)} {outcome}", length)


def call_and_outcome(run: Run, at: int, length: int) -> tuple[str, str]:
    """The two halves of its sentence. They exceed `length` only if the shortest ones do."""
    call, name = run.calls[at], call_name(run, at)
    is_module = run.functions[call.function].name == "<module>"
    words = _Words(run, call)
    for argument_width, width, most in _SENTENCE_SIZES:
        arguments = [
            f"{name}={text}" if len(text) <= argument_width and "…" not in text else name
            for name, text in call.arguments.items()
        ]
        listing = ", ".join(it for it in arguments if it not in _RECEIVERS)
        subject = name if is_module else f"{name}({listing})"
        if run.is_query(at):
            subject = f"{name} ({', '.join(arguments[1:])})" if arguments[1:] else name
        outcome = words.outcome(width, most)
        if len(f"{subject} {outcome}") <= length:
            break
    return subject, outcome


@dataclass(frozen=True)
class _Words:
    """A call's outcome, with no value longer than `width`, and `most` details of each kind."""

    run: Run
    call: Call

    @cached_property
    def _salience(self) -> Salience:
        return Salience(self.run, self.call)

    def outcome(self, width: int, most: int) -> str:
        call, said = self.call, []
        if call.yielded:
            said.append(f"yielded {self._yields(width, most)}")
        has_effect = said or call.changes or call.changed
        if call.raised:
            said.append(f"raised {_truncate(call.raised.splitlines()[0], 2 * width)}")
        elif call.returned is not None and not (call.returned == "None" and has_effect):
            said.append(f"returned {self._value(call.result, call.returned, width, most)}")
        changes = self._salience.ranked_changes()
        said += [self._change(it, width) for it in changes[: max(most, 1)]]
        if more := len(changes[max(most, 1) :]):
            said.append(f"made {counted(more, 'more change')}")
        for name, text in {} if changes else call.changed.items():
            said.append(f"changed {name} to {text}" if _fits(text, width) else f"changed {name}")
        said += [f"ended {call.ended}"] if call.ended else []
        return listed(said) or "was not seen to end"

    def _yields(self, width: int, most: int) -> str:
        call = self.call
        if _fits(every := ", ".join(call.yielded), width):
            return every
        first = self._value(next(iter(call.yields), None), call.yielded[0], width, most)
        return f"{first}, then more" if call.yielded[1:] else first

    def _change(self, change: PartChange, width: int) -> str:
        if len(change.path) > 2 * width:
            return f"changed a part of {_STEP.split(change.path)[0]}"
        is_inside = moves_items(self.run, self.call, change)
        if change.after is None:
            item = f"{self._value(change.before, '', width, 0)} from " if is_inside else ""
            return f"removed {item}{change.path}"
        after = self._value(change.after, "", width, 0)
        if is_inside:
            return f"inserted {after} at {change.path}"
        if change.before is None:
            return f"set {change.path} to {after}"
        before = self._value(change.before, "", width, 0)
        if before == after:
            is_object = self.run.table[change.after].identity
            return f"{'replaced' if is_object else 'changed'} {change.path}"
        return f"changed {change.path} from {before} to {after}"

    def _value(self, value: int | None, short: str, width: int, most: int) -> str:
        """`short` is all that a recording of version 1 has."""
        if value is None:
            if _fits(short, width):
                return short
            built = re.match(r"([\w.]+)\(", short)
            return _with_article(built[1]) if built else _KINDS.get(short[:1], "a long value")
        table = self.run.table
        if _fits(text := preview(table, value, width), width):
            return text
        found = self._salience.parts(value, lambda it: _fits(preview(table, it, width), width))
        texts = ((path, preview(table, part, width)) for path, part in found)
        whole = (f"{path} = {text}" for path, text in texts if _fits(text, width))
        details = ", ".join(islice(whole, most))
        described = _describe(table[value], width if most else 0)
        if rows := rows_of_frame(table, value):
            described = f"{_with_article(table[value].text)} of {rows}"
        return f"{described} with {details}" if details else described


def rows_of_frame(table: ValueTable, value: int) -> str:
    """Such as "205 rows", or nothing if it is no data frame. Its own parts are its columns."""
    it = table[value]
    if it.kind is not ValueKind.MAP or ".dtypes" not in it.labels or it.labels[0].startswith("."):
        return ""
    length = table[it.parts[0]].length
    return "" if length is None or ".iloc" in table[it.parts[0]].labels else counted(length, "row")


def _describe(it: Value, width: int) -> str:
    if it.kind is ValueKind.OBJECT:
        return _with_article(it.text)
    if it.kind is ValueKind.ATOM:
        return it.text if len(it.text) <= _LONGEST_ATOM else "a long value"
    name = it.text if it.has_parts and it.text else _KIND_NAMES.get(it.kind, it.kind.value)
    if it.length is None:
        return _with_article(name)
    noun = "item" if it.has_parts else "character" if it.kind is ValueKind.TEXT else "byte"
    size = counted(it.length, noun)
    start = it.text[: min(width // 2, it.gap if it.missing else width)]
    opening = f" that starts {start!r}" if start and it.kind is ValueKind.TEXT else ""
    return f"{_with_article(name)} of {size}{opening}"


def _with_article(noun: str) -> str:
    return f"{'an' if noun.lstrip('_')[:1].lower() in 'aeio' else 'a'} {noun or 'object'}"


def _fits(text: str, width: int) -> bool:
    return len(text) <= width and "…" not in text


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
    """Denser than a sentence: to a model the start of a long value is worth more than its name."""
    if not run.has_values:
        return call_name(run, at)
    lines = (
        f"{format_call(run, at, width)} {format_outcome(run.calls[at], 2 * width)}"
        for width in (_UNLIMITED, 160, 80, 40, 20, 10)
    )
    for line in lines:
        if len(line) <= _EXCERPT_WIDTH:
            break
    else:
        line = clipped(line, _EXCERPT_WIDTH)
    return f"{at} {line}" if run.values else line  # A model opens a call's values by its number.
