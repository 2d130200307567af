"""A project whose values are too large for one line, and a failing run of it."""

from core.recording.call_text import call_name
from service.exploring.explorer import start
from tests.runs.shop import run_of
from tests.support import write

LABEL = "".join(f"line {n}\tof the label\r\n" for n in range(8)) + "\x1b[2J\x9b\u202e[red]end"
ODD_KEYS = ["it's", "$HOME", "`id`", "a\\b", 'say "hi"!', "two words", "é"]

SOURCE = f"""
RATES = {{"north": 1}}


class Box:
    def __init__(self):
        self.meta = {{"size": {{"w": 2, "h": 3}}, "old": 1}}
        self.contents = ["tea"]
        self.label = {LABEL!r}


def turn(box, n, shelves, mark, raised):
    box.meta["size"]["w"] = 9
    box.meta["turned"] = len(box.label) * RATES["north"]
    box.contents = "gone"
    del box.meta["old"]
    return list(range(n))


def scaled(factor):
    def scale(size):
        return size * factor

    return scale


def area(box):
    shelves = {{key: key + " is long" * 20 for key in {ODD_KEYS!r}}}
    turn(box, 100_000, shelves, "wait…", "flag " * 100)
    return scaled(box.meta["size"]["w"])(box.meta["size"]["h"])
"""
SCRIPT = "from boxes import Box, area\nassert area(Box()) == 6\n"
ISSUE = "area gives 27 for a box of 2 by 3"


def explore_boxes(workspace, tmp_path_factory):
    project = write(tmp_path_factory.getbasetemp() / "boxes", {"boxes.py": SOURCE})
    return start(workspace, str(project), ISSUE, evidence=[run_of(SCRIPT, project=project)])


def call_of_turn(explorer):
    run = explorer.debug_session.tree.run
    return next(at for at in range(len(run.calls)) if call_name(run, at) == "turn")
