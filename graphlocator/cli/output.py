"""Writes results to standard output or a file, and warnings and progress to standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from rich.console import Console, ConsoleOptions, ConsoleRenderable, RenderHook, RenderResult
from rich.segment import Segment

from core import progress
from core.atomic_write import replace_file
from core.errors import UserError
from core.sources.addresses import parse_path, without_credentials
from graphlocator.terminal_escapes import escape, escape_json, say


@dataclass(frozen=True)
class _EscapedRenderable:
    inner: ConsoleRenderable

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for text, style, control in console.render(self.inner, options):
            yield Segment(text if control else escape(text), style, control)


class _EscapingHook(RenderHook):
    def process_renderables(self, renderables: list[ConsoleRenderable]) -> list[ConsoleRenderable]:
        return [_EscapedRenderable(it) for it in renderables]


def terminal(*, stderr: bool = False) -> Console:
    # A legacy code page has no Ψ, and an issue may be in any script.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    console.push_render_hook(_EscapingHook())
    return console


def warn(message: str) -> None:
    say(" ".join(without_credentials(message).split("\n")))


def print_json(document: object) -> None:
    write(msgspec.json.encode(document).decode() + "\n", None, is_json=True)


@contextmanager
def progress_bar() -> Iterator[progress.Progress]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield progress.silent
        return
    # Imported late, as a pipe shows no bar.
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda activity, share: bar.update(
            task, description=escape(activity), completed=share
        )


def write(text: str | Iterable[str], file: Path | None, *, is_json: bool = False) -> None:
    """Output to a pipe is escaped too, as `head` and `tee` pass it on to the terminal."""
    parts = [text] if isinstance(text, str) else text
    make_safe = escape_json if is_json else escape
    try:
        if file:
            replace_file(parse_path(str(file)), map(str.encode, parts))
        else:
            sys.stdout.buffer.writelines(make_safe(it).encode() for it in parts)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(
            f"{file or 'The output'} cannot be written ({error.strerror}). Choose another place."
        ) from error
