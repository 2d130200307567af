"""Every edit, made from the command line."""

import re
import shlex
from typing import get_args

import pytest

from core.cig.graph import Role
from core.exploration import commands
from service.exploring.explorer import resume, start
from tests.models.replies import GOODS
from tests.support import ISSUE, SHARE, TOTAL, write

ZONE = "bookshop/shipping.py::zone"

# In this order, after a search that found S1 and S2.
EDITS = {
    "add share_of --text 'It rounds down.' --effect s1 --psi 0.7": commands.Add(
        SHARE, "It rounds down.", "S1", psi=0.7
    ),
    "add pricing.goods_price --role explains": commands.Add(GOODS, role=Role.EXPLAINS),
    "link S3 S4 --psi 0.6": commands.Link("S3", "S4", 0.6),
    "unlink S3 S1": commands.Unlink("S3", "S1"),
    "reweigh s4 i 0.5": commands.Reweigh("S4", "I", 0.5),
    "reword S4 'The price is off.'": commands.Reword("S4", "The price is off."),
    "map S4 zone --role explains": commands.Map("S4", ZONE, Role.EXPLAINS),
    "unmap S4 zone": commands.Unmap("S4", ZONE),
    "merge S4 S1": commands.MergeDuplicate("S4", "S1"),
    "prune S2": commands.Prune("S2"),
    "restore S2": commands.Restore("S2"),
    f"not-here {TOTAL}": commands.NotHere(TOTAL),
    "confirm share_of": commands.Confirm(SHARE),
    "hint 'look at postage'": commands.GiveHint("look at postage"),
    "hint 'zone, not postage' --replace h1": commands.GiveHint("zone, not postage", "H1"),
    "turn H1 --clause 2": commands.TurnHint("H1", 2),
    "withdraw h1": commands.Withdraw("H1"),
}


def words(line, explorer):
    name, *rest = shlex.split(line)
    return name, explorer.exploration.id, *rest


def test_each_edit_is_one_step_and_prints_what_show_prints(searched, workspace, document):
    tested_with_their_evidence = {commands.AddRun, commands.AnswerQuestion, commands.SetGoodVersion}
    tested_with_their_evidence |= {commands.AddTrial, commands.ConcludeExperiment}
    tested_with_their_evidence |= {commands.ReplaceRun, commands.AddVerification}
    assert {*map(type, EDITS.values())} == {*get_args(commands.Edit)} - tested_with_their_evidence
    id_ = searched.exploration.id
    for number, (line, command) in enumerate(EDITS.items(), 1):
        assert document(*words(line, searched)) == document("show", id_)
        step = resume(workspace, id_).step
        assert (step.parent, step.change.command) == (number - 1, command)
    shown = document("note", id_, "A hunch")
    assert searched.markers[-1].note == "A hunch"
    assert (shown["steps"], shown["hints"], shown["answer"]["functions"][0]) == (0, [], SHARE)
    assert shown["locations"][0] | {"lines": None} == {
        "id": SHARE,
        "path": "bookshop/money.py",
        "start_line": 4,
        "end_line": 8,
        "score": 1,
        "in_answer": True,
        "reason": "You confirmed it. It rounds down.",
        "lines": None,
    }


def test_locations_are_the_ranking_with_the_lines_that_lead_on(searched, document):
    shown = document(*words("step --expand s1", searched))
    located = {it["id"]: it for it in shown["locations"]}
    assert list(located) == shown["ranking"]["functions"]
    assert [id_ for id_, it in located.items() if it["in_answer"]] == shown["answer"]["functions"]
    assert all(it["reason"] for it in located.values())
    assert 11 in located[TOTAL]["lines"]  # it calls goods_price


def test_a_hint_is_shown_with_how_it_was_read(searched, call, document):
    said = call(*words("hint 'zone, not shipping.postage'", searched))[1]
    assert "Read as for zone; against postage." in " ".join(said.split())
    (hint,) = document(*words("show", searched))["hints"]
    assert hint["clauses"][0] == {"text": "zone", "against": False, "code": [ZONE]}


def test_a_search_can_be_made_again(searched, document):
    before = document(*words("prune S1", searched))
    after = document(*words("step --search", searched))
    assert len(after["cig"]["sub_issues"]) > len(before["cig"]["sub_issues"])
    assert after["steps"] == 0


@pytest.mark.parametrize("edit", ["confirm", "not-here", "add", "map S1"])
def test_an_ambiguous_name_lists_the_candidates(workspace, tmp_path, call, edit):
    source = "class Cart:\n  def total(s): ...\nclass Bill:\n  def total(s): ...\ndef pay(): ..."
    project = write(tmp_path / "p", {"a.py": source})
    here = start(workspace, str(project), "`pay` fails").apply(commands.Search())
    code, out, err = call(*words(f"{edit} total", here))
    assert (code, out) == (1, "")
    assert set(re.findall(r"a\.py::[\w.]+", err)) == {"a.py::Cart.total", "a.py::Bill.total"}
    assert call(*words(f"{edit} Bill.total", here))[0] == 0
    assert here.at(1).step.change.command.vertex == "a.py::Bill.total"


def test_a_refused_edit_is_one_line_that_names_no_button(searched, workspace, shop, call):
    refusals = {
        "confirm share_off": f"The nearest: {SHARE}",
        "confirm ''": "no code called",
        "prune S9": "Choose one of S1, S2",
        "restore S1": "not pruned",
        "add zone --effect S9": "no sub-issue S9",
        "add zone --psi 2": "from 0 to 1",
        "add zone --role maybe": "'change', 'explains'",
        "link S1 S1": "cycle",
        "link I S1": "issue",
        "unlink S1 I": "only way to the issue",
        "reweigh S1 S2 0.5": "no edge",
        "reweigh S1 I nan": "from 0 to 1",
        "reword S1 ''": "one sentence",
        "map S1 invoice_total": "already maps",
        "unmap S1 zone": "does not map",
        "merge S1 S1": "two different",
        "hint ''": "empty",
        "turn H1": "no hint H1",
        "withdraw H1": "no evidence H1",
        "step --search --expand S1": "either",
    }
    unsearched = start(workspace, str(shop), ISSUE)
    cases = [(words(line, searched), reason) for line, reason in refusals.items()]
    cases += [(words(line, unsearched), "search") for line in ("prune S1", "note a")]
    for arguments, reason in cases:
        code, out, err = call(*arguments)
        assert (bool(code), out, err.count("\n")) == (True, "", 1), arguments
        assert reason in err
        assert not re.search(r"(?i)\b(press|click|button|reload|page|tab)\b", err)
    assert (searched.newest, unsearched.newest) == (0, None)
