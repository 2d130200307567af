"""A mutable object has one identity from call to call, and no other object gets it."""


def identities(run, function, path):
    return [run.part(it, path).identity for it in run.calls(function)]


def test_an_object_is_followed_from_call_to_call(project):
    run = project.trace_and_compare("""
        class Cart:
            def __init__(self): self.items = [1, 2]
        def make(): return {"size": [2, 3]}
        def turn(box): box["size"].reverse()
        def area(size): return size[0]
        def count(items, turn): pass
        def main():
            box, cart = make(), Cart()
            turn(box)
            area(box["size"])
            count(cart.items, 1)
            cart.items[0] = 7
            count(cart.items, 2)
        main()
        """)
    size = identities(run, "make", "returned['size']")
    assert size == identities(run, "turn", "box['size']") == identities(run, "area", "size") != [0]
    made = run.table[run.call("__init__").changes[0].after].identity
    assert identities(run, "count", "items") == [made, made]


def test_an_address_that_is_used_again_is_another_object(project):
    run = project.trace("""
        class Plain: pass
        class Slotted:
            __slots__ = ("n",)
        def use(it, turn):
            print(id(it))
        def make(turn):
            return [1, 2]
        for turn in range(4):
            it = None; it = Plain(); use(it, turn)
        for turn in range(4):
            it = None; it = [turn]; use(it, turn)
        for turn in range(4):
            it = None; it = {"kind": "row", "n": turn + 0.5}; use(it, turn)
        for turn in range(4):
            it = None; it = Slotted(); it.n = turn; use(it, turn)
        for turn in range(20):
            make(turn)
        """)
    assert len(set(run.done.stdout.split())) <= 10
    assert len(set(identities(run, "use", "it"))) == 16
    assert len(set(identities(run, "make", "returned"))) == 20


def test_what_cannot_change_has_no_identity(project):
    run = project.trace("""
        import datetime, pathlib
        class date: pass
        def use(it): pass
        use(((1, 2), "a", frozenset([1]), datetime.date.min, pathlib.Path("a"), date()))
        """)
    parts = run.part(run.call("use"), "it").parts
    assert [bool(run.table[it].identity) for it in parts] == [False] * 5 + [True]
