import re

from playwright.sync_api import expect

from tests.support import ROOT


def test_explaining_and_presenting_by_the_keys(app):
    app.page.set_viewport_size({"width": 1280, "height": 720})
    app.watch("courier", 0)
    expect(app.page.locator(".gl-recorded")).to_have_text("recorded, model-written")
    app.switch("Explain")
    app.switch("Present")
    expect(app.page.get_by_role("region", name="Report")).to_contain_text("Tuesday")
    explanation = app.page.get_by_role("region", name="Explanation")
    for words, has_merged in [
        ("Ψ(S1) = 1 − (1 − 0.95) = 0.95 ◂ chosen", False),
        ("1. packagecourier", False),
        ("The model said", False),
        ("S1 is now expanded", True),
    ]:
        if words == "The model said":
            app.page.keyboard.press("p")  # what it would prune is not drawn yet
            app.page.wait_for_timeout(500)
        app.settle()
        app.page.keyboard.press("ArrowRight")
        expect(explanation).to_contain_text(words)
        expect(app.node("S3")).to_have_count(int(has_merged))
    for view in (app.causes, app.code_graph, explanation):
        expect(view).to_be_in_viewport(ratio=1)

    for key, says in [("p", "you pruned S3"), ("z", "Step 1"), ("s", "Step 7"), ("z", "Step 1")]:
        app.page.keyboard.press(key)
        app.reads(says)
    app.page.keyboard.press("ArrowRight")
    app.reads("Step 2")
    app.page.reload()
    expect(explanation).to_contain_text("◂ chosen")


def test_the_real_fix_is_marked_and_each_step_is_scored(app):
    app.watch("courier", 3)
    app.menu("Real fix")
    app.field("Or the patch's text").fill("Round it up.")
    app.button("Attach the fix").click()
    expect(app.notice).to_contain_text("diff")
    app.dialog.locator("input[type=file]").set_input_files(ROOT / "assets/demos/courier.patch")
    expect(app.dialog).to_contain_text("courier.patch")
    app.settle()
    app.button("Attach the fix").click()
    expect(app.notice).to_contain_text("more than one way")
    app.field("Or the patch's text").fill("")
    app.button("Attach the fix").click()
    expect(app.node("S5")).to_have_class(re.compile("gl-in-fix"))
    expect(app.locations.locator("button", has_text="⚑ fix")).to_contain_text("is_staffed")
    labels = app.code_graph.evaluate("it => it.graph.data.nodes.map(node => node.label)")
    assert {label for label in labels if "⚑" in label} == {"⚑ staffing.py", "⚑ is_staffed"}
    app.switch("Present")
    expect(app.list("Fix").locator(".gl-added").last).to_be_visible()
    app.menu("Real fix")
    expect(app.dialog).to_contain_text("At step 3Recall 1.00")
