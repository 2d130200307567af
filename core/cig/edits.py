"""A person's verdicts on a CIG. Each edit becomes a step of its own."""

from dataclasses import replace

from core.cig.graph import ROOT, Cig, Mapping, Verdict
from core.cig.steps import Change, Kind
from core.errors import UserError
from core.rdfs.graph import Rdfs
from core.words import clipped, counted, listed


def prune(cig: Cig, id_: str) -> Change:
    """This line of thought is wrong."""
    if id_ == ROOT:
        raise UserError(f"{ROOT} is the issue itself. Prune one of its sub-issues instead.")
    if cig[id_].pruned:
        raise UserError(f"{id_} is already pruned. Restore it to bring it back.")
    after = cig.with_sub_issue(replace(cig[id_], pruned=True))
    cut_off = cig.cut_off_with(id_)
    consequence = f", which cut off {listed(cut_off)}" if cut_off else ""
    return Change(Kind.PRUNE, f"pruned {id_}{consequence}.", after, subject=id_)


def restore(cig: Cig, id_: str) -> Change:
    if not cig[id_].pruned:
        pruned = [sub_issue.id for sub_issue in cig.sub_issues if sub_issue.pruned]
        advice = f"You can restore {listed(pruned)}." if pruned else "There is nothing to restore."
        raise UserError(f"{id_} is not pruned. {advice}")
    after = cig.with_sub_issue(replace(cig[id_], pruned=False))
    return Change(Kind.RESTORE, f"restored {id_}.", after, subject=id_)


def not_here(cig: Cig, vertex: str) -> Change:
    """The path is right, but this code is fine. Its causes stay."""
    summary = f"cleared {_name(cig, vertex)}: the fault is not there."
    after = _judged(cig, vertex, Verdict.NOT_HERE)
    return Change(Kind.NOT_HERE, summary, after, subject=cig.mapped.get(vertex))


def confirm(cig: Cig, vertex: str) -> Change:
    """This code must change."""
    name = _name(cig, vertex)
    if cig.mapped.get(vertex) not in cig.live:
        raise UserError(f"No live sub-issue maps {name}, so it cannot be confirmed.")
    after = _judged(cig, vertex, Verdict.CONFIRMED)
    summary = f"confirmed that {name} must change."
    return Change(Kind.CONFIRM, summary, after, subject=cig.mapped[vertex])


def reweigh(cig: Cig, cause: str, effect: str, psi: float) -> Change:
    old = cig.edge(cause, effect)
    edges = tuple(old.corrected(psi) if edge == old else edge for edge in cig.edges)
    summary = f"changed ψ({cause}, {effect}) from {old.psi:.2f} to {psi:.2f}."
    return Change(Kind.REWEIGH, summary, replace(cig, edges=edges), subject=cause)


def hint(cig: Cig, text: str) -> Change:
    if not text.strip():
        raise UserError("The hint is empty. Name some code, or say what you suspect.")
    after = replace(cig, hints=(*cig.hints, text.strip()))
    return Change(Kind.HINT, f"gave a hint: “{clipped(text, 120)}”", after)


def go_on_with(cig: Cig, rdfs: Rdfs) -> Change:
    """Moves to another snapshot. A vertex that it lacks is flagged, and keeps its old code."""

    def moved(mapping: Mapping) -> Mapping:
        if mapping.vertex.id not in rdfs:
            return replace(mapping, vanished=True)
        return replace(mapping, vertex=rdfs[mapping.vertex.id], vanished=False)

    sub_issues = (replace(x, mappings=tuple(map(moved, x.mappings))) for x in cig.sub_issues)
    leads = (replace(x, vertex=rdfs[x.vertex.id]) for x in cig.leads if x.vertex.id in rdfs)
    after = replace(cig, sub_issues=tuple(sub_issues), leads=tuple(leads))
    vanished = sum(vertex not in rdfs for vertex in cig.mapped)
    lacks = f", which lacks {counted(vanished, 'mapped location')}" if vanished else ""
    summary = f"went on with the current code{lacks}."
    return Change(Kind.NEW_SNAPSHOT, summary, after)


def _name(cig: Cig, vertex: str) -> str:
    if vertex not in cig.vertices:
        raise UserError(f"{vertex} is neither mapped nor ranked. Choose one of the locations.")
    return cig.vertices[vertex].name


def _judged(cig: Cig, vertex: str, verdict: Verdict) -> Cig:
    def judged(mapping: Mapping) -> Mapping:
        return replace(mapping, role=verdict.role) if mapping.vertex.id == vertex else mapping

    sub_issues = (replace(x, mappings=tuple(map(judged, x.mappings))) for x in cig.sub_issues)
    return replace(cig, sub_issues=tuple(sub_issues), verdicts=cig.verdicts | {vertex: verdict})
