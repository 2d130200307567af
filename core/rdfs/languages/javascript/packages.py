"""The repository's own packages: which one a name means, and what its subpaths lead to."""

import posixpath
import re
from collections.abc import Iterator, Mapping

import msgspec
from wcmatch import glob

from core.rdfs.languages.javascript.paths import best_match, folders_above, join_paths
from core.rdfs.languages.javascript.settings import MANIFEST, PNPM, Manifest, Workspaces

_SPECIFIER = re.compile(r"((?:@[^/]+/)?[^/]*)/?(.*)", re.DOTALL)
_LINK = re.compile(r"(?:file:|link:|portal:|workspace:(?=\.))(.*)")
_RENAMED = re.compile(r"workspace:(@?[^@]+)@.*")
_GLOB = glob.GLOBSTAR | glob.NEGATE | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX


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
