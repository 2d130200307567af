"""Starts the recorder in each Python that has this folder on its PYTHONPATH, and steps aside."""

import os
import sys


def _start():
    # type: () -> None
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [it for it in sys.path if os.path.abspath(it) != here]
    folder = os.environ.get("GRAPHLOCATOR_TRACE")
    recordable = sys.version_info[:2] >= (3, 8)
    if folder and recordable:
        # Under a name of its own, since the program may be another copy of this very package.
        package = type(sys)("_graphlocator_recorder")
        package.__path__ = [os.path.dirname(here)]
        sys.modules[package.__name__] = package
        __import__(package.__name__ + ".startup", fromlist=["start"]).start(folder)


_exit = os._exit  # before the recorder has it save
try:
    _start()
except KeyboardInterrupt:  # Python would call it a fatal error, and show the recorder's traceback
    _exit(130)
# Python 2 empties a module that nothing refers to.
_this = sys.modules.pop("sitecustomize")
# The program's own. If it has none, `site` passes over the error as it always does.
__import__("sitecustomize")
