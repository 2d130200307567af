"""The project's package is recorded where it is installed, also under tox and nox."""

import json
import os
import sys

import pytest

from graphlocator.trace.projects import projects_in
from graphlocator.trace.python.installed import own_files
from tests.support import write

TABLE = "HOURS = 12\ndef next_high(hour):\n    return (hour + HOURS) % 12\n"
PROJECT = {
    "pyproject.toml": '[project]\nname = "Tide.Tables"\nversion = "1"\n',
    "src/tides/__init__.py": "",
    "src/tides/table.py": TABLE,
}
CHECK = "from tides.table import next_high\nassert next_high(3) == 15\n"


def install(site, name="tide_tables", table=TABLE, **more):
    files = {"tides/__init__.py": "", "tides/table.py": table}
    record = "".join(f"{it},sha256=0,1\n" for it in files)
    info = {f"{name}-1.dist-info/{it}": text for it, text in {"RECORD": record, **more}.items()}
    return write(site, files | info)


def own_in(site, checkout):
    found = own_files(str(site), projects_in(checkout, checkout))
    return sorted(os.path.relpath(it, checkout) for it in found.values())


@pytest.mark.parametrize(
    ("files", "root"),
    [
        (PROJECT, "src/"),
        ({"setup.cfg": "[metadata]\nname = tide-tables\n", "tides/table.py": TABLE}, ""),
        ({"setup.py": "setup(\n  name='tide-tables')", "lib/tides/table.py": TABLE}, "lib/"),
        ({f"packages/sea/{it}": text for it, text in PROJECT.items()}, "packages/sea/src/"),
    ],
)
def test_an_installed_copy_is_known_in_each_layout(tmp_path, files, root):
    found = own_in(install(tmp_path / "site-packages"), write(tmp_path / "project", files))
    assert found == [f"{root}tides/__init__.py", f"{root}tides/table.py"]


def test_a_copy_is_known_without_a_written_name_or_without_metadata(tmp_path):
    computed = write(tmp_path / "a", {"setup.py": "setup(**about)", "tides/table.py": TABLE})
    origin = {"direct_url.json": json.dumps({"url": computed.as_uri()})}
    assert "tides/table.py" in own_in(install(tmp_path / "one", **origin), computed)
    assert own_in(install(tmp_path / "two"), computed) == []
    named = write(tmp_path / "b", PROJECT | {"pyproject.toml": '[project]\nname = "tides"'})
    bare = write(tmp_path / "three", {"tides/table.py": TABLE})
    assert own_in(bare, named) == ["src/tides/table.py"]


def test_a_stranger_or_a_vendored_package_is_not_the_project(tmp_path):
    checkout = write(tmp_path / "a", PROJECT)
    assert own_in(install(tmp_path / "one", name="oceans"), checkout) == []
    assert own_in(install(tmp_path / "two", table="def moon():\n    pass\n"), checkout) == []
    vendored = write(tmp_path / "b", {f"vendor/tides/{it}": text for it, text in PROJECT.items()})
    assert own_in(install(tmp_path / "three"), vendored) == []


def test_a_launcher_runs_an_outdated_copy(project_on, tmp_path):
    project = project_on("3.8")
    site = install(tmp_path / "user/lib/site-packages", table=TABLE.replace("% 12", "% 24"))
    write(site, {"checker.py": "from tides import table\nmain = lambda: table.next_high(3)\n"})
    launcher = "import sys\nfrom checker import main\nsys.exit(main())\n"
    write(tmp_path / "user", {"bin/checker": launcher})
    run = project.trace(PROJECT, str(tmp_path / "user/bin/checker"), PYTHONPATH=str(site))
    call = run.call("next_high")
    file = run.recording.files[run.recording.functions[call.function].file]
    assert file.path == str(project.folder / "src/tides/table.py")
    assert not any(it.text or "checker" in it.path for it in run.recording.files)
    assert "src/tides/table.py ran from an installed copy that differs" in run.done.stderr


def test_an_experiment_runs_its_own_version_and_not_the_installed_one(project_on, tmp_path):
    from graphlocator.debug import redirect
    from graphlocator.trace.launch import RecorderOptions, prepare

    project, site = project_on("3.8"), install(tmp_path / "site-packages")
    write(project.folder, PROJECT)
    copy = write(tmp_path / "copy", PROJECT | {"src/tides/table.py": "HOURS = 6\n"})
    with open(redirect.__file__) as source:
        files = {"sitecustomize.py": source.read(), "folders": f"{project.folder}\0{copy}"}
    boot = write(tmp_path / "boot", files)
    variables = prepare(RecorderOptions(), copy, str(boot), {"PYTHONPATH": f"{boot}:{site}"})
    code = "from tides.table import HOURS; print(HOURS)"
    assert project.start([project.python, "-c", code], **variables).stdout == "6\n"


RUNNERS = {
    "tox": {
        "tox.ini": """
            [tox]
            no_package = true
            [testenv]
            pass_env = HOME
            set_env = PYTHONPATH = {tox_root}/site-packages
            commands = python check.py
            """
    },
    "nox": {
        "noxfile.py": """
            import nox, sys
            @nox.session(python=False)
            def check(session):
                session.run(sys.executable, "check.py", env={"PYTHONPATH": "site-packages"})
            """
    },
}


@pytest.mark.skipif(sys.platform == "win32", reason="The launchers are programs there.")
@pytest.mark.parametrize("tool", RUNNERS)
def test_a_task_runners_commands_are_recorded_and_nothing_of_its_own(project_on, tool):
    project = project_on("3.14")
    project.needs(f"import importlib.util as it; assert it.find_spec('{tool}')")
    install(project.folder / "site-packages")
    # tox through its launcher, and nox as a module.
    start = [project.python.replace("bin/python", "bin/tox")] if tool == "tox" else ["-m", tool]
    # In CI tox would list the packages with pip, which this environment lacks.
    start += ["--no-list-dependencies"] if tool == "tox" else []
    files = PROJECT | RUNNERS[tool] | {"check.py": CHECK}
    run = project.trace(files, *start, VIRTUALENV_NO_SEED="1")
    assert run.path(run.call("next_high")) == ["<module>", "next_high"]
    paths = {os.path.relpath(it.path, project.folder) for it in run.recording.files}
    assert paths - {"src/tides/__init__.py"} == {"check.py", "src/tides/table.py"}
    assert "--include" not in run.done.stderr
    assert run.recording.limits == []
