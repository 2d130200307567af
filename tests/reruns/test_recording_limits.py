"""Another run is offered only where it can keep more."""

import sys
from threading import Event

import pytest

from core.debugging.origins import history_of
from core.errors import UserError
from core.recording.deep_advice import DEEP_OFFER, RECORDED_LEVELS
from core.recording.path_view import view_path
from graphlocator.debug.reruns import offer
from graphlocator.trace.python.snapshots import _MAX_LEVELS
from tests.reruns.till import call_of, debug
from tests.support import write

FILES = {
    "shop.py": "def line(item, ids): return 1\ndef total(items): return line(items[0], range(9))",
    "main.py": "from shop import *\nd = 0\nfor _ in range(40): d = {'a.b': d}\n"
    "assert total([d, list(range(100_000))]) == 5",
}


def cut_path(run, at, path):
    while view_path(run, at, path).sides[0].rows:
        path += "['a.b']"
    return path


def test_the_limit_is_named_and_nothing_is_offered(workspace, tmp_path):
    runner, here = debug(workspace, write(tmp_path / "p", FILES), sys.executable, "main.py")
    assert view_path(here.debug_session.tree.run, call_of(here, "total"), "items[1]").deep_command

    here = offer(runner, here).reruns.keep_more(here, "line", Event())
    tree, at = here.debug_session.tree, call_of(here, "line")
    path = cut_path(tree.run, at, "item")
    view = view_path(tree.run, at, path)
    assert RECORDED_LEVELS == _MAX_LEVELS
    assert view.sides[0].note.endswith("a recording goes about 28 levels deep.")
    assert not view.deep_command
    with pytest.raises(UserError, match=r"28 levels deep\.$"):
        view_path(tree.run, at, f"{path}['a.b']")

    here = offer(runner, here).reruns.keep_more(here, "total", Event())
    tree, at = here.debug_session.tree, call_of(here, "total")
    note = view_path(tree.run, at, "items[1]").sides[0].note
    assert note.endswith("total was recorded in depth already.")
    remarks = " ".join(it.remark for it in history_of(tree, call_of(here, "line"), path))
    assert "That is the limit" in remarks
    assert DEEP_OFFER not in remarks
