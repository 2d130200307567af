"""Writes the sentences that explain why the offline reasoner kept a vertex.

The first sentence becomes the text of the sub-issue. A line that a sentence names lies in the code
that is its subject.
"""

import re
from collections.abc import Iterable

from core.cig.iteration import Case
from core.cig.neighbourhood import Neighbour
from core.evidence.report.call_sites import find_call_site
from core.evidence.report.relevant_lines import (
    NumberedLines,
    closest_line,
    quoted_lines,
    referred_lines,
)
from core.evidence.runs import raised_through
from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS, MODULES, VARIABLES, EdgeType, Vertex, bare_name, snippet
from core.rdfs.notebook_cells import Cells
from core.rdfs.text_index import PHRASE_WORDS, UNSPACED, phrases, term
from core.reasoners.offline.use_graph import vertices_used_by
from core.text import clipped, listed

MOST_ARGUMENTS = 3
LONGEST_ARGUMENT = 32

LONGEST_QUOTATION = 70

_PLACE = re.compile(r"(?:\(|at )((?:cell \d+, )?line \d+)[):]")

_RELATIONS = {
    EdgeType.IMPLEMENTED_BY: "{target} implements {source}",
    EdgeType.HAS_MEMBER: "{target} is part of {source}",
    EdgeType.EXTENDED_BY: "{target} extends {source}",
    EdgeType.IMPORTED_BY: "{target} imports {source}",
}


def explain_symptom(case: Case, vertex: Vertex) -> list[str]:
    """For code that was picked for its score."""
    if case.relevance.matches_report[case.rdfs.positions[vertex.id]]:
        rank = "is among the closest matches to the report"
    else:
        rank = "ranks high on other evidence than the report"
    return _sentences(vertex, facts_about(case, vertex) or [rank])


def explain_again(case: Case, vertex: Vertex) -> list[str]:
    """For code that was picked earlier, and may not score well any more."""
    return _sentences(
        vertex,
        facts_about(case, vertex) or ["was suspected before the code or the evidence changed"],
    )


def explain_cause(case: Case, neighbour: Neighbour, leads_to: Vertex | None) -> list[str]:
    facts = facts_about(case, neighbour.vertex)
    facts += [f"leads on to `{leads_to.name}`, which matches the report"] if leads_to else []
    doubts = [] if neighbour.edges[0].certain else ["The link is a guess from the name alone."]
    return [_describe_link(case.rdfs, neighbour), *_sentences(neighbour.vertex, facts), *doubts]


def facts_about(case: Case, vertex: Vertex) -> list[str]:
    """What ties the vertex to the evidence, the strongest fact first."""
    relevance, mentions, report = case.relevance, case.relevance.mentions, case.relevance.report
    position = case.rdfs.positions[vertex.id]
    code = snippet(vertex, case.rdfs.read(vertex.digest)) if vertex.type in FUNCTIONS else []

    def at(lines: list[int]) -> str:
        return f" ({case.rdfs.cells(vertex).words(lines[0])})" if lines else ""

    facts = []
    if case.cig.evidence.points_at(vertex):
        facts.append("is what your hint points at")
    if relevance.changes and (changed := relevance.changes.describe_change(vertex.id)):
        facts.append(changed)
    if any(raised_through(run).get(vertex.id) == 1 for run in relevance.runs):
        facts.append("is where the failing run raised")
    if relevance.quoted[position]:
        facts.append(f"holds a message that the report quotes (“{_quotation(case, position)}”)")
    if position in mentions.referenced:
        facts.append(
            f"holds a line that the report points to{at(referred_lines(report, vertex, code))}"
        )
    if position in mentions.frames:  # first, as a traceback also repeats lines of code
        is_last = mentions.frames[position] == 0
        if is_last and relevance.leads_to_unindexed:
            facts.append("is the last code in the traceback that was read")
        else:
            facts.append("is where the traceback ends" if is_last else "is in the traceback")
    if relevance.copied[position]:
        facts.append(f"holds code that the report repeats{at(quoted_lines(report, code))}")
    if position in mentions.named or position in mentions.qualified:
        is_alone = position in mentions.qualified or mentions.named[position] == 1
        where = "the title" if position in mentions.named_in_title else "the report"
        facts.append(f"is named in {where}" if is_alone else f"has a name that {where} uses")
    if not facts and (named := _named_callee(case, vertex, code)):
        facts.append(named)
    if not facts and (closest := closest_line(report, vertex, code)):
        line = clipped(closest[1].strip().strip("\"'#/* "), LONGEST_QUOTATION)
        place = case.rdfs.cells(vertex).words(closest[0])
        facts.append(f"has the code that best matches the report at {place}: “{line}”")
    if any(vertex.id in run.ran for run in relevance.runs):
        facts.append("ran in the failing run")
    home = case.rdfs[vertex.module or vertex.id]
    if home != vertex and case.rdfs.positions[home.id] in mentions.named:
        facts.append(f"belongs to `{home.name}`, which the report names")
    if vertex.id != vertex.path and case.rdfs.positions[vertex.path] in mentions.files:
        facts.append("lies in a file that the report points at")
    return facts


def lines_named(
    sentences: Iterable[str], vertex: Vertex, code: NumberedLines, cells: Cells
) -> list[int]:
    """The vertex's lines that sentences from this module name, so that just those can be marked."""
    own = (it for it in sentences if it.startswith(("It ", f"`{vertex.name}` ")))
    places = {found[1] for it in own if (found := _PLACE.search(it))}
    return [number for number, _ in code if cells.words(number) in places]


def _describe_link(rdfs: Rdfs, neighbour: Neighbour) -> str:
    """Says what joins a cause to its effect, from the call site where there is one."""
    edge = neighbour.edges[0]
    source, target = rdfs[edge.source], rdfs[edge.target]
    if edge.type is not EdgeType.USED_BY:
        said = _RELATIONS[edge.type].format(source=f"`{source.name}`", target=f"`{target.name}`")
        return f"{said}."
    return (
        f"`{target.name}` {_describe_use(rdfs, source, target, was_seen=edge in neighbour.calls)}."
    )


def _describe_use(rdfs: Rdfs, used: Vertex, user: Vertex, was_seen: bool) -> str:
    # Within a class, its name need not be said twice.
    same_class = used.module is not None and used.module == user.module != used.id
    name = f"`{bare_name(used.id) if same_class else used.name}`"
    site = find_call_site(used, user, snippet(user, rdfs.read(user.digest)))
    if site is None or (was_seen and site.arguments is None):
        return f"called {name} in the failing run" if was_seen else f"uses {name}"
    place = f"({rdfs.cells(user).words(site.line)})"
    if site.arguments is None:
        verb = "holds" if user.type in VARIABLES else "reads" if used.type in VARIABLES else "uses"
        return f"{place} {verb} {name}"
    shown = [f"`{it}`" for it in site.arguments if len(it) <= LONGEST_ARGUMENT and "`" not in it]
    shown = shown[:MOST_ARGUMENTS]
    if shown and used.type in FUNCTIONS | MODULES:
        if more := len(site.arguments) - len(shown):
            shown.append(f"{more} more")
        call = f"passes {listed(shown)} to {name}"
    else:
        call = f"{'makes a' if used.type in MODULES else 'calls'} {name}"
    return f"{place} {call} and {site.outcome}" if site.outcome else f"{place} {call}"


def _sentences(vertex: Vertex, facts: list[str]) -> list[str]:
    return [f"{'It' if at else f'`{vertex.name}`'} {fact}." for at, fact in enumerate(facts)]


def _named_callee(case: Case, vertex: Vertex, code: NumberedLines) -> str | None:
    named = case.relevance.mentions.named_in_prose | case.relevance.mentions.qualified
    for id_ in vertices_used_by(case, vertex.id):
        is_named = case.rdfs.positions[id_] in named and case.rdfs[id_].type in FUNCTIONS
        if is_named and (site := find_call_site(case.rdfs[id_], vertex, code)):
            line = case.rdfs.cells(vertex).words(site.line)
            return f"uses `{case.rdfs[id_].name}`, which the report names ({line})"
    return None


def _quotation(case: Case, position: int) -> str:
    """The longest run of the report's words that the vertex's strings hold too."""
    runs: list[list[str]] = [[]]
    for phrase in phrases(case.relevance.report.gist):
        if position in case.rdfs.postings.holders(term(phrase))[0]:
            runs[-1] += phrase.split()[PHRASE_WORDS - 1 if runs[-1] else 0 :]
        elif runs[-1]:
            runs.append([])
    said = ""
    for word in max(runs, key=len):
        # A script without spaces is indexed as overlapping pairs of characters.
        said += word[1:] if UNSPACED.match(word) and said.endswith(word[0]) else f" {word}"
    return clipped(said, LONGEST_QUOTATION)
