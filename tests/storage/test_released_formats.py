"""What any release stored opens whole. The files in formats/ are never changed."""

import json
import shutil

import msgspec
import pytest

from core.exploration import commands
from service.evaluation.results import as_json, from_json
from service.evaluation.store import Evaluations, unpack_exploration
from service.exploring.explorer import resume, start
from service.exports import Format, export
from service.exports.archive import import_json
from service.workspace import Workspace
from tests.support import ROOT

pytestmark = pytest.mark.parametrize(
    "version", sorted((ROOT / "tests/formats").iterdir()), ids=lambda folder: folder.name
)


def as_far_as(old, new):
    """`new`, less the fields that were added since `old`."""
    if isinstance(old, dict):
        return {key: as_far_as(value, new[key]) for key, value in old.items() if key != "version"}
    if isinstance(old, list):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def add_dropped_fields(exported):
    """Derives the fields that exports no longer have, by the changelog's upgrade steps."""
    for entry in exported["steps"]:
        cig = entry["step"]["change"]["cig"]
        assert "hints" not in cig
        cig["hints"] = [hint["text"] for hint in cig["evidence"]["hints"]]
        for sub_issue in cig["sub_issues"]:
            assert "reworded" not in sub_issue
            sub_issue["reworded"] = sub_issue["text_by"] == "person"


def check_whole(explorer, version):
    stored = json.loads((version / "export.json").read_bytes())
    stored["exploration"]["id"] = explorer.exploration.id
    found = json.loads(export(explorer, Format.JSON))
    add_dropped_fields(found)
    assert as_far_as(stored, found) == as_far_as(stored, stored)
    assert all(export(explorer, format_) for format_ in Format)
    assert explorer.apply(commands.GiveHint("x")).number == len(stored["steps"])


def test_a_database(version, home):
    shutil.copytree(version, home)
    workspace = Workspace(home)
    (overview,) = workspace.explorations.overviews()
    id_ = overview.exploration.id
    check_whole(resume(workspace, id_), version)
    held_for_review = resume(workspace, id_, 1)
    assert held_for_review.apply(commands.Accept()).iterations == 2


def test_an_export(version, workspace):
    check_whole(import_json(workspace, (version / "export.json").read_bytes(), "x"), version)


@pytest.mark.parametrize("stored", ["database", "export"])
def test_an_old_answers_edge_goes_with_the_answer(version, stored, home, workspace):
    if version.name != "2":
        pytest.skip("only format 2 stored an answer's edge as the person's own")
    if stored == "export":
        explorer = import_json(workspace, (version / "export.json").read_bytes(), "x")
    else:
        shutil.copytree(version, home)
        explorer = resume(workspace, workspace.explorations.overviews()[0].exploration.id)
    answered = explorer.at([it.number for it in explorer.markers if it.kind == "answer"][-1])
    assert answered.cig.edge("S9", "S2").is_derived
    kept = answered.apply(commands.Reword("S1", "My words.")).apply(commands.Withdraw("A1"))
    assert kept.cig.edge("S9", "S2").is_derived
    withdrawn = kept.apply(commands.Withdraw("A2"))
    assert [it.effect for it in withdrawn.cig.effects("S9")] == ["I"]
    assert all(it.correction is None for it in withdrawn.cig.effects("S2"))


def test_an_evaluations_results(version, workspace):
    content = (version / "results.json").read_bytes()
    results, packed = from_json(content, "x")
    stored = json.loads(content)
    assert as_far_as(stored, json.loads(as_json(results, packed))) == as_far_as(stored, stored)
    (row,) = results.rows
    unpack_exploration(workspace, "unpacked", packed[row.exploration])
    assert resume(workspace, "unpacked").iterations == row.steps


def test_the_runs_in_a_data_folder(version, home, workspace):
    shutil.copytree(version, home)
    store = Evaluations(workspace)
    (id_,) = store.latest(10)
    results = store.results(id_)
    stored = json.loads((version / "evaluations/runs" / id_).read_bytes())
    assert as_far_as(stored, msgspec.to_builtins(results)) == stored
    (row,) = results.rows
    assert resume(workspace, store.open_exploration(row)).step.ranking.ids == row.ranking
    for plan in version.glob("evaluations/plans/*"):
        stored = json.loads(plan.read_bytes())
        assert as_far_as(stored, json.loads(msgspec.json.encode(store.plan(id_)))) == stored


def test_the_choice_of_reasoner(version, home, workspace):
    shutil.copytree(version, home)
    stored = json.loads((version / "preferences.json").read_bytes())
    assert as_far_as(stored, msgspec.to_builtins(workspace.preferences.load())) == stored


def test_a_recording(version, workspace):
    if not (file := version / "run.glrun").exists():
        pytest.skip("there were none yet")
    run = commands.AddRun(file.name, file.read_bytes())
    explorer = start(workspace, "demo:courier", "The date is too early", evidence=[run])
    assert explorer.debug_session.suspects_left == 10
