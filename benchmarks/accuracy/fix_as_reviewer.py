"""Answers the questions about a failing run from a recording of the same test after its fix.

The fix stands for a person who knows the right values. It judges only the calls on screen, and
never tells where to look.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from benchmarks.accuracy.call_comparison import NOISE
from core.debugging.compare_runs import (
    VAGUE_KEY,
    ComparableCall,
    ComparableRun,
    Difference,
    Filter,
    FunctionName,
    Node,
    Placement,
    Steps,
    input_differences,
    once,
    opcodes,
    output_differences,
)
from core.debugging.session import DebugSession, Topic
from core.evidence.answers import Judgement
from core.recording.after_call import is_within
from core.recording.call_paths import input_path, unkept_yields
from core.recording.call_text import call_and_outcome
from core.recording.call_tree import CallTree
from core.recording.call_view import ROW_WIDTH, input_rows, output_rows
from core.recording.previews import preview
from core.recording.salience import Salience
from core.recording.values import ValueKind

_MOST_DIFFERENCES = 200  # of one call's inputs
_LISTED_LENGTH = 120  # characters of a call in a list
_SHORT_TEXT = 30  # characters. Of a longer text, a person marks a piece.
_COUNT = re.compile(r"[\d,]+ (more|character|byte|item)s?")
_WORD = re.compile(r"\w+|\W")


class Reply(NamedTuple):
    verdict: Judgement
    call: int | None = None  # none for the question on screen
    path: str = ""
    openings: int = 0  # of values, to see the part that differs
    because: str = ""


class Part(NamedTuple):
    """One that differs from the fix's."""

    path: str  # empty if it cannot be marked, as a change that the call failed to make
    openings: int
    difference: Difference

    @property
    def description(self) -> str:
        if self.difference.path == ("yielded",):
            return "it should yield more or fewer values"
        own, other = (
            "missing" if it is None else f"{it.head[:60]!r} ({it.value.length})"
            for it in self.difference[1:]
        )
        return f"{''.join(self.difference.path)} is {own}, and should be {other}"


class Comparison:
    """The faulty run's calls beside the fix's. What differs in `again`, a repeat, is noise."""

    def __init__(
        self, tree: CallTree, faulty: ComparableRun, again: ComparableRun, fixed: ComparableRun
    ) -> None:
        self.tree, self._faulty, self._again, self._fixed = tree, faulty, again, fixed
        self._in_again, self._in_fixed = Placement(faulty, again), Placement(faulty, fixed)
        self._twins: dict[int | None, int | None] = {None: None}
        self._matches: dict[int | None, int | None] = {None: None}
        self._noises: dict[int, set[str]] = {}

    def match(self, call: int) -> int | None:
        """The fix's call with the same inputs or, failing that, the one in the same place."""
        for at in (*reversed(list(self.tree.callers(call))), call):
            if at not in self._matches:
                caller = self.tree.run.calls[at].parent
                self._twins[at] = self._in_again.place(at, self._twins[caller])
                self._matches[at] = self._match(at, self._in_fixed.place(at, self._matches[caller]))
        return self._matches[call]

    def bad_inputs(self, call: int, match: int) -> list[Part]:
        """The parts that it reads, and that differ. Those in view come first."""
        own = self._faulty[call]
        shown = {it.part for it in input_rows(own.run, call)}
        parts = []
        for it in self._read_differences(call, match):
            root = (own.inputs | own.globals)[it.path[0]]
            steps, piece = _to_mark(it, root, _root_of(self._fixed[match], it.path[0]))
            path = "".join(steps)
            is_changed = any(is_within(path, x) or is_within(x, path) for x in own.outputs)
            marked = input_path(path) + ("@before" if is_changed else piece)
            parts.append(Part(marked, _openings(own, root, steps, shown), it))
        return sorted(parts, key=lambda it: it.openings)

    def bad_outputs(self, call: int, match: int) -> list[Part]:
        """Those that can be marked come first, and of these, those in view."""
        own, other = self._faulty[call], self._fixed[match]
        if not (found := self._output_differences(call, match)):
            return []
        if bool(own.recorded.raised) != bool(other.recorded.raised):
            return [Part("", 0, Difference(("raised",), *_ends(own, other, "raised")))]
        shown = {it.part for it in output_rows(own.run, call)}
        parts = []
        for it in found:
            name = it.path[0]
            root = own.outcome_at(name)[0]
            steps, piece = _to_mark(it, root, other.outcome_at(name)[0])
            path = "".join(steps)
            if any(is_within(path, output) for output in own.outputs):
                parts.append(Part(path + piece, _openings(own, root, steps, shown), it))
            else:
                parts.append(Part("", 0, it))
        return sorted(parts, key=lambda it: (not it.path, it.openings))

    def reads_differently(self, call: int, match: int) -> bool:
        """In a list of calls. Nobody knows how long a value that is only counted should be."""
        own, other = (
            _COUNT.sub("", NOISE.sub("", call_and_outcome(it.run, it.at, _LISTED_LENGTH)[1]))
            for it in (self._faulty[call], self._fixed[match])
        )
        return own != other

    def _match(self, call: int, placed: int | None) -> int | None:
        if placed is not None and not self._read_differences(call, placed):
            return placed
        own = self._faulty[call]
        same = [
            it
            for it in self._fixed_calls[own.function]
            if not any(input_differences(own, self._fixed[it], self._counts(call)))
        ]
        return min(same, key=lambda it: len(self._output_differences(call, it)), default=placed)

    @cached_property
    def _fixed_calls(self) -> defaultdict[FunctionName, list[int]]:
        found = defaultdict(list)
        for at, call in enumerate(self._fixed.run.calls):
            found[self._fixed.functions[call.function]].append(at)
        return found

    def _read_differences(self, call: int, match: int) -> list[Difference]:
        """It reads the fields that the code in it names, and the parts that it hands on."""
        own, other = self._faulty[call], self._fixed[match]
        if not (found := self._input_differences(call, match, self._counts(call))):
            return []
        run, counts = own.run, self._counts(call)
        beneath = run.calls[call : self.tree.ends[call]]
        one_of_each = {it.function: it for it in beneath}.values()
        names = {name for it in one_of_each for name in Salience(run, it).names}
        names |= {name for it in beneath for x in it.left_out for name in run.functions[x].names}

        def is_read(it: Difference) -> bool:
            return (not it.path[-1].startswith(".") or it.path[-1][1:] in names) and counts(it)

        given = {it.keys for it in output_differences(own, other, self._counts(call)).values()}
        handed_on = [it for it in found if it.keys in given]
        return self._input_differences(call, match, is_read) or handed_on

    def _input_differences(self, call: int, match: int, counts: Filter) -> list[Difference]:
        found = input_differences(self._faulty[call], self._fixed[match], counts)
        return list(islice(found, _MOST_DIFFERENCES))

    def _output_differences(self, call: int, match: int) -> list[Difference]:
        own, other = self._faulty[call], self._fixed[match]
        found = list(output_differences(own, other, self._counts(call)).values())
        if all(it.outputs.keys() & {"returned", "raised"} for it in (own, other)):
            has_other_count = unkept_yields(own.recorded) != unkept_yields(other.recorded)
            return [*found, Difference(("yielded",), None, None)] if has_other_count else found
        # How far a generator got is its consumer's doing.
        return [
            it
            for it in found
            if it.path[0].startswith("yielded") and all(_ends(own, other, it.path[0]))
        ]

    def _counts(self, call: int) -> Filter:
        """Leaves out noise, a field that the fix added or renamed, and a part met before."""
        noise, is_new = self._noise(call), once()

        def counts(it: Difference) -> bool:
            is_field = re.search(r"\.\w+$", it.path[-1])
            if (is_field and not (it.own and it.other)) or (noise and "".join(it.path) in noise):
                return False
            return not VAGUE_KEY.search(it.path[-1]) and is_new(it)

        return counts

    def _noise(self, call: int) -> set[str]:
        if call not in self._noises:
            found: list[Difference] = []
            if (twin := self._twins[call]) is not None:
                pair = self._faulty[call], self._again[twin]
                found += input_differences(*pair, once())
                found += output_differences(*pair, once()).values()
            self._noises[call] = {"".join(it.path) for it in found}
        return self._noises[call]


def _ends(own: ComparableCall, other: ComparableCall, name: str) -> tuple[Node | None, Node | None]:
    return own.outputs.get(name), other.outputs.get(name)


def _root_of(call: ComparableCall, name: str) -> Node:
    return (call.globals | call.inputs)[name]


def _to_mark(it: Difference, own: Node | None, other: Node | None) -> tuple[Steps, str]:
    """The part that a person would point at, and the piece of it if it is a long text.

    Where an item came or went, that is the item or its list, and not what has moved up.
    """
    for depth, label in enumerate(it.path[1:], 1):
        assert own
        assert other
        is_numbered = not any(x.value.labels or x.value.missing for x in (own, other))
        if is_numbered and len(own.parts) != len(other.parts):
            tag, start, _ = _first_edit(*([x.key for x in y.parts.values()] for y in (own, other)))
            if tag == "delete" or start == len(own.parts):
                return (*it.path[:depth], f"[{start}]"), ""
            if tag == "insert":
                return it.path[:depth], ""
        if label in own.parts and label not in own.value.labelled_parts:  # its key held noise
            return it.path[:depth], ""
        own, other = own.parts.get(label), other.parts.get(label)
    return it.path, _piece(own, other) if own and other else ""


def _piece(own: Node, other: Node) -> str:
    is_text = own.value.kind is other.value.kind is ValueKind.TEXT
    is_exact = own.head == own.value.text and not other.value.missing
    if not (is_text and is_exact and len(own.head) > _SHORT_TEXT):
        return ""
    words = _WORD.findall(own.head)
    tag, start, stop = _first_edit(words, _WORD.findall(other.head))
    if tag == "insert":
        return ""
    return f"[{len(''.join(words[:start]))}:{len(''.join(words[:stop]))}]"


def _first_edit(own: Sequence[Hashable], other: Sequence[Hashable]) -> tuple[str, int, int]:
    return next(it[:3] for it in opcodes(own, other) if it[0] != "equal")


def _openings(call: ComparableCall, root: Node | None, steps: Steps, shown: Collection[str]) -> int:
    """How many values are opened, from the nearest row, until the part has a row or is in one."""
    nodes = [root]
    for label in steps[1:]:
        nodes.append(nodes[-1] and nodes[-1].parts.get(label))
    rows = [at for at in range(len(steps)) if "".join(steps[: at + 1]) in shown]
    count = 0 if rows else 1
    texts = [preview(call.run.table, it.place, ROW_WIDTH) if it else "…" for it in nodes]
    for at in range(max(rows, default=0), len(steps) - 1):
        field = f"{steps[at + 1][1:]}={texts[at + 1]}"
        if "…" not in texts[at] or ("…" not in field and field in texts[at]):
            break
        count += 1
    return count


class PlainReviewer:
    """Says only right, wrong or not sure, and only of the call that is asked about."""

    def __init__(self, comparison: Comparison, edited: Collection[str]) -> None:
        self._comparison, self._edited = comparison, set(edited)

    def reply(self, session: DebugSession) -> Reply | None:
        if session.question is None:
            return None
        if session.topic is Topic.INPUTS:
            return Reply(Judgement.WRONG)
        return self.judge(session.question)

    def judge(self, call: int) -> Reply:
        comparison = self._comparison
        if self._edited.isdisjoint(comparison.tree.vertices_beneath(call)):
            return Reply(Judgement.RIGHT, because="no edited function ran")
        if (match := comparison.match(call)) is None or comparison.bad_inputs(call, match):
            return Reply(Judgement.UNSURE, because="no call at the fix has these inputs")
        if parts := comparison.bad_outputs(call, match):
            return Reply(Judgement.WRONG, because=parts[0].description)
        return Reply(Judgement.RIGHT)


class FullReviewer:
    """Also marks bad parts and uses the list of callees. It remembers what it has marked.

    A call with no match at the fix is judged as `plain` judges it.
    """

    def __init__(self, comparison: Comparison, plain: PlainReviewer) -> None:
        self._comparison, self._plain = comparison, plain
        self._marked: set[tuple[int, str]] = set()
        self._marked_values: set[int] = set()

    def reply(self, session: DebugSession) -> Reply | None:
        asked = session.question
        if session.topic is None:
            return None
        if asked is not None and session.topic is Topic.INPUTS:
            return self._answer_inputs(asked, session.globals_read_beneath(asked))
        if asked is not None:
            reply, part = self._judge(asked, is_origin=session.topic is Topic.ORIGIN)
            if reply.verdict in (Judgement.WRONG, Judgement.BAD):
                return self._remembered(asked, reply, part)
            return self._from_list(session.open_callees) or reply
        if from_list := self._from_list(session.open_callees):
            return from_list
        # Only the list is left, and it does not settle the matter, so a callee is opened.
        judged = (
            (it, *self._judge(it)) for it in session.open_callees if it not in session.verdicts
        )
        if not (doubted := [it for it in judged if it[1].verdict is not Judgement.RIGHT]):
            return None
        call, reply, part = min(doubted, key=lambda it: it[1].verdict is Judgement.UNSURE)
        return self._remembered(call, reply._replace(call=call, openings=reply.openings + 1), part)

    def _answer_inputs(self, call: int, globals_beneath: dict[str, int]) -> Reply:
        """The question names the globals that its callees read too, each with one such callee."""
        reply, part = self._judge_inputs(call)
        if reply.verdict is Judgement.INPUTS_GOOD:
            for name, reader in globals_beneath.items():
                marking, bad = self._judge_inputs(reader)
                if bad and bad.difference.path[0] == name:
                    marking = marking._replace(call=reader, openings=marking.openings + 1)
                    return self._remembered(reader, marking, bad)
        return self._remembered(call, reply, part)

    def _from_list(self, callees: Sequence[int]) -> Reply | None:
        comparison = self._comparison
        for call in callees:
            if (match := comparison.match(call)) is None or comparison.bad_inputs(call, match):
                continue
            in_view = [it for it in comparison.bad_outputs(call, match) if not it.openings]
            if in_view and comparison.reads_differently(call, match):
                return Reply(Judgement.WRONG, call, because=in_view[0].description)
        if callees and all(self._judge(it)[0].verdict is Judgement.RIGHT for it in callees):
            return Reply(Judgement.CALLEES_RIGHT)
        return None

    def _judge_inputs(self, call: int) -> tuple[Reply, Part | None]:
        if (match := self._comparison.match(call)) is None:
            return Reply(Judgement.UNSURE, because="no match at the fix"), None
        if not (parts := self._comparison.bad_inputs(call, match)):
            return Reply(Judgement.INPUTS_GOOD), None
        if (call, parts[0].path) in self._marked:
            return Reply(Judgement.UNSURE, because="its bad input is marked already"), None
        return _marking(parts[0]), parts[0]

    def _judge(self, call: int, *, is_origin: bool = False) -> tuple[Reply, Part | None]:
        match = self._comparison.match(call)
        if match is None:
            return self._plain.judge(call), None
        reply, part = self._judge_inputs(call)
        if reply.verdict is not Judgement.INPUTS_GOOD:
            return reply, part
        if not (parts := self._comparison.bad_outputs(call, match)):
            # It may have done more than it shows, such as printing the value that was marked.
            if any(self._comparison.tree.contains(call, it) for it, _ in self._marked):
                return Reply(Judgement.UNSURE, because="a part was marked bad inside it"), None
            return Reply(Judgement.RIGHT), None
        part, own = parts[0], parts[0].difference.own
        is_whole = part.difference.path in (("returned",), ("raised",))
        is_followed = is_origin and is_whole and own and own.key in self._marked_values
        if not part.path or is_followed or (call, part.path) in self._marked:
            return Reply(Judgement.WRONG, None, "", part.openings, part.description), None
        return _marking(part), part

    def _remembered(self, call: int, reply: Reply, part: Part | None) -> Reply:
        if part:
            self._marked.add((call, part.path))
            self._marked_values |= {it.key for it in [part.difference.own] if it}
        return reply


def _marking(part: Part) -> Reply:
    return Reply(Judgement.BAD, None, part.path, part.openings, part.description)
