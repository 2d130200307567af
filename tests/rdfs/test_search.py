import pytest

from core.errors import UserError
from core.rdfs.search import search_edge, search_text, search_vertex
from tests.support import SHARE, SHOP, TOTAL


@pytest.fixture
def rdfs(workspace):
    return workspace.repositories.open(str(SHOP))[1]


def ids(vertices):
    return [vertex.id for vertex in vertices]


@pytest.mark.parametrize(
    "name",
    ["add", "Order.add", "Order.add()", "bookshop.orders.Order.add", "orders.py::Order.add"],
)
def test_an_exact_name_in_any_spelling(rdfs, name):
    assert ids(search_vertex(rdfs, name)) == ["bookshop/orders.py::Order.add"]


def test_else_the_five_nearest(rdfs):
    found = ids(search_vertex(rdfs, "invoce_totl", "function"))
    assert (found[0], len(found)) == (TOTAL, 5)


def test_a_type_with_any_name(rdfs):
    assert {vertex.name for vertex in search_vertex(rdfs, "*", "class")} == {
        "Book",
        "Coupon",
        "Order",
    }
    assert ids(search_vertex(rdfs, "money.py", "file")) == ["bookshop/money.py"]


def test_the_text_of_the_code(rdfs):
    assert ids(search_text(rdfs, "Not a percentage")) == [SHARE]
    assert search_text(rdfs, "percentage a not") == []


def test_edges_with_any_field_open(rdfs):
    used = search_edge(rdfs, relation="UsedBy", target="invoice_total", source_type="function")
    assert {rdfs[edge.source].name for edge in used} == {"goods_price", "postage"}
    assert {edge.type for edge in search_edge(rdfs, source="share_of")} == {"UsedBy", "ImportedBy"}
    assert search_edge(rdfs) == rdfs.edges()


def test_an_unknown_type_is_refused_with_the_choices(rdfs):
    with pytest.raises(UserError, match="HasMember, ImportedBy"):
        search_edge(rdfs, relation="Calls")


CART = "src/shop/Cart.java::Cart"


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("add", [f"{CART}.add(int)", f"{CART}.add(String,int)"]),
        ("shop.Cart.add(String, int)", [f"{CART}.add(String,int)"]),
        ("Cart.add(3)", [f"{CART}.add(int)", f"{CART}.add(String,int)"]),
        ("Cart.java", ["src/shop/Cart.java", CART, f"{CART}.Cart()"]),
        ("till.Open", ["till/drawer.go::Open"]),
        ("view.render", ["view.tsx::render"]),
    ],
)
def test_names_in_other_languages(graph_of, name, ids):
    rdfs = graph_of(
        {
            "src/shop/Cart.java": "class Cart { Cart() {} void add(int n) {}\n"
            "void add(String s, int n) {} }",
            "till/drawer.go": "package till\nfunc Open() {}",
            "view.tsx": "export function render() {}",
        }
    )
    assert {vertex.id for vertex in search_vertex(rdfs, name)} == set(ids)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.apply", ["a.py::Flat.apply", "a.py::FlatRate.apply"]),
        ("Flat*e", ["a.py::FlatRate"]),
        ("*.py", ["a.py"]),
        ("a.py::*Rate", ["a.py::FlatRate"]),
        ("[*", []),
    ],
)
def test_a_star_inside_a_name_stands_for_any_run(graph_of, pattern, expected):
    rdfs = graph_of(
        {"a.py": "class Flat:\n  def apply(s): ...\nclass FlatRate:\n  def apply(s): ..."}
    )
    assert [vertex.id for vertex in search_vertex(rdfs, pattern)] == expected
