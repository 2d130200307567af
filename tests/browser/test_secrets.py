"""The app masks a report's secrets, and says so. The secret is made up."""

from playwright.sync_api import expect

from tests.support import ISSUE, SHOP


def test_a_pasted_secret_is_masked_and_the_person_is_told(app):
    app.open()
    app.submit(SHOP, f"No entry to pg://ann:k3y9x7q2@db\n\n{ISSUE}")
    expect(app.page.get_by_role("heading", level=1)).to_have_text(
        "No entry to pg://ann:<masked>@db"
    )
    expect(app.page.get_by_text("The report is kept with 1 secret masked.")).to_be_visible()
    assert "k3y9x7q2" not in app.page.content()
