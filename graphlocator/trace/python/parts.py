"""Writes what one process has recorded, for `trace` to join with the other processes' parts."""

from __future__ import annotations

import marshal
import os
import sys
import time

from . import endings
from .allowance import MOST_HELD
from .snapshots import is_the_programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .calls import Call, Coverage, Function
    from .tree import Tree

_PAUSE = 25  # times as long as the last saving took, before the next
_EARLY_SAVES = 30  # of a run that is still tiny, which come without a pause
# Held here, since tests replace these in their modules.
_now, _open, _replace, _pid = time.perf_counter, open, os.replace, os.getpid


class Part:
    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree, self._folder = tree, folder
        self._name = f"{time.time_ns():020}-{_pid()}"
        self._due = 0.0
        self._saves = 0

    def checkpoint(self) -> None:
        """Saves now and then, for a process that is killed or crashes the interpreter."""
        is_early = self._saves < _EARLY_SAVES and self._tree.allowance.held < _EARLY_SAVES
        began = _now()
        if is_early or began >= self._due:
            self._due = float("inf")  # other threads must not join in
            self.save(complete=False)
            self._saves += 1
            self._due = _now() + (_now() - began) * _PAUSE

    def forked(self) -> None:
        """The parent saves what came before. Only the calls that are under way are needed here."""
        tree = self._tree
        tree.process = _pid()
        self._name += f"+{tree.clock():012}-{tree.process}"
        tree.tests = [it for it in tree.tests if it is tree.test]
        for test in (tree.outside, tree.test):
            test.calls = [it for it in test.calls if it.frame is not None]
        tree.test.ended = True  # its outcome is the parent's to tell
        tree.allowance.held = len(tree.running)
        self._due = 0.0

    def finish(self) -> None:
        tree = self._tree
        tree.check()
        tree.stop()
        # An exception inside a listener, as from Ctrl+C, ends the listening before the calls.
        error = getattr(sys, "last_value", None)
        call = tree.thread.call
        while error is not None and call.frame is not None and call.frame in tree.running:
            endings.raised(tree, call, call.frame, error)
            call = tree.thread.call
        if type(error) is KeyboardInterrupt or type(error) is RecursionError:
            tree.limits.discard("displaced")
        self.save(complete=True)

    def save(self, complete: bool, ending: str | None = None) -> None:
        """`ending` says how the calls that are under way are about to end."""
        tree, path = self._tree, f"{self._folder}{os.sep}{self._name}"
        try:
            # Apart from the rest, so that each source is written once and not at every save.
            if sources := tree.sources[:]:
                _write(f"{path}-{tree.clock():012}.sources", sources)
                del tree.sources[: len(sources)]
            _write(f"{path}.part", self._content(complete, ending))
        except Exception as fault:  # the command is over, or the disk is full
            if is_the_programs(fault):
                raise

    def _content(self, complete: bool, ending: str | None) -> dict[str, Any]:
        tree, scope = self._tree, self._tree.scope
        tests = [tree.outside, *tree.tests]
        places: dict[Function, int] = {}

        def place(function: Function) -> int:
            return places.setdefault(function, len(places))

        def lines(coverage: Coverage) -> dict[int, list[int]]:
            return {place(it): list(ran) for it, ran in list(coverage.items()) if ran}

        def row(call: Call) -> tuple[Any, ...]:
            assert call.function is not None
            parent = call.parent
            while parent is not None and parent.function is not None and not parent.process:
                parent = parent.parent  # an import
            return (
                (call.process, call.tick),
                (parent.process, parent.tick) if parent else None,
                place(call.function),
                call.line,
                call.arguments,
                call.changed,
                call.returned,
                (call.yielded, call.yields),
                call.raised,
                call.lines,
                [place(it) for it in list(call.left_out)],
                call.late,
            )

        content = {
            "python": sys.version.split()[0],
            "complete": complete,
            "endings": {
                (it.process, it.tick): ending
                for it in list(tree.running.values())
                if it.process == tree.process
            },
            "script": scope.script,
            "script_text": scope.script_text,
            "candidates": [it for it in scope.imported if _is_installed(it)],
            "limits": [*tree.limits, *["full"] * (tree.allowance.held >= MOST_HELD)],
            "imports": lines(tree.imports),
            "tests": [
                (
                    it.id,
                    it.outcome if it.ended else "unfinished",
                    it.message,
                    it.thinned,
                    lines(it.coverage),
                    [row(call) for call in list(it.calls)],
                )
                for it in tests
            ],
        }
        content["functions"] = [_describe(it) for it in places]
        return content


def _write(path: str, value: Any) -> None:
    content = marshal.dumps(value, 4)
    with _open(f"{path}.new", "wb") as file:
        file.write(content)
    _replace(f"{path}.new", path)


def _describe(function: Function) -> tuple[str, str, int, bool, frozenset[str]]:
    code = function.code
    name = getattr(code, "co_qualname", code.co_name)
    return (function.path, name, code.co_firstlineno, function.inline, function.names)


def _is_installed(name: str) -> bool:
    module = sys.modules.get(name)
    path = vars(module).get("__file__") if type(module) is type(sys) else None
    if type(path) is not str:
        return False
    return "-packages" in path or not path.startswith(os.path.dirname(os.__file__))
