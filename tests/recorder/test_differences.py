"""Values that differ must not be recorded as equal, and must read as Python has them."""

from core.recording.values import LONGEST_PATH


def test_calls_with_different_functions_or_classes_are_not_folded(project):
    other = "def plain(): pass\nclass Row: pass\n"
    main = """
        import cmath, datetime as dt, math, other
        def make(n):
            def over(x, n=n): pass
            return over
        def keyed(n):
            def over(*, n=n): pass
            return over
        def local():
            class Row: pass
            return Row
        def plain(): pass
        class Row: pass
        def holds(it): pass
        def same(it): pass
        for it in (
            make(1), make(1000), keyed(1), keyed(2), math.sqrt, cmath.sqrt, dt.date.today,
            dt.datetime.today, local(), local(), plain, other.plain, Row, other.Row,
        ):
            holds(it)
        for it in (make(1), make(1), Row, Row, math.sqrt, math.sqrt):
            same(it)
        """
    run = project.trace({"main.py": main, "other.py": other})
    calls = run.calls("holds")
    assert [it.repeats for it in calls] == [1] * 14
    assert [it.repeats for it in run.calls("same")] == [2] * 3
    assert run.part(calls[1], "it.n").text == "1000"
    assert [run.part(calls[at], "it").text for at in (5, 7, 12, 13)] == [
        "<function cmath.sqrt>",
        "<function datetime.today>",
        "<class Row>",
        "<class Row #2>",
    ]


def test_the_data_of_a_class_that_the_code_names_is_an_input(project):
    main = """
        import config
        from config import Limits
        class Shop(Limits):
            def price(self):
                return self.most > 0 and self.method
            @classmethod
            def of_class(cls):
                return cls.most > 0
        def ok(n):
            return Limits.most > 0 and Limits.method
        def far():
            return config.Limits.most > 0
        def widen():
            Limits.most, Limits.fresh = 50, 2
        shop = Shop()
        for _ in range(2):
            ok(5), far(), shop.price(), Shop.of_class(), widen()
        """
    config = "class Limits:\n    most, other = 1, 2\n    def method(self): pass\n"
    run = project.trace({"main.py": main, "config.py": config})
    paths = {
        "ok": "Limits.most",
        "far": "config.Limits.most",
        "price": "self.most",
        "of_class": "cls.most",
    }
    for name, path in paths.items():
        assert [run.part(it, path).text for it in run.calls(name)] == ["1", "50"]
    assert list(run.calls("ok")[0].globals) == ["Limits.most"]
    assert run.part(run.calls("price")[0], "self").labels == (".most",)
    changes = run.changes(run.calls("widen")[0])
    assert changes == {"Limits.most": ("1", "50"), "Limits.fresh": (None, "2")}


def test_an_ordered_dict_is_in_its_own_order(project):
    run = project.trace_and_compare("""
        import collections, enum
        Size = enum.Enum("Size", "S M L")
        class Cache(collections.OrderedDict): pass
        class Loud:
            def __hash__(self):
                print("hashed")
                return 1
        def moved(kind, keys):
            it = kind((key, n) for n, key in enumerate(keys))
            it.move_to_end(keys[0])
            return it
        def show(small, texts, numbers, loud): pass
        many = range(15_000)
        show(
            moved(Cache, list(Size)), moved(Cache, list(map(str, many))),
            moved(collections.OrderedDict, many), moved(Cache, [Loud(), 5]),
        )
        """)
    call = run.call("show")
    assert run.part(call, "small").labels == ("[Size.M]", "[Size.L]", "[Size.S]")
    for name in call.inputs:
        parts = run.part(call, name).parts
        assert [run.table[parts[at]].text for at in (0, -1)] == ["1", "0"]


def test_paths_name_only_parts_that_exist(project):
    run = project.trace("""
        def load(seen):
            seen.add("a")
            open("absent")
        load({"b"})
        """)
    call = run.call("load")
    error = run.table[call.error].labelled_parts
    assert len(run.table[error[".args"]].parts) == 2
    assert run.table[error[".filename"]].text == "absent"
    assert list(run.changes(call)) == ["seen"]


def test_a_change_with_too_long_a_path_is_told_of_what_holds_it(project):
    run = project.trace("""
        def fill(box):
            while box:
                (box,) = box.values()
            box["new"] = 1
        box = {}
        for _ in range(8):
            box = {"key " * 140: box}
        for _ in range(2):
            box = {("key " * 140,) * 3: box}
        fill(box)
        """)
    (path,) = run.changes(run.call("fill"))
    assert path.startswith("box[")
    assert len(path) <= LONGEST_PATH
