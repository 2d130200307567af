"""Uploads that are not in Unicode, or too large."""

from playwright.sync_api import expect

from tests.evaluation.support import jsonl, row
from tests.support import ROOT

CZECH = "Funkce spočítej_daň vrací špatnou částku, když je sleva nulová."


def upload(place, name, content):
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    place.locator("input[type=file]").first.set_input_files(file)


def test_an_issues_and_a_datasets_encoding_is_named(app):
    note = app.page.get_by_role("note")
    app.open()
    app.button("From a file").click()
    expect(app.dialog).to_contain_text("5MB per file")
    upload(app.dialog, "issue.txt", CZECH.encode("cp1250"))
    expect(app.field("Issue")).to_have_value(CZECH)
    expect(note).to_contain_text("issue.txt is not Unicode, and was read as Windows-1250")
    app.visit("Evaluate")
    expect(app.button("Run the evaluation")).to_be_visible()
    upload(app.page, "rows.jsonl", jsonl([row("one", "shop", CZECH)]).encode("cp1250"))
    expect(note).to_contain_text("rows.jsonl is not Unicode, and was read as Windows-1250")


def test_a_patchs_encoding_is_named(app):
    patch = "Don’t count the café’s rota\n\n" + (ROOT / "assets/demos/courier.patch").read_text()
    app.watch("courier", 3)
    app.menu("Real fix")
    upload(app.dialog, "fix.patch", patch.encode("cp1252"))
    expect(app.dialog).to_contain_text("fix.patch")
    app.settle()
    app.button("Attach the fix").click()
    expect(app.dialog.get_by_role("note")).to_contain_text("was read as Windows-1252")
    app.page.keyboard.press("Escape")
    expect(app.locations).to_contain_text("⚑ fix")


def test_a_run_that_is_too_large_is_not_sent(app, tmp_path):
    with (file := tmp_path / "vast.glrun").open("wb") as stream:
        stream.truncate(200_000_001)
    methods = []
    app.open()
    app.page.on("request", lambda request: methods.append(request.method))
    app.page.locator("input[type=file]").first.set_input_files(file)
    expect(app.page.get_by_text("must be 200.0MB or smaller")).to_be_attached()
    assert "PUT" not in methods
