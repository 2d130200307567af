"""Opens the exploration that a command names."""

from service.exploring.explorer import Explorer, resume
from service.workspace import Workspace


def open_newest(id_: str) -> Explorer:
    return resume(Workspace(), id_)
