"""Finds the vertices that a report mentions: by name, by path, or in a stack trace.

A path may come from another machine or from a build, so it is matched by how it ends.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from pathlib import PurePosixPath
from urllib.parse import unquote

from core.evidence.report.graph_features import BUILD_FOLDERS, file_name, graph_features_of
from core.evidence.report.parser import Report
from core.rdfs.graph import Rdfs
from core.rdfs.languages import CONSTRUCTORS, LANGUAGES, language_of
from core.rdfs.languages.language import ANY_CELL, Frame
from core.rdfs.model import FUNCTIONS, VertexType, bare_name
from core.rdfs.notebook_cells import NOTEBOOK
from core.rdfs.text_index import IDENTIFIER, UNSPACED

MOST_FRAMES = 200
MOST_PATHS = 200

_SOURCE_FOLDERS = frozenset({"src", "source", "lib"})
# What a bundler puts before the path, as in `webpack-internal:///(rsc)/./app/page.tsx`.
_BUNDLER = re.compile(r"^(?:webpack|turbopack|rspack|ng)[\w-]*:/+(?:.*/\./|\[project\]/)?")
# These match the part of an installed file's path that comes before its import path.
_PYTHON_PACKAGES = re.compile(r".*(?:site|dist)-packages/(?:[^/]+\.egg/)?")
_STANDARD_LIBRARY = re.compile(
    r".*(?:/lib(?:64)?/python[\d.]+/|/Python[\d-]+/[Ll]ib/|/go[\d.-]*/(?:libexec/)?src/(?=\w+/))"
)
_OTHER_PACKAGES = re.compile(r".*(?:node_modules/(?:@[^/]+/)?[^/]+/|/pkg/mod/.*@v[^/]+/)")

# These methods are called through an operator or a built-in, so a report seldom names them.
_IMPLIED_METHODS = [
    (r"\bconstruct|\binstantiat|\binitiali[sz]", CONSTRUCTORS),
    *(pair for language in LANGUAGES for pair in language.implied_methods.items()),
]
_MODULE_SUFFIXES = [s for it in LANGUAGES if not it.is_named_by_folder for s in it.suffixes]


@dataclass(frozen=True)
class Mentions:
    """The mentioned vertices, by position. A name that several share counts for less with each."""

    named: dict[int, float]
    named_in_prose: dict[int, float]
    named_in_title: dict[int, float]
    spelled: dict[int, float]  # its name is any word of the report, even a plain one
    implied: frozenset[int]  # the special method behind an operator or a word
    qualified: dict[int, float]  # as in `Cart.total`
    files: dict[int, float]
    frames: dict[int, int]  # the depth of each function in a trace; 0 is where it raised
    referenced: frozenset[int]  # it holds a line that the report refers to


def find_mentions(rdfs: Rdfs, report: Report) -> Mentions:
    features = graph_features_of(rdfs)

    def weigh_by_ambiguity(groups: Iterable[list[int]]) -> dict[int, float]:
        found: dict[int, float] = {}
        for group in groups:
            kept = [at for at in group if features.is_product[at]]
            kept = [at for at in kept if not features.is_erased[at]] or kept
            for position in kept:
                found[position] = max(found.get(position, 0), len(kept) ** -0.5)
        return found

    def is_meant(position: int, name: str) -> bool:
        """A Java constructor has its class's name, which means the class unless it is called."""
        is_constructor = features.is_function[position] and not features.has_own_name[position]
        return not is_constructor or f"{name}(" in report.text

    def by_name(names: Iterable[str]) -> dict[int, float]:
        parts = dict.fromkeys(part for name in names for part in name.split("."))
        return weigh_by_ambiguity(
            [at for at in rdfs.by_name.get(it, ()) if is_meant(at, it)] for it in parts
        )

    pairs = {pair for name in report.names for pair in pairwise(name.split("."))}
    qualified = weigh_by_ambiguity(_members(rdfs, *pair) for pair in sorted(pairs))
    is_file = rdfs.of_type({VertexType.FILE})
    traced = [replace(frame, line=None) for trace in report.traces for frame in trace]
    written = [Frame(path, None, None) for path in report.paths]
    places = list(dict.fromkeys([*written, *traced]))[:MOST_PATHS]
    non_ascii = _non_ascii_names(rdfs, report.gist)
    files = weigh_by_ambiguity(
        [*(_files_at(rdfs, place) for place in places), *_files_among(rdfs, non_ascii)]
    )
    files |= {position: weight for position, weight in qualified.items() if is_file[position]}
    implied = (names for sign, names in _IMPLIED_METHODS if re.search(sign, report.prose.lower()))
    references = report.line_references[:MOST_FRAMES]
    return Mentions(
        named=by_name([*report.names, *non_ascii]),
        named_in_prose=by_name([*report.prose_names, *_non_ascii_names(rdfs, report.prose)]),
        named_in_title=by_name(
            [*IDENTIFIER.findall(report.title), *_non_ascii_names(rdfs, report.title)]
        ),
        spelled=by_name([*IDENTIFIER.findall(report.gist), *non_ascii]),
        implied=frozenset(by_name(name for names in implied for name in names)),
        qualified=qualified,
        files=files,
        frames=_frame_depths(rdfs, report),
        referenced=frozenset(at for frame in references for at in _functions_at(rdfs, frame)),
    )


def _files_at(rdfs: Rdfs, frame: Frame) -> list[int]:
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


def _functions_at(rdfs: Rdfs, frame: Frame) -> list[int]:
    found = []
    line, table = frame.line or 0, rdfs.vertex_table

    def distance(position: int) -> int:
        spans = table.spans[table.span_offsets[position] : table.span_offsets[position + 1]]
        return min(max(start - line, line - end, 0) for start, end in map(tuple, spans.tolist()))

    for file in _files_at(rdfs, frame):
        inside = (table.files == file).nonzero()[0].tolist()
        # The name outranks the line, because the reporter's version is seldom this one.
        nearest = sorted(
            (at for at in inside if bare_name(rdfs.ids[at]) == frame.function), key=distance
        )
        # A compiled file's lines are not the source's.
        is_compiled = rdfs.ids[file].rpartition(".")[2] != frame.path.rpartition(".")[2]
        # A notebook's line number may count in a cell or in its JSON, so it is not used.
        is_placed = not is_compiled and not frame.path.endswith(NOTEBOOK)
        if not nearest and is_placed and _may_define(rdfs, file, frame.function):
            nearest = [at for at in inside if not distance(at)]
        found += [at for at in nearest if rdfs.vertex_at(at).type in FUNCTIONS][:1]
    return found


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
        return len(own) if is_root and _may_define(rdfs, file, function) else 0
    if installed := _OTHER_PACKAGES.match(path):
        # The package's name may be in no path of the repository. Then the function must confirm the
        # file.
        inner = _path_parts(path[installed.end() :])
        is_named = _path_parts(installed[0])[-1] in own
        is_confirmed = _may_define(rdfs, file, function) if function else len(inner) > 1
        return len(inner) if own[-len(inner) :] == inner and (is_named or is_confirmed) else 0
    theirs = _path_parts(path)
    if installed := _STANDARD_LIBRARY.match(path):
        inner = _path_parts(path[installed.end() :])
        # CPython's own repository, or a project in a GOPATH.
        is_same_file = own == ["Lib", *inner] or (
            path.endswith(".go") and own in (inner, inner[1:])
        )
        return len(own) if is_same_file and _may_define(rdfs, file, function) else 0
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


def _may_define(rdfs: Rdfs, file: int, function: str | None) -> bool:
    """Searches the file's text for the name, since a nested function has no vertex."""
    if function is None:
        return True
    text = rdfs.read(rdfs.catalogue.digests[rdfs.ids[file]])
    return re.search(rf"(?<![\w$]){re.escape(function)}(?![\w$])", text) is not None


def _sources_among(rdfs: Rdfs, files: list[int], path: str) -> list[int]:
    """Prefers source files to build output, since a fix is made in the source."""
    sources = [
        at for at in files if BUILD_FOLDERS.isdisjoint(rdfs.ids[at].split("/")[:-1])
    ] or files
    return [at for at in sources if f"/{path}".endswith(f"/{rdfs.ids[at]}")] or sources


def _non_ascii_names(rdfs: Rdfs, text: str) -> list[str]:
    """The repository's non-ASCII names that the text holds, even with no spaces around them."""
    if text.isascii():
        return []
    found = []
    # The longest go first, so that 计算运费 does not name 运费 as well.
    for name in sorted(graph_features_of(rdfs).non_ascii_names, key=len, reverse=True):
        if len(name) > 1 and name in text:
            edge = "[A-Za-z0-9_]" if UNSPACED.search(name) else r"\w"
            text, count = re.subn(rf"(?<!{edge}){re.escape(name)}(?!{edge})", " ", text)
            if count:
                found.append(name)
    return found


def _files_among(rdfs: Rdfs, names: list[str]) -> list[list[int]]:
    return [rdfs.by_name[name] for name in names if "." in name]


def _members(rdfs: Rdfs, holder: str, name: str) -> list[int]:
    """What `holder.name` means. The holder is a class, a module or a package."""
    containers, ids = rdfs.vertex_table.containers, rdfs.ids

    def holder_of(position: int) -> str:
        id_ = ids[containers[position]]
        if "::" in id_:
            return bare_name(id_)
        language = language_of(id_)
        is_by_folder = language and language.is_named_by_folder
        return PurePosixPath(id_).parent.name if is_by_folder else file_name(id_)

    spellings = (name, *(name + suffix for suffix in _MODULE_SUFFIXES))
    candidates = (at for spelling in spellings for at in rdfs.by_name.get(spelling, ()))
    return [at for at in candidates if holder_of(at) == holder]


def _frame_depths(rdfs: Rdfs, report: Report) -> dict[int, int]:
    """Only the repository's own frames count, so that a library's do not push them down."""
    own_functions = cache(partial(_functions_at, rdfs))
    depths: dict[int, int] = {}
    for trace in report.traces:
        room = MOST_FRAMES - own_functions.cache_info().currsize
        frames = list(dict.fromkeys(trace))[:room]
        own = (
            found for found in map(own_functions, frames) if found and not rdfs.in_tests[found[0]]
        )
        for depth, found in enumerate(own):
            depths |= {at: min(depth, depths.get(at, depth)) for at in found}
    return depths
