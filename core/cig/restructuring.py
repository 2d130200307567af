"""The edits that change a CIG's shape: its sub-issues, their edges and their code."""

from contextlib import suppress
from dataclasses import replace

import networkx as nx

from core.cig.authors import PERSON
from core.cig.graph import ROOT, CausalEdge, Cig, Mapping, Role, SubIssue, Verdict, spoken
from core.cig.steps import Change, Kind
from core.errors import UserError
from core.rdfs.model import Vertex

# A person who picks out code is surer than any reasoner, without having confirmed it.
PICKED_SCORE = {Role.CHANGE: 0.9, Role.EXPLAINS: 0.3}
LONGEST_TEXT = 1000


def add(
    cig: Cig, id_: str, vertex: Vertex, text: str, effect: str, psi: float, role: Role
) -> Change:
    if effect != ROOT and cig[effect].id not in cig.live:
        raise UserError(
            f"{effect} is not live, so nothing can be added to it. Choose another effect."
        )
    cig, mapping = _picked(cig, vertex, role)
    sub_issue = SubIssue(
        id_, _sentence(text or f"{vertex.name} is involved."), (mapping,), text_by=PERSON
    )
    after = replace(
        cig,
        sub_issues=(*cig.sub_issues, sub_issue),
        edges=(*cig.edges, _edge(id_, effect, psi)),
    )
    summary = f"added {id_}, on {vertex.name}, as a cause of {spoken(effect)}."
    return Change(Kind.ADD, summary, after, subject=id_, added=(id_,))


def reword(cig: Cig, id_: str, text: str) -> Change:
    after = cig.with_sub_issue(replace(cig[id_], text=_sentence(text), text_by=PERSON))
    return Change(Kind.REWORD, f"reworded {id_}.", after, subject=id_)


def link(cig: Cig, cause: str, effect: str, psi: float) -> Change:
    for id_ in (cause, *{effect} - {ROOT}):
        cig[id_]  # says which ids there are
    if cig.digraph.has_edge(cause, effect):
        raise UserError(f"{cause} already causes {spoken(effect)}. Change its ψ instead.")
    if cig.would_cycle(cause, effect):
        path = " → ".join(nx.shortest_path(cig.digraph, effect, cause))
        raise UserError(
            f"{cause} cannot cause {effect}: that would close the cycle {path} → {effect}. "
            "Remove one of those edges first."
        )
    removed = tuple(ends for ends in cig.removed_edges if ends != (cause, effect))
    after = replace(cig, edges=(*cig.edges, _edge(cause, effect, psi)), removed_edges=removed)
    return Change(Kind.LINK, f"made {cause} a cause of {spoken(effect)}.", after, subject=cause)


def unlink(cig: Cig, cause: str, effect: str) -> Change:
    edge = cig.edge(cause, effect)
    if len(cig.effects(cause)) == 1:
        raise UserError(f"That is {cause}'s only way to the issue. Add another first, or prune it.")
    edges = tuple(other for other in cig.edges if other != edge)
    after = replace(cig, edges=edges, removed_edges=(*cig.removed_edges, (cause, effect)))
    summary = f"removed the edge from {cause} to {spoken(effect)}."
    return Change(Kind.UNLINK, summary, after, subject=cause)


def map_vertex(cig: Cig, id_: str, vertex: Vertex, role: Role) -> Change:
    """The sub-issue has new neighbours then, so it joins the queue again."""
    if vertex.id in cig[id_].vertices:
        raise UserError(f"{id_} already maps {vertex.name}.")
    cig, mapping = _picked(cig, vertex, role)
    mappings = (*cig[id_].mappings, mapping)
    after = cig.with_sub_issue(replace(cig[id_], mappings=mappings, expanded=False))
    return Change(Kind.MAP, f"mapped {id_} to {vertex.name} too.", after, subject=id_)


def unmap_vertex(cig: Cig, id_: str, vertex: str) -> Change:
    kept = tuple(mapping for mapping in cig[id_].mappings if mapping.vertex.id != vertex)
    if kept == cig[id_].mappings:
        raise UserError(f"{id_} does not map {vertex}.")
    if not kept:
        raise UserError(f"That is {id_}'s only code. Map other code first, or prune it.")
    evidence = cig[id_].evidence if kept[0] == cig[id_].mappings[0] else ()
    after = cig.with_sub_issue(replace(cig[id_], mappings=kept, evidence=evidence))
    if cig.verdicts.get(vertex) is Verdict.CONFIRMED and vertex not in after.mapped:
        after = _unjudged(after, cig.vertices[vertex], Role.EXPLAINS)
    return Change(Kind.UNMAP, f"took {cig.vertices[vertex].name} off {id_}.", after, subject=id_)


def merge_duplicate(cig: Cig, duplicate: str, into: str) -> Change:
    """`into` keeps its text, and gains the duplicate's code and edges."""
    gone, kept = cig[duplicate], cig[into]
    if duplicate == into or not {duplicate, into} <= cig.live:
        raise UserError("Only two different live sub-issues can be merged.")
    edges: dict[tuple[str, str], CausalEdge] = {}
    for edge in cig.edges:
        cause, effect = (into if end == duplicate else end for end in (edge.cause, edge.effect))
        if cause != effect:
            # The answers would not derive a moved edge again, so it becomes the person's own.
            moved = replace(edge, cause=cause, effect=effect, is_derived=False)
            is_moved = duplicate in (edge.cause, edge.effect)
            rivals = (moved if is_moved else edge, edges.get((cause, effect)))
            edges[cause, effect] = max(
                filter(None, rivals), key=lambda it: (it.correction is not None, it.psi)
            )
    removed = (tuple(into if end == duplicate else end for end in it) for it in cig.removed_edges)
    both = (*kept.mappings, *gone.mappings)
    strongest = {
        m.vertex.id: m for m in sorted(both, key=lambda m: (m.role is Role.CHANGE, m.score))
    }
    mappings = tuple(strongest[id_] for id_ in dict.fromkeys(m.vertex.id for m in both))
    merged = replace(kept, mappings=mappings, expanded=kept.expanded and gone.expanded)
    after = replace(
        cig,
        sub_issues=tuple(merged if x is kept else x for x in cig.sub_issues if x is not gone),
        edges=tuple(edges.values()),
        removed_edges=tuple(dict.fromkeys((a, b) for a, b in removed if (a, b) not in edges)),
        leads=tuple(replace(x, via=into) if x.via == duplicate else x for x in cig.leads),
    )
    if not nx.is_directed_acyclic_graph(after.digraph):
        between = next(end for end, _ in nx.find_cycle(after.digraph) if end != into)
        raise UserError(
            f"{between} lies between {duplicate} and {into}, so merging them would close a cycle. "
            f"Merge {between} first."
        )
    return Change(Kind.MERGE, f"merged {duplicate} into {into}.", after, subject=into)


def mergeable(cig: Cig, duplicate: str) -> list[str]:
    """The sub-issues that `duplicate` can be merged into."""
    found = []
    for into in cig.by_id:
        with suppress(UserError):
            merge_duplicate(cig, duplicate, into)
            found.append(into)
    return found


def _edge(cause: str, effect: str, psi: float) -> CausalEdge:
    return CausalEdge(cause, effect, psi, added_by=PERSON, estimate_by=PERSON).corrected(psi)


def _picked(cig: Cig, vertex: Vertex, role: Role) -> tuple[Cig, Mapping]:
    """The word is about the code, so it holds wherever that is mapped already."""
    picked = Mapping(vertex, role, PICKED_SCORE[role], role_by=PERSON, score_by=PERSON)
    after = cig.with_mappings(vertex.id, lambda it: replace(picked, vanished=it.vanished))
    return _unjudged(after, vertex, role), picked


def _sentence(text: str) -> str:
    sentence = " ".join(text.split())
    if not 0 < len(sentence) <= LONGEST_TEXT:
        raise UserError(
            f"Say what goes wrong in one sentence, of up to {LONGEST_TEXT:,} characters."
        )
    return sentence


def _unjudged(cig: Cig, vertex: Vertex, role: Role) -> Cig:
    """The person's newest word on a vertex replaces an older one that it contradicts."""
    verdict = cig.verdicts.get(vertex.id)
    return cig.with_verdict(vertex.id, None) if verdict and verdict.role is not role else cig
