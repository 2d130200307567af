"""What a person does to a draft, between the parts of an iteration."""

import pytest

from core.cig.graph import ROOT, CausalEdge, Role, Status
from core.cig.iteration import Proposal
from core.errors import UserError
from core.exploration import commands
from core.exploration.branches import branches
from core.exploration.drafts import describe_revisions, pending_ids
from core.exploration.steps import Draft
from service.exploring.drafts import preview_accepted
from service.exploring.explorer import resume
from tests.support import TOTAL, score_of


def test_a_reasoner_never_sees_an_unticked_neighbour(searched):
    kept = searched.apply(commands.Expand()).step.change
    (unwanted,) = kept.cig[kept.added[0]].vertices

    offered = searched.apply(commands.Observe("S1")).draft.observation.neighbours
    assert unwanted in [neighbour.vertex.id for neighbour in offered]
    change = searched.apply(commands.Expand("S1", without=(unwanted,))).step.change
    assert change.observation.unticked == (unwanted,)
    assert unwanted not in [neighbour.vertex.id for neighbour in change.observation.neighbours]
    assert unwanted not in change.cig.mapped


def test_a_review_holds_the_proposal_and_a_rejection_is_a_prune(workspace, searched):
    assert searched.apply(commands.Expand(review=True)).number == 0
    held = resume(workspace, searched.exploration.id)
    rejected = held.draft.proposal.sub_issues[0]

    accepted = held.apply(commands.Accept((rejected.id,)))
    first = accepted.step.change.added[0]
    assert accepted.cig.status(first) is Status.PRUNED
    assert accepted.cig[first].vertices == rejected.vertices
    assert f"You rejected {first}" in accepted.step.change.summary
    assert held.draft is None


def test_a_preview_is_what_accepting_makes(searched):
    searched.apply(commands.Expand())  # on another branch, which uses up some ids
    draft = searched.apply(commands.Expand(review=True)).draft
    acceptance = commands.Accept((draft.proposal.sub_issues[0].id,))
    preview = preview_accepted(searched, draft, acceptance).step
    accepted = searched.apply(acceptance).step
    assert (preview.cig, preview.ranking) == (accepted.cig, accepted.ranking)
    assert tuple(pending_ids(draft.proposal, preview.change).values()) == accepted.change.added


def test_a_search_can_be_held_for_review(searched):
    assert searched.apply(commands.Search(review=True)).newest == 0
    assert searched.draft.command == commands.Search(review=True)
    assert "searched again" in searched.apply(commands.Accept()).step.change.summary


def test_a_review_lists_no_revision_that_an_edit_overrules(searched):
    proposal = Proposal(edges=(CausalEdge("S1", ROOT, 0.03),), roles={TOTAL: Role.EXPLAINS})
    draft = Draft("model", "S1", proposal=proposal)
    psi = searched.cig.edge("S1", ROOT).psi
    assert describe_revisions(searched.cig, draft) == [
        f"ψ(S1, I) goes from {psi:.2f} to 0.03.",
        "invoice_total leaves the answer.",
    ]
    edited = searched.apply(commands.Confirm(TOTAL)).apply(commands.Reweigh("S1", ROOT, 0.5)).cig
    assert describe_revisions(edited, draft) == []


@pytest.fixture
def held(searched):
    return searched.apply(commands.Expand(review=True))


@pytest.mark.parametrize(
    "edit",
    [commands.GiveHint("Look at postage"), commands.Reword("S1", "High."), commands.Add("postage")],
)
def test_a_proposal_and_its_ticks_wait_on_top_of_an_edit(held, edit):
    proposed = held.draft.proposal.sub_issues[0]
    held.apply(commands.Untick((proposed.id,)))
    edited = held.apply(edit).apply(commands.Confirm(TOTAL))
    assert edited.draft == held.draft
    preview = preview_accepted(edited, edited.draft, edited.draft.acceptance)
    accepted = edited.apply(edited.draft.acceptance)
    assert (accepted.step.parent, accepted.cig) == (edited.number, preview.cig)
    assert accepted.cig[accepted.cig.mapped[proposed.vertices[0]]].pruned
    assert (held.draft, edited.draft, accepted.draft) == (None, None, None)


def test_accepting_on_top_of_a_hint_keeps_its_scores(held):
    hinted = held.apply(commands.GiveHint("It is not invoice_total"))
    lowered = score_of(hinted, TOTAL)
    assert score_of(hinted.apply(commands.Accept()), TOTAL) < 2 * lowered < score_of(held, TOTAL)


def test_a_proposal_is_accepted_with_the_code_as_it_is_now(held, shop):
    for file in shop.rglob("*.py"):
        file.write_text("\n" * 100 + file.read_text())
    accepted = held.apply(commands.ChangeSource(str(shop))).apply(commands.Accept())
    added = accepted.cig[accepted.step.change.added[0]]
    assert added.mappings[0].vertex == accepted.rdfs()[added.vertices[0]]
    assert "line 1" in added.text


def test_a_proposal_waits_while_what_it_explains_is_pruned(held):
    pruned = held.apply(commands.Prune("S1"))
    with pytest.raises(UserError, match="S1 is no longer live"):
        pruned.apply(commands.Accept())
    assert pruned.apply(commands.Restore("S1")).apply(commands.Accept()).step.change.added


def test_a_proposal_is_not_on_an_edit_that_came_before_it(searched):
    earlier = searched.apply(commands.Confirm(TOTAL))
    assert searched.apply(commands.Expand(review=True)).draft
    assert earlier.draft is None


@pytest.mark.parametrize("command", [commands.Expand(), commands.Search(), commands.Observe("S1")])
def test_no_other_work_takes_a_waiting_proposals_place(held, command):
    with pytest.raises(UserError, match="waits for review"):
        held.apply(command)
    assert held.draft.proposal


def test_branches_and_notes_are_named(searched):
    searched.apply(commands.Expand()).apply(commands.Expand())
    other = searched.apply(commands.Expand())
    other.apply(commands.NameBranch("Postage")).apply(commands.Note("A hunch"))
    found = branches(searched.markers)
    assert [(it.name, [m.number for m in it.markers]) for it in found] == [
        ("Main", [0, 1, 2]),
        ("Postage", [3]),
    ]
    assert found[1].first.note == "A hunch"
