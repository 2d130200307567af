import json
import os
import subprocess
import sys
import zipfile

import pytest

from core.rdfs.parse_workers import CHARACTERS_PER_WORKER
from tests.support import ROOT, write


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    return tmp_path / "site"


def test_the_wheel_installs_one_name_and_runs_inside_a_project_with_its_own_core(site, tmp_path):
    installed = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert installed == {"graphlocator"}
    app = site / "graphlocator/_app"
    for needed in ("app.py", ".streamlit/config.toml", "pages/start.py", "assets/logo.svg"):
        assert (app / needed).is_file()

    large = "def crash(): ...\n" + "#" * CHARACTERS_PER_WORKER
    files = {"core/__init__.py": "raise SystemExit(9)", "a.py": large, "b.py": large + "#"}
    script = "import sys, graphlocator.__main__ as m; print(m.APP_ROOT, file=sys.stderr); m.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "locate", ".", "--issue", "-", "--json"],
        cwd=write(tmp_path / "project", files),
        env=os.environ | {"PYTHONPATH": str(site)},
        input="a.crash() fails",
        capture_output=True,
        text=True,
    )
    assert done.stderr.strip() == str(app)
    assert json.loads(done.stdout)["ranking"]["functions"][0] == "a.py::crash"


def test_the_installed_mcp_server_greets_before_it_loads_the_app(site, tmp_path):
    project = write(tmp_path / "project", {"core/__init__.py": "def crash(): ..."})
    line = [sys.executable, "-P", "-X", "importtime", "-m", "graphlocator", "mcp", project]
    env, log = os.environ | {"PYTHONPATH": str(site)}, tmp_path / "imports"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        log.open("w") as errors,
        subprocess.Popen(line, cwd=tmp_path, env=env, stderr=errors, text=True, **pipes) as server,
    ):

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            result = json.loads(server.stdout.readline())["result"]
            imported = (it.rpartition("|")[2].strip() for it in log.read_text().splitlines())
            return result, {name.partition(".")[0] for name in imported}

        client = {"name": "test", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
        prompt, loaded = ask("prompts/get", name="locate")
        assert "start_exploration" in prompt["messages"][0]["content"]["text"]
        assert loaded & {"mcp", "service", "numpy", "rich", "sqlalchemy"} == {"mcp"}
        started, loaded = ask(
            "tools/call", name="start_exploration", arguments={"issue": "crash()"}
        )
        assert "core/__init__.py::crash" in started["content"][0]["text"]
        assert loaded & {"service", "streamlit", "litellm"} == {"service"}
    assert server.returncode == 0
