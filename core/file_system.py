"""Names, links and removes files and folders, in the ways that Windows allows too."""

import re
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

# Reserved characters, a name that ends in a dot or a space, and the names of devices.
_REFUSED_BY_WINDOWS = re.compile(
    r'[<>:"\\|?*\x00-\x1f]|[. ](/|$)|(^|/)(con|prn|aux|nul|com[1-9]|lpt[1-9])([./]|$)',
    re.IGNORECASE,
)


def is_valid_path(path: str, platform: str = sys.platform) -> bool:
    """Whether a file can have this relative path. On Windows, `C:/a` would lead elsewhere."""
    return platform != "win32" or not _REFUSED_BY_WINDOWS.search(path)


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
    try:
        _remove(path)
    except PermissionError:
        _make_writable(path)
        _remove(path)


def try_remove(path: Path) -> None:
    with suppress(OSError):
        remove(path)


def _remove(path: Path) -> None:
    with suppress(FileNotFoundError):
        if path.is_dir() and not is_link(path):
            shutil.rmtree(path)
        else:
            path.unlink()


def _make_writable(path: Path) -> None:
    if is_link(path):
        return
    if path.is_dir():
        path.chmod(stat.S_IRWXU)
        for inner in path.iterdir():
            _make_writable(inner)
    elif sys.platform == "win32":  # elsewhere, only the folder's permissions count
        path.chmod(stat.S_IWRITE)
