import re

from typer.main import get_command

from graphlocator.commands import app
from tests.support import ROOT


def test_the_manual_names_every_command_and_flag_and_no_other_flag():
    manual = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    commands = get_command(app).commands
    assert [name for name in commands if not re.search(rf"\| `\[?{name}\b", manual)] == []
    flags = {name for it in commands.values() for option in it.params for name in option.opts}
    named = set(re.findall(r"--[a-z][a-z-]+", manual)) - {"--help", "--version"}
    assert {flag for flag in flags if flag.startswith("--")} == named
