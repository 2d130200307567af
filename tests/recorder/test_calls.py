from core.digests import digest_of

SHOP = {
    "shop.py": """
        def cents(x):
            return int(x * 100)

        def total(prices, *more, tax=0, **options):
            if not prices:
                return 0
            return sum([cents(it) for it in prices])

        def never():
            return 1

        UNIT = cents(1)
        """,
    "main.py": """
        import shop
        assert shop.total([0.29, 0.5, 0.5], tax=1) == 129, "off by one"
        """,
}


def test_a_failing_script_gives_its_calls_values_and_lines(project):
    run = project.trace_and_compare(SHOP)
    root, total, first, second = run.recording.calls
    assert (root.raised, root.parent, root.lines) == ("AssertionError: off by one", None, [1, 2])
    assert list(total.arguments.items()) == [
        ("prices", "[0.29, 0.5, 0.5]"),
        ("more", "()"),
        ("tax", "1"),
        ("options", "{}"),
    ]
    assert (total.line, total.lines, total.returned) == (2, [5, 7], "128")
    assert (first.arguments, first.returned, first.line) == ({"x": "0.29"}, "28", 7)
    assert run.path(first) == ["<module>", "total", "cents"]
    assert (first.repeats, second.repeats) == (1, 2)
    assert run.lines(run.recording.lines, "shop.py") == [2, 5, 7]
    assert run.lines(run.recording.import_lines, "shop.py") == [1, 2, 4, 9, 12]
    for file in run.recording.files:
        assert file.digest == digest_of((project.folder / file.path).read_bytes())
        assert (file.text is not None) == file.path.endswith("main.py")
    assert "never" not in [it.name for it in run.recording.functions]
    assert (run.recording.exit_status, run.recording.limits) == (1, [])
    assert project.trace(SHOP).recording == run.recording


def test_a_command_and_a_module_are_roots(project):
    code = "import shop\ndef go(): return shop.cents(2)\nexec('def f(): pass\\nf()')\ngo()"
    run = project.trace(SHOP, "-c", code)
    assert run.path(run.recording.calls[-1]) == ["<module>", "go", "cents"]
    assert len(run.recording.calls) == 3
    assert code in [it.text for it in run.recording.files]
    run = project.trace(SHOP, "-m", "main")
    assert run.path(run.call("total")) == ["<module>", "total"]


def test_generators_and_coroutines_are_one_call_each(project):
    run = project.trace_and_compare("""
        import asyncio
        def count(seen, n):
            for it in range(n):
                seen.append(it)
                yield it
            return "done"
        def relay():
            return (yield from count([], 9))
        def broken():
            yield 1
        async def ticks():
            await asyncio.sleep(0)
            yield "tick"
        async def work(n):
            await asyncio.sleep(0)
            return [it async for it in ticks()] * n
        async def both():
            return await asyncio.gather(work(1), work(2))
        list(relay())
        it = broken()
        next(it)
        try:
            it.throw(ValueError("thrown"))
        except ValueError:
            pass
        asyncio.run(both())
        """)
    count = run.call("count")
    assert (count.yielded, count.returned) == ([*"012345678"], "'done'")
    assert count.changed == {"seen": "[0, 1, 2, 3, 4, 5, 6, 7, 8]"}
    assert run.call("relay").returned == "'done'"
    assert run.call("broken").ended == "by ValueError, which was only thrown into it"
    assert [it.returned for it in run.calls("work")] == ["['tick']", "['tick', 'tick']"]
    assert [it.yielded for it in run.calls("ticks")] == [["'tick'"]] * 2
    assert run.path(run.calls("ticks")[1]) == ["<module>", "both", "work", "ticks"]


def test_an_exception_is_told_from_a_return(project):
    run = project.trace_and_compare("""
        def caught():
            try:
                {}["a"]
            except KeyError:
                return None
        def passed_on():
            try:
                {}["b"]
            finally:
                try:
                    int("x")
                except ValueError:
                    pass
        caught()
        passed_on()
        """)
    assert (run.call("caught").returned, run.call("caught").raised) == ("None", None)
    assert (run.call("passed_on").returned, run.call("passed_on").raised) == (None, "KeyError: 'b'")


def test_threads_and_processes_are_followed(project):
    run = project.trace_and_compare("""
        import multiprocessing, subprocess, sys, threading
        from concurrent.futures import ThreadPoolExecutor
        def work(where):
            return where
        def in_thread():
            thread = threading.Thread(target=work, args=["thread"])
            thread.start()
            thread.join()
        def first(pool):
            pool.submit(work, "first").result()
        def second(pool):
            pool.submit(work, "second").result()
        def in_pool(method):
            with multiprocessing.get_context(method).Pool(1) as pool:
                pool.map(work, [method])
        if __name__ == "__main__":
            in_pool("fork")
            in_pool("spawn")
            in_thread()
            with ThreadPoolExecutor(1) as pool:
                first(pool)
                second(pool)
            subprocess.run([sys.executable, "-c", "import main; main.work('child')"])
        """)
    assert {it.returned: run.path(it)[:-1] for it in run.calls("work")} == {
        "'thread'": ["<module>", "in_thread"],
        "'first'": ["<module>", "first"],
        "'second'": ["<module>", "second"],
        "'fork'": ["<module>", "in_pool"],
        "'spawn'": ["<module>", "in_pool"],
        "'child'": ["<module>", "<module>"],
    }


def test_a_long_run_keeps_the_rare_the_last_and_the_failing_calls(project):
    library = """
        def rare(n):
            return n
        def check(n):
            return 1 / (29_999 - n)
        def step(n):
            if n == 20_000:
                rare(n)
            return check(n)
        def branch(n):
            n += 1
            if n == 25_000:
                return "odd"
        def run(count):
            for n in range(count):
                branch(n)
                step(n)
        """
    script = """
        import library
        library.run(26_000)
        library.step(-7)
        try:
            library.run(30_000)
        except ZeroDivisionError as error:
            raise ValueError("no good") from error
        """
    run = project.trace_and_compare({"library.py": library, "main.py": script})
    assert len(run.recording.calls) < 1000
    assert "only some calls" in run.recording.limits[0]
    assert run.path(run.calls("rare")[0]) == ["<module>", "run", "step", "rare"]
    (odd,) = [it for it in run.calls("branch") if it.returned == "'odd'"]
    assert (odd.late, odd.arguments) == (True, {})  # its `n` is no longer what came in
    assert {"n": "-7"} in [it.arguments for it in run.calls("check")]
    (failing,) = [it for it in run.calls("check") if it.raised]
    assert failing.arguments == {"n": "29999"}
    assert run.path(failing) == ["<module>", "run", "step", "check"]
    assert {"step", "check", "branch"} <= set(map(run.name, run.calls("run")[0].left_out))
    assert run.lines(run.recording.lines, "library.py") == [2, 4, 6, 7, 8, 10, 11, 12, 14, 15, 16]


def test_more_calls_can_be_asked_for(project):
    script = "def f(n): pass\ndef g():\n    for n in range(3000): f(n)\ng()"
    assert len(project.trace(script, flags=["--calls", "5000"]).calls("f")) == 3000


def test_left_out_names_all_that_ran_beneath_a_call(project):
    library = """
        def even(n): pass
        def odd(n): pass
        def numbers(n):
            yield (odd if n % 2 else even)(n)
        def step(n):
            return list(map(lambda it: it, numbers(n)))
        def evens():
            for n in range(0, 4000, 2): step(n)
        def odds():
            for n in range(1, 4000, 2): step(n)
        def run():
            evens(), odds(), evens()
        def while_importing(): pass
        while_importing()
        """
    run = project.trace({"library.py": library, "main.py": "import library\nlibrary.run()"})
    calls = run.recording.calls
    beneath = [{run.name(it) for it in call.left_out} for call in calls]
    for call, names in reversed(list(zip(calls, beneath, strict=True))):
        if call.parent is not None:
            beneath[call.parent] |= names | {run.name(call.function)}
    assert run.recording.limits
    for call, names in zip(calls, beneath, strict=True):
        name = run.name(call.function)
        if name == "step":
            name = "odds" if int(call.arguments["n"]) % 2 else "evens"
        if name in ("evens", "odds") and not call.late:
            assert names - {"step"} == {"numbers", name[:-1]}
    assert "while_importing" in [it.name for it in run.recording.functions]


def test_a_failure_while_importing_keeps_its_stack(project):
    files = {"main.py": "import a", "a.py": "import b", "b.py": "def f(x): 1 / x\nf(0)"}
    run = project.trace_and_compare(files)
    assert run.path(run.call("f")) == ["<module>"] * 3 + ["f"]
    assert run.call("f").arguments == {"x": "0"}


def test_the_project_is_the_checkout_less_what_is_installed(project):
    files = {
        ".git/HEAD": "",
        "own.py": "def own(): pass",
        "env/pyvenv.cfg": "",
        "env/lib/installed.py": "def installed(): pass",
        "docs/main.py": "import own, installed\nown.own()\ninstalled.installed()",
        "docs/other.py": "import json, installed\ninstalled.installed()",
    }
    where = {"within": "docs", "PYTHONPATH": f"{project.folder}:{project.folder}/env/lib"}
    run = project.trace(files, **where)
    assert (len(run.calls("own")), run.calls("installed")) == (1, [])
    assert project.trace({}, "other.py", **where).done.stderr.endswith("--include installed.\n")
    for included in ("installed", "../env/lib"):
        assert project.trace({}, flags=["--include", included], **where).calls("installed")
