"""Keeps the values of a failed assertion, and knows when a test runner is writing its message.

Nothing is evaluated. pytest hands the values to the functions that write its message, unittest's
methods hold them as arguments, and of a plain `assert` the frame's variables are kept. Which of
them are the assertion's sides is settled after the run, from its source. The variables are kept
in the other cases too, since their names tell which texts of the message are secrets.
"""

from __future__ import annotations

import _thread
import sys

from .snapshots import bases_of, error_field, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .recorder import Recorder
    from .state import CallState, FunctionState, PartAssertion

    Hooks = dict[str, Callable[[FrameType], None]]

_MAX_DROPPED = 200  # calls in one test that are kept only because an assertion failed in them
_MAX_UNSETTLED = 100
_UNITTEST = ("/unittest/case.py", "\\unittest\\case.py")


class _Thread(_thread._local):
    def __init__(self) -> None:
        # By the id of its code, the offset from which a function is writing a message.
        self.writers: dict[int, int] = {}
        # What pytest has explained so far of the assertion that is failing, and in which frame.
        self.place = (0, 0)
        self.explained: PartAssertion = {}
        self.shown: tuple[object, ...] = ()


class Assertions:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        recorder.is_reporting, recorder.went_uncaught = self.is_reporting, self.went_uncaught
        self._thread = _Thread()
        # By the id of the exception, those that may yet be caught.
        self._unsettled: dict[int, tuple[CallState, PartAssertion]] = {}
        self._dropped = 0

    def next_test(self) -> None:
        self._unsettled.clear()
        self._forget_explanation()
        self._dropped, self._recorder.may_be_reporting = 0, False
        self._recorder.values.budget.spent_on_assertions = 0

    def pytest_hooks(self) -> Hooks:
        return {
            "_call_reprcompare": self._pytest_compares,
            "_saferepr": self._pytest_shows,
            "_should_repr_global_name": self._pytest_shows,
            "_format_boolop": self._pytest_joins,
            "_format_assertmsg": self.report_begins,
            "_call_assertion_pass": lambda frame: self._forget_explanation(),
        }

    def unittest_hooks(self) -> Hooks:
        names = ("safe_repr", "_count_diff_hashable", "_count_diff_all_purpose")
        return dict.fromkeys(names, self._unittest_explains)

    def report_begins(self, frame: FrameType) -> None:
        """From here on, all that this frame does is for a failure's message."""
        self._thread.writers[id(frame.f_code)] = frame.f_lasti
        self._recorder.may_be_reporting = True
        self._recorder.budget.wake()  # a paused function's calls would not come to `is_reporting`

    def is_reporting(self, function: FunctionState, frame: FrameType, above: CallState) -> bool:
        """Whether this frame starts only so that a failure's message can be written."""
        caller, writers = frame.f_back, self._thread.writers
        if function.writes_text:
            if caller is not None and caller.f_code.co_filename.endswith(_UNITTEST):
                return True
            # Python sets `last_value` just before it prints the exception that ended the script.
            if above is self._recorder.outside.top and "last_value" in vars(sys):
                return True
        while writers and caller is not None:
            if caller.f_lasti >= writers.get(id(caller.f_code), sys.maxsize):
                return True
            caller = caller.f_back
        writers.clear()
        return False

    def raised_in(self, frame: FrameType, error: BaseException) -> None:
        """An exception for which `is_assertion` holds has come to a frame of the project."""
        recorder = self._recorder
        if not (recorder.has_values and self._is_own(frame)):
            return
        if self._dropped >= _MAX_DROPPED and frame not in recorder.running:
            self._unsettled.pop(id(error), None)  # an earlier exception may have had its address
            self._thread.shown = ()
            return
        beneath = _frames_of(error)[1:]
        if any(map(self._is_own, beneath)):
            return
        thread = self._thread
        is_explained = thread.place == _place_of(frame) and not beneath
        found, shown = (thread.explained, thread.shown) if is_explained else ({}, ())
        self._forget_explanation()
        self._unsettled.pop(id(error), None)
        call = self._call_of(frame)
        if call is None:
            return
        found["line"] = frame.f_lineno
        if beneath:
            found["at_exit"] = beneath[0].f_code.co_name in ("__exit__", "__aexit__")
            self._read_unittest_method(found, frame, beneath)
        elif not is_explained:
            found["ticks"] = dict(call.lines)
            found["dropped"] = {it.code.co_name: tick for it, tick in list(call.left_out.items())}
            found["tick"] = recorder.clock()
        elif shown:
            found["shown"] = recorder.values.of_operands(frame, shown)
        found["variables"] = recorder.values.of_variables(frame)
        if len(self._unsettled) >= _MAX_UNSETTLED:
            self._unsettled.pop(next(iter(self._unsettled)), None)
        self._unsettled[id(error)] = (call, found)

    def went_uncaught(self, error: BaseException) -> None:
        """The exception has ended the script, or has come to the test runner."""
        if is_assertion(error) and id(error) in self._unsettled:
            call, found = self._unsettled.pop(id(error))
            call.assertion = call.assertion or found  # of several subtests, the first

    def _is_own(self, frame: FrameType) -> bool:
        function = self._recorder.functions.get(id(frame.f_code))
        return function is not None and not function.inline

    def _call_of(self, frame: FrameType) -> CallState | None:
        recorder = self._recorder
        above = recorder.current()
        if above.in_report:
            return None
        if frame in recorder.running:
            return recorder.running[frame]
        if above.importing:
            return None
        self._dropped += 1
        return recorder.keep_late(recorder.functions[id(frame.f_code)], frame, frame.f_lineno)

    def _explanation_in(self, frame: FrameType) -> PartAssertion | None:
        """`frame` is of one of pytest's functions, which a rewritten `assert` may have called."""
        thread, caller = self._thread, frame.f_back
        self.report_begins(frame)
        if caller is None or not (self._recorder.has_values and self._is_own(caller)):
            return None
        if thread.place != _place_of(caller):
            thread.place, thread.explained, thread.shown = _place_of(caller), {}, ()
        thread.explained.setdefault("joined", [])
        return thread.explained

    def _forget_explanation(self) -> None:
        self._thread.place, self._thread.explained, self._thread.shown = (0, 0), {}, ()

    def _pytest_compares(self, frame: FrameType) -> None:
        """The last comparison that it explains is the outermost, and the last that was made."""
        found = self._explanation_in(frame)
        if found is not None and frame.f_back is not None:
            given = frame.f_locals
            results = given["results"]
            at = next((at for at, it in enumerate(results) if it is not True), 0)
            # Whether any other result is true is for the program's code to say.
            if len(results) == 1 or results[at] is False:
                operands = given["each_obj"][at : at + 2]
                found["compared"] = (at, self._recorder.values.of_operands(frame.f_back, operands))
            else:
                found.pop("compared", None)

    def _pytest_shows(self, frame: FrameType) -> None:
        """It shows an expression's value after those of its parts."""
        if self._explanation_in(frame) is not None:
            self._thread.shown = (frame.f_locals["obj"],)

    def _pytest_joins(self, frame: FrameType) -> None:
        found = self._explanation_in(frame)
        if found is not None:
            found["joined"].append(len(frame.f_locals["explanations"]))

    def _unittest_explains(self, frame: FrameType) -> None:
        """unittest first asks for a value's text once the comparison has failed."""
        method = frame.f_back
        while method is not None and method.f_code.co_filename == frame.f_code.co_filename:
            method = method.f_back
        if method is not None and method.f_code.co_filename.endswith(_UNITTEST):
            self.report_begins(method)

    def _read_unittest_method(
        self, found: PartAssertion, frame: FrameType, beneath: list[FrameType]
    ) -> None:
        for inner in beneath:
            code = inner.f_code
            if code.co_filename.endswith(_UNITTEST) and code.co_name.startswith("assert"):
                given: Any = inner.f_locals
                names = [it for it in code.co_varnames[1 : code.co_argcount][:2] if it != "msg"]
                if code.co_name == "assertCountEqual":  # which reassigns its parameters
                    names = ["first_seq", "second_seq"]
                if all(it in given for it in names):
                    operands = self._recorder.values.of_operands(frame, [given[it] for it in names])
                    found["method"] = (code.co_name, operands)
                return


def is_assertion(error: BaseException) -> bool:
    """`pytest.fail` and `pytest.raises` raise `Failed`, which is no `Exception`."""
    kind = type(error)
    if issubclass(kind, Exception):
        return issubclass(kind, AssertionError)
    return any(name_of(it) == "Failed" for it in bases_of(kind))


def _place_of(frame: FrameType) -> tuple[int, int]:
    return id(frame), id(frame.f_code)


def _frames_of(error: BaseException) -> list[FrameType]:
    frames, entry = [], error_field(error, "__traceback__")
    while entry is not None:
        frames.append(entry.tb_frame)
        entry = entry.tb_next
    return frames
