"""What History, Compare and the Code graph page are given to show."""

from core.exploration import commands
from service.exploring import history
from service.exploring.branch_comparison import compare_actions, last_shared_step
from service.exploring.explorer import resume
from service.exports.archive import replay_of
from service.rendering.templates import render
from service.repositories.demos import bundled_demo
from service.repositories.graph_browser import calls_itself, search_names, users_through_bases
from tests.support import SHARE

SHAPES = """
    class Shape:
        def area(self): ...

    class Square(Shape):
        def area(self): ...

    class Tile(Square):
        def area(self): ...

    def paint(shape: Shape):
        return shape.area()

    def total_area(shapes):
        return shapes and total_area(shapes[1:])
"""


def test_history_finds_an_exploration_by_the_code_that_was_found(searched, workspace):
    assert history.matching(history.overviews(workspace), "started_kilos") == []
    searched.apply(commands.Confirm("started_kilos"))
    assert len(history.matching(history.overviews(workspace), "COUPON started_kilos")) == 1


def test_a_demo_is_copied_again_only_once_it_has_been_added_to(workspace):
    demo = bundled_demo("demo:courier")
    first = replay_of(workspace, demo)
    assert replay_of(workspace, demo) == first
    resume(workspace, first).apply(commands.Prune("S1"))
    assert replay_of(workspace, demo) != first


def test_two_branches_are_compared_by_what_the_person_did(searched):
    shared = searched.apply(commands.GiveHint("not postage"))
    left = shared.apply(commands.Confirm(SHARE)).apply(commands.Note("<b>Sure</b>"))
    right = shared.apply(commands.NotHere(SHARE))
    assert last_shared_step(left, right).number == shared.number
    found = compare_actions(left, right)
    assert [(it.marker.kind, it.is_shared) for it in found] == [("confirm", False), ("hint", True)]
    page = render("comparison", own=left.step, other=right.step, truth=(), scores=None, deeds=found)
    assert page.index("the opposite there") < page.index("&lt;b&gt;Sure") < page.index("Locations")


def test_recursion_callers_through_a_base_and_a_part_of_a_name(graph_of):
    rdfs = graph_of({"shapes.py": SHAPES})
    assert calls_itself(rdfs, rdfs["shapes.py::total_area"])
    assert not calls_itself(rdfs, rdfs["shapes.py::paint"])
    assert users_through_bases(rdfs, rdfs["shapes.py::Tile.area"]) == {
        "shapes.py::Shape.area": ["shapes.py::paint"]
    }
    assert [it.name for it in search_names(rdfs, "L_AR", "*")] == ["total_area"]
