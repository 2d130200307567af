import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.app import RUN_HAS_ENDED
from tests.support import ISSUE, write

SELECTED = re.compile("gl-selected")


@pytest.mark.slow
def test_step_select_prune_restart_and_find_everything_as_it_was(app, shop):
    app.start(shop)
    app.press("Step", "Step 1 expanded")

    app.select("S1")
    expect(app.code_graph).to_contain_text("Code around S1")
    expect(app.code).to_contain_text("def invoice_total")
    expect(app.code.locator(".gl-code-line").first).to_have_attribute("line", "9")
    expect(app.locations.locator("[aria-current]")).to_contain_text("invoice_total")

    app.click_vertex("bookshop/shipping.py::postage")
    expect(app.code).to_contain_text("def postage")
    app.click_vertex("bookshop/pricing.py::goods_price")
    expect(app.code).to_contain_text("def goods_price")
    chosen = app.page.locator(".gl-detail-heading h2").inner_text()
    expect(app.node(chosen)).to_have_class(SELECTED)

    app.settle()
    app.press("Prune", f"you pruned {chosen}")
    expect(app.node(chosen)).to_have_attribute("data-tags", "pruned")
    expect(app.locations).not_to_contain_text("goods_price")
    before = [view.text_content() for view in (app.summary, app.locations)]

    address = app.page.url
    app.page.goto("about:blank")
    app.server.stop()
    app.server.start()
    app.page.goto(address)
    expect(app.node(chosen)).to_have_attribute("data-tags", "pruned")
    assert [view.text_content() for view in (app.summary, app.locations)] == before

    app.visit("History")
    app.page.locator("[data-exploration]").first.click()
    app.reads(f"you pruned {chosen}")
    app.press("Restore", f"you restored {chosen}")
    expect(app.locations).to_contain_text("goods_price")


def test_each_correction_is_a_step_and_going_back_branches(app):
    app.watch("rota", 0)
    app.press("Not here", "the fault is not there")
    app.select("S2")
    app.press("Confirm", "must change")
    expect(app.locations).to_contain_text("confirmed")
    app.more("Edges and ψ")
    app.page.get_by_label("ψ to the issue").fill("5")
    app.button("Set ψ").click()
    expect(app.notice).to_contain_text("ψ cannot be 5")
    app.page.get_by_label("ψ to the issue").fill("0.05")
    app.press("Set ψ", "to 0.05")
    expect(app.heading).to_contain_text("Ψ 0.05")
    app.more("Expand now")
    app.reads("out of turn")
    app.hint("look at `covers`")

    app.press("Back", "Step 11")
    app.press("Back", "step 10")
    app.press("Forward", "Step 11")
    app.button("Step").dblclick()
    app.reads("Started Branch 3, from step 11 Step 13 expanded")
    app.menu("Branches")
    expect(app.page.locator(".gl-steps button")).to_have_count(14)
    app.page.locator('.gl-steps [data-step="12"]').click()
    app.reads("gave a hint")


def test_a_run_survives_a_reload(app):
    app.start()
    app.button("Run").click()
    app.page.wait_for_url("**job=*")
    app.page.reload()
    app.reads(RUN_HAS_ENDED)
    expect(app.button("Stop")).to_have_count(0)


def test_indexing_shows_progress_and_survives_a_reload(app, tmp_path):
    body = "".join(f"def f{n}(x):\n    return f{n + 1}(x.a, x.b)\n" for n in range(1500))
    large = write(tmp_path / "large", {f"m{n}.py": f"{body}# {n}" for n in range(40)})
    app.open()
    app.submit(large, "m7.f12() fails")
    expect(app.page.locator(".gl-progress progress")).to_be_visible()
    app.page.reload()
    expect(app.code).to_contain_text("def f12", timeout=60_000)


def test_bad_input_names_the_cause_and_loses_nothing(app, shop, tmp_path):
    app.open()
    for source, issue, message in [
        (tmp_path / "absent", ISSUE, "There is no folder at"),
        (write(tmp_path / "prose", {"a.txt": ""}), ISSUE, "holds no supported code"),
        (shop, " ", "The issue is empty"),
    ]:
        app.submit(source, issue)
        expect(app.notice).to_contain_text(message)
        expect(app.field("Repository")).to_have_value(str(source))
        expect(app.field("Issue")).to_have_value(issue)
        app.settle()
    app.open("/explore?id=nothing")
    expect(app.notice).to_contain_text("no exploration with the id 'nothing'")


@pytest.mark.slow
def test_when_the_code_is_gone_step_offers_to_go_on_elsewhere(app, shop):
    app.start(shop)
    moved = write(shop.rename(shop.with_name("moved")), {"extra.py": ""})
    shutil.rmtree(app.server.home / "cache")
    app.button("Step").click()
    expect(app.notice).to_contain_text("cannot be opened")
    app.field("Where the repository is now").fill(f"{moved}-mistyped")
    app.button("Go on with the code there").click()
    expect(app.notice).to_contain_text("There is no folder")
    app.field("Where the repository is now").fill(str(moved))
    app.press("Go on with the code there", "went on with the current code")
    app.press("Step", "expanded S1")


def test_both_graphs_and_the_code_fit_the_screen_with_legible_labels(app):
    app.page.emulate_media(color_scheme="dark", reduced_motion="reduce")
    app.watch("courier", 3)
    for view in (app.button("Run"), app.code, app.causes, app.code_graph, app.locations):
        expect(view).to_be_in_viewport(ratio=1)
    assert app.label_size("S1") >= 11
    app.causes.get_by_role("button", name="Maximise").click()
    assert app.causes.bounding_box()["width"] > 1400
