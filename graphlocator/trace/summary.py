"""What `trace` says after a run: what it recorded, and what to do if that was too little."""

from pathlib import Path

from core.recording.format import Recording
from core.text import counted

# They run other code, so the fault is not in them.
_RUNNERS = {
    *("pytest", "_pytest", "nose2", "coverage", "tox", "nox", "pip", "build", "virtualenv"),
    *("IPython", "jupyter_core", "nbclient", "nbconvert", "papermill", "poetry", "pdm", "hatch"),
}


def summarize(recording: Recording, output: Path) -> str:
    summary = f"Recorded {counted(len(recording.calls), 'call')}"
    if recording.tests:
        failed = sum(it.outcome == "failed" for it in recording.tests)
        summary += f" and {counted(len(recording.tests), 'test')} ({failed:,} failed)"
    summary += f" in {output}."
    if recording.has_values and recording.calls:
        summary += " It holds values from the run: look before you share it."
    return summary


def advise(recording: Recording, scripts: set[str], candidates: set[str]) -> list[str]:
    if not recording.python:
        return [
            "No Python was recorded. It must be 3.8 or newer, keep PYTHONPATH, "
            "and run without -I, -E or -S, which switch the recorder off."
        ]
    covered = [recording.lines, *(it.lines for it in recording.tests)]
    files = {file for lines in covered for file in lines}
    files |= {recording.functions[it.function].file for it in recording.calls}
    if any(recording.files[it].path not in scripts for it in files):
        return []
    flags = " or ".join(f"--include {it}" for it in sorted(candidates - _RUNNERS)[:5])
    return [
        "No call beyond the script's own was recorded. If the code at fault lies elsewhere, "
        f"run this in its folder, or add {flags or '--include PACKAGE'}."
    ]
