from core.rdfs.languages.java.overloads import OverloadResolution
from tests.rdfs.edges import outline, pairs, uses


def test_ids_types_and_lines(graph_of):
    rdfs = graph_of(
        {
            "src/shop/Cart.java": """
                package shop;
                /** Not part of the class. */
                @Deprecated
                public class Cart<T> {
                    int count = 0,
                        limit;
                    Cart(int limit) {}
                    @SafeVarargs
                    final void add(final Map.Entry<String, T[]> item, int[] at[], T... more) {
                        class Local { void hidden() {} }
                        new Object() { void hidden() {} };
                    }
                    interface Rule { int MOST = 3; boolean holds(@Deprecated Cart<?> cart); }
                    enum Op {
                        PLUS {
                            int apply() { return 1; }
                        };
                        abstract int apply();
                    }
                    record Line(String name, int... sizes) {
                        Line {}
                    }
                    @interface Tag { String value(); }
                }
            """
        }
    )
    assert outline(rdfs) == {
        "Cart": "class 3-24",
        "Cart.count": "field 5-6",
        "Cart.limit": "field 5-6",
        "Cart.Cart(int)": "method 7-7",
        "Cart.add(Entry,int[][],T...)": "method 8-12",
        "Cart.Rule": "interface 13-13",
        "Cart.Rule.MOST": "field 13-13",
        "Cart.Rule.holds(Cart)": "method 13-13",
        "Cart.Op": "enum 14-19",
        "Cart.Op.PLUS": "field 15-17",
        "Cart.Op.PLUS.apply()": "method 16-16",
        "Cart.Op.apply()": "method 18-18",
        "Cart.Line": "class 20-22",
        "Cart.Line.name": "field 20-20",
        "Cart.Line.sizes": "field 20-20",
        "Cart.Line.Line(String,int...)": "method 21-21",
        "Cart.Tag": "interface 23-23",
        "Cart.Tag.value()": "method 23-23",
    }
    assert (rdfs["src"].type, rdfs["src/shop"].type) == ("dir", "pkg")


def test_packages_and_imports(graph_of):
    rdfs = graph_of(
        {
            "a/Money.java": """
                package a;
                public class Money {
                    public static int ZERO;
                    public static void round(int n) {}
                    public static void round(double n) {}
                    public static class Unit {}
                }
            """,
            "a/Unused.java": "package a; public class Unused {}",
            "a/List.java": "package a; public class List {}",
            "b/Tax.java": "package b; public class Tax { public static void rate() {} }",
            "c/Money.java": "package c; class Money {}",
            "c/Near.java": "package c; class Near {}",
            "c/Main.java": """
                package c;
                import a.*;
                import a.Money.Unit;
                import java.util.List;
                import static a.Money.round;
                import static b.Tax.*;
                class Main {
                    void own(Money money, Near near, List list) {}
                    void nested(Unit unit) {}
                    void statics() { round(1.5); rate(); }
                    int qualified(a.Money money) { return a.Money.ZERO; }
                }
            """,
        }
    )
    assert uses(rdfs) == {
        "Main.own(Money,Near,List)": {"Money", "Near"},
        "Main.nested(Unit)": {"Money.Unit"},
        "Main.statics()": {"Money.round(double)", "Tax.rate()"},
        "Main.qualified(Money)": {"Money", "Money.ZERO"},
    }
    assert ("c/Money.java::Money", "c/Main.java::Main.own(Money,Near,List)") in pairs(
        rdfs, "UsedBy", str
    )
    assert {source for source, _ in pairs(rdfs, "ImportedBy", str)} == {
        "a/Money.java::Money",
        "a/Money.java::Money.Unit",
        "a/Money.java::Money.round(int)",
        "a/Money.java::Money.round(double)",
        "b/Tax.java::Tax",
    }


def test_overloads(graph_of):
    rdfs = graph_of(
        {
            "P.java": """
                class Item {}
                class Book extends Item {}
                class P {
                    void f() {}
                    void f(long n) {}
                    void f(Integer n) {}
                    void f(String s) {}
                    void f(Object o) {}
                    void f(Item item) {}
                    void f(String s, Object... rest) {}
                    void g(int n) {}
                    void g(String s) {}
                    void arity() { f(); }
                    void widened() { f(1); }
                    void boxed(Integer n) { f(n); }
                    void joined(int n) { f("a" + n); }
                    void subclass(Book book) { f(book); }
                    void other(P p) { f(p); }
                    void spread() { f("a", 1, 2); }
                    void unknown() { g(Outside.value()); }
                }
            """
        }
    )
    assert uses(rdfs, of="method") == {
        "P.arity()": {"P.f()"},
        "P.widened()": {"P.f(long)"},
        "P.boxed(Integer)": {"P.f(Integer)"},
        "P.joined(int)": {"P.f(String)"},
        "P.subclass(Book)": {"P.f(Item)"},
        "P.other(P)": {"P.f(Object)"},
        "P.spread()": {"P.f(String,Object...)"},
    }
    assert uses(rdfs, certain=False) == {"P.unknown()": {"P.g(int)", "P.g(String)"}}


def test_typed_receivers(graph_of):
    rdfs = graph_of(
        {
            "M.java": """
                import java.util.*;
                record Item(Price price) { void sell() {} }
                class Price { void show() {} void get(String key) {} void rare() {} }
                class Box<T> { T open() { return null; } }
                class Crate extends Box<Item> {}
                class M {
                    Item held;
                    void field() { this.held.sell(); }
                    void inferred() { var price = held.price(); price.show(); }
                    void generic(Crate crate) { crate.open().sell(); }
                    void array(Item[] items) { for (var item : items) item.sell(); }
                    void element(Map<String, Item> map) { map.get("a").sell(); }
                    void lambda(List<Item> items) { items.stream().forEach(it -> it.sell()); }
                    void cast(Object o) { ((Item) o).sell(); if (o instanceof Price p) p.show(); }
                    void reference(List<Item> items) { items.forEach(Item::sell); }
                    void guessed() { Outside.each(it -> { it.rare(); it.get("a"); }); }
                }
            """
        }
    )
    assert uses(rdfs, of="method") == {
        "M.field()": {"Item.sell()"},
        "M.inferred()": {"Price.show()"},
        "M.generic(Crate)": {"Box.open()", "Item.sell()"},
        "M.array(Item[])": {"Item.sell()"},
        "M.element(Map)": {"Item.sell()"},
        "M.lambda(List)": {"Item.sell()"},
        "M.cast(Object)": {"Item.sell()", "Price.show()"},
        "M.reference(List)": {"Item.sell()"},
    }
    assert uses(rdfs, of="field") == {
        "M.field()": {"M.held"},
        "M.inferred()": {"M.held", "Item.price"},
    }
    assert uses(rdfs, certain=False) == {"M.guessed()": {"Price.rare()"}}


def test_inheritance_overrides_and_constructors(graph_of):
    rdfs = graph_of(
        {
            "S.java": """
                interface Sink<T> { void put(T item); }
                interface Log extends Sink<String> {}
                class Base {
                    Base(int size) {}
                    void flush() {}
                    static void make() {}
                }
                class Disk extends Base implements Log {
                    Disk() { this(1); }
                    Disk(int size) { super(size); }
                    public void put(String line) { make(); }
                    void put(int number) {}
                    void flush() { super.flush(); }
                    static Log quiet() { return new Log() { public void put(String line) {} }; }
                    Object fresh() { return new Disk(); }
                }
                enum Mode {
                    ON(1) { void run() {} };
                    Mode(int level) {}
                    void run() {}
                }
            """
        }
    )
    assert pairs(rdfs, "ExtendedBy") == {("Sink", "Log"), ("Base", "Disk")}
    assert pairs(rdfs, "ImplementedBy") == {
        ("Log", "Disk"),
        ("Sink.put(T)", "Disk.put(String)"),
        ("Sink.put(T)", "Disk.quiet()"),
        ("Base.flush()", "Disk.flush()"),
        ("Mode.run()", "Mode.ON.run()"),
    }
    assert uses(rdfs) == {
        "Disk.Disk()": {"Disk.Disk(int)"},
        "Disk.Disk(int)": {"Base.Base(int)"},
        "Disk.put(String)": {"Base.make()"},
        "Disk.flush()": {"Base.flush()"},
        "Disk.quiet()": {"Log"},
        "Disk.fresh()": {"Disk", "Disk.Disk()"},
        "Mode.ON": {"Mode.Mode(int)"},
    }


def test_shadowing_annotations_and_labels(graph_of):
    rdfs = graph_of(
        {
            "O.java": """
                @interface Tag { int level(); }
                enum Size { BIG }
                class Item {}
                class O {
                    static final int BIG = 1;
                    int size;
                    void size() {}
                    public String toString() { return ""; }
                    void parameter(int size) { size++; size(); }
                    void block() { { int size = 0; } size = 1; }
                    <Item> void generic(Item item) {}
                    void anonymous() { new Object() { int size; void size() { size(); size++; } }; }
                    class Inner { void outer() { O.this.size(); toString(); } }
                    @Tag(level = BIG) void tagged() {}
                    void label(Size s) { switch (s) { case BIG: } }
                    void constant(int n) { switch (n) { case BIG -> {} } }
                }
            """
        }
    )
    assert uses(rdfs) == {
        "O.parameter(int)": {"O.size()"},
        "O.block()": {"O.size"},
        "O.Inner.outer()": {"O", "O.size()"},
        "O.tagged()": {"Tag", "Tag.level()", "O.BIG"},
        "O.label(Size)": {"Size", "Size.BIG"},
        "O.constant(int)": {"O.BIG"},
    }


def test_a_visitor_with_many_overloads(graph_of):
    nodes = [f"class N{n} extends N{n - 1} {{}}" for n in range(1, 12)]
    visits = [f"void visit(N{n} node) {{}}" for n in range(10)]
    callers = "void known(N11 node) { visit(node); } void unknown() { visit(Outside.node()); }"
    rdfs = graph_of(
        {"V.java": " ".join(["class N0 {}", *nodes, "class V {", *visits, callers, "}"])}
    )
    assert uses(rdfs, of="method") == {"V.known(N11)": {"V.visit(N9)"}}
    assert not uses(rdfs, certain=False)


def test_private_members_are_not_inherited(graph_of):
    source = """
        class P { private int n; private void push(int i) {} }
        class Outer {
            int n;
            class C extends P { void push(Object o) {} int run() { push(1); return n; } }
        }
    """
    assert uses(graph_of({"P.java": source}))["Outer.C.run()"] == {
        "Outer.C.push(Object)",
        "Outer.n",
    }


def test_many_overloads_are_not_each_compared_with_each_call(graph_of, monkeypatch):
    compared, cost = [], OverloadResolution._cost
    monkeypatch.setattr(OverloadResolution, "_cost", lambda *it: compared.append(it) or cost(*it))
    each = range(200)
    overloads = "".join(f"void on(int at, T{n} it) {{}}" for n in each)
    rdfs = graph_of(
        {
            "T.java": "".join(f"class T{n} {{}} class S{n} extends T{n} {{}}" for n in each),
            "B.java": f"interface B {{ {overloads} }}",
            "V.java": f"class V implements B {{ {overloads} void on(int at, Object it) {{}}"
            + "".join(f"void u{n}() {{ on(1, new {'TS'[n % 2]}{n}()); }}" for n in each)
            + 'void text() { on(1, "a"); } void unknown() { on(1, what()); } }',
        }
    )
    assert uses(rdfs, of="method") == {
        "V.text()": {"V.on(int,Object)"},
        **{f"V.u{n}()": {f"V.on(int,T{n})"} for n in each},
    }
    assert len(pairs(rdfs, "ImplementedBy")) == 1 + len(each)
    assert len(compared) < 10 * len(each)
