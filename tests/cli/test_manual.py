import json
import re

import click
import msgspec
import pytest

from core.rdfs.export import GraphDocument
from graphlocator.cli.main import cli
from service.exploring.json_output import ExplorationDocument, PathDocument
from service.json_output import (
    CacheDocument,
    IndexDocument,
    ListDocument,
    ListedDocument,
    SizesDocument,
)
from tests.support import ROOT

MANUAL = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")


def test_the_manual_names_every_command_and_flag_and_no_other_flag():
    context = click.Context(cli)
    commands = {name: cli.get_command(context, name) for name in cli.list_commands(context)}
    assert [name for name in commands if not re.search(rf"\| `\[?{name}\b", MANUAL)] == []
    flags = {name for it in commands.values() for option in it.params for name in option.opts}
    named = set(re.findall(r"--[a-z][a-z-]+", MANUAL)) - {"--help", "--version"}
    assert {flag for flag in flags if flag.startswith("--")} == named


def test_the_manuals_examples_have_the_fields_of_the_documents_and_no_others():
    examples = re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL)
    for example, kind in zip(
        examples, [ExplorationDocument, PathDocument, GraphDocument], strict=True
    ):
        decoded = msgspec.json.decode(example, type=kind)
        assert json.loads(msgspec.json.encode(decoded)) == json.loads(example)


@pytest.mark.parametrize(
    ("command", "kinds"),
    [
        ("index", [IndexDocument]),
        ("list", [ListDocument, ListedDocument]),
        ("cache", [CacheDocument, SizesDocument]),
    ],
)
def test_the_manual_names_every_field_of_the_smaller_documents(command, kinds):
    (row,) = re.findall(rf"^\| `{command}` \|(.*)", MANUAL.partition("## Other JSON")[2], re.M)
    fields = {name for kind in kinds for name in kind.__struct_fields__}
    assert set(re.findall(r"`(\w+)`", row)) - {"null"} == fields
