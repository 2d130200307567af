import shutil
import subprocess
import sys

import pytest

from core.cig.loop import DEFAULT_ITERATIONS
from core.evaluation.ground_truth import true_locations
from core.evidence.answers import Judgement
from core.exploration.commands import AddRun, AnswerQuestion, Expand, Search
from service.exploring.explorer import start
from service.exports.archive import import_json
from service.repositories.demos import RECORDED, demos
from tests.support import finished

SCRIPTED = [it for it in demos() if it.script and it.is_bundled]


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


@pytest.mark.parametrize("demo", [it for it in demos() if it.is_bundled], ids=lambda it: it.name)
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


@pytest.mark.parametrize("demo", SCRIPTED, ids=lambda it: it.name)
def test_the_failing_run_is_of_todays_demo_and_its_questions_reach_the_fix(demo, workspace):
    run = AddRun(demo.failing_run.name, demo.failing_run.read_bytes())
    explorer = start(workspace, demo.source, demo.issue, evidence=[run]).apply(Search())
    assert explorer.cig.evidence.runs[0].remarks == ()
    assert explorer.loaded_evidence.failing[0].script == demo.script
    true = set(true_locations(demo.fix, explorer.rdfs()).functions)
    while (call := explorer.debug_session.question) is not None:
        is_wrong = true.intersection(explorer.debug_session.tree.vertices_beneath(call))
        explorer = explorer.apply(AnswerQuestion(Judgement.WRONG if is_wrong else Judgement.RIGHT))
    assert explorer.step.ranking.functions[0].id in true
    assert len(explorer.cig.evidence.answers) <= 7
