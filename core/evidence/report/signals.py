"""The named signals by which a vertex may be what a report is about. Each is an array by vertex."""

from collections.abc import Collection, Mapping

import numpy as np

from core.evidence.report.mentions import Mentions
from core.evidence.report.report import Report
from core.evidence.report.structure import Signals, best_within, structure_of
from core.evidence.report.words import Hits, Words, scaled
from core.rdfs.graph import Rdfs
from core.rdfs.text_index import Floats, Ints, phrases, term

# Three words that more vertices than this hold are a figure of speech, not a message.
RARE_PHRASE = 5
# A whole file repeats its words far more often than a function does.
GROUP_SATURATION = 3.0
CLOSEST_TESTS = 8
NEAR = 2  # frames above the one that raised
# What a word counts for when it is only in the code that uses a vertex, or that the vertex uses.
NEARBY = 0.7


def measure(rdfs: Rdfs, report: Report, mentions: Mentions) -> Signals:
    words = Words(rdfs, report.gist)
    return {
        **_shared_words(rdfs, report, words),
        **_shared_topics(rdfs, report, words),
        **_through_tests(rdfs, report, words),
        **_pointers(rdfs, report, mentions),
        **structure_of(rdfs).priors,
    }


def _shared_words(rdfs: Rdfs, report: Report, words: Words) -> Signals:
    """BM25 of the vertex and of what holds it, against each part of the report."""
    structure, table = structure_of(rdfs), rdfs.vertex_table
    parts = (report.gist, report.title, report.opening, report.quoted, report.prose)
    gist, title, opening, quoted, prose = map(words.query, parts)

    def together(hits: Hits, groups: Ints, *queries: Floats) -> list[Floats]:
        lengths = np.bincount(groups, words.lengths, len(rdfs)).astype(float)
        return [found[groups] for found in words.bm25(hits, lengths, queries, GROUP_SATURATION)]

    def within_file(scores: Floats) -> Floats:
        scores = scores * structure.is_function
        return scores / (best_within(table.files, scores) + 0.05)

    own = words.bm25(words.in_code, words.lengths, (gist, title, opening, quoted))
    file = together(words.in_files, table.files, gist, title, opening, prose * words.topicality)
    in_title = words.in_code.where(np.flatnonzero(title[words.in_code.stems]))
    folders = table.containers[table.files]
    [folder] = together(words.in_files.grouped(folders), folders, gist + title)
    [class_] = together(in_title.grouped(structure.classes), structure.classes, title)
    name_in_title, name_in_report = words.name_match(title), words.name_match(gist)
    return {
        "words_report": own[0],
        "words_opening": own[2],
        "words_quoted": own[3],
        # Once the file is right, the question is which of its functions matches best.
        "best_in_file_report": within_file(own[0]),
        "best_in_file_title": within_file(own[1]),
        "class_words_title": class_ * structure.is_member,
        "file_words_report": file[0],
        "file_words_title": file[1],
        "file_words_opening": file[2],
        "file_words_topics": file[3],
        "folder_words": folder,
        "name_words_title": name_in_title * structure.has_own_name,
        "name_words_report": name_in_report * structure.has_own_name,
        "class_name_words_title": structure.of_class(name_in_title),
        "path_words_title": name_in_title[table.files],
        "path_words_report": name_in_report[table.files],
    }


def _shared_topics(rdfs: Rdfs, report: Report, words: Words) -> Signals:
    """How much of a text a vertex accounts for, with its class's name and its path.

    "SQLite" may be in the path, "schema" in the class and "rename" in the method. BM25 of any one
    of them sees a third of the title.
    """
    structure, files = structure_of(rdfs), rdfs.vertex_table.files
    used, users = structure.used_by.sources, structure.used_by.targets
    known: dict[int, Floats] = {}

    def presence(stem: int) -> Floats:
        if stem not in known:
            named = np.zeros(len(rdfs), dtype=bool)
            named[words.in_names.of(stem).holders] = True
            known[stem] = (named | named[structure.classes] | named[files]).astype(float)
            own = words.in_code.of(stem)
            known[stem][own.holders] = np.maximum(
                known[stem][own.holders], own.counts / (own.counts + 0.7)
            )
        return known[stem]

    def nearby(stem: int) -> Floats:
        own = presence(stem)
        above = np.bincount(used, own[users], len(rdfs)) * few_users
        below = np.bincount(users, own[used], len(rdfs)) * few_uses
        return np.maximum(own, NEARBY * np.minimum(np.maximum(above, below), 1))

    few_users, few_uses = (np.maximum(n, 1) ** -0.7 for n in (structure.users, structure.uses))
    signals = {}
    for name, text, found in (
        ("topics_title_nearby", report.title, nearby),
        ("topics_prose", report.prose, presence),
        ("topics_report", report.gist, presence),
    ):
        topics = words.topics(words.query(text))
        total = sum((weight * found(stem) for stem, weight in topics), np.zeros(len(rdfs)))
        signals[name] = scaled(total * structure.is_product)
    return signals


def _through_tests(rdfs: Rdfs, report: Report, words: Words) -> Signals:
    """Tests speak the reporter's language, and are named after the code that they exercise."""
    lengths = (rdfs.postings.lengths * rdfs.in_tests).astype(float)
    [scores] = words.bm25(words.in_tests, lengths, [words.query(report.title)])
    closest = np.argsort(-scores, kind="stable")[:CLOSEST_TESTS].tolist()
    names = " ".join(rdfs.ids[at] for at in closest if scores[at] > 0)
    match = _name_match(rdfs, names)
    return {
        "name_like_tests": match * structure_of(rdfs).has_own_name,
        "path_like_tests": match[rdfs.vertex_table.files],
    }


def _name_match(rdfs: Rdfs, text: str) -> Floats:
    words = Words(rdfs, text)
    return words.name_match(words.query(text))


def _pointers(rdfs: Rdfs, report: Report, mentions: Mentions) -> Signals:
    """The report points at the vertex, or at what holds it."""
    structure, files = structure_of(rdfs), rdfs.vertex_table.files

    def spread(values: Mapping[int, float] | Collection[int]) -> Floats:
        array = np.zeros(len(rdfs))
        array[list(values)] = list(values.values()) if isinstance(values, Mapping) else 1
        return array

    named, named_in_title = spread(mentions.named), spread(mentions.named_in_title)
    in_named_class = structure.of_class(named) > 0
    rows = np.flatnonzero(named[structure.used_by.sources])
    used, users = structure.used_by.sources[rows], structure.used_by.targets[rows]
    uses_named = np.zeros(len(rdfs))
    np.maximum.at(uses_named, users, named[used] / structure.users[used] ** 0.3)
    named_in_prose, referenced = spread(mentions.named_in_prose), spread(mentions.referenced)
    spoken_of = np.maximum(named_in_prose, named_in_title) * structure.is_function
    rows = np.flatnonzero(spoken_of[structure.used_by.targets])
    used, users = structure.used_by.sources[rows], structure.used_by.targets[rows]
    used_by_named = np.zeros(len(rdfs))
    crowd = structure.uses[users] * structure.users[used]
    np.maximum.at(used_by_named, used, spoken_of[users] / crowd**0.3)
    return {
        "named": named,
        "named_in_prose": named_in_prose,
        "named_qualified": spread(mentions.qualified),
        "named_with_class": spread(mentions.spelled.keys()) * in_named_class,
        "implied": spread(mentions.implied),
        "class_named_in_title": structure.of_class(named_in_title),
        "file_named": spread(mentions.files)[files],
        "file_holds_named": best_within(files, named),
        "uses_named": uses_named,
        "used_by_named": used_by_named,
        "near_raise": spread({at: 1 / (1 + depth) for at, depth in mentions.frames.items()}),
        # A trace repeats the names and the code of callers that had no part in the fault.
        "far_from_raise": spread([at for at, depth in mentions.frames.items() if depth > NEAR]),
        "line_referenced": referenced,
        "file_referenced": best_within(files, referenced),
        "message_quoted": np.log1p(_quoted(rdfs, report)),
    }


def _quoted(rdfs: Rdfs, report: Report) -> Floats:
    scores, is_product = np.zeros(len(rdfs)), structure_of(rdfs).is_product
    for phrase in dict.fromkeys(phrases(report.gist)):
        holders = rdfs.postings.holders(term(phrase))[0]
        if len(holders) and 0 < len(holders := holders[is_product[holders]]) <= RARE_PHRASE:
            scores[holders] += 1 / len(holders)
    return scores
