"""Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from core import progress
from core.errors import UserError
from core.sources.naming import pasted_path
from core.sources.remotes import without_credentials


def warn(message: str) -> None:
    print(" ".join(without_credentials(message).split("\n")), file=sys.stderr)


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
        yield lambda activity, share: bar.update(task, description=activity, completed=share)


def write(text: str, file: Path | None) -> None:
    _write(text.encode(), file)


def _write(content: bytes, file: Path | None) -> None:
    try:
        (pasted_path(str(file)).write_bytes if file else sys.stdout.buffer.write)(content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(
            f"{file or 'The output'} cannot be written ({error.strerror}). Choose another place."
        ) from error
