"""Sets up faults that were planted in released packages, and records the scripts that show them.

    python -m tools.datasets.planted_faults planted.jsonl FOLDER

Each row gets FOLDER/<instance_id>/ with `repo`, `repro.py` and `run.glrun`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.progress import silent
from core.rdfs.languages import language_of
from core.sources import pypi
from core.sources.addresses import parse_release, release_name

ROOT = Path(__file__).parents[2]
# Not `-m`, which would put the working directory's modules ahead of the product's.
GRAPHLOCATOR = [
    sys.executable,
    "-P",
    "-c",
    f"import sys; sys.path.insert(0, {str(ROOT)!r}); import graphlocator.__main__ as m; m.main()",
]


@dataclass(frozen=True)
class FaultCase:
    row: dict[str, Any]
    repo: Path
    script: Path
    recording: Path

    @property
    def variables(self) -> dict[str, str]:
        path = str(self.repo / self.row["pythonpath"])
        return os.environ | {"PYTHONPATH": path, "PYTHONHASHSEED": "0"}

    def record(self, python: str = sys.executable) -> None:
        self.recording.unlink(missing_ok=True)
        trace = ["trace", "--output", str(self.recording), "--", python, str(self.script)]
        done = subprocess.run(
            [*GRAPHLOCATOR, *trace], cwd=self.repo, env=self.variables, capture_output=True
        )
        if not done.returncode or not self.recording.exists():
            raise RuntimeError(f"{self.script} should fail and be recorded: {done.stderr.decode()}")


def plant_faults(rows: Path, work: Path) -> Iterator[FaultCase]:
    """Each row's release with its fault in, and its script outside that copy."""
    work = work.resolve()
    for line in rows.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        release = work / ".releases" / release_name(row["source"])
        if not release.exists():
            release.parent.mkdir(parents=True, exist_ok=True)
            pypi.download(*parse_release(row["source"]), release, language_of, silent)
        folder = work / row["instance_id"]
        case = FaultCase(row, folder / "repo", folder / "repro.py", folder / "run.glrun")
        if not case.script.exists():  # it is written last
            shutil.rmtree(case.repo, ignore_errors=True)
            shutil.copytree(release, case.repo)
            for change in row["plant"]:
                _replace(case.repo / change["path"], change["old"], change["new"])
            case.script.write_text(row["repro"], encoding="utf-8")
        yield case


def record_faults(rows: Path, work: Path, python: str = sys.executable) -> Iterator[FaultCase]:
    for case in plant_faults(rows, work):
        case.record(python)
        yield case


def _replace(file: Path, old: str, new: str) -> None:
    text = file.read_text(encoding="utf-8")
    if text.count(old) != 1:
        raise ValueError(f"{file} has {text.count(old)} places for the fault, and not one.")
    file.write_text(text.replace(old, new), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--python", default=sys.executable)
    given = parser.parse_args()
    for case in record_faults(given.rows, given.work, given.python):
        print(case.recording)


if __name__ == "__main__":
    main()
