"""Finds the source file that an import means, through `package.json` and `tsconfig.json`."""

import posixpath
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache

from core.rdfs.languages.javascript.packages import Packages
from core.rdfs.languages.javascript.paths import folders_above, join_paths
from core.rdfs.languages.javascript.settings import COMPONENT_SUFFIXES, JS_SUFFIXES, TS_SUFFIXES
from core.rdfs.languages.javascript.tsconfigs import Config, Tsconfigs

_RELATIVE = re.compile(r"\.\.?(/|$)")
# The usual aliases of a project's own root, for when only a bundler's settings define them.
_FROM_ROOT = re.compile(r"(?:[@~]/|\$(?=lib\b)|(?=src/))(.*)")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_BUILT_SUFFIX = re.compile(r"(\.(esm?|cjs|umd|module|modern|min|d))*\.[cm]?[jt]sx?$")
_SOURCE_FOLDERS = ("src", "source", "lib", "")


class ModuleResolver:
    def __init__(self, files: Container[str], settings: Mapping[str, str]) -> None:
        self._files = files
        self._packages = Packages(settings)
        self._tsconfigs = Tsconfigs(settings, self._packages)
        self._exported = cache(self._find_exported)

    def file_of(self, specifier: str, importer: str) -> str | None:
        is_typed = not importer.endswith(JS_SUFFIXES)
        config = self._tsconfigs.config_for(importer)
        if _RELATIVE.match(specifier):
            locations = _relative(specifier, importer, config)
            return self._first(locations, is_typed) or self._entry(locations[0])
        return (
            self._first(config.aliased(specifier), is_typed)
            or self._in_package(specifier, importer)
            or self._first(_from_root(specifier, importer), is_typed)
        )

    def _in_package(self, specifier: str, importer: str) -> str | None:
        if specifier.startswith("#"):
            folder, targets = self._packages.internal(specifier, importer)
            if found := self._source(folder, [it for it in targets if _RELATIVE.match(it)]):
                return found
            specifier = next(iter(targets), "")  # it may stand for another package
        package = self._packages.named(specifier, importer)
        return package and self._exported(*package)

    def _entry(self, location: str) -> str | None:
        folder = location.rstrip("/")
        return self._exported(folder, "") if folder in self._packages.manifests else None

    def _find_exported(self, folder: str, subpath: str) -> str | None:
        targets = self._packages.targets(folder, subpath)
        # A bundle may have any name, so its entry point is also looked for under the subpath.
        entries = [f"src/{subpath}", f"{subpath}/src", subpath] if subpath else ["src", ""]
        return self._source(folder, targets, entries) if targets else None

    def _source(self, folder: str, targets: list[str], entries: Iterable[str] = ()) -> str | None:
        """Prefers code to its declarations, and a source file to what was built from it."""
        locations = [it for target in targets for it in self._origins(folder, target)]
        locations += [join_paths(folder, entry) for entry in entries]
        found = [file for location in locations if (file := self._file(location, True))]
        return min(found, key=lambda file: file.endswith(_DECLARATIONS), default=None)

    def _origins(self, folder: str, target: str) -> Iterator[str]:
        path, stem = join_paths(folder, target), _BUILT_SUFFIX.sub("", join_paths("", target))
        yield from self._tsconfigs.sources_of(join_paths(folder, stem))
        if path in self._files and not path.endswith((*JS_SUFFIXES, *_DECLARATIONS)):
            yield path
        # `dist/esm/cart.js` is built from `src/esm/cart.ts` or `src/cart.ts`.
        parts = stem.split("/")
        rests = [] if parts[0] == "src" else ["/".join(parts[at:]) for at in range(1, len(parts))]
        yield from (join_paths(folder, "src", rest) for rest in rests[:2])
        yield path
        yield from (join_paths(folder, it, rest) for rest in rests for it in _SOURCE_FOLDERS)

    def _first(self, locations: Iterable[str], is_typed: bool) -> str | None:
        for location in locations:
            compiled_from = self._tsconfigs.sources_of(location)
            for spelling in (location, *compiled_from):
                if file := self._file(spelling, is_typed):
                    return file
        return None

    def _file(self, path: str, is_typed: bool) -> str | None:
        own, other = (TS_SUFFIXES, JS_SUFFIXES) if is_typed else (JS_SUFFIXES, TS_SUFFIXES)
        # TypeScript imports `cart.ts` by the name that it will have, `cart.js`.
        stem = posixpath.splitext(path)[0] if path.endswith(JS_SUFFIXES) else path
        if path in self._files and not (is_typed and f"{stem}.ts" in self._files):
            return path
        names = (
            name + suffix
            for suffixes in ((*own, *other), (*_DECLARATIONS, *COMPONENT_SUFFIXES))
            for name in (stem, join_paths(path, "index"))
            for suffix in suffixes
        )
        return next((name for name in names if name in self._files), None)


def _relative(specifier: str, importer: str, config: Config) -> list[str]:
    path = join_paths(posixpath.dirname(importer), specifier)
    # With its slash, a folder is not taken for a file of the same name.
    slash = "/" if path and specifier.endswith(("/", ".")) else ""
    return [location + slash for location in (path, *config.merged_with(path))]


def _from_root(specifier: str, importer: str) -> Iterator[str]:
    if aliased := _FROM_ROOT.match(specifier):
        ancestors = list(folders_above(importer))
        yield from (posixpath.join(above, "src", aliased[1]) for above in ancestors)
        yield from (posixpath.join(above, aliased[1]) for above in reversed(ancestors))
