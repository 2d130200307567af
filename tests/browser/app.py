"""The things that a person does in the app."""

import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from core.exploration.commands import Search
from service.exploring.explorer import resume, start
from service.exports.archive import import_json
from service.workspace import Workspace
from tests.support import ISSUE, SHOP
from tests.support.app_server import button

RUN_HAS_ENDED = re.compile("The run stopped|Further steps|The queue is empty")


class App:
    def __init__(self, page, server):
        self.page, self.server = page, server
        self.summary = page.locator(".gl-summary")
        self.notice = page.get_by_role("alert")
        self.code = page.get_by_label("Code", exact=True)
        self.locations = page.get_by_role("region", name="Locations")
        self.code_graph = page.get_by_role("region", name="Code graph")
        self.dialog = page.get_by_role("dialog")
        self.question = page.get_by_role("region", name="Question")
        self.heading = page.locator(".gl-detail-heading")
        self.offers = page.get_by_role("group", name="About the evidence")
        self.reasoner = page.locator(".gl-reasoner")
        self.causes = page.get_by_role("region", name="Causes")

    def open(self, path="/"):
        self.page.goto(self.server.address + path)

    def other_tab(self):
        other = App(self.page.context.new_page(), self.server)
        other.page.goto(self.page.url)
        return other

    def explorer(self):
        """The page's exploration at its newest step, as another process sees it."""
        id_ = parse_qs(urlsplit(self.page.url).query)["id"][0]
        return resume(self.workspace(), id_)

    def evidence(self):
        """Opens the list of this branch's evidence."""
        self._open_popover("Evidence")
        return self.page.get_by_role("group", name="Evidence", exact=True)

    def holds_evidence(self, text):
        expect(self.evidence()).to_contain_text(text)
        self.page.keyboard.press("Escape")
        self.settle()

    def add_evidence(self):
        self.evidence()
        self.button("Add a run or the last good version").click()
        expect(self.page.get_by_test_id("stPopoverBody")).to_have_count(0)

    def show_failure(self):
        self.evidence()
        self.button("Show the failure").click()
        expect(self.page.get_by_test_id("stPopoverBody")).to_have_count(0)
        self.settle()

    def share(self):
        self._open_popover("Share")

    def menu(self, item):
        self.settle()
        self.button("Menu").click()
        self.page.get_by_role("menuitem", name=item).click()

    def reasoner_settings(self):
        """Opens them, on whichever page this is."""
        self.page.locator(".st-key-reasoner, .st-key-menu").wait_for()
        if self.page.locator(".st-key-menu").count():
            self.menu("Reasoner")
            return self.dialog
        self.page.locator(".st-key-reasoner button:visible").click()
        return self.page.get_by_test_id("stPopoverBody")

    def _open_popover(self, name):
        self.settle()
        if self.button(name).get_attribute("aria-expanded") != "true":
            self.button(name).click()

    def hint(self, text):
        self.evidence()
        self.field("Where to look, or where not to").fill(text)
        self.press("Give the hint", "gave a hint")

    def button(self, name):
        return button(self.page, name)

    def field(self, name):
        return self.page.get_by_role("textbox", name=name, exact=True)

    def submit(self, source, issue):
        self.field("Repository").fill(str(source))
        self.field("Issue").fill(issue)
        self.button("Start exploring").click()

    def start(self, source=SHOP, issue=ISSUE):
        """Without the Start page, which takes as long again to load."""
        self.show(start(self.workspace(), str(source), issue).apply(Search()))

    def watch(self, demo, step):
        """Opens a model's long run, whose steps do not depend on today's reasoners."""
        exported = (SHOP.parent / f"{demo}-steps.json").read_bytes()
        id_ = import_json(self.workspace(), exported, demo).exploration.id
        self.open(f"/explore?id={id_}&step={step}")
        self.reads(f"tep {step}")

    def show(self, explorer):
        self.open(f"/explore?id={explorer.exploration.id}&step={explorer.number}")
        expect(self.node("I")).to_be_visible()
        self.settle()

    def open_from_history(self, explorer):
        self.open()
        self.visit("History")
        self.page.locator(f'[data-exploration="{explorer.exploration.id}"]').first.click()
        expect(self.node("I")).to_be_visible()
        self.settle()

    def workspace(self):
        return Workspace(self.server.home)

    def list(self, name):
        self.page.locator(f"[data-list={name}]").click()
        listed = self.page.get_by_role("region", name=name)
        expect(listed).to_be_visible()
        self.settle()
        return listed

    def go_to(self, step):
        self.page.get_by_label(f"Go to step {step}", exact=True).click()
        self.reads(f"tep {step}")

    def more(self, action):
        self.button("More").click()
        self.page.get_by_role("menuitem", name=action).click()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).click()
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def switch(self, name):
        mode = self.page.get_by_role("button", name=f"Turn {name} off")
        self.settle()
        was_on = mode.count()
        self.menu(name)
        expect(mode).to_have_count(1 - was_on)
        self.settle()

    def type(self, name, text):
        self.field(name).fill(text)
        self.field(name).press("Enter")

    def visit(self, page):
        self.page.get_by_role("link", name=page, exact=True).click()

    def download(self, words, to):
        with self.page.expect_download() as downloaded:
            self.page.get_by_role("button", name=words).click()
        downloaded.value.save_as(to)
        return to

    def press(self, name, says):
        # A test can press twice sooner than a person, which would count as a double click.
        self.page.evaluate("document.firstClick &&= null")
        self.button(name).click()
        self.reads(says)

    def reads(self, text):
        expect(self.summary).to_contain_text(text)
        self.settle()

    def settle(self):
        expect(self.page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-script-state", "notRunning"
        )

    def wait_until(self, holds):
        for _ in range(900):
            if holds():
                return
            self.page.wait_for_timeout(50)
        raise TimeoutError

    def node(self, id_):
        return self.causes.locator(f'g.node[data-sub-issue="{id_}"]')

    def label_size(self, id_):
        size = """it => parseFloat(getComputedStyle(it).fontSize)
            * it.getBoundingClientRect().width / it.offsetWidth"""
        return self.node(id_).locator(".nodeLabel").evaluate(size)

    def select(self, id_):
        self.node(id_).click()
        expect(self.page.locator(".gl-detail-heading h2")).to_have_text(id_)
        self.settle()

    def click_vertex(self, id_):
        self.page.mouse.click(**self.code_graph.evaluate("(it, id) => it.graph.locate(id)", id_))
