"""Each test states the whole set of edges of one type, so a wrong edge fails it too."""


def short(id_):
    return id_.rpartition("::")[2]


def uses(rdfs, certain=True):
    """What each user uses."""
    found = {}
    for edge in rdfs.edges():
        if edge.type == "UsedBy" and edge.certain is certain:
            found.setdefault(short(edge.target), set()).add(short(edge.source))
    return found


def pairs(rdfs, type_):
    return {(edge.source, edge.target) for edge in rdfs.edges() if edge.type == type_}


def test_relative_absolute_aliased_and_re_exported_imports(graph_of):
    rdfs = graph_of(
        {
            "src/shop/__init__.py": "from .cart import total as sum_up\nfrom . import tax",
            "src/shop/cart.py": "def total(): ...",
            "src/shop/tax.py": "RATE = 1",
            "src/shop/web/__init__.py": "",
            "src/shop/web/views.py": """
                import shop.cart
                import shop.tax as levy
                from .. import sum_up
                def a(): shop.cart.total()
                def b(): return levy.RATE
                def c(): sum_up()
                def d():
                    from shop import tax
                    return tax.RATE
            """,
        }
    )
    assert uses(rdfs) == {"a": {"total"}, "b": {"RATE"}, "c": {"total"}, "d": {"RATE"}}
    assert pairs(rdfs, "ImportedBy") == {
        ("src/shop/cart.py::total", "src/shop/__init__.py"),
        ("src/shop/tax.py", "src/shop/__init__.py"),
        ("src/shop/cart.py", "src/shop/web/views.py"),
        ("src/shop/tax.py", "src/shop/web/views.py"),
        ("src/shop/cart.py::total", "src/shop/web/views.py"),
    }


def test_star_imports_honour_all_and_survive_cycles(graph_of):
    rdfs = graph_of(
        {
            "a.py": "from b import *\n__all__ = ['shown']\ndef shown(): ...\ndef hidden(): ...",
            "b.py": "from a import *\ndef plain(): ...\ndef _private(): ...",
            "c.py": "from b import *\ndef f(): shown(); hidden(); plain(); _private()",
        }
    )
    assert uses(rdfs) == {"f": {"shown", "plain"}}


def test_a_package_module_does_not_shadow_the_standard_library(graph_of):
    files = {
        "p/__init__.py": "",
        "p/json.py": "def loads(): ...",
        "p/m.py": "import json\njson.loads()",
    }
    rdfs = graph_of(files)
    assert pairs(rdfs, "UsedBy") == pairs(rdfs, "ImportedBy") == set()


def test_a_root_that_is_a_package_is_imported_by_its_name(graph_of):
    rdfs = graph_of({"__init__.py": "", "a.py": "def f(): ...", "b.py": "from project.a import f"})
    assert pairs(rdfs, "ImportedBy") == {("a.py::f", "b.py")}


def test_locals_shadow_globals(graph_of):
    source = """
        def name(): ...
        count = 0
        def parameter(name): name()
        def assigned():
            name = 1
            return name
        def looped(items): return [name for name in items]
        def after_comprehension(items):
            [name for name in items]
            name()
        def keyword(): dict(name=1)
        def caught():
            try: ...
            except Exception as name: return name
        def matched(x):
            match x:
                case [name]: return name
        def declared():
            global count
            count = 1
        def closure():
            return lambda: name()
        class A:
            name = name
            def m(self): name()
    """
    assert uses(graph_of({"a.py": source})) == {
        "after_comprehension": {"name"},
        "declared": {"count"},
        "closure": {"name"},
        "A.name": {"name"},
        "A.m": {"name"},
    }


def test_receivers_whose_type_is_known(graph_of):
    source = """
        class Base:
            def __init__(self): ...
            def save(self): ...
            @classmethod
            def make(cls): return cls()
        class Cart(Base):
            def save(self): super().save()
            def add(self): self.save(); self.make()
        class Till:
            def __init__(self): self.cart = Cart()
            def ring(self): self.cart.add()
        def new() -> "Cart | None": ...
        def annotated(cart: Cart): cart.add()
        def constructed():
            cart = Cart()
            cart.save()
        def returned(): new().add()
    """
    assert uses(graph_of({"a.py": source})) == {
        "Base.make": {"Base.__init__"},
        "Cart.save": {"Base.save"},
        "Cart.add": {"Cart.save", "Base.make"},
        "Till.__init__": {"Cart", "Base.__init__", "Till.cart"},
        "Till.ring": {"Till.cart", "Cart.add"},
        "new": {"Cart"},
        "annotated": {"Cart", "Cart.add"},
        "constructed": {"Cart", "Base.__init__", "Cart.save"},
        "returned": {"new", "Cart.add"},
    }


def test_tables_decorators_values_and_exceptions_are_uses(graph_of):
    source = """
        class Refused(Exception): ...
        def logged(f): return f
        def add(): ...
        TABLE = {"+": add}
        @logged
        def run(op):
            if op not in TABLE: raise Refused
            return f"{sorted([], key=add)}"
    """
    expected = {"TABLE": {"add"}, "run": {"logged", "TABLE", "Refused", "add"}}
    assert uses(graph_of({"a.py": source})) == expected


def test_a_guess_needs_a_rare_name_and_an_unknown_receiver(graph_of):
    common = "".join(f"class C{n}:\n    def common(self): ...\n" for n in range(4))
    source = """
        import numpy
        class A:
            def rare(self): ...
            def get(self): ...
        def unknown(x): x.rare(); x.get(); x.common()
        def foreign(): numpy.array([]).rare(); {}.get(1)
    """
    rdfs = graph_of({"a.py": source, "b.py": common})
    assert uses(rdfs) == {}
    assert uses(rdfs, certain=False) == {"unknown": {"A.rare"}}


def test_inheritance_and_overrides(graph_of):
    source = """
        from typing import Generic, Protocol
        class Sized(Protocol):
            def size(self): ...
        class Top(Generic[T]):
            def run(self): ...
        class Left(Top[int]): ...
        class Right(Top):
            def run(self): ...
        class Both(Left, Right, Sized):
            def size(self): self.run()
    """
    rdfs = graph_of({"a.py": source})

    def named(type_):
        return {f"{short(source)} {short(target)}" for source, target in pairs(rdfs, type_)}

    assert named("ExtendedBy") == {"Top Left", "Top Right", "Left Both", "Right Both"}
    assert named("ImplementedBy") == {"Sized Both", "Sized.size Both.size", "Top.run Right.run"}
    assert uses(rdfs) == {"Both.size": {"Right.run"}}
