"""Writes the recording, and says what it holds or why it holds so little."""

import gc
import gzip
import os
from pathlib import Path

import msgspec

from core.atomic_write import replace_file
from core.errors import UserError
from core.recording.format import Recording
from core.recording.reading import may_be_replaced
from graphlocator.trace.parts import Joined, join


def write_recording(
    parts: Path, output: Path, command: list[str], status: int, root: Path, *, has_values: bool
) -> list[str]:
    """Gives the lines to tell the person."""
    gc.disable()  # nothing here is garbage, and looking for it would double the time
    try:
        joined = join(parts, command)
        recording = joined.recording(status, root, has_values)
    finally:
        gc.enable()
    moved = []
    if not may_be_replaced(output):
        moved = [f"{output} was written during the run, and is left as it is."]
        output = output.with_name(f"{output.stem}-{os.urandom(4).hex()}.glrun")
    try:
        replace_file(output, gzip.compress(msgspec.json.encode(recording), 3, mtime=0))
    except OSError as error:
        raise UserError(f"{output} cannot be written ({error.strerror}).") from error
    return [_summary(recording, output), *moved, *recording.limits, *_advice(recording, joined)]


def _summary(recording: Recording, output: Path) -> str:
    calls = len(recording.calls)
    said = f"Recorded {calls:,} call{'s' * (calls != 1)}"
    if tests := len(recording.tests):
        failed = sum(it.outcome == "failed" for it in recording.tests)
        said += f" and {tests:,} test{'s' * (tests != 1)} ({failed:,} failed)"
    data = " It holds values from the run: look before you share it." * recording.has_values
    return f"{said} in {output}.{data * bool(calls)}"


def _advice(recording: Recording, joined: Joined) -> list[str]:
    if not joined.python:
        return [
            "No Python was recorded. It must be 3.8 or newer, keep PYTHONPATH, "
            "and run without -I, -E or -S, which switch the recorder off."
        ]
    covered = [recording.lines, *(it.lines for it in recording.tests)]
    files = {file for lines in covered for file in lines}
    files |= {recording.functions[it.function].file for it in recording.calls}
    if files - joined.sources.scripts:
        return []
    flags = " or ".join(f"--include {it}" for it in sorted(joined.candidates)[:5])
    return [
        "No call beyond the script's own was recorded. If the code at fault lies elsewhere, "
        f"run this in its folder, or add {flags or '--include PACKAGE'}."
    ]
