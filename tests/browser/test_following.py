"""One exploration, changed from several tabs and processes."""

import re

from playwright.sync_api import expect

from core.exploration import commands
from core.exploration.branches import branches
from core.reasoners.spending import Limits
from tests.browser.app import RUN_HAS_ENDED
from tests.mcp_server.conftest import serving
from tests.models.replies import GOODS, sub_issue
from tests.support import SHARE, TOTAL


def test_a_page_at_the_head_follows_and_one_behind_says_so(app):
    app.start()
    app.reads("Step 0")
    other = app.other_tab()
    other.press("Step", "Step 1 expanded S1")
    app.reads("Step 1 expanded S1")

    app.press("Back", "Step 0")
    app.explorer().apply(commands.Confirm("share_of"))
    other.reads("In step 2 you")
    expect(app.button("2 newer steps")).to_be_visible()
    app.reads("Step 0")

    app.press("Prune", "Started Branch 2, from step 0 In step 3 you pruned S1")
    other.press("1 newer step", "In step 3 you pruned S1")


def test_a_run_of_another_process_is_shown_and_followed(app):
    app.start()
    app.reads("Step 0")
    run = app.explorer().run(Limits(iterations=3))
    next(run)
    app.reads("Step 1 expanded")
    expect(app.page.locator(".gl-progress")).to_contain_text("Running in a terminal")
    expect(app.button("Step")).to_be_disabled()
    list(run)
    app.reads(f"Step {app.explorer().number} expanded")
    expect(app.page.locator(".gl-progress")).to_have_count(0)
    expect(app.button("Step")).to_be_enabled()


def test_what_was_added_while_on_another_page_is_not_done_again(app):
    app.start()
    app.reads("Step 0")
    explorer = app.explorer()
    app.visit("History")
    expect(app.field("Search")).to_be_visible()
    explorer.apply(commands.Expand())
    app.visit("Explore")
    app.reads("Step 1 expanded")

    app.button("Run").click()
    expect(app.summary).not_to_contain_text("Step 1 expanded")
    app.visit("History")
    expect(app.field("Search")).to_be_visible()
    app.visit("Explore")
    app.reads(RUN_HAS_ENDED)
    assert [branch.name for branch in branches(explorer.markers)] == ["Main"]


def test_an_agents_proposals_land_on_the_page_and_review_holds_them(app, tmp_path):
    with serving(tmp_path.resolve(), app.server.home) as served:
        agent = served.start()
        app.page.goto(re.search(r"http://\S+\w", agent.opening)[0])
        app.reads("No symptom has been proposed yet")
        expect(app.node("I")).to_be_visible()
        expect(app.notice).to_have_count(0)
        expect(app.code).to_contain_text("def invoice_total")
        app.locations.locator(f'[data-location="{SHARE}"]').click()
        expect(app.code).to_contain_text("def share_of")
        app.switch("Review")
        app.reads("Proposals will wait for you here")

        agent("propose", sub_issues=[sub_issue(TOTAL, "I", "explains")])
        expect(app.node("S1")).to_contain_text("pending")
        assert not agent.newest.cig.sub_issues
        app.press("Accept the ticked", "searched for the symptoms")
        expect(app.node("S1")).to_contain_text("invoice_total")
        expect(app.button("Run")).to_be_disabled()

        causes = [sub_issue(GOODS, "S1"), sub_issue(SHARE, "S1", id="N2")]
        agent("propose", explains="S1", sub_issues=causes)
        expect(app.node("S3")).to_contain_text("pending")
        assert list(agent.newest.cig.by_id) == ["S1"]
        app.page.get_by_role("region", name="Proposals").get_by_role("checkbox").first.uncheck()
        app.press("Accept the ticked", "expanded S1")
        told = agent("next_sub_issue")
        assert SHARE in told
        assert agent.newest.cig.live == {"I", "S1", "S3"}
