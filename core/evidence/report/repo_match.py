"""Signals of whether a report is about this repository at all.

The relevance scores cannot tell, since they are relative to the best match, however poor that is.
These signals are absolute, and each is one number for the whole report.
"""

import math
import re

import numpy as np

from core.evidence.report.bm25 import parts_in
from core.evidence.report.graph_features import Signals, graph_features_of
from core.evidence.report.mentions import Mentions
from core.evidence.report.parser import Report
from core.rdfs.graph import Rdfs
from core.rdfs.languages.language import ANY_CELL
from core.rdfs.text_index import IDENTIFIER, Ints, stems, term

MOST_WORDS = 200


def repo_match_signals(rdfs: Rdfs, report: Report, mentions: Mentions) -> Signals:
    def words(text: str) -> list[str]:
        # Unknown words in another script than the code's are no evidence, so they are left out.
        found = dict.fromkeys(parts_in(text))
        return [it for it in found if it.isascii() or len(_holders(rdfs, it))][:MOST_WORDS]

    def known(found: list[str], prefix: str = "") -> float:
        """From -1 if the code has none of them to 1 if it has all, and nearer 0 for a few."""
        held = sum(len(_holders(rdfs, prefix + it)) > 0 for it in found)
        return (2 * held - len(found)) / (len(found) + 2)

    title, prose, names = words(report.title), words(report.prose), _compound_names(report.gist)
    said = set(re.findall(r"[a-z0-9]+", f"{report.gist} {' '.join(report.names)}".lower()))
    is_placed = bool(mentions.frames or mentions.referenced or mentions.files)
    # The reporter's own cells are not expected to be in the repository.
    has_frames = any(frame.path != ANY_CELL for trace in report.traces for frame in trace)
    signals = {
        # A large repository has most words by chance, and a long report has some that match.
        "size": math.log(len(rdfs)) / 4 - 2,
        "length": math.log1p(len(prose)) / 2 - 2,
        "title_length": math.log1p(len(title)) - 2,
        "title_known": known(title),
        "title_in_names": known(title, "name:"),
        "title_together": _best_word_coverage(rdfs, title),
        "opening_in_names": known(words(report.opening), "name:"),
        "prose_in_names": known(prose, "name:"),
        "names_known": known([stems(it)[-1] for it in names]),
        "title_names_known": known([stems(it)[-1] for it in _compound_names(report.title)]),
        "names_defined": math.log1p(sum(it in rdfs.by_name for it in names)) / 2,
        "named_qualified": bool(mentions.qualified),
        "package_named": any(name <= said for name in graph_features_of(rdfs).packages),
        "paths_found": is_placed,
        "paths_unknown": bool(has_frames or report.paths) and not is_placed,
    }
    return {name: np.array([float(value)]) for name, value in signals.items()}


def _holders(rdfs: Rdfs, stem: str) -> Ints:
    return rdfs.postings.holders(term(stem))[0]


def _compound_names(text: str) -> list[str]:
    """Names of several parts, which two projects seldom share."""
    found = dict.fromkeys(IDENTIFIER.findall(text))
    return [it for it in found if it.isascii() and len(stems(it)) > 2][:MOST_WORDS]


def _best_word_coverage(rdfs: Rdfs, found: list[str]) -> float:
    """The largest share of these words, by rarity, in one vertex, its class's name and its path."""
    classes, files = graph_features_of(rdfs).classes, rdfs.vertex_table.files
    total, held = 1e-9, np.zeros(len(rdfs))
    for stem in found:
        rarity, has = rdfs.postings.rarity(term(stem)), np.zeros(len(rdfs), dtype=bool)
        has[_holders(rdfs, f"name:{stem}")] = True
        has |= has[classes] | has[files]
        has[_holders(rdfs, stem)] = True
        held += rarity * has
        total += rarity
    return float(held.max(initial=0)) / total
