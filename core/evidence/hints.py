"""Reads a hint against the code: what each clause names, and how that moves the scores."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from core.evidence.hint_clauses import clauses_in, is_against, subject_of
from core.evidence.report.mentions import find_mentions
from core.evidence.report.relevance import Relevance, highest
from core.evidence.report.report import read_report
from core.evidence.report.structure import file_name, structure_of
from core.evidence.report.words import Words, parts_in
from core.rdfs.graph import Rdfs
from core.rdfs.model import FOLDERS, Vertex, bare_name
from core.rdfs.text_index import Flags, Floats, term

# These are set rather than fitted, in the same unit as the weights.
HINT_WORDS = 3.0
HINT_NAMES = 5.0
COVERED = 0.6  # the share of a phrase that a name must have the words for
MOST_NAMED = 60
MOST_BEST = 3
BEST_SHARE = 0.3  # of the score of the very best


@dataclass(frozen=True)
class Clause:
    text: str
    is_against: bool
    code: tuple[str, ...] = ()  # the files, classes and members that it names
    best: tuple[str, ...] = ()  # of all in them, the likeliest: these go to the top

    def closeness(self, vertex: Vertex) -> int:
        """From 3 if it names the vertex itself, through its class and its file, down to 0."""
        places = (vertex.path, vertex.module, vertex.id)
        return max((at for at, id_ in enumerate(places, 1) if id_ in self.code), default=0)


@dataclass(frozen=True)
class Hint:
    id: str
    text: str
    clauses: tuple[Clause, ...] = ()  # none until it is read, which needs the repository
    added: tuple[str, ...] = ()  # the sub-issues that were made for it


def read_hint(found: Relevance, hint: Hint) -> Hint:
    if hint.clauses:
        return hint
    return replace(hint, clauses=tuple(_read(found, text) for text in clauses_in(hint.text)))


def with_hints(found: Relevance, hints: Iterable[Hint]) -> Relevance:
    rdfs, odds = found.rdfs, np.zeros(len(found.rdfs))
    if not (clauses := [clause for hint in hints for clause in hint.clauses]):
        return found
    for clause in clauses:
        pull = HINT_WORDS * _shared_words(rdfs, clause.text)
        pull += HINT_NAMES * _within(rdfs, clause.code)
        odds += -pull if clause.is_against else pull
    scores = found.scores * np.exp(odds - odds.max())
    return replace(found, scores=scores / scores.sum(), matches=found.matches | (odds > 0))


def _read(found: Relevance, text: str) -> Clause:
    rdfs = found.rdfs
    named = _named(rdfs, text)
    if not named:
        phrases = re.split(r",|\b(?:and|n?or)\b", subject_of(text))
        named = [at for phrase in phrases for at in _covering(rdfs, phrase)]
    scores = found.scores * np.exp(HINT_WORDS * _shared_words(rdfs, text))
    inside = _within(rdfs, [rdfs.ids[at] for at in named])
    containers = rdfs.vertex_table.containers
    outermost = [at for at in dict.fromkeys(named) if not inside[containers[at]]]
    outermost.sort(key=lambda at: (rdfs.vertex_at(at).type.layer, -scores[at]))
    code = tuple(rdfs.ids[at] for at in outermost[:MOST_NAMED])

    is_function = structure_of(rdfs).is_function
    inside = _within(rdfs, code)
    best = highest(scores * (inside & is_function if is_function[inside].any() else inside), 9)
    # What is named outright need not compete with its namesakes' scores.
    least = 0 if inside.sum() <= MOST_BEST else BEST_SHARE * scores[best[:1]].sum()
    kept = [rdfs.ids[at] for at in best.tolist() if scores[at] >= least][:MOST_BEST]
    return Clause(text, is_against(text), code, tuple(kept))


def _named(rdfs: Rdfs, text: str) -> list[int]:
    """What it writes as code: names, paths, lines and frames."""
    report = read_report(text)
    mentions, containers = find_mentions(rdfs, report), rdfs.vertex_table.containers
    # `Cart.total` names that method: neither the whole class nor any other `total`.
    settled = {bare_name(rdfs.ids[at]) for it in mentions.qualified for at in (it, containers[it])}
    settled |= {part for path in report.paths for part in re.split(r"[./\\]", path)}
    alone = [at for at in mentions.named if bare_name(rdfs.ids[at]) not in settled]
    definitions = [*mentions.frames, *mentions.referenced, *mentions.qualified, *alone]
    # A file or a class beside its own member is only that member's address.
    addresses = {
        int(it)
        for at in definitions
        for it in (containers[at], rdfs.vertex_table.files[at])
        if it != at
    }
    is_folder = rdfs.of_type(FOLDERS)
    return [at for at in (*definitions, *mentions.files) if not (at in addresses or is_folder[at])]


def _covering(rdfs: Rdfs, phrase: str) -> list[int]:
    """The code whose name, with its class's and its file's, has the phrase's words."""
    wanted = set(parts_in(phrase))
    holders = {it: rdfs.postings.holders(term(f"name:{it}"))[0] for it in sorted(wanted)}
    own, covered, total = np.zeros(len(rdfs), dtype=bool), np.zeros(len(rdfs)), 0.0
    for stem, positions in holders.items():
        if len(positions := positions[~rdfs.in_tests[positions]]):
            weight = rdfs.postings.rarity(term(f"name:{stem}"))
            # A file's terms are those of its whole path, but a folder's name says too little.
            ids = [rdfs.ids[at] for at in positions.tolist()]
            ids = [id_ for id_ in ids if "::" in id_ or stem in parts_in(file_name(id_))]
            own[[rdfs.positions[id_] for id_ in ids]] = True
            covered += weight * _within(rdfs, ids)
            total += weight
    least = max(COVERED * total, float(covered.max()) - 1e-6)
    return [*np.flatnonzero(own & (covered >= least) & ~rdfs.of_type(FOLDERS)).tolist()]


def _shared_words(rdfs: Rdfs, text: str) -> Floats:
    subject = subject_of(text)
    words = Words(rdfs, subject)
    return words.bm25(words.in_code, words.lengths, [words.query(subject)])[0]


def _within(rdfs: Rdfs, ids: Iterable[str]) -> Flags:
    """Those vertices, and all that such a file or class holds."""
    flags = rdfs.among(ids)
    return flags | flags[structure_of(rdfs).classes] | flags[rdfs.vertex_table.files]
