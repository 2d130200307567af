"""Where a failing run first departs from a passing one, and how that leads to the failure.

The two runs differ only by some changed definitions. The first call with equal inputs and a
different output starts the chain. From there it goes to a later call that was given the differing
value, or else up to the caller.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, takewhile
from operator import eq

from core.debugging.compare_runs import Alignment, ComparableCall, Difference, Node
from core.debugging.leads import reaches_failure
from core.debugging.parts import TEXTS
from core.rdfs.model import FUNCTIONS, Vertex, bare_name
from core.recording.after_call import is_within
from core.recording.call_text import call_name
from core.recording.call_tree import tree_of
from core.recording.failure import failure_of
from core.recording.values import ValueKind
from core.text import clipped, counted

MOST_EFFECTS = 3
_MOST_STARTS = 12  # that are followed, in search of one that leads to the failure
_WIDTH = 48  # characters of a value
_CONTEXT = 12  # characters of a long text, before the first that differs
_LONGEST_PATH = 60
_MISSING = "missing"
_PLAIN_VALUE = re.compile(r"-?\d[\d.e+-]*|None|True|False")
_PAST = {"return": "returned", "raise": "raised", "yield": "yielded", "leave": "left"}
_COUNTED = (ValueKind.LIST, ValueKind.TUPLE, ValueKind.SET, ValueKind.MAP)


@dataclass(frozen=True)
class Effect:
    """What a call did otherwise than in the passing run."""

    call: int
    vertex: Vertex
    name: str
    verb: str  # such as "return"
    rest: str  # such as "14, not 4"
    value: str  # for an edge, such as "returned = 14"
    is_observed: bool  # the recordings show that it came of the effect before, or of the changes
    given: str = ""  # for an edge: the input through which the changes reached it, if any

    @property
    def clause(self) -> str:
        return f"`{self.name}` {_PAST.get(self.verb, self.verb)} {self.rest}"


@dataclass(frozen=True)
class Divergence:
    effects: tuple[Effect, ...] = ()
    reaches_failure: bool = False  # the recordings show that the failure came of the last

    @property
    def sentence(self) -> str:
        """It follows one about the changes. "So" is said only of what was observed."""
        if not self.effects:
            return ""
        first, *later = self.effects
        said = f"It made `{first.name}` {first.verb} {first.rest}"
        if not later:
            return f"{said}."
        is_shown = all(it.is_observed for it in later)
        return f"{said}{', so' if is_shown else '. Later'} {later[-1].clause}."


def find_divergence(alignment: Alignment, changed: Collection[Vertex]) -> Divergence:
    """The alignment is of the failing run with the one in which those changes were undone."""
    return _Search(alignment, changed).divergence()


@dataclass(frozen=True)
class _Hop:
    call: int
    is_observed: bool  # that its difference came of the hop before
    used: tuple[Difference, ...] = ()  # those of the hop before that it was given, or handed on


@dataclass(frozen=True)
class _Path:
    hops: list[_Hop]
    is_complete: bool  # the runs differ all the way to the test or the script
    reaches_failure: bool = False

    @property
    def is_observed(self) -> bool:
        return self.reaches_failure and all(it.is_observed for it in self.hops)


class _Search:
    def __init__(self, alignment: Alignment, changed: Collection[Vertex]) -> None:
        self._alignment, self._run = alignment, alignment.own.run
        self._tree, self._failure = tree_of(self._run), failure_of(self._run)
        self._changed = {it.id for it in changed}
        self._variables = {bare_name(it.id) for it in changed if it.type not in FUNCTIONS}
        self._inputs = cache(alignment.differing_inputs)
        self._outputs = cache(self._differing_outputs)

    def _differing_outputs(self, call: int) -> list[Difference]:
        """A generator that was closed early has no result, which is its consumer's doing."""
        found = self._alignment.differing_outputs(call)
        return [it for it in found if it.path != ("returned",) or (it.own and it.other)]

    def divergence(self) -> Divergence:
        tree = self._tree
        as_ended = sorted(range(len(tree)), key=lambda at: (tree.ends[at], -at))
        calls = [at for at in as_ended if tree.code_of[at] >= 0]
        path = self._from_changed_code([at for at in calls if self._is_touched(at)])
        if path is None or not path.is_complete:
            path = self._from_elsewhere(calls, path) or path
        return self._told(path) if path else Divergence()

    def _from_changed_code(self, calls: list[int]) -> _Path | None:
        """A call with equal inputs is the best start, then a changed one, then its callee."""
        best = None
        for is_start in (self._has_equal_inputs, self._is_changed, self._has_changed_arguments):
            for start in islice(
                (it for it in calls if self._outputs(it) and is_start(it)), _MOST_STARTS
            ):
                best = max(filter(None, [best, self._follow(_Hop(start, True))]), key=_worth)
                if best.is_observed:
                    break
            if best and best.is_complete:
                break
        return best

    def _from_elsewhere(self, calls: list[int], lost: _Path | None) -> _Path | None:
        """For a difference that went a way which no recording shows, such as through a file.

        One that does not reach the failure may be noise, such as the time.
        """
        starts = (it for it in calls if self._outputs(it) and not self._inputs(it))
        for start in islice(starts, _MOST_STARTS):
            if (path := self._follow(_Hop(start, False))).reaches_failure:
                ends, first = self._tree.ends, lost.hops[:1] if lost else []
                earlier = [it for it in first if ends[it.call] <= ends[start]]
                return replace(path, hops=[*earlier, *path.hops])
        return None

    def _is_changed(self, call: int | None) -> bool:
        return call is not None and self._vertex_id(call) in self._changed

    def _vertex_id(self, call: int) -> str | None:
        return self._run.functions[self._run.calls[call].function].vertex

    def _is_touched(self, call: int) -> bool:
        """Whether changed code is its own, its caller's, a dropped callee's, or named by it."""
        it, functions = self._run.calls[call], self._run.functions
        return (
            self._is_changed(it.parent)
            or any(functions[at].vertex in self._changed for at in (it.function, *it.left_out))
            or not self._variables.isdisjoint([*functions[it.function].names, *it.globals])
        )

    def _has_equal_inputs(self, call: int) -> bool:
        """But for the changed variables themselves."""
        return all(map(self._is_changed_variable, self._inputs(call)))

    def _is_changed_variable(self, it: Difference) -> bool:
        return any(step.lstrip(".") in self._variables for step in it.path)

    def _has_changed_arguments(self, call: int) -> bool:
        caller = self._run.calls[call].parent
        return caller is not None and self._is_changed(caller) and not self._inputs(caller)

    def _given_by_changes(self, call: int) -> list[Difference]:
        inputs = self._inputs(call)
        variables = list(filter(self._is_changed_variable, inputs))
        return variables or (inputs if self._has_changed_arguments(call) else [])

    def _follow(self, start: _Hop) -> _Path:
        hops, at = [start], start.call
        while True:
            caller = self._run.calls[at].parent
            if user := self._user_after(at, hops[-1].call):
                hops.append(user)
                at = user.call
            elif caller is None:
                return _Path(hops, False)
            elif self._is_failing_test(caller):
                return _Path(hops, True, self._is_failure_of(hops, caller))
            elif self._tree.code_of[caller] < 0 and not self._outputs(caller):
                at = caller  # a fixture or a helper, which may have left the value anywhere
            elif not self._outputs(caller):
                return _Path(hops, False)
            else:
                used = self._carried(hops[-1].call, self._outputs(caller))
                is_observed = bool(used) or self._has_no_other_source(caller, hops)
                hops.append(_Hop(caller, is_observed, used))
                at = caller

    def _is_failing_test(self, call: int) -> bool:
        """Or the script, or a helper of theirs in which the failure came."""
        failure = self._failure
        is_above = failure is not None and self._tree.contains(call, failure.call)
        return is_above and self._tree.code_of[call] < 0

    def _user_after(self, call: int, source: int) -> _Hop | None:
        """The next call from the same caller that was given a value of `source`, and differs."""
        tree, caller = self._tree, self._run.calls[call].parent
        at, end = int(tree.ends[call]), len(tree) if caller is None else int(tree.ends[caller])
        while at < end:
            if tree.code_of[at] < 0:  # a test after its fixture, whose callees are looked at
                at += 1
            elif self._outputs(at) and (used := self._carried(source, self._inputs(at))):
                return _Hop(at, True, used)
            else:
                at = int(tree.ends[at])
        return None

    def _carried(self, source: int, found: Sequence[Difference]) -> tuple[Difference, ...]:
        """The differing outputs of `source` that are among those differences, or in them."""
        keys, texts = {it.keys for it in found}, list(filter(None, map(_texts_of, found)))
        return tuple(
            it
            for it in self._outputs(source)
            if it.keys in keys or any(_is_piece_of(it, *whole) for whole in texts)
        )

    def _has_no_other_source(self, caller: int, hops: Sequence[_Hop]) -> bool:
        """Whether nothing but the chain can have made the caller go another way."""
        tree, on_chain = self._tree, {it.call for it in hops}
        if self._inputs(caller) or self._is_changed(caller):
            return False
        first = min(at for at in on_chain if tree.contains(caller, at))
        return not any(
            self._outputs(it) and (it < first or not self._inputs(it))
            for it in tree.callees(caller)
            if not any(tree.contains(it, at) for at in on_chain)
        )

    def _is_failure_of(self, hops: Sequence[_Hop], test: int) -> bool:
        last = hops[-1].call
        if reaches_failure(self._tree, last):
            return True
        return self._tree.contains(test, last) and self._has_no_other_source(test, hops)

    def _told(self, path: _Path) -> Divergence:
        """The start, and a few of the calls that made something else of its difference."""
        hops = path.hops if path.is_complete else path.hops[:1]
        kept, seen = [0], {self._vertex_id(hops[0].call), *self._changed}
        for at, hop in list(enumerate(hops))[:0:-1]:
            is_new = not self._hands_on(hops[at - 1].call, hop.call) and not self._only_stores(hop)
            if (
                is_new
                and self._tree.code_of[hop.call] >= 0
                and self._vertex_id(hop.call) not in seen
            ):
                seen.add(self._vertex_id(hop.call))
                kept.insert(1, at)
        kept[MOST_EFFECTS - 1 : -1] = []
        effects = []
        for before, at in zip([-1, *kept], kept, strict=False):
            is_observed = all(it.is_observed for it in hops[before + 1 : at + 1])
            leading_on = hops[at + 1].used if at + 1 < len(hops) else ()
            effects.append(self._effect(hops[at].call, leading_on, is_observed))
        if given := self._given_by_changes(hops[0].call):
            inputs = [it.inputs | it.globals for it in self._pair(hops[0].call)]
            root = given[0].path[0]
            contrast = self._contrast(given[0], inputs[0][root], inputs[1][root])
            effects[0] = replace(effects[0], given=contrast.label)
        is_shown = all(it.is_observed for it in hops[kept[-1] + 1 :])
        return Divergence(tuple(effects), path.reaches_failure and is_shown)

    def _hands_on(self, source: int, call: int) -> bool:
        errors = [[it.recorded.raised for it in self._pair(at)] for at in (source, call)]
        if any(errors[0]) and errors[0] == errors[1]:
            return True
        return {it.keys for it in self._outputs(call)} <= {it.keys for it in self._outputs(source)}

    def _only_stores(self, hop: _Hop) -> bool:
        call = self._run.calls[hop.call]
        return self._run.functions[call.function].name.endswith("__init__") and not call.raised

    def _pair(self, call: int) -> tuple[ComparableCall, ComparableCall]:
        other = self._alignment.counterpart(call)
        assert other is not None
        return self._alignment.own[call], self._alignment.other[other]

    def _effect(self, call: int, leading_on: Sequence[Difference], is_observed: bool) -> Effect:
        vertex = self._run.vertex_of(call)
        assert vertex is not None
        verb, rest, value = self._outcome(call, leading_on or self._outputs(call))
        return Effect(call, vertex, call_name(self._run, call), verb, rest, value, is_observed)

    def _outcome(self, call: int, found: Sequence[Difference]) -> tuple[str, str, str]:
        """A verb, the rest of the clause, and a label for an edge."""
        own, other = self._pair(call)
        if own.recorded.raised != other.recorded.raised:
            raised, had = (clipped(it.recorded.raised or "", 2 * _WIDTH) for it in (own, other))
            if raised:
                instead = f", not {_quoted(had)}" if had else ""
                return "raise", f"{_quoted(raised)}{instead}", raised.partition(":")[0]
            result = clipped(own.recorded.returned or "None", _WIDTH)
            return "return", f"{_quoted(result)} instead of raising {_quoted(had)}", result
        it = min(found, key=_obscurity)
        root = it.path[0]
        said = self._contrast(it, own.outcome_at(root)[0], other.outcome_at(root)[0])
        if root == "returned" or root.startswith("yielded"):
            part = clipped(said.path.removeprefix(root), _LONGEST_PATH)
            whose = f"a value whose `{part}` is " if part else ""
            verb = "return" if root == "returned" else "yield"
            return verb, f"{whose}{said.words}", said.label
        path = clipped(said.path, _LONGEST_PATH)
        if said.words.startswith(_MISSING):
            return "leave", f"`{path}` {said.words}", said.label
        if any(is_within(said.path, x) or is_within(x, said.path) for x in own.outputs):
            return "set", f"`{path}` to {said.words}", said.label
        return "leave", f"`{path}` as {said.words}", said.label

    def _contrast(self, it: Difference, own: Node | None, other: Node | None) -> "_Contrast":
        """Of the outermost value on the way to the difference that can be told in a few words."""
        for depth in range(1, len(it.path) + 1):
            shown = self._alignment.previewed(Difference(it.path[:depth], own, other), _WIDTH)
            if own is None:
                return _Contrast(
                    shown.path, f"{_MISSING}, where it was {_quoted(shown.other)}", _MISSING
                )
            if other is None:
                return _Contrast(
                    shown.path, f"{_quoted(shown.own)}, where there was none", shown.own or ""
                )
            texts = (shown.own or "", shown.other or "")
            if texts[0] != texts[1] and "…" not in "".join(texts):
                break
            if own.value.kind is other.value.kind:
                sizes = (own.value.length, other.value.length)
                if own.value.kind in TEXTS and own.head != other.head:
                    return _Contrast.of_texts(shown.path, own, other)
                if own.value.kind in _COUNTED and None not in sizes and sizes[0] != sizes[1]:
                    size = counted(sizes[0] or 0, "item")
                    kind = "dict" if own.value.kind is ValueKind.MAP else own.value.kind
                    return _Contrast(shown.path, f"a {kind} of {size}, not {sizes[1]:,}", size)
            if own.value.kind is ValueKind.SET or depth == len(it.path):
                break
            own, other = own.parts.get(it.path[depth]), other.parts.get(it.path[depth])
        if shown.own == shown.other:
            return _Contrast(shown.path, "something else", shown.own or "")
        words = f"{_quoted(shown.own)}, not {_quoted(shown.other)}"
        return _Contrast(shown.path, words, shown.own or "")


@dataclass(frozen=True)
class _Contrast:
    path: str
    words: str  # such as "14, not 4"
    own: str

    @classmethod
    def of_texts(cls, path: str, own: Node, other: Node) -> "_Contrast":
        """From just before the first character that differs."""
        same = sum(1 for _ in takewhile(bool, map(eq, own.head, other.head)))
        start = max(same - _CONTEXT, 0)
        end = start + _WIDTH - _CONTEXT

        def piece(it: Node) -> str:
            text, is_cut = it.head[start:end], it.head[end:] or it.value.missing
            written = f"b{text!a}" if it.value.kind is ValueKind.BYTES else repr(text)
            return f"{'…' if start else ''}{written}{'…' if is_cut else ''}"

        a, b = piece(own), piece(other)
        return cls(path, f"{_quoted(a)}, not {_quoted(b)}", a)

    @property
    def label(self) -> str:
        return f"{clipped(self.path, _LONGEST_PATH)} = {self.own}"


def _texts_of(it: Difference) -> tuple[str, str] | None:
    if it.own and it.other and it.own.value.kind is it.other.value.kind is ValueKind.TEXT:
        return it.own.head, it.other.head
    return None


def _is_piece_of(it: Difference, own: str, other: str) -> bool:
    """Whether the two texts differ by the piece: one becomes the other when it is exchanged."""
    if (pieces := _texts_of(it)) is None or not pieces[0]:
        return False
    return pieces[0] in own and other in (own.replace(*pieces), own.replace(*pieces, 1))


def _obscurity(it: Difference) -> tuple[bool, bool, bool, int]:
    """The plainest to read is a result, that both runs have, at a short path."""
    length = len("".join(it.path))
    return length > _LONGEST_PATH, not (it.own and it.other), it.path[0] != "returned", length


def _worth(path: _Path) -> tuple[bool, bool, bool]:
    return path.is_observed, path.reaches_failure, path.is_complete


def _quoted(value: str | None) -> str:
    value = value or ""
    return value if _PLAIN_VALUE.fullmatch(value) or "`" in value else f"`{value}`"
