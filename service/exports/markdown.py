"""The CIG and its locations, for an issue thread or a coding agent."""

import networkx as nx

from core.cig.authors import OFFLINE, PERSON
from core.cig.graph import ROOT, Basis, Cig, Mapping, Role, SubIssue, Verdict, node_name
from core.mermaid import flowchart, label_for_export
from core.rdfs.languages.lexers import lexer_for
from core.rdfs.model import Vertex
from core.text import listed
from service.exploring.explorer import Explorer
from service.exploring.good_version import commits_of_marked_lines
from service.exploring.runs import did_not_run
from service.exploring.stored_code import code_of
from service.exports.markdown_text import (
    as_written,
    basis_of,
    code_block,
    code_span,
    escape_line,
    sentence_of,
)
from service.exports.note import is_edited_since_confirmed
from service.exports.provenance import (
    cautions_of,
    describe_location,
    describe_source,
    evidence_of,
    marks_of,
    step_note,
)
from service.exports.run_findings import describe_experiment, describe_failure, open_points
from service.exports.verification import describe_verification
from service.rendering.highlighting import MAX_LISTING_LINES

MOST_VERIFIED_CALLS = 20


def as_mermaid(explorer: Explorer, live_only: bool = False) -> str:
    cig = explorer.cig

    def node(id_: str) -> str:
        if id_ == ROOT:
            return label_for_export(explorer.exploration.title)
        status = "" if id_ in cig.live else f" ({cig.status(id_).replace('_', ' ')})"
        status += " (did not run)" if did_not_run(explorer, cig[id_]) else ""
        return label_for_export(f"{id_}{status}: {cig[id_].text}")

    return flowchart(cig, node, cig.live if live_only else None, label_for_export) + "\n"


def as_markdown(explorer: Explorer) -> str:
    cig, exploration, line = explorer.cig, explorer.exploration, explorer.line
    reasoners = dict.fromkeys(marker.author for marker in line if marker.author != PERSON)
    session = explorer.debug_session
    parts = [
        f"# {as_written(exploration.title)}",
        cautions_of(explorer),
        code_block(exploration.issue, "text"),
        describe_failure(explorer),
        describe_experiment(cig),
        describe_verification(explorer, MOST_VERIFIED_CALLS),
        f"## Causes\n\nExplored in {describe_source(explorer)}. "
        + "".join(f"Reasoner: {escape_line(name)}. " for name in reasoners)
        + ("What it found is evidence, not a diagnosis. " if OFFLINE in reasoners else "")
        + _legend(cig),
        code_block(as_mermaid(explorer, live_only=True).rstrip(), "mermaid"),
    ]
    ordered = [(x, m) for x in _causes_first(cig) for m in x.mappings]
    answer = [(x, m) for x, m in ordered if m.role is Role.CHANGE]
    answer.sort(key=lambda found: cig.verdicts.get(found[1].vertex.id) is not Verdict.CONFIRMED)
    leading_on = {id_ for x, _ in answer for id_ in (x.id, *nx.descendants(cig.digraph, x.id))}
    on_the_way = [(x, m) for x, m in ordered if m.role is Role.EXPLAINS and x.id in leading_on]
    # Code that several sub-issues map is given once, where it is first listed.
    gives_code = {m.vertex.id: x.id for x, m in reversed(answer + on_the_way)}

    def location(x: SubIssue, m: Mapping) -> str:
        return _location(explorer, x, m.vertex, with_code=gives_code[m.vertex.id] == x.id)

    is_only_tested = all(m.vertex.id in cig.tested - cig.verdicts.keys() for _, m in answer)
    heading = "## Code whose change broke it" if is_only_tested else "## Code to change"
    parts.append(heading if answer else "No code is marked as having to change yet.")
    parts += [location(*found) for found in answer]
    parts += ["## Code on the way to the symptom"] if on_the_way else []
    parts += [location(*found) for found in on_the_way]
    cleared = [id_ for id_, verdict in cig.verdicts.items() if verdict is Verdict.NOT_HERE]
    lists = {
        "Ruled out": [f"{x.id}: {sentence_of(cig, x)}" for x in cig.sub_issues if x.pruned]
        + [f"The fault is not in {code_span(id_)}." for id_ in cleared],
        "Still open": open_points(session, cig) if session else [],
        "Evidence": evidence_of(explorer),
        "Notes": [step_note(explorer, marker) for marker in line if marker.note],
    }
    for heading, items in lists.items():
        parts += [f"## {heading}", "\n".join(f"- {it}" for it in items)] if items else []
    return "\n\n".join(filter(None, parts)) + "\n"


def _legend(cig: Cig) -> str:
    bases = {edge.basis for edge in cig.edges if cig.is_live(edge)}
    said = ["Edges run from cause to effect. Their weights are estimates, not measurements."]
    if Basis.OBSERVED in bases:
        said.append("An observed edge was checked against the recording.")
    if Basis.TESTED in bases:
        said.append("Of a tested edge, undoing the cause removed the effect.")
    return " ".join(said)


def _causes_first(cig: Cig) -> list[SubIssue]:
    """Where neither causes the other, the confirmed comes first, and then the likelier."""

    def doubt(sub_issue: SubIssue) -> tuple[bool, float]:
        verdicts = map(cig.verdicts.get, sub_issue.vertices)
        return Verdict.CONFIRMED not in verdicts, -max(m.score for m in sub_issue.mappings)

    order: dict[str, None] = {}
    causes_first = list(nx.topological_sort(cig.digraph))
    for sub_issue in sorted(cig.live_sub_issues, key=doubt):
        causes = nx.ancestors(cig.digraph, sub_issue.id) & cig.live
        order |= dict.fromkeys([*sorted(causes, key=causes_first.index), sub_issue.id])
    return [cig[id_] for id_ in order]


def _location(explorer: Explorer, sub_issue: SubIssue, vertex: Vertex, with_code: bool) -> str:
    cig = explorer.cig
    effects = [
        f"{node_name(e.effect)} ({basis_of(e)})"
        for e in cig.effects(sub_issue.id)
        if cig.is_live(e)
    ]
    verdict = cig.verdicts.get(vertex.id, "").replace("_", " ")
    facts = [
        describe_location(explorer, vertex),
        verdict and f"Marked as {verdict}.",
        marks_of(explorer, vertex, commits_of_marked_lines(explorer, vertex)),
    ]
    if cig.is_confirmed(vertex.id) and is_edited_since_confirmed(explorer, vertex):
        facts.append("It has been edited since it was confirmed.")
    parts = [
        f"### {code_span(vertex.name)}",
        " ".join(filter(None, facts)),
        f"{sub_issue.id}: {sentence_of(cig, sub_issue)} This leads to {listed(effects)}.",
    ]
    is_wanted = with_code and vertex.id not in cig.ruled_out
    if is_wanted and (lines := code_of(explorer, vertex)):
        code = [line for _, line in lines[:MAX_LISTING_LINES]]
        if len(lines) > MAX_LISTING_LINES:
            code.append("…")
        parts.append(code_block("\n".join(code), lexer_for(vertex.path).aliases[0]))
    return "\n\n".join(parts)
