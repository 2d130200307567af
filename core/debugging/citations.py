"""Checks what a model or an outside agent says of a recording: a value, or a link between two.

There are three outcomes: the recording shows it, contradicts it, or cannot settle it. The
sentences are for the reasoner, and say first what really happened.
"""

import ast
import re
import warnings
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from core.cig.graph import Citation
from core.debugging.origins import Origin, OriginKind, history_of, is_input, origin_of, piece_path
from core.debugging.parts import (
    AFTER_SUFFIX,
    BEFORE_SUFFIX,
    as_output,
    find_part,
    may_be_same,
    name_in,
    piece_text,
    split_suffix,
)
from core.debugging.timeline import MISSING, Part, Timeline, timeline_of
from core.errors import UserError
from core.recording.after_call import is_within
from core.recording.call_text import call_name
from core.recording.call_tree import CallTree
from core.recording.call_view import ROW_WIDTH
from core.recording.failure import failure_of
from core.recording.previews import preview, preview_error
from core.recording.salience import Salience
from core.recording.values import NotKeptError, ValueKind
from core.text import clipped

_SHOWN, _COMPARED = 100, 20_000  # characters of a value
_MOST_DIFFERENCES = 4
_MOST_OCCURRENCES = 8  # of the cause's value, whose origins are looked up
_MOST_VISITED = 20_000  # parts, in the search for those
_SHORTEST_PIECE = 3  # characters
_ELLIPSIS = re.compile(r"…(?: [0-9,]+ more)?|\.\.\.")
_PIECE = re.compile(r"(?:…|\.\.\.)([^…]+?)(?:…|\.\.\.)", re.DOTALL)
_ABSENT = ("missing", "removed")


@dataclass(frozen=True)
class LinkCheck:
    value: str = ""  # that links the two, if the recording shows the link
    reason: str = ""  # why it does not
    is_contradicted: bool = False


def check_citation(
    tree: CallTree, run: str, call: int, path: str, claimed: str, code: Collection[str]
) -> tuple[Citation | None, str]:
    """The citation, or else why the recording cannot settle it. Raises if it is false.

    `claimed` is what the value reads as, or empty. `code` is what the sub-issue maps.
    """
    if not 0 <= call < len(tree):
        raise UserError(f"The run has calls 0 to {len(tree) - 1}, not {call}.")
    vertex, timeline = _mapped_vertex(tree, call, code), timeline_of(tree)
    try:
        part = _output(timeline, call, path)
    except UserError as error:
        if _is_not_kept(error):
            return None, str(error)
        raise
    if piece := _claimed_piece(timeline, part, claimed):
        path = piece_path(tree.run, call, as_output(tree.run.calls[call], path), piece)
        part = find_part(timeline, call, path)
    shown = part_text(timeline, part, _SHOWN)
    if claimed and not _reads_as(timeline, part, claimed):
        said = f"{part.path} of {numbered_name(tree, call)} is {shown}"
        is_cut = part.value != MISSING and not timeline.table.is_whole(part.value)
        if is_cut and not part.piece and part.path != "raised":
            return None, f"{said}, and was kept only in part. Cite a smaller part."
        raise UserError(f"{said}, not {clipped(claimed, 60)}.{_advice(timeline, part, claimed)}")
    suffix = BEFORE_SUFFIX if BEFORE_SUFFIX in path else ""
    return Citation(
        run, call, as_output(tree.run.calls[call], part.path + suffix), shown, vertex
    ), ""


def _output(timeline: Timeline, call: int, path: str) -> Part:
    return find_part(timeline, call, as_output(timeline.run.calls[call], path))


def with_input(tree: CallTree, citation: Citation, path: str) -> tuple[Citation, str]:
    """Adds the bad input from which the call made the cited part, or says why it cannot."""
    timeline, before = timeline_of(tree), split_suffix(path)[0] + BEFORE_SUFFIX
    try:
        part = find_part(timeline, citation.call, before)
    except UserError as error:
        if _is_not_kept(error):
            return citation, str(error)
        raise UserError(f"{clipped(path, 60)} is no input of that call. {error}") from error
    was_changed = not is_input(tree.run, citation.call, part.path)
    return replace(citation, input=part.path + (BEFORE_SUFFIX if was_changed else "")), ""


def _is_not_kept(error: UserError) -> bool:
    return isinstance(error, NotKeptError) or isinstance(error.__cause__, NotKeptError)


def check_link(tree: CallTree, cause: Citation, effect: Citation | None) -> LinkCheck:
    """Without an effect, the link is to the issue, and so to the run's failure."""
    checker = _LinkChecker(timeline_of(tree), cause)
    # An imported exploration may cite anything.
    paths = [(it.call, path) for it in (cause, effect) if it for path in _cited_paths(it)]
    if not all(checker.has(*it) for it in paths):
        return LinkCheck(reason="It cites a part that the recording does not have.")
    if effect is None:
        return checker.check_failure()
    checks = [checker.check(effect.call, [path]) for path in _cited_paths(effect)]
    # The cause may be a callee that spoiled the output. Any other is held to the cited input.
    is_callee = tree.contains(effect.call, cause.call)
    return next((it for it in checks if it.value), checks[-1 if is_callee else 0])


def _cited_paths(citation: Citation) -> list[str]:
    return [citation.input, citation.path] if citation.input else [citation.path]


def _overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def numbered_name(tree: CallTree, call: int) -> str:
    return f"call {call} ({call_name(tree.run, call)})"


def _mapped_vertex(tree: CallTree, call: int, code: Collection[str]) -> str:
    run = tree.run
    if (vertex := run.vertex_of(call)) and vertex.id in code:
        return vertex.id
    own = (at for at, it in enumerate(run.calls) if run.functions[it.function].vertex in code)
    numbers = [str(at) for at in islice(own, 6)]
    numbers[5:] = ["…"] if numbers[5:] else []
    has = f"Its code has the calls {', '.join(numbers)}." if numbers else "Its code has no call."
    of = vertex.id if vertex else call_name(run, call)
    raise UserError(f"Call {call} is of {of}, which the sub-issue does not map. {has}")


def part_text(timeline: Timeline, part: Part, width: int) -> str:
    table = timeline.table
    if part.value == MISSING:
        return "missing"
    if part.piece:
        piece = piece_text(table[part.value], part.piece)
        return repr(piece if len(piece) <= width else f"{piece[:width]}…")
    if part.path == "raised":
        return preview_error(table, part.value, width)
    return preview(table, part.value, width)


def _own_text(timeline: Timeline, part: Part) -> str | None:
    """Of a text or a piece of one, without quotes."""
    if part.value == MISSING or (it := timeline.table[part.value]).kind is not ValueKind.TEXT:
        return None
    if part.piece:
        return piece_text(it, part.piece)
    return f"{it.text[: it.gap]}…{it.text[it.gap :]}" if it.missing else it.text


def _unquoted(claimed: str) -> str:
    with warnings.catch_warnings(action="ignore"):  # of an escape that Python does not know
        try:
            text = ast.literal_eval(claimed) if claimed[:1] in "'\"" else claimed
        except (SyntaxError, ValueError, MemoryError, RecursionError):
            return claimed
    return text if isinstance(text, str) else claimed


def _claimed_piece(timeline: Timeline, part: Part, claimed: str) -> str:
    """`…<b>…` cites that piece of a text, since a model cannot count characters."""
    text, found = _own_text(timeline, part), _PIECE.fullmatch(_unquoted(claimed))
    if text is None or found is None or part.piece or text == found[0]:
        return ""
    return next((it for it in (found[1], _unquoted(found[1])) if it in text), "")


def _reads_as(timeline: Timeline, part: Part, claimed: str) -> bool:
    """As any tool shows it, or with `…` for what is left out. Spaces count only in a text."""
    if part.value == MISSING:
        return claimed.strip() in _ABSENT
    if (text := _own_text(timeline, part)) is not None:
        written = (claimed, _unquoted(claimed))
        if any(_fits(it, text) for it in written):
            return True
    whole = part_text(timeline, part, _COMPARED)
    if part.path == "raised" and claimed.strip() == whole.partition(":")[0]:
        return True
    if _fits(_normalized(claimed), _normalized(whole)):
        return True
    # What a preview shows of a large value, and in which order, depends on its room.
    names = Salience(timeline.run, timeline.run.calls[timeline.call_at[part.moment]]).names
    previews = (
        preview(timeline.table, part.value, room, used)
        for room in range(ROW_WIDTH, 0, -1)
        for used in (names, frozenset[str]())
    )
    if not part.piece and claimed.strip() in previews:
        return True
    it = timeline.table[part.value]
    fields = re.fullmatch(rf"{re.escape(it.text)}\((.*)\)", claimed.strip(), re.DOTALL)
    if it.kind is not ValueKind.OBJECT or fields is None:
        return False
    each = (_normalized(field) for field in re.split(r",\s*(?=\w+=|…)", fields[1]))
    rest = _normalized(whole)
    return all(any(_fits(f"…{a}{it}{b}…", rest) for a in "(," for b in ",)") for it in each)


def _normalized(text: str) -> str:
    """With one kind of quote, and no spaces but those inside texts."""
    pieces = re.split(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""", text)
    return "".join(
        repr(_unquoted(it)) if at % 2 else "".join(it.split()) for at, it in enumerate(pieces)
    )


def _fits(pattern: str, text: str) -> bool:
    first, *others = _ELLIPSIS.split(pattern)
    if not others:
        return pattern == text
    at = len(first)
    for piece in others[:-1]:
        if (found := text.find(piece, at)) < 0:
            return False
        at = found + len(piece)
    return text.startswith(first) and text[at:].endswith(others[-1])


def _advice(timeline: Timeline, part: Part, claimed: str) -> str:
    if (text := _own_text(timeline, part)) is not None:
        return " For a piece of a text, write …piece…." if _unquoted(claimed) in text else ""
    call = timeline.call_at[part.moment]
    if not timeline.is_start(part.moment) and part.root in timeline.roots[timeline.starts[call]]:
        return f" That is after the call: {part.path}{BEFORE_SUFFIX} is as it came in."
    return ""


@dataclass(frozen=True)
class _LinkChecker:
    """`user` is the call that had the value: the effect's, or the one in which the run failed."""

    timeline: Timeline
    cause: Citation

    @property
    def _tree(self) -> CallTree:
        return self.timeline.tree

    @property
    def _cited(self) -> Part:
        return find_part(self.timeline, self.cause.call, self.cause.path)

    def check_failure(self) -> LinkCheck:
        tree, cause = self._tree, self.cause.call
        if (failure := failure_of(tree.run)) is None:
            return LinkCheck(reason="The run did not fail, so it has no value to explain.")
        calls = tree.run.calls
        if failure.actual:
            differing = (it.path for it in failure.differences[:_MOST_DIFFERENCES])
            kept = (it for it in differing if self.has(failure.call, it))
            paths = [*dict.fromkeys([*kept, failure.actual])]
        elif calls[failure.call].error is not None and not failure.source:
            if tree.contains(cause, failure.call) and calls[cause].error is not None:
                if not is_within(self.cause.path, "raised"):
                    return self._miscited("raised")
                error = find_part(self.timeline, cause, "raised")
                return LinkCheck(f"raised {part_text(self.timeline, error, _SHOWN // 2)}")
            paths = ["raised"]
        else:
            return LinkCheck(reason="The recording does not have the value that the test rejected.")
        check = self.check(failure.call, paths)
        if check.is_contradicted and not tree.contains(self._root(failure.call), cause):
            return LinkCheck(reason=f"{check.reason} It may explain another failure of the run.")
        return check

    def check(self, user: int, paths: list[str]) -> LinkCheck:
        """Of several paths, the last is the whole that the others are parts of."""
        if self.cause.call == user:
            return LinkCheck(reason=f"Both ends are about {numbered_name(self._tree, user)}.")
        origins = {path: origin_of(self._tree, user, path) for path in paths}
        parts = [find_part(self.timeline, user, path) for path in paths[:-1] or paths]
        candidates = [*paths, *self._occurrences(self._cited, parts)]
        made = [it for path in candidates for it in self._made_by_cause(user, path)]
        # A callee's words for the value would name variables that neither end has.
        made.sort(key=lambda it: it.call != self.cause.call)
        if origin := next(filter(self._is_cited, made), None):
            return LinkCheck(origin.value)
        if made:
            return self._miscited(made[0].value)
        checks = [self._why_not(user, *it) for it in origins.items()]
        is_contradicted = all(it.is_contradicted for it in checks)
        return next(it for it in checks if it.is_contradicted == is_contradicted)

    def _made_by_cause(self, user: int, path: str) -> Iterator[Origin]:
        """A value that left the cause's call is its doing, whichever of its callees made it."""
        tree, cause = self._tree, self.cause.call
        for it in self._makers(user, path):
            if it.call is None or it.is_guess:
                continue
            if it.call == cause or (
                tree.contains(cause, it.call) and not tree.contains(cause, user)
            ):
                yield it

    def _makers(self, call: int, path: str) -> list[Origin]:
        return [origin_of(self._tree, call, path), *self._lasting_changes(call, path)]

    def _is_cited(self, origin: Origin) -> bool:
        """Whether the cause's cited part is an output that holds the value which was made there."""
        cause, cited = self.cause, self._cited
        assert origin.call is not None
        if self.timeline.is_start(cited.moment) or not self.has(origin.call, origin.path):
            return False
        if origin.call == cause.call and _overlap(origin.path, cited.path):
            return True
        # A callee has other names for it, and an equal value may be there by chance.
        value = _output(self.timeline, origin.call, origin.path)
        return any(
            it.call == origin.call and it.path and _overlap(it.path, origin.path)
            for path in (cause.path, *self._occurrences(value, [cited]))
            for it in self._makers(cause.call, path)
        )

    def _miscited(self, value: str) -> LinkCheck:
        return LinkCheck(
            reason=f"What links them ({value}) is not in {self.cause.path}, which the cause "
            "cites. Give the output that holds it as the path, and a bad input as the input."
        )

    def _lasting_changes(self, user: int, path: str) -> Iterator[Origin]:
        """Those of its history that no later one overwrote, the newest first."""
        timeline, overwritten = self.timeline, set[tuple[int, str]]()
        part, history = find_part(timeline, user, path), history_of(self._tree, user, path)
        if part.value == MISSING or not timeline.table[part.value].identity:
            yield from history[-1:]
            return
        for it in reversed(history):
            if it.call is None or not it.path or not self.has(it.call, it.path):
                yield it
                continue
            changed = _output(timeline, it.call, it.path)
            holders = (timeline.table[at].identity for at in changed.places[:-1])
            slots = [slot for slot in zip(holders, changed.labels, strict=True) if slot[0]]
            if overwritten.isdisjoint(slots):
                yield it
            overwritten.update(slots[-1:])

    def _reads_the_cause(self, call: int) -> bool:
        """Whether the call was given the cause's cited value, and its code names it."""
        timeline, run = self.timeline, self._tree.run
        start, names = timeline.starts[call], Salience(run, run.calls[call]).names
        inputs = [Part(start, name, (), (at,)) for name, at in timeline.roots[start].items()]
        for path in self._occurrences(self._cited, inputs, names):
            for origin in self._made_by_cause(call, path):
                part = find_part(timeline, call, path)
                # What was changed inside an object counts only if the call reads that field.
                is_inside = origin.kind is OriginKind.CHANGED and timeline.table[part.value].parts
                fields = re.findall(r"\.\w+", origin.path)[-1:] if is_inside else []
                if all(name_in(it) in names for it in fields):
                    return True
        return False

    def _occurrences(
        self, sought: Part, parts: list[Part], names: Collection[str] | None = None
    ) -> list[str]:
        """Where those parts hold that value, through fields with those names."""
        timeline, table = self.timeline, self.timeline.table
        if sought.value == MISSING:
            return []
        text = _own_text(timeline, sought) or ""
        waiting = deque(it for it in parts if it.value != MISSING and not it.piece)
        found: list[str] = []
        for _ in range(_MOST_VISITED):
            if not waiting or len(found) == _MOST_OCCURRENCES:
                break
            part = waiting.popleft()
            it, suffix = (
                table[part.value],
                BEFORE_SUFFIX if timeline.is_start(part.moment) else AFTER_SUFFIX,
            )
            if not sought.piece and may_be_same(table, part.value, sought.value):
                found.append(part.path + suffix)
            elif it.kind is ValueKind.TEXT and len(text) >= _SHORTEST_PIECE and text in it.text:
                call = timeline.call_at[part.moment]
                found.append(piece_path(timeline.run, call, part.path + suffix, text))
            elif len(waiting) < _MOST_VISITED:
                waiting += (
                    part.inner(label, place)
                    for label, place in it.labelled_parts.items()
                    if names is None or not label.startswith(".") or name_in(label) in names
                )
        return found

    def _why_not(self, user: int, path: str, origin: Origin) -> LinkCheck:
        tree, cause, maker = self._tree, self.cause.call, origin.call
        name, part = numbered_name(tree, cause), f"{path} of {numbered_name(tree, user)}"
        if self._came_later(user, path):
            fact = f"{part} was there before {name} began."
            how = "" if maker is None or origin.is_guess else f" {self._sentence(origin)}."
            return LinkCheck(reason=fact + how, is_contradicted=True)
        if maker is None:
            return LinkCheck(reason=f"The origin of {part} is not known. {origin.remark}")
        if origin.is_guess:
            guess = f"It is only a guess that {self._sentence(origin)}."
            return LinkCheck(reason=f"{guess} {origin.remark}")
        fact = f"As for {path} of call {user}: {self._sentence(origin)}"
        if maker == user or tree.run.calls[cause].parent == maker:
            return LinkCheck(
                reason=f"{path} of call {user} was worked out by {numbered_name(tree, maker)} in "
                f"its own code, and the recording does not show whether {name} had a part in that. "
                "If it spoiled an input, have the effect cite that input."
            )
        if any(it.call == cause for it in history_of(tree, user, path)):
            return LinkCheck(reason=f"{fact}, after {name} had set it.")
        if cause in origin.through or origin_of(tree, cause, self.cause.path).call == maker:
            return LinkCheck(reason=f"{fact}, and {name} did not change it.")
        is_related = tree.contains(maker, cause) or tree.contains(cause, maker)
        if is_related or self._reads_the_cause(maker):
            return LinkCheck(reason=f"{fact}, so {name} is at most a step further back.")
        advice = "Cite the call that made it, or cite nothing to keep the link as an estimate."
        return LinkCheck(reason=f"{fact}, and not {name}. {advice}", is_contradicted=True)

    def _came_later(self, user: int, path: str) -> bool:
        """The order of the calls is not that of time for generators and folded repeats."""
        timeline, tree, cause = self.timeline, self._tree, self.cause.call
        around = (user, *tree.callers(user), cause, *tree.callers(cause))
        if any(tree.run.calls[at].yielded or tree.run.calls[at].repeats > 1 for at in around):
            return False
        return timeline.starts[cause] > find_part(timeline, user, path).moment

    def _sentence(self, origin: Origin) -> str:
        assert origin.call is not None
        return f"{numbered_name(self._tree, origin.call)} {origin.action}"

    def _root(self, call: int) -> int:
        return [call, *self._tree.callers(call)][-1]

    def has(self, call: int, path: str) -> bool:
        if not 0 <= call < len(self._tree):
            return False
        try:
            find_part(self.timeline, call, path)
        except UserError:
            return False
        return True
