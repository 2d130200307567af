"""How much of a value is kept, and that each part says truly whether it is whole."""


def test_a_small_run_is_kept_whole(project):
    run = project.trace_and_compare("""
        class Link:
            def __init__(self, rest): self.rest = rest
        def show(numbers, text, chain, rows): pass
        chain = "end"
        for _ in range(15):
            chain = Link(chain)
        show(list(range(900)), "line\\n" * 4000, chain, [{"id": it} for it in range(300)])
        """)
    call = run.call("show")
    assert all(map(run.table.is_whole, call.inputs.values()))
    assert run.part(call, "numbers[500]").text == "500"
    assert run.part(call, "text").text == "line\n" * 4000
    assert run.part(call, "chain" + ".rest" * 15).text == "end"
    assert run.part(call, "rows[150]['id']").text == "150"


def test_the_room_shrinks_and_deep_keeps_a_function_whole(project):
    script = """
        import shop
        for turn in range(150):
            shop.Cart().load([[it] * 50 for it in range(100)], turn)
        """
    files = {"main.py": script, "shop.py": "class Cart:\n    def load(self, rows, turn): pass"}
    run = project.trace(files, flags=["--deep", "Cart.save"])
    assert "--deep Cart.save names no function" in run.done.stderr
    first, *_, last = (it.inputs["rows"] for it in run.calls("load"))
    assert (run.table.is_whole(first), run.table.is_whole(last)) == (True, False)
    assert run.table[last].length == 100
    for name in ("load", "shop.py::Cart.load"):
        run = project.trace({}, flags=["--deep", name])
        assert [run.table.is_whole(it.inputs["rows"]) for it in run.calls("load")] == [True] * 150


def test_a_change_is_seen_far_inside_what_the_function_names(project):
    run = project.trace("""
        class Box:
            def __init__(self):
                self.before = [[list(range(99)) for _ in range(99)] for _ in range(20)]
                self.meta = {f"key{it}": [it] * 400 for it in range(4000)}
                self.meta["key2000"] = {"size": {"w": 2, "all": list(range(100))}}
                self.log = []
        def turn(box):
            box.meta["key2000"]["size"]["w"] = 9
            box.meta["key2000"]["size"]["all"][50] = -1
            box.log.append({"rows": list(range(300))})
        turn(Box())
        """)
    call = run.call("turn")
    assert list(run.changes(call)) == [
        "box.meta['key2000']['size']['w']",
        "box.meta['key2000']['size']['all'][50]",
        "box.log[0]",
    ]
    assert run.table.is_whole(call.changes[-1].after)
    assert not run.table.is_whole(call.inputs["box"])


def test_names_hold_keys_but_no_other_constant(project):
    run = project.trace("""
        def area(box):
            return box["size"].real if box.get("nobody") != "hunter2" else 0
        area({"size": 1})
        """)
    names = run.recording.functions[run.call("area").function].names
    assert names == ("get", "real", "size")


def test_cycles_and_shared_objects_leave_room_for_the_rest(project):
    run = project.trace("""
        def show(value): pass
        shared = [0]
        for _ in range(60):
            shared = [shared, shared]
        ring, row = [], list(range(20))
        def close(it): it.append(it)
        close(ring)
        show([shared, ring, [row] * 30, list(range(200))])
        """)
    call = run.call("show")
    ring, inner = run.part(call, "value[1]"), run.part(call, "value[1][0]")
    assert (inner.identity, inner.missing) == (ring.identity, 1)
    assert run.table[run.call("close").changes[0].after].parts == ()
    assert run.table.is_whole(run.place(call, "value[2]"))
    assert run.table.is_whole(run.place(call, "value[3]"))


def test_what_was_cut_or_cannot_be_read_says_so(project):
    run = project.trace("""
        import _random, sys, threading
        class Dice(_random.Random): pass
        class Plain:
            __slots__ = ("a", "__dict__", "__weakref__")
        def show(text, numbers, hidden, plain): pass
        hidden = [(it for it in ""), sys.stdin, threading.Lock(), Dice(), lambda: 0, iter([])]
        show("<" + "x" * 999_998 + ">", list(range(99_999)), hidden, [Plain(), len, int, set()])
        """)
    call = run.call("show")
    text, numbers = run.part(call, "text"), run.part(call, "numbers")
    assert (text.length, text.text[0], text.text[-1]) == (1_000_000, "<", ">")
    assert 0 < text.gap < len(text.text)
    assert (numbers.length, run.part(call, "numbers[99998]").text) == (99_999, "99998")
    assert [run.table[it].opaque for it in run.part(call, "hidden").parts] == [True] * 6
    assert run.table.is_whole(call.inputs["plain"])


def test_paths_read_as_python_does(project):
    run = project.trace("""
        import collections
        class Rows(list):
            def __init__(self): self.title = "t"; self.append(5)
        Point = collections.namedtuple("Point", "x y")
        def show(counts, rows, point, error): pass
        show(collections.Counter(k=2), Rows(), Point(1, [3]), KeyError("k"))
        """)
    call = run.call("show")
    paths = ["counts['k']", "rows[0]", "rows.title", "point.y[0]", "error.args[0]"]
    assert [run.part(call, it).text for it in paths] == ["2", "5", "t", "3", "k"]
    assert call.arguments["rows"] == "Rows([5], title='t')"


def test_no_entry_is_lost_to_its_key(project):
    run = project.trace("""
        class Node:
            def __init__(self): self.name, self.seen = "a", False
        def visit(table):
            for key in table:
                if isinstance(key, Node):
                    key.seen = True
        long = "x" * 9000
        keys = [Node(), Node(), float("nan"), float("nan"), (1, 2), long + "a" + long]
        visit({key: at for at, key in enumerate([*keys, long + "b" + long])})
        """)
    call = run.call("visit")
    table = run.part(call, "table")
    paths = [f"table{it}" for it in table.labels]
    assert [run.part(call, it).text for it in paths] == list("0123456")
    assert run.part(call, "table[1, 2]").text == "4"
    assert (table.missing, table.opaque, call.changes) == (0, True, [])
