"""Tells a project's folder from the places where a client starts a server for want of one."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

_SYSTEM_FOLDERS = (
    *("/bin", "/etc", "/home", "/opt", "/tmp", "/usr", "/usr/bin", "/usr/local", "/usr/local/bin"),
    *("/var", "/Applications", "/Users"),
)
_WINDOWS_FOLDERS = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)")
# The files of a packed Electron app, of VS Code and its forks, and of a JetBrains IDE.
_EDITOR_FILES = (
    "resources/app.asar",
    "resources/app/product.json",
    "*/resources/app/product.json",
    "product-info.json",
)


def refusal_of(folder: Path, *, is_named: bool) -> str | None:
    """Why the folder is not served, and the remedy. `is_named` if the person gave it as FOLDER."""
    is_checkout = os.path.exists(folder / ".git")
    # A container's project may be its home folder, but a home folder may be a checkout of dotfiles.
    if is_named and is_checkout:
        return None
    if folder == folder.parent:
        what = "the root of the file system"
    elif (home := Path.home().resolve()).is_relative_to(folder):
        what = "the home folder" if folder == home else "above the home folder"
    elif not is_named and not is_checkout and _holds_programs(folder):
        what = "a folder of the system or of an installed program"
    else:
        return None
    return (
        f"graphlocator was started for {folder}, which is {what} and not a project, so it reads "
        "nothing. In the client's MCP settings, name the project's folder, as in "
        '"args": ["mcp", "/path/to/project"], and restart the server. Or start the client in '
        "that folder."
    )


def project_among(roots: Iterable[str]) -> Path | None:
    """The project that a client's roots name, unless they name none or several."""
    from urllib.request import url2pathname  # late, as it is slow to import

    local = (it for it in map(urlsplit, roots) if it.netloc in ("", "localhost"))
    # VS Code escapes the colon after a drive's letter.
    folders = {Path(url2pathname(it.path.replace("%3A", ":"))).resolve() for it in local}
    projects = [it for it in folders if it.is_dir() and not refusal_of(it, is_named=False)]
    return projects[0] if len(projects) == 1 else None


def _holds_programs(folder: Path) -> bool:
    windows = (Path(os.environ[name]) for name in _WINDOWS_FOLDERS if name in os.environ)
    installed = folder.parent if folder.name == "bin" else folder
    return (
        folder in (Path(it).resolve() for it in _SYSTEM_FOLDERS)
        or any(map(folder.is_relative_to, windows))
        or ".app/Contents/" in f"{folder.as_posix()}/"
        or any(any(installed.glob(pattern)) for pattern in _EDITOR_FILES)
    )
