import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.app import App
from tests.support.app_server import Server
from tests.support.github_server import github

PATIENCE = 45_000  # only a failure or a busy machine waits that long
WHOLE_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def browser():
    # The headless shell has no interface of its own to load, and so is the quickest.
    names = (os.environ.get("CHROMIUM", "chromium-headless-shell"), *WHOLE_BROWSERS)
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        reason = "No Chromium on PATH. Install it, or set CHROMIUM to its path."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", NO_OTHER_HOST]
        )


@pytest.fixture(scope="session")
def hub():
    with github() as hub:
        yield hub


@pytest.fixture(scope="session")
def server(browser, hub, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served"), GITHUB_API_URL=hub.address) as server:
        yield server


@pytest.fixture(scope="session")
def context(browser):
    """Shared for its cache, since loading Streamlit afresh takes longer than most tests."""
    window = {"width": 1440, "height": 900}
    # Without a GPU, gliding takes more time than all else that a step does.
    with browser.new_context(viewport=window, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE)
        yield context


@pytest.fixture
def app(context, server):
    """Every browser test also shows that no script fails and no outside host is asked."""
    faults = []

    def check(request):
        if not request.url.startswith((server.address, "file:", "blob:", "data:")):
            faults.append(request.url)

    context.on("request", check)
    app = App(context.new_page(), server)
    app.page.on("pageerror", lambda error: faults.append(error))
    yield app
    for page in context.pages:
        page.close()
    context.remove_listener("request", check)
    context.clear_cookies()
    # Mermaid's own complaint about a chart that came too early, from which causes.js recovers.
    assert [fault for fault in faults if "already registered" not in str(fault)] == []
    assert not re.search("Uncaught app|A job failed", server.log.read_text())
