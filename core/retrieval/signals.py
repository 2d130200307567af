"""The named signals by which a vertex may be what a report is about. Each is an array by vertex."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from core.rdfs.graph import EDGE_TYPES, Rdfs
from core.rdfs.model import FUNCTIONS, MODULES, VARIABLES, EdgeType, VertexType
from core.rdfs.postings import Floats, Ints
from core.rdfs.terms import Term, name_terms, phrases, term, text_terms
from core.retrieval.mentions import Mentions
from core.retrieval.report import Report

Signals = dict[str, Floats]

# Three words that more vertices than this hold are a figure of speech, not a message.
RARE_PHRASE = 5


def measure(rdfs: Rdfs, report: Report, mentions: Mentions) -> Signals:
    table = rdfs.vertex_table
    everyone = np.arange(len(rdfs))
    is_member = rdfs.of_type({VertexType.METHOD, VertexType.FIELD})
    classes = np.where(is_member, table.containers, everyone)

    def of_class(values: Floats) -> Floats:
        return values[classes] * is_member

    def bm25(text: str, groups: Ints | None = None) -> Floats:
        return _scaled(rdfs, rdfs.postings.bm25(query(text_terms(text)), groups))

    name_in_title = _name_match(rdfs, report.title)
    name_in_report = _name_match(rdfs, report.text)
    named = _spread(rdfs, mentions.named)
    named_in_title = _spread(rdfs, mentions.named_in_title)
    traced = _spread(rdfs, dict.fromkeys(mentions.frames, 1))
    lines = np.add.reduceat(table.spans[:, 1] - table.spans[:, 0] + 1, table.span_offsets[:-1])
    is_function = rdfs.of_type(FUNCTIONS)
    return {
        # The words of the vertex itself, of its class and of its file.
        "words_report": bm25(report.text),
        "words_title": bm25(report.title),
        "words_prose": bm25(report.prose),
        "words_code": bm25(report.code),
        "class_words_report": bm25(report.text, classes) * is_member,
        "file_words_report": bm25(report.text, table.files),
        "file_words_title": bm25(report.title, table.files),
        # The words in its name, its class's name and its path.
        "name_words_title": name_in_title,
        "name_words_report": name_in_report,
        "class_name_words_title": of_class(name_in_title),
        "class_name_words_report": of_class(name_in_report),
        "path_words_title": name_in_title[table.files],
        "path_words_report": name_in_report[table.files],
        # The report points at it.
        "named": named,
        "named_in_title": named_in_title,
        "named_qualified": _spread(rdfs, mentions.qualified),
        "class_named": of_class(named),
        "class_named_in_title": of_class(named_in_title),
        "file_named": _spread(rdfs, mentions.files)[table.files],
        "in_traceback": traced,
        "near_raise": _spread(rdfs, {at: 1 / (1 + deep) for at, deep in mentions.frames.items()}),
        "message_quoted": np.log1p(_quoted(rdfs, report)),
        # What it is, whatever the report says.
        "lines": np.log(lines) / 4 * is_function,
        "branches": np.log1p(table.branches) / 2 * is_function,
        "is_constructor": _spread(rdfs, dict.fromkeys(rdfs.by_name.get("__init__", ()), 1)),
        "is_method": (is_function & is_member).astype(float),
        "is_class": rdfs.of_type(MODULES).astype(float),
        "is_variable": rdfs.of_type(VARIABLES).astype(float),
        "file_imported": np.log1p(_importers(rdfs))[table.files] / 3,
    }


def query(terms: Iterable[Term]) -> dict[Term, float]:
    return {found: 1 + math.log(count) for found, count in Counter(terms).items()}


def _scaled(rdfs: Rdfs, scores: Floats) -> Floats:
    """As a share of the best outside the tests, so that long and short reports compare."""
    return scores / max(float(scores.max(where=~rdfs.in_tests, initial=0)), 1e-9)


def _spread(rdfs: Rdfs, values: Mapping[int, float]) -> Floats:
    spread = np.zeros(len(rdfs))
    spread[list(values)] = list(values.values())
    return spread


def _name_match(rdfs: Rdfs, text: str) -> Floats:
    scores = np.zeros(len(rdfs))
    for found, weight in query(name_terms(text)).items():
        scores[rdfs.postings.holders(found)[0]] += weight * rdfs.postings.rarity(found)
    return _scaled(rdfs, scores)


def _quoted(rdfs: Rdfs, report: Report) -> Floats:
    scores = np.zeros(len(rdfs))
    for phrase in dict.fromkeys(phrases(report.text)):
        holders = rdfs.postings.holders(term(phrase))[0]
        holders = holders[~rdfs.in_tests[holders]]
        if 0 < len(holders) <= RARE_PHRASE:
            scores[holders] += 1 / len(holders)
    return scores


def _importers(rdfs: Rdfs) -> Ints:
    edges = rdfs.edge_table
    imported = edges.sources[edges.types == EDGE_TYPES.index(EdgeType.IMPORTED_BY)]
    return np.bincount(rdfs.vertex_table.files[imported], minlength=len(rdfs))
