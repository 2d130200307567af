import shutil
import subprocess
import sys

import pytest

from core.cig.loop import DEFAULT_ITERATIONS
from core.debugging.session import Topic
from core.debugging.symptoms import unexplained_symptoms
from core.evaluation.ground_truth import true_locations
from core.evidence.answers import Judgement
from core.exploration.commands import AddRun, AnswerQuestion, Expand, Search
from core.recording.call_text import call_name
from core.recording.failure import failure_of
from service.exploring.explorer import start
from service.exports.archive import import_json
from service.repositories.demos import RECORDED, bundled_demo, demos
from tests.support import finished

SCRIPTED = [it for it in demos() if it.script and it.is_bundled]
# No call leads from the stockroom's symptom to its fault, so that takes the recording.
REACHED_BY_CALLS = [it for it in demos() if it.is_bundled and it.name != "stockroom"]


@pytest.mark.parametrize("demo", SCRIPTED, ids=lambda it: it.name)
def test_the_fault_is_real_and_so_is_the_fix(demo, tmp_path):
    copy = shutil.copytree(demo.folder, tmp_path / demo.name)

    def report():
        script = [sys.executable, "-B", "-c", demo.script]
        shutil.rmtree(copy / "pages", ignore_errors=True)
        return subprocess.run(script, cwd=copy, capture_output=True, text=True).stderr

    assert "AssertionError" in report()
    subprocess.run(["git", "apply", "-"], cwd=copy, input=demo.fix.encode(), check=True)
    assert report() == ""


@pytest.mark.parametrize(
    "demo", [it for it in demos() if it.replay.exists()], ids=lambda it: it.name
)
def test_a_recording_is_of_todays_demo_and_finds_its_fix(demo, workspace):
    recorded = import_json(workspace, demo.replay.read_bytes(), demo.name)
    assert recorded.exploration.issue == demo.issue.strip()
    assert recorded.step.change.author == RECORDED
    truth = true_locations(demo.fix, workspace.repositories.reopen(recorded.snapshot))
    assert set(truth.functions) <= {at.id for at in recorded.step.ranking.functions if at.in_answer}


@pytest.mark.parametrize("demo", REACHED_BY_CALLS, ids=lambda it: it.name)
def test_expanding_further_after_a_live_run_reaches_the_fix(demo, workspace):
    done = finished(start(workspace, demo.source, demo.issue))
    true = set(true_locations(demo.fix, workspace.repositories.reopen(done.snapshot)).functions)
    if demo.name == "parking":  # as its card says
        assert true <= set(done.step.ranking.answer["functions"])
    for id_ in done.cig.by_id:  # what the run has expanded shows more when the person asks
        done = done.apply(Expand(id_))
    while done.cig.queue and done.iterations < 2 * DEFAULT_ITERATIONS:
        done = done.apply(Expand())
    assert true <= done.cig.mapped.keys()


def asking(workspace, demo):
    run = AddRun(demo.failing_run.name, demo.failing_run.read_bytes())
    return start(workspace, demo.source, demo.issue, evidence=[run]).apply(Search())


def answered(explorer, true):
    """To the end of the questions, by one who knows which functions are at fault."""
    while (session := explorer.debug_session).topic:
        verdict = {Topic.INPUTS: Judgement.INPUTS_GOOD, Topic.CALLEES: Judgement.CALLEES_RIGHT}.get(
            session.topic
        )
        if verdict is None:
            is_wrong = true.intersection(session.tree.vertices_beneath(session.question))
            verdict = Judgement.WRONG if is_wrong else Judgement.RIGHT
        explorer = explorer.apply(AnswerQuestion(verdict))
    return explorer


def found_in(explorer):
    session = explorer.debug_session
    return {session.tree.run.vertex_of(call).id for call in session.at_fault}


@pytest.mark.parametrize("demo", SCRIPTED, ids=lambda it: it.name)
def test_the_failing_run_is_of_todays_demo_and_its_questions_reach_the_whole_fix(demo, workspace):
    explorer = asking(workspace, demo)
    assert explorer.cig.evidence.runs[0].remarks == ()
    assert explorer.loaded_evidence.failing[0].script == demo.script
    assert failure_of(explorer.debug_session.tree.run).differences
    assert explorer.debug_session.topic is Topic.ORIGIN
    true = set(true_locations(demo.fix, explorer.rdfs()).functions)
    explorer = answered(explorer, true)
    assert explorer.step.ranking.functions[0].id in true
    assert len(explorer.cig.evidence.answers) <= 8
    for _ in range(len(true) - 1):
        assert unexplained_symptoms(explorer.debug_session, explorer.cig)
        explorer = answered(explorer.apply(AnswerQuestion(Judgement.GO_ON)), true)
    assert found_in(explorer) == true
    assert unexplained_symptoms(explorer.debug_session, explorer.cig) == []


@pytest.mark.parametrize(
    ("name", "first", "bad", "origin"),
    [
        ("stockroom", "Item.available", "self.reserved", "Order.amend"),
        ("linkpage", "page_as_html", "text", "Shelf.top"),
        ("courier", "spoken_date", "day", "Carrier.arrival"),
    ],
)
def test_a_bad_input_of_the_first_question_leads_on_to_the_fix(name, first, bad, origin, workspace):
    explorer = asking(workspace, demo := bundled_demo(f"demo:{name}"))
    run = explorer.debug_session.tree.run
    assert call_name(run, explorer.debug_session.question) == first
    explorer = explorer.apply(AnswerQuestion(Judgement.BAD, path=bad))
    assert call_name(run, explorer.debug_session.question) == origin
    true = set(true_locations(demo.fix, explorer.rdfs()).functions)
    explorer = answered(explorer, true)
    assert found_in(explorer) == true
    assert unexplained_symptoms(explorer.debug_session, explorer.cig) == []
