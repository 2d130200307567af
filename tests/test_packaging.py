import json
import os
import subprocess
import sys
import zipfile

from core.rdfs.workers import WORTH_A_WORKER
from tests.support import ROOT, write


def test_the_wheel_installs_one_name_and_runs_inside_a_project_with_its_own_core(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    installed = {path.name for path in (tmp_path / "site").iterdir() if path.suffix != ".dist-info"}
    assert installed == {"graphlocator"}
    app = tmp_path / "site/graphlocator/_app"
    for needed in ("app.py", ".streamlit/config.toml", "pages/start.py", "assets/logo.svg"):
        assert (app / needed).is_file()

    large = "def crash(): ...\n" + "#" * WORTH_A_WORKER
    files = {"core/__init__.py": "raise SystemExit(9)", "a.py": large, "b.py": large + "#"}
    script = "import sys, graphlocator.__main__ as m; print(m.APP_ROOT, file=sys.stderr); m.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "locate", ".", "--issue", "-", "--json"],
        cwd=write(tmp_path / "project", files),
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        input="a.crash() fails",
        capture_output=True,
        text=True,
    )
    assert done.stderr.strip() == str(app)
    assert json.loads(done.stdout)["ranking"]["functions"][0] == "a.py::crash"
