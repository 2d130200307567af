import json

import pytest
from playwright.sync_api import expect

from service.evaluation.datasets import demo_dataset, read_dataset
from service.evaluation.runs import EvaluationRun
from service.evaluation.store import Evaluations
from service.evaluation.worker_pools import ProcessPool
from service.reasoner_choice import Choice
from tests.evaluation.support import jsonl, project, row
from tests.support import ROOT

RUN = 90_000  # a run starts processes, which is slow on a busy machine


@pytest.mark.slow
def test_evaluating_the_demos_and_a_dataset(app, tmp_path):
    page = app.page
    issues = page.get_by_role("region", name="Issues")
    app.open("/evaluate")
    app.button("Evaluate the demos").click()
    expect(app.button("JSON")).to_be_visible(timeout=RUN)
    expect(issues.locator("details")).to_have_count(len(demo_dataset().rows))
    chart = page.get_by_role("region", name="Chart of functions")
    expect(chart.get_by_role("img")).to_have_count(9)

    app.button("All evaluations").click()
    app.button("Run the evaluation").click()
    expect(app.notice).to_contain_text("There is no dataset yet")
    marked_up = "<b>*x*</b> :red[y]"
    rows = [row(marked_up, project(tmp_path / "shop")), row("lost", tmp_path / "nowhere")]
    (dataset := tmp_path / "issues.jsonl").write_text(jsonl(rows), encoding="utf-16")
    page.locator("input[type=file]").set_input_files(dataset)
    expect(page.get_by_text("issues.jsonl")).to_be_visible()
    expect(app.notice).to_have_count(0)
    app.button("Run the evaluation").click()
    with page.expect_download(timeout=RUN) as download:
        app.button("JSON").click(timeout=RUN)
    download.value.save_as(saved := tmp_path / "results.json")
    assert json.loads(saved.read_text())["failed"] == ["lost"]

    app.button("All evaluations").click()
    app.button("Load results").click()
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(saved)
    expect(page.get_by_role("img", name="Acc@1 50.0")).to_have_count(3)
    expect(issues.locator("summary").first).to_contain_text("There is no folder at")
    expect(issues.locator("summary").last).to_contain_text(marked_up)
    issues.get_by_role("button", name="Explore").click()
    expect(app.node("I")).to_be_visible()
    expect(app.locations).to_contain_text("Cart.total")
    page.go_back()
    expect(issues.locator("summary").last).to_contain_text(marked_up)
    page.go_back()
    expect(app.button("Run the evaluation")).to_be_visible()


def test_a_run_that_another_process_left_unfinished_goes_on(app, tmp_path):
    def stop(*_):
        raise KeyboardInterrupt

    rows = jsonl([row("one", project(tmp_path / "shop"))]).encode()
    run = EvaluationRun(app.workspace(), read_dataset(rows, "issues.jsonl"), Choice())
    with pytest.raises(KeyboardInterrupt):
        run.finish(ProcessPool(app.server.home), progress=stop)
    app.open(f"/evaluate?run={run.id}")
    app.button("Go on").click()
    expect(app.page.get_by_role("region", name="Issues")).to_contain_text("1 of 1", timeout=RUN)


def test_the_filter_and_the_search_outlast_a_visit_to_explore(app, tmp_path):
    rows = jsonl([row("one", project(tmp_path / "shop"))]).encode()
    run = EvaluationRun(app.workspace(), read_dataset(rows, "issues.jsonl"), Choice())
    run.finish(ProcessPool(app.server.home))
    app.open(f"/evaluate?run={run.id}")
    issues = app.page.get_by_role("region", name="Issues")
    found = app.page.get_by_role("radio", name="Found")
    app.type("Search", "one")
    found.click()
    expect(found).to_be_checked()
    app.settle()
    issues.get_by_role("button", name="Explore").click()
    expect(app.node("I")).to_be_visible()
    app.page.go_back()
    expect(found).to_be_checked()
    expect(app.field("Search")).to_have_value("one")


def test_a_saved_run_is_deleted(app):
    store = Evaluations(app.workspace())
    id_ = store.load((ROOT / "tests/formats/1/results.json").read_bytes(), "results.json")
    app.open(f"/evaluate?run={id_}")
    app.button("Delete").click()
    expect(app.dialog).to_contain_text("Its 1 row will be gone")
    app.button("Delete for good").click()
    expect(app.button("Run the evaluation")).to_be_visible()
    assert store.results(id_) is None
