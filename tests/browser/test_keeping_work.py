"""What the person did outlasts an edit of the code, an undo, a hint and a reload."""

from playwright.sync_api import expect

from core.exploration import commands
from service.exploring.explorer import start
from tests.runs.shop import FAILING, recording_of
from tests.support import ISSUE, SHOP


def begin(app, source=SHOP):
    app.open()
    app.submit(source, ISSUE)
    app.reads("Step 0")


def test_an_edited_file_is_noticed_and_one_click_goes_on_with_it(app, shop):
    begin(app, shop)
    notice = app.page.get_by_role("note", name="Edited files")
    expect(app.code).to_contain_text("invoice_total")
    expect(notice).to_have_count(0)
    file = shop / "bookshop/invoices.py"
    file.write_text(file.read_text().replace("    return ", "    return 0 + "))
    expect(notice).to_contain_text("bookshop/invoices.py was edited")
    notice.get_by_role("button", name="Go on with the new code").click()
    app.reads("went on with the current code")
    expect(app.code).to_contain_text("return 0 + ")
    expect(notice).to_have_count(0)


def test_undo_takes_back_a_confirmation_and_then_the_answer(app):
    begin(app)
    app.add_evidence()
    file = {"name": "run.glrun", "mimeType": "application/gzip", "buffer": recording_of(FAILING)}
    app.dialog.locator("input[type=file]").set_input_files(file)
    app.press("Add the run", "added the failing run")
    name = app.heading.locator("h2").inner_text()
    app.page.keyboard.press("w")
    app.reads("answered “wrong”")
    app.select(app.explorer().cig.evidence.answers[0].sub_issue)
    app.more("The fault is in this code")
    app.reads(f"confirmed that {name} must change")

    app.press("Undo", "undid step 3, in which you confirmed")
    cig = app.explorer().cig
    assert (cig.verdicts, len(cig.evidence.answers)) == ({}, 1)
    app.press("Undo", "undid step 2, in which you answered")
    expect(app.heading.locator("h2")).to_have_text(name)
    expect(app.button("Undo")).to_have_count(0)


def test_a_proposal_and_its_ticks_outlast_a_reload_a_hint_and_a_prune(app):
    begin(app)
    app.switch("Review")
    app.button("Step").click()
    proposals = app.page.get_by_role("region", name="Proposals")
    tick = proposals.get_by_role("checkbox").first
    tick.uncheck()
    expect(app.causes.locator('[data-tags~="pruned"]')).to_have_count(1)
    app.page.reload()
    expect(tick).not_to_be_checked()
    app.settle()
    app.hint("It is not postage")
    expect(tick).not_to_be_checked()

    app.explorer().apply(commands.Prune("S1"))
    expect(proposals).to_contain_text("S1 is no longer live")
    app.press("Restore", "restored S1")
    app.press("Accept the ticked", "You rejected")
    app.holds_evidence("It is not postage")


def test_compare_shows_the_same_branches_after_a_reload(app):
    begin(app)
    first = app.explorer()
    app.press("Prune", "pruned S1")
    app.press("Back", "Step 0")
    app.press("Confirm", "confirmed")
    app.menu("Branches")
    app.page.get_by_role("link", name="Compare with another").click()
    left, right = (app.page.locator(f".st-key-comparison-{side}") for side in ("left", "right"))
    expect(right).to_contain_text("pruned S1")
    app.settle()

    first.at(2).apply(commands.Reword("S1", "It is a cent too high."))
    start(app.workspace(), str(SHOP), "Postage is free").apply(commands.Search())
    app.page.reload()
    expect(left).to_contain_text("reworded S1. “It is a cent too high.”")
    expect(left).to_contain_text("✓ Confirmed")
    expect(right).to_contain_text("pruned S1")
    app.choose("Right", "Postage is free")
    expect(right).not_to_contain_text("pruned S1")
