"""The recorder must not undo what another thread assigns to a closure's variable."""

import pytest

COUNTER = """
    import sys, threading
    sys.setswitchinterval(1e-5)
    TABLE = {n: [n] for n in range(300)}
    def count(times):
        n, lock = 0, threading.Lock()
        def bump():
            nonlocal n
            len(TABLE)
            with lock:
                n += 1
        def work():
            for _ in range(times):
                bump()
        threads = [threading.Thread(target=work) for _ in range(4)]
        for it in threads:
            it.start()
        while any(it.is_alive() for it in threads):
            pass
        return n
    """


@pytest.mark.parametrize("place", ["counter.py", "../library/counter.py"])
def test_locked_threads_lose_no_update(project, place):
    main = "import sys; sys.path.append('../library'); import counter; print(counter.count(3000))"
    run = project.trace({place: COUNTER, "main.py": main})
    assert run.done.stdout == "12000\n"


def test_a_closure_that_overflows_the_stack_prints_nothing_more(project):
    run = project.trace_and_compare("""
        def outer():
            def down(n):
                return down(n + 1)
            try:
                down(0)
            except RecursionError:
                print("deep")
        outer()
        """)
    assert run.done.stdout == "deep\n"
