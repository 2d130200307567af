"""What the person set stays as they left it, and the answer follows an edit at once."""

from types import SimpleNamespace

import pytest

from core.cig.authors import PERSON
from core.cig.graph import ROOT, Role
from core.exploration import commands
from core.reasoners.agents.reasoner import Agents
from core.reasoners.spending import Limits
from service.exploring.explorer import resume, start
from service.workspace import Workspace
from tests.models.replies import CAUSE, FINISH, GOODS, NOTHING, Scripted, findings, sub_issue
from tests.support import ISSUE, SHARE, TOTAL, answer_of, finished, score_of


@pytest.fixture
def found(workspace, shop):
    return start(workspace, str(shop), ISSUE).apply(commands.Search(), Agents(Scripted(FINISH)))


@pytest.mark.parametrize("hint", ["look at postage", "it is not share_of"])
def test_picked_code_keeps_its_score_through_a_hint_and_iterations(searched, hint):
    hinted = searched.apply(commands.Add(SHARE)).apply(commands.GiveHint(hint))
    for here in (hinted, hinted.apply(commands.Expand()), finished(hinted)):
        assert (score_of(here, SHARE), answer_of(here)[0]) == (0.9, SHARE)


def test_code_that_is_only_on_the_way_stays_out_of_the_answer(searched):
    assert TOTAL in answer_of(searched)
    added = searched.apply(commands.Add(TOTAL, role=Role.EXPLAINS))
    hinted = added.apply(commands.GiveHint("look at invoice_total"))
    for here in (added, added.apply(commands.Expand()), finished(added), finished(hinted)):
        assert TOTAL not in answer_of(here)


def test_a_removed_edge_stays_removed_until_the_person_adds_it_again(searched):
    here = searched.apply(commands.Expand("S1"))
    cause = here.cig.mapped[GOODS]
    unlinked = here.apply(commands.Link(cause, ROOT)).apply(commands.Unlink(cause, "S1"))
    reply = findings(edges=[{"cause": cause, "effect": "S1", "psi": 0.95}])
    after = finished(unlinked.apply(commands.Expand("S1")))
    after = after.apply(commands.Expand("S1"), Agents(Scripted(reply)))
    assert after.step.change.exchanges
    assert not after.cig.digraph.has_edge(cause, "S1")
    assert after.apply(commands.Link(cause, "S1", 0.4)).cig.edge(cause, "S1").psi == 0.4


def test_the_stars_follow_a_prune_and_a_restore_at_once(searched):
    pruned = searched.apply(commands.Prune("S1"))
    assert answer_of(pruned)
    assert not set(answer_of(pruned)) & set(answer_of(searched))
    assert answer_of(pruned.apply(commands.Restore("S1"))) == answer_of(searched)


def test_the_stars_follow_a_changed_psi_at_once(searched):
    psi = searched.cig.edge("S1", ROOT).psi
    doubted = searched.apply(commands.Reweigh("S1", ROOT, 0.01))
    assert answer_of(doubted)
    assert TOTAL not in answer_of(doubted)
    assert answer_of(doubted.apply(commands.Reweigh("S1", ROOT, psi))) == answer_of(searched)


@pytest.mark.parametrize(
    ("doubt", "undo"),
    [
        (commands.Reweigh("S2", "S1", 0.1), commands.Reweigh("S2", "S1", 0.8)),
        (commands.GiveHint("not goods_price"), commands.Withdraw("H1")),
    ],
)
def test_a_models_star_gives_way_to_doubt_and_returns(found, doubt, undo):
    here = found.apply(commands.Expand(), Agents(Scripted(CAUSE)))
    doubted = here.apply(doubt)
    assert (answer_of(here), answer_of(doubted)) == ([GOODS], [])
    assert answer_of(doubted.apply(undo)) == [GOODS]
    assert score_of(doubted.apply(undo), GOODS) == 0.7


def test_each_value_records_who_set_it(found):
    here = found.apply(commands.Expand(), Agents(Scripted(CAUSE)))
    here = here.apply(commands.Reword("S1", "Mine.")).apply(commands.Confirm(GOODS))
    here.apply(commands.Link("S2", ROOT))
    cig = resume(Workspace(), here.exploration.id).cig
    (mapping,) = cig["S2"].mappings
    assert (cig["S1"].text_by, cig["S2"].text_by) == (PERSON, "scripted")
    assert (mapping.role_by, mapping.score_by) == (PERSON, "scripted")
    assert [edge.added_by for edge in cig.edges] == ["scripted", "scripted", PERSON]


def interrupted(explorer, edits, *replies):
    """A model during whose first call another process makes these edits."""
    script, waiting = Scripted(*replies), list(edits)

    def ask(*arguments):
        other = resume(Workspace(), explorer.exploration.id)
        assert other.is_running
        while waiting:
            other = other.apply(waiting.pop(0))
        return script.ask(*arguments)

    return Agents(SimpleNamespace(name=script.name, room=script.room, ask=ask))


def test_edits_made_while_a_model_is_thinking_are_kept(found):
    edits = [commands.Add(GOODS, role=Role.EXPLAINS), commands.Reword("S1", "Mine.")]
    reply = findings(sub_issue(GOODS), sub_issue(SHARE, "N1", id="N2"), restated="Theirs.")
    done = found.apply(commands.Expand(), interrupted(found, edits, reply))
    assert [marker.parent for marker in done.markers] == [None, 0, 1, 2]
    assert (done.cig["S1"].text, answer_of(done)) == ("Mine.", [SHARE])
    assert (found.draft, done.is_running) == (None, False)


def test_a_prune_made_while_a_model_expands_that_sub_issue_is_kept(found):
    done = found.apply(commands.Expand(), interrupted(found, [commands.Prune("S1")], CAUSE))
    assert (done.step.parent, done.cig.status("S1"), answer_of(done)) == (1, "pruned", [])


def test_a_run_goes_on_from_an_edit_made_between_its_iterations(searched):
    run = searched.run(Limits(2))
    first, _ = next(run)
    edited = first.apply(commands.NotHere(TOTAL))
    ((last, limit),) = run
    assert (last.step.parent, limit) == (edited.number, "the limit of 2 iterations")


def test_a_run_ends_when_an_edit_between_its_iterations_empties_the_queue(found):
    run = found.run(Limits(), Agents(Scripted(CAUSE, NOTHING)))
    first, _ = next(run)
    first.apply(commands.Prune("S2"))
    assert list(run) == []
