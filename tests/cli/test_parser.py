"""Which command a command line means, and what is imported to run it."""

import subprocess
import sys

import pytest

from graphlocator.cli.commands import COMMANDS
from tests.support import ROOT


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_name_means_the_command_even_beside_such_a_folder(
    call, tmp_path, monkeypatch, name
):
    (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path)
    status, _, said = call(name, "--port")
    assert status == 2
    assert said.endswith(f"See graphlocator {name} --help.\n")


def test_help_lists_every_command(call):
    status, out, _ = call("--help")
    listed = out.partition("Commands:\n")[2].partition("\n\n")[0].splitlines()
    assert (status, [line.split()[0] for line in listed]) == (0, list(COMMANDS))


def test_a_typo_gets_a_suggestion(call):
    assert call("locat") == (2, "", "There is no command locat. Did you mean locate?\n")


def test_a_budget_must_be_a_number(call):
    status, _, said = call("locate", ".", "--issue", "-", "--budget", "nan")
    assert status == 2
    assert "--budget" in said


def test_trace_passes_on_its_commands_words_and_status_without_loading_the_app(tmp_path):
    script = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
from graphlocator.__main__ import main
try:
    main()
finally:
    print(sorted({{"pydantic", "rich", "service"}} & sys.modules.keys()))
"""
    (tmp_path / "a.py").write_text("import sys\nprint(ascii(sys.argv[1:]))\nsys.exit(7)\n")
    words = ["--help", "--", "", "\udcff"]
    trace = ["trace", "--output", "run.glrun", "--", sys.executable, "a.py", *words]
    ended = subprocess.run(
        [sys.executable, "-c", script, *trace], cwd=tmp_path, capture_output=True, text=True
    )
    assert (ended.returncode, ended.stdout) == (7, f"{words!a}\n[]\n"), ended.stderr
