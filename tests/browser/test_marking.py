"""The marks in the code's margin, and wording each cause."""

import re

from playwright.sync_api import expect

from core.evidence.answers import Judgement
from core.exploration import commands
from service.exploring.explorer import start
from tests.runs.shop import run_of
from tests.support import ISSUE, SHARE, SHOP, TOTAL


def test_lines_are_marked_by_click_and_by_key_and_the_note_quotes_them(app):
    app.start()
    boxes, marked = app.code.get_by_role("checkbox"), app.code.get_by_role("checkbox", checked=True)
    first = int(boxes.first.get_attribute("data-mark"))
    boxes.first.click()
    app.page.keyboard.press("ArrowDown")
    app.page.keyboard.press("Space")
    expect(marked).to_have_count(2)
    app.press("Confirm these lines", "and marked 2 lines")
    expect(marked).to_have_count(2)
    expect(app.button("Confirm these lines")).to_have_count(0)

    boxes.first.click()
    app.button("Write the note").click()
    marks = re.compile(rf"The fault is marked at line {first + 1}(\.|, last changed in)")
    expect(app.dialog.locator("pre")).to_contain_text(marks)


def test_marks_on_confirmed_code_reach_the_exports_with_no_further_step(app, tmp_path):
    app.start()
    app.press("Confirm", "must change")
    boxes = app.code.get_by_role("checkbox")
    first = int(boxes.first.get_attribute("data-mark"))
    boxes.first.click()
    app.share()
    app.reads("marked 1 line")
    note = app.download("The root-cause note", tmp_path / "note.md").read_text()
    assert f"The fault is marked at line {first}" in note
    app.button("Read and copy the note").click()
    expect(app.dialog.locator("pre")).to_contain_text(f"The fault is marked at line {first}")
    app.page.keyboard.press("Escape")
    expect(app.dialog).to_have_count(0)
    app.settle()

    boxes.nth(1).press("Space")
    app.button("Share").press("Enter")
    app.reads("marked 2 lines")
    replay = app.download("HTML that replays", tmp_path / "replay.html").read_text()
    assert replay.count(' gl-marked"') == 2
    assert len(app.explorer().markers) == 4


def test_marks_are_saved_when_a_link_leads_to_other_code(app):
    explorer = start(app.workspace(), str(SHOP), ISSUE).apply(commands.Search())
    app.show(explorer.apply(commands.Confirm(TOTAL)))
    app.code.get_by_role("checkbox").first.click()
    app.code.get_by_role("button", name="postage").click()
    app.reads("marked 1 line")
    expect(app.code).to_contain_text("def postage")
    assert list(app.explorer().cig.marked_lines) == [TOTAL]
    assert len(app.explorer().markers) == 3


def test_each_cause_has_its_own_words_though_two_share_a_sub_issue(app):
    explorer = start(app.workspace(), str(SHOP), ISSUE).apply(commands.Search())
    explorer = explorer.apply(commands.Confirm(TOTAL)).apply(commands.Confirm(SHARE))
    explorer = explorer.apply(commands.Map(explorer.cig.mapped[SHARE], "postage"))
    explorer.apply(commands.Confirm("postage"))
    app.open_from_history(explorer)
    app.button("Write the note").click()
    words = {"postage": "It is flat.", "share_of": "It rounds down.", "invoice_total": "It adds."}
    for name, text in words.items():
        app.type(f"What is wrong in `{name}`, in your words", text)
        expect(app.dialog.locator("pre")).to_contain_text(text)
        app.settle()
    lines = app.dialog.locator("pre").inner_text().splitlines()
    for name in ("postage", "share_of"):
        (own,) = (line for line in lines if line.startswith(f"**`{name}`**"))
        assert [it for it in words if words[it] in own] == [name]
    assert "1. It adds." in lines


def test_a_calls_lines_are_not_drawn_on_newer_code(app, shop):
    explorer = start(app.workspace(), str(shop), ISSUE, evidence=[run_of()])
    run = explorer.debug_session.tree.run
    call = next(at for at, it in enumerate(run.calls) if run.product_vertices[it.function] == SHARE)
    explorer = explorer.apply(commands.Search()).apply(
        commands.AnswerQuestion(Judgement.WRONG, call)
    )
    money = shop / "bookshop/money.py"
    money.write_text("import math\n" + money.read_text())
    explorer.apply(commands.ChangeSource(str(shop)))
    app.open_from_history(explorer)
    app.select(explorer.cig.mapped[SHARE])
    expect(app.page.get_by_text("not as it ran")).to_be_visible()
    expect(app.code).to_contain_text("def share_of")
    expect(app.code.locator(".gl-ran")).to_have_count(0)
