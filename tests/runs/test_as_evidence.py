import json
import re

import pytest

from core.errors import UserError
from core.exploration import commands
from core.reasoners.agents.reasoner import Agents
from service.exploring.explorer import start
from service.exploring.history import overviews
from service.exploring.nearby_code import surroundings
from service.exploring.runs import lines_that_ran
from tests.models.replies import CAUSE, FINISH, Scripted
from tests.runs.shop import FAILING, PASSING, recording_of, run_of
from tests.support import ISSUE, ISSUE_FILE, SHARE, SHOP, TOTAL, finished, write

RENDER = "bookshop/invoices.py::render_invoice"
FIND = "bookshop/coupons.py::find_coupon"

PLUG_INS = {
    "exports.py": """
        import importlib

        def export(kind, rows):
            return getattr(importlib.import_module("writers"), "as_" + kind)(rows)
    """,
    "writers.py": """
        def as_csv(rows):
            return ";".join(rows)

        def as_tsv(rows):
            return "\\t".join(rows)
    """,
}


def scores(explorer):
    return {it.id: it.score for it in explorer.step.ranking.functions}


def test_what_ran_rises_at_once_and_the_rest_is_lowered_but_stays(searched):
    before, after = scores(searched), scores(added := searched.apply(run_of()))
    assert 0 < after[RENDER] < before[RENDER] / 5
    assert after[SHARE] > before[SHARE]
    assert added.step.change.command == commands.AddRun("run.glrun")
    assert scores(added.apply(commands.Withdraw("R1"))) == before


def test_a_passing_run_lowers_what_it_ran_too(searched):
    failing = searched.apply(run_of())
    both = scores(failing.apply(run_of(PASSING, passing=True)))
    assert both[SHARE] > 2 * scores(failing)[SHARE]
    assert both[FIND] <= scores(failing)[FIND]


def test_the_lines_that_ran(searched):
    explorer = searched.apply(run_of())
    assert lines_that_ran(explorer, explorer.rdfs()[SHARE]) == [6, 8]


def test_an_observed_call_is_a_neighbour_though_the_code_graph_lacks_it(workspace, tmp_path):
    project = write(tmp_path / "plugged", PLUG_INS)
    run = run_of(
        "import exports\nassert exports.export('csv', ['a', 'b']) == 'a,b'", project=project
    )
    plain = start(workspace, str(project), "`export` joins wrongly").apply(commands.Search())
    around = surroundings(plain, "S1", None, plain.line).neighbours
    assert "writers.py::as_csv" not in [it.vertex.id for it in around]

    explorer = finished(start(workspace, str(project), "`export` joins wrongly", evidence=[run]))
    around = surroundings(explorer, "S1", None, explorer.line).neighbours
    assert [it.vertex.id for it in around if it.calls] == ["writers.py::as_csv"]
    (edge,) = explorer.cig.effects(cause := explorer.cig.mapped["writers.py::as_csv"])
    assert edge.effect == "S1"
    assert explorer.cig[cause].text == "`export` called `as_csv` in the failing run."


def test_coverage_is_evidence_without_questions(searched):
    lcov = b"SF:/ci/build/bookshop/money.py\nDA:6,1\nDA:8,1\nend_of_record\n"
    explorer = searched.apply(commands.AddRun("lcov.info", lcov))
    assert scores(explorer)[SHARE] > scores(searched)[SHARE]
    assert explorer.debug_session is None
    with pytest.raises(UserError, match="shows no values"):
        explorer.apply(commands.AnswerQuestion("right"))


def test_the_same_run_is_not_added_twice(searched):
    with pytest.raises(UserError, match="added already, as R1"):
        searched.apply(run_of()).apply(run_of())


@pytest.mark.parametrize(
    ("spoil", "said"),
    [(lambda it: it[: len(it) // 2], "is cut off"), (lambda it: b"hello", "not a coverage file")],
)
def test_a_bad_run_leaves_no_exploration(workspace, spoil, said):
    bad = commands.AddRun("run.glrun", spoil(recording_of(FAILING)))
    with pytest.raises(UserError, match=said):
        start(workspace, str(SHOP), ISSUE, evidence=[bad])
    assert overviews(workspace) == []


def test_the_agents_get_the_calls_and_their_values(workspace):
    channel = Scripted(FINISH, CAUSE)
    explorer = start(workspace, str(SHOP), ISSUE, evidence=[run_of()])
    explorer.apply(commands.Search(), Agents(channel)).apply(commands.Expand(), Agents(channel))
    search, causal = (prompt.text for prompt in channel.prompts)
    assert "assert invoice_total(order) == 5097" in search
    assert f"{TOTAL} (function, ran)" in search
    assert f"{RENDER} (function, did not run)" in search
    assert "\n  8 postage(order=Order(" in causal
    assert "goods=5098) returned 0" in causal


def test_a_recording_is_said_to_hold_data_before_it_is_exported(document, call, tmp_path):
    def exported(*flags):
        (tmp_path / "run.glrun").write_bytes(recording_of(FAILING, *flags))
        located = document("locate", SHOP, "--issue", ISSUE_FILE, "--run", tmp_path / "run.glrun")
        _, out, err = call("export", located["exploration"], "--format", "json")
        return "SPRING15" in json.dumps(json.loads(out)["runs"]), "holds data" in err

    assert exported() == (True, True)
    assert exported("--no-values") == (False, False)


def test_no_terminal_code_in_a_recording_or_a_name_reaches_the_terminal(searched, call):
    script = "from bookshop.money import share_of\n"
    script += "share_of(1, type('P', (int,), {'__format__': lambda *_: '\\x1b[2J'})(101))"
    run = commands.AddRun("\x1b]0;x\x07.glrun", recording_of(script))
    _, out, err = call("show", searched.apply(run).exploration.id)
    assert re.search(r"raised +ValueError: not a percentage: \\x1b\[2J", out)
    assert "\x1b" not in out + err


def test_a_passing_run_alone_lowers_what_it_ran(searched):
    explorer = searched.apply(run_of(PASSING, passing=True))
    before, after = (it.case(it.cig).relevance for it in (searched, explorer))
    assert after.scores.sum() == pytest.approx(1)
    assert 0 < after.score(TOTAL) < before.score(TOTAL)
