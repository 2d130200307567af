import pytest
from playwright.sync_api import expect

from benchmarks.browsing import Server
from tests.browser.app import App
from tests.models.provider import HANG, Fault, providing
from tests.models.replies import CAUSE, FINISH, NOTHING
from tests.runs.shop import run_of
from tests.support import ISSUE, SHOP, write

KEY = "sk-typed-in-the-browser"


@pytest.fixture
def server(browser, tmp_path):
    """One for each test, since the chosen reasoner is remembered."""
    with Server(tmp_path) as server:
        yield server


def choose(app, kind, **fields):
    app.page.locator(".st-key-reasoner button:visible").click()
    app.page.get_by_test_id("stPopoverBody").get_by_text(kind, exact=True).click()
    for name, value in fields.items():
        field = app.page.get_by_label(name.replace("_", " "), exact=True)
        field.fill(value)
        field.press("Enter")
        app.page.wait_for_timeout(300)
        app.settle()


@pytest.mark.slow
def test_a_model_from_connecting_through_a_fault_to_the_record(app):
    with providing() as provider:
        provider.script = ["OK", Fault(401, f"Incorrect key {KEY}"), FINISH, HANG, CAUSE]
        app.open()
        choose(app, "llm", Model="openai/gpt-4o", Base_URL=provider.address, Key=KEY)
        expect(app.page.locator(".gl-destination").first).to_contain_text(
            "will be sent to 127.0.0.1"
        )
        app.button("Test the connection").click()
        expect(app.page.locator(".gl-success")).to_contain_text("answered in", timeout=90_000)
        app.page.keyboard.press("Escape")

        app.submit(SHOP, ISSUE)
        expect(app.notice).to_contain_text("The key was refused")
        app.page.reload()
        app.press("Retry", "Step 0 searched")

        app.button("Run").click()
        expect(app.page.locator(".gl-progress")).to_contain_text("waiting for the model")
        app.page.reload()
        app.button("Stop").click()
        app.press("Step", "Step 1 expanded S1")
        assert provider.headers[-1]["Authorization"] == f"Bearer {KEY}"

    app.button("How it came about").click()
    record = app.page.get_by_role("dialog")
    for expected in ("1,000 tokens in, 100 out · cost $0.0035", "What causes S1?", CAUSE):
        expect(record).to_contain_text(expected)
    app.page.keyboard.press("Escape")
    choose(app, "offline")
    app.page.keyboard.press("Escape")
    app.press("Step", "Step 2 expanded S2")
    kept = [file.read_bytes() for file in app.server.home.rglob("*") if file.is_file()]
    assert not any(KEY.encode() in content for content in kept)


def test_a_key_comes_from_streamlits_secrets(browser, tmp_path):
    write(tmp_path, {".streamlit/secrets.toml": f"OPENAI_API_KEY = '{KEY}'"})
    with providing() as provider, Server(tmp_path, HOME=str(tmp_path)) as server:
        provider.script = ["OK"]
        app = App(browser.new_page(), server)
        app.open()
        choose(app, "llm", Model="openai/gpt-4o", Base_URL=provider.address)
        app.button("Test the connection").click()
        expect(app.page.locator(".gl-success")).to_be_visible(timeout=90_000)
        app.page.close()
    assert provider.headers[0]["Authorization"] == f"Bearer {KEY}"


def test_a_pasted_reply(app):
    def reply(text):
        app.field("Reply").fill(text)
        app.button("Use this reply").click()

    app.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    app.open()
    choose(app, "paste")
    app.page.keyboard.press("Escape")
    app.submit(SHOP, ISSUE)
    prompt = app.page.locator(".st-key-prompt")
    prompt.get_by_role("button").click()
    assert app.page.evaluate("navigator.clipboard.readText()").endswith("This is turn 1 of 5.")
    reply(FINISH)
    app.reads("Step 0 searched")

    app.button("Step").click()
    reply("It is the rounding.")
    expect(app.notice).to_contain_text("no JSON object")
    app.page.reload()
    expect(prompt).to_contain_text("Your reply could not be used")
    reply(NOTHING)
    app.reads("Step 1 expanded S1")
    expect(app.page.locator(".st-key-reasoner")).to_contain_text("paste · cost unknown")

    app.explorer().apply(run_of())
    expect(app.page.get_by_role("note")).to_contain_text("goes into the prompts that you paste")
