"""The JSON export, which imports whole on a machine without the repository."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, cast

import msgspec

from core.errors import UserError
from core.exploration.archive import FORMAT, VERSION, Archive, Entry, find_archive_problem
from core.recording.format import is_recording
from core.sources.limits import format_size
from service.exploring.explorer import Explorer, new_id, resume
from service.exploring.history import damaged_ids, overviews
from service.exports import LARGEST_IMPORT
from service.exports.entries import EntryReader, EntryWriter
from service.inputs.files import read_versioned
from service.repositories.demos import Demo
from service.workspace import Workspace

_ADVICE = "Export it again with --format json."
_GAP = b"\0"  # where the steps go; JSON has none of its own


def json_parts(explorer: Explorer, *, is_compact: bool) -> Iterator[str]:
    """A refusal comes at once, and not from the iterator."""
    store, id_ = explorer.workspace.explorations, explorer.exploration.id
    archive = store.archive_as(id_, partial(EntryWriter, is_compact=is_compact))
    around = msgspec.json.encode(replace(cast(Any, archive), steps=[msgspec.Raw(_GAP)]))
    if len(around) + sum(it.size + 1 for it in archive.steps) > LARGEST_IMPORT:
        advice = "Copy the data folder instead." if is_compact else "Choose the compact format."
        raise UserError(
            f"As JSON this exploration is larger than {format_size(LARGEST_IMPORT)}, so it could "
            f"not be imported. {advice}"
        )
    head, tail = around.split(_GAP)
    steps = (f",{it.text()}" if at else it.text() for at, it in enumerate(archive.steps))
    return chain([head.decode()], steps, [tail.decode(), "\n"])


def read_archive(content: bytes, name: str, advice: str = _ADVICE) -> Archive[Entry]:
    shape, what = Archive[msgspec.Raw], "JSON export"
    written = read_versioned(content, name, shape, (FORMAT, VERSION), what, advice)
    try:
        entries = EntryReader(list(written.steps), written.version)
        archive: Archive[Entry] = replace(cast(Any, written), steps=entries)
        flaw = find_archive_problem(archive)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise UserError(f"{name} is not a whole {what} ({error}). {advice}") from error
    if flaw:
        raise UserError(f"{name} is damaged: {flaw}. {advice}")
    return archive


def import_json(workspace: Workspace, content: bytes, name: str) -> Explorer:
    """Saves it as a new exploration, so that importing never overwrites anything."""
    if is_recording(content):
        raise UserError(f"{name} is a recording, not an export. Add it to an exploration as a run.")
    workspace.explorations.restore(id_ := new_id(), read_archive(content, name))
    return resume(workspace, id_)


def replay_of(workspace: Workspace, demo: Demo) -> str:
    """The id of a demo's recorded exploration. A copy that nobody has added to is used again."""
    archive = read_archive(demo.replay.read_bytes(), demo.replay.name)
    for it in overviews(workspace):
        is_copy = it.exploration.created_at == archive.exploration.created_at
        is_copy &= it.source == demo.source and it.last_step == len(archive.steps) - 1
        if is_copy and not damaged_ids(workspace, [it]):
            return it.exploration.id
    workspace.explorations.restore(id_ := new_id(), archive)
    return id_
