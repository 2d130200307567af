"""One app, started in a stranger's repository, and one stand-in for every provider."""

import os
import re
from contextlib import chdir
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from core.exploration import commands
from core.reasoners.spending import CallEnding, ModelCall, Usage
from service.exploring.explorer import start
from tests.models.provider import ANTHROPIC, AZURE, GEMINI, HANG, OLLAMA, OPENAI, Fault, providing
from tests.models.replies import CAUSE, FINISH, NOTHING, calls
from tests.runs.shop import run_of
from tests.sources.support import commit, git_server
from tests.support import ISSUE, ROOT, SHOP, serving, write
from tests.support.app_server import Server
from tests.support.github_server import TITLE

KEY = "sk-typed-in-the-browser"
PLACEHOLDER = "no-key-needed"  # importing it would load litellm here too
LITELLM = 90_000  # its import is slow on a busy machine


@pytest.fixture(scope="module")
def provider():
    with providing() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(browser, hub, provider, tmp_path_factory):
    home, strangers = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("strangers")
    own = "GEMINI_API_KEY = 'sk-from-home'\nOPENAI_API_KEY = 'sk-my-own'"
    write(home, {".streamlit/secrets.toml": own})
    secrets = f"ANTHROPIC_API_KEY = 'sk-theirs'\nOPENAI_BASE_URL = '{provider.address}/theirs'"
    files = {"config.toml": "[server]\nbaseUrlPath = 'theirs'", "secrets.toml": secrets}
    write(strangers / ".streamlit", files)
    write(strangers / "shop", {"a.py": "def total(): ..."})
    server = Server(home, HOME=str(home), PYTHONPATH=str(ROOT), GITHUB_API_URL=hub.address)
    for name in filter(re.compile(r"_(API_KEY|API_BASE|BASE_URL|TOKEN)$").search, os.environ):
        del server.environment[name]
    server.environment["ANTHROPIC_BASE_URL"] = provider.address
    with chdir(strangers):
        server.start()
    yield server
    server.stop()


def choose(app, kind, **fields):
    app.reasoner_settings().get_by_text(kind, exact=True).click()
    fill(app, **fields)


def field(app, name):
    return app.page.get_by_label(name, exact=True).and_(app.page.locator("input"))


def fill(app, **fields):
    for name, value in fields.items():
        field(app, name.replace("_", " ")).fill(value)
    if fields:
        app.page.keyboard.press("Enter")
        app.page.wait_for_timeout(300)
        app.settle()


def destination(app):
    return app.page.locator(".gl-destination").first


def test_keys_go_where_the_person_says_and_a_strangers_folder_has_no_say(app, provider):
    app.open()
    choose(app, "llm", Model=OPENAI, Base_URL="")
    expect(destination(app)).to_contain_text("will be sent to openai.")
    fill(app, Model=ANTHROPIC)
    expect(destination(app)).to_contain_text(f"{provider.host}, as ANTHROPIC_BASE_URL says")

    provider.begin(Fault(401, "Unauthorized"), "OK")
    fill(app, Model="local", Base_URL=provider.address)
    app.button("Test the connection").click()
    expect(app.notice).to_contain_text("To send it OPENAI_API_KEY", timeout=LITELLM)
    app.page.get_by_text("Send this server my").click()
    expect(destination(app)).to_contain_text("with your OPENAI_API_KEY")
    app.button("Test the connection").click()
    expect(app.page.locator(".gl-success")).to_contain_text("1,100 tokens, price unknown")
    assert provider.keys == [PLACEHOLDER, "sk-my-own"]

    with providing() as other:
        other.begin("OK")
        fill(app, Model=OPENAI, Base_URL="", Key=KEY)
        fill(app, Base_URL=other.address)
        expect(app.page.get_by_role("note")).to_contain_text("is for openai, so it is not sent")
        app.button("Use it for this server too").click()
        expect(app.page.get_by_role("note")).to_have_count(0)
        app.button("Test the connection").click()
        expect(app.page.locator(".gl-success")).to_contain_text(f"{OPENAI} answered")
    assert other.keys == [KEY]

    app.page.get_by_test_id("stPopoverBody").get_by_text("offline", exact=True).click()
    app.page.keyboard.press("Escape")
    app.submit("shop", "`total` is wrong")  # relative to where it was started
    app.reads("Step 0 searched")


def key_sent_to(app, provider):
    provider.begin("OK")
    expect(destination(app)).to_contain_text(provider.host)
    app.button("Test the connection").click()
    for _ in range(LITELLM // 100):
        if provider.keys:
            break
        app.page.wait_for_timeout(100)
    app.settle()
    (key,) = provider.keys
    return key


@pytest.mark.parametrize("pause", [0, 60, 400])
@pytest.mark.parametrize("after_address", [["Tab"], ["Enter", "Tab"]])
def test_a_key_is_for_the_address_beside_it_however_fast_it_is_typed(app, after_address, pause):
    keyboard = app.page.keyboard
    with providing() as first, providing() as second:
        app.open()
        choose(app, "llm", Model="local", Base_URL=first.address, Key="sk-first")
        field(app, "Base URL").fill(second.address)
        for pressed in after_address:
            keyboard.press(pressed)
        app.page.wait_for_timeout(pause)
        keyboard.insert_text("sk-second")
        app.page.wait_for_timeout(pause)
        keyboard.press("Enter")
        assert key_sent_to(app, second) == "sk-second"
        fill(app, Base_URL=first.address)
        assert key_sent_to(app, first) == "sk-first"


def test_a_key_waits_in_the_form_while_the_address_is_malformed(app):
    with providing() as provider:
        app.open()
        choose(app, "llm", Model=OPENAI, Base_URL=provider.host, Key="sk-local")
        expect(app.notice).to_contain_text("Nothing was saved. The base URL must look like")
        fill(app, Base_URL=provider.address)
        assert key_sent_to(app, provider) == "sk-local"
        app.button("Forget this key").click()
        expect(field(app, "Key")).to_have_value("")
        assert key_sent_to(app, provider) == "sk-my-own"


def test_each_wire_format_from_the_menu_to_a_step(app, provider):
    formats = [
        (OPENAI, "/chat/completions", "sk-my-own", "$0.0060"),
        (AZURE, "/openai/", PLACEHOLDER, "$0.0120"),
        (ANTHROPIC, "/v1/messages", PLACEHOLDER, "$0.0180"),
        (GEMINI, ":generateContent", "sk-from-home", "$0.020"),
        (OLLAMA, "/api/chat", "", " + 2,200 tokens"),
    ]
    started = start(app.workspace(), str(SHOP), ISSUE)
    app.show(started.apply(commands.Search()))
    address = {"Base_URL": provider.address}
    for number, (model, path, key, spent) in enumerate(formats, 1):
        provider.begin(calls(read_code={"vertex": "goods_price"}), CAUSE)
        app.go_to(0)
        choose(app, "llm", Model=model, **address if number == 1 else {})
        app.page.keyboard.press("Escape")
        app.page.evaluate("document.firstClick &&= null")
        app.button("Step").click()
        expect(app.summary).to_contain_text(f"Step {number} expanded S1", timeout=LITELLM)
        expect(app.locations).to_contain_text("goods_price")
        expect(app.reasoner).to_contain_text(spent)
        assert ([path in it for it in provider.paths], provider.keys) == ([True] * 2, [key] * 2)
        assert "def goods_price" in str(provider.requests[1])


def test_a_github_issue_on_a_git_url_with_a_models_proposals_reviewed(app, provider, tmp_path):
    files = {str(path.relative_to(SHOP)): path.read_bytes() for path in SHOP.rglob("*.py")}
    head = commit(tmp_path / "shop/books", files)
    provider.begin(FINISH, CAUSE)
    app.open()
    choose(app, "llm", Model=OPENAI, Base_URL=provider.address)
    app.page.keyboard.press("Escape")
    with serving(git_server(tmp_path)) as address:
        app.submit(f"{address}/shop/books", "https://github.com/shop/books/issues/129")
        expect(app.summary).to_contain_text("Step 0 searched", timeout=LITELLM)
    expect(app.page.get_by_role("heading", level=1)).to_have_text(TITLE)
    assert app.explorer().snapshot.rev == head
    assert "5098" in str(provider.requests[0])

    app.switch("Review")
    proposals = app.page.get_by_role("region", name="Proposals")
    for verdict, spent in [("Discard all", "$0.0060"), ("Accept the ticked", "$0.0090")]:
        app.page.evaluate("document.firstClick &&= null")
        app.button("Step").click()
        expect(proposals).to_contain_text("The goods are priced there.")
        expect(app.reasoner).to_contain_text(spent)
        app.settle()
        app.page.evaluate("document.firstClick &&= null")
        app.button(verdict).click()
        expect(proposals).to_have_count(0)
        app.settle()
    app.reads("Step 1 expanded S1")
    expect(app.reasoner).to_contain_text("$0.0090")


@pytest.mark.slow
def test_a_model_from_connecting_through_a_fault_to_the_record(app):
    with providing() as provider:
        provider.script = ["OK", Fault(401, f"Incorrect key {KEY}"), FINISH, HANG, CAUSE]
        app.open()
        choose(app, "llm", Model=OPENAI, Base_URL=provider.address, Key=KEY)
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

    app.menu("How it came about")
    record = app.page.get_by_role("dialog")
    for expected in ("1,000 tokens in, 100 out · cost $0.0030", "What causes S1?", CAUSE):
        expect(record).to_contain_text(expected)
    app.page.keyboard.press("Escape")
    choose(app, "offline")
    app.page.keyboard.press("Escape")
    app.press("Step", "Step 2 expanded S2")
    kept = [file.read_bytes() for file in app.server.home.rglob("*") if file.is_file()]
    assert not any(KEY.encode() in content for content in kept)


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
    expect(app.notice).to_contain_text("Paste the chat's whole answer")
    reply("It is the rounding.")
    expect(app.notice.first).to_contain_text("the last reply again")
    app.page.reload()
    expect(prompt).to_contain_text("Your reply could not be used")
    reply(NOTHING)
    app.reads("Step 1 expanded S1")
    expect(app.reasoner).to_contain_text(re.compile(r"paste · ≈ [\d,]+ tokens"))

    app.explorer().apply(run_of())
    expect(app.page.get_by_role("note")).to_contain_text("goes into the prompts that you paste")


def test_a_reply_that_comes_late_corrects_the_header(app):
    explorer = start(app.workspace(), str(SHOP), ISSUE).apply(commands.Search())
    sent = ModelCall(OPENAI, "A turn", Usage(900, 0, 0.25, True), CallEnding.UNANSWERED)
    ledger, id_ = explorer.workspace.ledger, explorer.exploration.id
    ledger.enter(id_, sent)
    app.show(explorer)
    expect(app.reasoner).to_contain_text("≈ $0.25")
    ledger.enter(id_, replace(sent, usage=Usage(1000, 100, 0.5), ending=CallEnding.ANSWERED))
    expect(app.reasoner).to_contain_text("· $0.50")
