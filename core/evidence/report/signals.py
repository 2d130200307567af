"""The named signals of how well a vertex matches a report. Their weights are in weights.json.

Search signals come from the index and cover every vertex. Reading signals come from the code of a
shortlist, and tell what an index of stems cannot.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache

import numpy as np

from core.evidence.report.bm25 import Hits, WordIndex, parts_in, scale_to_best, stems_in
from core.evidence.report.graph_features import Signals, file_name, graph_features_of, max_in_group
from core.evidence.report.mentions import Mentions
from core.evidence.report.parser import Report
from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS, bare_name
from core.rdfs.text_index import Floats, Ints, phrases, stems, term

# A three-word phrase in more vertices than this is a common expression, not a message.
RARE_PHRASE = 5
# A whole file repeats its words far more often than a function does.
GROUP_SATURATION = 3.0
CLOSEST_TESTS = 8
NEAR_FRAMES = 2  # frames above the one that raised
# What a word counts for when it is only in the code that uses a vertex, or that the vertex uses.
NEIGHBOUR_WEIGHT = 0.7

SHORTLIST_SIZE = 100
LONGEST_READ = 20_000  # characters of one function
QUOTED_TOKENS = 5  # this many in a row count as a quotation

_DOCSTRING = re.compile(r'""".*?"""|/\*\*.*?\*/', re.DOTALL)
_TOKEN = re.compile(r"\w+|[^\w\s]")


def search_signals(rdfs: Rdfs, report: Report, mentions: Mentions) -> Signals:
    words = WordIndex(rdfs, report.gist)
    return {
        **_word_signals(rdfs, report, words),
        **_topic_signals(rdfs, report, words),
        **_test_signals(rdfs, report, words),
        **_mention_signals(rdfs, report, mentions),
        **graph_features_of(rdfs).priors,
    }


def reading_signals(rdfs: Rdfs, report: Report, shortlist: Ints, scores: Floats) -> Signals:
    """Arrays in the order of `shortlist`. `scores` holds those vertices' search scores."""
    vertices = [rdfs.vertex_at(position) for position in shortlist.tolist()]
    lines = cache(lambda digest: rdfs.read(digest).split("\n"))
    sources = [
        "\n".join(lines(v.digest)[v.span[0] - 1 : v.span[1]])[:LONGEST_READ]
        if v.type in FUNCTIONS
        else ""
        for v in vertices
    ]
    codes = [_DOCSTRING.sub("", source) for source in sources]
    tokens = [_TOKEN.findall(code) for code in codes]
    rarity = cache(lambda stem: rdfs.postings.rarity(term(stem)))

    spelled = {part for name in report.names for part in name.split(".") if stems(part)}
    exact = [
        sum(rarity(stems(name)[-1]) ** 2 for name in sorted(spelled.intersection(own)))
        for own in tokens
    ]
    spoken = {part for name in report.prose_names for part in name.split(".")}
    held = [sorted(spoken.intersection(own)) for own in tokens]
    sharers = Counter(name for own in held for name in own)
    runs = _ngrams(_TOKEN.findall(report.gist))
    quotations = [_ngrams(own) & runs for own in tokens]
    holders = Counter(run for own in quotations for run in own)
    quoted = [sum(sorted(1 / holders[run] for run in own)) for own in quotations]

    def covered(names: list[str], text: str) -> Floats:
        """The share of each name that the text has the words for."""
        said = stems_in(text)

        def share(name: str) -> float:
            parts = parts_in(name)
            weights = [rarity(f"name:{stem}") for stem in parts]
            return sum(w for w, s in zip(weights, parts, strict=True) if s in said) / (
                2 + sum(weights)
            )

        return np.array(list(map(cache(share), names)))

    has_own_name = graph_features_of(rdfs).has_own_name
    names = [bare_name(rdfs.ids[at]) if has_own_name[at] else "" for at in shortlist.tolist()]
    classes = [bare_name(v.module or "") for v in vertices]
    files = [file_name(v.path) for v in vertices]
    return {
        "search": np.log(scores),
        "is_function": graph_features_of(rdfs).is_function[shortlist].astype(float),
        # The code has the report's exact identifiers, and not only their stems.
        "exact_names": scale_to_best(np.sqrt(exact)),
        # Names in the prose say more than names that an example happens to use.
        "prose_names": np.log1p([sum(sharers[it] ** -0.5 for it in own) for own in held]),
        "code_quoted": np.log1p(quoted) / 3,
        # A function that is mostly documentation matches well and does little.
        "documentation": np.array(
            [1 - (len(c) + 1) / (len(s) + 1) for c, s in zip(codes, sources, strict=True)]
        ),
        "name_covered_report": covered(names, report.gist),
        "name_covered_prose": covered(names, report.prose),
        "class_name_covered_title": covered(classes, report.title),
        "file_name_covered_prose": covered(files, report.prose),
        # Evidence that a stronger rival shares has been explained already.
        "rival_namesake": _rival_scores(
            [n or v.id for n, v in zip(names, vertices, strict=True)], scores
        ),
        "rival_in_file": _rival_scores([v.path for v in vertices], scores),
    }


def _word_signals(rdfs: Rdfs, report: Report, words: WordIndex) -> Signals:
    """BM25 of the vertex and of what holds it, against each part of the report."""
    features, table = graph_features_of(rdfs), rdfs.vertex_table
    parts = (report.gist, report.title, report.opening, report.quoted, report.prose)
    gist, title, opening, quoted, prose = map(words.query, parts)

    def group_bm25(hits: Hits, groups: Ints, *queries: Floats) -> list[Floats]:
        lengths = np.bincount(groups, words.lengths, len(rdfs)).astype(float)
        return [found[groups] for found in words.bm25(hits, lengths, queries, GROUP_SATURATION)]

    def within_file(scores: Floats) -> Floats:
        scores = scores * features.is_function
        return scores / (max_in_group(table.files, scores) + 0.05)

    own = words.bm25(words.in_code, words.lengths, (gist, title, opening, quoted))
    file = group_bm25(words.in_files, table.files, gist, title, opening, prose * words.topicality)
    in_title = words.in_code.where(np.flatnonzero(title[words.in_code.stems]))
    folders = table.containers[table.files]
    [folder] = group_bm25(words.in_files.grouped(folders), folders, gist + title)
    [class_] = group_bm25(in_title.grouped(features.classes), features.classes, title)
    name_in_title, name_in_report = words.name_match(title), words.name_match(gist)
    return {
        "words_report": own[0],
        "words_opening": own[2],
        "words_quoted": own[3],
        # Once the file is right, the question is which of its functions matches best.
        "best_in_file_report": within_file(own[0]),
        "best_in_file_title": within_file(own[1]),
        "class_words_title": class_ * features.is_member,
        "file_words_report": file[0],
        "file_words_title": file[1],
        "file_words_opening": file[2],
        "file_words_topics": file[3],
        "folder_words": folder,
        "name_words_title": name_in_title * features.has_own_name,
        "name_words_report": name_in_report * features.has_own_name,
        "class_name_words_title": features.of_class(name_in_title),
        "path_words_title": name_in_title[table.files],
        "path_words_report": name_in_report[table.files],
    }


def _topic_signals(rdfs: Rdfs, report: Report, words: WordIndex) -> Signals:
    """How much of a text a vertex accounts for, with its class's name and its path.

    "SQLite" may be in the path, "schema" in the class and "rename" in the method. BM25 of any one
    of them sees a third of the title.
    """
    features, files = graph_features_of(rdfs), rdfs.vertex_table.files
    used, users = features.used_by.sources, features.used_by.targets
    known: dict[int, Floats] = {}

    def presence(stem: int) -> Floats:
        if stem not in known:
            named = np.zeros(len(rdfs), dtype=bool)
            named[words.in_names.of(stem).holders] = True
            known[stem] = (named | named[features.classes] | named[files]).astype(float)
            own = words.in_code.of(stem)
            known[stem][own.holders] = np.maximum(
                known[stem][own.holders], own.counts / (own.counts + 0.7)
            )
        return known[stem]

    def nearby(stem: int) -> Floats:
        own = presence(stem)
        above = np.bincount(used, own[users], len(rdfs)) * few_users
        below = np.bincount(users, own[used], len(rdfs)) * few_uses
        return np.maximum(own, NEIGHBOUR_WEIGHT * np.minimum(np.maximum(above, below), 1))

    few_users, few_uses = (np.maximum(n, 1) ** -0.7 for n in (features.users, features.uses))
    signals = {}
    for name, text, found in (
        ("topics_title_nearby", report.title, nearby),
        ("topics_prose", report.prose, presence),
        ("topics_report", report.gist, presence),
    ):
        topics = words.topics(words.query(text))
        total = sum((weight * found(stem) for stem, weight in topics), np.zeros(len(rdfs)))
        signals[name] = scale_to_best(total * features.is_product)
    return signals


def _test_signals(rdfs: Rdfs, report: Report, words: WordIndex) -> Signals:
    """Tests use the reporter's words, and are named after the code that they exercise."""
    lengths = (rdfs.postings.lengths * rdfs.in_tests).astype(float)
    [scores] = words.bm25(words.in_tests, lengths, [words.query(report.title)])
    closest = np.argsort(-scores, kind="stable")[:CLOSEST_TESTS].tolist()
    names = " ".join(rdfs.ids[at] for at in closest if scores[at] > 0)
    match = _name_match(rdfs, names)
    return {
        "name_like_tests": match * graph_features_of(rdfs).has_own_name,
        "path_like_tests": match[rdfs.vertex_table.files],
    }


def _name_match(rdfs: Rdfs, text: str) -> Floats:
    words = WordIndex(rdfs, text)
    return words.name_match(words.query(text))


def _mention_signals(rdfs: Rdfs, report: Report, mentions: Mentions) -> Signals:
    """The report points at the vertex, or at what holds it."""
    features, files = graph_features_of(rdfs), rdfs.vertex_table.files

    def to_array(values: Mapping[int, float] | Collection[int]) -> Floats:
        array = np.zeros(len(rdfs))
        array[list(values)] = list(values.values()) if isinstance(values, Mapping) else 1
        return array

    named, named_in_title = to_array(mentions.named), to_array(mentions.named_in_title)
    in_named_class = features.of_class(named) > 0
    rows = np.flatnonzero(named[features.used_by.sources])
    used, users = features.used_by.sources[rows], features.used_by.targets[rows]
    uses_named = np.zeros(len(rdfs))
    np.maximum.at(uses_named, users, named[used] / features.users[used] ** 0.3)
    named_in_prose, referenced = to_array(mentions.named_in_prose), to_array(mentions.referenced)
    spoken_of = np.maximum(named_in_prose, named_in_title) * features.is_function
    rows = np.flatnonzero(spoken_of[features.used_by.targets])
    used, users = features.used_by.sources[rows], features.used_by.targets[rows]
    used_by_named = np.zeros(len(rdfs))
    crowd = features.uses[users] * features.users[used]
    np.maximum.at(used_by_named, used, spoken_of[users] / crowd**0.3)
    return {
        "named": named,
        "named_in_prose": named_in_prose,
        "named_qualified": to_array(mentions.qualified),
        "named_with_class": to_array(mentions.spelled.keys()) * in_named_class,
        "implied": to_array(mentions.implied),
        "class_named_in_title": features.of_class(named_in_title),
        "file_named": to_array(mentions.files)[files],
        "file_holds_named": max_in_group(files, named),
        "uses_named": uses_named,
        "used_by_named": used_by_named,
        "near_raise": to_array({at: 1 / (1 + depth) for at, depth in mentions.frames.items()}),
        # A trace repeats the names and the code of callers that had no part in the fault.
        "far_from_raise": to_array(
            [at for at, depth in mentions.frames.items() if depth > NEAR_FRAMES]
        ),
        "line_referenced": referenced,
        "file_referenced": max_in_group(files, referenced),
        "message_quoted": np.log1p(_quoted_messages(rdfs, report)),
    }


def _quoted_messages(rdfs: Rdfs, report: Report) -> Floats:
    scores, is_product = np.zeros(len(rdfs)), graph_features_of(rdfs).is_product
    for phrase in dict.fromkeys(phrases(report.gist)):
        holders = rdfs.postings.holders(term(phrase))[0]
        if len(holders) and 0 < len(holders := holders[is_product[holders]]) <= RARE_PHRASE:
            scores[holders] += 1 / len(holders)
    return scores


def _ngrams(tokens: list[str]) -> set[tuple[str, ...]]:
    return set(zip(*(tokens[start:] for start in range(QUOTED_TOKENS)), strict=False))


def _rival_scores(keys: list[str], scores: Floats) -> Floats:
    groups = np.unique(keys, return_inverse=True)[1]
    others = np.maximum(np.bincount(groups, scores)[groups] - scores, 0)
    return np.log1p(others / 0.005) / 4
