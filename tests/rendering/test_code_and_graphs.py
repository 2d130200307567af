"""How code, values and graphs are laid out for the screen."""

import re
from itertools import combinations, pairwise

import networkx as nx
import pytest

from core.rdfs.model import Vertex, VertexType
from service.exploring.nearby_code import names_in_code
from service.exploring.stored_code import neighbours_of
from service.rendering.cig_layout import APP_PANE, Shape, lay_out_graph, shape_for
from service.rendering.highlighting import MAX_LISTING_LINES, highlight
from service.rendering.templates import render
from service.rendering.value_tree import align_matrix
from tests.support import TOTAL
from ui.code_graph import Band, lay_out


def listing_of(path, code, pointed=()):
    lines = list(enumerate(code.split("\n"), 1))
    vertex = Vertex(f"{path}::f", VertexType.FUNCTION, path, ((1, len(lines)),), "", None)
    return highlight(vertex, lines, pointed)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", 'def f():\n    """Gist.\n\n    More.\n    """\n    return 1'),
        ("A.java", "@Deprecated\n/**\n * Gist.\n *\n */\nint f() { return 1; }"),
    ],
)
def test_a_docstring_folds_but_for_its_evidence(path, code):
    listing = listing_of(path, code, [6])
    (folded,) = (block for block in listing.blocks if block.is_folded)
    assert ([line.number for line in folded.lines], folded.gist) == ([2, 3, 4, 5], "Gist.")
    listing = listing_of(path, code, [4, 6])
    assert listing.pointed == [4, 6]
    assert not any(block.is_folded for block in listing.blocks)


def test_evidence_far_down_a_long_vertex_is_shown():
    listing = listing_of("a.py", "x = 1\n" * 2000, [1500])
    assert listing.pointed == [1500]
    assert (listing.rows, listing.before + listing.after) == (
        MAX_LISTING_LINES,
        2001 - MAX_LISTING_LINES,
    )


def test_only_a_matrix_is_laid_out():
    assert align_matrix("array([[1, 20], [3, 4]])") == "array([[ 1, 20],\n       [ 3,  4]])"
    for value in ("'[[1, 2], [3, 4]]'", "[['a b', 'c'], ['d', 'e']]", "[1, 2]"):
        assert align_matrix(value) == value


def test_a_chain_stands_upright_a_fan_lies_and_too_much_does_not_fit():
    assert shape_for(nx.path_graph(7, nx.DiGraph), APP_PANE).is_upright
    assert not shape_for(nx.DiGraph((n, 0) for n in range(1, 10)), APP_PANE).is_upright
    assert shape_for(nx.DiGraph((n, 0) for n in range(1, 30)), APP_PANE) is None


@pytest.mark.parametrize("is_upright", [True, False])
def test_no_edge_of_a_replay_runs_under_a_node(is_upright):
    graph = nx.DiGraph([tuple(ends) for ends in ("aI", "ba", "cb", "ca", "dI", "ec", "ed", "fa")])
    picture = lay_out_graph(graph, Shape(is_upright, 150, 2))
    width, height = picture.node_size
    assert all(a != b for a, b in combinations(picture.corners.values(), 2))
    for route in picture.routes.values():
        for (x0, y0), (x1, y1) in pairwise(route):
            for x, y in picture.corners.values():
                is_beside = max(x0, x1) <= x or min(x0, x1) >= x + width
                assert is_beside or max(y0, y1) <= y or min(y0, y1) >= y + height


def test_users_lie_above_the_centre_and_what_it_uses_below(searched):
    goods = "bookshop/pricing.py::goods_price"
    cells = lay_out([searched.rdfs()[goods]], neighbours_of(searched, goods))
    found = {cell.label: cell for cell in cells if cell.column == 3}
    own = [found[name] for name in ("invoice_total", "goods_price", "discount_for")]
    assert [cell.band for cell in own] == list(Band)
    assert own[0].row < own[1].row < own[2].row


def test_the_names_in_code_are_what_it_uses(searched):
    names = names_in_code(searched, searched.rdfs()["bookshop/pricing.py::goods_price"])
    assert names["discount_for"].name == "discount_for"
    assert TOTAL not in {vertex.id for vertex in names.values()}


def test_a_reports_code_is_set_apart_and_all_of_it_stays_text():
    report = "Wrong `total`\n```python\nf(<b>)\n```\n![x](y)\n``` one line\nend"
    html = render("issue", issue=report)
    assert re.findall(r"<(p|pre)>(.*?)</\1>", html, re.DOTALL) == [
        ("p", 'Wrong <span class="gl-name">total</span>'),
        ("pre", "f(&lt;b&gt;)"),
        ("p", "![x](y)"),
        ("pre", " one line\nend"),
    ]
