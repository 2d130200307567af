"""The sub-issues that an experiment brings. Their edges are derived at every step."""

from dataclasses import replace
from itertools import count

from core.cig.authors import EXPERIMENT, OFFLINE, PERSON
from core.cig.graph import ROOT, Cig, Mapping, Role, SubIssue
from core.cig.persons_word import is_built_on
from core.debugging.derived_edges import guessed_edge, without_derived_edges
from core.debugging.sub_issues import Claim, is_about_call, standing_claims
from core.evidence.experiments import Experiment, Link


def with_chain(cig: Cig, experiment: Experiment, first_number: int) -> tuple[Cig, Experiment]:
    """New sub-issues are numbered from `first_number`."""
    ids, chain, added = (f"S{number}" for number in count(first_number)), [], []
    for link in experiment.chain:
        if claim := _claim_about(cig, link):
            old = cig[claim.sub_issue]
            if old.text == claim.text:  # and not as the person has reworded it
                cig = cig.with_sub_issue(replace(old, text=link.text, text_by=EXPERIMENT))
            chain.append(replace(link, sub_issue=old.id, was=claim.was))
            continue
        if guess := _guess_about(cig, link):
            cig = cig.with_sub_issue(replace(guess, text=link.text, text_by=EXPERIMENT))
            chain.append(replace(link, sub_issue=guess.id, was=guess.text))
            continue
        known = {m.vertex.id: m for x in cig.live_sub_issues for m in x.mappings}
        mappings = tuple(
            known.get(it.id, Mapping(it, Role.EXPLAINS, 0, role_by=OFFLINE, score_by=OFFLINE))
            for it in link.code
        )
        # Code that the person has pruned stays pruned.
        is_pruned = cig.pruned_code.issuperset(it.id for it in link.code)
        new = SubIssue(next(ids), link.text, mappings, pruned=is_pruned, text_by=EXPERIMENT)
        cig = replace(cig.with_sub_issue(new), edges=(*cig.edges, guessed_edge(new.id, ROOT)))
        chain.append(replace(link, sub_issue=new.id, was=None))
        added.append(new.id)
    experiment = replace(experiment, chain=tuple(chain), added=tuple(added))
    return cig.with_evidence(experiment), experiment


def without_experiment(cig: Cig, gone: Experiment) -> Cig:
    """Its sub-issues go too, or read as they did before, unless the person has built on them."""
    cig = replace(without_derived_edges(cig), evidence=cig.evidence.without_item(gone.id))
    for link in (it for it in gone.chain if it.sub_issue in cig.by_id):
        old = cig[link.sub_issue]
        if claims := [it for it in standing_claims(cig) if it.sub_issue == old.id]:
            if old.text_by == EXPERIMENT:
                cig = cig.with_sub_issue(replace(old, text=claims[-1].text, text_by=PERSON))
            if old.id in gone.added:
                heir = claims[0].answer
                cig = cig.with_evidence(replace(heir, added=(*heir.added, old.id)))
            continue
        if old.text_by == EXPERIMENT:
            text = link.was or f"`{old.mappings[0].vertex.name}` may be involved."
            cig = cig.with_sub_issue(replace(old, text=text, text_by=OFFLINE))
        if old.id in gone.added and not is_built_on(cig, old.id, [it.id for it in link.code]):
            cig = cig.without({old.id})
    return cig


def _claim_about(cig: Cig, link: Link) -> Claim | None:
    """The newest answer's about the same call, whose sub-issue the link shares."""
    same = (
        it
        for it in reversed(standing_claims(cig))
        if is_about_call(cig, link, it.answer.run, it.call)
        if it.sub_issue in cig.live and link.code[0].id in cig[it.sub_issue].vertices
    )
    return next(same, None)


def _guess_about(cig: Cig, link: Link) -> SubIssue | None:
    """The offline reasoner's guess about the same code, which gives way to what is now known."""
    code = [it.id for it in link.code]
    return next(
        (x for x in cig.live_sub_issues if x.text_by == OFFLINE and x.vertices == code), None
    )
