"""Finds the repository's file for a path in a report.

A path may come from another machine or from a build, so it is matched by how it ends.
"""

import re
from urllib.parse import unquote

from core.evidence.report.graph_features import BUILD_FOLDERS
from core.rdfs.graph import Rdfs
from core.rdfs.languages import language_of
from core.rdfs.languages.language import ANY_CELL, Frame
from core.rdfs.notebook_cells import NOTEBOOK

_SOURCE_FOLDERS = frozenset({"src", "source", "lib"})
# What a bundler puts before the path, as in `webpack-internal:///(rsc)/./app/page.tsx`.
_BUNDLER = re.compile(r"^(?:webpack|turbopack|rspack|ng)[\w-]*:/+(?:.*/\./|\[project\]/)?")
# These match the part of an installed file's path that comes before its import path.
_PYTHON_PACKAGES = re.compile(r".*(?:site|dist)-packages/(?:[^/]+\.egg/)?")
_STANDARD_LIBRARY = re.compile(
    r".*(?:/lib(?:64)?/python[\d.]+/|/Python[\d-]+/[Ll]ib/|/go[\d.-]*/(?:libexec/)?src/(?=\w+/))"
)
_OTHER_PACKAGES = re.compile(r".*(?:node_modules/(?:@[^/]+/)?[^/]+/|/pkg/mod/.*@v[^/]+/)")


def files_at(rdfs: Rdfs, frame: Frame) -> list[int]:
    """The files whose paths end most like the frame's. A library's frame has none."""
    if frame.path == ANY_CELL:
        files = rdfs.vertex_table.files[rdfs.by_name.get(frame.function or "", [])].tolist()
        return [at for at in dict.fromkeys(files) if rdfs.ids[at].endswith(NOTEBOOK)]
    path = _BUNDLER.sub("", unquote(frame.path).replace("\\", "/"))
    agreements = {
        at: _matching_parts(rdfs, at, path, frame.function) for at in _files_named_like(rdfs, path)
    }
    best = max(agreements.values(), default=0)
    found = [position for position, length in agreements.items() if length == best > 0]
    return _sources_among(rdfs, found, path)


def _files_named_like(rdfs: Rdfs, path: str) -> list[int]:
    name = path.rpartition("/")[2]
    stem, suffixes = _split_transpiled(name)
    names = [stem + suffix for suffix in suffixes] or [name]
    return [at for it in names for at in rdfs.by_name.get(it, ()) if "::" not in rdfs.ids[at]]


def _split_transpiled(path: str) -> tuple[str, tuple[str, ...]]:
    """The path's stem and its source's possible suffixes, if it may be built from another file."""
    language = language_of(path)
    if language and language.is_transpiled:
        return path.rpartition(".")[0], language.suffixes
    return path, ()


def _matching_parts(rdfs: Rdfs, file: int, path: str, function: str | None) -> int:
    """How many parts of the two paths agree, from the end. 0 if they are different files."""
    own = _path_parts(rdfs.ids[file])
    if installed := _PYTHON_PACKAGES.match(path):
        imported = _path_parts(path[installed.end() :])
        if _is_imported_as(rdfs, own, imported):
            return len(imported)
        # A root that is itself the package does not have its name in any path.
        is_root = "__init__.py" in rdfs and own == imported[1:]
        return len(own) if is_root and may_define(rdfs, file, function) else 0
    if installed := _OTHER_PACKAGES.match(path):
        # The package's name may be in no path of the repository. Then the function must confirm the
        # file.
        inner = _path_parts(path[installed.end() :])
        is_named = _path_parts(installed[0])[-1] in own
        is_confirmed = may_define(rdfs, file, function) if function else len(inner) > 1
        return len(inner) if own[-len(inner) :] == inner and (is_named or is_confirmed) else 0
    theirs = _path_parts(path)
    if installed := _STANDARD_LIBRARY.match(path):
        inner = _path_parts(path[installed.end() :])
        # CPython's own repository, or a project in a GOPATH.
        is_same_file = own == ["Lib", *inner] or (
            path.endswith(".go") and own in (inner, inner[1:])
        )
        return len(own) if is_same_file and may_define(rdfs, file, function) else 0
    pairs = enumerate(zip(own[::-1], theirs[::-1], strict=False))
    differs = next((at for at, (ours, other) in pairs if ours != other), None)
    if differs is None:
        return min(len(own), len(theirs))
    # If only the file name agrees, it is another project's file. A Java frame gives its whole
    # package, so all of that must agree.
    return differs if differs > 1 and not (function and path.endswith(".java")) else 0


def _path_parts(path: str) -> list[str]:
    """For a transpiled file, this omits the suffix and the folders that a build changes."""
    stem, _ = _split_transpiled(path)
    *folders, name = stem.split("/")
    ignored = {"", ".", *(() if stem == path else BUILD_FOLDERS | _SOURCE_FOLDERS)}
    return [*(folder for folder in folders if folder not in ignored), name or folders[-1]]


def _is_imported_as(rdfs: Rdfs, own: list[str], imported: list[str]) -> bool:
    """`shop/requests/models.py` is not `requests/models.py`, if `shop` is a package."""
    above = own[: -len(imported)]
    is_inside = "/".join([*above, "__init__.py"]) in rdfs and _SOURCE_FOLDERS.isdisjoint(above[-1:])
    return own[-len(imported) :] == imported and not (above and is_inside)


def may_define(rdfs: Rdfs, file: int, function: str | None) -> bool:
    """Searches the file's text for the name, since a nested function has no vertex."""
    if function is None:
        return True
    text = rdfs.read(rdfs.catalogue.digests[rdfs.ids[file]])
    return re.search(rf"(?<![\w$]){re.escape(function)}(?![\w$])", text) is not None


def _sources_among(rdfs: Rdfs, files: list[int], path: str) -> list[int]:
    """Prefers source files to build output, since a fix is made in the source."""
    sources = [at for at in files if not is_built(rdfs.ids[at])] or files
    return [at for at in sources if f"/{path}".endswith(f"/{rdfs.ids[at]}")] or sources


def is_built(path: str) -> bool:
    return not BUILD_FOLDERS.isdisjoint(path.split("/")[:-1])


def is_in_package(path: str) -> bool:
    """Whether it lies in a downloaded JavaScript or Go package."""
    return _OTHER_PACKAGES.match(path) is not None
