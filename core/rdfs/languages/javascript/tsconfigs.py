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
from core.rdfs.languages.javascript.paths import below, best_match, folders_above, joined
from core.rdfs.languages.javascript.settings import TSCONFIG, Options, Tsconfig

_NAMES = ("tsconfig.json", "jsconfig.json")
_OWN_FOLDER = "${configDir}"

# Each setting's value, and the folder of the file that set it, which its paths start from.
_Settings = dict[str, tuple[Any, str]]


@dataclass(frozen=True)
class Config:
    folder: str
    settings: _Settings

    def places(self, name: str) -> list[str]:
        value, folder = self.settings.get(name, (None, ""))
        return [
            self._place(it, folder) for it in ([value] if isinstance(value, str) else value or ())
        ]

    def _place(self, path: str, folder: str) -> str:
        if path.startswith(_OWN_FOLDER):
            return joined(self.folder, f".{path.removeprefix(_OWN_FOLDER)}")
        return joined(folder, path)

    def aliased(self, specifier: str) -> list[str]:
        """Where a specifier that is not relative may lead, in order."""
        bases = self.places("base_url")
        paths, folder = self.settings.get("paths", (None, ""))
        targets, star = best_match(paths or {}, specifier) or ([], "")
        start = bases[0] if bases else folder
        mapped = [self._place(target.replace("*", star), start) for target in targets]
        return mapped + [joined(base, specifier) for base in bases]

    def merged_with(self, path: str) -> list[str]:
        """The same path in each of the `rootDirs`, which are one folder when the code runs."""
        roots = self.places("root_dirs")
        rests = [rest for root in roots if (rest := below(root, path)) is not None]
        return [joined(root, min(rests, key=len)) for root in roots if rests]

    def sources_of(self, path: str) -> Iterator[str]:
        """What `path` may be compiled from."""
        for out in self.places("out_dir") + self.places("declaration_dir"):
            if (rest := below(out, path)) is not None:
                # Without `rootDir`, the root is the folder that all the sources share.
                included = [it.partition("*")[0] for it in self.places("include")]
                roots = self.places("root_dir") or [*included, self.folder]
                yield from (joined(root, rest) for root in roots)

    def includes(self, path: str) -> bool:
        return path in self.places("files") or self._matcher.match(path)

    @cached_property
    def _matcher(self) -> glob.WcMatcher[str]:
        is_listed = "files" in self.settings or "include" in self.settings
        included = self.places("include") if is_listed else [self.folder]
        flags = glob.GLOBSTAR | glob.FORCEUNIX
        return glob.compile(_globs(included), exclude=_globs(self.places("exclude")), flags=flags)


def _globs(places: list[str]) -> list[str]:
    """A folder stands for all that it holds, and brackets mean nothing."""
    plain = [place.replace("[", "[[]") for place in places]
    return [*plain, *(posixpath.join(place, "**") for place in plain)]


class Tsconfigs:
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
        self.governing = cache(self._find_governing)

    def sources_of(self, path: str) -> Iterator[str]:
        for folder in folders_above(path):
            for config in self._by_folder.get(folder, ()):
                yield from config.sources_of(path)

    def _find_governing(self, path: str) -> Config:
        """As in an editor: the nearest project that includes the file, or else the nearest."""
        projects = [it for folder in folders_above(path) for it in self._projects(folder)]
        including = (it for it in projects if it.includes(path))
        return next(including, projects[0] if projects else Config("", {}))

    def _find_projects(self, folder: str) -> list[Config]:
        """The folder's own, and those that they refer to."""
        paths = [path for name in _NAMES if (path := joined(folder, name)) in self._written]
        for path in paths:
            for reference in self._written[path].references or ():
                found = self._at([joined(posixpath.dirname(path), reference.path)])
                if found and found not in paths:
                    paths.append(found)
        return [self._configs[path] for path in paths]

    def _settings(self, path: str) -> _Settings:
        if path not in self._known:
            settings = self._known[path] = {}  # a cycle finds it as it is so far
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
            return self._at([joined(posixpath.dirname(path), name)])
        if package := self._packages.named(name, path):
            targets = [*self._packages.targets(*package), package[1]]
            return self._at([joined(package[0], target) for target in targets])
        return None

    def _at(self, places: list[str]) -> str | None:
        spellings = (path for it in places for path in (it, f"{it}.json", joined(it, _NAMES[0])))
        return next((path for path in spellings if path in self._written), None)
