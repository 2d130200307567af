"""The JSON export, which imports whole on a machine without the repository."""

import msgspec

from core.cig.archive import FORMAT, VERSION, Archive, flaw_in
from core.errors import UserError
from service.explorer import Explorer, new_id, resume
from service.texts import decode_text
from service.workspace import Workspace


class _Heading(msgspec.Struct):
    format: str = ""
    version: int = 0


def as_json(explorer: Explorer) -> str:
    archive = explorer.workspace.explorations.archive(explorer.exploration.id)
    return msgspec.json.encode(archive).decode() + "\n"


def import_json(workspace: Workspace, content: bytes, name: str) -> Explorer:
    """Saves it as a new exploration, so that importing never overwrites anything."""
    advice = "Export it again with --format json."
    text = decode_text(content, name)
    try:
        heading = msgspec.json.decode(text, type=_Heading)
        if heading.format != FORMAT:
            raise UserError(f"{name} is not an exported exploration. {advice}")
        if heading.version > VERSION:
            raise UserError(f"{name} is from a newer GraphLocator Explorer. Upgrade to import it.")
        archive = msgspec.json.decode(text, type=Archive)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{name} is not a whole JSON export ({error}). {advice}") from error
    if flaw := flaw_in(archive):
        raise UserError(f"{name} is damaged: {flaw}. {advice}")
    id_ = new_id()
    workspace.explorations.restore(id_, archive)
    return resume(workspace, id_)
