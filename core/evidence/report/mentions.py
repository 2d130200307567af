"""Finds the vertices that a report mentions: by name, by path, or in a stack trace."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePosixPath

from core.evidence.report.frame_files import files_at
from core.evidence.report.frames import MOST_FRAMES, functions_at, place_traces
from core.evidence.report.graph_features import file_name, graph_features_of
from core.evidence.report.parser import Report
from core.rdfs.graph import Rdfs
from core.rdfs.languages import CONSTRUCTORS, LANGUAGES, language_of
from core.rdfs.languages.language import Frame
from core.rdfs.model import VertexType, bare_name
from core.rdfs.text_index import IDENTIFIER, UNSPACED

MOST_PATHS = 200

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
    placed = place_traces(rdfs, report.traces)
    traced = [replace(frame, line=None) for trace in report.traces for frame in trace]
    written = [Frame(path, None, None) for path in report.paths]
    places = list(dict.fromkeys([*written, *traced]))[:MOST_PATHS]
    # A bundle only shares its name with its entry point, so the files of its frames stand for it.
    places = [it for it in places if it.path not in placed.bundles]
    bundled = [[at] for files in placed.bundles.values() for at in files]
    non_ascii = _non_ascii_names(rdfs, report.gist)
    files = weigh_by_ambiguity(
        [*(files_at(rdfs, place) for place in places), *bundled, *_files_among(rdfs, non_ascii)]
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
        frames=placed.depths,
        referenced=frozenset(at for frame in references for at in functions_at(rdfs, frame)),
    )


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
