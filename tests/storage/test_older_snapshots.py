"""An exploration from a release that read fewer kinds of file, on a repository that holds them."""

import shutil

import pytest

from core.exploration import commands
from core.exploration.steps import StepKind
from service.agents.outside_agent import OutsideAgent
from service.agents.repository import Repository
from service.exploring.stored_code import code_of
from service.exports.archive import import_json
from service.repositories.snapshots import SnapshotGoneError
from tests.rdfs.notebooks import notebook
from tests.support import ROOT, finished, write

# `graphlocator locate --steps 0` and `export` of release aef0435 wrote it, on FILES.
STORED = ROOT / "tests/examples/loans-aef0435.json"
RENEW = "web/loans.js::renewLoan"
FILES = {
    "web/loans.js": """
        const shelf = require('./shelf');
        const renewLoan = guard(async (request) => shelf.extendLoan(request.id));
        module.exports = { renewLoan };
    """,
    "web/shelf.js": "exports.extendLoan = function (id) { return id; };\n",
    "web/vendor.min.js": "a()",
    "web/package.json": '{"name": "web", "main": "loans.js"}',
    "web/tsconfig.json": '{"compilerOptions": {"baseUrl": "."}}',
    "web/parts/Due.vue": "<script>\nexport function due() {}\n</script>\n",
    "web/parts/Fine.svelte": "<script>\nfunction fine() {}\n</script>\n",
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["jobs"]',
    "broken/pyproject.toml": "[",
    "jobs/remind.py": "def remind(): ...\n",
    "jobs/.ipynb_checkpoints/remind-checkpoint.py": "def remind(): ...\n",
    "study/late.ipynb": notebook("def late_share(): ..."),
    "study/damaged.ipynb": "{",
    "native/due.rs": "",
}


def project(folder):
    (write(folder, FILES) / "linked").symlink_to("web")
    return folder


@pytest.fixture
def folder(tmp_path):
    return project(tmp_path / "loans")


@pytest.fixture
def stored(workspace, folder):
    content = STORED.read_text(encoding="utf-8").replace("/loans-folder", folder.as_posix())
    return import_json(workspace, content.encode(), "loans")


def test_it_opens_whole_and_goes_on(stored):
    old = stored.cig.vertices[RENEW]
    assert (old.type, code_of(stored, old)[0][0]) == ("global_var", 2)
    done = finished(stored).apply(commands.Confirm(RENEW))
    assert done.iterations > 0
    assert done.snapshot == stored.snapshot
    assert "web/shelf.js::extendLoan" in done.cig.mapped
    assert "study/late.ipynb::late_share" in done.rdfs()
    assert set(stored.cig.vertices) <= set(done.rdfs().ids)


def test_an_agent_hears_of_a_change_only_when_there_is_one(stored, workspace, folder):
    agent = OutsideAgent(repository := Repository(workspace, folder), "agent: a", str)

    def moves():
        agent.next_sub_issue(stored.exploration.id)
        here = repository.resume_for(agent.author, stored.exploration.id)
        return sum(marker.kind is StepKind.NEW_SNAPSHOT for marker in here.markers)

    assert moves() == moves() == 0
    write(folder, {"study/late.ipynb": notebook("def renamed(): ...")})
    assert moves() == 1


def test_a_change_to_what_was_read_is_still_noticed(stored, folder, home):
    write(folder, {"jobs/remind.py": "def other(): ..."})
    with pytest.raises(SnapshotGoneError, match="has changed since"):
        stored.apply(commands.Expand())
    current = stored.apply(commands.ChangeSource(str(folder)))
    shutil.rmtree(home / "cache")
    write(folder, {"study/late.ipynb": notebook("def renamed(): ...")})
    with pytest.raises(SnapshotGoneError, match="has changed since"):
        current.apply(commands.Expand())
