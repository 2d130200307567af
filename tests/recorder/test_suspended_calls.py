"""A generator or a coroutine is not credited with what other code did while it was suspended."""

PROGRAM = """
import asyncio, contextlib

class Box:
    def __init__(self):
        self.own, self.other, self.shared, self.items = 0, 0, 0, []

LEVEL = 0

@contextlib.contextmanager
def scope(box):
    box.own += 1
    yield LEVEL
    box.own -= 1

def steps(box):
    box.own = 1
    yield
    box.shared += 1
    yield

def fill(box):
    box.items.append("own")
    yield

def count(box):
    for _ in range(20_000):
        box.own += 1
        yield

async def wait(box):
    box.own = 1
    await asyncio.sleep(0)

async def meddle(box):
    box.other = 1

def read():
    raise EOFError

def relay():
    yield

@contextlib.contextmanager
def guard():
    try:
        yield from relay()
    finally:
        pass

@contextlib.contextmanager
def annotate():
    try:
        yield
    except EOFError as error:
        error.where = "here"
        raise

@contextlib.contextmanager
def convert():
    try:
        yield
    except EOFError as error:
        raise KeyError from error

def within(manager):
    with manager():
        read()

def divide():
    return 1 / (yield)

async def fail():
    await asyncio.sleep(0)
    raise ValueError

async def join():
    await asyncio.ensure_future(fail())

async def sleep():
    await asyncio.sleep(60)
"""


def trace(project, script):
    files = {"program.py": PROGRAM, "main.py": f"import program\nfrom program import *\n{script}"}
    return project.trace_and_compare(files)


def test_only_the_changes_made_while_it_ran_are_its_own(project):
    script = """
box = Box()
with scope(box):
    box.other = program.LEVEL = 5
box = Box()
for _ in steps(box):
    box.other += 1
    box.shared = box.shared or 10
box = Box()
for _ in fill(box):
    box.items.insert(0, "other")
async def both(box):
    await asyncio.gather(wait(box), meddle(box))
asyncio.run(both(Box()))
"""
    run = trace(project, script)
    scope, steps, fill = (run.call(it) for it in ("scope", "steps", "fill"))
    assert (scope.changes, scope.changed, scope.partial) == ([], {}, False)
    assert run.changes(steps) == {"box.own": ("0", "1"), "box.shared": ("10", "11")}
    assert not steps.changes_cut
    assert (fill.changes, fill.changes_cut, fill.partial) == ([], True, True)
    assert "other=1" not in run.call("wait").changed["box"]
    assert run.changes(run.call("wait")) == {"box.own": ("0", "1")}


def test_changes_stop_where_the_inputs_are_no_longer_read(project):
    run = trace(project, "box = Box()\nfor _ in count(box):\n    box.other += 1")
    call = run.call("count")
    assert list(run.changes(call)) == ["box.own"]
    assert call.changes_cut
    assert call.partial


def test_an_exception_that_was_only_thrown_in_is_not_its_outcome(project):
    script = """
for manager in (guard, annotate, convert):
    with contextlib.suppress(EOFError, KeyError):
        within(manager)
with contextlib.suppress(ZeroDivisionError):
    it = divide()
    next(it)
    it.send(0)
async def main():
    with contextlib.suppress(ValueError):
        await join()
    task = asyncio.ensure_future(sleep())
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
asyncio.run(main())
"""
    run = trace(project, script)
    for name, error in (("guard", "EOFError"), ("relay", "EOFError"), ("sleep", "CancelledError")):
        call = run.call(name)
        assert (call.raised, call.ended) == (None, f"by {error}, which was only thrown into it")
    own = {"annotate": "EOF", "convert": "Key", "divide": "ZeroDivision", "join": "Value"}
    for name, error in own.items():
        assert run.call(name).raised.startswith(f"{error}Error")
    assert [run.path(it)[1:] for it in run.calls("read")] == [["within", "read"]] * 3


def test_a_secret_that_was_there_only_at_a_suspension_is_masked(project):
    script = """
def sign(headers):
    headers[0][1] = "opens" + "esame"[::-1]
    yield
headers = [["Authorization", ""]]
for _ in sign(headers):
    headers[0][1] = ""
"""
    run = project.trace(script)
    assert list(run.changes(run.call("sign"))) == ["headers[0][1]"]
    assert not any("opensemase" in it.text for it in run.recording.values)
