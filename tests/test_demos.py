import shutil
import subprocess
import sys

import pytest

from core.evaluation.truth import true_locations
from service.exploring.explorer import start
from service.exports.archive import import_json
from service.repositories.demos import RECORDED, bundled_demo, demos
from tests.support import finished

# What each issue reports, as a script that fails until the fix is made.
REPORTS = {
    "courier": """
from datetime import datetime
from courier.messages import confirmation_for
from courier.orders import Address, Order
order = Order(1, Address("A", "LS1 4AP"), datetime(2026, 3, 6, 17, 30))
assert "Tuesday 10 March" in confirmation_for(order)
""",
    "rota": """
from rota.board import who_is_on
from rota.clashes import overlap
from rota.payroll import weekly_pay
from rota.planning import Rota
rota = Rota()
assert overlap(rota.book("a", 0, "22:00", "06:00"), Rota().book("a", 0, "23:00", "23:30"))
assert (weekly_pay(rota, "a", 1), who_is_on(rota, 0, "23:00")) == (8, ["a"])
""",
    "linkpage": """
from pathlib import Path
from tempfile import mkdtemp
from linkpage.site import PageCache, Wiki, save_edit, serve_page
wiki, cache = Wiki(Path(mkdtemp(dir="."))), PageCache()
for edit in range(12):
    save_edit(wiki, cache, "Opening Hours", f"Until {edit}")
    assert f"Until {edit}" in serve_page(wiki, cache, "Opening Hours")
""",
}


@pytest.mark.parametrize("name", REPORTS)
def test_the_fault_is_real_and_so_is_the_fix(name, tmp_path):
    demo = bundled_demo(f"demo:{name}")
    copy = shutil.copytree(demo.folder, tmp_path / name)

    def report():
        script = [sys.executable, "-B", "-c", REPORTS[name]]
        return subprocess.run(script, cwd=copy, capture_output=True, text=True).stderr

    assert "AssertionError" in report()
    subprocess.run(["git", "apply", "-"], cwd=copy, input=demo.fix.encode(), check=True)
    assert report() == ""


@pytest.mark.parametrize(
    "demo", [it for it in demos() if it.recording.exists()], ids=lambda it: it.name
)
def test_a_recording_is_of_todays_demo_and_finds_its_fix(demo, workspace):
    recorded = import_json(workspace, demo.recording.read_bytes(), demo.name)
    assert recorded.exploration.issue == demo.issue.strip()
    assert recorded.step.change.author == RECORDED
    truth = true_locations(demo.fix, workspace.repositories.reopen(recorded.snapshot))
    assert set(truth.functions) <= {at.id for at in recorded.step.ranking.functions if at.in_answer}


@pytest.mark.parametrize("demo", [it for it in demos() if it.is_bundled], ids=lambda it: it.name)
def test_run_live_the_trail_reaches_the_fix(demo, workspace):
    done = finished(start(workspace, demo.source, demo.issue))
    true = set(true_locations(demo.fix, workspace.repositories.reopen(done.snapshot)).functions)
    assert true <= done.cig.mapped.keys()
    if demo.name == "parking":  # as its card says
        assert true <= set(done.step.ranking.answer["functions"])
