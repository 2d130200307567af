import sys
from collections import defaultdict
from textwrap import dedent

import msgspec
import pytest

from core.digests import digest_of
from core.errors import UserError
from core.recording.format import (
    FORMAT,
    VERSION,
    Call,
    RecordedFile,
    RecordedFunction,
    RecordedTest,
    Recording,
)
from core.recording.match_functions import MatchedRecording, match_recording
from tests.runs.support import names

PATH = "/srv/ci/project/shop/cart.py"
CART = dedent("""\
    def same(function):
        return function


    class Cart:
        def __init__(self):
            self.prices = [1]

        @same
        def total(
            self,
            rate={"a:": 1}["a:"],
        ):
            def taxed(price):
                return price * rate

            class Row:
                size = 1

            return sum(map(lambda it: taxed(it), self.prices))


    class Order:
        def __init__(self):
            self.cart = Cart()


    def refund():
        return -1


    def double(x): return 2 * x
    def triple(x): return 3 * x
    """)
CART_ID = "shop/cart.py::Cart"


def recorded(*tests, text=CART, bare=False, outside=""):
    """A real run of `text`. Each test is an outcome and a statement."""
    functions, calls, module = {}, [], {}

    def run(code, test=None):
        lines = defaultdict(list)

        def trace(frame, event, _):
            own = frame.f_code
            if own.co_filename != PATH:
                return None
            if event == "call":
                name = own.co_name if bare else own.co_qualname
                at = functions.setdefault(
                    RecordedFunction(0, name, own.co_firstlineno), len(functions)
                )
                calls.append(Call(at, test=test))
            elif event == "line":
                lines[0].append(frame.f_lineno)
            return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            exec(code, module)
        finally:
            sys.settrace(before)
        return dict(lines)

    import_lines = run(compile(text, PATH, "exec"))
    calls.clear()
    ran = [
        RecordedTest(code, outcome, lines=run(code, at)) for at, (outcome, code) in enumerate(tests)
    ]
    lines = run(outside)
    return Recording(
        format=FORMAT,
        version=VERSION,
        command=["python"],
        exit_status=1,
        python="3",
        root="/srv/ci/project",
        has_values=False,
        files=[RecordedFile(PATH, digest_of(text.encode()))],
        functions=list(functions),
        calls=calls,
        tests=ran,
        lines=lines,
        import_lines=import_lines,
        limits=[],
    )


def places(recording, matched):
    return {
        (function.name.rpartition(".")[2], function.line): (vertex, shift)
        for function, vertex, shift in zip(
            recording.functions, matched.vertices, matched.shifts, strict=True
        )
    }


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("shift", [0, 2, 19])
def test_each_function_finds_its_vertex(graph_of, bare, shift):
    recording = recorded(bare=bare, outside="Order().cart.total(); double(1)")
    matched = match_recording(recording, graph_of({"shop/cart.py": "#\n" * shift + CART}))
    total = f"{CART_ID}.total"
    assert places(recording, matched) == {
        ("<module>", 1): ("shop/cart.py", 0),
        ("same", 1): ("shop/cart.py::same", shift),
        ("Cart", 5): (CART_ID, shift),
        ("__init__", 6): (f"{CART_ID}.__init__", shift),
        ("total", 9): (total, shift),
        ("taxed", 14): (total, shift),
        ("Row", 17): (total, shift),
        ("<lambda>", 20): (total, shift),
        ("Order", 23): ("shop/cart.py::Order", shift),
        ("__init__", 24): ("shop/cart.py::Order.__init__", shift),
        ("double", 32): ("shop/cart.py::double", shift),
    }
    ran = {"Cart.__init__", "Cart.total", "Order.__init__", "double"}
    assert names(matched.failing.functions) == ran
    assert matched.failing.lines == {
        "shop/cart.py": [line + shift for line in (7, 14, 15, 17, 18, 20, 25, 32)]
    }
    assert (matched.whole, matched.passed_lines) == (matched.failing, {})
    assert matched.unmatched == (["shop/cart.py differs from the code that ran."] if shift else [])
    assert msgspec.json.decode(msgspec.json.encode(matched), type=MatchedRecording) == matched


def test_of_two_namesakes_the_one_that_ran_moved_as_its_neighbours_did(graph_of):
    recording = recorded(bare=True, outside="Cart()")
    rdfs = graph_of(
        {
            "shop/cart.py": CART.replace(
                "class Cart:", "class New:\n    def __init__(self):\n        pass\n\n\nclass Cart:"
            )
        }
    )
    assert names(match_recording(recording, rdfs).failing.functions) == {"Cart.__init__"}


@pytest.mark.parametrize("bare", [False, True])
def test_a_function_that_is_gone_lends_its_lines_to_no_other(graph_of, bare):
    recording = recorded(bare=bare, outside="refund(); Cart()")
    matched = match_recording(recording, graph_of({"shop/cart.py": CART.replace("refund", "pay")}))
    assert places(recording, matched)["refund", 28] == (None, 0)
    assert matched.failing.lines == {"shop/cart.py": [7]}
    assert matched.unmatched[1] == "refund ran, but is not in this code."


def test_failed_and_passed_tests_are_kept_apart(graph_of):
    tests = ("passed", "triple(1)"), ("failed", "Cart()"), ("skipped", ""), ("passed", "refund()")
    recording = recorded(*tests, outside="double(1)")
    rdfs = graph_of({"shop/cart.py": CART})
    for each in (recording, msgspec.structs.replace(recording, calls=[])):
        matched = match_recording(each, rdfs)
        assert names(matched.failing.functions) == {"Cart.__init__"}
        assert matched.passed_lines == {"shop/cart.py": {29: 1, 33: 1}}
        assert names(matched.whole.functions) == {"Cart.__init__", "double", "triple", "refund"}


def test_import_time_counts_only_when_nothing_else_ran(graph_of):
    matched = match_recording(recorded(), graph_of({"shop/cart.py": CART}))
    assert names(matched.failing.functions) == {"same"}
    assert (matched.whole.functions, matched.whole.lines) == ([], {})


def test_a_script_is_not_its_namesake_and_libraries_are_not_missed(graph_of):
    files = [
        RecordedFile("repro.py", "0", "import shop\nshop.run()\n"),
        RecordedFile("/srv/ci/project/shop/new.py"),
        RecordedFile("/opt/venv/lib/python3.9/site-packages/requests/cart.py"),
        RecordedFile("/elsewhere/tool.py", digest_of(b"x = 1\n")),
    ]
    recording = recorded(outside="Cart()")
    recording.files.extend(files)
    rdfs = graph_of({"shop/cart.py": CART, "repro.py": "print(1)\n", "bin/tool.py": "x = 1\n"})
    matched = match_recording(recording, rdfs)
    assert matched.paths == ["shop/cart.py", None, None, None, "bin/tool.py"]
    assert matched.unmatched == ["shop/new.py is not in this repository."]


def test_another_project_s_recording_shows_a_path_from_each_side(graph_of):
    with pytest.raises(UserError, match=rf"{PATH}, and the repository has bank/loan\.py"):
        match_recording(recorded(), graph_of({"bank/loan.py": "x = 1"}))


def test_a_nested_function_is_not_the_method_of_its_name(graph_of):
    text = "def make():\n    def run():\n        pass\n    run()\n"
    text += "class Job:\n    def run(self):\n        pass\n"
    recording = recorded(text=text, bare=True, outside="make()")
    matched = match_recording(recording, graph_of({"shop/cart.py": "#\n" * 9 + text}))
    assert places(recording, matched)["run", 2] == ("shop/cart.py::make", 9)
    assert names(matched.failing.functions) == {"make"}


def test_def_lines_that_now_lie_in_a_body_do_not_count(graph_of):
    matched = match_recording(
        recorded(),
        graph_of(
            {
                "shop/cart.py": CART.replace("def refund", "\ndef refund").replace(
                    "        self.cart =", "        self.paid = False\n        self.cart ="
                )
            }
        ),
    )
    assert names(matched.failing.functions) == {"same"}
