"""Prints a recorded call's values for the terminal, and says how to open what is shortened."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from rich.console import Console
from rich.text import Text

from core.recording.call_view import Row, change_row, input_rows, output_rows
from core.recording.deep_advice import (
    DEEP_FILE,
    DEEP_OFFER,
    STARTS_AGAIN,
    deep_command,
    unseen_change_note,
)
from core.recording.path_view import (
    OpenedValue,
    PathView,
    describe_size,
    is_shortened,
    is_text,
    page_of_parts,
)
from core.recording.run import Run
from core.shell import shell_word
from core.text import counted
from graphlocator.cli.syntax import Choice

PARTS_LISTED = 40
_WIDEST_LABEL = 26  # A longer label does not push the other rows' values to the right.
_MARK = "▸"


def print_choices(console: Console, choices: Sequence[Choice]) -> None:
    width = max((len(typed) for typed, _ in choices if len(typed) <= 60), default=0)
    for typed, meaning in choices:
        line = visible(f"  {typed:<{width}}") + visible(f"  {meaning}", "dim")
        line.rstrip()
        console.print(line, soft_wrap=True)


@dataclass(frozen=True)
class ValuePrinter:
    console: Console
    exploration: str
    run: Run
    call: int
    is_asking: bool = False  # paths are typed at the question's prompt, and not in a shell
    rerun_offer: str = ""  # what a living `debug` says in place of a `trace --deep` command

    def print_call(self, *, with_outputs: bool = True) -> None:
        outputs = output_rows(self.run, self.call) if with_outputs else []
        inputs = input_rows(self.run, self.call)
        width = _label_width([*outputs, *inputs])
        for heading, rows in (("Outputs", outputs), ("Inputs", inputs)):
            if rows:
                self._print(Text(heading, "dim"))
                self._print_rows(rows, width)
        self._print_how_to_open([*outputs, *inputs])
        if note := unseen_change_note(self.run, self.call):
            self._print(Text(note))
            self._print_offer(deep_command(self.run, self.call))

    def print_path(self, view: PathView, skip: int = 0) -> int:
        """Gives the `skip` of the next page, or 0 after the last."""
        shown = []
        for side in view.sides:
            shown += self._print_side(view, side, skip)
        if view.remark:
            self._print(visible(view.remark))
        if view.changes and not skip:
            self._print(Text("The call changed", "bold"))
            rows = [change_row(self.run, self.run.calls[self.call], it) for it in view.changes]
            self._print_rows(rows, _label_width(rows))
            shown += rows
        self._print_how_to_open(shown, view.path)
        reached = skip + PARTS_LISTED
        if (more := max(len(it.rows) for it in view.sides) - reached) > 0:
            how = "type more" if self.is_asking else f"{self._command(view.path)} --skip {reached}"
            self._print(visible(f"For {counted(more, 'more part')}: {how}"))
        self._print_offer(view.deep_command)
        return reached if more > 0 else 0

    def _print_offer(self, command: str) -> None:
        if command and self.rerun_offer:
            self._print(visible(self.rerun_offer))
        elif command:
            self._print(Text(f"{DEEP_OFFER}:"))
            self._print(visible(f"  {command}"))
            self._print(Text(f"Then add that run, and {STARTS_AGAIN}:"))
            self._print(Text(f"  graphlocator add-run {self.exploration} {DEEP_FILE}"))

    def _print_side(self, view: PathView, side: OpenedValue, skip: int) -> list[Row]:
        heading = Text.assemble(visible(side.path, "bold"), side.title and f", {side.title}")
        rows, others = page_of_parts(view, side, skip, skip + PARTS_LISTED)
        summary = describe_size(side) if side.rows or is_text(side) else side.text
        self._print(Text.assemble(heading, ": ", visible(summary)))
        if is_text(side):
            for number, line in enumerate(side.text.split("\n")[skip:], skip + 1):
                shown = visible(line)
                shown.highlight_regex(r" +$", "reverse")
                self._print(Text.assemble((f"{number:>6} | ", "dim"), shown))
        self._print_rows(rows, _label_width(rows))
        for remark in filter(None, [others, side.note]):
            self._print(visible(f"  {remark}"))
        return rows

    def _print_rows(self, rows: Sequence[Row], width: int) -> None:
        for row in rows:
            label = Text.assemble(visible(_marked_label(row).ljust(width), "bold"), "  ")
            text = visible("" if row.path and row.text == "…" else row.text)
            if row.note:
                text += visible(f"  ({row.note})", "dim")
            lines = self._wrapped(label, text, width + 2)
            if is_shortened(row) and (word := self._word(row.path)) != row.label:
                # It is never broken, so that it can be copied.
                path = visible(f"{'  ' if text else ''}path: {word}", "dim")
                if self.console.is_terminal and (lines[-1] + path).cell_len > self.console.width:
                    lines.append(Text(" " * (width if text else width + 2)))
                lines[-1] += path
            for line in lines:
                self._print(line)

    def _wrapped(self, label: Text, text: Text, indent: int) -> list[Text]:
        """On a terminal a long value goes on beneath itself. In a pipe each row is one line."""
        room = self.console.width - indent
        if (
            not self.console.is_terminal
            or (label + text).cell_len <= self.console.width
            or room < 20
        ):
            return [label + text]
        lines = [Text(" " * indent) + it for it in text.wrap(self.console, room)]
        return (
            [label, *lines] if label.cell_len > indent else [label + lines[0][indent:], *lines[1:]]
        )

    def _print_how_to_open(self, rows: Sequence[Row], opened: str = "") -> None:
        if path := next((row.path for row in rows if is_shortened(row)), ""):
            step = path.removeprefix(opened)
            example = f"{path}, or only {step}" if opened and step.startswith((".", "[")) else path
            # A bare name may be a word of the prompt too, as `right` and `n` are.
            is_bare = path.isidentifier() and path != "returned"
            typed = f"type open {path}" if is_bare else f"type its path, such as {example}"
            how = typed if self.is_asking else self._command(path)
            self._print(visible(f"To open a {_MARK}: {how}", "dim"))
        elif not self.run.values and any("…" in row.text for row in rows):
            self._print(Text("To open a …, record the run again: this one has only texts.", "dim"))

    def _command(self, path: str) -> str:
        return f"graphlocator value {self.exploration} {self.call} {self._word(path)}"

    def _word(self, path: str) -> str:
        return path if self.is_asking else shell_word(path)

    def _print(self, line: Text) -> None:
        self.console.print(line, soft_wrap=True)


def _marked_label(row: Row) -> str:
    return f"{'  ' * row.depth}{_MARK if is_shortened(row) else ' '} {row.label}"


def _label_width(rows: Sequence[Row]) -> int:
    widths = (len(_marked_label(row)) for row in rows)
    return max((it for it in widths if it <= _WIDEST_LABEL), default=0)


def visible(text: str, style: str = "") -> Text:
    """On one line, with an escape for each character that would not show as itself.

    Rich would drop a carriage return and turn a tab into spaces, and either may be the fault.
    """
    shown = Text(style=style)
    for is_printable, characters in groupby(text, str.isprintable):
        stretch = "".join(characters)
        shown.append(stretch if is_printable else Text(repr(stretch)[1:-1], "reverse"))
    return shown
