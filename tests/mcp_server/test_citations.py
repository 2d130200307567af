"""An outside agent follows a value, and has its chain checked against the recording."""

import pytest

from core.cig.graph import Basis
from core.evidence.answers import Judgement
from core.exploration import commands
from service import exports
from service.exports.archive import import_json
from tests.runs.shop import recording_of
from tests.support import parcels, write

WIDTH = "box.size['w']"


@pytest.fixture(scope="module")
def project(served):
    write(served.root, {"parcels.py": parcels.SOURCE})
    (served.root / "parcels.glrun").write_bytes(recording_of(parcels.SCRIPT, project=served.root))
    yield
    (served.root / "parcels.py").unlink()


@pytest.fixture
def agent(served, project):
    agent = served.start(parcels.ISSUE, runs=["parcels.glrun"])
    agent.calls = parcels.calls_by_name(agent.newest)
    return agent


def citing(agent, *arguments, **more):
    return parcels.citing(agent.calls, *arguments, **more)


def chain(agent):
    symptom = citing(agent, "area", "returned", value=27, input=WIDTH)
    return [symptom, citing(agent, "turn", WIDTH, "N1", "N2")]


def observed(agent):
    edges = agent.newest.cig.edges
    assert all(bool(it.value) == (it.basis is Basis.OBSERVED) for it in edges)
    return {(it.cause, it.effect) for it in edges if it.basis is Basis.OBSERVED}


BOTH = {("S1", "I"), ("S2", "S1")}


def test_the_failure_leads_to_origins_with_their_history(agent):
    area, turn = agent.calls["area"], agent.calls["turn"]
    assert "left is 27, not 6" in agent.opening
    assert f"Origin of left: call {area} (area) returned 27" in agent("read_calls")
    shown = agent("read_calls", call=area, path=WIDTH)
    assert f"Origin: call {turn} (turn) set {WIDTH} to 9" in shown
    history = shown.partition("Its history")[2]
    assert history.index("Box.__init__") < history.index("(stretch)") < history.index("(turn)")


def test_find_leads_with_the_call_where_a_value_first_appears(agent):
    first = next(it for it in agent("read_calls", find="fragile").splitlines() if it[0].isdigit())
    assert "Box.__init__: self.note 'fragile' [first appears]" in first
    assert "No call that was kept holds it" in agent("read_calls", find="unheard of")
    piece = agent("read_calls", call=agent.calls["sticker"], path="returned", find="Label: ")
    assert "returned[1:8]" in piece
    assert f"Origin: call {agent.calls['label']} (label)" in piece


def test_a_true_chain_is_observed_in_the_reply_the_note_and_an_export(agent):
    reply = agent("propose", sub_issues=chain(agent))
    assert f"causes S1 (psi 0.8, observed: {WIDTH} = 9)" in reply
    assert observed(agent) == BOTH
    assert "observed" in agent("finish").lower()
    for format_ in (exports.Format.JSON, exports.Format.COMPACT):
        exported = exports.export(agent.newest, format_).encode()
        again = import_json(agent.served.workspace, exported, "export.json").cig
        assert (again.sub_issues, again.edges) == (
            agent.newest.cig.sub_issues,
            agent.newest.cig.edges,
        )
        assert again["S2"].citation.value == "9"


@pytest.mark.parametrize(
    ("effect", "cause"),
    [
        (("area", "box"), ("turn", "box")),
        (("area", WIDTH), ("pack", "returned")),  # a callee of the cause made it
        (("measure", ""), ("area", "returned")),
    ],
)
def test_there_are_several_ways_to_cite_a_true_link(agent, effect, cause):
    symptom = citing(agent, effect[0], "returned", input=effect[1])
    agent("propose", sub_issues=[symptom, citing(agent, *cause, "N1", "N2")])
    assert observed(agent) == BOTH


def test_what_the_recording_contradicts_is_refused_with_what_happened(agent):
    area, turn = agent.calls["area"], agent.calls["turn"]
    symptom, cause = chain(agent)
    for sub_issues, said in [
        ([symptom | {"value": "2"}], f"returned of call {area} (area) is 27, not 2"),
        ([symptom | {"input": "returned"}], "returned is no input of that call"),
        ([symptom | {"path": "crate"}], "A path starts with box"),
        ([symptom | {"call": turn}], "parcels.py::turn, which the sub-issue does not map"),
        ([symptom | {"call": 9999}], "not 9999"),
        ([cause | {"effect": "I", "value": "5"}], "@before is as it came in"),
        ([citing(agent, "label", "returned")], f"call {area} (area) returned 27, and not"),
        (
            [citing(agent, "area", WIDTH), citing(agent, "label", "returned", "N1", "N2")],
            f"call {turn} (turn) set",
        ),
    ]:
        assert said in agent.refusal("propose", sub_issues=sub_issues)
    assert not agent.newest.cig.sub_issues


@pytest.mark.parametrize(
    ("effect", "cause", "said"),
    [
        (("area", WIDTH), ("stretch", WIDTH), "(stretch) had set it"),
        (("area", "box.size"), ("stretch", WIDTH), "(stretch) had set it"),
        (("area", WIDTH), ("label", WIDTH), "(label) did not change it"),
        (("area", "returned"), ("label", "returned"), "in its own code"),
        (("area", "returned"), ("turn", WIDTH), "have the effect cite that input"),
        (("area", WIDTH), ("turn", "returned"), "is not in returned, which the cause cites"),
        (("area", WIDTH), ("pack", "returned.note"), "is not in returned.note"),
        (("measure", "returned"), ("area", "box"), "is not in box"),
        (("measure", "returned"), ("turn", WIDTH), "a step further back"),
        (("area", ""), ("turn", WIDTH), "Its effect cites no value"),
    ],
)
def test_what_it_cannot_settle_stays_estimated_and_says_so(agent, effect, cause, said):
    found = [citing(agent, *effect), citing(agent, *cause, "N1", "N2")]
    assert said in agent("propose", sub_issues=found).partition("N2 to N1 stays estimated.")[2]
    assert ("S2", "S1") not in observed(agent)


def test_a_cited_input_makes_no_observed_link_to_the_issue(agent):
    reply = agent("propose", sub_issues=[citing(agent, "area", WIDTH)])
    assert f"What links them (returned 27) is not in {WIDTH}" in reply
    assert observed(agent) == set()


def test_a_citation_can_be_added_later_and_outlives_a_new_psi(agent):
    symptom, cause = chain(agent)
    agent("propose", sub_issues=[citing(agent, "area", ""), cause])
    agent.person(commands.Reweigh("S2", "S1", 0.6))
    assert "causes S1 (psi 0.6, observed" in agent("propose", sub_issues=[symptom | {"id": "S1"}])
    agent("propose", sub_issues=[], edges=[{"cause": "S1", "effect": "I", "psi": 0.3}])
    agent.person(commands.Reweigh("S2", "S1", 0.4))
    assert observed(agent) == BOTH


@pytest.mark.parametrize(
    ("edits", "left"),
    [
        ([commands.Reword("S2", "It is the colour.")], {("S1", "I")}),
        ([commands.Reword("S1", "It is the colour.")], set()),
        ([commands.Map("S2", "parcels.py::label")], BOTH),
        ([commands.Map("S2", "parcels.py::label"), commands.Unmap("S2", "turn")], {("S1", "I")}),
        ([commands.Add("parcels.py::label"), commands.MergeDuplicate("S1", "S3")], set()),
        ([commands.Withdraw("R1")], set()),
    ],
)
def test_no_edit_leaves_a_claim_that_was_not_checked(agent, edits, left):
    agent("propose", sub_issues=chain(agent))
    agent.person(*edits)
    assert observed(agent) == left


def test_restating_drops_the_citation_unless_it_is_given_again(agent):
    symptom, cause = chain(agent)
    agent("propose", sub_issues=[symptom, cause])
    agent("propose", explains="S1", restated="It reads 9.", sub_issues=[symptom | {"id": "S1"}])
    assert observed(agent) == BOTH
    assert "no longer cites" in agent("propose", explains="S1", restated="Oh.", sub_issues=[])
    assert observed(agent) == set()


@pytest.mark.parametrize(
    ("meanwhile", "left"),
    [([], BOTH), ([commands.Reword("S1", "Other.")], set()), ([commands.Withdraw("R1")], set())],
)
def test_review_keeps_what_still_holds_when_it_is_accepted(agent, meanwhile, left):
    symptom, cause = chain(agent)
    agent("propose", sub_issues=[symptom])
    agent.person(commands.SetReview(True))
    agent("propose", explains="S1", sub_issues=[cause | {"effect": "S1"}])
    agent.person(*meanwhile, commands.Accept())
    assert "S2" in agent.newest.cig.by_id
    assert observed(agent) == left


def test_its_answers_follow_a_bad_part_to_the_fault(agent):
    area, turn = agent.calls["area"], agent.calls["turn"]
    asked = agent("judge_call", verdict="bad", call=area, path=WIDTH)
    assert "The open question (origin)" in asked
    assert f"Call {turn}, of parcels.py::turn" in asked
    assert "The open question (inputs)" in agent("judge_call", verdict="wrong")
    assert "The fault is in turn’s own code" in agent("judge_call", verdict="good")
    assert not agent.newest.cig.evidence.answers


def test_it_is_told_of_the_part_that_the_person_marked(agent):
    agent("propose", sub_issues=chain(agent))
    agent.person(commands.AnswerQuestion(Judgement.BAD, agent.calls["area"], WIDTH))
    told = agent("open_exploration").partition("# What the person has decided")[2]
    (line,) = (it for it in told.splitlines() if it.startswith(f"- Judged as {WIDTH} is bad"))
    assert f"turn set {WIDTH} to 9" in line


def test_it_sees_the_open_callees_and_can_trust_one_or_clear_them_all(agent):
    asked = agent("judge_call", verdict="wrong", call=agent.calls["pack"])
    assert "4 open callees" in asked
    assert f"changed {WIDTH} from 5 to 9" in asked
    assert "3 open callees" in agent("judge_call", verdict="trust", call=agent.calls["stretch"])
    assert "open callee" not in agent("judge_call", verdict="clear")
    assert "Give a path" in agent.refusal("judge_call", verdict="bad", call=agent.calls["area"])
