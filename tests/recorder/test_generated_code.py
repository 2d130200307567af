"""Code that the project generates is not recorded, but the call above it says who made it."""

import msgspec
import pytest

from core.errors import UserError
from core.evidence.run_files import read_run
from core.recording.call_view import output_rows
from core.recording.format import NOT_KEPT, read_recording
from core.recording.run import find_flaw_in_run
from service.inputs.files import decode_text

MAKERS = """
import collections, dataclasses

def make_double():
    names = {}
    exec("def double(x): return x + x + 1", names)
    return names["double"]

def make_many():
    return [make_double() for _ in range(300)]

def translate(source):
    return compile(source, "page.html", "exec")

def load(code):
    names = {}
    exec(code, names)
    return names["render"]

def use(function):
    return function(2)

def first(items):
    return next(items)

def second(items):
    return next(items)

def calculate():
    return eval("1 + 1")

def use_libraries():
    Point = dataclasses.make_dataclass("Point", ["x"])
    return Point(1) == collections.namedtuple("Pair", "a b")(1, 2)

AT_IMPORT = [make_double()]
"""


def makers(run, call):
    calls = run.recording.calls
    return [it if it == NOT_KEPT else run.name(calls[it].function) for it in call.generated_by]


def test_a_call_names_the_maker_of_the_code_that_ran_beneath_it(project):
    script = """
from makers import *
use(make_double())
use(abs)
use(AT_IMPORT[0])
items = load(translate("def render():\\n yield 1\\n yield 2"))()
print(first(items), second(items), calculate(), use_libraries())
"""
    run = project.trace_and_compare({"makers.py": MAKERS, "main.py": script})
    made, plain, imported = run.calls("use")
    assert (makers(run, made), makers(run, plain)) == (["make_double"], [])
    assert [run.recording.calls[it].at_import for it in imported.generated_by] == [True]
    for name in ("load", "first", "second"):
        assert makers(run, run.call(name)) == ["translate"]
    assert not run.call("calculate").generated_by
    assert not run.call("use_libraries").generated_by

    damaged = msgspec.structs.replace(made, parent=None, generated_by=[1])
    content = msgspec.json.encode(msgspec.structs.replace(run.recording, calls=[damaged]))
    with pytest.raises(UserError, match="names a call that is not there"):
        read_recording(content, "run.glrun")


def test_a_maker_is_not_folded_away_and_a_dropped_one_is_marked(project):
    script = """
from makers import *
many = make_many()
use(many[5])
use(many[-1])
"""
    run = project.trace({"makers.py": MAKERS, "main.py": script})
    assert [makers(run, it) for it in run.calls("use")] == [["make_double"], [NOT_KEPT]]


def test_a_run_names_the_maker_by_its_own_order_of_calls(project, graph_of):
    script = """
from makers import *
def steps():
    yield
    yield use(abs)
later = steps()
next(later)
double = make_double()
next(later)
use(double)
"""
    files = {"makers.py": MAKERS, "main.py": script}
    content = msgspec.json.encode(project.trace(files).recording)
    graph = graph_of({name: text.encode() for name, text in files.items()})
    run = read_run(content, "run", graph, decode_text, lambda _: 0, is_passing=False)
    assert find_flaw_in_run(run) is None
    (maker,) = run.calls[-1].generated_by
    assert run.functions[run.calls[maker].function].name == "make_double"
    remark = output_rows(run, len(run.calls) - 1)[-1]
    assert f"{remark.label} {remark.text}" == f"ran code that call {maker} generated"
