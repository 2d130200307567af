"""Offers a report's code as a script, and saves it. Nothing here runs it."""

import os
from itertools import count
from pathlib import Path

from core.errors import UserError
from core.evidence.report.missing_imports import PublicNames
from core.evidence.report.reproduction import Script, has_code, script_of
from core.exploration.steps import Snapshot
from core.progress import Progress, silent
from core.rdfs.graph import Rdfs
from core.shell import shell_command
from core.sources.addresses import source_label
from service.exploring.cursor import Cursor
from service.workspace import Workspace

NO_SCRIPT = "The report has no Python code that uses this project."


def script_for(workspace: Workspace, issue: str, snapshot: Snapshot, rdfs: Rdfs) -> Script | None:
    if not has_code(issue):
        return None
    facts = workspace.repositories.cache.facts
    return script_of(issue, PublicNames(rdfs, facts, source_label(snapshot.source)))


def script_at(cursor: Cursor, progress: Progress = silent) -> Script | None:
    issue = cursor.exploration.issue
    return script_for(cursor.workspace, issue, cursor.snapshot, cursor.rdfs(progress))


def script_to_offer(cursor: Cursor) -> Script | None:
    """Only while there is no run, and never at the price of indexing."""
    rdfs = cursor.workspace.repositories.indexed(cursor.snapshot.id)
    return script_at(cursor) if rdfs and not cursor.cig.evidence.runs else None


def report_beside(script: Path) -> Path:
    return script.parent / f"{script.stem}.md"


def unused_path(folder: Path) -> Path:
    paths = (folder / f"reproduce{f'_{it}' if it > 1 else ''}.py" for it in count(1))
    return next(it for it in paths if not any(map(os.path.lexists, (it, report_beside(it)))))


def debug_command(script: Script, file: Path) -> str:
    """It carries the report, since a script may end normally and only print something wrong."""
    name, report = (
        f"./{it}" if str(it)[0] == "-" else str(it) for it in (file, report_beside(file))
    )
    python = ["python", "-m", "pytest"] if script.is_test else ["python"]
    return shell_command(["graphlocator", "debug", "--issue", report, "--", *python, name])


def save_script(workspace: Workspace, file: Path, text: str, issue: str) -> None:
    """Saves the script and its report as new files: both, or neither."""
    workspace.refuse_visitor("save files on the server")
    if file.suffix != ".py":
        raise UserError(f"A script's name ends in .py, and {file} does not.")
    made: list[Path] = []
    for path, content in {file: text, report_beside(file): f"{issue}\n"}.items():
        try:
            with path.open("xb") as stream:
                made.append(path)
                stream.write(content.encode(errors="replace"))
        except OSError as error:
            for it in made:
                it.unlink()
            is_taken = isinstance(error, FileExistsError)
            why = "exists already" if is_taken else f"cannot be written ({error.strerror})"
            raise UserError(f"{path} {why}, so nothing was saved. Choose another name.") from error
