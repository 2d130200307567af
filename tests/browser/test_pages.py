import re

from playwright.sync_api import expect

from tests.runs.shop import FAILING, recording_of
from tests.support import ISSUE, SHOP


def test_a_demo_s_first_click_asks_a_question(app):
    app.open()
    app.button("Find the fault").first.click()
    expect(app.button("Wrong")).to_be_visible()
    assert app.explorer().debug_session.question is not None


def test_a_run_is_given_on_start_and_a_bad_one_loses_nothing(app):
    def upload(content):
        file = {"name": "run.glrun", "mimeType": "application/gzip", "buffer": content}
        app.page.locator(".st-key-failing-runs input[type=file]").set_input_files(file)
        expect(app.page.get_by_text("A run that works")).to_be_visible()
        app.settle()

    app.open()
    expect(app.page.get_by_text("graphlocator trace --output")).to_be_visible()
    upload(recording_of(FAILING)[:200])
    app.submit(SHOP, ISSUE)
    expect(app.notice).to_contain_text("run.glrun is cut off")
    app.page.reload()
    expect(app.field("Issue")).to_have_value(ISSUE)
    upload(recording_of(FAILING))
    app.button("Start exploring").click()
    expect(app.button("Wrong")).to_be_visible()


def test_what_was_typed_on_start_outlives_a_lost_connection(app):
    app.open()
    app.field("Repository").fill(str(SHOP))
    app.field("Issue").fill(ISSUE)
    app.field("Revision").click()
    app.settle()
    app.server.stop()
    app.server.start()
    connected = "data-test-connection-state"
    expect(app.page.get_by_test_id("stApp")).to_have_attribute(
        connected, "CONNECTED", timeout=90_000
    )
    app.page.wait_for_timeout(1000)
    app.settle()
    app.button("Start exploring").click()
    expect(app.node("I")).to_be_visible()
    assert app.explorer().exploration.issue == ISSUE.strip()


def test_each_rename_starts_from_that_exploration_s_name(app):
    for demo in ("courier", "rota"):
        app.open()
        app.page.locator(f".st-key-watch-{demo} button:visible").click()
        app.reads("Step 0")
    app.visit("History")
    for title in ("Night shifts", "The confirmation"):
        card = app.page.locator(".gl-history .gl-card", has_text=title).first
        card.get_by_role("button", name="Rename").click()
        expect(app.field("Name")).to_have_value(re.compile(f"^{title}"))
        app.type("Name", f"{title}, renamed")
        expect(app.dialog).to_have_count(0)
