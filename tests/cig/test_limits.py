"""Each rule of the method, at the value where it turns."""

from dataclasses import replace

import pytest

from core.cig.graph import CausalEdge, Cig, Lead, Role
from core.cig.iteration import Proposal
from core.cig.merge import MOST_LEADS, merge_proposal
from core.cig.ranking import RANKING_LENGTH, rank
from core.cig.roles import LARGEST_ANSWER, answer_size
from core.exploration.commands import NotHere, Reweigh
from core.reasoners.spending import Limits, ModelCall, Usage, minimum_spent
from tests.cig.graphs import DIAMOND, edited, functions, sub_issue, vertex


@pytest.mark.parametrize("psi", [0, 1])
def test_psi_may_be_either_end_of_its_range(psi):
    assert edited(Reweigh("S1", "I", psi)).influence("S1") == psi


def test_equal_influence_ties_however_it_was_multiplied():
    edges = [("S1", "I", 0.01), ("S2", "I", 0.28), ("S3", "I", 0.1), ("S3", "S1", 0.2)]
    cig = Cig(DIAMOND.sub_issues[:3], tuple(CausalEdge(*it) for it in edges))
    assert cig.influence("S2") == cig.influence("S3") == 0.28


def test_a_cycle_through_several_sub_issues_is_dropped():
    edges = (CausalEdge("deep", "S4", 0.5), CausalEdge("S1", "deep", 0.5))
    after = merge_proposal(DIAMOND, Proposal((sub_issue("deep"),), edges), "test", 9)
    assert [(it.cause, it.effect) for it in after.edges[5:]] == [("S9", "S4")]


def test_a_corrected_edge_takes_no_new_estimate():
    corrected = edited(Reweigh("S4", "S1", 0.1))
    after = merge_proposal(corrected, Proposal(edges=(CausalEdge("S4", "S1", 0.9),)), "test", 9)
    assert after.edges == corrected.edges


def test_the_best_leads_are_kept_at_their_newest_scores():
    weak = (Lead(vertex(f"weak{number}"), 0.01) for number in range(MOST_LEADS))
    proposal = Proposal(leads=(*weak, Lead(vertex("near"), 0.05, "S1")))
    leads = merge_proposal(DIAMOND, proposal, "test", 9).leads
    assert [(it.vertex.name, it.score) for it in leads[:2]] == [("free", 0.95), ("near", 0.05)]
    assert len(leads) == MOST_LEADS


def test_a_raised_psi_lifts_no_score_past_one():
    assert rank(edited(Reweigh("S4", "S1", 1))).functions[0].score == 1


def test_a_models_star_stays_at_half_of_its_psi_and_goes_below():
    assert "S4*" in functions(edited(Reweigh("S4", "S1", 0.1)))
    assert "S4" in functions(edited(Reweigh("S4", "S1", 0.09)))


def test_code_that_vanished_or_was_cleared_does_not_rank():
    gone = DIAMOND.with_mappings("a.py::S1", lambda it: replace(it, vanished=True))
    assert functions(gone) == ["S3*", "S4*", "free", "S2", "near"]
    cleared = edited(NotHere("a.py::near"), cig=Cig(leads=(Lead(vertex("near"), 0.5),)))
    assert rank(cleared).files == ()


def test_a_long_answer_is_ranked_whole():
    many = tuple(sub_issue(f"S{number}") for number in range(1, RANKING_LENGTH + 3))
    cig = Cig(many, tuple(CausalEdge(it.id, "I", 0.5) for it in many))
    assert len(rank(cig).answer["functions"]) == RANKING_LENGTH + 2


def test_a_file_scores_the_chance_that_any_of_its_code_changes():
    two = (sub_issue("S1", 0.5), sub_issue("S2", 0.2, Role.EXPLAINS))
    cig = Cig(two, tuple(CausalEdge(it.id, "I", 0.5) for it in two))
    assert rank(cig).files[0].score == 0.6


@pytest.mark.parametrize(
    ("scores", "size"), [([], 0), ([0.9, 0.3], 1), ([0.9, 0.4], 2), ([0.2] * 9, LARGEST_ANSWER)]
)
def test_the_size_of_the_answer(scores, size):
    assert answer_size(scores) == size


@pytest.mark.parametrize(
    ("iterations", "spent", "reason"),
    [
        (2, Usage(90, 9, 0.49), None),
        (2, Usage(90, 9, 0.5), "the budget of $0.50"),
        (2, Usage(90, 10, None), "the budget of 100 tokens"),
        (3, Usage(), "the limit of 3 iterations"),
    ],
)
def test_a_limit_is_reached_at_its_value(iterations, spent, reason):
    assert Limits(3, 0.5, 100).reached(iterations, spent) == reason


def test_a_call_of_unknown_price_leaves_the_dollar_budget_on():
    calls = [ModelCall("m", "A turn", Usage(9, 1, cost)) for cost in (0.5, None)]
    assert Limits(dollars=0.5).reached(0, minimum_spent(calls)) == "the budget of $0.50"
