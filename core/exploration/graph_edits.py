"""The person's edits of the CIG: verdicts on its code, and changes to its nodes and edges."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from core.cig.authors import PERSON
from core.cig.basis import as_estimate
from core.cig.graph import ROOT, CausalEdge, Cig, Mapping, Role, SubIssue, Verdict, node_name
from core.cig.roles import assign_roles
from core.debugging.derived_edges import cut_off_by_pruning, with_derived_edges
from core.errors import UserError
from core.evidence.change_impact import Companion
from core.evidence.report.relevant_lines import NumberedLines
from core.exploration.steps import Change, StepKind
from core.rdfs.graph import Rdfs
from core.rdfs.model import Vertex, snippet
from core.text import counted, listed

# A person who picks out code is surer than any reasoner, without having confirmed it.
PICKED_SCORE = {Role.CHANGE: 0.9, Role.EXPLAINS: 0.3}
LONGEST_TEXT = 1000


def prune(cig: Cig, id_: str) -> Change:
    """This line of thought is wrong."""
    if id_ == ROOT:
        raise UserError(f"{ROOT} is the issue itself. Prune one of its sub-issues instead.")
    if cig[id_].pruned:
        raise UserError(f"{id_} is already pruned. Restore it to bring it back.")
    after = with_derived_edges(cig.with_sub_issue(replace(cig[id_], pruned=True)))
    cut_off = cut_off_by_pruning(cig, id_)
    said = [f"pruned {id_}, which cut off {listed(cut_off)}." if cut_off else f"pruned {id_}."]
    for edge in after.edges:
        if edge.is_derived and not cig.has_edge(edge.cause, edge.effect):
            is_confirmed = any(map(cig.is_confirmed, cig[edge.cause].vertices))
            why = "you confirmed its code" if is_confirmed else "you judged its call wrong"
            said.append(f"{edge.cause} stays, as a cause of the issue, since {why}.")
    for vertex in sorted(filter(cig.is_confirmed, after.pruned_code - cig.pruned_code)):
        said.append(f"{cig.vertices[vertex].name} is no longer confirmed, until you restore {id_}.")
    return Change(StepKind.PRUNE, " ".join(said), after, subject=id_)


def restore(cig: Cig, id_: str) -> Change:
    if not cig[id_].pruned:
        pruned = [sub_issue.id for sub_issue in cig.sub_issues if sub_issue.pruned]
        advice = f"You can restore {listed(pruned)}." if pruned else "There is nothing to restore."
        raise UserError(f"{id_} is not pruned. {advice}")
    after = cig.with_sub_issue(replace(cig[id_], pruned=False))
    return Change(StepKind.RESTORE, f"restored {id_}.", after, subject=id_)


def not_here(cig: Cig, vertex: Vertex) -> Change:
    """The path is right, but this code is fine. Its causes stay."""
    if cig.verdicts.get(vertex.id) is Verdict.NOT_HERE:
        raise UserError(f"{vertex.name} is cleared already.")
    summary = f"cleared {vertex.name}: the fault is not there."
    after = _with_verdict(cig, vertex.id, Verdict.NOT_HERE)
    return Change(StepKind.NOT_HERE, summary, after, subject=cig.mapped.get(vertex.id))


def confirm(cig: Cig, vertex: Vertex, lines: tuple[int, ...], new_id: str) -> Change:
    """This code must change. If no live sub-issue maps it, one is made."""
    lines = _checked_lines(vertex, lines)
    added: tuple[str, ...] = ()
    if cig.mapped.get(vertex.id) not in cig.live:
        near = (lead.via for lead in cig.leads if lead.vertex.id == vertex.id)
        effect = next((id_ for id_ in near if id_ in cig.live), ROOT)
        text = f"{vertex.name} must change."
        cig, added = add(cig, new_id, vertex, text, effect, 1, Role.CHANGE).cig, (new_id,)
    elif cig.is_confirmed(vertex.id) and lines == cig.marked_lines.get(vertex.id, ()):
        raise UserError(f"{vertex.name} is confirmed already.")
    after = _with_verdict(cig, vertex.id, Verdict.CONFIRMED, lines)
    marked = f", and marked {counted(len(lines), 'line')}" if lines else ""
    summary = f"confirmed that {vertex.name} must change{marked}."
    return Change(StepKind.CONFIRM, summary, after, subject=cig.mapped[vertex.id], added=added)


def with_companions(change: Change, confirmed: Vertex, offered: list[Companion]) -> Change:
    evidence = change.cig.evidence
    earlier = (it for it in evidence.companions if it.of != confirmed.id)
    after = replace(change.cig, evidence=replace(evidence, companions=(*earlier, *offered)))
    return replace(change, cig=after)


def reweigh(cig: Cig, cause: str, effect: str, psi: float) -> Change:
    old = cig.edge(cause, effect)
    edges = tuple(old.corrected(psi) if edge == old else edge for edge in cig.edges)
    summary = f"changed ψ({cause}, {effect}) from {old.psi:.2f} to {psi:.2f}."
    return Change(StepKind.REWEIGH, summary, replace(cig, edges=edges), subject=cause)


def add(
    cig: Cig, id_: str, vertex: Vertex, text: str, effect: str, psi: float, role: Role
) -> Change:
    if effect != ROOT and cig[effect].id not in cig.live:
        raise UserError(
            f"{effect} is not live, so nothing can be added to it. Choose another effect."
        )
    cig, mapping = _pick_vertex(cig, vertex, role)
    sub_issue = SubIssue(
        id_, _checked_sentence(text or f"{vertex.name} is involved."), (mapping,), text_by=PERSON
    )
    after = replace(
        cig,
        sub_issues=(*cig.sub_issues, sub_issue),
        edges=(*cig.edges, _persons_edge(id_, effect, psi)),
    )
    summary = f"added {id_}, on {vertex.name}, as a cause of {node_name(effect)}."
    return Change(StepKind.ADD, summary, after, subject=id_, added=(id_,))


def reword(cig: Cig, id_: str, text: str) -> Change:
    after = cig.with_sub_issue(replace(cig[id_], text=_checked_sentence(text), text_by=PERSON))
    summary = f"reworded {id_}."
    if (cited := cig[id_].citation) and cited.sentence != after[id_].text:
        summary += f" It no longer cites call {cited.call}, which was given for the old words."
    return Change(StepKind.REWORD, summary, after, subject=id_)


def link(cig: Cig, cause: str, effect: str, psi: float) -> Change:
    for id_ in (cause, *{effect} - {ROOT}):
        cig[id_]  # raises UserError for an unknown id
    if cig.has_edge(cause, effect):
        raise UserError(f"{cause} already causes {node_name(effect)}. Change its ψ instead.")
    if cig.would_cycle(cause, effect):
        import networkx as nx  # late, as it is slow to import

        path = " → ".join(nx.shortest_path(cig.digraph, effect, cause))
        raise UserError(
            f"{cause} cannot cause {effect}: that would close the cycle {path} → {effect}. "
            "Remove one of those edges first."
        )
    removed = tuple(ends for ends in cig.removed_edges if ends != (cause, effect))
    after = replace(
        cig, edges=(*cig.edges, _persons_edge(cause, effect, psi)), removed_edges=removed
    )
    return Change(
        StepKind.LINK, f"made {cause} a cause of {node_name(effect)}.", after, subject=cause
    )


def unlink(cig: Cig, cause: str, effect: str) -> Change:
    edge = cig.edge(cause, effect)
    if len(cig.effects(cause)) == 1:
        raise UserError(f"That is {cause}'s only way to the issue. Add another first, or prune it.")
    edges = tuple(other for other in cig.edges if other != edge)
    after = replace(cig, edges=edges, removed_edges=(*cig.removed_edges, (cause, effect)))
    summary = f"removed the edge from {cause} to {node_name(effect)}."
    return Change(StepKind.UNLINK, summary, after, subject=cause)


def map_vertex(cig: Cig, id_: str, vertex: Vertex, role: Role) -> Change:
    """The sub-issue has new neighbours then, so it joins the queue again."""
    if vertex.id in cig[id_].vertices:
        raise UserError(f"{id_} already maps {vertex.name}.")
    cig, mapping = _pick_vertex(cig, vertex, role)
    mappings = (*cig[id_].mappings, mapping)
    after = cig.with_sub_issue(replace(cig[id_], mappings=mappings, expanded=False))
    return Change(StepKind.MAP, f"mapped {id_} to {vertex.name} too.", after, subject=id_)


def unmap_vertex(cig: Cig, id_: str, vertex: str) -> Change:
    kept = tuple(mapping for mapping in cig[id_].mappings if mapping.vertex.id != vertex)
    if kept == cig[id_].mappings:
        raise UserError(f"{id_} does not map {vertex}.")
    if not kept:
        raise UserError(f"That is {id_}'s only code. Map other code first, or prune it.")
    evidence = cig[id_].evidence if kept[0] == cig[id_].mappings[0] else ()
    after = cig.with_sub_issue(replace(cig[id_], mappings=kept, evidence=evidence))
    if cig.verdicts.get(vertex) is Verdict.CONFIRMED and vertex not in after.mapped:
        after = _without_contrary_verdict(after, cig.vertices[vertex], Role.EXPLAINS)
    return Change(
        StepKind.UNMAP, f"took {cig.vertices[vertex].name} off {id_}.", after, subject=id_
    )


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
            # What was seen of it was seen of the duplicate.
            moved = as_estimate(replace(edge, cause=cause, effect=effect, is_derived=False))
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
    if after.has_cycle:
        import networkx as nx  # late, as it is slow to import

        between = next(end for end, _ in nx.find_cycle(after.digraph) if end != into)
        raise UserError(
            f"{between} lies between {duplicate} and {into}, so merging them would close a cycle. "
            f"Merge {between} first."
        )
    return Change(StepKind.MERGE, f"merged {duplicate} into {into}.", after, subject=into)


def mergeable(cig: Cig, duplicate: str) -> list[str]:
    """The sub-issues that `duplicate` can be merged into."""
    found = []
    for into in cig.by_id:
        with suppress(UserError):
            merge_duplicate(cig, duplicate, into)
            found.append(into)
    return found


def move_to_snapshot(
    cig: Cig, rdfs: Rdfs, old_code: Callable[[Vertex], NumberedLines | None]
) -> Change:
    """Moves to another snapshot. A vertex that it lacks is flagged, and keeps its old code."""

    def moved(mapping: Mapping) -> Mapping:
        if mapping.vertex.id not in rdfs:
            return replace(mapping, vanished=True)
        return replace(mapping, vertex=rdfs[mapping.vertex.id], vanished=False)

    sub_issues = (replace(x, mappings=tuple(map(moved, x.mappings))) for x in cig.sub_issues)
    leads = (replace(x, vertex=rdfs[x.vertex.id]) for x in cig.leads if x.vertex.id in rdfs)
    marks = {
        id_: _moved_marks(lines, old_code(cig.vertices[id_]), rdfs, id_) if id_ in rdfs else lines
        for id_, lines in cig.marked_lines.items()
    }
    marks = {id_: lines for id_, lines in marks.items() if lines}
    after = replace(cig, sub_issues=tuple(sub_issues), leads=tuple(leads), marked_lines=marks)
    vanished = sum(vertex not in rdfs for vertex in cig.mapped)
    lacks = f", which lacks {counted(vanished, 'mapped location')}" if vanished else ""
    summary = f"went on with the current code{lacks}."
    if unmarked := [cig.vertices[id_].name for id_ in cig.marked_lines if id_ not in marks]:
        summary += f" The marks in {listed(unmarked)} are dropped, since that code was edited."
    return Change(StepKind.NEW_SNAPSHOT, summary, assign_roles(after))


def _moved_marks(
    lines: tuple[int, ...], old: NumberedLines | None, rdfs: Rdfs, id_: str
) -> tuple[int, ...]:
    """Marks follow a definition that only moved in its file. They do not outlive an edit of it."""
    new = snippet(rdfs[id_], rdfs.read(rdfs[id_].digest))
    if old is None or [text for _, text in old] != [text for _, text in new]:
        return ()
    return tuple(now for (was, _), (now, _) in zip(old, new, strict=True) if was in lines)


def _with_verdict(cig: Cig, vertex: str, verdict: Verdict, lines: tuple[int, ...] = ()) -> Cig:
    after = cig.with_mappings(vertex, lambda mapping: mapping.with_role(verdict.role, PERSON))
    return after.with_verdict(vertex, verdict, lines)


def _checked_lines(vertex: Vertex, lines: tuple[int, ...]) -> tuple[int, ...]:
    for line in lines:
        if not any(first <= line <= last for first, last in vertex.spans):
            spans = listed([f"{first} to {last}" for first, last in vertex.spans])
            raise UserError(f"Line {line} is not in {vertex.name}, which has lines {spans}.")
    return tuple(sorted(set(lines)))


def _persons_edge(cause: str, effect: str, psi: float) -> CausalEdge:
    return CausalEdge(cause, effect, psi, added_by=PERSON, estimate_by=PERSON).corrected(psi)


def _pick_vertex(cig: Cig, vertex: Vertex, role: Role) -> tuple[Cig, Mapping]:
    """A pick is about the code, so it applies in every sub-issue that maps that code."""
    picked = Mapping(vertex, role, PICKED_SCORE[role], role_by=PERSON, score_by=PERSON)
    after = cig.with_mappings(vertex.id, lambda it: replace(picked, vanished=it.vanished))
    return _without_contrary_verdict(after, vertex, role), picked


def _checked_sentence(text: str) -> str:
    sentence = " ".join(text.split())
    if not 0 < len(sentence) <= LONGEST_TEXT:
        raise UserError(
            f"Say what goes wrong in one sentence, of up to {LONGEST_TEXT:,} characters."
        )
    return sentence


def _without_contrary_verdict(cig: Cig, vertex: Vertex, role: Role) -> Cig:
    """The person's newest word on a vertex replaces an older one that it contradicts."""
    verdict = cig.verdicts.get(vertex.id)
    return cig.with_verdict(vertex.id, None) if verdict and verdict.role is not role else cig
