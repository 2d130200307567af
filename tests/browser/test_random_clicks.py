"""Clicks at random through every page, with its panels, menus and dialogs.

For a longer hunt: CLICK_SEED=7 CLICKS=300 pytest tests/browser/test_random_clicks.py
"""

import os
import random
from collections import Counter

import pytest
from playwright.sync_api import expect

from service.repositories.demos import bundled_demo, demos
from tests.support import ISSUE
from tests.support.app_server import Server

SEED = int(os.environ.get("CLICK_SEED", "1"))
CLICKS = int(os.environ.get("CLICKS", "100"))
DEMO = bundled_demo("demo:courier")
TEXTS = ["", "total", "not the cache", "0", "-1", '<b>"é 中 ```', DEMO.source]
FILES = [DEMO.failing_run, DEMO.replay, __file__]
# These lead to other hosts: a model's provider, and the demos that are downloaded.
AVOIDED = {
    "label": "llm",
    "within": ", ".join(
        f'.st-key-open-{it.name}, .st-key-watch-{it.name}, [data-source="{it.source}"]'
        for it in demos()
        if not it.is_bundled
    ),
}
# What a pointer can reach, so with a dialog open only what is in it.
TARGETS = """(avoided) => {
  const kinds = `button, summary, label:has(input), textarea, input, canvas, g.node, [role=option],
    [role=tab], [role^=menuitem], [data-testid=stPageLink] a`;
  const layers = "[role=dialog], [role=menu], [role=listbox], [data-testid=stPopoverBody]";
  return [...document.querySelectorAll(kinds)].flatMap((it) => {
    const box = it.getClientRects()[0];
    if (!box || it.disabled || it.closest(avoided.within) || it.closest("header")) return [];
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    const label = (it.ariaLabel || it.textContent).trim().slice(0, 40);
    if (!it.contains(document.elementFromPoint(x, y)) || label === avoided.label) return [];
    const panel = it.closest(".stBidiComponent")?.closest("[class*=st-key-]");
    const key = panel?.className.match(/st-key-(\\S*)/)[1];
    const kind = `${it.tagName} ${key ? [key, ...Object.keys(it.dataset)] : label}`;
    const isField = it.matches("textarea, [type=text]:not([role=combobox]), [type=number]");
    const isOnTop = Boolean(it.closest(layers));
    return [{ x, y, label, isField, isOnTop, kind, width: box.width, height: box.height }];
  });
}"""


@pytest.fixture
def server(browser, hub, tmp_path):
    # The stand-in for GitHub refuses to be a proxy, so a stray click reaches no other host.
    proxies = {"https_proxy": hub.address, "no_proxy": "127.0.0.1"}
    with Server(tmp_path, GITHUB_API_URL=hub.address, **proxies) as server:
        yield server


class Wanderer:
    def __init__(self, app):
        self.app, self.page = app, app.page
        self.random = random.Random(SEED)
        self.tried = Counter()
        self.faults = []
        self.page.on("websocket", lambda it: it.on("close", lambda: self.faults.append("closed")))
        self.page.on("filechooser", lambda it: it.set_files(self.random.choice(FILES)))

    def go_to(self, name):
        while self.app.dialog.count() or self.page.locator(".gl-maximised").count():
            self.page.keyboard.press("Escape")
            self.page.evaluate("document.querySelector('.gl-maximised [data-maximise]')?.click()")
            self.check()
        self.page.keyboard.press("Escape")
        print("Go to", name)
        self.app.visit(name)
        self.check()

    def wander(self, name, share):
        self.go_to(name)
        path = self.path()
        for _ in range(round(CLICKS * share)):
            if self.path() != path:
                self.go_to(name)
            self.act()
            self.check()

    def path(self):
        return self.page.evaluate("location.pathname")

    def act(self):
        targets = self.page.evaluate(TARGETS, AVOIDED)
        on_top = [it for it in targets if it["isOnTop"]]
        if not targets or (on_top and self.random.random() < 0.2):
            print("Escape")
            self.page.keyboard.press("Escape")
            return
        # The kinds tried least come first, or the many names in the code would take every click.
        targets = on_top or targets
        self.random.shuffle(targets)
        target = min(targets, key=lambda it: self.tried[it["kind"]])
        self.tried[target["kind"]] += 1
        x, y = target["x"], target["y"]
        if target["kind"].startswith("CANVAS"):
            x += target["width"] * self.random.uniform(-0.45, 0.45)
            y += target["height"] * self.random.uniform(-0.45, 0.45)
        print("Click", target["kind"], repr(target["label"]))
        self.page.mouse.click(x, y)
        if target["isField"]:
            print("Type", repr(text := self.random.choice(TEXTS)))
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(text)
            self.page.keyboard.press("Enter")

    def check(self):
        self.page.wait_for_timeout(150)
        self.app.settle()
        shown = self.page.locator(
            "[data-testid=stException], [role=dialog]:has-text('onnection error')"
        )
        assert shown.all_inner_texts() == []
        assert self.faults == []
        assert "Traceback" not in (log := self.app.server.log.read_text()), log


def test_no_click_brings_a_traceback_or_a_disconnection(app):
    """The clicks are printed, so a failure shows the way to it."""
    wanderer = Wanderer(app)
    app.open()
    app.submit(DEMO.source, ISSUE)
    app.reads("Step 0")
    wanderer.wander("Explore", 0.2)
    wanderer.go_to("Start")
    app.page.locator(f".st-key-ask-{DEMO.name} button:visible").click()
    expect(app.question).to_be_visible()
    wanderer.wander("Explore", 0.35)
    wanderer.wander("Compare", 0.04)
    wanderer.go_to("Code graph")
    app.field("Repository").fill(DEMO.source)
    app.button("Open").click()
    expect(app.code_graph).to_be_visible()
    wanderer.wander("Code graph", 0.13)
    wanderer.wander("History", 0.1)
    wanderer.wander("Start", 0.1)
    wanderer.wander("Evaluate", 0.08)
    pages = app.page.get_by_test_id("stTopNavLink").all_inner_texts()
    assert set(pages) == {"Start", "Explore", "Code graph", "Compare", "History", "Evaluate"}
