"""The calls that are made while a module is imported, such as in `RATES = build_rates()`.

They are taken on the chance that they will matter. Only those are saved that made or changed a
global which a kept call names, or generated code that ran beneath one.
"""

from __future__ import annotations

from .call_values import global_keys, identity_in
from .code_names import assigned_after

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import FrameType

    from .state import CallState, FunctionState

# Pairs of a total and an allowance: below that total, each function gets so many calls.
_ALLOWANCES = ((300, 50), (600, 5), (2_000, 1))
_MAX_ASSIGNING = 3_000  # the total up to which a call is taken whose result is assigned
_MAX_DEEP = 10_000


class ImportCalls:
    def __init__(self, functions: dict[int, FunctionState]) -> None:
        self._functions = functions
        self._count = 0
        # Each call that a module made itself, followed by those beneath it.
        self._trees: dict[CallState, list[CallState]] = {}
        self._assigned: dict[CallState, list[tuple[CallState, str]]] = {}  # by the module's call

    def admits(self, function: FunctionState, frame: FrameType, above: CallState) -> bool:
        if above.frame is None or above.function is None:
            return False
        if function.is_deep:
            return self._count < _MAX_DEEP
        caller = frame.f_back
        while caller is not None and caller is not above.frame:
            between = self._functions.get(id(caller.f_code))
            if between is not None and not between.code.co_name.startswith("<"):
                return False  # a class's body, or a call that was dropped
            caller = caller.f_back
        allowance = next((calls for most, calls in _ALLOWANCES if self._count < most), 0)
        if function.kept_at_import < allowance:
            return True
        is_direct = above.function.is_module and frame.f_back is above.frame
        return is_direct and self._count < _MAX_ASSIGNING and _assigns_data(above.frame)

    def add(self, call: CallState, function: FunctionState, above: CallState) -> None:
        self._count += 1
        function.kept_at_import += 1
        root = call
        while root.parent and root.parent.function and not root.parent.function.is_module:
            root = root.parent
        self._trees.setdefault(root, []).append(call)
        if root is call and above.frame is not None:
            names = assigned_after(above.frame.f_code, above.frame.f_lasti)
            self._assigned.setdefault(above, []).extend((call, it) for it in names)

    def module_ended(self, module: CallState, frame: FrameType) -> None:
        for call, name in self._assigned.pop(module, ()):
            call.made += global_keys(frame.f_globals, name)

    def needed_by(
        self, functions: Iterable[FunctionState], makers: set[CallState | None]
    ) -> set[CallState]:
        """The calls that made what these functions read, and those makers, with their callers."""
        wanted = {key for it in functions for key in list(it.globals_read)}
        needed: set[CallState] = set()
        for root, calls in reversed(list(self._trees.items())):  # a maker comes before its users
            outputs = [*(root.returned or ()), *list(root.changed.values())]
            made = [key for it in calls for key in it.made]
            made += [key for it in outputs for key in identity_in(it)]
            is_asked_for = any(
                it in makers or (it.function and it.function.is_deep) for it in calls
            )
            if wanted.isdisjoint(made) and not is_asked_for:
                continue
            needed.update(calls)
            wanted.update(key for it in list(root.arguments.values()) for key in identity_in(it))
            for function in {it.function for it in calls if it.function}:
                wanted.update(list(function.globals_read))
            above = root.parent
            while above is not None and above.importing:
                needed.add(above)
                above = above.parent
        return needed


def _assigns_data(module: FrameType) -> bool:
    """Whether the module's statement assigns a name, other than by decorating a definition."""
    code = module.f_code
    names = assigned_after(code, module.f_lasti)
    return bool(names) and all(
        it.co_name != names[0] for it in code.co_consts if type(it) is type(code)
    )
