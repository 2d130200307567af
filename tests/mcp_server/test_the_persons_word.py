import re

import pytest

from core.cig.graph import Role
from core.errors import UserError
from core.evidence.answers import Judgement
from core.exploration import commands
from core.reasoners.agents.reasoner import Agents
from core.reasoners.paste import PasteChannel
from service.agents.news import News
from tests.mcp_server.conftest import AGENT
from tests.models.replies import GOODS, findings, sub_issue
from tests.runs.shop import PASSING, recording_of
from tests.support import SHARE, TOTAL

POSTAGE = "bookshop/shipping.py::postage"


@pytest.fixture
def with_run(served):
    agent = served.start(runs=["run.glrun"])
    agent("propose", sub_issues=[sub_issue(TOTAL, "I", "explains")])
    return agent


def call_of(agent, vertex):
    return int(re.search(r"^(\d+) ", agent("read_calls", vertex=vertex), re.M)[1])


def test_the_next_reply_tells_once_what_the_person_did(agent):
    hint = "look at share_of, " + "which nobody has read for years, " * 5 + "and at its rounding"
    agent.person(
        commands.Prune("S2"),
        commands.Reword("S1", "It is a cent too high."),
        commands.GiveHint(hint),
        commands.Note("Ask Ann."),
    )
    told = agent.refusal("propose", explains="S2", sub_issues=[])
    for part in ("The person pruned S2", GOODS, "a cent too high", hint, "Ask Ann.", "not live"):
        assert part in told
    assert "Meanwhile" not in agent("next_sub_issue")
    assert f"{GOODS} (function, ruled out by the person)" in agent("search_vertex", name=GOODS)
    # A server that has been started anew tells all since the agent's own last step.
    assert "The person pruned S2" in News(AGENT).since_last_reply(agent.newest)


def test_it_cannot_undo_what_the_person_set_and_is_told_so(agent):
    agent("propose", explains="S1", sub_issues=[sub_issue(POSTAGE)])
    agent.person(
        commands.Prune("S3"),
        commands.NotHere(GOODS),
        commands.Reweigh("S2", "S1", 0.3),
        commands.Reword("S2", "My words."),
    )
    told = agent(
        "propose",
        explains="S2",
        sub_issues=[sub_issue(POSTAGE, "S2")],
        revised=[{"vertex": GOODS, "role": "change", "score": 1}],
        edges=[{"cause": "S2", "effect": "S1", "psi": 1}],
        restated="Its words.",
    )
    cig = agent.newest.cig
    assert (cig["S2"].text, cig["S2"].mappings[0].role) == ("My words.", Role.EXPLAINS)
    assert (cig.edge("S2", "S1").psi, cig.live) == (0.3, {"I", "S1", "S2"})
    for part in ("person pruned.", f"{GOODS} is “explains”", "stays 0.3", "S2 keeps its text"):
        assert part in told


@pytest.mark.parametrize(
    "command",
    [
        commands.Confirm(GOODS, author=AGENT),
        commands.Restore("S2", author=AGENT),
        commands.Accept(author=AGENT),
        commands.SetReview(False, author=AGENT),
    ],
)
def test_no_other_command_is_taken_from_an_agent(searched, command):
    with pytest.raises(UserError, match="Only the person"):
        searched.apply(command)


def test_review_holds_a_proposal_until_the_person_decides(agent):
    agent.person(commands.SetReview(True))
    causes = [sub_issue(SHARE, "S2"), sub_issue(POSTAGE, "S2", id="N2")]
    assert "nothing has been added" in agent("propose", explains="S2", sub_issues=causes)
    assert (agent.newest.number, agent.newest.draft.reasoner) == (1, AGENT)
    assert "waits for the person" in agent.refusal("propose", sub_issues=[])
    assert "waits for the person" in agent.refusal("finish")

    asking = ("next_sub_issue", {"exploration": agent.id, "sub_issue": "S3"})
    waiting = agent.served.portal.start_task_soon(agent.served.client.call_tool, *asking)
    agent.person(commands.Accept(rejected=(agent.newest.draft.proposal.sub_issues[1].id,)))
    told = waiting.result().content[0].text
    assert "accepted your proposal, but pruned S4" in told
    assert "# S3 → S2 → S1 → I" in told
    assert agent.newest.step.change.author == AGENT

    agent("propose", sub_issues=[sub_issue("discount_for", "I")])
    agent.person(commands.Discard())
    assert "did not accept" in agent("next_sub_issue")
    assert len(agent.newest.cig.sub_issues) == 4


@pytest.fixture
def held(agent):
    agent.person(commands.SetReview(True))
    agent("propose", explains="S2", sub_issues=[sub_issue(SHARE, "S2")])
    return agent


def test_it_is_told_that_its_proposal_still_waits_after_a_hint(held):
    held.person(commands.GiveHint("not postage"))
    told = held("read_code", vertex=SHARE)
    assert "gave a hint" in told
    assert "still waits" in told
    assert "did not accept" not in told
    held.person(commands.Accept())
    assert "accepted your proposal." in held("next_sub_issue")
    assert (len(held.newest.cig.evidence.hints), held.newest.cig["S3"].vertices) == (1, [SHARE])


def test_a_proposal_on_a_branch_that_was_left_is_not_said_to_be_refused(agent):
    agent.person(commands.Reword("S1", "Too high."), commands.SetReview(True))
    agent("propose", explains="S2", sub_issues=[sub_issue(SHARE, "S2")])
    agent.person(commands.Undo(2))
    told = agent("next_sub_issue")
    assert "undid step 2, in which they reworded S1" in told
    assert "is undecided" in told


def test_a_proposal_that_was_accepted_and_undone_is_not_said_to_be_refused(held):
    held.person(commands.Accept(), commands.Undo(2))
    assert "accepted your proposal, but then left" in held("next_sub_issue")


def test_it_follows_the_person_onto_another_branch(agent):
    agent("propose", explains="S2", sub_issues=[sub_issue(SHARE, "S2")])
    agent.newest.at(1).apply(commands.Prune("S2"))
    # A step of its own, made in the same moment on the old branch, does not take it back there.
    agent.newest.at(2).apply(commands.Propose(findings(), "S3", author=AGENT))
    told = agent("propose", explains="S1", sub_issues=[])
    assert "another branch, which lacks S3" in told
    assert agent.newest.cig["S2"].pruned


def test_its_step_leaves_a_prompt_that_waits_to_be_pasted(agent):
    agent.newest.apply(commands.Expand(), Agents(PasteChannel()))
    agent("propose", explains="S2", sub_issues=[])
    assert agent.newest.at(1).draft.pending


def test_its_answers_lead_it_to_the_fault_and_leave_the_ranking_alone(with_run):
    agent, before = with_run, with_run.newest
    told = agent("read_calls")
    while asked := re.search(r"question \((\w+)\)\n(?:.*\n)+?Call (\d+), of", told):
        tree = agent.newest.debug_session.tree
        verdict = "wrong" if SHARE in tree.vertices_beneath(int(asked[2])) else "right"
        verdict = "good" if asked[1] == "inputs" else verdict
        told = agent("judge_call", call=int(asked[2]), verdict=verdict)
    assert "The fault is in share_of’s own code" in told
    after = agent.newest
    assert after.line[-1].author == AGENT
    assert (after.step.ranking, after.cig.evidence) == (before.step.ranking, before.cig.evidence)
    assert after.debug_session.question == before.debug_session.question


def test_the_persons_answers_stand_over_its_own(with_run):
    agent = with_run
    goods, share = call_of(agent, GOODS), call_of(agent, SHARE)
    agent("judge_call", call=share, verdict="wrong")
    agent.person(commands.AnswerQuestion(Judgement.RIGHT, goods))
    assert "[cleared]" in agent("read_calls", vertex=SHARE)
    assert "[right, says the person]" in agent("read_calls", vertex=GOODS)
    for call in (goods, share):
        assert "Their answer stands" in agent.refusal("judge_call", call=call, verdict="wrong")

    agent.person(commands.AnswerQuestion(Judgement.WRONG, goods))
    above = call_of(agent, TOTAL)
    assert "Their answer stands" in agent.refusal("judge_call", call=above, verdict="right")
    (agent.served.root / "other.glrun").write_bytes(recording_of(PASSING))
    assert "answers aside" in agent.refusal("open_exploration", runs=["other.glrun"])


def test_a_run_that_the_person_withdrew_stays_out(with_run):
    with_run.person(commands.Withdraw("R1"))
    assert "The person withdrew the run" in with_run.refusal("open_exploration", runs=["run.glrun"])
    assert with_run.newest.cig.evidence.runs == ()
