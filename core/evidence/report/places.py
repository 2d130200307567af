"""Finds the code that a path or a frame means. It may come from another machine, or a build."""

import re
from urllib.parse import unquote

from core.evidence.report.generated_code import BUILT
from core.rdfs.graph import Rdfs
from core.rdfs.languages import language_of
from core.rdfs.languages.language import ANY_CELL, Frame
from core.rdfs.model import FUNCTIONS, bare_name
from core.rdfs.notebook_cells import NOTEBOOK

_SOURCES = frozenset({"src", "source", "lib"})
# What a bundler puts before the path, as in `webpack-internal:///(rsc)/./app/page.tsx`.
_BUNDLER = re.compile(r"^(?:webpack|turbopack|rspack|ng)[\w-]*:/+(?:.*/\./|\[project\]/)?")
# Each ends where the path begins that the code is imported by.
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
    agreements = {at: _agreement(rdfs, at, path, frame.function) for at in _namesakes(rdfs, path)}
    best = max(agreements.values(), default=0)
    found = [position for position, length in agreements.items() if length == best > 0]
    return _sources_among(rdfs, found, path)


def functions_at(rdfs: Rdfs, frame: Frame) -> list[int]:
    found = []
    line, table = frame.line or 0, rdfs.vertex_table

    def distance(position: int) -> int:
        spans = table.spans[table.span_offsets[position] : table.span_offsets[position + 1]]
        return min(max(start - line, line - end, 0) for start, end in map(tuple, spans.tolist()))

    for file in files_at(rdfs, frame):
        inside = (table.files == file).nonzero()[0].tolist()
        # The name outranks the line, because the reporter's version is seldom this one.
        nearest = sorted(
            (at for at in inside if bare_name(rdfs.ids[at]) == frame.function), key=distance
        )
        # A compiled file's lines are not the source's.
        is_compiled = rdfs.ids[file].rpartition(".")[2] != frame.path.rpartition(".")[2]
        # Nor is it known whether a notebook's line counts in a cell or in its JSON.
        is_placed = not is_compiled and not frame.path.endswith(NOTEBOOK)
        if not nearest and is_placed and _may_hold(rdfs, file, frame.function):
            nearest = [at for at in inside if not distance(at)]
        found += [at for at in nearest if rdfs.vertex_at(at).type in FUNCTIONS][:1]
    return found


def _namesakes(rdfs: Rdfs, path: str) -> list[int]:
    name = path.rpartition("/")[2]
    stem, suffixes = _transpiled(name)
    names = [stem + suffix for suffix in suffixes] or [name]
    return [at for it in names for at in rdfs.by_name.get(it, ()) if "::" not in rdfs.ids[at]]


def _transpiled(path: str) -> tuple[str, tuple[str, ...]]:
    """Its stem and the suffixes that its source may have, if it may be built from another file."""
    language = language_of(path)
    if language and language.is_transpiled:
        return path.rpartition(".")[0], language.suffixes
    return path, ()


def _agreement(rdfs: Rdfs, file: int, path: str, function: str | None) -> int:
    """How many parts of the two paths agree, from the end. 0 if they are different files."""
    own = _parts(rdfs.ids[file])
    if installed := _PYTHON_PACKAGES.match(path):
        imported = _parts(path[installed.end() :])
        if _is_imported_as(rdfs, own, imported):
            return len(imported)
        # A root that is itself the package does not have its name in any path.
        is_root = "__init__.py" in rdfs and own == imported[1:]
        return len(own) if is_root and _may_hold(rdfs, file, function) else 0
    if installed := _OTHER_PACKAGES.match(path):
        # The package's name need not be in any path, so the function has to bear the file out.
        inner = _parts(path[installed.end() :])
        is_named = _parts(installed[0])[-1] in own
        is_borne_out = _may_hold(rdfs, file, function) if function else len(inner) > 1
        return len(inner) if own[-len(inner) :] == inner and (is_named or is_borne_out) else 0
    theirs = _parts(path)
    if installed := _STANDARD_LIBRARY.match(path):
        inner = _parts(path[installed.end() :])
        # CPython's own repository, or a project in a GOPATH.
        is_it = own == ["Lib", *inner] or (path.endswith(".go") and own in (inner, inner[1:]))
        return len(own) if is_it and _may_hold(rdfs, file, function) else 0
    pairs = enumerate(zip(own[::-1], theirs[::-1], strict=False))
    differs = next((at for at, (ours, other) in pairs if ours != other), None)
    if differs is None:
        return min(len(own), len(theirs))
    # A name alone, in folders that differ, is another project's file. A Java frame has its package.
    return differs if differs > 1 and not (function and path.endswith(".java")) else 0


def _parts(path: str) -> list[str]:
    """Of a script, without the suffix and the folders that a build changes."""
    stem, _ = _transpiled(path)
    *folders, name = stem.split("/")
    ignored = {"", ".", *(() if stem == path else BUILT | _SOURCES)}
    return [*(folder for folder in folders if folder not in ignored), name or folders[-1]]


def _is_imported_as(rdfs: Rdfs, own: list[str], imported: list[str]) -> bool:
    """`shop/requests/models.py` is not `requests/models.py`, if `shop` is a package."""
    above = own[: -len(imported)]
    is_inside = "/".join([*above, "__init__.py"]) in rdfs and _SOURCES.isdisjoint(above[-1:])
    return own[-len(imported) :] == imported and not (above and is_inside)


def _may_hold(rdfs: Rdfs, file: int, function: str | None) -> bool:
    """By the text, since a nested function has no vertex."""
    if function is None:
        return True
    text = rdfs.read(rdfs.catalogue.digests[rdfs.ids[file]])
    return re.search(rf"(?<![\w$]){re.escape(function)}(?![\w$])", text) is not None


def _sources_among(rdfs: Rdfs, files: list[int], path: str) -> list[int]:
    """A fix is made in the source, even where what is built from it lies beside it."""
    sources = [at for at in files if BUILT.isdisjoint(rdfs.ids[at].split("/")[:-1])] or files
    return [at for at in sources if f"/{path}".endswith(f"/{rdfs.ids[at]}")] or sources
