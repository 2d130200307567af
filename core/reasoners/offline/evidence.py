"""Says in plain sentences why a vertex was kept. The first sentence becomes the sub-issue."""

from functools import lru_cache
from itertools import islice

from core.cig.neighbourhood import Neighbour
from core.cig.proposal import Case
from core.rdfs.model import FUNCTIONS, VARIABLES, EdgeType, Vertex
from core.rdfs.terms import IDENTIFIER, PHRASE_WORDS, phrases, stems, term
from core.retrieval.relevance import Relevance
from core.retrieval.runs import raised_through
from core.words import clipped, listed

MOST_WORDS = 3
# A word that more of the vertices hold is no evidence, unless the title stresses it.
RARE_WORD = 0.02
RARE_TITLE_WORD = 0.1
FEW_HOLDERS = 8  # rare in a repository of any size

# Rare in code, and so common in prose that a reader would not call them evidence.
_FILLER = IDENTIFIER.findall(
    """about after again also another anything because before being both each even every first
    here just like many more most much never nothing only other same seems since some something
    still such them those though thanks through very well were where without"""
)

# By the edge, and by whether the neighbour is its source.
_RELATIONS = {
    (EdgeType.USED_BY, True): "is used by",
    (EdgeType.USED_BY, False): "uses",
    (EdgeType.IMPLEMENTED_BY, True): "is implemented by",
    (EdgeType.IMPLEMENTED_BY, False): "implements",
    (EdgeType.HAS_MEMBER, True): "holds",
    (EdgeType.HAS_MEMBER, False): "is part of",
    (EdgeType.EXTENDED_BY, True): "is the base of",
    (EdgeType.EXTENDED_BY, False): "extends",
    (EdgeType.IMPORTED_BY, True): "is imported by",
    (EdgeType.IMPORTED_BY, False): "imports",
}


def for_symptom(case: Case, vertex: Vertex) -> list[str]:
    facts = _facts(case, vertex) or ["is among the closest matches to the report"]
    return _sentences(vertex, facts, lead=1)


def for_cause(case: Case, neighbour: Neighbour) -> list[str]:
    vertex, edge = neighbour.vertex, neighbour.edges[0]
    is_source = edge.source == vertex.id
    other = case.rdfs[edge.target if is_source else edge.source]
    relation = _RELATIONS[edge.type, is_source]
    if edge.type is EdgeType.USED_BY and is_source and other.type in VARIABLES:
        relation = "is reached through"
    elif edge.type is EdgeType.IMPLEMENTED_BY and vertex.type in FUNCTIONS:
        relation = "is overridden by" if is_source else "overrides"
    # Within a class, its name need not be said twice.
    same_class = other.module == vertex.module != other.id
    name = other.name.rpartition(".")[2] if same_class and other.module else other.name
    if edge in neighbour.calls:
        relation = f"was called by {name}" if is_source else f"called {name}"
        return _sentences(vertex, [f"{relation} in the failing run", *_facts(case, vertex)], lead=1)
    if edge.certain:
        return _sentences(vertex, [f"{relation} {name}", *_facts(case, vertex)], lead=2)
    guessed = "may be used by" if is_source else "may use"
    sentences = _sentences(vertex, [f"{guessed} {name}", *_facts(case, vertex)], lead=2)
    return [*sentences, "That link is a guess from the name alone."]


def _sentences(vertex: Vertex, facts: list[str], lead: int) -> list[str]:
    first = f"{vertex.name} {' and '.join(facts[:lead])}."
    return [first, *(f"It {fact}." for fact in facts[lead:])]


def _facts(case: Case, vertex: Vertex) -> list[str]:
    """What ties the vertex to the report, the most telling first."""
    relevance, mentions = case.relevance, case.relevance.mentions
    position = case.rdfs.positions[vertex.id]
    facts = []
    if case.cig.evidence.points_at(vertex):
        facts.append("is what your hint points at")
    if relevance.changes and (changed := relevance.changes.fact_about(vertex.id)):
        facts.append(changed)
    if any(raised_through(run).get(vertex.id) == 1 for run in relevance.runs):
        facts.append("is where the failing run raised")
    if relevance.quoted[position]:
        facts.append(f"holds a message that the report quotes (“{_quotation(case, position)}”)")
    if position in mentions.referenced:
        facts.append("holds a line that the report points to")
    if relevance.copied[position]:
        facts.append("holds code that the report repeats")
    if position in mentions.frames:
        is_last = mentions.frames[position] == 0
        facts.append("is where the traceback ends" if is_last else "is in the traceback")
    if position in mentions.named or position in mentions.qualified:
        is_alone = position in mentions.qualified or mentions.named[position] == 1
        where = "the title" if position in mentions.named_in_title else "the report"
        facts.append(f"is named in {where}" if is_alone else f"has a name that {where} uses")
    if any(vertex.id in run.ran for run in relevance.runs):
        facts.append("ran in the failing run")
    if words := _shared_words(case, vertex):
        facts.append(f"shares {listed([f'“{word}”' for word in words])} with the report")
    home = case.rdfs[vertex.module or vertex.id]
    if home != vertex and case.rdfs.positions[home.id] in mentions.named:
        facts.append(f"belongs to {home.name}, which the report names")
    if vertex.id != vertex.path and case.rdfs.positions[vertex.path] in mentions.files:
        facts.append("lies in a file that the report names")
    return facts


def _holds(case: Case, position: int, word: str) -> bool:
    return position in case.rdfs.postings.holders(term(word))[0]


def _quotation(case: Case, position: int) -> str:
    """The longest run of the report's words that the vertex's strings hold too."""
    runs: list[list[str]] = [[]]
    for phrase in phrases(case.relevance.report.gist):
        if _holds(case, position, phrase):
            runs[-1] += phrase.split()[PHRASE_WORDS - 1 if runs[-1] else 0 :]
        elif runs[-1]:
            runs.append([])
    longest = max(runs, key=len)
    return clipped(" ".join(longest), 60)


def _shared_words(case: Case, vertex: Vertex) -> list[str]:
    position = case.rdfs.positions[vertex.id]
    own_name = {stem for word in IDENTIFIER.findall(vertex.name) for stem in stems(word)[-1:]}
    telling = _telling_words(case.relevance, case.cig.evidence.favoured_words)
    shared = (
        word for word, stem, holders in telling if position in holders and stem not in own_name
    )
    return list(islice(shared, MOST_WORDS))


@lru_cache(maxsize=1)
def _telling_words(relevance: Relevance, hints: tuple[str, ...]) -> list[tuple[str, str, set[int]]]:
    """The report's rare words, the rarest first, each with its stem and its holders."""
    rdfs, report = relevance.rdfs, relevance.report
    titled = set(IDENTIFIER.findall(report.title))
    found: dict[str, tuple[float, str, set[int]]] = {}
    for word in dict.fromkeys(IDENTIFIER.findall(" ".join([report.gist, *hints]))):
        if word.lower() in _FILLER:
            continue
        for stem in set(stems(word)[-1:]) - found.keys():
            holders = rdfs.postings.holders(term(stem))[0]
            rare = (RARE_TITLE_WORD if word in titled else RARE_WORD) * len(rdfs) + FEW_HOLDERS
            if len(word) > (2 if word in titled else 3) and 0 < len(holders) <= rare:
                weight = rdfs.postings.rarity(term(stem)) * (3 if word in titled else 1)
                found[stem] = (-weight, word, set(holders.tolist()))
    ordered = sorted(found.items(), key=lambda item: item[1][:2])
    return [(word, stem, holders) for stem, (_, word, holders) in ordered]
