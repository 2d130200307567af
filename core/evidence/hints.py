"""A hint as evidence: what each of its clauses names, and how that moves the scores."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from core.errors import UserError
from core.evidence.item import EvidenceItem
from core.evidence.report.bm25 import WordIndex, parts_in
from core.evidence.report.graph_features import file_name, graph_features_of
from core.evidence.report.mentions import find_mentions
from core.evidence.report.parser import read_report
from core.evidence.report.relevance import Relevance, top_positions
from core.rdfs.graph import Rdfs
from core.rdfs.model import FOLDERS, Vertex, bare_name
from core.rdfs.text_index import Flags, Floats, term
from core.text import clipped, counted, listed

LONGEST_HINT = 5000  # characters

# These are set rather than fitted, in natural log odds.
HINT_WORDS = 3.0
HINT_NAMES = 5.0
COVERED = 0.6  # the share of a phrase that a name must have the words for
MOST_NAMED = 60
MOST_BEST = 3
BEST_SHARE = 0.3  # of the score of the very best


# The patterns that split a hint into clauses, and tell which speak against the code they name.
# A negation alone is no sign of that: "save does not clear the cache" points at both.
_BREAK = re.compile(
    r"(?<=[.;!?])\s+|\n+|\s[-–—]+\s|,?\s+(?:but|so)\s+|(?<!\bis)(?<!\bs)\s+and\s+(?=not\b)"
    r"|,\s+(?![^,;]{0,40}(?:,[^,;]{0,40})?\bn?or\b)",  # "not a, b or c" is one clause
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(
    r"((?:look|try|check|see|search|it is|it's)\b.+?)\s+((?:instead of|rather than)\s.+)", re.I
)
_HEDGE = r"(?:(?:\w+ly|maybe|sure|also|just)\s+)*"
_FAULT = r"(?:problem|cause|culprit|bug|issue|fault|reason|error)"
_END = r"(?:\ here|\ to\ me|\ though)?\W*$"
_NO_APOSTROPHE = re.compile(r"\b((?:is|are|was|do|does|ca)n(?=t\b)|it(?=s not\b))", re.IGNORECASE)
_DOUBTED = re.compile(
    r"(?:not|n't) (?:think|believe|suspect)\b|\bi doubt\b|\bunlikely\b", re.IGNORECASE
)
# "It is not rounded" and "it is not rounding the total" tell of the fault, and clear nothing.
_BEHAVIOUR = (
    r"(?!caused|related)\w+ed\b|\w+ing\ (?:the|an?|any|its)\b|working\b|only\b"
    r"|.*\b(?:correctly|properly|right)\b"
)
_CLEARED = re.compile(
    rf"""^(?:i(?:'m|\ am)?\ (?:pretty\ |quite\ )?(?:think|know|guess|sure)\ (?:that\ )?)?
        {_HEDGE}(?:(?:it|this|that|the\ {_FAULT})(?:'s|\ is|\ was|\ lies|\ can|\ ca)\s*{_HEDGE})?
        (?:not|n't|neither|nor)\ (?!{_BEHAVIOUR})
    | ^(?:it|this|that|the\ {_FAULT})\ does\ ?(?:not|n't)\ (?:seem\ to\ be|come\ from|lie)\b
    | (?:not|n't)\ (?:be\ )?(?:(?:the|a|an|our)\ )?
        (?:{_FAULT}|at\ fault|to\ blame|involved|related|relevant|broken|wrong|matter|it){_END}
    | \bnothing\ (?:to\ do|(?:is\ )?wrong)\b | \bno\ {_FAULT}(?:\ (?:in|with|there)\b|{_END})
    | ^leave\ .*\b(?:out|alone){_END}
    | \b(?:unrelated|irrelevant|innocent|red\ herring|ruled?\ out)\b
    | ^(?:please\ |you\ can\ )?(?:ignore|skip|forget|exclude|avoid|instead\ of|rather\ than)\s
    | \b(?:do\ not|don't|no\ need\ to|never|stop)\ (?:look|search|bother|touch|blam)
    | (?<!n't\ )(?<!not\ )\b(?:is|it's|are|looks?|seems?|works?|behaves?)\ {_HEDGE}
        (?:fine|ok|okay|correct|correctly|right|good|as\ expected){_END}""",
    re.IGNORECASE | re.VERBOSE,
)
# Words about the search itself, which say nothing about the code.
_TALK = re.compile(
    rf"""\b(?:\w+n't|{_FAULT}s?|about|actually|also|anything|around|avoid|believe|blame|bother
    |broken|cannot|caused|check|class|code|correct|correctly|definitely|doubt|exclude|expected|file
    |fine|forget|function|good|guess|here|herring|hmm|ignore|innocent|inside|instead|involved
    |irrelevant|just|lies|likely|logic|look|looking|looks|maybe|method|might|module|must|need
    |neither|never|no|not|nothing|ok|okay|out|perhaps|please|probably|rather|really|red|related
    |relevant|right|ruled?|search|see|seems?|skip|something|somewhere|stop|sure|suspect|think|touch
    |try|unlikely|unrelated|way|where|works?|wrong)\b(?![.(]\w|\(|`)""",
    re.IGNORECASE | re.VERBOSE,
)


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
class Hint(EvidenceItem):
    LETTER, STEP_KIND = "H", "hint"

    text: str
    clauses: tuple[Clause, ...] = ()  # none until it is read, which needs the repository

    @property
    def title(self) -> str:
        return f"the hint {self._quoted}"

    @property
    def description(self) -> str:
        return f"Hint {self.id}: “{self.text}” {self.reading}"

    @property
    def summary(self) -> str:
        did = f"changed the hint {self.id} to" if self.id else "gave a hint:"
        return f"{did} {self._quoted}."

    @property
    def gives_lead(self) -> bool:
        return bool(self.targets)

    @property
    def targets(self) -> tuple[str, ...]:
        """The code that it points at."""
        return tuple(id_ for it in self.clauses if not it.is_against for id_ in it.best)

    @property
    def reading(self) -> str:
        parts = [
            f"{'against' if it.is_against else 'for'} {names_in(it.code) or 'code with its words'}"
            for it in self.clauses
        ]
        return f"Read as {'; '.join(parts)}." if parts else "Not read yet."

    def turned(self, clause: int | None) -> "Hint":
        """With "for" and "against" swapped in that clause, counted from 1, or else in all."""
        if not self.clauses:
            raise UserError(f"{self.id} has not been read yet. The next iteration reads it.")
        if clause is not None and not 1 <= clause <= len(self.clauses):
            raise UserError(
                f"{self.id} has {counted(len(self.clauses), 'clause')}, counted from 1."
            )
        clauses = (
            replace(it, is_against=not it.is_against) if clause in (None, number) else it
            for number, it in enumerate(self.clauses, 1)
        )
        return replace(self, clauses=tuple(clauses))

    @property
    def _quoted(self) -> str:
        return f"“{clipped(self.text, 120).rstrip('.')}”"


def new_hint(text: str, id_: str = "") -> Hint:
    if not text.strip():
        raise UserError("The hint is empty. Name some code, or say what you suspect.")
    if len(text) > LONGEST_HINT:
        raise UserError(f"The hint is longer than {LONGEST_HINT:,} characters. Keep its point.")
    return Hint(id_, text.strip())


def names_in(ids: tuple[str, ...], most: int = 3) -> str:
    """Namesakes go by their ids."""
    short = [id_.partition("::")[2] or id_.rpartition("/")[2] for id_ in ids]
    names = [name if short.count(name) == 1 else id_ for id_, name in zip(ids, short, strict=True)]
    return listed(names if len(names) <= most else [*names[:most], f"{len(names) - most} more"])


def read_hint(relevance: Relevance, hint: Hint) -> Hint:
    if hint.clauses:
        return hint
    return replace(hint, clauses=tuple(_read(relevance, text) for text in clauses_in(hint.text)))


def score_by_hints(relevance: Relevance, hints: Iterable[Hint]) -> Relevance:
    rdfs, odds = relevance.rdfs, np.zeros(len(relevance.rdfs))
    if not (clauses := [clause for hint in hints for clause in hint.clauses]):
        return relevance
    for clause in clauses:
        pull = HINT_WORDS * _shared_words(rdfs, clause.text)
        pull += HINT_NAMES * _within(rdfs, clause.code)
        odds += -pull if clause.is_against else pull
    scores = relevance.scores * np.exp(odds - odds.max())
    return replace(relevance, scores=scores / scores.sum(), matches=relevance.matches | (odds > 0))


def clauses_in(hint: str) -> list[str]:
    spelt = _NO_APOSTROPHE.sub(r"\1'", hint.replace("’", "'"))
    pieces = (piece.strip(" ,;.") for piece in _BREAK.split(spelt))
    found: list[str] = []
    for clause in (clause for piece in pieces for clause in _halves(piece)):
        if re.search(r"\w{3}", subject_of(clause)):
            found.append(clause)
        elif found and is_against(clause) and not is_against(found[-1]):
            found[-1] += f", {clause}"  # "I checked the parser, it is fine"
    return found or [hint]


def is_against(clause: str) -> bool:
    """Doubt turns it round, as in "I doubt that the parser is fine"."""
    return bool(_DOUBTED.search(clause)) != bool(_CLEARED.search(clause))


def subject_of(clause: str) -> str:
    return _TALK.sub(" ", clause)


def _halves(piece: str) -> tuple[str, ...]:
    """Only advice is split at "instead of": "returns None instead of a list" is one fault."""
    return pair.groups() if (pair := _ELSEWHERE.fullmatch(piece)) else (piece,)


def _read(relevance: Relevance, text: str) -> Clause:
    rdfs = relevance.rdfs
    named = _named(rdfs, text)
    if not named:
        phrases = re.split(r",|\b(?:and|n?or)\b", subject_of(text))
        named = [at for phrase in phrases for at in _covering(rdfs, phrase)]
    scores = relevance.scores * np.exp(HINT_WORDS * _shared_words(rdfs, text))
    inside = _within(rdfs, [rdfs.ids[at] for at in named])
    containers = rdfs.vertex_table.containers
    outermost = [at for at in dict.fromkeys(named) if not inside[containers[at]]]
    outermost.sort(key=lambda at: (rdfs.vertex_at(at).type.layer, -scores[at]))
    code = tuple(rdfs.ids[at] for at in outermost[:MOST_NAMED])

    is_function = graph_features_of(rdfs).is_function
    inside = _within(rdfs, code)
    best = top_positions(
        scores * (inside & is_function if is_function[inside].any() else inside), 9
    )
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
    words = WordIndex(rdfs, subject)
    return words.bm25(words.in_code, words.lengths, [words.query(subject)])[0]


def _within(rdfs: Rdfs, ids: Iterable[str]) -> Flags:
    """Those vertices, and all that such a file or class holds."""
    flags = rdfs.among(ids)
    return flags | flags[graph_features_of(rdfs).classes] | flags[rdfs.vertex_table.files]
