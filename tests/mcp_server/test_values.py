"""An outside agent sees a call's rows, and opens any of them a page at a time."""

import re

import pytest

from tests.runs.shop import recording_of
from tests.support import write

LINES = [f"line {n}: " + "word " * 12 for n in range(50)]
SOURCE = f"""
def stamp(page):
    page["stamps"].append("paid")
    return "\\n".join(page["lines"])


def post():
    return stamp({{"stamps": [], "lines": {LINES!r}}})
"""


@pytest.fixture(scope="module")
def posting(served):
    """The agent, and the number of the call of `stamp`."""
    write(served.root, {"post.py": SOURCE})
    script = "from post import post\nassert not post()"
    (served.root / "post.glrun").write_bytes(recording_of(script, project=served.root))
    agent = served.start(runs=["post.glrun"])
    yield agent, int(re.search(r"^(\d+) ", agent("read_calls", vertex="stamp"), re.M)[1])
    (served.root / "post.py").unlink()


def test_a_call_shows_its_outputs_first_and_the_paths_that_open(posting):
    agent, call = posting
    shown = agent("read_calls", call=call)
    assert shown.index("Outputs:") < shown.index("missing → 'paid'") < shown.index("Inputs:")
    paths = re.findall(r"\[path: (.*)\]$", shown, re.M)
    assert "returned" in paths
    for path in paths:
        assert path in agent("read_calls", call=call, path=path)


def test_a_path_opens_a_text_with_its_lines_and_a_part_with_its_change(posting):
    agent, call = posting
    assert "\n".join(LINES) in agent("read_calls", call=call, path="returned")
    assert LINES[0] not in agent("read_calls", call=call, path="returned", skip=100)
    shown = agent("read_calls", call=call, path="page['stamps']")
    assert "before the call" in shown
    assert "page['stamps'][0] missing → 'paid'" in shown


def test_a_wrong_path_says_what_to_correct(posting):
    agent, call = posting
    assert "['stamps'] and ['lines']" in agent.refusal("read_calls", call=call, path="page.lines")
    assert "call's number" in agent.refusal("read_calls", path="page")
    assert "not 999" in agent.refusal("read_calls", call=999, path="page")
