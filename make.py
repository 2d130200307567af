"""Sets up what a task needs in .venv, from the versions in requirements*.txt, and does the task.

    python make.py run          opens the app
    python make.py test         runs all the tests
    python make.py test-quick   runs those that need no browser and few processes
    python make.py lint         checks the style, the types and the imports
    python make.py pin          rewrites requirements*.txt; --upgrade moves every pin

Further arguments go to `graphlocator serve`, to pytest, or to `uv pip compile`.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
OLDEST_PYTHON = (3, 11)
PYTEST = ("pytest", "--numprocesses", "auto", "--maxprocesses", "4", "--dist", "worksteal")
# Their tests start browsers or processes.
SLOW_FOLDERS = (
    *("browser", "cli", "evaluation", "hosting"),
    *("mcp_server", "models", "recorder", "safety"),
)


def run(*arguments: str) -> None:
    install_app()
    command = [program("graphlocator"), "serve", *arguments]
    if sys.platform != "win32":
        os.execv(command[0], command)
    # Windows has no exec. This process waits, and leaves Ctrl+C to the app.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(subprocess.call(command))


def test(*arguments: str) -> None:
    install_tools()
    install_uv()
    call("python", "-m", "tools.recorder_pythons")
    call(*PYTEST, *arguments)


def test_quick(*arguments: str) -> None:
    install_tools()
    ignored = (f"--ignore=tests/{it}" for it in SLOW_FOLDERS)
    call(*PYTEST, "-m", "not slow and not hypothesis", *ignored, *arguments)


def lint(*_: str) -> None:
    install_tools()
    call("ruff", "check", ".")
    call("ruff", "format", "--check", ".")
    call("mypy")
    call("lint-imports", "--no-logo")


def pin(*arguments: str) -> None:
    install_uv()
    compile_ = ("uv", "pip", "compile", "-q", "--universal", "--python-version", "3.11")
    compile_all = (*compile_, "--no-header", "--no-annotate", "pyproject.toml", *arguments)
    call(*compile_all, "-o", "requirements.txt")
    call(*compile_all, "--extra", "dev", "-c", "requirements.txt", "-o", "requirements-dev.txt")


def install_app() -> None:
    install("run-ready", "-r", "requirements.txt", "-e", ".")


def install_tools() -> None:
    install_app()
    install("test-ready", "-r", "requirements-dev.txt")


def install_uv() -> None:
    create_environment()
    if not os.path.exists(program("uv")):
        call("python", "-m", "pip", "install", "-q", "uv")


def install(stamp_name: str, *wanted: str) -> None:
    """Does nothing if it was done since the requirements last changed."""
    create_environment()
    files = ("pyproject.toml", "requirements.txt", "requirements-dev.txt")
    digest = hashlib.sha256(b"".join((ROOT / it).read_bytes() for it in files)).digest()
    stamp = VENV / stamp_name
    if not stamp.exists() or stamp.read_bytes() != digest:
        print(f"Installing {wanted[1]} into .venv. This may take a minute or two.", flush=True)
        call("python", "-m", "pip", "install", "-q", *wanted)
        stamp.write_bytes(digest)


def create_environment() -> None:
    if os.path.exists(program("python")):
        return
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            "Python 3.11 or newer is needed. Name one, as in: python3.12 make.py run, "
            "or make run PYTHON=python3.12"
        )
    try:
        subprocess.run([sys.executable, "-m", "venv", "--clear", VENV], check=True)
    except BaseException:
        shutil.rmtree(VENV, ignore_errors=True)  # it would have a Python, but no pip
        raise


def program(name: str) -> str:
    return str(VENV / (f"Scripts/{name}.exe" if sys.platform == "win32" else f"bin/{name}"))


def call(name: str, *arguments: str) -> None:
    subprocess.run([program(name), *arguments], cwd=ROOT, check=True)


def main(task: str = "", *arguments: str) -> None:
    tasks = {"run": run, "test": test, "test-quick": test_quick, "lint": lint, "pin": pin}
    if task not in tasks:
        sys.exit(__doc__)
    try:
        tasks[task](*arguments)
    except subprocess.CalledProcessError as error:  # the program has said why
        sys.exit(error.returncode)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(*sys.argv[1:])
