"""A copy of a checkout, which holds one version at a time for the command to run in."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from core.file_system import is_link, is_valid_path, make_link, remove, try_remove
from core.sources.git import run_git
from graphlocator.debug.runner import Runner
from graphlocator.debug.versions import LINK, PROGRAM, Checkout, Entry, Version, files_in

_PREFIX, _LOCK = "graphlocator-copy-", "lock"
_REDIRECT = Path(__file__).with_name("redirect.py")
# A project manager would install the copy into the person's environment, or make another.
_NO_INSTALLING = {
    "UV_NO_SYNC": "1",
    "POETRY_VIRTUALENVS_CREATE": "false",
    "PIXI_NO_INSTALL": "true",
}
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


@contextmanager
def copy_of(checkout: Checkout) -> Iterator["Copy"]:
    remove_abandoned_copies()
    temporary = tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)
    with temporary as folder, FileLock(Path(folder, _LOCK)):
        yield Copy(checkout, Path(folder).resolve())


def remove_abandoned_copies() -> None:
    """The lock of a copy is free once its process has been killed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        # `work` is made under the lock. A Timeout is an OSError, as is another user's folder.
        with suppress(OSError):
            if not is_link(folder) and (folder / "work").exists():
                with FileLock(folder / _LOCK, timeout=0):
                    pass
                remove(folder)  # only now, as Windows does not delete an open file


class Copy:
    def __init__(self, checkout: Checkout, folder: Path) -> None:
        self._checkout, self._boot = checkout, folder / "boot"
        self.root = folder / "work" / checkout.root.name  # which may be the package's name
        self._written: dict[str, tuple[Entry, tuple[int, int]]] = {}
        # Bytecode is reused for a file of the same size and second, so each write gets its own.
        self._clock = int(time.time()) - 86_400
        self.root.mkdir(parents=True)
        # Then the recorder knows the project's top, and git finds no repository further up.
        run_git(self.root, "init", "--quiet", "--template=")
        for path in checkout.shared:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            make_link(self.root / path, checkout.root / path)
        self._boot.mkdir()
        shutil.copyfile(_REDIRECT, self._boot / "sitecustomize.py")
        folders = (checkout.root, self.root, *(checkout.root / it for it in checkout.shared))
        (self._boot / "folders").write_bytes(b"\0".join(map(os.fsencode, folders)))

    def hold(self, version: Version) -> None:
        """Also removes or restores whatever the last run wrote."""
        self._clock += 1
        intact = set()
        for file in list(files_in(self.root)):
            path = file.relative_to(self.root).as_posix()
            if self._written.get(path) == (version.get(path), _state_of(file)):
                intact.add(path)
            elif path not in self._checkout.shared:
                remove(file)
        # An empty folder can be imported.
        kept = {*intact, *self._checkout.shared}
        needed = {parent for it in kept for parent in _parents(it)} | self._checkout.empty_folders
        for parent, folders, _ in os.walk(self.root):
            for name in list(folders):
                path = Path(parent, name).relative_to(self.root).as_posix()
                if path in kept or name in (".git", "__pycache__"):
                    folders.remove(name)
                elif path not in needed:
                    try_remove(Path(parent, name))
                    folders.remove(name)
        for path in sorted(version.keys() - intact):
            # A mix of versions may have a link and a folder of one name. Writing would follow it.
            if not any(it in version for it in _parents(path)) and self._is_free(path):
                self._write(path, version[path])
        for path in self._checkout.empty_folders:
            if not any(it in version for it in (path, *_parents(path))):
                (self.root / path).mkdir(parents=True, exist_ok=True)

    def moved(self, runner: Runner) -> Runner:
        """Code that runs from the checkout all the same is recorded too, so that it is noticed."""
        given = {name: it for name, it in runner.variables.items() if name not in _GIT_PLACES}
        variables = {name: self._moved_text(it) for name, it in given.items()}
        folders = given.get("PYTHONPATH", "").split(os.pathsep)
        imported = (self._moved_word(it, runner) for it in folders)
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(self._boot), *imported]))
        included = (self._moved_word(it, runner) for it in runner.options.include)
        return replace(
            runner,
            command=tuple(self._moved_word(it, runner) for it in runner.command),
            folder=self._moved_path(runner.folder.resolve()),
            variables=variables | _NO_INSTALLING,
            options=runner.options._replace(include=(*included, str(self._checkout.root))),
        )

    def _is_free(self, path: str) -> bool:
        """Where case is ignored, as on macOS, a file or link of another spelling may be there."""
        is_taken = os.path.lexists(self.root / path)
        is_behind_link = any(is_link(self.root / it) for it in _parents(path))
        return is_valid_path(path) and not is_taken and not is_behind_link

    def _write(self, path: str, entry: Entry) -> None:
        file, content = self.root / path, self._checkout.read(entry)
        file.parent.mkdir(parents=True, exist_ok=True)
        if entry.mode == LINK and self._checkout.has_symlinks:
            target = os.path.normpath((self._checkout.root / path).parent / os.fsdecode(content))
            file.symlink_to(self._moved_path(Path(target)))
        else:
            with file.open("xb") as stream:
                stream.write(content)
            file.chmod(0o755 if entry.mode == PROGRAM else 0o644)
            os.utime(file, (self._clock, self._clock))
        self._written[path] = entry, _state_of(file)

    def _moved_path(self, path: Path) -> Path:
        root = self._checkout.root
        is_shared = any(path.is_relative_to(root / it) for it in self._checkout.shared)
        is_inside = path.is_relative_to(root) and not is_shared
        return self.root / path.relative_to(root) if is_inside else path

    def _moved_word(self, word: str, runner: Runner) -> str:
        """A path may lead out of the checkout by `..`, or into it by a link."""
        option, name, test = re.findall(r"(?s)^(-[\w-]+=)?(.*?)(::.*)?$", word)[0]
        path = Path(os.path.abspath(runner.folder / name))
        if not (os.path.isabs(name) or name.startswith("..")) or not os.path.exists(path):
            return self._moved_text(word)
        real = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        moved = self._moved_path(real)
        return f"{option}{path if moved == real else moved}{test}"

    def _moved_text(self, text: str) -> str:
        shared = "".join(rf"(?!{_pattern(f'/{it}')}(?![\w.-]))" for it in self._checkout.shared)
        root = rf"(?<![\w.-]){_pattern(self._checkout.root.as_posix())}(?![\w.-]){shared}"
        return re.sub(root, lambda _: str(self.root), text)


def _pattern(path: str) -> str:
    """Matches the path however it is spelled. Windows ignores case, and takes either slash."""
    escaped = re.escape(path)
    return "(?i:" + escaped.replace("/", r"[\\/]") + ")" if os.name == "nt" else escaped


def _state_of(file: Path) -> tuple[int, int]:
    state = file.lstat()
    return state.st_mtime_ns, state.st_mode


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
