"""Finding calls by a name, a value, a function or a line."""

import pytest

from core.debugging.search import MatchKind, calls_at_line, calls_of, find_calls
from core.errors import UserError
from core.recording.call_text import call_name
from core.recording.path_view import open_path
from service.exploring.explorer import start
from service.exports.archive import import_json
from service.workspace import Workspace
from tests.runs.shop import run_of
from tests.support import ROOT, write

SOURCE = """
def widen(box):
    box["size"]["w"] = 9

def turn(box):
    widen(box)

def same(it):
    return it

def label(box):
    return "a long text " * 20 + "Fragile\\n" + "and more " * 20

def area(box):
    w = same(box["size"]["w"])
    h = same(box["size"]["h"])
    return same(w * h)

def ship(box):
    turn(box)
    label(box)
    return [area(box), 0.27, 127]
"""
SCRIPT = 'from boxes import ship\nassert not ship({"size": {"w": 2, "h": 3}})\n'


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    project = write(tmp_path_factory.mktemp("boxes"), {"boxes.py": SOURCE})
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    evidence = [run_of(SCRIPT, project=project)]
    return start(workspace, str(project), "ship is wrong", evidence=evidence).debug_session.tree


def found(tree, text):
    return [(call_name(tree.run, it.call), it.kind, it.path) for it in find_calls(tree, text)]


def test_a_value_first_appears_in_the_call_that_set_it_and_not_in_its_callers(tree):
    assert found(tree, "9")[:4] == [
        ("ship", MatchKind.HANDED_ON, "box['size']['w']"),
        ("turn", MatchKind.HANDED_ON, "box['size']['w']"),
        ("widen", MatchKind.MADE, "box['size']['w']"),
        ("label", MatchKind.GIVEN, "box['size']['w']"),
    ]


def test_a_result_that_went_through_a_callee_first_appears_in_the_caller(tree):
    assert found(tree, "27") == [
        ("ship", MatchKind.HANDED_ON, "returned[0]"),
        ("area", MatchKind.MADE, "returned"),
        ("same", MatchKind.HANDED_ON, "returned"),
    ]


def test_a_name_is_found_and_case_counts_only_with_a_capital(tree):
    assert found(tree, "wide") == [("widen", MatchKind.NAME, "")]
    assert found(tree, "Wide") == []
    assert found(tree, "fragile") == [("label", MatchKind.MADE, "returned")]


def test_a_long_text_is_shown_where_it_matches_and_is_found_as_it_is_written(tree):
    (match,) = find_calls(tree, "Fragile")
    assert "Fragile\\n" in match.preview
    assert len(match.preview) < 100
    assert found(tree, "Fragile\\n") == found(tree, "Fragile")
    assert found(tree, "[27, 0.27") == [("ship", MatchKind.MADE, "returned")]


@pytest.mark.parametrize("text", ["9", "size", "'h'", "a", "2", "{"])
def test_the_path_of_every_match_opens(tree, text):
    matches = [it for it in find_calls(tree, text) if it.path]
    assert matches
    assert all(open_path(tree.run, it.call, it.path) for it in matches)


def test_an_object_that_held_it_before_is_only_handed_on(workspace, tmp_path):
    source = """
        class Box:
            def __init__(self):
                self.contents = "tea"

        def fetch(boxes):
            return next(boxes)
    """
    script = "from a import *\nfetch(it for it in [Box()])\nassert False"
    project = write(tmp_path / "a", {"a.py": source})
    explorer = start(workspace, str(project), "fetch", evidence=[run_of(script, project=project)])
    assert found(explorer.debug_session.tree, "tea") == [
        ("Box.__init__", MatchKind.MADE, "self.contents"),
        ("fetch", MatchKind.HANDED_ON, "returned.contents"),
    ]


def test_an_empty_text_is_refused(tree):
    with pytest.raises(UserError, match="Give a name"):
        find_calls(tree, "")


def test_the_calls_of_a_function_and_of_a_line(tree):
    same = calls_of(tree, "boxes.py::same")
    assert [tree.run.calls[at].returned for at in same] == ["9", "3", "27"]
    assert calls_at_line(tree, "boxes.py::area", 15) == [same[1]]
    (turn,) = calls_of(tree, "boxes.py::turn")
    assert calls_at_line(tree, "boxes.py::area", 15, within=turn) == []


def test_a_run_that_has_only_texts_is_searched_too(workspace):
    old = import_json(workspace, (ROOT / "tests/formats/2/export.json").read_bytes(), "old.json")
    assert "order" in {it.path for it in find_calls(old.debug_session.tree, "number=1")}
