"""A person's verdicts on a CIG. Each edit becomes a step of its own."""

from collections.abc import Callable
from dataclasses import replace

from core.cig.answer import with_stars
from core.cig.authors import PERSON
from core.cig.derived import cut_off_by_pruning, with_derived_edges
from core.cig.graph import ROOT, Cig, Mapping, Role, Verdict
from core.cig.restructuring import add
from core.cig.steps import Change, Kind
from core.errors import UserError
from core.rdfs.graph import Rdfs
from core.rdfs.model import Vertex, snippet
from core.retrieval.companions import Companion
from core.retrieval.lines import Code
from core.words import counted, listed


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
        if edge.is_derived and not cig.digraph.has_edge(edge.cause, edge.effect):
            is_confirmed = any(map(cig.is_confirmed, cig[edge.cause].vertices))
            why = "you confirmed its code" if is_confirmed else "you judged its call wrong"
            said.append(f"{edge.cause} stays, as a cause of the issue, since {why}.")
    for vertex in sorted(filter(cig.is_confirmed, after.pruned_code - cig.pruned_code)):
        said.append(f"{cig.vertices[vertex].name} is no longer confirmed, until you restore {id_}.")
    return Change(Kind.PRUNE, " ".join(said), after, subject=id_)


def restore(cig: Cig, id_: str) -> Change:
    if not cig[id_].pruned:
        pruned = [sub_issue.id for sub_issue in cig.sub_issues if sub_issue.pruned]
        advice = f"You can restore {listed(pruned)}." if pruned else "There is nothing to restore."
        raise UserError(f"{id_} is not pruned. {advice}")
    after = cig.with_sub_issue(replace(cig[id_], pruned=False))
    return Change(Kind.RESTORE, f"restored {id_}.", after, subject=id_)


def not_here(cig: Cig, vertex: Vertex) -> Change:
    """The path is right, but this code is fine. Its causes stay."""
    if cig.verdicts.get(vertex.id) is Verdict.NOT_HERE:
        raise UserError(f"{vertex.name} is cleared already.")
    summary = f"cleared {vertex.name}: the fault is not there."
    after = _judged(cig, vertex.id, Verdict.NOT_HERE)
    return Change(Kind.NOT_HERE, summary, after, subject=cig.mapped.get(vertex.id))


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
    after = _judged(cig, vertex.id, Verdict.CONFIRMED, lines)
    marked = f", and marked {counted(len(lines), 'line')}" if lines else ""
    summary = f"confirmed that {vertex.name} must change{marked}."
    return Change(Kind.CONFIRM, summary, after, subject=cig.mapped[vertex.id], added=added)


def _checked_lines(vertex: Vertex, lines: tuple[int, ...]) -> tuple[int, ...]:
    for line in lines:
        if not any(first <= line <= last for first, last in vertex.spans):
            spans = listed([f"{first} to {last}" for first, last in vertex.spans])
            raise UserError(f"Line {line} is not in {vertex.name}, which has lines {spans}.")
    return tuple(sorted(set(lines)))


def with_companions(change: Change, confirmed: Vertex, offered: list[Companion]) -> Change:
    evidence = change.cig.evidence
    earlier = (it for it in evidence.companions if it.of != confirmed.id)
    after = replace(change.cig, evidence=replace(evidence, companions=(*earlier, *offered)))
    return replace(change, cig=after)


def reweigh(cig: Cig, cause: str, effect: str, psi: float) -> Change:
    old = cig.edge(cause, effect)
    edges = tuple(old.corrected(psi) if edge == old else edge for edge in cig.edges)
    summary = f"changed ψ({cause}, {effect}) from {old.psi:.2f} to {psi:.2f}."
    return Change(Kind.REWEIGH, summary, replace(cig, edges=edges), subject=cause)


def go_on_with(cig: Cig, rdfs: Rdfs, old_code: Callable[[Vertex], Code | None]) -> Change:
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
    return Change(Kind.NEW_SNAPSHOT, summary, with_stars(after))


def _moved_marks(lines: tuple[int, ...], old: Code | None, rdfs: Rdfs, id_: str) -> tuple[int, ...]:
    """Marks follow a definition that only moved in its file. They do not outlive an edit of it."""
    new = snippet(rdfs[id_], rdfs.read(rdfs[id_].digest))
    if old is None or [text for _, text in old] != [text for _, text in new]:
        return ()
    return tuple(now for (was, _), (now, _) in zip(old, new, strict=True) if was in lines)


def _judged(cig: Cig, vertex: str, verdict: Verdict, lines: tuple[int, ...] = ()) -> Cig:
    after = cig.with_mappings(vertex, lambda mapping: mapping.with_role(verdict.role, PERSON))
    return after.with_verdict(vertex, verdict, lines)
