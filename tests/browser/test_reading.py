"""Reading the graphs and the code, with the mouse or without."""

import re

from playwright.sync_api import expect

from core.cig.graph import Role
from core.exploration import commands
from service.exploring.explorer import start
from tests.support import ISSUE, SHOP, write

FOCUS_IS_IN = "it => it.contains(document.activeElement)"
LONG = "    return helper(" + " + ".join(["total"] * 40) + ")"
PROJECT = {
    "sums.py": 'def add_up(total):\n    """Adds up.\n\n    At length,\n    in prose.\n    """\n'
    + "    total += 1\n" * 70
    + f"{LONG}\n\n\ndef helper(total):\n    return total\n"
    + "".join(f"\n\ndef part_{number}(): ...\n" for number in range(30))
}
TRACEBACK = (
    'Traceback (most recent call last):\n  File "sums.py", line 77, in add_up\nTypeError: no'
)


def test_the_code_opens_at_the_evidence_and_its_names_are_links(app, tmp_path):
    project = write(tmp_path / "sums", PROJECT)
    searched = start(app.workspace(), str(project), TRACEBACK).apply(commands.Search())
    app.show(searched)
    app.select(searched.cig.mapped["sums.py::add_up"])
    pointed = app.code.locator(".gl-pointed")
    expect(pointed).to_have_attribute("line", "77")
    expect(pointed).to_be_in_viewport(ratio=0.9)
    assert app.code.evaluate("it => it.clientHeight >= 24 * 17 && it.scrollWidth <= it.clientWidth")
    expect(app.code.get_by_text("in prose.")).to_be_hidden()

    app.code.get_by_role("button", name="helper").click()
    expect(app.code).to_contain_text("def helper")
    app.settle()
    app.page.keyboard.press("b")
    expect(pointed).to_be_in_viewport()
    app.code.locator("summary").click()
    expect(app.code.get_by_text("in prose.")).to_be_visible()


def test_a_large_graph_folds_and_keeps_the_chain_in_view(app, tmp_path):
    project = write(tmp_path / "sums", PROJECT)
    explorer = start(app.workspace(), str(project), TRACEBACK).apply(commands.Search())
    ids = ["I"]
    for number in range(24):
        added = commands.Add(f"part_{number}", "", ids[number // 3], Role.EXPLAINS)
        explorer = explorer.apply(added)
        ids += explorer.step.change.added
    app.show(explorer)
    expect(app.causes).to_contain_text(re.compile(r"\d+ folded: show all"))
    for id_ in ("I", ids[2], ids[7], ids[24]):
        expect(app.node(id_)).to_be_in_viewport(ratio=0.99)
    expect(app.causes).not_to_contain_text("out of view")
    assert app.label_size(ids[24]) >= 11


def test_the_keys_move_through_both_graphs_and_leave_them(app):
    keys = app.page.keyboard
    app.watch("courier", 3)
    app.select("S3")
    app.causes.get_by_role("button", name="Maximise").focus()
    keys.press("Tab")
    expect(app.node("S3")).to_be_focused()
    keys.press("ArrowDown")
    expect(app.node("S4")).to_be_focused()
    keys.press("Enter")
    expect(app.code_graph).to_contain_text("Code around S4")
    app.settle()
    keys.press("Tab")
    assert not app.causes.evaluate(FOCUS_IS_IN)

    app.code_graph.get_by_role("button", name="Maximise").focus()
    keys.press("Tab")
    keys.press("ArrowUp")
    named = app.code_graph.locator("[aria-live]").text_content().split("\n")[0]
    keys.press("Enter")
    expect(app.heading).to_contain_text(re.split("::|/", named)[-1])
    expect(app.heading.locator("h2")).not_to_have_text("S4")
    keys.press("Tab")
    assert not app.code_graph.evaluate(FOCUS_IS_IN)
    app.button("Not here").press("Enter")
    app.reads("the fault is not there")


def test_one_press_of_the_browsers_back_leads_to_start(app):
    app.open()
    app.submit(SHOP, ISSUE)
    app.reads("Step 0")
    app.press("Step", "Step 1 expanded")
    app.page.go_back()
    expect(app.button("Start exploring")).to_be_visible()
    app.settle()
    assert app.page.url == f"{app.server.address}/"
