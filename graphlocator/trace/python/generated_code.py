"""Code that the project made and gave to `exec` or `eval`, such as a compiled template.

It has no file, so its calls are not recorded. The call above it notes who made it. An audit hook
could tell that too, but it would run for each of the recorder's own calls of `id`.
"""

from __future__ import annotations

from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from .state import CallState, FunctionState

    Makers = dict[int, tuple[Callable[[], CodeType | None], CallState | None]]

_FIRST_SWEEP = 1_000  # entries


class GeneratedCode:
    def __init__(
        self, functions: dict[int, FunctionState], running: dict[FrameType, CallState]
    ) -> None:
        self._functions, self._running = functions, running
        # By the id of the code. The call is None if it was dropped.
        self.makers: Makers = {}
        self._next_sweep = _FIRST_SWEEP

    def returned(self, call: CallState, code: CodeType) -> None:
        """The first call to return a module's code compiled it, whichever call then runs it."""
        if code.co_name == "<module>" and not self._knows(code):
            self._add(code, call)

    def enters(self, frame: FrameType, above: CallState, now: int) -> bool:
        """Code that is not recorded starts or resumes. Returns whether the project made it."""
        code, caller = frame.f_code, frame.f_back
        if not self._knows(code):
            if code.co_name != "<module>" or caller is None:
                return False
            function = self._functions.get(id(caller.f_code))
            if function is None:
                return False
            self._add(code, above if function.inline else self._running.get(caller))
        maker = self.makers[id(code)][1]
        if maker is not above:
            above.generated_by[maker] = now
        return True

    def _knows(self, code: CodeType) -> bool:
        found = self.makers.get(id(code))
        return found is not None and found[0]() is code

    def _add(self, module: CodeType, maker: CallState | None) -> None:
        if len(self.makers) >= self._next_sweep:
            for key, (code, _) in list(self.makers.items()):
                if code() is None:
                    self.makers.pop(key, None)
            self._next_sweep = _FIRST_SWEEP + 2 * len(self.makers)
        waiting = [module]
        for it in waiting:
            self.makers[id(it)] = (ref(it), maker)
            waiting += [inner for inner in it.co_consts if type(inner) is type(module)]
