"""Format 1 did not say who set a value, so that is worked out from its steps."""

import shutil

import pytest

from core.cig.authors import OFFLINE, PERSON
from core.cig.graph import ROOT as ISSUE
from core.errors import UserError
from core.exploration import commands
from core.reasoners.agents.reasoner import Agents
from service.exploring import history
from service.exploring.explorer import resume
from service.exports.archive import import_json
from service.workspace import Workspace
from tests.models.replies import Scripted, findings
from tests.support import ROOT, answer_of, score_of

STORED = ROOT / "tests/formats/1"
MODEL = "recorded, model-written"
CONFIRMED, ADDED = "courier/staffing.py::is_staffed", "courier/dispatch.py::CUT_OFF"
HINTED = "courier/carriers.py::carrier_for"


@pytest.fixture(params=["data folder", "export"])
def opened(request, home):
    if request.param == "export":
        return import_json(Workspace(), (STORED / "export.json").read_bytes(), "x")
    shutil.copytree(STORED, home)
    (overview,) = history.overviews(workspace := Workspace())
    return resume(workspace, overview.exploration.id)


def test_each_value_gets_the_author_of_the_step_that_set_it(opened):
    cig = opened.cig
    texts = {x.id: x.text_by for x in cig.sub_issues}
    assert texts == dict.fromkeys(["S1", "S2", "S4", "S5"], MODEL) | {"S3": PERSON, "S7": OFFLINE}
    assert [(m.role_by, m.score_by) for m in cig["S4"].mappings] == [(MODEL, MODEL), (PERSON,) * 2]
    assert {(e.cause, e.added_by) for e in cig.edges if e.added_by != MODEL} == {("S7", OFFLINE)}
    assert opened.at(13).cig.edge("S3", "S2").added_by == PERSON
    assert (opened.at(13).cig.removed_edges, cig.removed_edges) == ((), (("S3", "S2"),))
    assert [(it.id, it.text) for it in cig.evidence.hints] == [("H1", "see `carrier_for`, 中文 🙂")]


def test_what_the_person_set_holds_against_a_new_iteration(opened):
    reply = findings(
        edges=[
            {"cause": "S3", "effect": "S2", "psi": 0.9},
            {"cause": "S2", "effect": ISSUE, "psi": 0.9},
        ],
        revised=[
            {"vertex": CONFIRMED, "role": "explains", "score": 0.1},
            {"vertex": ADDED, "role": "change", "score": 0.9},
        ],
        restated="Theirs.",
    )
    after = opened.apply(commands.Expand("S3"), Agents(Scripted(reply))).apply(commands.Expand())
    assert after.iterations == opened.iterations + 2
    assert (after.cig["S3"].text, after.cig.edge("S2", ISSUE).psi) == (opened.cig["S3"].text, 0.25)
    assert not after.cig.digraph.has_edge("S3", "S2")
    assert after.cig["S4"].mappings[1] == opened.cig["S4"].mappings[1]
    assert (answer_of(after)[:2], score_of(after, CONFIRMED)) == ([CONFIRMED, HINTED], 1)


def test_confirmed_code_that_a_model_had_starred_keeps_its_star(opened):
    assert answer_of(opened.apply(commands.Reweigh("S5", "S4", 0.01)))[0] == CONFIRMED


def test_an_old_hint_can_be_withdrawn_and_once_it_is_read_turned(opened):
    with pytest.raises(UserError, match="The next iteration reads it"):
        opened.apply(commands.TurnHint("H1"))
    assert HINTED not in answer_of(opened.apply(commands.Expand()).apply(commands.TurnHint("H1")))
    assert opened.apply(commands.Withdraw("H1")).cig.evidence.hints == ()
