from playwright.sync_api import expect

from core.evidence.experiments import Outcome
from core.exploration import commands
from core.exploration.branches import branches
from tests.evidence.test_experiments import WIDER, WIDTH, conclusion, project, record, searched


def test_a_result_arrives_while_the_person_answers_and_can_be_withdrawn(app, tmp_path):
    failing = record(folder := project(tmp_path / "project", WIDER))
    passing = record(project(tmp_path / "copy", {}))
    explorer = searched(app.workspace(), folder, failing).apply(commands.Expand())
    app.open_from_history(explorer)
    explorer.apply_to_newest(commands.AddTrial("At 5e1f00a (“<b>Pad</b>”)", Outcome.FAILS, 0.4))
    app.reads("Step 3 ran the command at 5e1f00a")
    expect(app.button("Not sure")).to_be_visible()
    explorer.apply_to_newest(conclusion(failing, passing, WIDTH))
    app.button("Not sure").click()

    banner = app.page.get_by_role("region", name="Experiment")
    expect(banner).to_contain_text("Broke in a06b4d0. With width as it was, the test passes")
    app.wait_until(lambda: explorer.at_tip().cig.evidence.answers)
    assert len(branches(explorer.markers)) == 1
    expect(app.locations.locator("[data-location]").first).to_have_attribute("data-location", WIDTH)
    app.settle()
    app.button("Show the code").click()
    expect(app.page.locator(".gl-about")).to_contain_text("Its link to the issue is tested")
    app.button("See the runs").click()
    expect(app.page.get_by_role("dialog")).to_contain_text("(“<b>Pad</b>”): it fails.")
    app.page.keyboard.press("Escape")
    app.settle()
    banner.get_by_label("Withdraw the experiment").click()
    app.reads("withdrew the experiment")
    expect(banner).to_have_count(0)
