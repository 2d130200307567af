"""Prints recorded calls: one with its code, a list of them, or a part's history."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Self

from rich.console import Console
from rich.text import Text

from core.debugging.answers import checked_call, require_session
from core.debugging.origins import Origin
from core.debugging.search import Match, MatchKind, open_with_history, select_calls
from core.debugging.session import DebugSession
from core.errors import UserError
from core.rdfs.notebook_cells import NO_CELLS
from core.recording.call_text import call_name, call_sentence
from core.recording.path_view import check_skip, is_text
from core.recording.run import Run
from core.text import counted
from graphlocator.cli.syntax import Syntax
from graphlocator.cli.value_printer import ValuePrinter, visible
from service.exploring.explorer import Explorer
from service.exploring.runs import rare_lines
from service.exploring.stored_code import cells_for, code_of

CALLS_LISTED = 40
MATCHES_LISTED = 20
LONGEST_WHOLE_FUNCTION = 40  # lines
_LONGEST_UNGROUPED = 12  # calls in a list
_SMALLEST_GROUP = 4
_CALLERS_LISTED = 12
_CHANGES_LISTED = 20
_FUNCTIONS_NAMED = 2
_SENTENCE_LENGTH = 160
_RARE_MARK = "◆"  # of a line that ran, and that few passed tests ran
_MATCH_HEADINGS = {
    MatchKind.MADE: "It first appears in an output of",
    MatchKind.NAME: "It is in the name of",
    MatchKind.HANDED_ON: "It is handed on by",
    MatchKind.GIVEN: "It is only given to",
}

NextPage = Callable[[], "NextPage"] | None  # prints it, and gives the one after


@dataclass(frozen=True)
class _Repeats:
    """Stands for the calls of a list that are much like one that is shown."""

    calls: list[int]


@dataclass(frozen=True)
class CallPrinter:
    console: Console
    explorer: Explorer
    session: DebugSession
    syntax: Syntax

    @classmethod
    def of(cls, console: Console, explorer: Explorer, *, is_asking: bool = False) -> Self:
        session = explorer.debug_session or require_session(explorer.cig, explorer.load)
        return cls(console, explorer, session, Syntax(explorer.exploration.id, is_asking))

    @property
    def run(self) -> Run:
        return self.session.tree.run

    def say(self, text: str, style: str = "") -> None:
        self.console.print(visible(text, style), soft_wrap=True)

    def print_remarks(self) -> None:
        if remarks := self.session.given.remarks:
            self.say(f"About {self.session.given.name}: {' '.join(remarks)}")

    def print_heading(self, at: int) -> None:
        call, vertex = self.run.calls[at], self.run.vertex_of(at)
        cells = cells_for(self.explorer, vertex) if vertex else NO_CELLS
        about = f", at {cells.place(vertex.path, vertex.span[0])}" if vertex else ""
        if call.parent is not None:
            about += f", called by {call_name(self.run, call.parent)} (call {call.parent})"
        heading = Text.assemble(visible(f"Call {at}: {call_name(self.run, at)}", "bold"), about)
        self.console.print(heading, soft_wrap=True)

    def print_call(self, at: int) -> None:
        self.print_heading(at)
        if not self.run.is_query(at):
            self.print_code(at)
        self.values_of(at).print_call()

    def print_code(self, at: int) -> None:
        """Marks the lines that ran. Of a long function, prints only those and their neighbours."""
        code, ran = self.code_of(at), self.run.calls[at].lines
        near = {number + offset for number in ran for offset in (-1, 0, 1)}
        near |= {number for number, _ in code[: 1 if ran else LONGEST_WHOLE_FUNCTION]}
        is_short = len(code) <= LONGEST_WHOLE_FUNCTION
        for is_shown, group in groupby(code, lambda it: is_short or it[0] in near):
            lines = list(group)
            if is_shown or len(lines) == 1:
                self.print_lines(at, lines)
            else:
                self.say("     …", "dim")
        vertex = self.run.vertex_of(at)
        if vertex and (rare := rare_lines(self.explorer, vertex)) and set(rare.lines) & set(ran):
            self.say(f"{'':>6} {_RARE_MARK} {rare.sentence(cells_for(self.explorer, vertex))}")

    def code_of(self, at: int) -> list[tuple[int, str]]:
        vertex = self.run.vertex_of(at)
        return (code_of(self.explorer, vertex) if vertex else None) or []

    def print_lines(self, at: int, lines: Sequence[tuple[int, str]]) -> None:
        ran, vertex = set(self.run.calls[at].lines), self.run.vertex_of(at)
        cells = cells_for(self.explorer, vertex) if vertex else NO_CELLS
        rare = rare_lines(self.explorer, vertex) if vertex else None
        for number, line in lines:
            mark, style = ("|", None) if number in ran else (" ", "dim")
            if rare and number in ran and number in rare.lines:
                mark, style = _RARE_MARK, "bold"
            row = f"{cells.label(number):>6} {mark} {line}"
            self.console.print(row.rstrip(), style=style, soft_wrap=True)

    def values_of(self, at: int) -> ValuePrinter:
        id_, is_asking = self.syntax.exploration, self.syntax.is_asking
        return ValuePrinter(self.console, id_, self.run, at, is_asking)

    def print_part(self, at: int, path: str, skip: int = 0) -> NextPage:
        view, history = open_with_history(self.session.tree, at, path)
        if is_text(view.sides[0]):
            check_skip(view, skip, max(it.text.count("\n") + 1 for it in view.sides), "line")
        else:
            check_skip(view, skip, max(len(it.rows) for it in view.sides), "part")
        if not self.syntax.is_asking:
            self.print_heading(at)
        reached = self.values_of(at).print_path(view, skip)
        if history and not skip:
            self._print_history(history)
            self.say(
                f"If it is bad: {self.syntax.bad(path, None if self.syntax.is_asking else at)}",
                "dim",
            )
        return partial(self.print_part, at, path, reached) if reached else None

    def print_calls(
        self, beneath: int | None = None, of: str = "", find: str | None = None, skip: int = 0
    ) -> NextPage:
        """The listing that `calls` prints for those options."""
        if beneath is not None:
            checked_call(self.session, beneath)
        command = self.syntax.calls(beneath=beneath, of=of, find=find or "")
        if of or find is not None:
            calls, matches = select_calls(self.session.tree, beneath, of, find)
            if find is None:
                reached = self._print_calls_of(of, calls, skip, command)
            else:
                reached = self._print_matches(find, matches, skip, command, is_grouped=not of)
        else:
            opened = self.session.opened if beneath is None else beneath
            reached = self._print_level(opened, skip, command)
        return partial(self.print_calls, beneath, of, find, reached) if reached else None

    def print_list(self, calls: Sequence[int], within: int | None, page: slice) -> int:
        """Prints that page of rows, with near repeats grouped. Gives how many rows follow it."""
        rows = self._group_repeats(calls)
        _check_page(page.start or 0, len(rows))
        for row in rows[page]:
            if isinstance(row, _Repeats):
                self._print_repeats(row.calls, within)
            else:
                self.print_row(row)
        return len(rows[page.stop :])

    def print_row(self, at: int, depth: int = 0) -> None:
        call, beneath = self.run.calls[at], int(self.session.tree.ends[at]) - at - 1
        status = self.session.status(at)
        notes = [
            *_functions_held(self.run, at),
            f"line {call.line}" if call.line else "",
            f"{call.repeats:,} times" if call.repeats > 1 else "",
            f"{beneath:,} beneath" if beneath else "",
        ]
        said = ", ".join(filter(None, notes))
        row = f"{at:>6} {' ' * depth}{f'[{status}] ' if status else ''}"
        row += call_sentence(self.run, at, _SENTENCE_LENGTH)
        self.console.print(visible(row) + Text(said and f"  ({said})", "dim"), soft_wrap=True)

    def _print_level(self, opened: int | None, skip: int, command: str) -> int:
        tree = self.session.tree
        callees = list(tree.callees(opened))
        if opened is not None and not skip:
            if callers := list(tree.callers(opened)):
                self.say("The calls above it", "dim")
            if hidden := len(callers[_CALLERS_LISTED:]):
                self.say(f"     … {hidden:,} more", "dim")
            for depth, at in enumerate(reversed(callers[:_CALLERS_LISTED])):
                self.print_row(at, depth)
            self.print_row(opened, len(callers[:_CALLERS_LISTED]))
            self.console.print()
            if not self.syntax.is_asking:  # There, the call on the screen stays.
                self.print_call(opened)
                self.console.print()
        if opened is None:
            self.say("The outermost calls", "bold")
        else:
            self.say(f"Call {opened} made {counted(len(callees), 'recorded call')}", "bold")
        more = self.print_list(callees, opened, slice(skip, skip + CALLS_LISTED))
        return self._end_page(command, skip + CALLS_LISTED, more)

    def _print_calls_of(self, name: str, calls: list[int], skip: int, command: str) -> int:
        _check_page(skip, len(calls))
        self.say(f"{counted(len(calls), 'recorded call')} of {name}", "bold")
        for at in calls[skip : skip + CALLS_LISTED]:
            self.print_row(at)
        return self._end_page(command, skip + CALLS_LISTED, len(calls[skip + CALLS_LISTED :]))

    def _print_matches(
        self, text: str, matches: list[Match], skip: int, command: str, *, is_grouped: bool
    ) -> int:
        """The calls that made it come first, since far more calls hand it on."""
        if not matches:
            self.say(f"“{text}” is in no name or value that was kept.")
            return 0
        counts = Counter(it.kind for it in matches)
        groups: defaultdict[Hashable, list[Match]] = defaultdict(list)
        for it in sorted(matches, key=lambda it: list(_MATCH_HEADINGS).index(it.kind)):
            is_alone = not is_grouped or counts[it.kind] <= _LONGEST_UNGROUPED
            groups[it.call if is_alone else (it.kind, self.run.calls[it.call].function)].append(it)
        rows, reached = list(groups.values()), skip + MATCHES_LISTED
        _check_page(skip, len(rows))
        self.say(f"“{text}” is in {counted(len(matches), 'call')}.")
        for kind, section in groupby(rows[skip:reached], lambda row: row[0].kind):
            self.say(f"{_MATCH_HEADINGS[kind]} {counted(counts[kind], 'call')}", "bold")
            for first, *others in section:
                self._print_match(first, len(others))
        if len(rows) < len(matches):
            self.say(
                f"For each call of one function: {self.syntax.calls(of='FUNCTION', find=text)}"
            )
        return self._end_page(command, reached, len(rows[reached:]))

    def _print_match(self, it: Match, others: int) -> None:
        found = f"{call_name(self.run, it.call)}: {it.path} = {it.preview}"
        row = found if it.path else call_sentence(self.run, it.call, _SENTENCE_LENGTH)
        more = f"  (and {counted(others, 'later call')})" if others else ""
        self.console.print(visible(f"{it.call:>6} {row}") + Text(more, "dim"), soft_wrap=True)

    def _end_page(self, command: str, reached: int, more: int) -> int:
        if more:
            self.say(f"For {more:,} more: {self.syntax.next_page(command, reached)}")
        self.say(f"To see call N with its code: {self.syntax.call('N')}", "dim")
        self.say(f"To list what it called: {self.syntax.calls(beneath='N')}", "dim")
        self.say(f"To judge it: {self.syntax.answer('right|wrong', 'N')}", "dim")
        return reached if more else 0

    def _group_repeats(self, calls: Sequence[int]) -> list[int | _Repeats]:
        """Of many calls that end alike, the first and the last stand for the others."""
        if len(calls) <= _LONGEST_UNGROUPED:
            return list(calls)
        notable = {self.session.question, *(it.call for it in self.session.answers)}
        groups: defaultdict[Hashable, list[int]] = defaultdict(list)
        for at in calls:
            groups[at if at in notable else _likeness(self.run, at)].append(at)
        rows: dict[int, int | _Repeats] = {}
        for group in groups.values():
            if len(group) < _SMALLEST_GROUP:
                rows |= {at: at for at in group}
            else:
                rows |= {group[0]: group[0], group[1]: _Repeats(group[1:-1]), group[-1]: group[-1]}
        return [rows[at] for at in sorted(rows)]

    def _print_repeats(self, calls: list[int], within: int | None) -> None:
        name = call_name(self.run, calls[0])
        vertex = self.run.vertex_of(calls[0])
        command = self.syntax.calls(beneath=within, of=vertex.id if vertex else name)
        self.say(f"     … {len(calls):,} more like it, of {name}: {command}", "dim")

    def _print_history(self, history: list[Origin]) -> None:
        self.say("Its history, the oldest first", "bold")
        first, *later = history
        self._print_origin(first)
        if hidden := len(later[:-_CHANGES_LISTED]):
            self.say(f"     … {counted(hidden, 'more change')}, which --json lists", "dim")
        for it in later[-_CHANGES_LISTED:]:
            self._print_origin(it)

    def _print_origin(self, it: Origin) -> None:
        if it.call is None:
            self.say(f"     ? {it.remark}")
        else:
            remark = f". {it.remark}" if it.remark else ""
            self.say(f"{it.call:>6} {call_name(self.run, it.call)} {it.action}{remark}")


def _likeness(run: Run, at: int) -> Hashable:
    """A call that took other branches, or gave another kind of thing, is worth its own row."""
    call = run.calls[at]
    result = None if call.result is None else run.table[call.result].kind
    error = (call.raised or "").partition(":")[0]
    outcome = (result, call.returned == "None", error, bool(call.changes))
    return call.function, _functions_held(run, at), frozenset(call.lines), outcome


def _functions_held(run: Run, at: int) -> tuple[str, ...]:
    """Only these tell a decorator's wrapper of one function from its wrapper of another."""
    texts = {name: run.table[it].text for name, it in run.calls[at].closure.items()}
    own = f"{run.functions[run.calls[at].function].name.rpartition('.')[2]}>"
    return tuple(
        f"{name}={text}"
        for name, text in texts.items()
        if text.startswith("<function ") and not text.endswith(own)
    )[:_FUNCTIONS_NAMED]


def _check_page(skip: int, total: int) -> None:
    if skip and skip >= total:
        raise UserError(f"The list has only {counted(total, 'row')}. Skip fewer.")
