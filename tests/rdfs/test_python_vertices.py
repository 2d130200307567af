import inspect
import random
import re

import pytest

from core.rdfs.languages.python import reader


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


@pytest.mark.parametrize(
    "body",
    [
        "return (1 +\n  2)",
        "return (self.\nname)",
        'x = 1\n        raise TypeError(f"{x:=} must be a sequence")',
        "x = 1\n        return *(x, x), 2",
        "x = 1\n        type(x).name = 2",
        'print "a", `1`, ur"b", 0777L\n        exec "c" in {}',
        'try: raise E, "a"\n        except E, e: print >>out, e <> 1',
    ],
    ids=[
        "dedent",
        "dedent in a name",
        "format",
        "unpacking",
        "type",
        "Python 2",
        "Python 2 errors",
    ],
)
def test_valid_code_that_a_grammar_may_trip_over_is_no_error(graph_of, body):
    source = f"class A:\n    def f(self):\n        {body}\n    def g(self): ...\n"
    rdfs = graph_of({"a.py": source.encode()})
    assert spans(rdfs) == {"A": ((1, 5),), "A.f": ((2, 4),), "A.g": ((5, 5),)}
    assert rdfs.catalogue.problems == []


def test_decorated_async_and_overloaded_definitions(graph_of):
    source = """
        @overload
        def read(x: int) -> int: ...
        @overload
        def read(x: str) -> str: ...
        def read(x):
            return x  # a comment
        @register(
            "name")
        class Client:
            @retry
        # a dedented comment
            @staticmethod
            async def fetch():
                return "#"
        type(Client).kind = 1
    """
    rdfs = graph_of({"a.py": source})
    assert spans(rdfs) == {
        "read": ((1, 2), (3, 4), (5, 6)),
        "Client": ((7, 14),),
        "Client.fetch": ((10, 14),),
    }
    assert rdfs.catalogue.problems == []


def test_a_500_kb_file_is_read_to_its_end(graph_of):
    padding = "x" * 450
    source = "".join(f"def f{n}():\n    return f{n - 1}('{padding}')\n" for n in range(1100))
    assert len(source) > 500_000
    rdfs = graph_of({"a.py": source})
    assert spans(rdfs) == {f"f{n}": ((2 * n + 1, 2 * n + 2),) for n in range(1100)}
    assert sum(edge.type == "UsedBy" for edge in rdfs.edges()) == 1099


SOUND = """\
class A:
    def f(self, a):
        try:
            b = call(a,
                     [1, 2])
        except E:
            return "a"
    def g(self): later()
def later(): ...
"""


@pytest.mark.parametrize(
    ("sound", "broken", "line"),
    [
        ("class A:", "class A", 1),
        ("(self, a):", "(self, a:", 2),
        ("(self, a):", "(self, a)", 2),
        ("try:", "try", 3),
        ("[1, 2])", "[1, 2]", 4),
        ("[1, 2])", "[1, 2]))", 4),
        ("except E:", "except E as:", 6),
        ('"a"', '"a', 7),
        ('"a"', "$", 7),
    ],
)
def test_a_syntax_error_costs_only_its_own_statement(graph_of, sound, broken, line):
    rdfs = graph_of({"a.py": SOUND.replace(sound, broken)})
    assert spans(rdfs) == {"A": ((1, 8),), "A.f": ((2, 7),), "A.g": ((8, 8),), "later": ((9, 9),)}
    assert ("a.py::later", "a.py::A.g") in {(edge.source, edge.target) for edge in rdfs.edges()}
    (problem,) = rdfs.catalogue.problems
    assert problem.reason == f"syntax error at line {line}; indexed in part"


def test_both_sides_of_a_merge_conflict_stay_in_their_class(graph_of):
    source = """
        class A:
            def f(self):
        <<<<<<< HEAD
                return 1
        =======
                return 2
            def g(self): ...
        >>>>>>> other
            def h(self): ...
    """
    rdfs = graph_of({"a.py": source})
    assert spans(rdfs) == {"A": ((1, 9),), "A.f": ((2, 6),), "A.g": ((7, 7),), "A.h": ((9, 9),)}


def test_mangled_code_never_stops_the_index(graph_of):
    chance = random.Random(0)
    pieces = re.findall(r"\w+|\s+|.", inspect.getsource(reader))
    files = {}
    for number in range(60):
        start = chance.randrange(len(pieces))
        kept = [
            chance.choice(pieces) if chance.random() < 0.1 else it for it in pieces[start:][:400]
        ]
        files[f"m{number}.py"] = "".join(kept).encode()
    rdfs = graph_of(files)
    assert files.keys() <= set(rdfs.ids)
    for vertex in rdfs.vertices():
        assert 1 <= vertex.span[0] <= vertex.span[1] <= rdfs[vertex.path].span[1]


def test_what_nests_too_deeply_is_reported_and_the_rest_is_read(graph_of):
    rdfs = graph_of({"a.py": "x = " + "lambda: " * 2000 + "1\ndef f(): ...\n"})
    assert spans(rdfs) == {"x": ((1, 1),), "f": ((2, 2),)}
    assert rdfs.catalogue.problems[0].reason == "nested too deeply at line 1; indexed in part"


@pytest.mark.parametrize(
    "expression",
    [
        "1 + " * 2000 + "f()",
        "(" * 2000 + "f()" + ")" * 2000,
        "f()" + ".a()" * 2000,
        "f" + ".a" * 2000,
        "f(" * 2000 + ")" * 2000,
        "[" * 2000 + "f" + "]" * 2000,
        "1 if a else " * 2000 + "f()",
    ],
    ids=["sum", "brackets", "fluent", "dotted", "calls", "lists", "choices"],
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
        "loop": "a link, which is not followed; skipped",
        "odd.py": "unknown encoding: klingon; skipped",
    }
