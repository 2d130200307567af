from typing import get_args

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.exploration import commands
from core.exploration.commands import Command


def test_the_union_holds_every_command():
    assert set(get_args(Command)) == set(commands.Search.__base__.__subclasses__())


@pytest.mark.parametrize("kind", get_args(Command))
@settings(max_examples=5)
@given(st.data())
def test_a_command_comes_back_from_json_with_its_author(kind, data):
    fields = {
        field.name: st.floats(0, 1) if field.type is float else st.from_type(field.type)
        for field in msgspec.structs.fields(kind)
    }
    command = kind(**data.draw(st.fixed_dictionaries(fields)))
    assert msgspec.json.decode(msgspec.json.encode(command), type=Command) == command


def test_a_command_is_the_persons_unless_it_says_otherwise():
    written = msgspec.to_builtins(commands.Prune("S1"))
    assert written == {"kind": "prune", "sub_issue": "S1", "author": "person"}
