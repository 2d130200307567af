"""Follows a marked part of a value back to the deepest earlier call that made or last changed it.

Two steps take turns. The objects that hold the part tell when it got there (`value_changes`), and
the call that was running then got it from a callee, from its inputs, or from neither
(`value_sources`).
"""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from core.debugging.origin_words import OriginWords
from core.debugging.parts import (
    INDEX,
    TEXTS,
    find_part,
    is_same_error,
    may_be_same,
    name_in,
    piece_text,
    split_suffix,
    text_of,
    was_met,
    whole_offset,
)
from core.debugging.queries import added_join, builders_of, row_source, stored_parameters
from core.debugging.timeline import MISSING, Part, Timeline, outputs_of, timeline_of
from core.debugging.value_changes import (
    Appearance,
    is_closure,
    is_constructor,
    last_appearance,
    last_change_of_fields,
    writers,
)
from core.debugging.value_sources import (
    Source,
    Use,
    closure_makers,
    find_source,
    is_called_unnamed,
    is_common,
    is_in_stream,
    last_name,
    names_used,
    raised_earlier,
    reads_files,
    seen_elsewhere,
    setting_module,
    stream_with,
    texts_written,
    unread_source,
    written_beneath,
)
from core.errors import UserError
from core.recording.call_paths import LEFT, RIGHT, SQL
from core.recording.call_tree import CallTree, tree_of
from core.recording.deep_advice import deep_command, deep_offer, reached_limit
from core.recording.format import is_literal
from core.recording.match_functions import MODULE
from core.recording.run import Run
from core.recording.sql_clauses import clauses_of
from core.recording.values import Value, ValueKind
from core.text import clipped, listed

_MOST_OTHERS = 8
_LAST_NAME = re.compile(r"""(\w+)(?:['"]\])?$""")  # of `cart.total` or `row['total']`
_OUT_OF_ORDER = "A generator or a repeated call leaves the order of events open."


class OriginKind(StrEnum):
    MADE = "made"  # that call returned, yielded or raised it, and no callee of it did
    CHANGED = "changed"  # that call set, inserted or removed it
    COMPUTED = "computed"  # no call handed it over: that call's own code worked it out
    GIVEN = "given"  # the test or the script wrote it
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Origin:
    call: int | None  # None if it is unknown
    kind: OriginKind
    path: str  # where the value is among that call's outputs, if it is
    action: str  # such as "set size['w'] to 9", to follow the call's name in a sentence
    value: str  # such as "size['w'] = 9"
    is_guess: bool = False
    remark: str = ""  # why it is a guess or unknown, and the command that would record it
    others: tuple[int, ...] = ()  # further candidate calls, the best first
    through: tuple[int, ...] = ()  # the calls that only handed it on, from the mark backwards
    may_be_unseen: bool = False  # it may have come through a stream, or a value that cannot be read


def origin_of(tree: CallTree, call: int, path: str) -> Origin:
    timeline = _timeline(tree, call)
    part, trail = find_part(timeline, call, path), _Trail(timeline)
    return trail.follow_from_query(part) if tree.run.is_query(call) else trail.follow(part)


def is_input(run: Run, call: int, path: str) -> bool:
    """Whether the part is one that the call was given, and not one that it made or changed."""
    timeline = _timeline(tree_of(run), call)
    # What a query fetched was in the database before.
    return timeline.is_start(find_part(timeline, call, path).moment) or run.is_query(call)


def history_of(tree: CallTree, call: int, path: str) -> list[Origin]:
    """Each call that made or changed the part up to this call, the oldest first."""
    timeline = _timeline(tree, call)
    part, history = find_part(timeline, call, path), list[Origin]()
    is_container = part.value != MISSING and bool(timeline.table[part.value].identity)
    while (change := last_appearance(timeline, part)) and change.before:
        if change.before.moment >= part.moment:
            break
        history.append(_Trail(timeline).changed(change))
        earlier = _earlier_container(timeline, part, change) if is_container else None
        if earlier is None and change.before.value == MISSING:
            return _without_repeats(history[::-1])
        is_container, part = earlier is not None, earlier or change.before
    return _without_repeats([_Trail(timeline).follow(part), *reversed(history)])


def piece_path(run: Run, call: int, path: str, piece: str) -> str:
    """The path of the first place at which that text holds the piece."""
    timeline = _timeline(tree_of(run), call)
    part = text_of(timeline.table, find_part(timeline, call, path))
    if part.value == MISSING or (value := timeline.table[part.value]).kind not in TEXTS:
        raise UserError(f"{part.path} is not a text, so it has no pieces.")
    if not piece or (at := value.text.find(piece)) < 0:
        where = f"What was kept of {part.path}" if value.missing else part.path
        raise UserError(f"{where} does not hold {clipped(repr(piece), 100)}.")
    start = whole_offset(value, at)
    return part.with_piece((start, start + len(piece))).path + split_suffix(path)[1]


def _timeline(tree: CallTree, call: int) -> Timeline:
    if not tree.run.has_values:
        raise UserError("This run was recorded with no values, so none can be followed.")
    if not tree.run.values:
        raise UserError(
            "This recording holds only short texts. Record the run again to follow a value."
        )
    if not 0 <= call < len(tree):
        raise UserError(f"There is no call {call}. The calls are 0 to {len(tree) - 1}.")
    return timeline_of(tree)


def _earlier_container(timeline: Timeline, part: Part, change: Appearance) -> Part | None:
    """The same container as it was last seen before a change inside it."""
    assert change.before is not None
    seen = timeline.sightings_of(timeline.table[part.value].identity)
    sighting = next(seen.before(change.before.moment + 1), None)
    return sighting and seen.part(sighting)


def _sort(value: Value) -> str:
    if value.kind is not ValueKind.ATOM:
        return value.kind
    return {"None": "none", "True": "truth", "False": "truth"}.get(value.text, "number")


def _line(number: int | None) -> range:
    return range(0) if number is None else range(number, number + 1)


def _without_repeats(history: list[Origin]) -> list[Origin]:
    return [it for at, it in enumerate(history) if not at or it != history[at - 1]]


class _Position(NamedTuple):
    """How far back a walk has come."""

    part: Part
    # A call that stored or completed the value. It is the origin, unless a callee of it is.
    fallback: Origin | None = None


@dataclass
class _Trail:
    """One walk back in time, with the doubts that it gathers on the way."""

    timeline: Timeline
    doubts: list[str] = field(default_factory=list)
    command: str = ""  # which would settle the last of them
    may_be_unseen: bool = False
    others: list[int] = field(default_factory=list)
    through: list[int] = field(default_factory=list)
    # Calls that picked or placed the value, which is a fault even if the value is sound.
    suspects: list[int] = field(default_factory=list)

    @property
    def _words(self) -> OriginWords:
        return OriginWords(self.timeline)

    def follow(self, part: Part) -> Origin:
        if part.root == "raised" and not part.labels:
            return self._raised(part)
        if part.root in (LEFT, RIGHT) and is_literal(self._side_source(part)):
            return self._made(self._use(part))
        if part.value == MISSING and part.labels:
            self._suspect_last_filler(part)
            key = part.labels[-1]
            if key.startswith("[") and name_in(key) and not was_met(self.timeline, key):
                self._doubt(f"The run has no {key} anywhere, so nothing shows where it belongs.")
        if change := self._change_that_was_read(part):
            return self.changed(change)
        reached: _Position | Origin = _Position(part)
        while isinstance(reached, _Position):
            reached = self._step_back(reached)
        return reached

    def follow_from_query(self, part: Part) -> Origin:
        """A parameter leads on as any argument does, and a cell to where it was stored."""
        timeline, tree = self.timeline, self.timeline.tree
        if timeline.is_start(part.moment) and part.root != SQL:
            return self.follow(part)
        if stored := stored_parameters(timeline, part):
            if stored[1:] or is_common(timeline.table[part.value]):
                self._doubt("Another query may have stored that value.")
            return self.follow(stored[0])
        query = timeline.call_at[part.moment]
        piece = piece_text(timeline.table[part.value], part.piece) if part.piece else ""
        if not (builders := builders_of(tree, query, piece)):
            return self._unknown(part, "No recorded call built the query.")
        self.others += builders
        if part.root == "returned":
            self._doubt("The query may be right, and the data in the database wrong.")
        elif any(tree.code_of[it] >= 0 for it in builders[1:]) and not added_join(
            tree, builders[0], piece
        ):
            self._doubt("Other calls built parts of it too.")
        action = f"built the query {self._words.name(query)}"
        origin = self._origin(builders[0], OriginKind.COMPUTED, part, action, False)
        return replace(origin, value=clipped(clauses_of(piece)[0].text, 60) or "its SQL")

    def _suspect_last_filler(self, missing: Part) -> None:
        """If nothing removed an item, the call that last filled its holder may have left it out."""
        filling = last_appearance(self.timeline, missing.outer(len(missing.labels) - 1))
        if filling and filling.before and (call := writers(self.timeline, filling)[0]) is not None:
            self.suspects.append(call)

    def _change_that_was_read(self, part: Part) -> Appearance | None:
        """Of an object marked as a whole, the last change to a field that the call's code names."""
        timeline = self.timeline
        if part.value == MISSING or not timeline.is_start(part.moment):
            return None
        names = names_used(timeline, timeline.call_at[part.moment])
        if (change := last_change_of_fields(timeline, part, names)) is None:
            return None
        last = last_appearance(timeline, part)
        if not (last and last.before) or last.part.moment < change.part.moment:
            return None
        if self._was_put(part, last) or self._is_construction(part, last):
            return None
        # A callee may have read another field.
        self.suspects += [it for it in writers(timeline, last)[:1] if it is not None]
        return change

    def _step_back(self, at: _Position) -> _Position | Origin:
        """Where the value was before, or its origin if the trail ends here."""
        found = last_appearance(self.timeline, at.part)
        if found and found.before and self._is_construction(at.part, found):
            found = self._constructed(at.part)
        found = found or Appearance(at.part)
        if at.fallback and not self._is_beneath(found.part, at.fallback):
            return at.fallback
        return self._before_change(at, found) if found.before else self._before_sighting(at, found)

    def _before_change(self, at: _Position, change: Appearance) -> _Position | Origin:
        """A call stored the value. It is the origin, unless it was handed the value for that."""
        if is_in_stream(self.timeline.table, change.part) and not self._was_written_here(change):
            return self._written(change.part, writers(self.timeline, change)[0])
        origin = self.changed(change)
        if origin.call is None or change.is_reordered or not self._was_put(at.part, change):
            return origin
        use = Use(change.part, origin.call, self._last_moment(origin.call, change))
        source = self._source(use)
        if source is None:
            return origin
        if self._is_stored_as_given(use, source):
            fallback = self._fallback(at, use, source)
        elif self.timeline.table[at.part.value].identity:
            return origin
        else:
            fallback = origin
        self._note(use, source, has_stored=True)
        return _Position(source.part, fallback)

    def _before_sighting(self, at: _Position, first: Appearance) -> _Position | Origin:
        """The value is first seen here, so the call that was running made it or was handed it."""
        timeline, use = self.timeline, self._use(first.part)
        if first.is_reordered:
            self._doubt(_OUT_OF_ORDER)
        if first.was_hidden:
            self._doubt(
                f"Earlier calls had what holds {use.part.path}, but this part of it was "
                "not kept there.",
                timeline.call_at[use.part.moment] if use.call is None else use.call,
            )
        if use.call is not None and timeline.run.is_query(use.call):
            return self._made(use)  # a cell that equals a parameter still came from the database
        source = self._source(use)
        if source is None:
            in_stream = (
                use.part if is_in_stream(timeline.table, use.part) else stream_with(timeline, use)
            )
            source = self._unseen_source(use) or written_beneath(timeline, use)
            if source is None and in_stream:
                return self._written(in_stream, use.call)
        if source is None:
            return self._made(use)
        fallback = self._fallback(at, use, source)
        self._note(use, source, has_stored=False)
        return _Position(source.part, fallback)

    def _source(self, use: Use) -> Source | None:
        timeline = self.timeline
        found = find_source(timeline, use)
        if not (found and found.is_sure) and (row := row_source(timeline, use)):
            found = row if row.is_sure else found or row
        return found or raised_earlier(timeline, use)

    def _was_written_here(self, change: Appearance) -> bool:
        """Whether the call that changed a stream was given the marked piece of its text."""
        call = writers(self.timeline, change)[0]
        if call is None or not change.part.piece:
            return False
        use = Use(change.part, call, self._last_moment(call, change))
        source = find_source(self.timeline, use)
        return source is not None and not is_in_stream(self.timeline.table, source.part)

    def _written(self, part: Part, running: int | None) -> Origin:
        """Any code may write to a stream unseen, by `sys.stdout` or a wrapper around it.

        `running` is the call in which its text was seen to grow.
        """
        timeline, self.may_be_unseen = self.timeline, True
        is_stretch = part.piece and part.piece[0] < part.piece[1]
        if part.piece and is_stretch and not piece_text(timeline.table[part.value], part.piece):
            reason = "It came through a stream, and that piece of the stream's text was not kept."
            return self._unknown(part.with_piece(None), reason)
        self._doubt("It came through a stream, to which any code may have written unseen.")
        given = texts_written(timeline, part)
        self.others += [timeline.call_at[it.moment] for it in given]
        if running is not None:
            self.others.append(running)
        if given:
            action = f"was given {self._words.preview(given[0])} to write"
            call = timeline.call_at[given[0].moment]
            return self._origin(call, OriginKind.CHANGED, given[0], action, False)
        if running is None:
            return self._unknown(part, "No recorded call was given that text.")
        action = f"wrote {self._words.preview(part)} to a stream"
        return self._origin(running, OriginKind.CHANGED, part, action, False)

    def _fallback(self, at: _Position, use: Use, source: Source) -> Origin | None:
        """A call that was handed only a share of a piece of text has made the rest itself."""
        return self._copy()._made(use) if source.is_share and use.call is not None else at.fallback

    def changed(self, change: Appearance) -> Origin:
        call, *others = writers(self.timeline, change)
        part = change.part
        if others:
            self.others += [it for it in others if it is not None]
            self._doubt(f"No call was seen to change {part.path}, and several could have.", call)
        if change.is_reordered:
            self._doubt(_OUT_OF_ORDER)
        if call is None:
            return self._unknown(part, f"{part.path} changed outside the recorded calls.")
        self._doubt_unkept_calls(call, part)
        is_output = part.moment == self.timeline.ends[call]
        return self._origin(call, OriginKind.CHANGED, part, self._words.change(change), is_output)

    def _copy(self) -> "_Trail":
        return replace(
            self,
            doubts=[*self.doubts],
            others=[*self.others],
            through=[*self.through],
            suspects=[*self.suspects],
        )

    def _is_beneath(self, part: Part, origin: Origin) -> bool:
        assert origin.call is not None
        return part.moment > self.timeline.starts[origin.call]

    def _was_put(self, part: Part, change: Appearance) -> bool:
        """Whether the value took the place of another, and was not changed inside or removed."""
        table, before = self.timeline.table, change.before
        assert before is not None
        is_there = part.value != MISSING and may_be_same(table, change.part.value, part.value)
        return is_there and not may_be_same(table, before.value, part.value)

    def _last_moment(self, call: int, change: Appearance) -> int:
        """The last before the change showed, up to which the call's own code ran."""
        moments = range(change.part.moment, -1, -1)
        return next(it for it in moments if self.timeline.running_before(it) == call)

    def _is_stored_as_given(self, use: Use, source: Source) -> bool:
        """Whether the call only put away what it was handed, where that was meant to go."""
        if use.part.piece and not source.is_share:
            return True
        if use.call is None or source.part.labels or not self.timeline.is_start(source.part.moment):
            return False
        name = last_name(use.part)
        if use.part.labels and name == last_name(source.part):
            return True
        # With an argument of the field's name at hand, storing another one may be the fault.
        has_namesake = any(
            it.lstrip("_") == name for it in self.timeline.run.calls[use.call].inputs
        )
        # Behind the marked part, a list or a field only carries the value from call to call.
        is_behind_the_mark = bool(self.through)
        return (is_behind_the_mark or is_constructor(self.timeline, use.call)) and not has_namesake

    def _side_source(self, part: Part) -> str:
        """How the assertion writes that side, if the part is in one."""
        it = self.timeline.run.calls[self.timeline.call_at[part.moment]].assertion
        sources = {LEFT: it.left_source, RIGHT: it.right_source} if it else {}
        return sources.get(part.root, "")

    def _is_construction(self, part: Part, change: Appearance) -> bool:
        """Whether all that happened to a marked object is that its constructor stored arguments."""
        timeline, table = self.timeline, self.timeline.table
        call = timeline.call_at[change.part.moment]
        if part.value == MISSING or not is_constructor(timeline, call):
            return False
        built, *given = timeline.run.calls[call].inputs.values() or [part.value]
        if not table[built].identity or table[built].identity != table[part.value].identity:
            return False
        stored = [it.after for it in timeline.run.calls[call].changes if it.after is not None]
        return all(any(may_be_same(table, it, other) for other in given) for it in stored)

    def _constructed(self, part: Part) -> Appearance:
        seen = self.timeline.sightings_of(self.timeline.table[part.value].identity)
        first = seen.part(seen.all[0])
        self.others.append(self.timeline.call_at[first.moment])
        return Appearance(replace(first, places=(*first.places[:-1], part.value)))

    def _use(self, part: Part) -> Use:
        """The call whose own code had the part just before it was first seen."""
        timeline = self.timeline
        at = timeline.call_at[part.moment]
        call = timeline.run.calls[at]
        if call.assertion and part.root in (LEFT, RIGHT):
            first, source = call.assertion.line, call.assertion.source
            side = self._side_source(part)
            name = found[1] if (found := _LAST_NAME.search(side)) else ""
            lines = range(first, first + source.count("\n") + 1)
            return Use(part, at, part.moment, lines, name)
        if not timeline.is_start(part.moment):
            last = call.lines[-1] if part.root == "returned" and call.lines else None
            return Use(part, at, part.moment, _line(last))
        if not timeline.is_variable(at, part.root):
            return Use(part, call.parent, part.moment, _line(call.line))
        if is_closure(timeline, part):
            owner = self._enclosing_call(part)
        else:
            owner = setting_module(timeline, part)
        if owner is None:
            return Use(part, None, 0)
        above = [at, *timeline.tree.callers(at)]
        moment = timeline.starts[above[above.index(owner) - 1]] if owner in above[1:] else None
        return Use(part, owner, moment or timeline.ends[owner])

    def _enclosing_call(self, part: Part) -> int | None:
        likely = closure_makers(self.timeline, part)
        if len(likely) > 1:
            self.others += likely[-2::-1]
            self._doubt(f"Several calls of {self._words.name(likely[-1])} made such a closure.")
        return likely[-1] if likely else None

    def _unseen_source(self, use: Use) -> Source | None:
        """For a value that may have reached the call in something that was not kept whole."""
        seen_in = self.timeline.call_at[use.part.moment]
        is_new = is_constructor(self.timeline, seen_in) and use.part.path == "self"
        if is_new or use.part.value == MISSING:
            return None
        if not (unread := unread_source(self.timeline, use)):
            return self._source_through_file(use)
        call = self.timeline.call_at[unread.moment]
        where = f"{unread.path} of {self._words.name(call)}"
        if self.timeline.table[unread.value].opaque:
            self.may_be_unseen = True
            self._doubt(f"It may have come through {where}, which cannot be read.")
        else:
            doubt = f"It may have come through {where}, which was kept only in part."
            limit = reached_limit(self.timeline.run, call, unread.path)
            self._doubt(f"{doubt} {limit}".strip(), None if limit else call)
        elsewhere = seen_elsewhere(self.timeline, use)
        return Source(elsewhere, is_sure=True) if elsewhere else None

    def _source_through_file(self, use: Use) -> Source | None:
        """What a call reads from a file is not recorded, but an earlier call may have had it."""
        if not reads_files(self.timeline.run, use.call):
            return None
        if (elsewhere := seen_elsewhere(self.timeline, use)) is None:
            return None
        assert use.call is not None
        if elsewhere.moment >= self.timeline.starts[use.call]:
            return None
        self.suspects.append(use.call)
        self._doubt(f"It may have come through a file that {self._words.name(use.call)} read.")
        return Source(elsewhere, is_sure=True)

    def _note(self, use: Use, source: Source, *, has_stored: bool) -> None:
        if use.call is not None:
            self.through.append(use.call)
            # Each value may be sound, and the fault be that this call took the wrong one.
            has_chosen = any(INDEX.fullmatch(it) for it in source.part.labels) and (
                source.part.labels != use.part.labels
            )
            is_renamed = last_name(source.part) != last_name(use.part)
            table = self.timeline.table
            is_encoded = MISSING not in (use.part.value, source.part.value) and {
                table[it.value].kind for it in (use.part, source.part)
            } == set(TEXTS)
            if has_chosen or is_encoded or (is_renamed and (has_stored or source.part.labels)):
                self.suspects.append(use.call)
        if source.is_sure:
            return
        self.others += [*source.rivals, *([] if use.call is None else [use.call])]
        shown = self._words.preview(source.part)
        where = "the test's runner" if use.call is None else self._words.name(use.call)
        if source.rivals:
            self._doubt(f"{where} got {shown} in several ways, and this is the latest.")
        else:
            self._doubt(f"{where} may have had {shown} from elsewhere: only the values are equal.")

    def _raised(self, part: Part) -> Origin:
        timeline, calls = self.timeline, self.timeline.run.calls
        call, table = timeline.call_at[part.moment], timeline.table

        while True:
            callees = timeline.callees_before(timeline.ends[call])
            errors = ((it, calls[it].error) for it in callees)
            raising = (
                it
                for it, error in errors
                if error is not None and is_same_error(table, error, part.value)
            )
            if (below := next(raising, None)) is None:
                break
            self.through.append(call)
            call = below
        part = replace(part, moment=timeline.ends[call])
        return self._origin(
            call, OriginKind.MADE, part, f"raised {self._words.preview(part)}", True
        )

    def _made(self, use: Use) -> Origin:
        timeline, part, call = self.timeline, use.part, use.call
        seen_in = timeline.call_at[part.moment]
        if call is None:
            if timeline.is_variable(seen_in, part.root):
                return self._unknown(
                    part,
                    f"No recorded call made {part.root}. Look at the statement that assigns it.",
                )
            if timeline.run.functions[timeline.run.calls[seen_in].function].in_tests:
                action = f"had {self._words.preview(part)} as {self._words.path(part)}"
                return self._origin(seen_in, OriginKind.GIVEN, part, action, False)
            return self._unknown(
                part,
                f"{self._words.name(seen_in)} was given it by code that is not recorded. "
                "Add --include PACKAGE to record a library.",
            )
        self._doubt_unkept_calls(call, part)
        if timeline.run.calls[call].late:
            self._doubt(f"{self._words.name(call)} was kept only once it was under way.", call)
        if part.value != MISSING and (side := self._side_source(part)):
            return self._side(call, part, side)
        is_argument = timeline.is_start(part.moment) and not timeline.is_variable(
            seen_in, part.root
        )
        is_sent = timeline.run.is_query(seen_in)
        if is_argument and not is_sent and is_called_unnamed(timeline, seen_in):
            self._doubt(
                f"{self._words.name(call)} does not name {self._words.name(seen_in)}, so a lambda "
                "or a library between the two may have passed it."
            )
        is_output = part.moment == timeline.ends[call]
        is_result = is_output and part.root in outputs_of(timeline.run.calls[call])
        kind = OriginKind.MADE if is_result else OriginKind.COMPUTED
        if is_output and not is_result:
            kind = OriginKind.CHANGED
        return self._origin(call, kind, part, self._words.making(call, part), is_output)

    def _side(self, call: int, part: Part, source: str) -> Origin:
        """The test may have written a side, or worked it out from what the project gave it."""
        timeline = self.timeline
        if is_literal(source):
            return self._origin(
                call, OriginKind.GIVEN, part, f"wrote {self._words.preview(part)}", True
            )
        callees = timeline.callees_before(part.moment)
        self.others += islice(
            (it for it in callees if timeline.tree.code_of[it] >= 0), _MOST_OTHERS
        )
        action = self._words.working_out(part, source)
        origin = self._origin(call, OriginKind.COMPUTED, part, action, True)
        return replace(origin, kind=OriginKind.COMPUTED)

    def _doubt_unkept_calls(self, call: int, part: Part) -> None:
        """Only a function whose kept calls give or change something of that sort is a candidate."""
        timeline, run = self.timeline, self.timeline.run
        sorts = {_sort(timeline.table[part.value])} if part.value != MISSING else set()
        sorts |= {"number"} if part.piece else set()

        def may_give(function: int) -> bool:
            if not (calls := [run.calls[it] for it in timeline.calls_of.get(function, ())]):
                return True
            given = (run.table[it] for one in calls for it in outputs_of(one).values())
            is_like = any(it.has_parts or _sort(it) in sorts for it in given)
            return is_like or any(it.changes for it in calls)

        if functions := list(filter(may_give, run.calls[call].left_out)):
            names = [run.functions[it].name for it in functions]
            names[3:] = ["others"] if names[3:] else []
            self._doubt(
                f"It may come from calls of {listed(names)} beneath {self._words.name(call)} "
                "that were not kept.",
                next(iter(timeline.calls_of.get(functions[0], ())), None),
            )

    def _doubt(self, sentence: str, deep: int | None = None) -> None:
        """`deep` is a call of the function that would have to be recorded in depth."""
        self.doubts.append(sentence)
        if deep is not None:
            self.command = deep_command(self.timeline.run, deep) or self.command

    def _origin(
        self, call: int, kind: OriginKind, part: Part, action: str, is_output: bool
    ) -> Origin:
        run = self.timeline.run
        function = run.functions[run.calls[call].function]
        is_script = function.name == MODULE and not run.calls[call].at_import
        if (function.in_tests or function.vertex is None or is_script) and not function.query:
            kind = OriginKind.GIVEN
        others = [it for it in dict.fromkeys(self.others + self.suspects) if it != call]
        return Origin(
            call,
            kind,
            part.path if is_output else "",
            action,
            self._words.value(part),
            bool(self.doubts),
            self._remark(),
            tuple(others[:_MOST_OTHERS]),
            tuple(it for it in dict.fromkeys(self.through) if it != call),
            self.may_be_unseen,
        )

    def _unknown(self, part: Part, reason: str) -> Origin:
        self.doubts.append(reason)
        others = tuple(dict.fromkeys(self.others + self.suspects))[:_MOST_OTHERS]
        through = tuple(dict.fromkeys(self.through))
        origin = Origin(
            None, OriginKind.UNKNOWN, "", "", self._words.value(part), False, self._remark()
        )
        return replace(origin, others=others, through=through, may_be_unseen=self.may_be_unseen)

    def _remark(self) -> str:
        """The last doubts are those nearest to the origin."""
        sentences = list(dict.fromkeys(self.doubts))[-2:]
        return " ".join([*sentences, deep_offer(self.command)]).strip()
