import re

from playwright.sync_api import expect

from tests.support import ISSUE, SHOP
from tests.support.github_server import TITLE


def test_an_issue_from_a_file_from_a_list_and_by_its_address(app):
    app.open()
    app.button("From a file").click()
    file = {"name": "issue.txt", "mimeType": "text/plain", "buffer": "Café".encode("utf-16")}
    app.dialog.locator("input[type=file]").set_input_files(file)
    expect(app.field("Issue")).to_have_value("Café")

    app.button("From GitHub").click()
    app.field("An issue, or a repository to list").fill("shop/books")
    app.dialog.get_by_text("Include the comments").click()
    app.button("Fetch").click()
    app.dialog.get_by_role("button", name=TITLE).click()
    expect(app.field("Issue")).to_have_value(re.compile("5098.*Me too, 100", re.DOTALL))

    app.submit(SHOP, "shop/books#129")
    expect(app.page.get_by_role("heading", level=1)).to_have_text(TITLE)
    app.open()
    app.page.locator(".gl-recent button").first.click()
    expect(app.field("Repository")).to_have_value(str(SHOP))


def test_exports_import_again_and_replay_offline(app, tmp_path):
    app.start(issue=ISSUE)
    app.press("Step", "Step 1")
    link = app.page.get_by_role("link", name="Open in editor")
    expect(link).to_have_attribute("href", re.compile(r"vscode://file/.*/bookshop/\w+\.py:\d+"))
    app.share()
    assert (
        "## Code to change" in app.download("The whole exploration", tmp_path / "x.md").read_text()
    )
    assert app.download("Mermaid", tmp_path / "x.mmd").read_text().startswith("flowchart")
    exported = app.download("JSON", tmp_path / "x.json")
    replay = app.download("HTML", tmp_path / "x.html")

    app.open("/history")
    app.button("Import").click()
    app.page.locator("input[type=file]").set_input_files(exported)
    app.reads("Step 1 expanded S1")

    app.page.goto(replay.as_uri())
    expect(app.page.locator(".step:visible")).to_contain_text("expanded S1")
    app.page.get_by_role("button", name="Back").click()
    expect(app.page.locator(".step:visible")).to_contain_text("searched for the symptoms")
    app.page.locator(".node:visible", has_text="S1 ·").click()
    expect(app.page.locator(".shown:visible")).to_contain_text("def invoice_total")
    app.page.get_by_role("button", name="Forward").click()
    for node in app.page.locator(".node:visible").all():
        expect(node).to_be_in_viewport(ratio=0.99)
