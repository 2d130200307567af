"""Runs a command with the recorder in it, and then has the recording written.

It imports little, and late, so that the command starts soon.
"""

import marshal
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from core.errors import UserError
from core.processes import resolve_command
from graphlocator.terminal_escapes import say
from graphlocator.trace.projects import projects_in
from graphlocator.trace.safe_classes import safe_classes
from graphlocator.trace.signal_relay import relaying_signals

_BOOT = Path(__file__).resolve().parent / "python" / "boot"


class RecorderOptions(NamedTuple):
    values: bool = True
    include: tuple[str, ...] = ()
    calls: int = 0
    deep: tuple[str, ...] = ()
    safe_repr: tuple[str, ...] = ()
    safe_str: tuple[str, ...] = ()


def record(command: list[str], file: str, options: RecorderOptions) -> int:
    """Returns the command's exit status. A signal that ended the command ends this process too."""
    output, root = Path(file).expanduser().absolute(), Path.cwd()
    _check_writable(output, file)
    with tempfile.TemporaryDirectory(prefix="graphlocator-", ignore_cleanup_errors=True) as folder:
        status = _run(command, prepare(options, root, folder, os.environ))
        from graphlocator.trace.combine import write_recording

        written = write_recording(
            Path(folder),
            output,
            command,
            status,
            root,
            has_values=options.values,
            keeps_parameters=options.values,
            deep=options.deep,
        )
    say(*written.summary)
    if sys.platform != "win32" and status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # ours would overwrite the command's dump
        os.kill(os.getpid(), -status)
    return status if status >= 0 else 128 - status


def prepare(
    options: RecorderOptions,
    root: Path,
    folder: str,
    variables: Mapping[str, str],
    **more_settings: object,
) -> dict[str, str]:
    """Returns the environment in which each Python records itself into `folder`."""
    if options.deep and not options.values:
        raise UserError("--deep keeps a function's values, so it cannot go with --no-values.")
    settings = {
        "values": options.values,
        "calls": options.calls,
        "deep": list(options.deep),
        "safe_classes": safe_classes(root, options.safe_repr, options.safe_str),
        "projects": projects_in(checkout_around(root), root),
        **_scope(root, options.include),
        **more_settings,
    }
    Path(folder, "settings").write_bytes(marshal.dumps(settings, 4))
    path = os.pathsep.join(filter(None, [str(_BOOT), variables.get("PYTHONPATH")]))
    return {**variables, "PYTHONPATH": path, "GRAPHLOCATOR_TRACE": folder}


def checkout_around(folder: Path) -> Path:
    """The top of the git checkout that holds `folder`, or else `folder` itself."""
    checkout = next((it for it in (folder, *folder.parents) if (it / ".git").exists()), folder)
    # A home folder under git holds settings, and is no project.
    return folder if checkout == Path.home() else checkout


def unrunnable(program: str, error: OSError) -> UserError:
    advice = " Put python before it." if program.endswith(".py") else ""
    return UserError(f"{program} cannot be run ({error.strerror}).{advice}")


def _check_writable(output: Path, typed: str) -> None:
    """Checked before the run, so that a long run is not wasted."""
    from core.recording.format import may_be_replaced

    # An empty module, such as `__init__.py`, is code all the same.
    if output.suffix == ".py" or not may_be_replaced(output):
        raise UserError(
            f"{typed} would be overwritten by the recording, which replaces only an earlier one. "
            "Give --output a new name, such as run.glrun."
        )
    if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
        raise UserError(f"{typed} cannot be written. Give --output a file in a folder that exists.")


def _scope(root: Path, include: tuple[str, ...]) -> dict[str, list[str]]:
    folders, packages = [str(checkout_around(root))], []
    for it in include:
        is_folder = Path(it).expanduser().is_dir()
        is_name = all(part.isidentifier() for part in it.split("."))
        if not is_folder and not is_name:
            raise UserError(f"--include {it} is neither a folder nor a name that can be imported.")
        if is_folder:
            folders.append(str(Path(it).expanduser().resolve()))
        if is_name:
            packages.append(it)
    return {"folders": folders, "packages": packages}


def _run(command: list[str], variables: dict[str, str]) -> int:
    try:
        resolved = resolve_command(command, variables, Path.cwd())
        process = subprocess.Popen(resolved, env=variables, close_fds=False)
    except OSError as error:
        raise unrunnable(command[0], error) from error
    with relaying_signals(process):
        import graphlocator.trace.combine  # noqa: F401  (loads while the command runs)

        return process.wait()
