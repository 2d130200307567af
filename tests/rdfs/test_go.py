from tests.rdfs.edges import outline, pairs, uses


def test_ids_types_and_lines(graph_of):
    rdfs = graph_of(
        {
            "shop/cart.go": """
                package shop
                func (c *Cart) Total() int {
                    type local struct{ hidden int }
                    var inner int
                }
                // Not part of the type.
                type Cart struct {
                    a, b int
                }
                type (
                    Priced interface{ Total() int }
                    Cents int
                )
                const (
                    Low, Mid = iota, 1
                    High
                )
                var _ Priced = &Cart{}
                func init() {}
                func init() {}
            """,
            "shop/print.go": "package shop\nfunc (Cart) Print() {}",
        }
    )
    assert outline(rdfs) == {
        "Cart": "class 7-9",
        "Cart.Total": "method 2-5",
        "Cart.a": "field 8-8",
        "Cart.b": "field 8-8",
        "Priced": "interface 11-11",
        "Priced.Total": "method 11-11",
        "Cents": "class 12-12",
        "Low": "global_var 15-15",
        "Mid": "global_var 15-15",
        "High": "global_var 16-16",
        "init": "function 19-19 20-20",
        "Cart.Print": "method 2-2",
    }
    assert rdfs["shop"].type == "pkg"
    assert rdfs["shop/cart.go::Cart.Total"].module == "shop/cart.go::Cart"
    assert rdfs["shop/print.go::Cart.Print"].module == "shop/cart.go::Cart"
    assert ("shop/cart.go::Cart", "shop/print.go::Cart.Print") in pairs(rdfs, "HasMember", str)


def test_import_paths(graph_of):
    rdfs = graph_of(
        {
            "shop.go": "package shop\nfunc Open() {}",
            "internal/tax/rate.go": "package tax\nfunc Rate() {}\nfunc Unused() {}",
            "internal/go-money/a.go": "package money\nfunc Round() {}",
            "errors/a.go": "package errors\nfunc New() {}",
            "log/a.go": "package log\nfunc Own() {}",
            "plugin/a.go": "package plugin\nfunc init() {}",
            "dot/a.go": "package dot\nfunc Bare() {}",
            "cmd/main.go": """
                package main
                import (
                    "errors"
                    "example.com/shop/v2"
                    levy "example.com/shop/v2/internal/tax"
                    "example.com/shop/v2/internal/go-money"
                    _ "example.com/shop/v2/plugin"
                    . "example.com/shop/v2/dot"
                    "example.org/other/log"
                )
                func a() { shop.Open(); levy.Rate(); money.Round(); Bare() }
                func b() { errors.New(); log.Print() }
            """,
        }
    )
    assert uses(rdfs) == {"a": {"Open", "Rate", "Round", "Bare"}}
    imported = {source for source, _ in pairs(rdfs, "ImportedBy")}
    assert imported == {"Open", "Rate", "Round", "Bare", "plugin/a.go"}


def test_receivers(graph_of):
    rdfs = graph_of(
        {
            "a.go": """
                package a
                type Item struct{ Name string }
                type Items []*Item
                type Stack[T any] struct{}
                type Shelf struct{ *Item }
                func (s *Stack[E]) Pop() E {}
                func load() (n int, item *Item, err error) {}
            """,
            "b.go": """
                package a
                func (i *Item) Sell() {}
                func results() { _, item, _ := load(); item.Sell() }
                func ranged(items Items) { for _, item := range items { item.Sell() } }
                func indexed(m map[string]Item) { if item, ok := m["a"]; ok { item.Sell() } }
                func built() { item := &Item{}; item.Sell() }
                func embedded(s Shelf) { s.Sell() }
                func generic(s Stack[Item]) { s.Pop().Sell() }
                func asserted(v any) { v.(*Item).Sell() }
                func switched(v any) { switch v := v.(type) { case *Item: v.Sell() } }
                func value() { run(new(Item).Sell) }
                func foreign(b other.Item) { b.Sell() }
            """,
        }
    )
    sellers = ("results", "ranged", "indexed", "built", "embedded", "asserted", "switched", "value")
    assert uses(rdfs, of="method") == {
        **{seller: {"Item.Sell"} for seller in sellers},
        "generic": {"Stack.Pop", "Item.Sell"},
    }
    assert not uses(rdfs, certain=False)


def test_shadowing_and_keys(graph_of):
    rdfs = graph_of(
        {
            "a.go": """
                package a
                type user struct{ Name string }
                const Name = "n"
                var first, second user
                func load() int {}
                func parameter(load int, user user) { print(load) }
                func later() { load := load() }
                func block() { if load := 1; load > 0 { print(load) } }
                func field() { _ = []user{{Name: ""}} }
                func both(Name string) { _ = user{Name: Name} }
                func key() { _ = map[string]int{Name: 1} }
                func foreign() { _ = other.T{Name: 1} }
            """
        }
    )
    assert uses(rdfs) == {
        "parameter": {"user"},
        "first": {"user"},
        "second": {"user"},
        "later": {"load"},
        "field": {"user", "user.Name"},
        "both": {"user", "user.Name"},
        "key": {"Name"},
    }


def test_interfaces_are_satisfied_implicitly(graph_of):
    rdfs = graph_of(
        {
            "store/a.go": """
                package store
                type Key string
                type Getter interface{ Get(a, b Key) (string, error) }
                type Store interface { Getter; Put() }
                type Empty interface{}
                type private interface{ seal() }
            """,
            "disk/a.go": """
                package disk
                import "example.com/m/store"
                type Reader struct{}
                func (Reader) Get(x store.Key, y store.Key) (value string, err error) {}
                func (Reader) seal() {}
                type Disk struct{ Reader }
                func (*Disk) Put() {}
                type Other struct{}
                func (Other) Get(x int) {}
            """,
        }
    )
    assert pairs(rdfs, "ExtendedBy") == {("Getter", "Store"), ("Reader", "Disk")}
    assert pairs(rdfs, "ImplementedBy") == {
        ("Getter", "Reader"),
        ("Getter", "Disk"),
        ("Store", "Disk"),
        ("Getter.Get", "Reader.Get"),
        ("Store.Put", "Disk.Put"),
    }


def test_build_tag_twins_and_an_external_test_package(graph_of):
    rdfs = graph_of(
        {
            "p/open_linux.go": "package p\nfunc open() {}\nfunc near() { open() }",
            "p/open_windows.go": "package p\nfunc open() {}",
            "p/run.go": "package p\nfunc Run() { open() }",
            "p/run_test.go": 'package p_test\nimport "m/p"\nfunc TestRun() { p.Run(); open() }',
        }
    )
    assert pairs(rdfs, "UsedBy", str) == {
        ("p/open_linux.go::open", "p/open_linux.go::near"),
        ("p/open_linux.go::open", "p/run.go::Run"),
        ("p/open_windows.go::open", "p/run.go::Run"),
        ("p/run.go::Run", "p/run_test.go::TestRun"),
    }


def test_a_generic_call_that_looks_like_a_conversion(graph_of):
    rdfs = graph_of(
        {
            "a/a.go": """
                package a
                type Box struct{}
                func (Box) Open() {}
                type List[T any] []T
                func One[T any](x T) Box { return Box{} }
                func near() { One[int](1).Open(); _ = List[int](nil) }
            """,
            "b/b.go": 'package b\nimport "m/a"\nfunc far() { a.One[int](1) }',
        }
    )
    assert (uses(rdfs)["near"], uses(rdfs)["far"]) == ({"One", "Box.Open", "List"}, {"One"})
