"""Finds the source file that a specifier means."""

import posixpath
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache

from core.rdfs.languages.javascript import COMPONENTS, SCRIPTS, TYPED
from core.rdfs.languages.javascript.packages import Packages
from core.rdfs.languages.javascript.paths import folders_above, joined
from core.rdfs.languages.javascript.tsconfigs import Config, Tsconfigs

_RELATIVE = re.compile(r"\.\.?(/|$)")
# The usual aliases of a project's own root, for when only a bundler's settings define them.
_FROM_ROOT = re.compile(r"(?:[@~]/|\$(?=lib\b)|(?=src/))(.*)")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_BUILT_SUFFIX = re.compile(r"(\.(esm?|cjs|umd|module|modern|min|d))*\.[cm]?[jt]sx?$")
_SOURCE_FOLDERS = ("src", "source", "lib", "")


class Specifiers:
    def __init__(self, files: Container[str], settings: Mapping[str, str]) -> None:
        self._files = files
        self._packages = Packages(settings)
        self._tsconfigs = Tsconfigs(settings, self._packages)
        self._exported = cache(self._find_exported)

    def file_of(self, specifier: str, importer: str) -> str | None:
        is_typed = not importer.endswith(SCRIPTS)
        config = self._tsconfigs.governing(importer)
        if _RELATIVE.match(specifier):
            places = _relative(specifier, importer, config)
            return self._first(places, is_typed) or self._entry(places[0])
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

    def _entry(self, place: str) -> str | None:
        folder = place.rstrip("/")
        return self._exported(folder, "") if folder in self._packages.manifests else None

    def _find_exported(self, folder: str, subpath: str) -> str | None:
        targets = self._packages.targets(folder, subpath)
        # A bundle may have any name. Its entry is then where the subpath says.
        entries = [f"src/{subpath}", f"{subpath}/src", subpath] if subpath else ["src", ""]
        return self._source(folder, targets, entries) if targets else None

    def _source(self, folder: str, targets: list[str], entries: Iterable[str] = ()) -> str | None:
        """Code goes before its declarations, and a source before what was built from it."""
        places = [it for target in targets for it in self._origins(folder, target)]
        places += [joined(folder, entry) for entry in entries]
        found = [file for place in places if (file := self._file(place, True))]
        return min(found, key=lambda file: file.endswith(_DECLARATIONS), default=None)

    def _origins(self, folder: str, target: str) -> Iterator[str]:
        path, stem = joined(folder, target), _BUILT_SUFFIX.sub("", joined("", target))
        yield from self._tsconfigs.sources_of(joined(folder, stem))
        if path in self._files and not path.endswith((*SCRIPTS, *_DECLARATIONS)):
            yield path
        # `dist/esm/cart.js` is built from `src/esm/cart.ts` or `src/cart.ts`.
        parts = stem.split("/")
        rests = [] if parts[0] == "src" else ["/".join(parts[at:]) for at in range(1, len(parts))]
        yield from (joined(folder, "src", rest) for rest in rests[:2])
        yield path
        yield from (joined(folder, it, rest) for rest in rests for it in _SOURCE_FOLDERS)

    def _first(self, places: Iterable[str], is_typed: bool) -> str | None:
        for place in places:
            compiled_from = self._tsconfigs.sources_of(place)
            for spelling in (place, *compiled_from):
                if file := self._file(spelling, is_typed):
                    return file
        return None

    def _file(self, path: str, is_typed: bool) -> str | None:
        own, other = (TYPED, SCRIPTS) if is_typed else (SCRIPTS, TYPED)
        # TypeScript imports `cart.ts` by the name that it will have, `cart.js`.
        stem = posixpath.splitext(path)[0] if path.endswith(SCRIPTS) else path
        if path in self._files and not (is_typed and f"{stem}.ts" in self._files):
            return path
        names = (
            name + suffix
            for suffixes in ((*own, *other), (*_DECLARATIONS, *COMPONENTS))
            for name in (stem, joined(path, "index"))
            for suffix in suffixes
        )
        return next((name for name in names if name in self._files), None)


def _relative(specifier: str, importer: str, config: Config) -> list[str]:
    path = joined(posixpath.dirname(importer), specifier)
    # With its slash, a folder is not taken for a file of the same name.
    slash = "/" * bool(path and specifier.endswith(("/", ".")))
    return [place + slash for place in (path, *config.merged_with(path))]


def _from_root(specifier: str, importer: str) -> Iterator[str]:
    if aliased := _FROM_ROOT.match(specifier):
        ancestors = list(folders_above(importer))
        yield from (posixpath.join(above, "src", aliased[1]) for above in ancestors)
        yield from (posixpath.join(above, aliased[1]) for above in reversed(ancestors))
