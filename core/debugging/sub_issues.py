"""The sub-issues that answers make of calls: of a wrong one, one with a bad part, and its origin.

Several answers may be about one call. They share its sub-issue, which reads as the newest has it.
An experiment's chain may have that call too. They then share the link's, which reads as the link.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from core.cig.authors import OFFLINE, PERSON
from core.cig.graph import ROOT, Cig, Mapping, Role, SubIssue
from core.cig.persons_word import is_built_on
from core.debugging.derived_edges import guessed_edge, with_derived_edges, without_derived_edges
from core.debugging.leads import is_in_failed_assertion, reaches_caller, reaches_failure
from core.evidence.answers import Answer, Judgement
from core.evidence.experiments import Link
from core.evidence.item import EvidenceStore
from core.recording.call_tree import CallTree, tree_of
from core.recording.run import Run


class Claim(NamedTuple):
    """What one answer says of one call's sub-issue."""

    answer: Answer
    call: int
    sub_issue: str
    text: str
    was: str | None


def with_answer(cig: Cig, tree: CallTree, new: Answer, first_number: int) -> Cig:
    """New sub-issues are numbered from `first_number`."""
    ids, before = (f"S{number}" for number in count(first_number)), cig
    if new.verdict in (Judgement.WRONG, Judgement.BAD) and _has_code(tree, new.call):
        cig, id_, was = _with_sub_issue(cig, tree, new.run, new.call, sub_issue_text(new), ids)
        new = replace(new, sub_issue=id_, was=was)
        cig = cig.with_evidence(new)
    else:
        new = replace(new, is_observed=is_in_failed_assertion(tree, new.call, new.path))
    origin = new.origin
    if origin and origin.call not in (None, new.call) and _has_code(tree, origin.call):
        cig, id_, was = _with_sub_issue(cig, tree, new.run, origin.call, origin.sentence, ids)
        new = replace(new, origin=replace(origin, sub_issue=id_, was=was))
    new = replace(new, added=tuple(id_ for id_ in cig.by_id if id_ not in before.by_id))
    return _with_effects(cig.with_evidence(new), tree, new.run)


def without_answer(cig: Cig, gone: Answer, store: EvidenceStore) -> Cig:
    """Its sub-issues go too, or read as they did before, unless the person has built on them."""
    gone = next(it for it in cig.evidence.answers if it.id == gone.id)
    given = next(run for run in cig.evidence.runs if run.id == gone.run)
    cig = replace(cig, evidence=cig.evidence.without_item(gone.id))
    cig = _with_effects(cig, tree_of(store(given.digest, Run)), given.id)
    # The origin's goes first, as it hangs on the other.
    for claim in reversed(list(_claims(gone))):
        if claim.sub_issue in cig.by_id:
            cig = _without_claim(cig, claim)
    return cig


def sub_issue_text(answer: Answer) -> str:
    if answer.verdict is Judgement.WRONG:
        return f"{answer.text}, which is wrong."
    if answer.is_input:
        return f"{answer.text}, given a bad {answer.path}."
    is_whole = answer.path in ("returned", "raised")
    return f"{answer.text}, which is bad." if is_whole else f"{answer.text}: {answer.path} is bad."


def standing_claims(cig: Cig) -> list[Claim]:
    return [it for it in _claims(*cig.evidence.answers) if it.sub_issue in cig.by_id]


def is_about_call(cig: Cig, link: Link, run: str, call: int) -> bool:
    """A link of several definitions is about them all, and not about a call of one."""
    is_same_run = any((it.id, it.digest) == (run, link.run) for it in cig.evidence.runs)
    return is_same_run and link.call == call and len(link.code) == 1


def _has_code(tree: CallTree, call: int) -> bool:
    """A query's sub-issue is mapped to the code that sent it."""
    return tree.can_be_judged(call) and tree.run.vertex_of(call) is not None


def _links(cig: Cig) -> tuple[Link, ...]:
    return cig.evidence.experiment.chain if cig.evidence.experiment else ()


def _claims(*answers: Answer) -> Iterator[Claim]:
    for it in answers:
        if it.sub_issue:
            yield Claim(it, it.call, it.sub_issue, sub_issue_text(it), it.was)
        if (origin := it.origin) and origin.sub_issue and origin.call is not None:
            yield Claim(it, origin.call, origin.sub_issue, origin.sentence, origin.was)


def _with_sub_issue(
    cig: Cig, tree: CallTree, run: str, call: int, text: str, ids: Iterator[str]
) -> tuple[Cig, str, str | None]:
    """Gives the id of the call's sub-issue too, and its text before any answer, if it had one."""
    if same := [it for it in standing_claims(cig) if (it.answer.run, it.call) == (run, call)]:
        old = cig[same[-1].sub_issue]
        if old.text == same[-1].text:  # and not as the person has reworded it
            cig = cig.with_sub_issue(replace(old, text=text))
        return cig, old.id, same[-1].was
    ran = tree.run.vertex_of(call)
    assert ran is not None
    vertex = cig.vertices.get(ran.id, ran)
    for link in _links(cig):
        is_standing = link.sub_issue in cig.live and vertex.id in cig[link.sub_issue].vertices
        if is_standing and is_about_call(cig, link, run, call):
            return cig, link.sub_issue, link.was
    # The offline reasoner's guess about the same code gives way to what is now known.
    guess = cig.by_id.get(cig.mapped.get(vertex.id, ""))
    if tree.run.is_query(call):
        guess = None
    if guess and guess.id in cig.live and guess.text_by == OFFLINE and len(guess.mappings) == 1:
        return cig.with_sub_issue(replace(guess, text=text, text_by=PERSON)), guess.id, guess.text
    mappings = (m for x in cig.live_sub_issues for m in x.mappings if m.vertex.id == vertex.id)
    mapping = next(mappings, Mapping(vertex, Role.EXPLAINS, 0, role_by=OFFLINE, score_by=OFFLINE))
    new = SubIssue(next(ids), text, (mapping,), text_by=PERSON)
    edges = (*cig.edges, guessed_edge(new.id, ROOT))
    return replace(cig.with_sub_issue(new), edges=edges), new.id, None


def _without_claim(cig: Cig, gone: Claim) -> Cig:
    old, is_owned = cig[gone.sub_issue], gone.sub_issue in gone.answer.added
    if others := [it for it in _claims(*cig.evidence.answers) if it.sub_issue == old.id]:
        if is_owned:
            heir = others[0].answer
            cig = cig.with_evidence(replace(heir, added=(*heir.added, old.id)))
        is_reworded = old.text != gone.text
        return cig if is_reworded else cig.with_sub_issue(replace(old, text=others[-1].text))
    if (experiment := cig.evidence.experiment) and any(
        it.sub_issue == old.id for it in _links(cig)
    ):
        owner = replace(experiment, added=(*experiment.added, old.id))
        return cig.with_evidence(owner) if is_owned else cig
    if old.text != gone.text:
        return cig
    text = gone.was or f"{old.mappings[0].vertex.name} ran in the failing run."
    cig = cig.with_sub_issue(replace(old, text=text, text_by=OFFLINE))
    if is_owned and not is_built_on(own := without_derived_edges(cig), old.id):
        return with_derived_edges(own.without({old.id}))
    return cig


def _with_effects(cig: Cig, tree: CallTree, run: str) -> Cig:
    """Each of the run's answers is told which call with a sub-issue is now the nearest above."""
    answers = [it for it in cig.evidence.answers if it.run == run]
    sub_issues = {it.call: it.sub_issue for it in _claims(*answers)}
    origins = {it.origin.call for it in answers if it.origin and it.origin.sub_issue}
    for it in (it for it in answers if it.sub_issue):
        # A caller that made a bad argument is the call's cause, and not its effect.
        causes = {x.origin.call for x in answers if x.call == it.call and x.origin}
        callers = (at for at in tree.callers(it.call) if at in sub_issues and at not in causes)
        above = None if it.call in origins else next(callers, None)
        if above is None:
            placed = replace(it, effect=None, is_observed=reaches_failure(tree, it.call))
        else:
            marked = [x.path for x in answers if x.call == above and x.path]
            is_observed = reaches_caller(tree, it.call, above, marked)
            placed = replace(it, effect=sub_issues[above], is_observed=is_observed)
        cig = cig.with_evidence(placed)
    return with_derived_edges(cig)
