"""The ways in which a kept call stops: it returns, is suspended, or raises."""

from __future__ import annotations

from .allowance import MOST_HELD
from .snapshots import error_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .calls import Call
    from .tree import Tree

_CHAINED = 4  # exceptions that are followed back through `raise … from` and `except`
_STACK_ENDS = 100  # frames that are kept at each end of a long traceback


def returned(tree: Tree, call: Call, frame: FrameType, value: object) -> None:
    tree.leave(call, frame)
    if not call.importing:
        tree.values.end(call, value)


def suspended(tree: Tree, call: Call, frame: FrameType, value: object) -> None:
    tree.leave(call, frame)
    assert call.function is not None
    call.function.suspended[id(frame)] = call
    tree.values.suspend(call, call.function, value)


def raised(tree: Tree, call: Call, frame: FrameType, error: BaseException | None) -> None:
    tree.leave(call, frame)
    assert call.function is not None
    assert call.parent is not None
    kind = type(error)
    if call.importing:
        # Trying an import that may be missing is no failure.
        if (
            call.parent.importing
            or issubclass(kind, ImportError)
            or not issubclass(kind, Exception)
        ):
            return
        call.frame_id = id(frame)
        call.line = call.parent.frame.f_lineno if call.parent.frame else None
        call.left_out = {}
        tree.register(call, call.function)
    tree.values.fail(call, None if kind is GeneratorExit else error)
    call.parent.unwound = (*call.parent.unwound[-_CHAINED:], call)
    if error is not None and (call.drives or tree.allowance.held < MOST_HELD):
        _keep_failing_stack(tree, call, frame, error)


def _keep_failing_stack(tree: Tree, call: Call, frame: FrameType, first: BaseException) -> None:
    """The frames of a traceback still hold their variables, so dropped calls can be had back."""
    known = {frame: call}
    error: BaseException | None = first
    for _ in range(_CHAINED):
        if error is None:
            return
        entries = []
        entry = error_field(error, "__traceback__")
        while entry is not None:
            entries.append((entry.tb_frame, entry.tb_lineno))
            entry = entry.tb_next
        # The interpreter may not have added the frame that is unwinding yet.
        above, line = (call, frame.f_lineno) if error is first else (None, None)
        for place, (inner, at) in enumerate(entries):
            function = tree.functions.get(id(inner.f_code))
            if inner in known:
                above, line = known[inner], at
            elif above is not None and function is not None and not function.inline:
                kept = [
                    it
                    for it in above.unwound
                    if it.frame_id == id(inner)
                    and it.function is function
                    and it.tick > above.left_out.get(function, 0)
                ]
                if kept and not call.drives:
                    break  # it has looked after what is beneath it
                if not kept:
                    if _STACK_ENDS <= place < len(entries) - _STACK_ENDS or inner in tree.running:
                        continue
                    kept = [tree.add(function, inner, above, late=True)]
                    kept[0].line, kept[0].lines = line, {at: 0}
                    tree.values.fail(kept[0], error)
                    above.unwound = (*above.unwound[-_CHAINED:], kept[0])
                above = known[inner] = kept[-1]
                line = at
        cause = error_field(error, "__cause__")
        error = error_field(error, "__context__") if cause is None else cause
