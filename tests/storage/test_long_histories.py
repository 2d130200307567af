"""Long explorations and long histories. benchmarks/speed/long_histories.py has the timings."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import UserError
from core.exploration import commands
from core.json_delta import apply_delta, make_delta
from service.exploring import history
from service.exports import Format, archive, export
from service.exports.archive import import_json
from tests.support import AWKWARD
from tests.support.long_history import fill_history

VALUES = st.recursive(
    st.sampled_from([None, 2, "a", "b"]),
    lambda it: st.lists(it, max_size=5) | st.dictionaries(st.sampled_from(["is", "new"]), it),
    max_leaves=8,
)


@settings(max_examples=60)
@given(VALUES, VALUES)
def test_a_difference_gives_the_new_value_back(old, new):
    for before in (old, [new, old, new]):
        for after in (new, [old, new, old, old]):
            assert apply_delta(before, make_delta(before, after)) == after


def test_how_a_difference_is_written():
    old, new = {"a": [1, 2, 3], "b": 1, "c": 1}, {"a": [1, 2, 9, 3], "b": 1, "c": 2}
    written = {"keys": {"a": {"pieces": [[0, 2], {"new": [9]}, [2, 3]]}, "c": {"is": 2}}}
    assert make_delta(old, new) == written


@pytest.mark.parametrize("pieces", [[[0, 3]], [[0, 2], [0, 2]], [[-1, 1]], [7], [{"new": 1}]])
def test_a_difference_that_does_not_fit(pieces):
    with pytest.raises(ValueError, match="does not fit"):
        apply_delta([1, 2], {"pieces": pieces})


@pytest.fixture
def long(searched):
    """Seven steps on two branches."""
    fork = searched.apply(commands.Expand()).apply(commands.Reword("S1", AWKWARD))
    fork.apply(commands.Prune("S1")).apply(commands.Note("</script>"))
    return fork.apply(commands.Expand()).apply(commands.GiveHint("round")).apply(commands.Expand())


def test_json_has_the_graph_queue_and_ranking_of_every_step(searched):
    here = searched
    for number in range(30):
        here = here.apply(commands.Reword("S1", f"Wording {number}"))
    steps = [it["step"] for it in json.loads(export(here, Format.JSON))["steps"]]
    texts = [it["change"]["cig"]["sub_issues"][0]["text"] for it in steps[1:]]
    assert texts == [f"Wording {number}" for number in range(30)]
    assert all(it["ranking"]["functions"] and "queue" in it["change"] for it in steps)


def test_a_compact_export_holds_what_each_step_changed_and_imports_whole(long, workspace):
    exported = export(long, Format.COMPACT)
    steps = [it["step"] for it in json.loads(exported)["steps"]]
    assert ["cig" in it["change"] for it in steps] == [True, *[False] * 5, True]
    assert steps[2]["difference"]["keys"].keys() == {"cig", "queue"}
    assert len(json.dumps(steps[2])) < len(json.dumps(steps[0])) / 5
    copy = import_json(workspace, exported.encode(), "x.json")
    stored = (workspace.explorations.archive(it.exploration.id) for it in (long, copy))
    assert next(stored).steps == next(stored).steps
    with pytest.raises(UserError, match=r"not a whole JSON export \(a difference does not fit"):
        import_json(workspace, exported.replace('"pieces":[[0,', '"pieces":[[0,99').encode(), "x")


def test_what_could_not_be_imported_is_not_exported(long, monkeypatch):
    size = len(export(long, Format.JSON).encode())
    monkeypatch.setattr(archive, "LARGEST_IMPORT", size - 1)
    with pytest.raises(UserError, match=r"could not be imported\. Choose the compact format"):
        export(long, Format.JSON)
    assert len(export(long, Format.COMPACT).encode()) < size


def test_a_replay_repeats_no_line_of_the_step_before(long):
    data = re.search(r'application/json">(.*?)</script>', export(long, Format.HTML))[1]
    steps = [
        [line for piece in step if isinstance(piece, dict) for line in piece["new"]]
        for step in json.loads(data)
    ]
    reworded = "".join(steps[2])
    assert "&lt;img src=//example.invalid/x&gt;" in reworded
    assert "gl-row" in "".join(steps[0])
    assert "gl-row" not in reworded


def test_history_is_read_a_page_at_a_time(workspace, home):
    fill_history(home, 45)
    pages = [history.page(workspace, "", number) for number in (1, 2, 3, 4)]
    assert [(it.number, len(it.overviews)) for it in pages] == [(1, 20), (2, 20), (3, 5), (3, 5)]
    ids = [it.exploration.id for page in pages[:3] for it in page.overviews]
    assert ids[1:] == [f"{number:08x}" for number in range(1, 45)]
    found = history.page(workspace, "/SHOP-3 (4", 9)
    assert (found.found, found.pages) == (0, 1)
    assert [it.exploration.id for it in history.page(workspace, "(44)", 2).overviews] == ids[-1:]
    assert history.recent_sources(workspace)[1:3] == ["/projects/shop-1", "/projects/shop-2"]
