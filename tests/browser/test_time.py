from playwright.sync_api import expect


def test_play_scrub_name_a_branch_and_compare(app):
    app.watch("courier", 3)
    app.menu("Play")
    app.reads("Step 5")
    app.page.get_by_label("Go to step 5").hover()
    app.page.mouse.down()
    app.page.get_by_label("Go to step 3").hover()
    app.page.mouse.up()
    app.reads("Step 3")

    app.select("S3")
    app.press("Prune", "pruned S3, which cut off S4 and S5")
    app.menu("Branches")
    app.type("This branch's name", "Not the depot")
    expect(app.page.locator(".gl-steps")).to_contain_text("Not the depot, from step 3")
    app.page.get_by_role("link", name="Compare with another").click()
    left, right = (app.page.locator(f".st-key-comparison-{side}") for side in ("left", "right"))
    expect(left).to_contain_text("◆ live there")
    expect(right.locator(".gl-row", has_text="is_staffed").first).to_contain_text("◆ only here")


def test_history_searches_renames_and_deletes(app):
    app.start(issue="Zebra stripes in invoice_total")
    app.visit("History")
    app.type("Search", "zebra")
    rows = app.page.locator("[data-exploration]")
    expect(rows).to_have_count(1)
    app.page.get_by_role("button", name="Rename").click()
    app.type("Name", "Okapi")
    expect(rows).to_contain_text("Okapi")
    app.page.get_by_role("button", name="Delete").click()
    app.button("Keep it").click()
    expect(app.dialog).to_have_count(0)
    app.page.get_by_role("button", name="Delete").click()
    app.button("Delete for good").click()
    expect(rows).to_have_count(0)
