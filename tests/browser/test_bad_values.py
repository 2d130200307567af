"""From the failure to the fault: bad parts, their history, callees, and moving through the run."""

import pytest
from playwright.sync_api import expect

from core.exploration import commands
from service.exploring.explorer import start
from tests.runs.shop import run_of
from tests.support import write

DEPOT = """
class Box:
    def __init__(self):
        self.size = {"w": 2, "h": 3}
        self.note = "a\\tb"


def turn(box):
    box.size["w"] = 9
    box.note += " turned\\nand turned"
    del box.size["h"]


def area(box):
    return box.size["w"] * box.size.get("h", 3)


def describe(box):
    return {"area": area(box), "note": box.note}


def cents(price):
    return int(price * 100)


def total(prices):
    paid = 0
    for price in prices:
        paid += cents(price)
    return paid
"""
TURNED = """from depot import *
box = Box()
turn(box)
assert describe(box) == {"area": 6, "note": "a\\tb turned\\nand turned"}
"""
PAID = "from depot import *\nassert total([n / 2 for n in range(79)] + [0.29]) == 154079\n"


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    return write(tmp_path_factory.mktemp("depot"), {"depot.py": DEPOT})


def begin(app, depot, script, issue):
    """It ends with an iteration, as `locate --run` does."""
    explorer = start(app.workspace(), str(depot), issue, evidence=[run_of(script, project=depot)])
    app.open_from_history(explorer.apply(commands.Search()).apply(commands.Expand()))


def row(app, path, tree):
    rows = app.question.get_by_label(tree).locator(f'[data-path="{path}"] > .gl-value-row')
    return rows.filter(visible=True).last


def shows(app, name):
    expect(app.heading.locator("h2, b").last).to_have_text(name)
    app.settle()


def drag_over(app, holder, text):
    """Selects the last place at which the element has that text."""
    box = """(holder, text) => {
      const texts = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
      const range = document.createRange();
      for (let node; (node = texts.nextNode()); ) {
        const at = node.data.lastIndexOf(text);
        if (at >= 0) range.setStart(node, at), range.setEnd(node, at + text.length);
      }
      return range.getBoundingClientRect().toJSON();
    }"""
    box, mouse = holder.evaluate(box, text), app.page.mouse
    mouse.move(box["left"] + 1, box["top"] + 6)
    mouse.down()
    mouse.move(box["right"] - 1, box["top"] + 6, steps=2)
    mouse.up()


def test_a_bad_part_leads_from_the_failure_to_the_call_that_set_it(app, depot):
    begin(app, depot, TURNED, "`describe` gives a wrong `area`")
    failure = app.page.get_by_role("region", name="Failure")
    expect(failure).to_contain_text("['area'] 27 expected 6")
    expect(app.question).to_contain_text("the value on which the assertion failed")
    for part in (failure, app.question.get_by_label("Outputs"), app.code, app.code_graph):
        expect(part).to_be_in_viewport(ratio=0.99)
    failure.get_by_role("button", name="['area'] is bad").click()
    app.reads("“left['area'] is bad”")
    shows(app, "area")
    expect(failure).to_have_count(0)

    for path in ("box", "box.size", "box.size['w']"):
        row(app, path, "Inputs").click()
    history = app.question.get_by_role("list", name="History").get_by_role("button")
    expect(history.last).to_contain_text("turn set")
    history.last.click()
    shows(app, "turn")
    app.page.keyboard.press("b")
    shows(app, "area")
    app.page.keyboard.press("x")
    app.reads("“box.size['w'] is bad”")
    shows(app, "turn")
    expect(app.question).to_contain_text("so area returned 27")

    app.press("Wrong", "“wrong” of turn")
    expect(app.button("Confirm it")).to_have_count(0)
    app.press("All good", "its inputs were good")
    expect(app.button("Confirm it")).to_be_visible()
    app.show_failure()
    expect(failure).to_be_visible()
    expect(row(app, "left", "Outputs")).to_contain_text("27")


def test_an_old_value_a_piece_and_a_missing_key_can_be_bad_and_taken_back(app, depot):
    def mark(button, path):
        app.press(button, f"“{path} is bad”")
        app.press("Undo", "undid")

    def go_to_line(line):
        app.show_failure()
        app.code.locator(f'[data-calls-at="{line}"]').click()

    begin(app, depot, TURNED, "`describe` gives a wrong `area`")
    go_to_line(3)
    row(app, "box.size['w']", "Outputs").click()
    mark("It was bad before", "box.size['w']@before")

    go_to_line(3)
    note = "a\tb turned\nand turned"
    last = note.rindex("turned")
    drag_over(app, row(app, "box.note", "Outputs"), "turned")
    mark("This piece is bad", f"box.note[{last}:{len(note)}]")

    go_to_line(4)
    for path in ("returned", "returned['note']"):
        row(app, path, "Outputs").click()
    drag_over(app, app.question.locator(".gl-value-text:visible"), "turned")
    mark("This piece is bad", f"returned['note'][{last}:{len(note)}]")

    shows(app, "area")
    for path in ("box", "box.size"):
        row(app, path, "Inputs").click()
    app.type("A key that it lacks", "h")
    app.reads("“box.size['h'] is bad”")
    shows(app, "turn")
    app.list("Answers").get_by_label("Withdraw the answer").click()
    app.reads("withdrew")
    assert app.explorer().cig.evidence.answers == ()


def test_one_of_many_callees_is_picked_and_each_answer_is_explained(app, depot):
    begin(app, depot, PAID, "`total` is a cent short")
    app.page.keyboard.press("f")
    shows(app, "the script")
    app.code.locator("[data-calls-at]").click()
    shows(app, "total")
    app.press("Wrong", "“wrong” of total")
    app.switch("Explain")
    callees = app.page.get_by_role("region", name="Callees")
    app.press("All 80 are right", "its callees are right")
    expect(app.question).to_contain_text("That clears 80 calls")
    asked = app.page.locator('.gl-causes [data-tags~="inputs"]')
    expect(asked).to_have_count(0)
    app.button("Next question").click()
    expect(asked.first).to_be_visible()
    app.press("Not sure", "not sure of its inputs")
    expect(app.question).to_contain_text("does not count as found")
    expect(app.button("Confirm").or_(app.button("Confirm it"))).to_have_count(0)
    app.press("Undo", "undid step 5")
    app.press("Undo", "undid step 4")

    callees.get_by_role("searchbox").fill("0.29")
    app.page.keyboard.press("Enter")
    expect(callees.locator(".gl-call")).to_have_count(1)
    callees.get_by_text("This one").click()
    app.reads("“wrong” of cents")
    expect(app.question).to_contain_text("a cause of what went wrong in total")
    app.more("Trust this function")
    expect(app.question).to_contain_text("the code of cents is no suspect")


def test_a_value_and_a_function_lead_to_their_calls_and_a_mark_judges_none(app, depot):
    begin(app, depot, PAID, "`total` is a cent short")
    app.locations.locator('[data-location="depot.py::cents"]').click()
    app.button("80 calls").click()
    calls = app.page.get_by_role("region", name="Calls")
    expect(calls).to_contain_text("80 calls of cents")
    calls.get_by_role("searchbox").fill("28")
    app.page.keyboard.press("Enter")
    calls.get_by_role("button", name="returned = 28").click()
    expect(app.question.get_by_label("Inputs")).to_contain_text("0.29")

    app.code.get_by_role("checkbox").last.click()
    app.press("The fault is in this code", "confirmed that cents must change")
    cig = app.explorer().cig
    assert (cig.evidence.answers, len(cig.marked_lines["depot.py::cents"])) == ((), 1)


def test_a_found_fault_that_leaves_symptoms_unexplained_offers_to_go_on(app):
    app.open()
    app.page.locator(".st-key-ask-rota button:visible").click()
    app.press("Wrong", "“wrong” of weekly_pay")
    callees = app.page.get_by_role("region", name="Callees").locator(".gl-call")
    for name in ("hours_worked", "Shift.hours"):
        app.page.evaluate("document.firstClick &&= null")
        callees.filter(has_text=name).get_by_text("This one").click()
        app.reads(f"“wrong” of {name}")
    app.press("All good", "The fault is in Shift.hours")
    expect(app.page.get_by_text("does not seem to explain")).to_contain_text("who_is_on")
    app.press("Go on", "“go on”")
    expect(app.question).to_contain_text("Is that right")
