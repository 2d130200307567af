"""A project whose fault is a field that was set long before it is read."""

SOURCE = """
class Box:
    def __init__(self):
        self.size = {"w": 2, "h": 3}
        self.note = "fragile"


def stretch(box):
    box.size["w"] = 5


def turn(box):
    box.size["w"] = 9


def label(box):
    return "Label: " + box.note


def times(a, b):
    return a * b


def area(box):
    return box.size["w"] * box.size["h"]


def measure(box):
    return area(box)


def pack():
    box = Box()
    stretch(box)
    turn(box)
    label(box)
    return box


def doubled(box):
    return times(measure(box), 2) + 1000


def sticker(box):
    return "[" + label(box) + "]"


def weight(box):
    return box.size["kg"]
"""
SCRIPT = """
from parcels import *
box = pack()
doubled(box)
sticker(box)
assert measure(box) == 6
"""
ISSUE = "area gives 27 for a box of 2 by 3"


def calls_by_name(explorer):
    """The last call of each function."""
    run = explorer.debug_session.tree.run
    return {run.vertex_of(at).name: at for at in range(len(run.calls)) if run.vertex_of(at)}


def citing(calls, name, path, effect="I", id="N1", **more):
    """A sub-issue about that function's last call."""
    code = [{"vertex": f"parcels.py::{name}", "role": "change", "score": 0.6}]
    found = {"id": id, "text": f"{name} goes wrong.", "code": code, "effect": effect, "psi": 0.8}
    return found | ({"call": calls[name], "path": path} if path else {}) | more
