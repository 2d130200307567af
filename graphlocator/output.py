"""Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from rich.console import Console, ConsoleOptions, ConsoleRenderable, RenderHook, RenderResult
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.segment import Segment

from core import progress
from core.errors import UserError
from core.sources.naming import pasted_path
from core.sources.remotes import without_credentials

# A file's name, a report, a recorded value or a model's text must not drive the terminal.
_CONTROLS = {
    code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code not in (9, 10)
}


@dataclass(frozen=True)
class _Harmless:
    inner: ConsoleRenderable

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for text, style, control in console.render(self.inner, options):
            yield Segment(text if control else text.translate(_CONTROLS), style, control)


class _Guard(RenderHook):
    def process_renderables(self, renderables: list[ConsoleRenderable]) -> list[ConsoleRenderable]:
        return [_Harmless(it) for it in renderables]


def terminal(*, stderr: bool = False) -> Console:
    # A legacy code page has no Ψ, and an issue may be in any script.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    console.push_render_hook(_Guard())
    return console


def warn(message: str) -> None:
    print(" ".join(without_credentials(message).split("\n")).translate(_CONTROLS), file=sys.stderr)


def print_json(document: object) -> None:
    _write(msgspec.json.encode(document) + b"\n", None)


@contextmanager
def progress_bar() -> Iterator[progress.Progress]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield progress.silent
        return
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda activity, share: bar.update(
            task, description=activity.translate(_CONTROLS), completed=share
        )


def write(text: str, file: Path | None) -> None:
    is_shown = file is None and sys.stdout.isatty()
    _write((text.translate(_CONTROLS) if is_shown else text).encode(), file)


def _write(content: bytes, file: Path | None) -> None:
    try:
        (pasted_path(str(file)).write_bytes if file else sys.stdout.buffer.write)(content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(
            f"{file or 'The output'} cannot be written ({error.strerror}). Choose another place."
        ) from error
