"""The page outlives a restart, a slow connection and the loss of its database."""

from playwright.sync_api import expect

from tests.browser.app import App
from tests.runs.shop import FAILING, recording_of
from tests.support import ISSUE, SHOP
from tests.support.app_server import Server


def start(app):
    app.open()
    app.submit(SHOP, ISSUE)
    app.reads("Step 0 searched")


def test_a_link_in_the_code_graphs_details_leads_to_its_vertex(app):
    app.open()
    app.visit("Code graph")
    expect(app.button("Open")).to_be_visible()
    app.field("Repository").fill("demo:courier")
    app.button("Open").click()
    about = app.page.locator(".gl-about")
    link = about.get_by_role("button").first
    name = link.inner_text()
    link.click()
    expect(about.locator("b")).to_have_text(name)


def test_an_upload_that_a_restart_lost_is_asked_for_again(app):
    run = {"name": "a.glrun", "mimeType": "application/zip", "buffer": recording_of(FAILING)}
    field = app.page.locator(".st-key-failing-runs")
    app.open()
    app.field("Repository").fill(str(SHOP))
    app.field("Issue").fill(ISSUE)
    field.locator("input").set_input_files(run)
    expect(app.page.get_by_text("A run that works")).to_be_visible()
    app.server.stop()
    expect(app.button("Start exploring")).to_be_disabled()
    app.server.start()
    app.button("Start exploring").click()
    expect(app.notice).to_contain_text("lost an uploaded file")
    expect(app.button("Start exploring")).to_be_disabled()

    field.get_by_role("button", name="Remove a.glrun").click()
    expect(app.page.get_by_text("A run that works")).to_have_count(0)
    field.locator("input").set_input_files(run)
    expect(app.page.get_by_text("A run that works")).to_be_visible()
    app.button("Start exploring").click()
    app.holds_evidence("a.glrun")


class Line:
    """Stands between the page and the server, and can hold the server's messages back."""

    def __init__(self, page):
        self.held, self.requests = None, 0
        page.route_web_socket("**/_stcore/stream", self.connect)

    def connect(self, browser):
        self.browser, server = browser, browser.connect_to_server()

        def ask(message):
            self.requests += 1
            server.send(message)

        browser.on_message(ask)
        server.on_message(
            lambda it: browser.send(it) if self.held is None else self.held.append(it)
        )

    def release(self):
        held, self.held = self.held, None
        for message in held:
            self.browser.send(message)


def test_a_click_that_overtakes_the_last_reply_finds_the_browsers_cache_whole(app):
    line = Line(app.page)
    start(app)
    line.requests = 0
    app.wait_until(lambda: line.requests > 4)  # each poll ages what the browser has cached
    line.held = []
    app.visit("History")
    app.wait_until(lambda: any(b"gl-history" in message for message in line.held))
    app.page.wait_for_timeout(500)
    line.requests = 0
    app.visit("Explore")
    app.wait_until(lambda: line.requests)
    line.release()
    app.page.wait_for_timeout(500)
    assert app.dialog.all_inner_texts() == []
    app.settle()
    app.press("Step", "Step 1 expanded")


def test_the_app_goes_on_after_its_database_is_deleted(app):
    start(app)
    (app.server.home / "explorations.sqlite").unlink()
    expect(app.notice).to_contain_text("There is no exploration")
    expect(app.summary).to_have_count(0)
    app.visit("Start")
    app.submit(SHOP, ISSUE)
    app.reads("Step 0 searched")


def test_a_dialog_that_outlives_its_exploration_says_so(context, tmp_path):
    # A server of its own, since Streamlit logs such a fault before the app words it.
    with Server(tmp_path) as server, context.new_page() as page:
        start(app := App(page, server))
        app.visit("History")
        page.get_by_role("button", name="Delete", exact=True).click()
        expect(app.button("Delete for good")).to_be_visible()
        (tmp_path / "explorations.sqlite").unlink()
        app.button("Delete for good").click()
        expect(app.notice).to_contain_text("There is no exploration")
        expect(page.get_by_test_id("stException")).to_have_count(0)


def test_downloads_wait_while_the_steps_play(app, tmp_path):
    app.open()
    app.button("Watch a model's run").first.click()
    app.reads("tep 0")
    app.menu("Play")
    app.share()
    expect(app.button("Mermaid text")).to_be_disabled()
    expect(app.button("Mermaid text")).to_be_enabled()
    app.settle()
    assert "S1" in app.download("Mermaid text", tmp_path / "causes.mmd").read_text()
