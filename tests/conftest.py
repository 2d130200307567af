import json

import pytest
from hypothesis import HealthCheck, settings

from core.exploration import commands
from graphlocator.cli.main import run
from service.exploring.explorer import start
from service.workspace import Workspace
from tests.support import ISSUE, SHOP, write

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Starts the slow tests first, so that no worker is left running one at the end."""
    items.sort(key=lambda item: item.get_closest_marker("slow") is None)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHLOCATOR_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def workspace(home):
    return Workspace()


@pytest.fixture
def graph_of(tmp_path, workspace):
    def build(files):
        return workspace.repositories.open(str(write(tmp_path / "project", files)))[1]

    return build


@pytest.fixture
def shop(tmp_path):
    """A copy of the example project, which a test may change."""
    files = {str(path.relative_to(SHOP)): path.read_bytes() for path in SHOP.rglob("*.py")}
    return write(tmp_path / "shop", files)


@pytest.fixture
def searched(workspace, shop):
    return start(workspace, str(shop), ISSUE).apply(commands.Search())


@pytest.fixture
def call(capsysbinary):
    """Runs the command line in this process. Gives its status, output and errors."""

    def call(*arguments):
        with pytest.raises(SystemExit) as exit_:
            run(list(map(str, arguments)))
        out, err = capsysbinary.readouterr()
        return exit_.value.code or 0, out.decode(), err.decode()

    return call


@pytest.fixture
def document(call):
    def document(*arguments):
        code, out, err = call(*arguments, "--json")
        assert code == 0, err
        return json.loads(out)

    return document
