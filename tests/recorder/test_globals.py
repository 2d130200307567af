"""A call's closure variables and globals, and the calls that made those at import."""

RATES = """
    def load():
        return {"eu": 0.2}
    def build_rates(raw):
        return {name: scale(rate) for name, rate in raw.items()}
    def scale(rate):
        return rate * 100
    def register(function):
        HANDLERS.append(function)
        return function
    def limit():
        return 5
    def unrelated():
        return [1]
    HANDLERS = []
    _raw = load()
    RATES = build_rates(_raw)
    LIMIT = limit()
    OTHER = unrelated()
    @register
    def handle(): pass
    """
SHOP = """
    import rates
    from rates import HANDLERS, LIMIT
    def tax(region):
        return min(rates.RATES[region], LIMIT) + len(HANDLERS)
    """


def test_globals_that_are_data_are_inputs_with_their_changes(project):
    run = project.trace_and_compare("""
        import logging, os
        from typing import List
        class Shop: pass
        log, CACHE, count, total, OLD = logging.getLogger(), {}, 0, 5, 1
        def helper(): pass
        def visit(shop):
            global count, fresh, OLD
            count += 1
            fresh = "new"
            del OLD
            shop.total = [CACHE.setdefault(it, 1) for it in "a"]
            return os.sep, Shop, helper, log, List, len
        visit(Shop())
        """)
    call = run.call("visit")
    assert set(call.globals) == {"count", "OLD", "CACHE"}
    assert run.changes(call) == {
        "shop.total": (None, ""),
        "count": ("0", "1"),
        "fresh": (None, "new"),
        "OLD": ("1", None),
        "CACHE['a']": (None, "1"),
    }


def test_a_closure_has_its_variables_and_shows_what_it_wraps(project):
    run = project.trace_and_compare("""
        import functools
        def counted(function):
            calls, seen = 0, []
            @functools.wraps(function)
            def wrapper(n):
                nonlocal calls
                calls += 1
                seen.append(n)
                return function(n)
            return wrapper
        @counted
        def double(n):
            return 2 * n
        double(4)
        """)
    call = run.call("wrapper")
    assert run.part(call, "function").text == "<function double>"
    assert run.changes(call) == {"calls": ("0", "1"), "seen[0]": (None, "4")}
    assert run.part(run.call("counted"), "returned.function").text == "<function double>"


def test_the_calls_that_made_a_named_global_at_import_are_kept(project):
    files = {"rates.py": RATES, "shop.py": SHOP, "main.py": "import shop\nshop.tax('eu')"}
    run = project.trace_and_compare(files)
    made = [run.name(it.function) for it in run.recording.calls if it.at_import]
    assert made == ["<module>", "<module>", "load", "build_rates", "scale", "limit", "register"]
    assert run.path(run.call("scale")) == ["<module>"] * 3 + ["build_rates", "scale"]
    built, read = run.call("build_rates"), run.call("tax")
    assert run.part(built, "returned").identity == run.part(read, "rates.RATES").identity
    assert run.lines(run.recording.lines, "rates.py") == []
