from playwright.sync_api import expect

from tests.diff.test_changed_definitions import CART, REPORT, TAX
from tests.sources.support import commit


def test_a_changed_constant_heads_the_locations_and_shows_its_diff(app, tmp_path):
    good = commit(project := tmp_path / "project", {"cart.py": CART, "tax.py": TAX})
    faulty = commit(project, {"tax.py": TAX.replace("20", "2")})
    app.open()
    app.field("Last good version").fill(good[:8])
    app.submit(project, REPORT)
    app.holds_evidence("1 definition changed")
    first = app.locations.locator("[data-location]").first
    expect(first).to_have_attribute("data-location", "tax.py::RATE")
    app.settle()
    first.click()
    app.button(f"Since {good[:8]}").click()
    expect(app.page.locator(".gl-removed")).to_have_text("-RATE = 20")
    expect(app.page.get_by_role("group", name="Commits")).to_contain_text(faulty[:8])
