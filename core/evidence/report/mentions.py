"""Finds the vertices that a report points at outright."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from pathlib import PurePosixPath

from core.evidence.report.places import files_at, functions_at
from core.evidence.report.report import Report
from core.evidence.report.structure import file_name, structure_of
from core.rdfs.graph import Rdfs
from core.rdfs.languages import CONSTRUCTORS, LANGUAGES, language_of
from core.rdfs.languages.language import Frame
from core.rdfs.model import VertexType, bare_name
from core.rdfs.text_index import IDENTIFIER, UNSPACED

MOST_FRAMES = 200
MOST_PATHS = 200

# They are called for an operator or a built-in, so a report seldom spells them out.
_IMPLIED_METHODS = [
    (r"\bconstruct|\binstantiat|\binitiali[sz]", CONSTRUCTORS),
    *(pair for language in LANGUAGES for pair in language.implied_methods.items()),
]
_MODULE_SUFFIXES = [s for it in LANGUAGES if not it.is_named_by_folder for s in it.suffixes]


@dataclass(frozen=True)
class Mentions:
    """By position. A name that several vertices share counts for less with each."""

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
    structure = structure_of(rdfs)

    def shared(groups: Iterable[list[int]]) -> dict[int, float]:
        found: dict[int, float] = {}
        for group in groups:
            kept = [at for at in group if structure.is_product[at]]
            kept = [at for at in kept if not structure.is_erased[at]] or kept
            for position in kept:
                found[position] = max(found.get(position, 0), len(kept) ** -0.5)
        return found

    def is_meant(position: int, name: str) -> bool:
        """A Java constructor has its class's name, which means the class unless it is called."""
        is_constructor = structure.is_function[position] and not structure.has_own_name[position]
        return not is_constructor or f"{name}(" in report.text

    def by_name(names: Iterable[str]) -> dict[int, float]:
        parts = dict.fromkeys(part for name in names for part in name.split("."))
        return shared([at for at in rdfs.by_name.get(it, ()) if is_meant(at, it)] for it in parts)

    pairs = {pair for name in report.names for pair in pairwise(name.split("."))}
    qualified = shared(_members(rdfs, *pair) for pair in sorted(pairs))
    is_file = rdfs.of_type({VertexType.FILE})
    traced = [replace(frame, line=None) for trace in report.traces for frame in trace]
    written = [Frame(path, None, None) for path in report.paths]
    places = list(dict.fromkeys([*written, *traced]))[:MOST_PATHS]
    foreign = _foreign_names(rdfs, report.gist)
    files = shared([*(files_at(rdfs, place) for place in places), *_files_among(rdfs, foreign)])
    files |= {position: weight for position, weight in qualified.items() if is_file[position]}
    implied = (names for sign, names in _IMPLIED_METHODS if re.search(sign, report.prose.lower()))
    references = report.line_references[:MOST_FRAMES]
    return Mentions(
        named=by_name([*report.names, *foreign]),
        named_in_prose=by_name([*report.prose_names, *_foreign_names(rdfs, report.prose)]),
        named_in_title=by_name(
            [*IDENTIFIER.findall(report.title), *_foreign_names(rdfs, report.title)]
        ),
        spelled=by_name([*IDENTIFIER.findall(report.gist), *foreign]),
        implied=frozenset(by_name(name for names in implied for name in names)),
        qualified=qualified,
        files=files,
        frames=_depths(rdfs, report),
        referenced=frozenset(at for frame in references for at in functions_at(rdfs, frame)),
    )


def _foreign_names(rdfs: Rdfs, text: str) -> list[str]:
    """The repository's names beyond ASCII that the text holds. No space need set them off."""
    if text.isascii():
        return []
    found = []
    # The longest go first, so that 计算运费 does not name 运费 as well.
    for name in sorted(structure_of(rdfs).foreign_names, key=len, reverse=True):
        if len(name) > 1 and name in text:
            edge = "[A-Za-z0-9_]" if UNSPACED.search(name) else r"\w"
            text, count = re.subn(rf"(?<!{edge}){re.escape(name)}(?!{edge})", " ", text)
            found += [name] * bool(count)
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


def _depths(rdfs: Rdfs, report: Report) -> dict[int, int]:
    """Only the repository's own frames count, so that a library's do not push them down."""
    own_functions = cache(partial(functions_at, rdfs))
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
