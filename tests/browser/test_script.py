"""A report's code as a script, on Start and on the exploration's page."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_classroom import PASSPHRASE, log_in
from tests.evidence.test_reproduction import PROJECT, SESSION
from tests.support import SHOP, write
from tests.support.app_server import Server

OFFER = "Make a script of it"


def test_the_script_is_read_edited_and_saved(app, tmp_path):
    project = write(tmp_path / "project", PROJECT)
    app.open()
    app.field("Repository").fill(str(project))
    app.field("Issue").fill(f"{SESSION}\n>>> Grid('</textarea><b>bold</b>', size)")
    app.field("Issue").blur()
    app.page.get_by_role("button", name=OFFER).click()
    expect(app.dialog).to_contain_text("stranger's code")
    expect(app.dialog).to_contain_text("Grid is ambiguous")
    text = app.field("Script").input_value()
    assert "from geo import Box, area" in text
    assert "</textarea><b>bold</b>" in text

    app.field("Script").fill(edited := f"size = 1\n{text}")
    assert app.download("reproduce.py", tmp_path / "a.py").read_text() == edited
    app.button("Save").click()
    expect(app.dialog).to_contain_text("Saved ")
    expect(app.dialog).to_contain_text("debug --issue reproduce.md -- python reproduce.py")
    app.field("Script").fill("other")
    app.button("Save").click()
    expect(app.notice).to_contain_text("exists already")
    assert (project / "reproduce.py").read_text() == edited

    app.dialog.get_by_role("button", name="Close").click()
    app.button("Start exploring").click()
    expect(app.offers).to_contain_text(OFFER)
    app.settle()
    app.offers.get_by_role("button", name=OFFER).click()
    expect(app.dialog).to_contain_text("Grid is ambiguous")


class TestInAClassroom:
    @pytest.fixture
    def server(self, browser, tmp_path):
        (file := tmp_path / "classroom.toml").write_text(f"repositories = ['{SHOP}']")
        with Server(tmp_path, "--classroom", str(file), GRAPHLOCATOR_PASSPHRASE=PASSPHRASE) as it:
            yield it

    def test_the_script_is_only_downloaded(self, app, tmp_path):
        app.open()
        log_in(app)
        app.field("Issue").fill("Wrong total\n>>> share_of(1)")
        app.field("Issue").blur()
        app.page.get_by_role("button", name=OFFER).click()
        assert "import share_of" in app.download("reproduce.py", tmp_path / "a.py").read_text()
        assert "Wrong total" in app.download("reproduce.md", tmp_path / "a.md").read_text()
        expect(app.button("Save")).to_have_count(0)
