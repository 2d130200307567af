"""Checks a model's findings against the graphs. What has one meaning is mended, and recorded."""

from collections.abc import Collection
from dataclasses import replace

import networkx as nx

from core.cig.graph import ROOT, CausalEdge, Mapping, Role, SubIssue
from core.cig.iteration import Case, Proposal
from core.rdfs.search import named, search_vertex
from core.reasoners.agents.asking import UnusableReplyError
from core.reasoners.agents.replies import Chance, Code, Findings, NewSubIssue
from core.text import clipped

MOST_SUB_ISSUES = 8
LONGEST_TEXT = 500


def validated(
    case: Case, findings: Findings, chosen: str, shown: Collection[str], mended: list[str]
) -> Proposal:
    """`chosen` is the root in a symptom search. `shown` holds the ids that the prompts listed."""
    return _Validation(case, chosen, shown, mended).proposal(findings)


class _Validation:
    def __init__(self, case: Case, chosen: str, shown: Collection[str], mended: list[str]) -> None:
        self.case, self.cig = case, case.cig
        self.chosen, self.shown, self.mended = chosen, shown, mended
        self.new: list[SubIssue] = []
        self.revised: dict[str, Mapping] = {}
        # The model's name for each node, to ours. None for one that was dropped.
        self.ids: dict[str, str | None] = {id_: id_ for id_ in self.cig.live}

    def proposal(self, findings: Findings) -> Proposal:
        if len(findings.sub_issues) > MOST_SUB_ISSUES:
            raise UnusableReplyError(
                f"It has over {MOST_SUB_ISSUES} sub-issues. Keep the likeliest. "
                "One may hold the code of several edits of the same kind."
            )
        causes = [self.add(found, findings) for found in findings.sub_issues]
        links = [
            (cause, self.effect_of(found), self.chance(found.psi, "psi"))
            for cause, found in zip(causes, findings.sub_issues, strict=True)
        ]
        links += [
            (self.ids.get(link.cause), self.ids.get(link.effect), self.chance(link.psi, "psi"))
            for link in findings.edges or ()
        ]
        edges = self.acyclic(links)
        for code in findings.revised or ():
            mapping = self.mapping(code, among=self.cig.mapped)
            if self.cig.mapped.get(mapping.vertex.id) in self.cig.live:
                self.revised[mapping.vertex.id] = mapping
            else:
                self.mended.append(f"Ignored a new role for {code.vertex}, which is not mapped.")
        restated = clipped(findings.restated or "", LONGEST_TEXT)
        return Proposal(
            sub_issues=tuple(self.new),
            edges=tuple(edges),
            roles={id_: mapping.role for id_, mapping in self.revised.items()},
            scores={id_: mapping.score for id_, mapping in self.revised.items()},
            restated=restated if self.chosen != ROOT else "",
            reasoning=(findings.reasoning or "").strip(),
            is_settled=bool(findings.done) and self.chosen != ROOT and self.has_answer(),
        )

    def has_answer(self) -> bool:
        """Without code that must change, the cause is not known, whatever the model says."""
        mappings = (it for x in (*self.cig.live_sub_issues, *self.new) for it in x.mappings)
        found = any(
            self.revised.get(it.vertex.id, it).role is Role.CHANGE
            and it.vertex.id not in self.cig.ruled_out
            for it in mappings
        )
        if not found:
            self.mended.append("Went on, as it said done with no code that must change.")
        return found

    def add(self, found: NewSubIssue, findings: Findings) -> str | None:
        """Returns the sub-issue's id here: a new one, or that of the one which it repeats."""
        text = clipped(found.text, LONGEST_TEXT)
        if not text.strip(".…") or not found.code:
            raise UnusableReplyError("Each sub-issue needs a sentence and at least one vertex.")
        mappings = {m.vertex.id: m for code in found.code if (m := self.mapping(code, self.shown))}
        for id_ in [id_ for id_ in mappings if id_ in self.cig.pruned_code]:
            self.mended.append(f"Dropped {id_}, which the person pruned.")
            del mappings[id_]
        others = (*self.cig.live_sub_issues, *self.new)
        twin = next((other for other in others if mappings.keys() <= set(other.vertices)), None)
        ours = None
        if mappings and twin:
            self.mended.append(f"Merged “{clipped(text, 50)}” into a sub-issue with the same code.")
            self.revised |= mappings
            ours = twin.id
        elif mappings:
            ours = f"new {len(self.new)}"
            self.new.append(SubIssue(ours, text, tuple(mappings.values())))

        if self.ids.setdefault(found.id, ours) != ours and found.id:
            references = [other.effect for other in findings.sub_issues if other is not found]
            references += [
                end for link in findings.edges or () for end in (link.cause, link.effect)
            ]
            if found.id in references and found.id != ROOT:
                raise UnusableReplyError(f"The id {found.id} names two sub-issues. Use N1, N2, N3.")
            self.mended.append(f"Gave a sub-issue another id, as {found.id} was taken.")
        return ours

    def effect_of(self, found: NewSubIssue) -> str | None:
        if not found.effect:
            self.mended.append(f"Took {self.chosen} as an effect that was not given.")
            return self.chosen
        if found.effect not in self.ids:
            raise UnusableReplyError(f"The effect {found.effect} is not a live node of the graph.")
        return self.ids[found.effect]

    def acyclic(self, links: list[tuple[str | None, str | None, float]]) -> list[CausalEdge]:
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

    def mapping(self, code: Code, among: Collection[str]) -> Mapping:
        role = code.role.strip().lower()
        if role not in list(Role):
            raise UnusableReplyError(f'The role "{code.role}" is not "change" or "explains".')
        mapping = Mapping(self.case.rdfs[self.vertex(code.vertex, among)], Role(role), 0)
        return replace(mapping, score=self.chance(code.score, "score") * self.case.relevance.reach)

    def vertex(self, written: str, among: Collection[str]) -> str:
        rdfs = self.case.rdfs
        if written in rdfs:
            return written
        meanings = [rdfs.ids[position] for position in named(rdfs, written.strip(" `"))]
        meanings = [id_ for id_ in meanings if id_ in among] or meanings
        if len(meanings) == 1:
            # The graph in a prompt names mapped code in short, so that is no mistake.
            if meanings[0] not in self.cig.mapped:
                self.mended.append(f"Read {written} as {meanings[0]}.")
            return meanings[0]
        if meanings:
            raise UnusableReplyError(f"{written} could be {' or '.join(meanings[:3])}. Say which.")
        nearest = ", ".join(vertex.id for vertex in search_vertex(rdfs, written[-200:])[:2])
        raise UnusableReplyError(
            f"There is no vertex {clipped(written, 150)}. Use an id as shown. Nearest: {nearest}."
        )

    def chance(self, written: Chance, name: str) -> float:
        """85 may be a percentage and 7 a mark out of ten, so only "85%" is mended."""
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
