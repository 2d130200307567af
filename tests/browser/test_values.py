"""The values of a recorded call, which open as a tree."""

import pytest
from playwright.sync_api import expect

from core.exploration import commands
from service.exploring.explorer import start
from tests.runs.shop import run_of
from tests.support import AWKWARD, ROOT, write

DEPOT = """
RATES = {"kg": 2}


class Box:
    def __init__(self, note):
        self.meta = {"size": {"w": 2, "h": 3}}
        self.note = note
        self.history = [f"moved to bay {n}" for n in range(40)]


def make_packer(margin):
    def pack(box, weights):
        box.meta["size"]["w"] = 9 * margin * RATES["kg"]
        assert box.note
        return [{"weight": it} for it in weights]

    return pack


def repack(box):
    box.meta["size"]["w"] = 9
    box.note += "\\nrepacked"


def manifest(length):
    return "x" * length


def relabel(labels):
    for key in labels:
        labels[key] = f"{key} " * 30
"""
NOTE = f"Fragile  goods \n\tthis side up\r\n{AWKWARD}\n" + "and a long line " * 12
PACK = f"from depot import *\nassert not make_packer(1)(Box({NOTE!r}), list(range(120)))"
RELABEL = "from depot import *\nassert relabel({f'key{n}': 'old ' * 30 for n in range(30)})"


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    return write(tmp_path_factory.mktemp("depot"), {"depot.py": DEPOT})


def ask_about(app, depot, script, name):
    run = run_of(script, project=depot)
    explorer = start(app.workspace(), str(depot), f"`{name}` is wrong", evidence=[run])
    app.show(explorer.apply(commands.Search()))
    app.code_graph.get_by_role("button", name="Calls").click()
    select_call(app, f"{name}(")


def select_call(app, text):
    calls = app.page.get_by_role("region", name="Calls")
    call = calls.locator("[data-call]").filter(has_text=text).last
    call.click()
    expect(call).to_have_attribute("aria-current", "true")
    app.settle()


def item(app, path, tree="Outputs"):
    """The innermost, since a part that shows at rest is also among all the parts."""
    return app.question.get_by_label(tree).locator(f'[data-path="{path}"]').last


def row(app, path, tree="Outputs"):
    return item(app, path, tree).locator(".gl-value-row").first


def press(app, *keys):
    for key in keys:
        app.page.keyboard.press(key)


def test_a_click_that_crosses_a_request_for_values_is_not_lost(app, depot):
    ask_about(app, depot, PACK, ".pack")
    more = item(app, "returned").get_by_text("all 120 items")
    calls = app.page.get_by_role("region", name="Calls").locator("[data-call]")
    call = calls.filter(has_text="make_packer(").last
    both = [more.element_handle(), call.element_handle()]
    app.page.evaluate("both => both.forEach(it => it.click())", both)
    expect(call).to_have_attribute("aria-current", "true")
    app.settle()


def test_a_long_list_opens_in_pages_and_stays_open_through_a_redraw(app, depot):
    ask_about(app, depot, PACK, ".pack")
    app.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    item(app, "returned").get_by_text("all 120 items").click()
    expect(row(app, "returned[49]")).to_be_visible()
    expect(item(app, "returned[50]")).to_have_count(0)
    item(app, "returned").get_by_text("[50] … [99]").click()
    row(app, "returned[77]").click()
    row(app, "returned[77]['weight']").click()
    app.question.get_by_role("button", name="Copy path").click()
    expect(app.question).to_contain_text("Copied")
    assert app.page.evaluate("navigator.clipboard.readText()") == "returned[77]['weight']"

    select_call(app, "make_packer(")
    select_call(app, ".pack(")
    expect(row(app, "returned[77]['weight']")).to_be_in_viewport()
    row(app, "returned").click()
    expect(row(app, "returned[0]")).to_be_hidden()


def test_the_keys_open_a_value_and_leave_the_pages_shortcuts_alone(app, depot):
    ask_about(app, depot, PACK, ".pack")
    address = app.page.url
    app.button("Not sure").focus()
    press(app, "Tab", "End", "ArrowLeft", "ArrowRight")
    expect(item(app, "box.meta", "Inputs")).to_be_focused()
    height = "box.meta['size']['h']"
    press(app, "Enter")
    expect(row(app, "box.meta['size']", "Inputs")).to_be_visible()
    press(app, "ArrowDown", "ArrowRight")
    expect(row(app, height, "Inputs")).to_be_visible()
    press(app, "ArrowRight", "ArrowDown")
    expect(app.question.locator(".gl-value-path")).to_contain_text(height)

    app.page.get_by_role("button", name="Commits").dispatch_event("click")  # moves no focus
    expect(app.code).to_have_count(0)
    expect(item(app, height, "Inputs")).to_be_focused()
    press(app, "ArrowLeft", "ArrowLeft")
    expect(item(app, "box.meta['size']", "Inputs")).to_be_focused()
    expect(item(app, height, "Inputs")).to_be_hidden()
    assert app.page.url == address
    app.page.keyboard.press("w")
    app.reads("answered “wrong”")


def test_a_changed_text_opens_whole_before_and_after_and_stays_text(app, depot):
    ask_about(app, depot, f"from depot import *\nassert repack(Box({NOTE!r}))", "repack")
    expect(app.question).to_contain_text("box.meta['size']['w'] 2 → 9")
    listed = app.page.get_by_role("region", name="Calls").locator("[aria-current]")
    expect(listed).to_contain_text("repack(box) changed box.")
    expect(listed).not_to_contain_text("…")
    app.question.get_by_text("the whole text").click()
    after = item(app, "box.note")
    before = after.locator("xpath=preceding-sibling::*")
    lines = NOTE.replace("\r", "\\r").split("\n")
    expect(before).to_contain_text("before the call")
    assert before.locator("p").all_text_contents() == lines
    assert after.locator("p").all_text_contents() == [*lines, "repacked"]
    assert after.locator(".gl-added").all_text_contents() == ["repacked"]
    assert before.locator("p").first.locator(".gl-space").all_text_contents() == ["  ", " "]


@pytest.mark.parametrize(("width", "height"), [(1440, 900), (1280, 720)])
def test_many_changes_need_no_scroll_and_leave_the_code_in_view(app, depot, width, height):
    app.page.set_viewport_size({"width": width, "height": height})
    ask_about(app, depot, RELABEL, "relabel")
    for part in (app.question.get_by_label("Outputs"), app.button("Wrong"), app.code):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_inputs_are_folded_to_what_the_code_names_and_open_as_they_came_in(app, depot):
    ask_about(app, depot, PACK, ".pack")
    expect(row(app, "margin", "Inputs")).to_contain_text("closure variable")
    expect(row(app, "RATES", "Inputs")).to_contain_text("global")
    for path in ("box.meta", "box.meta['size']"):
        row(app, path, "Inputs").click()
    expect(row(app, "box.meta['size']['w']", "Inputs")).to_have_text("['w'] 2")
    expect(item(app, "box.history", "Inputs")).to_be_hidden()
    app.question.get_by_text("that it does not name").click()
    expect(row(app, "box.history", "Inputs")).to_contain_text("moved to bay 0")


def test_opening_inputs_leaves_the_outputs_in_view(app, depot):
    ask_about(app, depot, PACK, ".pack")
    row(app, "weights", "Inputs").click()
    row(app, "weights[49]", "Inputs").click()
    for part in (app.question.get_by_label("Outputs"), row(app, "returned")):
        expect(part).to_be_in_viewport(ratio=0.99)
    expect(row(app, "returned")).to_have_css("word-break", "normal")


def test_a_part_that_was_not_kept_gives_the_command_that_keeps_it(app, depot):
    ask_about(app, depot, "from depot import *\nassert not manifest(5_000_000)", "manifest")
    app.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    app.question.get_by_text("the whole text").click()
    expect(app.question).to_contain_text("Not kept:")
    app.question.get_by_role("button", name="Copy", exact=True).click()
    expect(app.question).to_contain_text("Copied")
    command = app.page.evaluate("navigator.clipboard.readText()")
    assert command.startswith("graphlocator trace --deep manifest ")
    assert command.endswith("repro.py")


def test_a_recording_of_the_earlier_release_says_that_it_does_not_open(app):
    run = commands.AddRun("run.glrun", (ROOT / "tests/formats/2/run.glrun").read_bytes())
    explorer = start(app.workspace(), "demo:courier", "The date is too early", evidence=[run])
    app.show(explorer.apply(commands.Search()))
    expect(app.question.get_by_label("Outputs")).to_contain_text("returned")
    expect(app.question).to_contain_text("cannot be opened further")
    expect(app.question.locator("[aria-expanded]")).to_have_count(0)
