"""Turns code and prose into the terms that the search index counts."""

import math
import re
from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby
from zlib import crc32

import numpy as np
import Stemmer
from numpy.typing import NDArray

from core.rdfs.facts import ParsedFile
from core.rdfs.model import FUNCTIONS, last_name

# A term is a word's checksum, so that the index needs no vocabulary.
Term = int

# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han put no spaces between words, and Korean joins
# its particles to them.
_UNSPACED = (
    r"\u0e01-\u0eff\u0f40-\u0fbc\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc"
    r"\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
UNSPACED = re.compile(f"[{_UNSPACED}]+")
# A word ends where its script does, so that a name is found inside text written without spaces.
IDENTIFIER = re.compile(
    rf"[A-Za-z_À-ÖØ-öø-ɏ][A-Za-z0-9_À-ÖØ-öø-ɏ]*|[{_UNSPACED}]+|[^\W\x00-ɏ{_UNSPACED}]+"
)
_PART = re.compile(r"[A-Z]+(?![a-zß-ɏ])|[^\W\d_][^\W\d_A-Z]*")
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-#0-9.]*[a-z]|\{[^{}]*\}|\\[nt]")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an and are as at be been but by can could def do does for from had has have if in
        into is it its me my of on or our self should so than that the their then there these they
        this to was we were what when which while will with would you your""",
    )
)
PHRASE_WORDS = 3
_CACHED_WORDS = 1 << 17
_PUNCTUATION_TO_SPACE = re.sub(rb"[^\w\n\x80-\xff]", b" ", bytes(range(256)))


def term(word: str) -> Term:
    return crc32(word.encode())


def _terms(words: Iterable[str]) -> Iterable[Term]:
    """The term of each word, without a call into Python for each."""
    return map(crc32, map(str.encode, words))


@lru_cache(maxsize=_CACHED_WORDS)
def stems(identifier: str) -> tuple[str, ...]:
    """`parseHTTPDates` gives pars, http and date, and also itself: a whole name is rarer."""
    if UNSPACED.fullmatch(identifier):
        return _bigrams(identifier)
    parts = [part.lower() for part in _PART.findall(identifier)]
    words = [_stem(part) for part in parts if len(part) > 1 and part not in _STOP_WORDS]
    return (*words, "_".join(parts)) if len(parts) > 1 else tuple(words)


def _bigrams(run: str) -> tuple[str, ...]:
    """Without a dictionary to find the words, each pair of adjacent characters counts as one."""
    return tuple(run[start : start + 2] for start in range(max(len(run) - 1, 1)))


def words_in(text: str) -> list[str]:
    words = IDENTIFIER.findall(text)
    if text.isascii():
        return words
    return [it for word in words for it in (_bigrams(word) if UNSPACED.match(word) else [word])]


@lru_cache(maxsize=_CACHED_WORDS)
def _stem(word: str) -> str:
    # A stemmer must not be shared between threads, and making one is cheap.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


def text_terms(text: str) -> Iterable[Term]:
    return _terms(chain.from_iterable(map(stems, IDENTIFIER.findall(text))))


def name_terms(text: str) -> list[Term]:
    """The terms of a name. They differ from the same words' terms in other text."""
    return [term(f"name:{stem}") for word in IDENTIFIER.findall(text) for stem in stems(word)]


def phrases(text: str) -> list[str]:
    """Runs of words that survive when a message's placeholders are filled in."""
    found: list[str] = []
    for piece in _PLACEHOLDER.split(text):
        words = words_in(piece.lower())
        if len(words) >= PHRASE_WORDS:
            runs = zip(*[words[start:] for start in range(PHRASE_WORDS)], strict=False)
            found += map(" ".join, runs)
    return found


class _TermCache(dict[bytes, bytes]):
    """Caches each word's terms as uint32. It is faster than lru_cache over millions of lookups."""

    def __init__(self, terms_of: Callable[[str], Iterable[Term]]) -> None:
        self._terms_of = terms_of

    def __missing__(self, word: bytes) -> bytes:
        if len(self) > _CACHED_WORDS:
            self.clear()
        packed = self[word] = array("I", self._terms_of(word.decode())).tobytes()
        return packed


_TEXT_TERMS, _NAME_TERMS = _TermCache(text_terms), _TermCache(name_terms)


def count_terms(text: str, parsed: ParsedFile) -> bytes:
    """Counts each line's terms for the innermost definition that holds the line."""
    # Splitting at ASCII punctuation first means that the slow regex only sees uncached words.
    lines = text.encode().translate(_PUNCTUATION_TO_SPACE).split(b"\n")
    line_owners = [0] * len(lines)
    definitions = parsed.definitions
    # Functions go last, so that a line which assigns a field inside a method counts for the method.
    for index in sorted(range(len(definitions)), key=lambda i: definitions[i].type in FUNCTIONS):
        for start, end in definitions[index].spans:
            line_owners[start - 1 : end] = [index] * (end - start + 1)

    found = [bytearray(_NAME_TERMS[last_name(it.name).encode()]) for it in definitions]
    end = 0
    for owner, run in groupby(line_owners):
        start, end = end, end + len(list(run))
        found[owner] += b"".join(map(_TEXT_TERMS.__getitem__, b" ".join(lines[start:end]).split()))
    for owner, literal in parsed.literals:
        if runs := phrases(literal):
            found[owner] += array("I", _terms(runs))

    owners = np.arange(len(found), dtype=np.uint64).repeat([len(own) // 4 for own in found])
    terms = np.frombuffer(b"".join(found), np.uint32)
    pairs, counts = np.unique(owners << 32 | terms, return_counts=True)
    return np.array([pairs >> 32, pairs, counts.astype(np.uint64)]).T.astype(np.uint32).tobytes()


Ints = NDArray[np.integer]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Postings:
    terms: Ints  # sorted
    offsets: Ints  # where each term's entries start in `vertices` and `counts`
    vertices: Ints
    counts: Ints
    lengths: Ints  # by vertex

    @classmethod
    def build(cls, triples: Ints, size: int) -> "Postings":
        """From rows of vertex, term and count, over `size` vertices."""
        # A stable sort by term. Sorting (term, row) as one integer is much faster than argsort.
        keys = triples[:, 1].astype(np.uint64) << 32 | np.arange(len(triples), dtype=np.uint64)
        keys.sort()
        vertices, terms, counts = triples.take(keys.astype(np.uint32), axis=0).T
        starts = np.flatnonzero(np.diff(terms, prepend=~terms[:1]))
        return cls(
            terms[starts],
            np.append(starts, len(terms)).astype(np.uint32),
            vertices.copy(),
            np.minimum(counts, 255).astype(np.uint8),
            np.bincount(vertices, counts, size).astype(np.uint32),
        )

    def holders(self, term: Term) -> tuple[Ints, Ints]:
        """The vertices whose own text has `term`, and how often."""
        at = int(self.terms.searchsorted(np.uint32(term)))
        found = at < len(self.terms) and self.terms[at] == term
        run = slice(self.offsets[at], self.offsets[at + 1]) if found else slice(0)
        return self.vertices[run], self.counts[run]

    def rarity(self, term: Term) -> float:
        """The term's inverse document frequency, as BM25 defines it."""
        holders = len(self.holders(term)[0])
        return math.log(1 + (len(self.lengths) - holders + 0.5) / (holders + 0.5))
