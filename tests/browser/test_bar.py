"""The bar above the graphs, and the line beneath it."""

from playwright.sync_api import expect

from core.exploration.branches import branches
from service.exports import Format

LONG_HINT = "Look at postage, " + "and at what it is given, " * 8 + "please"


def test_the_bar_is_calm_and_works_from_the_keyboard(app):
    app.start()
    keys = app.page.keyboard
    controls = app.page.locator(".st-key-controls button:visible:not([data-step])")
    names = ["Back", "Forward", "Step", "Run", "Evidence", "Share", "Menu"]
    expect(controls).to_contain_text(names)
    expect(controls).to_have_count(len(names))
    expect(app.page.locator(".st-key-top")).not_to_contain_text("$")

    app.button("Menu").press("Enter")
    expect(app.page.get_by_role("menu")).to_be_focused()
    for key in ("ArrowDown",) * 4 + ("Enter",):
        keys.press(key)
    review = app.page.get_by_role("button", name="Turn Review off")
    expect(review).to_be_visible()
    app.settle()
    review.press("Enter")
    expect(review).to_have_count(0)

    app.settle()
    app.button("Evidence").press("Enter")
    expect(app.field("Where to look, or where not to")).to_be_visible()
    keys.press("Tab")
    keys.insert_text(LONG_HINT)
    keys.press("Enter")
    app.reads("gave a hint")
    line = app.summary.locator("p").first
    is_whole = "it => it.scrollWidth <= it.clientWidth"
    assert not line.evaluate(is_whole)
    line.focus()
    assert line.evaluate(is_whole)
    expect(app.code_graph).to_be_in_viewport(ratio=1)
    assert len({it.file_name("a") for it in Format}) == len(Format)


def test_quick_presses_of_the_right_arrow_start_no_branch(app):
    app.start()
    for pause in range(0, 300, 20):
        app.page.keyboard.press("ArrowRight")
        app.page.wait_for_timeout(pause)
    app.settle()
    markers = app.explorer().markers
    assert len(markers) > 1
    assert len(branches(markers)) == 1
