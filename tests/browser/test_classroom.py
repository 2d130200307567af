import pytest
from playwright.sync_api import expect

from tests.browser.app import App
from tests.models.provider import OPENAI, providing
from tests.models.replies import FINISH
from tests.support import ISSUE, SHOP
from tests.support.app_server import Server

PASSPHRASE = "seven green lanterns"
KEY = "sk-the-hosts-own-key"


@pytest.fixture
def provider():
    with providing() as provider:
        yield provider


@pytest.fixture
def server(browser, provider, tmp_path):
    file = tmp_path / "classroom.toml"
    model = f"name = '{OPENAI}'\napi_base = '{provider.address}'\ntoken_budget = 100_000"
    file.write_text(f"repositories = ['{SHOP}']\n[model]\n{model}")
    secrets = {"GRAPHLOCATOR_PASSPHRASE": PASSPHRASE, "OPENAI_API_KEY": KEY}
    with Server(tmp_path, "--classroom", str(file), **secrets) as server:
        yield server


def log_in(app, passphrase=PASSPHRASE):
    app.page.get_by_label("The passphrase").fill(passphrase)
    app.page.get_by_role("button", name="Enter").click()


@pytest.mark.slow
def test_visitors_log_in_use_the_hosts_model_and_share(app, browser, server, provider):
    provider.script = [FINISH]
    received = []
    app.page.on("websocket", lambda socket: socket.on("framereceived", received.append))
    app.open()
    log_in(app, "a guess")
    expect(app.notice).to_contain_text("not the passphrase")
    log_in(app)
    app.reasoner_settings().get_by_text("llm", exact=True).click()
    expect(app.page.get_by_text("100,000 tokens left")).to_be_visible()
    for absent in ("Base URL", "Key", "From GitHub", "Evaluate", "astropy"):
        expect(app.page.get_by_text(absent, exact=absent == "Key")).to_have_count(0)
    app.page.keyboard.press("Escape")
    app.field("Issue").fill(ISSUE)
    app.button("Start exploring").click()
    expect(app.summary).to_contain_text("Step 0 searched", timeout=90_000)
    assert provider.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert received
    assert not any(KEY.encode() in frame for frame in received)

    with browser.new_context() as context:
        other = App(context.new_page(), server)
        other.page.goto(app.page.url)
        log_in(other)
        expect(other.notice).to_contain_text("There is no exploration")
        app.share()
        app.page.get_by_text("Others with this page's link").click()
        app.page.wait_for_timeout(300)
        app.settle()
        other.page.reload()
        other.press("Step", "Step 1 expanded S1")
        other.visit("History")
        expect(other.page.get_by_text("0 explorations")).to_be_visible()
        expect(other.button("Import")).to_have_count(0)
        other.open("/evaluate")
        expect(other.page.get_by_text("Page not found")).to_be_visible()
        expect(other.field("Issue")).to_be_visible()


def test_links_open_only_what_is_offered_and_logging_out_closes_every_tab(app, server, shop):
    (shop / "grades.py").write_text("def of_ann(): ...")
    private, _ = app.workspace().repositories.open(str(shop))
    app.open(f"/code_graph?snapshot={private.id}&source={SHOP}")
    log_in(app)
    expect(app.notice).to_contain_text("The host does not offer that graph")
    app.button("Open").click()
    expect(app.code_graph).to_be_visible()

    app.visit("Start")
    app.field("Issue").fill(ISSUE)
    app.press("Start exploring", "Step 0 searched")
    link, left_open = app.page.url, app.other_tab()
    left_open.reads("Step 0 searched")
    left_open.visit("History")
    expect(left_open.page.get_by_text("1 exploration")).to_be_visible()
    app.visit("Log out")
    expect(app.page.get_by_role("note")).to_contain_text("Your 1 exploration will be closed")
    app.page.get_by_role("button", name="Log out").click()
    log_in(app)
    expect(left_open.page.get_by_text("1 exploration")).to_have_count(0)
    app.page.goto(link)
    expect(app.notice).to_contain_text("There is no exploration")


def test_logging_out_clears_a_tab_that_has_a_dialog_open(app):
    app.open()
    log_in(app)
    app.field("Issue").fill(ISSUE)
    app.press("Start exploring", "Step 0 searched")
    other = app.other_tab()
    app.menu("Help")
    expect(app.dialog).to_be_visible()
    other.visit("Log out")
    other.page.get_by_role("button", name="Log out").click()
    expect(app.page.get_by_label("The passphrase")).to_be_visible()
    expect(app.summary).to_have_count(0)


def test_the_end_of_sharing_clears_a_guests_tab(app, browser, server):
    app.open()
    log_in(app)
    app.field("Issue").fill(ISSUE)
    app.press("Start exploring", "Step 0 searched")
    app.share()
    sharing = app.page.get_by_text("Others with this page's link")
    sharing.click()
    app.wait_until(lambda: app.explorer().sharing)
    with browser.new_context() as context:
        guest = App(context.new_page(), server)
        guest.page.goto(app.page.url)
        log_in(guest)
        guest.reads("Step 0 searched")
        guest.menu("Help")
        expect(guest.dialog).to_be_visible()
        sharing.click()
        expect(guest.notice).to_contain_text("ask them to share it")
        for shown in (guest.summary, guest.dialog, guest.code, guest.causes):
            expect(shown).to_have_count(0)
