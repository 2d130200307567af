"""Which `tsconfig.json` or `jsconfig.json` governs a file, and what it says with all it extends."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import msgspec
from wcmatch import glob

from core.rdfs.languages.javascript.packages import Packages
from core.rdfs.languages.javascript.paths import best_match, folders_above, join_paths, relative_to
from core.rdfs.languages.javascript.settings import TSCONFIG, Options, Tsconfig

_NAMES = ("tsconfig.json", "jsconfig.json")
_OWN_FOLDER = "${configDir}"

# Each setting's value, and the folder of the file that set it, which its paths start from.
_Settings = dict[str, tuple[Any, str]]


@dataclass(frozen=True)
class Config:
    folder: str
    settings: _Settings

    def locations(self, name: str) -> list[str]:
        value, folder = self.settings.get(name, (None, ""))
        return [
            self._resolve_path(it, folder)
            for it in ([value] if isinstance(value, str) else value or ())
        ]

    def _resolve_path(self, path: str, folder: str) -> str:
        if path.startswith(_OWN_FOLDER):
            return join_paths(self.folder, f".{path.removeprefix(_OWN_FOLDER)}")
        return join_paths(folder, path)

    def aliased(self, specifier: str) -> list[str]:
        """Where a specifier that is not relative may lead, in order."""
        bases = self.locations("base_url")
        paths, folder = self.settings.get("paths", (None, ""))
        targets, star = best_match(paths or {}, specifier) or ([], "")
        start = bases[0] if bases else folder
        mapped = [self._resolve_path(target.replace("*", star), start) for target in targets]
        return mapped + [join_paths(base, specifier) for base in bases]

    def merged_with(self, path: str) -> list[str]:
        """The same path in each of the `rootDirs`, which are one folder when the code runs."""
        roots = self.locations("root_dirs")
        rests = [rest for root in roots if (rest := relative_to(root, path)) is not None]
        return [join_paths(root, min(rests, key=len)) for root in roots if rests]

    def sources_of(self, path: str) -> Iterator[str]:
        """What `path` may be compiled from."""
        for out in self.locations("out_dir") + self.locations("declaration_dir"):
            if (rest := relative_to(out, path)) is not None:
                # Without `rootDir`, the root is the folder that all the sources share.
                included = [it.partition("*")[0] for it in self.locations("include")]
                roots = self.locations("root_dir") or [*included, self.folder]
                yield from (join_paths(root, rest) for root in roots)

    def includes(self, path: str) -> bool:
        return path in self.locations("files") or self._matcher.match(path)

    @cached_property
    def _matcher(self) -> glob.WcMatcher[str]:
        is_listed = "files" in self.settings or "include" in self.settings
        included = self.locations("include") if is_listed else [self.folder]
        flags = glob.GLOBSTAR | glob.FORCEUNIX
        return glob.compile(
            _globs(included), exclude=_globs(self.locations("exclude")), flags=flags
        )


def _globs(locations: list[str]) -> list[str]:
    """A folder matches everything in it, and brackets are literal."""
    plain = [location.replace("[", "[[]") for location in locations]
    return [*plain, *(posixpath.join(location, "**") for location in plain)]


class Tsconfigs:
    """Finds the `tsconfig.json` or `jsconfig.json` of a file, merged with all that it extends."""

    def __init__(self, settings: Mapping[str, str], packages: Packages) -> None:
        self._written = {
            path: msgspec.json.decode(text, type=Tsconfig)
            for path, text in settings.items()
            if re.search(TSCONFIG.path, path)
        }
        self._packages = packages
        self._known: dict[str, _Settings] = {}
        self._by_folder: dict[str, list[Config]] = {}
        self._configs = {
            path: Config(posixpath.dirname(path), self._settings(path)) for path in self._written
        }
        for config in self._configs.values():
            self._by_folder.setdefault(config.folder, []).append(config)
        self._projects = cache(self._find_projects)
        self.config_for = cache(self._find_config)

    def sources_of(self, path: str) -> Iterator[str]:
        for folder in folders_above(path):
            for config in self._by_folder.get(folder, ()):
                yield from config.sources_of(path)

    def _find_config(self, path: str) -> Config:
        """As in an editor: the nearest project that includes the file, or else the nearest."""
        projects = [it for folder in folders_above(path) for it in self._projects(folder)]
        including = (it for it in projects if it.includes(path))
        return next(including, projects[0] if projects else Config("", {}))

    def _find_projects(self, folder: str) -> list[Config]:
        """The folder's own, and those that they refer to."""
        paths = [path for name in _NAMES if (path := join_paths(folder, name)) in self._written]
        for path in paths:
            for reference in self._written[path].references or ():
                found = self._at([join_paths(posixpath.dirname(path), reference.path)])
                if found and found not in paths:
                    paths.append(found)
        return [self._configs[path] for path in paths]

    def _settings(self, path: str) -> _Settings:
        if path not in self._known:
            settings = self._known[path] = {}  # a cycle of `extends` finds the partial result
            written = self._written[path]
            extends = written.extends or []
            for name in [extends] if isinstance(extends, str) else extends:
                if base := self._extended(name, path):
                    settings |= self._settings(base)
            own = msgspec.structs.asdict(written.compiler_options or Options())
            lists = {"files": written.files, "include": written.include, "exclude": written.exclude}
            own |= {name: value for name, value in lists.items() if value is not None}
            folder = posixpath.dirname(path)
            settings |= {name: (it, folder) for name, it in own.items() if it is not msgspec.UNSET}
        return self._known[path]

    def _extended(self, name: str, path: str) -> str | None:
        if name.startswith("."):
            return self._at([join_paths(posixpath.dirname(path), name)])
        if package := self._packages.named(name, path):
            targets = [*self._packages.targets(*package), package[1]]
            return self._at([join_paths(package[0], target) for target in targets])
        return None

    def _at(self, locations: list[str]) -> str | None:
        spellings = (
            path for it in locations for path in (it, f"{it}.json", join_paths(it, _NAMES[0]))
        )
        return next((path for path in spellings if path in self._written), None)
