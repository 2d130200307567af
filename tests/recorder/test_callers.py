"""A call hangs from the call that caused it, also on another thread, greenlet or task.

In these programs, `work("x")` is always done for the function named `x`.
"""

import pytest

WORK = """
    def work(caller):
        return caller
    def tidy(caller):
        return caller
    """
LIBRARY = """
    import queue, threading
    class Worker:
        def __init__(self, kind):
            self.jobs = kind()
            threading.Thread(target=self.serve, daemon=True).start()
        def serve(self):
            while True:
                job, argument, done = self.jobs.get()
                job(argument)
                done.set()
        def do(self, job, argument):
            done = threading.Event()
            self.jobs.put((job, argument, done))
            done.wait()
    def logged(function):
        return lambda *arguments: function(*arguments)
    """


def assert_parents(run, count):
    calls = run.calls("work")
    found = [(it.returned, repr(run.path(it)[-2])) for it in calls]
    assert [it for it in found if it[0] != it[1]] == []
    assert len(calls) == count


@pytest.mark.parametrize("version", ["3.8", "3.14"])
def test_reused_threads_work_for_whoever_submitted_the_job(project_on, version):
    project = project_on(version)
    main = """
        import queue, sys, threading
        from concurrent.futures import ThreadPoolExecutor
        from multiprocessing.pool import ThreadPool
        sys.path.append("../library")
        import workers
        from jobs import tidy, work
        def set_up():
            queues = [workers.Worker(it) for it in (queue.Queue, queue.SimpleQueue)]
            return ThreadPoolExecutor(1), ThreadPool(1), *queues
        def first():
            executor.submit(work, "first").result()
            pool.apply(work, ["first"])
            known.do(work, "first")
            unknown.do(work, "<module>")
        def second():
            executor.submit(work, "second").result()
            pool.map(work, ["second"])
            known.do(work, "second")
        def decorated():
            thread = threading.Thread(target=workers.logged(work), args=["decorated"])
            thread.start()
            thread.join()
        def many():
            pool.map(tidy, range(300))
        def more():
            pool.map(tidy, range(300))
        executor, pool, known, unknown = set_up()
        first(), second(), decorated(), many(), more()
        pool.close()
        """
    run = project.trace({"main.py": main, "jobs.py": WORK, "../library/workers.py": LIBRARY})
    assert_parents(run, 8)
    assert [run.name(it) for it in run.call("more").left_out] == ["tidy"]


GEVENT = """
    import sys
    if sys.argv[1] == "patched":
        from gevent import monkey
        monkey.patch_all()
    import threading
    import gevent, gevent.pool, greenlet
    from jobs import tidy, work
    def news():
        gevent.sleep(0)
        work("news")
    def sport():
        for turn in range(1100):
            tidy(turn)
        gevent.sleep(0)
        gevent.sleep(0)
        work("sport")
    def weather():
        gevent.sleep(0)
        tidy(0)
    def start():
        return [gevent.spawn(it) for it in (weather, news, sport)]
    def pooled():
        gevent.pool.Pool(2).map(work, ["pooled"])
    def first():
        gevent.get_hub().threadpool.apply(work, ["first"])
    def second():
        gevent.get_hub().threadpool.apply(work, ["second"])
    def threaded():
        thread = threading.Thread(target=work, args=["threaded"])
        thread.start()
        thread.join()
    def inner():
        greenlet.getcurrent().parent.switch()
        work("inner")
    def plain():
        other = greenlet.greenlet(inner)
        other.switch()
        work("plain")
        other.switch()
    def main():
        plain()
        gevent.joinall(start())
        work("main")
        pooled(), first(), second(), threaded()
        gevent.get_hub().loop.run_callback(work, "<module>")
        gevent.sleep(0)
    main()
    """


@pytest.mark.parametrize(("version", "mode"), [("3.11", "patched"), ("3.14", "plain")])
def test_each_greenlet_has_its_own_current_call(project_on, version, mode):
    project = project_on(version)
    project.needs("import gevent")
    run = project.trace({"main.py": GEVENT, "jobs.py": WORK}, "main.py", mode)
    assert run.done.returncode == 0, run.done.stderr
    assert_parents(run, 10)
    assert run.path(run.call("news")) == ["<module>", "main", "start", "news"]
    assert run.path(run.call("inner")) == ["<module>", "main", "plain", "inner"]
    assert [run.name(it) for it in run.call("sport").left_out] == ["tidy"]
    assert not run.call("news").left_out


def test_anyio_works_for_the_coroutine_that_waits(project_on):
    project = project_on("3.14")
    project.needs("import anyio")
    main = """
        import anyio, anyio.from_thread
        from jobs import work
        async def back():
            work("back")
        def in_thread():
            anyio.from_thread.run(back)
        async def first():
            await anyio.to_thread.run_sync(work, "first")
        async def second():
            await anyio.to_thread.run_sync(work, "second")
            await anyio.to_thread.run_sync(in_thread)
        async def both():
            await first()
            async with anyio.create_task_group() as group:
                group.start_soon(second)
        def request(portal):
            portal.call(work, "request")
        anyio.run(both)
        with anyio.from_thread.start_blocking_portal() as portal:
            request(portal)
        """
    run = project.trace({"main.py": main, "jobs.py": WORK})
    assert_parents(run, 4)
    assert run.path(run.call("back")) == ["<module>", "both", "second", "in_thread", "back"]


def test_asgiref_works_for_the_call_that_waits(project_on):
    project = project_on("3.11")
    project.needs("import asgiref")
    main = """
        import asyncio
        from asgiref.sync import async_to_sync, sync_to_async
        from jobs import work
        async def first():
            await sync_to_async(work)("first")
        async def second():
            await sync_to_async(work)("second")
        async def both():
            await asyncio.gather(first(), second())
        def view():
            async_to_sync(both)()
            work("view")
        async def serve():
            await sync_to_async(view)()
        view()
        asyncio.run(serve())
        """
    run = project.trace({"main.py": main, "jobs.py": WORK})
    assert_parents(run, 6)
    assert [run.path(it)[1:] for it in run.calls("first")] == [
        ["view", "both", "first"],
        ["serve", "view", "both", "first"],
    ]
