import pytest
from playwright.sync_api import expect

from tests.support import SHARE, git


@pytest.mark.slow
def test_browsing_a_revision_without_an_issue(app, shop):
    (shop / "broken.py").write_text("def (")
    git(shop, "init")
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Start")
    (shop / "bookshop/money.py").unlink()
    app.open("/code_graph")
    app.field("Repository").fill(str(shop))
    app.field("Revision").fill("HEAD")
    app.button("Open").click()
    app.button("1 file not fully read").click()
    expect(app.page.locator(".gl-steps")).to_contain_text("broken.py syntax error")
    app.page.keyboard.press("Escape")

    results = app.page.get_by_role("region", name="Results")
    app.type("Name", "discount_four")
    results.get_by_role("button").first.click()
    expect(app.code).to_contain_text("def discount_for")
    app.click_vertex(SHARE)
    expect(app.code).to_contain_text("def share_of")
    app.page.reload()
    about = app.page.locator(".gl-about")
    expect(about).to_contain_text("discount_for")
    app.button("UsedBy").click()
    expect(about).not_to_contain_text("discount_for")
    expect(about).to_contain_text("money.py")
    app.button("Files").click()
    expect(about).not_to_contain_text("money.py")

    app.button("search_edge").click()
    app.type("Source", "share_of")
    app.choose("Relation", "UsedBy")
    expect(results.locator(".gl-row")).to_have_text(["share_of UsedBy discount_for"])
    results.get_by_role("button", name="discount_for").click()
    expect(app.code).to_contain_text("def discount_for")
    app.button("Back").click()
    expect(app.code).to_contain_text("def share_of")

    app.button("Another repository").click()
    app.field("Repository").fill(str(shop))
    app.field("Revision").fill("")
    app.button("Open").click()
    expect(app.code).to_contain_text("broken.py")
    (shop / "broken.py").rename(shop / "renamed.py")
    app.button("Index again").click()
    expect(app.code).to_contain_text("renamed.py")
