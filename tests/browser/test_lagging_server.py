"""A person clicks on while a busy server has yet to send its answers."""

import pytest
from playwright.sync_api import expect

from core.exploration.commands import Confirm, Search
from service.exploring.explorer import start
from tests.support import ISSUE, SHARE, SHOP
from tests.support.lagging_server import LaggingServer


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with LaggingServer(tmp_path_factory.mktemp("lagging")) as server:
        yield server


def click_unanswered(app, *targets):
    with app.server.holding_back():
        for target in targets:
            target.click()
            app.page.wait_for_timeout(1000)  # so that each click has a run of its own


def test_a_dialog_that_is_asked_for_twice_opens_and_works(app):
    explorer = start(app.workspace(), str(SHOP), ISSUE).apply(Search())
    app.show(explorer.apply(Confirm(SHARE)))
    app.locations.get_by_text("share_of").first.click()
    expect(app.button("Write the note")).to_be_visible()
    click_unanswered(app, app.button("Write the note"), app.button("Write the note"))
    app.type("What is wrong there, in your words", "It rounds down.")
    expect(app.dialog.locator("pre")).to_contain_text("It rounds down.")


def test_selecting_twice_after_a_step_keeps_the_page(app):
    app.start()
    app.select("S1")
    click_unanswered(app, app.button("Step"), app.node("I"), app.node("S1"))
    app.reads("tep 1")
    app.select("S1")
