from dataclasses import replace

import pytest

from core.cig.graph import CausalEdge, Role
from core.cig.iteration import Observation, Proposal, choose
from core.cig.ranking import rank
from core.errors import UserError
from core.exploration.commands import Confirm, GiveHint, NotHere, Prune, Restore, Reweigh
from core.exploration.drafts import merge_draft
from core.exploration.steps import Draft
from tests.cig.graphs import DIAMOND, change_by, edited, functions, sub_issue


def merged(cig, **proposal):
    return merge_draft(cig, Draft("test", "S1", Observation(), Proposal(**proposal)), 9).cig


def test_the_queue_follows_influence_and_a_tie_goes_to_the_older():
    assert DIAMOND.influence("S3") == 0.75
    assert DIAMOND.queue == ["S1", "S3", "S2", "S4"]
    assert edited(Reweigh("S4", "S1", 0.8)).queue[0] == "S4"
    assert choose(DIAMOND, "S4") == "S4"


def test_a_prune_cuts_off_what_has_no_other_way_to_the_issue():
    change = change_by(Prune("S1"))
    statuses = [change.cig.status(id_) for id_ in DIAMOND.by_id]
    assert statuses == ["pruned", "queued", "queued", "cut_off"]
    assert change.summary == "pruned S1, which cut off S4."
    assert change.cig.influence("S3") == 0.5
    assert functions(change.cig) == ["S3*", "free", "S2"]


def test_a_restore_undoes_exactly_one_prune():
    assert edited(Prune("S4"), Prune("S1"), Restore("S1")) == edited(Prune("S4"))


def test_the_ranking_is_the_answer_and_then_the_runners_up():
    ranking = rank(DIAMOND)
    assert functions(DIAMOND) == ["S1*", "S3*", "S4*", "free", "S2", "near"]
    assert [found.id for found in ranking.modules] == ["a.py::C"]
    assert [found.id for found in ranking.files] == ["a.py"]
    assert ranking.functions[1].chain == ("S3", "S1")


def test_not_here_clears_the_code_and_keeps_its_causes():
    cig = edited(NotHere("a.py::S1"))
    assert functions(cig) == ["S3*", "S4*", "free", "S2", "near"]
    assert cig.live == DIAMOND.live


def test_confirmed_code_comes_first():
    assert functions(edited(Confirm("a.py::S2")))[0] == "S2*"


def test_confirming_a_runner_up_makes_it_a_cause_of_where_it_was_seen():
    cig = edited(Confirm("a.py::near"))
    assert (functions(cig)[0], cig.edge("S9", "S1").psi) == ("near*", 1)


def test_a_corrected_psi_scales_all_that_hangs_on_it():
    cig = edited(Reweigh("S1", "I", 0.375))
    scores = {found.vertex.name: found.score for found in rank(cig).functions}
    assert (scores["S1"], scores["S4"], scores["S2"]) == (0.3, 0.2, 0.9)


def test_a_reasoner_cannot_overrule_the_person():
    cig = edited(Reweigh("S4", "S1", 0.1), NotHere("a.py::S3"))
    after = merged(cig, edges=(CausalEdge("S4", "S1", 0.9),), roles={"a.py::S3": Role.CHANGE})
    assert after.influence("S4") == 0.1
    assert after["S3"].mappings[0].role is Role.EXPLAINS


def test_merge_drops_cycles_orphans_and_pruned_code():
    cig = edited(Prune("S4"))
    again = replace(sub_issue("S4"), id="again")
    edges = [("good", "S1"), ("S1", "good"), ("again", "S1"), ("I", "S2"), ("orphan", "S4")]
    after = merged(
        cig,
        sub_issues=(sub_issue("orphan"), sub_issue("good"), again),
        edges=tuple(CausalEdge(*ends, 0.5) for ends in edges),
    )
    assert [x.id for x in after.sub_issues[4:]] == ["S9"]
    assert after.edges == (*cig.edges, CausalEdge("S9", "S1", 0.5, None, "test", "test"))
    assert after.status("S1") == "expanded"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Prune("S7"), "no sub-issue S7.*S1, S2, S3, S4"),
        (Prune("I"), "the issue itself"),
        (Restore("S1"), "not pruned"),
        (Reweigh("S1", "S2", 0.5), "no edge"),
        (Reweigh("S1", "I", float("nan")), "from 0 to 1"),
        (Prune("S1", author="an agent"), "Only the person"),
        (GiveHint(" "), "empty"),
    ],
)
def test_an_edit_that_makes_no_sense_says_why(edit, message):
    with pytest.raises(UserError, match=message):
        edited(edit)
