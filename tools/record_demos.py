"""Records each Python demo's script: `python -m tools.record_demos [--python PYTHON]`.

A demo of a release is recorded only with a PYTHON that has that release installed.
"""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import typer

from core.recording.format import read_recording
from core.sources.addresses import parse_release
from service.repositories.demos import Demo, demos
from tools.datasets.planted_faults import GRAPHLOCATOR

ROOT = "/demo"


def record(demo: Demo, python: str) -> bytes:
    """Returns the recording, with this machine's paths replaced."""
    package = demo.name if demo.is_bundled else parse_release(demo.source)[0]
    with TemporaryDirectory() as name:
        folder = Path(name).resolve()
        if demo.is_bundled:
            shutil.copytree(demo.folder, folder, dirs_exist_ok=True)
        (folder / "repro.py").write_text(demo.script, encoding="utf-8")
        trace = ["trace", "--output", "run.glrun", "--include", package, "--", python, "repro.py"]
        subprocess.run([*GRAPHLOCATOR, *trace], cwd=folder, capture_output=True, check=False)
        recording = read_recording((folder / "run.glrun").read_bytes(), demo.name)
    files = [
        msgspec.structs.replace(
            it, path=ROOT + it.path.removeprefix(folder.as_posix()).rpartition("site-packages")[2]
        )
        for it in recording.files
    ]
    moved = msgspec.structs.replace(
        recording, root=ROOT, command=["python", "repro.py"], files=files
    )
    return gzip.compress(msgspec.json.encode(moved), mtime=0)


def main(python: str | None = None) -> None:
    for demo in demos():
        if demo.script and (demo.is_bundled or python):
            demo.failing_run.write_bytes(
                record(demo, sys.executable if demo.is_bundled else str(python))
            )


if __name__ == "__main__":
    typer.run(main)
