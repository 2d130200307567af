"""The JSON export, which imports whole on a machine without the repository."""

import msgspec

from core.cig.archive import FORMAT, VERSION, Archive, flaw_in
from core.errors import UserError
from service.exploring.explorer import Explorer, new_id, resume
from service.inputs.versioned import read_versioned
from service.workspace import Workspace


def as_json(explorer: Explorer) -> str:
    archive = explorer.workspace.explorations.archive(explorer.exploration.id)
    return msgspec.json.encode(archive).decode() + "\n"


def import_json(workspace: Workspace, content: bytes, name: str) -> Explorer:
    """Saves it as a new exploration, so that importing never overwrites anything."""
    advice = "Export it again with --format json."
    archive = read_versioned(content, name, Archive, (FORMAT, VERSION), "JSON export", advice)
    if flaw := flaw_in(archive):
        raise UserError(f"{name} is damaged: {flaw}. {advice}")
    id_ = new_id()
    workspace.explorations.restore(id_, archive)
    return resume(workspace, id_)
