import gzip
import random
import re

import msgspec
import pytest
from msgspec.structs import replace

from core.errors import UserError
from core.recording.format import (
    FORMAT,
    VERSION,
    Call,
    RecordedFile,
    RecordedFunction,
    Recording,
    is_recording,
    read_recording,
)
from core.recording.match_functions import match_recording
from graphlocator.trace.compact import CallNode, drop_excess

FILES, FUNCTIONS, CALLS = [RecordedFile("a.py")], [RecordedFunction(0, "f", 1)], [Call(0)]
GOOD = Recording(FORMAT, VERSION, [], 1, "3", "/", True, FILES, FUNCTIONS, CALLS, [], {}, {}, [])


def packed(**changes):
    return gzip.compress(msgspec.json.encode(replace(GOOD, **changes)), mtime=0)


def test_a_recording_is_read_packed_or_not():
    for content in (packed(), gzip.decompress(packed())):
        assert is_recording(content)
        assert read_recording(content, "run") == GOOD
    assert is_recording(packed()[:-20])
    assert not any(map(is_recording, [b"", b"{}", b"\x1f\x8bxx", gzip.compress(b"TN:")]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a recording"),
        (b"[" * 100_000, "not a recording"),
        (packed(format="other"), "not a recording"),
        (packed()[:-20], "cut off"),
        (gzip.decompress(packed())[:-20], "cut off"),
        (packed()[:-8] + bytes(8), "cannot be unpacked"),
        (packed(version=VERSION + 1, calls=3), "newer"),
        (packed(calls=3), "damaged"),
        (packed(calls=[Call(1)]), "names a function"),
        (packed(calls=[Call(0, left_out=[-1])]), "names a function"),
        (packed(calls=[Call(0, parent=0)]), "parent"),
        (packed(calls=[Call(0, test=0)]), "names a test"),
        (packed(lines={1: [1]}), "name a file"),
        (packed(files=[]), "names a file"),
        (gzip.compress(bytes(2_000_000), mtime=0), "too large"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_bad_file_gets_a_clear_error(content, message, monkeypatch):
    monkeypatch.setattr("core.recording.format.MAX_BYTES", 1_000_000)
    with pytest.raises(UserError, match=f"^run.glrun .*{message}"):
        read_recording(content, "run.glrun")


def test_any_damage_gets_a_clear_error_or_does_no_harm(project, workspace):
    project.trace({"main.py": "import shop\nshop.f([1])", "shop.py": "def f(x):\n    x.pop(3)"})
    _, rdfs = workspace.repositories.open(str(project.folder))
    content = (project.folder.parent / "run.glrun").read_bytes()
    text, chance = gzip.decompress(content), random.Random(0)
    pieces = [b"", b"-1", b"0", b"7", b"9" * 18, b"9" * 30, b"null", b"[]", b"{}", b'""', b"\xff"]
    words = [it.span() for it in re.finditer(rb'\d+|"[^"]*"|\[[\d,]*\]|.', text)]

    def damaged():
        for end in range(0, len(content), 7):
            yield content[:end]
            yield content[:end] + chance.randbytes(1) + content[end + 1 :]
        for start, end in chance.choices(words, k=3000):
            yield text[:start] + chance.choice([*pieces, b"[" * 5000]) + text[end:]

    errors = []
    for it in damaged():
        try:
            match_recording(read_recording(it, "run.glrun"), rdfs)
        except UserError as error:
            errors.append(str(error))
    assert len(errors) > 2000
    assert all(it.startswith(("run.glrun ", "The recording")) for it in errors)


def test_dropping_the_excess_keeps_the_failing_stack_and_names_the_rest():
    root = CallNode(Call(0, raised="E"), None, set())
    failing = CallNode(Call(1, raised="E"), root, set())
    other = CallNode(Call(2), root, set())
    beneath = CallNode(Call(3), other, {4})
    assert drop_excess([root, failing, other, beneath], 2) == [root, failing]
    assert root.left_out == {2, 3, 4}
