"""Links and removes files and folders, in the ways that Windows allows too."""

import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path


def is_link(path: Path) -> bool:
    """Also true of a junction on Windows, which `os.walk` would enter as if it were a folder."""
    if sys.platform == "win32":
        with suppress(OSError):
            if path.lstat().st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
                return True
    return path.is_symlink()


def make_link(path: Path, target: Path) -> None:
    """On Windows a symlink takes a privilege, so a folder gets a junction and a file is copied."""
    if sys.platform == "win32":
        import _winapi

        if target.is_dir():
            _winapi.CreateJunction(str(target), str(path))
        else:
            shutil.copyfile(target, path)
    else:
        path.symlink_to(target)


def remove(path: Path) -> None:
    """Removes a file, a link or a whole folder, if it is there. No link is followed.

    What is read-only goes too. Git makes its objects so, and Windows then refuses to delete them.
    """
    with suppress(FileNotFoundError):
        if is_link(path):
            path.unlink()
        elif path.is_dir():
            if not os.access(path, os.R_OK | os.W_OK | os.X_OK) or sys.platform == "win32":
                path.chmod(stat.S_IRWXU)
            for inner in list(path.iterdir()):
                remove(inner)
            path.rmdir()
        else:
            if sys.platform == "win32":
                path.chmod(stat.S_IWRITE)
            path.unlink()


def try_remove(path: Path) -> None:
    with suppress(OSError):
        remove(path)
