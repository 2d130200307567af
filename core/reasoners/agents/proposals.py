"""Turns an agent's findings into a Proposal, checking them against the RDFS and the CIG.

A mistake with only one reading is repaired, and the repair is recorded. Any other makes the reply
unusable, and so does a citation or a link that the recording contradicts. An outside agent's
findings pass the same checks.
"""

from collections.abc import Collection
from dataclasses import replace

import networkx as nx

from core.cig.authors import PERSON
from core.cig.graph import ROOT, CausalEdge, Cig, Citation, Lead, Mapping, Role, SubIssue, node_name
from core.cig.iteration import Case, Observation, ObservedLink, Proposal
from core.cig.merge import merge_proposal
from core.debugging.citations import LinkCheck, check_citation, check_link, with_input
from core.errors import UserError
from core.rdfs.model import Vertex
from core.rdfs.search import named, search_vertex
from core.reasoners.agents.call_listing import run_to_cite
from core.reasoners.agents.replies import (
    CodeFinding,
    Findings,
    Probability,
    SubIssueFinding,
    read_findings,
)
from core.reasoners.channel import ReplyNotes, UnusableReplyError
from core.reasoners.spending import Usage
from core.reasoners.transcript import Exchange, Prompt
from core.recording.call_tree import tree_of
from core.text import clipped

MOST_SUB_ISSUES = 8
LONGEST_TEXT = 500

HEAD_START_MATCHES = 14
HEAD_START_FRAMES = 8
# Scales a lead's score, so that code found by retrieval alone ranks below code that the model gave
# a fair chance.
LEAD_DISCOUNT = 0.2

_UNCITED_EFFECT = LinkCheck(
    reason="Its effect cites no value. Propose that again, with its id, its code and a citation."
)


def validate_findings(
    case: Case, findings: Findings, chosen: str, shown: Collection[str], mended: list[str]
) -> Proposal:
    """Raises UnusableReplyError, or returns the proposal and appends its repairs to `mended`.

    `chosen` is the root in a symptom search. `shown` holds the ids that the prompts listed.
    """
    return _Validator(case, chosen, shown, mended).proposal(findings)


def head_start(case: Case) -> list[Vertex]:
    """What the SearchAgent is shown first: the best matches and the innermost traceback frames."""
    frames = case.relevance.mentions.frames
    traced = map(case.rdfs.vertex_at, sorted(frames, key=frames.__getitem__)[:HEAD_START_FRAMES])
    found = dict.fromkeys(
        [*(lead.vertex for lead in case.retrieved()[:HEAD_START_MATCHES]), *traced]
    )
    return [vertex for vertex in found if vertex.id not in case.cig.ruled_out]


def with_retrieved_leads(proposal: Proposal, case: Case) -> Proposal:
    """Adds retrieval's best matches as the runners-up of a search."""
    return _with_leads(proposal, case.retrieved())


def with_observed_leads(
    proposal: Proposal, case: Case, chosen: str, observed: Observation
) -> Proposal:
    """Adds the observed neighbours as the runners-up of an iteration."""
    vertices = (it.vertex for it in observed.neighbours if it.vertex.type.layer > 2)
    return _with_leads(proposal, [Lead(v, case.relevance.score(v.id), chosen) for v in vertices])


def read_proposal(
    case: Case, author: str, chosen: str, observation: Observation | None, findings: str
) -> tuple[Proposal, Exchange]:
    """Reads an outside agent's findings, and keeps them verbatim like a model's reply.

    `chosen` is ROOT in a search.
    """
    notes = ReplyNotes()
    shown = [it.vertex for it in observation.neighbours] if observation else head_start(case)
    try:
        found = read_findings(findings, notes)
        proposal = validate_findings(case, found, chosen, [v.id for v in shown], notes.mended)
    except UnusableReplyError as error:
        raise UserError(f"The proposal was not taken. {error}") from error
    if observation:
        proposal = with_observed_leads(proposal, case, chosen, observation)
    elif proposal.sub_issues or case.cig.sub_issues:
        proposal = with_retrieved_leads(proposal, case)
    else:
        raise UserError("The first proposal needs a sub-issue. Give the likeliest symptom.")
    prompt = Prompt(f"{author}, on {chosen}", "", "", f"What causes {node_name(chosen)}?")
    mended = (*notes.mended, *_overruled(case.cig, proposal, author, chosen))
    return proposal, Exchange(prompt, findings, Usage(), mended=mended)


class _Validator:
    def __init__(self, case: Case, chosen: str, shown: Collection[str], mended: list[str]) -> None:
        self.case, self.cig = case, case.cig
        self.chosen, self.shown, self.mended = chosen, shown, mended
        self.new: list[SubIssue] = []
        self.revised: dict[str, Mapping] = {}
        self.recited: dict[str, Citation] = {}  # for sub-issues that are in the graph already
        # Maps the model's id for each node to ours, or to None if the node was dropped.
        self.ids: dict[str, str | None] = {id_: id_ for id_ in self.cig.live}

    def proposal(self, findings: Findings) -> Proposal:
        if len(findings.sub_issues) > MOST_SUB_ISSUES:
            raise UnusableReplyError(
                f"It has over {MOST_SUB_ISSUES} sub-issues. Keep the likeliest. "
                "One may hold the code of several edits of the same kind."
            )
        causes = [self.add_sub_issue(found, findings) for found in findings.sub_issues]
        links = [
            (cause, self.effect_of(found), self.probability(found.psi, "psi"))
            for cause, found in zip(causes, findings.sub_issues, strict=True)
        ]
        claimed = {(cause, effect) for cause, effect, _ in links}
        links += [
            (self.ids.get(link.cause), self.ids.get(link.effect), self.probability(link.psi, "psi"))
            for link in findings.edges or ()
        ]
        edges = self.acyclic_edges(links)
        for code in findings.revised or ():
            mapping = self.mapping(code, among=self.cig.mapped)
            if self.cig.mapped.get(mapping.vertex.id) in self.cig.live:
                self.revised[mapping.vertex.id] = mapping
            else:
                self.mended.append(f"Ignored a new role for {code.vertex}, which is not mapped.")
        restated = clipped(findings.restated or "", LONGEST_TEXT) if self.chosen != ROOT else ""
        citations = self.citations(restated)
        observed = self.observed_links(citations, edges, claimed)
        return Proposal(
            sub_issues=tuple(self.new),
            edges=tuple(edges),
            roles={id_: mapping.role for id_, mapping in self.revised.items()},
            scores={id_: mapping.score for id_, mapping in self.revised.items()},
            restated=restated,
            reasoning=(findings.reasoning or "").strip(),
            is_settled=bool(findings.done) and self.chosen != ROOT and self.has_answer(),
            citations={id_: citations[id_] for id_ in self.recited},
            observed=tuple(observed),
        )

    def has_answer(self) -> bool:
        """Whether some code must change. If none must, the model's "done" is not believed."""
        mappings = (it for x in (*self.cig.live_sub_issues, *self.new) for it in x.mappings)
        found = any(
            self.revised.get(it.vertex.id, it).role is Role.CHANGE
            and it.vertex.id not in self.cig.ruled_out
            for it in mappings
        )
        if not found:
            self.mended.append("Went on, as it said done with no code that must change.")
        return found

    def add_sub_issue(self, found: SubIssueFinding, findings: Findings) -> str | None:
        """Returns its id: a new one, that of the sub-issue it repeats, or None if dropped."""
        text = clipped(found.text, LONGEST_TEXT)
        if not text.strip(".…") or not found.code:
            raise UnusableReplyError("Each sub-issue needs a sentence and at least one vertex.")
        mappings = {m.vertex.id: m for code in found.code if (m := self.mapping(code, self.shown))}
        for id_ in [id_ for id_ in mappings if id_ in self.cig.pruned_code]:
            self.mended.append(f"Dropped {id_}, which the person pruned.")
            del mappings[id_]
        citation = self.citation(found, text, mappings) if mappings else None
        duplicate, ours = self.duplicate_of(found, mappings, citation), None
        if mappings and duplicate:
            self.mended.append(f"Merged “{clipped(text, 50)}” into a sub-issue with the same code.")
            self.revised |= mappings
            ours = duplicate.id
            if citation:
                self.recite(duplicate, replace(citation, sentence=duplicate.text))
        elif mappings:
            ours = f"new {len(self.new)}"
            self.new.append(SubIssue(ours, text, tuple(mappings.values()), citation=citation))

        if self.ids.setdefault(found.id, ours) != ours and found.id:
            references = [other.effect for other in findings.sub_issues if other is not found]
            references += [
                end for link in findings.edges or () for end in (link.cause, link.effect)
            ]
            if found.id in references and found.id != ROOT:
                raise UnusableReplyError(f"The id {found.id} names two sub-issues. Use N1, N2, N3.")
            self.mended.append(f"Gave a sub-issue another id, as {found.id} was taken.")
        return ours

    def duplicate_of(
        self, found: SubIssueFinding, code: Collection[str], citation: Citation | None
    ) -> SubIssue | None:
        """A value may pass through one function twice, so another call is another sub-issue."""
        others = [x for x in (*self.cig.live_sub_issues, *self.new) if set(code) <= {*x.vertices}]
        if named := next((x for x in others if x.id == found.id), None):
            return named
        calls = {it.sub_issue: it.call for it in self.cig.evidence.answers}
        calls |= {x.id: cited.call for x in others if (cited := self.recited.get(x.id, x.citation))}
        if citation is None:
            return next(iter(others), None)
        same = (x for x in others if calls.get(x.id) == citation.call)
        return next(same, None) or next((x for x in others if x.id not in calls), None)

    def citation(self, found: SubIssueFinding, text: str, code: Collection[str]) -> Citation | None:
        name, path = found.id or f"“{clipped(text, 30)}”", (found.path or "").strip()
        if not path:
            if found.call is not None and found.call > 0:
                self.mended.append(f"Ignored the call of {name}, as it gave no path to cite.")
            return None
        if (cited := run_to_cite(self.case)) is None:
            self.mended.append(f"Ignored what {name} cites, as there is no recording with values.")
            return None
        if found.call is None:
            raise UnusableReplyError(f"{name} cites a path, but no call. Give the call's number.")
        digest, run = cited
        claimed, given = (
            "" if found.value is None else str(found.value),
            (found.input or "").strip(),
        )
        try:
            citation, doubt = check_citation(tree_of(run), digest, found.call, path, claimed, code)
            if citation and given:
                citation, unkept = with_input(tree_of(run), citation, given)
                self.mended += [f"Ignored the input of {name}. {unkept}"] if unkept else []
        except UserError as error:
            raise UnusableReplyError(f"{name}'s citation does not hold. {error}") from error
        if doubt:
            self.mended.append(f"{name} cites nothing, so its links stay estimated. {doubt}")
        return citation and replace(citation, sentence=text)

    def recite(self, sub_issue: SubIssue, citation: Citation) -> None:
        if sub_issue in self.new:
            self.new[self.new.index(sub_issue)] = replace(sub_issue, citation=citation)
        else:
            self.recited[sub_issue.id] = citation

    def citations(self, restated: str) -> dict[str, Citation]:
        """Of each sub-issue that will have one after the merge."""
        sub_issues = (*self.cig.live_sub_issues, *self.new)
        citations = {x.id: x.citation for x in sub_issues if x.citation} | self.recited
        cited = citations.get(self.chosen)
        if cited and restated not in ("", cited.sentence):
            if self.cig[self.chosen].text_by == PERSON:  # whose words stay
                return citations
            if self.chosen in self.recited:
                return citations | {self.chosen: replace(cited, sentence=restated)}
            del citations[self.chosen]
            self.mended.append(
                f"{self.chosen} has new words, so it no longer cites call {cited.call}, and its "
                "links are estimated until it cites one again."
            )
        return citations

    def observed_links(
        self,
        citations: dict[str, Citation],
        proposed: list[CausalEdge],
        claimed: Collection[tuple[str | None, str | None]],
    ) -> list[ObservedLink]:
        """Checks each proposed edge whose cause cites a call, and each whose end cites anew."""
        cig, observed = self.cig, []
        affected = (it for it in cig.edges if {it.cause, it.effect} & self.recited.keys())
        names = {ours: theirs for theirs, ours in self.ids.items() if theirs and ours}
        names |= {id_: node_name(id_) for id_ in cig.live}
        for cause, effect in dict.fromkeys((e.cause, e.effect) for e in (*proposed, *affected)):
            if cause not in citations or (cause, effect) in cig.removed_edges:
                continue
            link = f"The link from {names.get(cause, cause)} to {names.get(effect, effect)}"
            ends = citations[cause], citations.get(effect)
            check = self.check_link(*ends) if ends[1] or effect == ROOT else _UNCITED_EFFECT
            # A new ψ for an old edge, such as 0 for a shortcut, makes no claim.
            is_claim = (cause, effect) in claimed or not cig.has_edge(cause, effect)
            if check.value:
                observed.append(ObservedLink(*ends, check.value))
            elif check.is_contradicted and is_claim:
                raise UnusableReplyError(f"{link} does not hold. {check.reason}")
            else:
                self.mended.append(f"{link} stays estimated. {check.reason}")
        return observed

    def check_link(self, cause: Citation, effect: Citation | None) -> LinkCheck:
        cited = run_to_cite(self.case)
        if cited is None or any(it.run != cited[0] for it in (cause, effect) if it):
            return LinkCheck(reason="It cites a call of an earlier run.")
        return check_link(tree_of(cited[1]), cause, effect)

    def effect_of(self, found: SubIssueFinding) -> str | None:
        if not found.effect:
            self.mended.append(f"Took {self.chosen} as an effect that was not given.")
            return self.chosen
        if found.effect not in self.ids:
            raise UnusableReplyError(f"The effect {found.effect} is not a live node of the graph.")
        return self.ids[found.effect]

    def acyclic_edges(self, links: list[tuple[str | None, str | None, float]]) -> list[CausalEdge]:
        graph = self.cig.digraph.copy()
        graph.add_nodes_from(sub_issue.id for sub_issue in self.new)
        edges: dict[tuple[str, str], CausalEdge] = {}
        for cause, effect, psi in links:
            if cause is None or effect is None:
                self.mended.append("Dropped an edge whose end is not a live node.")
            elif cause == ROOT or nx.has_path(graph, effect, cause):
                self.mended.append(f"Dropped an edge that would close a cycle at {cause}.")
            else:
                graph.add_edge(cause, effect)
                edges.setdefault((cause, effect), CausalEdge(cause, effect, psi))
        if not all(nx.has_path(graph, sub_issue.id, ROOT) for sub_issue in self.new):
            raise UnusableReplyError("A new sub-issue's effects form a cycle or do not lead to I.")
        return list(edges.values())

    def mapping(self, code: CodeFinding, among: Collection[str]) -> Mapping:
        role = code.role.strip().lower()
        if role not in list(Role):
            raise UnusableReplyError(f'The role "{code.role}" is not "change" or "explains".')
        mapping = Mapping(self.case.rdfs[self.vertex(code.vertex, among)], Role(role), 0)
        return replace(
            mapping,
            score=self.probability(code.score, "score") * self.case.relevance.chance_indexed,
        )

    def vertex(self, written: str, among: Collection[str]) -> str:
        rdfs = self.case.rdfs
        if written in rdfs:
            return written
        matches = [rdfs.ids[position] for position in named(rdfs, written.strip(" `"))]
        matches = [id_ for id_ in matches if id_ in among] or matches
        if len(matches) == 1:
            # The prompt's graph uses short names for mapped code, so one of those is no mistake.
            if matches[0] not in self.cig.mapped:
                self.mended.append(f"Read {written} as {matches[0]}.")
            return matches[0]
        if matches:
            raise UnusableReplyError(f"{written} could be {' or '.join(matches[:3])}. Say which.")
        nearest = ", ".join(vertex.id for vertex in search_vertex(rdfs, written[-200:])[:2])
        raise UnusableReplyError(
            f"There is no vertex {clipped(written, 150)}. Use an id as shown. Nearest: {nearest}."
        )

    def probability(self, written: Probability, name: str) -> float:
        """Reads a number from 0 to 1. "85%" is repaired, but 85 or 7 could be on any scale."""
        value = written
        if isinstance(written, str):
            try:
                value = float(written.rstrip("% ")) / (100 if "%" in written else 1)
            except ValueError:
                value = -1
            self.mended.append(f'Read the {name} "{written}" as {value}.')
        if not 0 <= float(value) <= 1:
            raise UnusableReplyError(f"The {name} {written} is not a number from 0 to 1.")
        return float(value)


def _with_leads(proposal: Proposal, leads: list[Lead]) -> Proposal:
    scaled = (replace(lead, score=round(lead.score * LEAD_DISCOUNT, 8)) for lead in leads)
    return replace(proposal, leads=tuple(scaled))


def _overruled(cig: Cig, proposal: Proposal, author: str, chosen: str) -> list[str]:
    """Describes what the person's decisions override, since merging drops it silently."""
    after = merge_proposal(cig, proposal, author, cig.unused_number, chosen)
    new = {it.vertex.id: it.role for x in proposal.sub_issues for it in x.mappings}
    overrides = [
        f"{it.vertex.id} is “{it.role}”"
        for x in after.live_sub_issues
        for it in x.mappings
        if proposal.roles.get(it.vertex.id, it.role if x.id in cig.by_id else new[it.vertex.id])
        is not it.role
    ]
    for edge in (it for it in proposal.edges if it.cause in after.by_id):
        ends = (edge.cause, edge.effect)
        if ends in after.removed_edges:
            overrides.append(f"{edge.cause} does not cause {node_name(edge.effect)}")
        elif after.has_edge(*ends) and (psi := after.edge(*ends).psi) != edge.psi:
            overrides.append(f"psi({edge.cause}, {edge.effect}) stays {psi:.2g}")
    if chosen != ROOT and proposal.restated and after[chosen].text != proposal.restated:
        overrides.append(f"{chosen} keeps its text")
    return [f"By the person's word, {it}." for it in dict.fromkeys(overrides)]
