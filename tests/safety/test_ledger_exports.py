"""What an exploration has cost goes with it."""

import json
import shutil

import pytest

from core.reasoners.spending import CallEnding, ModelCall, Usage
from service.exploring import history
from service.exploring.explorer import resume
from service.exports import Format, export
from service.exports.archive import import_json
from service.workspace import Workspace
from tests.support import ROOT


@pytest.mark.parametrize("format_", [Format.JSON, Format.COMPACT])
def test_calls_that_made_no_step_are_imported_too(searched, workspace, format_):
    calls = [
        ModelCall("m", "Discarded", Usage(1000, 100, 0.25)),
        ModelCall("local", "Stopped", Usage(50, 0, None, True), CallEnding.UNANSWERED),
    ]
    for call in calls:
        workspace.ledger.enter(searched.exploration.id, call)
    copy = import_json(workspace, export(searched, format_).encode(), "x.json")
    history.delete(workspace, searched.exploration.id)
    assert (copy.model_calls, searched.model_calls) == (calls, [])


def test_an_export_with_no_ledger_counts_its_steps(workspace, tmp_path):
    content = (ROOT / "tests/formats/1/export.json").read_bytes()
    changes = [it["step"]["change"] for it in json.loads(content)["steps"]]
    usages = [exchange["usage"] for it in changes for exchange in it["exchanges"]]
    tokens = sum(it["input_tokens"] + it["output_tokens"] for it in usages)
    assert import_json(workspace, content, "x.json").spent.tokens == tokens > 0

    migrated = Workspace(shutil.copytree(ROOT / "tests/formats/1", tmp_path / "old"))
    page = history.page(migrated, "", 1)
    assert resume(migrated, page.overviews[0].exploration.id).spent.tokens >= tokens
    assert page.damaged == set()
