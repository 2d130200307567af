"""Finds the source file that an import means, through `package.json` and `tsconfig.json`."""

import posixpath
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar

import msgspec
from wcmatch import glob

from core.rdfs.languages.javascript.file_formats import (
    COMPONENT_SUFFIXES,
    JS_SUFFIXES,
    MANIFEST,
    PNPM,
    TS_SUFFIXES,
    TSCONFIG,
    Manifest,
    Options,
    Tsconfig,
    Workspaces,
)

T = TypeVar("T")
_SPECIFIER = re.compile(r"((?:@[^/]+/)?[^/]*)/?(.*)", re.DOTALL)
_LINK = re.compile(r"(?:file:|link:|portal:|workspace:(?=\.))(.*)")
_RENAMED = re.compile(r"workspace:(@?[^@]+)@.*")
_GLOB = glob.GLOBSTAR | glob.NEGATE | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX
_NAMES = ("tsconfig.json", "jsconfig.json")
_OWN_FOLDER = "${configDir}"

# Each setting's value, and the folder of the file that set it, which its paths start from.
_Settings = dict[str, tuple[Any, str]]
_RELATIVE = re.compile(r"\.\.?(/|$)")
# The usual aliases of a project's own root, for when only a bundler's settings define them.
_FROM_ROOT = re.compile(r"(?:[@~]/|\$(?=lib\b)|(?=src/))(.*)")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_BUILT_SUFFIX = re.compile(r"(\.(esm?|cjs|umd|module|modern|min|d))*\.[cm]?[jt]sx?$")
_SOURCE_FOLDERS = ("src", "source", "lib", "")


def join_paths(folder: str, *paths: str) -> str:
    """A normalized path from the repository's root. The root itself is ""."""
    path = posixpath.normpath(posixpath.join(folder, *paths).replace("\\", "/"))
    return "" if path == "." else path


def folders_above(path: str) -> Iterator[str]:
    """Nearest first."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def relative_to(folder: str, path: str) -> str | None:
    """The rest of `path`, if it lies in `folder`."""
    if not folder:
        return path
    return path[len(folder) + 1 :] if f"{path}/".startswith(f"{folder}/") else None


def best_match(patterns: Mapping[str, T], name: str) -> tuple[T, str] | None:
    """The entry for `name`, and what its `*` stands for. The longest prefix wins."""
    if name in patterns:
        return patterns[name], ""
    fits = []
    for pattern in patterns:
        start, star, end = pattern.partition("*")
        if star and name.startswith(start) and name[len(start) :].endswith(end):
            fits.append((len(start), len(end), pattern))
    if not fits:
        return None
    before, after, pattern = max(fits)
    return patterns[pattern], name[before : len(name) - after]


class Packages:
    """The repository's own packages, each identified by its folder."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        self.manifests = {
            posixpath.dirname(path): msgspec.json.decode(text, type=Manifest)
            for path, text in settings.items()
            if re.search(MANIFEST.path, path)
        }
        listed = {folder: it.workspaces for folder, it in self.manifests.items() if it.workspaces}
        listed |= {
            posixpath.dirname(path): msgspec.json.decode(text, type=Workspaces)
            for path, text in settings.items()
            if re.search(PNPM.path, path)
        }
        self._members = {root: self._members_of(root, globs) for root, globs in listed.items()}

    def _members_of(self, root: str, listed: list[str] | Workspaces) -> dict[str, str]:
        written = listed if isinstance(listed, list) else listed.packages or []
        globs = [
            ("!" if it.startswith("!") else "")
            + join_paths(glob.escape(root, unix=True), it.removeprefix("!"))
            for it in written
        ]
        # Match the manifest's path, as package managers do: `!**/test/**` excludes `test` itself.
        matcher = glob.compile([posixpath.join(it, "package.json") for it in globs], flags=_GLOB)
        return {
            name: folder
            for folder in sorted(self.manifests, key=len, reverse=True)
            if (name := self.manifests[folder].name)
            and matcher.match(join_paths(folder, "package.json"))
        }

    def named(self, specifier: str, importer: str) -> tuple[str, str] | None:
        """The folder of the package that a specifier names, and the subpath in it."""
        match = _SPECIFIER.fullmatch(specifier)
        assert match is not None
        name, subpath = match.groups()
        for folder in folders_above(importer):
            if manifest := self.manifests.get(folder):
                dependencies = (manifest.dev_dependencies or {}) | (manifest.dependencies or {})
                if link := _LINK.match(dependencies.get(name, "")):
                    return join_paths(folder, link[1]), subpath
                if renamed := _RENAMED.match(dependencies.get(name, "")):
                    name = renamed[1]
                if manifest.name == name and (
                    manifest.exports or name not in self._workspace_members(folder)
                ):
                    return folder, subpath
            if name in self._workspace_members(folder):
                return self._workspace_members(folder)[name], subpath
        return None

    def _workspace_members(self, root: str) -> dict[str, str]:
        return self._members.get(root, {})

    def targets(self, folder: str, subpath: str) -> list[str]:
        """Paths in the package, best first. They may be of files that are not built yet."""
        manifest = self.manifests.get(folder, Manifest())
        exports = manifest.exports
        if exports is None:
            fields = (manifest.source, manifest.module, manifest.main, manifest.types)
            return [subpath] if subpath else [*_targets_in([*fields, manifest.typings], ""), ""]
        if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
            exports = {".": exports}
        return _mapped(exports, f"./{subpath}" if subpath else ".")

    def internal(self, specifier: str, importer: str) -> tuple[str, list[str]]:
        """The importer's package, and what its `imports` give for a specifier such as `#db`."""
        folder = next((it for it in folders_above(importer) if it in self.manifests), "")
        return folder, _mapped(self.manifests.get(folder, Manifest()).imports or {}, specifier)


def _mapped(patterns: Mapping[str, object], name: str) -> list[str]:
    found = best_match(patterns, name)
    return list(_targets_in(*found)) if found else []


def _targets_in(target: object, star: str) -> Iterator[str]:
    """The targets under all conditions, because any of them may apply at run time."""
    if isinstance(target, str):
        yield target.replace("*", star)
    elif isinstance(target, dict | list):
        for inner in target.values() if isinstance(target, dict) else target:
            yield from _targets_in(inner, star)


@dataclass(frozen=True)
class Config:
    folder: str
    settings: _Settings

    def locations(self, name: str) -> list[str]:
        value, folder = self.settings.get(name, (None, ""))
        paths = [value] if isinstance(value, str) else value or ()
        return [self._resolve_path(it, folder) for it in paths]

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
        excluded, flags = self.locations("exclude"), glob.GLOBSTAR | glob.FORCEUNIX
        return glob.compile(_globs(included), exclude=_globs(excluded), flags=flags)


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
        paths = (path for it in locations for path in (it, f"{it}.json", join_paths(it, _NAMES[0])))
        return next((path for path in paths if path in self._written), None)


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
