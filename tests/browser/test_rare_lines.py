"""The marks on lines that few passed tests ran."""

import sys

from playwright.sync_api import expect

from core.progress import silent
from graphlocator.debug.neighbours import add_neighbours
from graphlocator.debug.runner import Runner
from tests.runs.test_rare_lines import PROJECT, SENTENCE, explored
from tests.support import write


def test_the_line_is_marked_until_the_neighbours_are_withdrawn(app, tmp_path):
    command = (sys.executable, "-m", "pytest", "test_post.py::test_parcel_price")
    runner = Runner(command, write(tmp_path, PROJECT), {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    app.open_from_history(add_neighbours(runner, explored(app.workspace(), runner), silent))
    app.page.get_by_role("button", name="extra").first.click()
    mark = app.page.get_by_role("img", name="Few passed tests ran this line")
    expect(app.page.locator(".gl-code-line").filter(has=mark)).to_contain_text("return 20")
    expect(app.page.locator(".gl-source")).to_contain_text(SENTENCE)
    app.evidence().get_by_role("button", name="Withdraw the run neighbours").click()
    expect(mark).to_have_count(0)
