import re

from playwright.sync_api import expect


def test_restructuring(app):
    app.watch("courier", 3)
    app.select("S3")
    expect(app.page.locator(".gl-about")).to_contain_text("A prune would also cut off S4 and S5")
    app.more("Reword")
    app.dialog.get_by_role("textbox").fill("The handover is a day early.")
    app.press("Save", "reworded S3")
    expect(app.node("S3")).to_contain_text("The handover is a day early.")

    app.more("Edges and ψ")
    app.choose("Another effect", "S5")
    app.button("Add the edge").click()
    expect(app.notice).to_contain_text("the cycle S5 → S4 → S3 → S5")
    app.choose("Another effect", "The issue")
    app.press("Add the edge", "made S3 a cause of the issue")
    app.more("Edges and ψ")
    expect(app.button("Remove")).to_have_count(2)
    app.button("Remove").last.click()
    app.reads("removed the edge from S3 to the issue")

    app.select("S4")
    app.click_vertex("courier/staffing.py::is_staffed")
    expect(app.heading.locator("h2")).to_have_text("S5")
    app.settle()
    app.more("Find code to add")
    app.type("Find code", "carrier_for")
    app.press("Add the sub-issue", "added S6, on carrier_for, as a cause of S5")
    expect(app.locations.locator("[data-location]", has_text="carrier_for")).to_contain_text("★")
    expect(app.list("Queue")).to_contain_text("carrier_for")
    app.more("Merge into")
    app.choose("says the same as", "S5")
    app.press("Merge", "merged S6 into S5")
    app.page.locator(".gl-about button", has_text="carrier_for").click()
    expect(app.code).to_contain_text("def carrier_for")
    app.more("Unmap this code")
    app.reads("took carrier_for off S5")
    app.select("S4")

    app.click_vertex("courier/depot.py::Depot")
    app.button("Add as a cause").click()
    app.page.get_by_role("tab", name="To an existing one").click()
    app.press("Map it", "mapped S4 to Depot too")
    app.menu("Note")
    app.type("A note on this step", "It holds the region")
    app.reads("It holds the region")


def test_unticking_neighbours(app):
    app.start()
    app.more("Choose its neighbours")
    app.page.locator('input[value$="::postage"]').uncheck()
    app.page.get_by_role("button", name="Expand with these").click()
    app.reads("without the 1 that you unticked")


def test_nothing_skips_the_review_and_a_double_click_accepts_once(app):
    app.start()
    app.switch("Review")
    app.page.keyboard.press("s")
    proposals = app.page.get_by_role("region", name="Proposals")
    expect(proposals).to_contain_text("causes S1")
    app.page.reload()
    first = proposals.locator("[data-sub-issue]").first.inner_text()
    expect(app.node(first)).to_have_attribute("data-tags", re.compile("pending"))
    app.page.keyboard.press("s")
    proposals.get_by_role("checkbox").first.uncheck()
    expect(app.node(first)).to_have_attribute("data-tags", re.compile("pruned"))
    app.settle()
    proposals.get_by_role("button", name="Accept the ticked").dblclick()
    app.reads(f"You rejected {first}")

    app.more("Search again")
    expect(proposals).to_contain_text("Proposed symptoms")
    assert app.explorer().number == 1
    proposals.get_by_role("button", name="Discard all").click()
    expect(app.locations).to_be_visible()


def test_a_hint_is_a_chip_that_moves_the_ranking_at_once(app):
    app.start()
    chips = app.page.get_by_role("group", name="Evidence", exact=True)
    reading, best = chips.locator("[data-turn]"), app.locations.locator("[data-location]").first
    app.hint("Look at started_kilos")
    app.evidence()
    expect(reading).to_have_text("↑ for started_kilos")
    expect(best).to_contain_text("started_kilos")

    reading.click()
    expect(reading).to_have_text("↓ against started_kilos")
    expect(best).not_to_contain_text("started_kilos")
    app.settle()

    chips.get_by_role("button", name="Edit the hint").click()
    expect(chips).to_have_count(0)
    app.dialog.get_by_role("textbox").fill("It is not invoice_total. Look at as_text.")
    app.press("Save", "changed the hint")
    app.evidence()
    expect(reading).to_have_text(["↓ against invoice_total", "↑ for as_text"])
    expect(best).to_contain_text("as_text")

    chips.get_by_role("button", name="Withdraw the hint").click()
    app.reads("withdrew the hint")
    expect(chips.get_by_role("button", name="Withdraw the hint")).to_have_count(0)
    expect(best).not_to_contain_text("as_text")


def test_a_double_click_on_prune_makes_one_step(app):
    app.start()
    app.settle()
    app.button("Prune").hover()
    # The second click comes once Restore has taken the button's place.
    for count in (1, 2):
        app.page.mouse.down(click_count=count)
        app.page.mouse.up(click_count=count)
        app.reads("In step 1 you pruned S1")
    app.hint("Look at postage")
    app.reads("In step 2 you gave a hint")
