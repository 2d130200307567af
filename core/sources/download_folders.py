"""Downloaded folders, which several processes may want at once and any may be killed making."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from core.progress import Progress

LOCK, UNFINISHED = ".lock", ".unfinished"


@contextmanager
def lock_folder(folder: Path, progress: Progress) -> Iterator[None]:
    """Waits until no other process or thread is changing the folder."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}{LOCK}")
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
    """A folder to fill, while `holding`. It is renamed last, so one that exists is whole."""
    unfinished = Path(f"{folder}{UNFINISHED}")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir()
    try:
        yield unfinished
        unfinished.rename(folder)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def remove_all(downloads: Path, progress: Progress) -> None:
    """What a link leads to is not ours, and stays."""
    folders = () if downloads.is_symlink() else downloads.glob("*")
    ours = (it for it in folders if it.is_dir() and not it.is_symlink())
    for name in {it.name.removesuffix(UNFINISHED) for it in ours}:
        with lock_folder(downloads / name, progress):
            remove_folder(downloads / name)


def remove_folder(folder: Path) -> None:
    """While `holding`."""
    unfinished = Path(f"{folder}{UNFINISHED}")
    shutil.rmtree(unfinished, ignore_errors=True)
    with suppress(FileNotFoundError):
        folder.rename(unfinished)  # so that a kill leaves no half that looks whole
        shutil.rmtree(unfinished)
