import pytest


def spans(rdfs):
    return {v.name: v.spans for v in rdfs.vertices() if v.type.layer > 2}


def test_every_type_in_its_layer_and_container(graph_of):
    rdfs = graph_of(
        {
            "src/shop/__init__.py": "",
            "src/shop/cart.py": """
                import abc, enum
                from typing import Protocol
                LIMIT, (LOW, HIGH) = 3, (1, 2)
                class Priced(Protocol):
                    def price(self): ...
                class Store(abc.ABC):
                    @abc.abstractmethod
                    def save(self): ...
                class Base(enum.Enum): ...
                class Size(Base):
                    BIG = 1
                class Cart:
                    owner: str
                    class Meta: ...
                    def __init__(self):
                        self.items = []
                async def check_out():
                    class Local: ...
                    def inner(): ...
                    local = 1
            """,
        }
    )
    assert {v.name: (v.type, v.type.layer) for v in rdfs.vertices()} == {
        **dict.fromkeys([".", "src"], ("dir", 1)),
        "shop": ("pkg", 1),
        **dict.fromkeys(["__init__.py", "cart.py"], ("file", 2)),
        **dict.fromkeys(["Priced", "Store"], ("interface", 3)),
        **dict.fromkeys(["Base", "Size"], ("enum", 3)),
        **dict.fromkeys(["Cart", "Cart.Meta"], ("class", 3)),
        **dict.fromkeys(["LIMIT", "LOW", "HIGH"], ("global_var", 4)),
        **dict.fromkeys(["Priced.price", "Store.save", "Cart.__init__"], ("method", 4)),
        **dict.fromkeys(["Size.BIG", "Cart.owner", "Cart.items"], ("field", 4)),
        "check_out": ("function", 4),
    }
    containers = {e.target: e.source for e in rdfs.edges() if e.type == "HasMember"}
    assert containers.keys() == set(rdfs.ids) - {"."}
    assert containers["src/shop/cart.py::Cart.items"] == "src/shop/cart.py::Cart"
    assert containers["src/shop/cart.py"] == "src/shop"
    assert rdfs.code(rdfs["src/shop"]) == "__init__.py\ncart.py"


def test_twins_are_one_vertex_that_starts_at_the_decorator(graph_of):
    source = """
        class A:
            @property
            def x(self):
                return 1
                # not part of it

            @x.setter
            def x(self, value):
                self._x = value
                return None
    """
    rdfs = graph_of({"a.py": source})
    assert spans(rdfs) == {"A": ((1, 10),), "A.x": ((2, 4), (7, 10)), "A._x": ((9, 9),)}
    assert rdfs["a.py::A.x"].span == (7, 10)


CLEAN = "# café\ndef première():\n    return 'é'\n\ndef second():\n    pass\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("café", "coding: latin-1 é").encode("latin-1"),
        CLEAN.replace("café", "coding: latin-1").replace("\n", "\r").encode("latin-1"),
        CLEAN.encode().replace(b"caf", b"\xff"),
        CLEAN.replace("\n\n", "\n\f\n").encode(),
        CLEAN.rstrip().encode(),
    ],
    ids=["clean", "bom", "crlf", "cr", "latin-1", "latin-1 cr", "stray", "form feed", "no end"],
)
def test_a_file_gives_the_same_definitions_however_it_was_saved(graph_of, content):
    rdfs = graph_of({"données/é.py": content})
    assert spans(rdfs) == {"première": ((2, 3),), "second": ((5, 6),)}
    assert rdfs.code(rdfs["données/é.py::second"]) == "def second():\n    pass"
    assert rdfs.catalogue.problems == []


def test_a_dedented_continuation_line_is_no_error(graph_of):
    source = b"class A:\n    def f(self):\n        return (1 +\n  2)\n    def g(self): ...\n"
    rdfs = graph_of({"a.py": source})
    assert spans(rdfs) == {"A": ((1, 5),), "A.f": ((2, 4),), "A.g": ((5, 5),)}
    assert rdfs.catalogue.problems == []


@pytest.mark.parametrize(
    "expression",
    ["1 + " * 2000 + "f()", "(" * 2000 + "f()" + ")" * 2000, "f()" + ".a()" * 2000],
    ids=["sum", "brackets", "fluent"],
)
def test_a_very_deep_expression_is_read(graph_of, expression):
    rdfs = graph_of({"a.py": f"def f(): ...\nx = {expression}\n"})
    assert [(e.source, e.target) for e in rdfs.edges() if e.type == "UsedBy"] == [
        ("a.py::f", "a.py::x")
    ]


def test_what_cannot_be_read_is_listed_with_its_reason(graph_of, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "secret.py").write_text("def outside(): ...")
    (tmp_path / "project/link.py").symlink_to(tmp_path / "secret.py")
    (tmp_path / "project/loop").symlink_to(tmp_path / "project")
    rdfs = graph_of(
        {
            "broken.py": "def good(): ...\n\ndef bad(:\n    pass\n\ndef later(): ...\n",
            "binary.py": b"\0\1",
            "odd.py": "# coding: klingon\n",
        }
    )
    assert {"good", "later"} <= spans(rdfs).keys()
    assert {problem.path: problem.reason for problem in rdfs.catalogue.problems} == {
        "binary.py": "binary or UTF-16, which is not Python source; skipped",
        "broken.py": "syntax error at line 3; indexed in part",
        "link.py": "a link, which is not followed; skipped",
        "odd.py": "unknown encoding: klingon; skipped",
    }
