"""Matches paths as another machine had them to the repository's files.

One path says little: many projects have a `models.py`. So each path only proposes *mounts*, such
as "/app there is backend/ here", and the mounts on which the most paths agree are accepted.
"""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

from core.errors import UserError
from core.rdfs.graph import Rdfs
from core.rdfs.languages import is_test_path, language_of
from core.recording.format import remark_about
from core.text import clipped

# A path whose suffix more files share, such as `__init__.py`, proposes no mount. It can still be
# matched through a mount that other paths propose.
_MAX_NAMESAKES = 20
# Of the paths beneath a mount, the share that must fit the repository.
_MIN_FIT = 1 / 3
# The same, where only names agree and no folder does.
_MIN_FIT_BY_NAME = 2 / 3

_Parts = tuple[str, ...]

_USUAL_ROOTS: tuple[_Parts, ...] = ((), ("src",), ("lib",))
_INSTALLED = frozenset({"site-packages", "dist-packages"})
_DOWNLOADED = re.compile(r".*(?:^|/)(?:node_modules|\.yarn|pkg/mod|__pypackages__)(?=/)")
_PYTHON_HOME = re.compile(r"(.*/(?:lib(?:64)?/(?:python|pypy)[\d.]+t?|Lib))/(\w+)")
_NOT_A_FILE = re.compile(r"<|node:|evalmachine\.|$")


class _Path(NamedTuple):
    parts: _Parts
    library: int  # how many parts name the folder of libraries that it lies in, if it does
    is_installed: bool  # in site-packages, where the project itself may be


class _Mount(NamedTuple):
    there: _Parts
    here: _Parts


_Matches = dict[_Path, _Parts]


def match_paths(paths: Iterable[str], rdfs: Rdfs) -> dict[str, str]:
    """The repository's file for each path that has one."""
    parsed = {path: _parse(path) for path in paths if not _NOT_A_FILE.match(path)}
    code = {path for path in parsed.values() if language_of(path.parts[-1])}
    matches = _Matcher(code, _source_files(rdfs)).match()
    return {given: "/".join(matches[path]) for given, path in parsed.items() if path in matches}


def may_be_project_file(path: str) -> bool:
    """Whether it is source code outside any library, so that its absence deserves a remark."""
    parsed = _parse(path)
    return not (_NOT_A_FILE.match(path) or parsed.library) and bool(language_of(parsed.parts[-1]))


def normalize_path(path: str) -> str:
    """With forward slashes, and with no scheme, query or `..`."""
    if url := re.match(r"[a-z][a-z-]+://[^/]*([^?#]*)", path):
        path = unquote(url[1])
    path = path.replace("\\", "/").removeprefix("//?/")
    path = re.sub(r"^/?([A-Za-z]):/", lambda drive: f"/{drive[1].upper()}:/", path)
    return posixpath.normpath(path)


def describe_mismatches(
    missing: Iterable[str], changed: Iterable[str], gone: Iterable[str] = ()
) -> list[str]:
    """A sentence each for files that are missing here, files that differ, and lost functions."""
    own = {normalize_path(path) for path in missing if may_be_project_file(path)}
    kinds = (
        (
            ["/".join(path.split("/")[-2:]).lstrip("/") for path in own],
            "is not in this repository",
            "files are not in this repository",
        ),
        (set(changed), "differs from the code that ran", "files differ from the code that ran"),
        (set(gone), "ran, but is not in this code", "functions ran, but are not in this code"),
    )
    return [sentence for kind in kinds for sentence in remark_about(*kind)]


def no_match_error(subject: str, paths: Collection[str], rdfs: Rdfs) -> UserError:
    if not paths:
        return UserError(f"{subject} holds no code that ran. Record the run again.")
    files = _source_files(rdfs)
    by_name = {file.rpartition("/")[2]: file for file in reversed(files)}

    def namesake(path: str) -> str | None:
        return by_name.get(normalize_path(path).rpartition("/")[2])

    theirs = max(paths, key=lambda path: (may_be_project_file(path), namesake(path) is not None))
    return UserError(
        f"{subject} matches no file of this repository. It has paths such as "
        f"{clipped(theirs, 200)}, and the repository has {namesake(theirs) or files[0]}. "
        "Check that the run was of this project, and of its source files, not of a build."
    )


def _source_files(rdfs: Rdfs) -> list[str]:
    digests = rdfs.catalogue.digests
    folders = {path.rpartition("/")[0] for path in digests}
    return [path for path in digests if path not in folders and language_of(path)]


def _parse(given: str) -> _Path:
    path = normalize_path(given)
    parts = tuple(path.split("/"))  # an absolute path starts with ""
    if installed := [at for at, part in enumerate(parts[:-1], 1) if part in _INSTALLED]:
        at = installed[-1]
        return _Path(parts, at + parts[at].endswith(".egg"), True)
    if downloaded := _DOWNLOADED.match(path):
        return _Path(parts, downloaded[0].count("/") + 1, False)
    if (home := _PYTHON_HOME.match(path)) and home[2] in sys.stdlib_module_names:
        return _Path(parts, home[1].count("/") + 1, False)
    return _Path(parts, 0, False)


class _Matcher:
    def __init__(self, paths: set[_Path], files: list[str]) -> None:
        self.files = {tuple(file.split("/")) for file in files}
        self.folders = {file[:-1] for file in self.files}
        self.paths = paths
        names = {path.parts[-1] for path in paths}
        self.by_suffix: defaultdict[_Parts, list[_Parts]] = defaultdict(list)
        for file in self.files:
            for cut in range(len(file)) if file[-1] in names else ():
                self.by_suffix[file[cut:]].append(file)
        self.beneath: defaultdict[_Parts, list[_Path]] = defaultdict(list)
        for path in paths:
            # Only a relative path can have nothing before the part that matches.
            for cut in range(path.parts[0] == "", len(path.parts)):
                self.beneath[path.parts[:cut]].append(path)
        self.matches: _Matches = {}
        self.checkouts: set[_Mount] = set()  # the mounts accepted so far, but for installed copies

    def match(self) -> _Matches:
        mounts = {mount for path in self.paths for mount in self._proposals(path)}
        found = {mount: matches for mount in mounts if (matches := self._apply(mount))}
        weights = {mount: _weight(mount, matches) for mount, matches in found.items()}
        undecided: set[_Path] = set()
        ranked = sorted(found, key=weights.__getitem__, reverse=True)
        for _, equals in groupby(ranked, key=weights.__getitem__):
            claims = defaultdict(set)
            accepted = []
            for mount in equals:
                fresh = {
                    path: file
                    for path, file in found[mount].items()
                    if path not in self.matches and path not in undecided
                }
                if fresh and self._is_credible(mount, fresh):
                    accepted += [mount] if not any(it.is_installed for it in fresh) else []
                    for path, file in fresh.items():
                        claims[path].add(file)
            self.checkouts.update(accepted)
            undecided.update(path for path, files in claims.items() if len(files) > 1)
            self.matches |= {path: min(files) for path, files in claims.items() if len(files) == 1}
        return self.matches

    def _proposals(self, path: _Path) -> Iterator[_Mount]:
        """Mounts onto the files that share its longest suffix, or whose whole path ends it."""
        parts = path.parts
        longest: list[_Parts] = []
        for cut in reversed(range(len(parts))):
            if parts[cut:] not in self.by_suffix:
                break
            longest, shared = self.by_suffix[parts[cut:]], cut
            if parts[cut:] in self.files:
                yield _Mount(parts[:cut], ())
        for file in longest if len(longest) <= _MAX_NAMESAKES else ():
            mount = _Mount(parts[:shared], file[: shared - len(parts)])
            if not self._renames_package(mount, path):
                yield mount

    def _renames_package(self, mount: _Mount, path: _Path) -> bool:
        """A package's name is part of its code: `requests/models.py` is not `shop/models.py`."""
        there, here = mount
        if path.parts[-1].endswith(".java"):
            return bool(there and here and there[0])
        if not path.parts[-1].endswith(".py") or not there or here in _USUAL_ROOTS:
            return False
        return any((*here[:cut], "__init__.py") in self.files for cut in range(1, len(here) + 1))

    def _apply(self, mount: _Mount) -> _Matches:
        cut = len(mount.there)
        return {
            path: file
            for path in self.beneath[mount.there]
            if (file := mount.here + path.parts[cut:]) in self.files
            and (not path.library or self._may_be_installed(mount, path, file))
        }

    def _may_be_installed(self, mount: _Mount, path: _Path, file: _Parts) -> bool:
        """An installed file is the project's only if both are imported under the same name."""
        dropped = len(mount.there) - path.library
        if dropped < 0:  # the repository holds that very folder of libraries
            return True
        if not path.is_installed:
            return False
        if dropped:  # the repository's root may itself be the package
            return dropped == 1 and not mount.here and ("__init__.py",) in self.files
        is_package = len(path.parts) > path.library + 1
        return mount.here in _USUAL_ROOTS or (is_package and not is_test_path("/".join(file)))

    def _is_credible(self, mount: _Mount, fresh: _Matches) -> bool:
        cut = len(mount.there)
        distinctive = [path for path in fresh if path.parts[-1] != "__init__.py"]
        has_folder = any(len(path.parts) > cut + 1 for path in fresh)
        is_taken = any(mount.here == other.here for other in self.checkouts)
        if not mount.there and (has_folder or not mount.here):
            # Relative paths that match whole. Beside a Go module's, they are the standard library.
            return not (is_taken and all(path.parts[-1].endswith(".go") for path in fresh))
        if any(path.is_installed and path.library == cut for path in fresh):
            return self._fit(mount, fresh) >= _MIN_FIT
        if any(path.is_installed and path.library < cut for path in fresh):
            is_first = not self.matches and len(distinctive) > 1
            return is_first and self._fit(mount, fresh) >= _MIN_FIT_BY_NAME
        if has_folder:
            return (len(fresh) > 1 or not self.checkouts) and self._fit(mount, fresh) >= _MIN_FIT
        if len(distinctive) > 1:
            enough = len(distinctive) > 2 or not is_taken
            return enough and self._fit(mount, fresh) >= _MIN_FIT_BY_NAME
        # A single matching name is accepted only if the project is that small.
        is_alone = not self.matches and bool(distinctive) and self._fit(mount, fresh) >= _MIN_FIT
        return is_alone and (
            mount.here in _USUAL_ROOTS or not distinctive[0].parts[-1].endswith(".py")
        )

    def _fit(self, mount: _Mount, fresh: _Matches) -> float:
        """The share of the unmatched paths beneath a mount that have their file or folder here."""
        cut = len(mount.there)
        packages = {path.parts[cut] for path in fresh}
        libraries = {path.library for path in fresh}
        fits = [
            path in fresh
            or (len(path.parts) > cut + 1 and mount.here + path.parts[cut:-1] in self.folders)
            for path in self.beneath[mount.there]
            if path not in self.matches
            and path.library in libraries
            and (path.library != cut or not cut or path.parts[cut] in packages)
        ]
        return sum(fits) / len(fits)


def _weight(mount: _Mount, matches: _Matches) -> tuple[int, int, bool, bool]:
    """Prefers more files, then longer suffixes, then a usual place for code."""
    return (
        sum(path.parts[-1] != "__init__.py" for path in matches),
        sum(len(path.parts) - len(mount.there) for path in matches),
        mount.here in _USUAL_ROOTS,
        not is_test_path("/".join(min(matches.values()))),
    )
