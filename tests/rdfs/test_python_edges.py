"""Each test states the whole set of edges of one type, so a wrong edge fails it too."""

import pytest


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


# Four classes have `run`, which is too many for a guess.
RUNNERS = "".join(f"class {name}:\n    def run(self): ...\n" for name in "ABCD")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def f(x: Optional['A']): x.run()", "A"),
        ("def f(x: Union[A, B, None]): x.run()", "AB"),
        ("def f(x: Annotated[A, 'B']): x.run()", "A"),
        ("def f(x: type[A]): x().run()", "A"),
        ("def f(x: Callable[[B], A]): x().run()", "A"),
        ("def f(x: list[A]): x[1:][0].run()", "A"),
        ("def f(x: list[A]): x.run()", ""),
        ("def f(*x: A): [x.run() for x in sorted(x)]", "A"),
        ("def f(x: dict[B, A]): x.get(1).run()", "A"),
        ("def f(x: dict[B, A]):\n  for key in x: key.run()", ""),
        ("def f(x: Mapping[str, A]):\n  for _, y in x.items(): y.run()", "A"),
        ("def f(x: Iterable[A]):\n  for _, y in enumerate(x): y.run()", "A"),
        ("def g(): yield A()\ndef f():\n  for x in g(): x.run()", "A"),
        ("def f(x): y = cast('A', x); y.run()", "A"),
        ("def f(x): y = A() if x else x or B(); y.run()", "AB"),
        ("def f():\n  if x := A(): x.run()", "A"),
        ("def f(): x = A(); x.run(); x = B()", "A"),
        ("def f(): x = A(); x = B(); x.run()", "B"),
        ("def f(y):\n  x = A()\n  if y: x = B()\n  x.run()", "AB"),
        ("def f(y):\n  x = A()\n  while y: x.run(); x = B()", "AB"),
        ("def f():\n  x = A()\n  def g(): x.run()\n  x = B()", "AB"),
        ("def f():\n  x = A()\n  def g():\n    nonlocal x; x = B()\n  x.run()", "AB"),
        ("def f(x: B):\n  if isinstance(x, A) and x: x.run()", "A"),
        ("def f(x):\n  if isinstance(x, A): pass\n  else: x.run()\n  x.run()", ""),
        ("def f(x):\n  assert isinstance(x, (A, B))\n  x.run()", "AB"),
        ("def f():\n  try: pass\n  except A as x: x.run()", "A"),
        ("class E:\n  def __enter__(self): return A()\ndef f():\n  with E() as x: x.run()", "A"),
        ("@contextmanager\ndef g(): yield A()\ndef f():\n  with g() as x: x.run()", "A"),
        ("@wrapped\ndef g(): return A()\ndef f(): g().run()", ""),
        ("class E:\n  @property\n  def a(self): return A()\ndef f(): E().a.run()", "A"),
        ("def f():\n  class E(A): pass\n  E().run()", "A"),
        ("def f():\n  class E(A):\n    def run(self): pass\n  E().run()", ""),
        ("def f():\n  class E(A):\n    def run(self): super().run()", "A"),
        ("def f():\n  class E(A):\n    def other(self): self.run()", "A"),
    ],
)
def test_what_a_local_may_be_where_it_is_used(graph_of, code, expected):
    used = uses(graph_of({"a.py": RUNNERS + code})).get("f", ())
    assert {name for name in used if name.endswith(".run")} == {f"{it}.run" for it in expected}


@pytest.mark.parametrize(
    "method",
    [
        "def same(self): return self",
        "def same(self) -> Self: ...",
        "def same(self): return self.__class__()",
        "def same(self): return copy.copy(self)",
        "@classmethod\n  def same(cls): return cls()",
    ],
)
def test_an_inherited_method_that_returns_its_own_kind_gives_the_subclass(graph_of, method):
    source = f"class A:\n  {method}\n  def run(self): ...\nclass B(A):\n  def run(self): ...\n"
    rdfs = graph_of({"a.py": source + "def f(): B().same().run()"})
    assert uses(rdfs)["f"] == {"B", "A.same", "B.run"}


def test_a_later_module_level_name_hides_an_earlier_one_unless_it_is_conditional(graph_of):
    source = """
        from b import Base, wrapped, fallback
        class Base(Base): ...
        wrapped = partial(wrapped)
        if old:
            def fallback(): ...
        def f(): Base(); wrapped(); fallback()
    """
    rdfs = graph_of({"a.py": source, "b.py": "class Base: ...\nwrapped = fallback = None"})
    assert pairs(rdfs, "ExtendedBy") == {("b.py::Base", "a.py::Base")}
    used = ["a.py::Base", "a.py::wrapped", "a.py::fallback", "b.py::fallback"]
    assert pairs(rdfs, "UsedBy") == {
        ("b.py::wrapped", "a.py::wrapped"),
        *((source, "a.py::f") for source in used),
    }


def test_a_dictionary_never_binds_to_the_projects_get(graph_of):
    source = """
        class Store:
            def get(self): ...
        TABLE = {}
        def literal(): TABLE.get(1)
        def annotated(x: dict[str, int], **options): x.get(1); options.get(1)
        def unknown(x): x.get(1); dict(x).get(1); dict.get(x, 1)
        def known(): Store().get()
    """
    rdfs = graph_of({"a.py": source})
    assert uses(rdfs) == {"literal": {"TABLE"}, "known": {"Store", "Store.get"}}
    assert uses(rdfs, certain=False) == {}


def test_long_and_circular_chains_end(graph_of):
    aliases = "".join(f"v{n} = v{n + 1}\nclass C{n}(C{n + 1}): ...\n" for n in range(400))
    files = {f"m{n}.py": f"from m{n + 1} import x" for n in range(400)}
    circular = "a = b.c\nb = a.c\ndef f(): return f().g\ndef g(): f().h; a.b; v0.x; C0().x"
    rdfs = graph_of(files | {"a.py": aliases + circular})
    assert uses(rdfs)["g"] == {"f", "a", "v0", "C0"}
