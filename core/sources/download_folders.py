"""Locks, creates and removes the folders of clones and releases.

Several processes may want the same folder at once, and any of them may be killed midway.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from core.file_system import is_link, remove, try_remove
from core.progress import Progress

_LOCK, _UNFINISHED = ".lock", ".unfinished"


@contextmanager
def lock_folder(folder: Path, progress: Progress) -> Iterator[None]:
    """Waits until no other process or thread is changing the folder."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}{_LOCK}")
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            progress("Waiting for another download", None)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def create_atomically(folder: Path) -> Iterator[Path]:
    """Yields a temporary folder to fill, then renames it. Call it inside `lock_folder`."""
    unfinished = Path(f"{folder}{_UNFINISHED}")
    try_remove(unfinished)
    unfinished.mkdir()
    try:
        yield unfinished
        unfinished.rename(folder)
    finally:
        try_remove(unfinished)


def remove_downloads(downloads: Path, progress: Progress) -> None:
    """Symlinks are not followed, since their targets were not downloaded."""
    folders = () if is_link(downloads) else downloads.glob("*")
    ours = (it for it in folders if it.is_dir() and not is_link(it))
    for name in {it.name.removesuffix(_UNFINISHED) for it in ours}:
        with lock_folder(downloads / name, progress):
            remove_folder(downloads / name)


def remove_folder(folder: Path) -> None:
    """Call it inside `lock_folder`."""
    unfinished = Path(f"{folder}{_UNFINISHED}")
    try_remove(unfinished)
    with suppress(FileNotFoundError):
        folder.rename(unfinished)  # so a half-deleted folder never looks complete
        remove(unfinished)
