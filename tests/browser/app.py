"""The things that a person does in the app."""

from playwright.sync_api import expect

from benchmarks.browsing import button
from tests.support import ISSUE, SHOP


class App:
    def __init__(self, page, server):
        self.page, self.server = page, server
        self.summary = page.locator(".gl-summary")
        self.notice = page.get_by_role("alert")
        self.code = page.get_by_label("Code", exact=True)
        self.queue = page.get_by_role("region", name="Queue")
        self.locations = page.get_by_role("region", name="Locations")
        self.code_graph = page.get_by_role("region", name="Code graph")
        self.causes = page.get_by_role("region", name="Causes")

    def open(self, path="/"):
        self.page.goto(self.server.address + path)

    def button(self, name):
        return button(self.page, name)

    def field(self, name):
        return self.page.get_by_role("textbox", name=name, exact=True)

    def submit(self, source, issue):
        self.field("Repository").fill(str(source))
        self.field("Issue").fill(issue)
        self.button("Start exploring").click()

    def start(self, source=SHOP, issue=ISSUE):
        self.open()
        self.submit(source, issue)
        expect(self.node("I")).to_be_visible()

    def press(self, name, says):
        self.button(name).click()
        self.reads(says)

    def reads(self, text):
        expect(self.summary).to_contain_text(text)
        self.settle()

    def settle(self):
        expect(self.page.get_by_test_id("stApp")).to_have_attribute(
            "data-test-script-state", "notRunning"
        )

    def node(self, id_):
        return self.causes.locator(f'g.node[data-sub-issue="{id_}"]')

    def select(self, id_):
        self.node(id_).click()
        expect(self.page.locator(".gl-detail-heading h2")).to_have_text(id_)
        self.settle()

    def click_vertex(self, id_):
        self.page.mouse.click(**self.code_graph.evaluate("(it, id) => it.graph.locate(id)", id_))
