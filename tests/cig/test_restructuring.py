from dataclasses import replace

import pytest

from core.cig.graph import CausalEdge, Cig, Role
from core.cig.iteration import Observation, Proposal
from core.errors import UserError
from core.exploration.commands import (
    Add,
    Confirm,
    Link,
    Map,
    MergeDuplicate,
    NotHere,
    Prune,
    Restore,
    Reword,
    Unlink,
    Unmap,
)
from core.exploration.drafts import merge_draft
from core.exploration.steps import Draft
from service.rendering.cig_layout import MAX_VISIBLE_NODES, visible_nodes
from tests.cig.graphs import DIAMOND, change_by, edited, functions, sub_issue


def test_an_added_sub_issue_is_queued_and_joins_the_answer():
    cig = edited(Add("new", " It\nfails. ", "S4", psi=1))
    assert (cig["S9"].text, cig.queue[0]) == ("It fails.", "S9")
    assert "new*" in functions(cig)


def test_a_reasoner_does_not_restate_the_persons_words():
    cig = edited(Reword("S1", "Mine."))
    draft = Draft("test", "S1", Observation(), Proposal(restated="Theirs."))
    assert merge_draft(cig, draft, 9).cig["S1"].text == "Mine."


def test_influence_follows_an_edge_that_is_added_or_removed():
    assert edited(Link("S4", "I", 0.5)).influence("S4") == 0.6
    assert edited(Unlink("S3", "S2")).influence("S3") == 0.5


def test_mapping_code_takes_back_not_here_and_unmapping_undoes_it():
    mapped = edited(NotHere("a.py::near"), Map("S2", "a.py::near"))
    assert "near*" in functions(mapped)
    assert edited(Unmap("S2", "a.py::near"), cig=mapped) == DIAMOND


def test_a_merged_duplicate_gives_up_its_code_and_its_stronger_edges():
    cig = edited(MergeDuplicate("S1", "S2"))
    assert cig["S2"].vertices == ["a.py::S2", "a.py::S1"]
    assert {(e.cause, e.effect, e.psi) for e in cig.edges} == {
        ("S2", "I", 0.75),
        ("S3", "S2", 0.5),
        ("S4", "S2", 0.2),
    }


def test_merging_keeps_the_stronger_word_on_code_that_both_map():
    (mapping,) = edited(Add("a.py::S4", "Mine.", psi=1), MergeDuplicate("S9", "S4"))["S4"].mappings
    assert mapping.score == 0.9


CHAIN = replace(DIAMOND, edges=(*DIAMOND.edges[:4], CausalEdge("S4", "S3", 0.2)))


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (Link("S1", "S4", 0.5), "the cycle S4 → S3 → S1 → S4"),
        (Link("S1", "S1", 0.5), "cycle"),
        (Link("S3", "S1", 0.5), "already causes"),
        (Link("S4", "I", 1.5), "from 0 to 1"),
        (Link("S7", "I", 0.5), "no sub-issue S7"),
        (Unlink("S4", "S3"), "only way to the issue"),
        (MergeDuplicate("S4", "S1"), "S3 lies between"),
        (Unmap("S1", "a.py::S1"), "only code"),
        (Reword("S1", " "), "one sentence"),
    ],
)
def test_a_refusal_gives_the_reason(edit, reason):
    with pytest.raises(UserError, match=reason):
        edited(edit, cig=CHAIN)


def test_a_large_graph_is_folded_around_what_just_happened():
    numbers = range(1, 61)
    cig = Cig(
        tuple(sub_issue(f"S{n}", role=Role.EXPLAINS) for n in numbers),
        tuple(CausalEdge(f"S{n}", f"S{n // 3}" if n > 2 else "I", 0.5) for n in numbers),
    )
    shown = visible_nodes(cig, ["S60"], None)
    assert len(shown) == MAX_VISIBLE_NODES + 1
    assert shown >= {"S60", "S20", "S6", "S2", "I"}
    assert visible_nodes(cig, ["S60"], "S15") == shown | {"S15", "S5", "S45", "S46", "S47"}


def test_a_confirmed_cause_outlives_the_prune_of_its_effect():
    confirmed = edited(Confirm("a.py::S4"))
    change = change_by(Prune("S1"), confirmed)
    assert change.summary == (
        "pruned S1. S4 stays, as a cause of the issue, since you confirmed its code."
    )
    assert functions(change.cig)[0] == "S4*"
    assert edited(Restore("S1"), cig=change.cig) == confirmed


def test_pruning_confirmed_code_itself_says_what_that_undoes():
    summary = change_by(Prune("S4"), edited(Confirm("a.py::S4"))).summary
    assert summary == "pruned S4. S4 is no longer confirmed, until you restore S4."
