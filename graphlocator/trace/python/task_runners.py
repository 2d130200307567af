"""Carries the recorder into the commands of tox and nox, which give each its own environment.

tox's `TOX_OVERRIDE` would not do. It names one section, and an environment's own `pass_env`, or a
`PYTHONPATH` in its `set_env`, takes that section's place.
"""

from __future__ import annotations

from .child_environment import with_recorder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .assertions import Hooks


def task_runner_hooks(folder: str) -> dict[str, Hooks]:
    def pass_on(frame: FrameType) -> None:
        variables = frame.f_locals.get("env")
        if type(variables) is dict:
            variables["PYTHONPATH"] = with_recorder(variables.get("PYTHONPATH", ""))
            variables["GRAPHLOCATOR_TRACE"] = folder

    def tox_request(frame: FrameType) -> None:
        # Its other requests install and build. With `provision`, it starts a newer tox.
        if frame.f_locals.get("run_id", "").startswith(("commands[", "provision")):
            pass_on(frame)

    return {
        "/tox/execute/request.py": {"__init__": tox_request},
        "/nox/popen.py": {"popen": pass_on},
    }
