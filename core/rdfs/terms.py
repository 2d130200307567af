"""Turns code and prose into the terms that the search index counts."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from zlib import crc32

import Stemmer

from core.rdfs.facts import Reading
from core.rdfs.model import FUNCTIONS

# A term is a word's checksum, so that the index needs no vocabulary.
Term = int

# Latin letters only, so that a name is found inside text written without spaces.
IDENTIFIER = re.compile(r"[A-Za-z_À-ÖØ-öø-ɏ][A-Za-z0-9_À-ÖØ-öø-ɏ]*|[^\W\x00-ɏ]+")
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
_PUNCTUATION_TO_SPACE = re.sub(rb"[^\w\n\x80-\xff]", b" ", bytes(range(256)))


def term(word: str) -> Term:
    return crc32(word.encode())


@lru_cache(maxsize=1 << 17)
def stems(identifier: str) -> tuple[str, ...]:
    """`parseHTTPDates` gives pars, http and date, and also itself: a whole name is rarer."""
    parts = [part.lower() for part in _PART.findall(identifier)]
    kept = [part for part in parts if len(part) > 1 and part not in _STOP_WORDS]
    # A stemmer must not be shared between threads, and making one is cheap.
    words: list[str] = Stemmer.Stemmer("english", 0).stemWords(kept)
    return (*words, "_".join(parts)) if len(parts) > 1 else tuple(words)


@lru_cache(maxsize=1 << 17)
def _word_terms(word: bytes) -> tuple[Term, ...]:
    return tuple(text_terms(word.decode()))


def text_terms(text: str) -> Iterable[Term]:
    return map(term, chain.from_iterable(map(stems, IDENTIFIER.findall(text))))


def name_terms(text: str) -> list[Term]:
    """The same words, counted apart because they are in a name."""
    return [term(f"name:{stem}") for word in IDENTIFIER.findall(text) for stem in stems(word)]


def phrases(text: str) -> list[str]:
    """Runs of words that survive when a message's placeholders are filled in."""
    pieces = (IDENTIFIER.findall(piece.lower()) for piece in _PLACEHOLDER.split(text))
    return [
        " ".join(words[start : start + PHRASE_WORDS])
        for words in pieces
        for start in range(len(words) - PHRASE_WORDS + 1)
    ]


def count_terms(text: str, reading: Reading) -> bytes:
    """Counts each line's terms for the innermost definition that holds the line."""
    # Cutting at ASCII punctuation first leaves the slow pattern only the words not met before.
    lines = text.encode().translate(_PUNCTUATION_TO_SPACE).split(b"\n")
    holders = [0] * len(lines)
    definitions = reading.definitions
    # Functions go last: a field that is assigned inside a method leaves the line to the method.
    for index in sorted(range(len(definitions)), key=lambda i: definitions[i].type in FUNCTIONS):
        for start, end in definitions[index].spans:
            holders[start - 1 : end] = [index] * (end - start + 1)
    held: list[list[bytes]] = [[] for _ in definitions]
    for holder, line in zip(holders, lines, strict=False):
        held[holder].append(line)
    found = [name_terms(definition.name.rpartition(".")[2]) for definition in definitions]
    for index, literal in reading.literals:
        found[index] += map(term, phrases(literal))

    triples = array("I")
    for index, own in enumerate(held):
        counts = Counter(chain(found[index], *map(_word_terms, b" ".join(own).split())))
        cells = [index] * (3 * len(counts))
        cells[1::3], cells[2::3] = counts.keys(), counts.values()
        triples.fromlist(cells)
    return triples.tobytes()
