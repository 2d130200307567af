"""An experiment's result as evidence, from real recordings of a project and of its earlier copy."""

import os
import sys
from contextlib import suppress
from dataclasses import replace

import msgspec
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from core.cig.graph import ROOT, Basis
from core.cig.ranking import ranked_vertices
from core.errors import UserError
from core.evidence.answers import Judgement
from core.evidence.experiments import Outcome
from core.exploration import commands
from core.exploration.archive import find_step_problem
from core.exploration.branches import branches, last_done_in_questions
from graphlocator.debug.runner import Runner
from service import exports
from service.agents.views import describe_exploration
from service.exploring.explorer import resume, start
from service.exports.archive import import_json
from tests.cig.test_properties import Wayward, answers_about, edits_of
from tests.support import git, write

LAYOUT = """
    MARGIN = 2


    def width(word):
        return len(word)


    def offset(words):
        return MARGIN + sum(width(it) for it in words)


    def pad(count):
        return " " * count


    def render(words, last):
        where = __file__, object(), set(words)
        return pad(offset(words)) + describe(where, last)


    def describe(where, last):
        return last
"""
TEST = """
    from layout import render


    def test_render():
        assert render(["ab"], "x") == "    x"
"""
WIDER = {"len(word)": "len(word) + 10"}
COMMIT = "a06b4d0" + "0" * 33
WIDTH, RENDER = "layout.py::width", "layout.py::render"


def project(folder, edits):
    code = LAYOUT
    for old, new in edits.items():
        code = code.replace(old, new)
    return write(folder, {"layout.py": code, "test_layout.py": TEST})


def record(folder):
    command = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider")
    return Runner(command, folder, dict(os.environ)).run(keep_passed=True).recording


@pytest.fixture(scope="module")
def passing(tmp_path_factory):
    return record(project(tmp_path_factory.mktemp("copy"), {}))


@pytest.fixture(scope="module")
def wider(tmp_path_factory):
    folder = project(tmp_path_factory.mktemp("wider"), WIDER)
    return folder, record(folder)


def searched(workspace, folder, failing):
    run = commands.AddRun("run.glrun", failing)
    explorer = start(workspace, str(folder), "`render` pads too much", evidence=[run])
    return explorer.apply(commands.Search())


def conclusion(failing, passing, *vertices):
    return commands.ConcludeExperiment(
        "v1", COMMIT, "", vertices, 9, failing=failing, passing=passing
    )


@pytest.fixture
def before(workspace, wider):
    return searched(workspace, *wider)


@pytest.fixture
def conclude(wider, passing):
    return conclusion(wider[1], passing, WIDTH)


@pytest.fixture
def concluded(before, conclude):
    trial = commands.AddTrial("With `width` as it was", Outcome.PASSES, 0.4)
    return before.apply_to_newest(trial).apply_to_newest(conclude)


def first(explorer):
    return ranked_vertices(explorer.cig)[0].id


def shown_links(cig):
    def name(id_):
        return id_ if id_ == ROOT else cig[id_].mappings[0].vertex.name

    return {
        (name(it.cause), name(it.effect), it.basis)
        for it in cig.edges
        if it.basis is not Basis.ESTIMATED
    }


def test_the_result_tells_how_the_change_led_to_the_failure(before, concluded):
    assert concluded.cig.evidence.experiment.result == (
        "Broke in a06b4d0. With `width` as it was, the test passes (found in 9 runs). "
        "It made `width` return 12, not 2, so `render` returned `'              x'`, not `'    x'`."
    )
    assert shown_links(concluded.cig) == {
        ("width", ROOT, Basis.TESTED),
        ("width", "offset", Basis.OBSERVED),
        ("offset", "render", Basis.OBSERVED),
        ("render", ROOT, Basis.OBSERVED),
    }
    assert (first(before), first(concluded)) == (RENDER, WIDTH)
    assert concluded.step.ranking.answer["functions"] == [WIDTH]
    assert concluded.iterations == 0


def test_a_constant_starts_the_chain_where_it_is_read(workspace, tmp_path, passing):
    folder = project(tmp_path / "project", {"MARGIN = 2": "MARGIN = 12"})
    failing = record(folder)
    after = searched(workspace, folder, failing).apply(
        conclusion(failing, passing, "layout.py::MARGIN")
    )
    assert "It made `offset` return 14, not 4, so" in after.cig.evidence.experiment.result
    tested, read = after.cig.experiment_chain[:2]
    assert after.cig.edge(tested, read).value == "MARGIN = 12"
    assert first(after) == "layout.py::MARGIN"


def test_a_harmless_difference_does_not_start_the_chain(workspace, tmp_path, passing):
    edits = {
        "    return last\n": "    return last.upper()\n",
        'return " " * count': 'return " " * 4',
    }
    folder = project(tmp_path / "project", edits | WIDER)
    failing = record(folder)
    changed = conclusion(failing, passing, WIDTH, "layout.py::describe")
    experiment = searched(workspace, folder, failing).apply(changed).cig.evidence.experiment
    assert "With `width` and `describe` as they were" in experiment.result
    assert "It made `describe` return `'X'`, not `'x'`" in experiment.result


def test_without_recordings_only_the_tested_link_is_shown(before):
    after = before.apply(conclusion(b"", b"", WIDTH, "layout.py::pad", "layout.py::removed"))
    assert shown_links(after.cig) == {("width", ROOT, Basis.TESTED)}
    assert after.cig.tested == {WIDTH, "layout.py::pad", "layout.py"}


def test_withdrawing_restores_what_was_there(before, concluded):
    assert concluded.apply(commands.Withdraw("E1")).cig == before.cig
    tested = concluded.cig.experiment_chain[0]
    edited = concluded.apply(commands.Reweigh(tested, ROOT, 0.7)).apply(commands.Withdraw("E1"))
    assert not shown_links(edited.cig)
    texts = {x.id: x.text for x in edited.cig.sub_issues if x.id != tested}
    assert texts == {x.id: x.text for x in before.cig.sub_issues if x.id != tested}


def test_the_persons_word_stands(concluded):
    tested = concluded.cig.experiment_chain[0]
    for edit in (
        commands.NotHere(WIDTH),
        commands.Confirm(RENDER),
        commands.Prune(tested),
        commands.GiveHint("not `width`"),
    ):
        assert first(concluded.apply(edit)) != WIDTH, edit


def test_an_answer_from_before_the_result_starts_no_branch_and_undo_keeps_the_result(
    before, conclude, passing
):
    answered = before.apply(commands.AnswerQuestion(Judgement.UNSURE))
    before.apply_to_newest(commands.AddRun("others", passing, passing=True))
    before.apply_to_newest(conclude)
    again = answered.apply(commands.AnswerQuestion(Judgement.UNSURE))
    assert len(branches(again.markers)) == 1
    for _ in range(2):
        again = again.apply(commands.Undo(last_done_in_questions(again.line).number))
    assert list(again.cig.evidence.by_id) == ["R1", "R2", "E1"]
    assert first(again) == WIDTH
    assert ("width", ROOT, Basis.TESTED) in shown_links(again.cig)


@settings(max_examples=25, phases=[Phase.generate])
@given(data=st.data())
def test_whatever_is_edited_only_the_experiment_makes_a_link_tested(concluded, data):
    here, again = concluded, conclusion(b"", b"", WIDTH, RENDER)
    for last in (None, None, None, commands.Expand(), again, None, None, commands.Withdraw("E1")):
        edit = last or data.draw(edits_of(here.cig) | answers_about(here))
        with suppress(UserError):
            here = here.apply(edit, Wayward(data.draw))
        cig, experiment = here.cig, here.cig.evidence.experiment
        assert find_step_problem(here.step) is None
        assert cig.ruled_out.isdisjoint(it.id for it in ranked_vertices(cig))
        for edge in (it for it in cig.edges if it.basis is Basis.TESTED):
            assert (edge.cause, edge.effect) == (experiment.chain[0].sub_issue, ROOT)
            assert set(experiment.vertices) <= set(cig[edge.cause].vertices)
    assert all(it.text_by != "experiment" for it in here.cig.sub_issues)


def test_an_agent_cannot_claim_a_result(before, conclude):
    for command in (commands.AddTrial("At v1", Outcome.PASSES, 1), conclude):
        with pytest.raises(UserError, match="Only the person"):
            before.apply(msgspec.structs.replace(command, author="agent: a"))


def test_every_view_leads_with_the_result(concluded, workspace, call, document):
    id_, result = concluded.exploration.id, concluded.cig.evidence.experiment.result
    assert document("show", id_)["experiment"] == {"commit": COMMIT, "vertices": [WIDTH], "runs": 9}
    printed = call("show", id_)[1]
    assert printed.splitlines()[1] == result
    assert "ran the command with `width` as it was: it passes." in printed
    assert "Is that right" not in printed
    assert result in describe_exploration(concluded)
    for format_ in ("note", "markdown"):
        text = call("export", id_, "--format", format_)[1]
        assert "**The experiment.** Broke in a06b4d0. With `width` as it was" in text
        assert "Reproduce it with" in text
    exported = "".join(exports.parts(concluded, exports.Format.JSON))
    assert import_json(workspace, exported.encode(), "a.json").cig == concluded.cig
    assert resume(workspace, id_).cig == concluded.cig


def test_no_result_says_why_and_moves_nothing(before, call, document):
    why = "The test fails at v1 too."
    after = before.apply(commands.ConcludeExperiment("v1", None, "", (), 2, remark=why))
    assert replace(after.cig, evidence=before.cig.evidence).sub_issues == before.cig.sub_issues
    shown = document("show", after.exploration.id)
    assert shown["experiment"] is None
    assert why in shown["experiment_text"]
    assert why in call("export", after.exploration.id, "--format", "note")[1]


def test_code_that_changed_and_ran_leads_without_an_experiment(
    workspace, tmp_path, wider, call, document
):
    folder = project(tmp_path / "project", {})
    write(folder, {"render.py": "def render_padding(much):\n    return much\n"})
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Lay words out")
    project(folder, WIDER)
    write(folder, {"render.py": "def render_padding(much):\n    return 2 * much\n"})
    evidence = [commands.AddRun("run.glrun", wider[1]), commands.SetGoodVersion("HEAD")]
    issue = "`render` and `render_padding` pad too much"
    explorer = start(workspace, str(folder), issue, evidence=evidence).apply(commands.Search())
    assert explorer.step.ranking.answer["functions"] == [WIDTH]
    later = start(workspace, str(folder), issue, evidence=evidence[:1]).apply(commands.Search())
    assert later.apply(evidence[1]).step.ranking.answer["functions"] == [WIDTH]
    assert document("changes", explorer.exploration.id)["changed"] == [
        {"vertex": WIDTH, "ran": True},
        {"vertex": "render.py::render_padding", "ran": False},
    ]
    assert f", and ran\n  {WIDTH}" in call("changes", explorer.exploration.id)[1]
