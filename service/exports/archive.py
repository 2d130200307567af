"""The JSON export, which imports whole on a machine without the repository."""

import msgspec

from core.cig.archive import FORMAT, VERSION, Archive, flaw_in
from core.cig.authors import PERSON
from core.errors import UserError
from core.runs.reading import is_recording
from service.exploring.explorer import Explorer, new_id, resume
from service.inputs.versioned import read_versioned
from service.workspace import Workspace
from storage.format_1 import upgrade_archive

_ADVICE = "Export it again with --format json."


def as_json(explorer: Explorer) -> str:
    archive = msgspec.to_builtins(explorer.workspace.explorations.archive(explorer.exploration.id))
    # Programs that were written for format 1 read these two.
    for cig in (entry["step"]["change"]["cig"] for entry in archive["steps"]):
        cig["hints"] = [hint["text"] for hint in cig["evidence"]["hints"]]
        for sub_issue in cig["sub_issues"]:
            sub_issue["reworded"] = sub_issue["text_by"] == PERSON
    return msgspec.json.encode(archive).decode() + "\n"


def read_archive(content: bytes, name: str, advice: str = _ADVICE) -> Archive:
    newest, upgrades = (FORMAT, VERSION), {1: upgrade_archive}
    archive = read_versioned(content, name, Archive, newest, "JSON export", advice, upgrades)
    if flaw := flaw_in(archive):
        raise UserError(f"{name} is damaged: {flaw}. {advice}")
    return archive


def import_json(workspace: Workspace, content: bytes, name: str) -> Explorer:
    """Saves it as a new exploration, so that importing never overwrites anything."""
    if is_recording(content):
        raise UserError(f"{name} is a recording, not an export. Add it to an exploration as a run.")
    workspace.explorations.restore(id_ := new_id(), read_archive(content, name))
    return resume(workspace, id_)
