"""An evaluated issue's exploration is kept packed. It joins History only when it is opened."""

import lzma
from contextlib import suppress

import msgspec

from core.errors import UserError
from core.exploration.archive import FORMAT, VERSION, Archive, Entry
from core.exploration.steps import Exploration, Step
from core.progress import Progress, silent
from service.workspace import Workspace

_LARGEST_UNPACKED = 200_000_000


def pack(exploration: Exploration, steps: list[Step]) -> bytes:
    """Without the code, which is far larger and which the repository has."""
    archive = Archive(FORMAT, VERSION, exploration, [Entry(step) for step in steps], [], {})
    # Each step repeats most of the last, from further back than zlib can see.
    return lzma.compress(msgspec.json.encode(archive), preset=1)


def unpack(workspace: Workspace, id_: str, packed: bytes, progress: Progress = silent) -> None:
    """Saves it under this id, unless that was done before."""
    from service.exploring.stored_code import _store_code  # workers only pack, and need no SQLModel
    from service.exports.archive import read_archive

    store = workspace.explorations
    with suppress(UserError):
        store.get(id_)
        return
    name, advice = "That issue's exploration", "Run the evaluation again."
    try:
        content = lzma.LZMADecompressor().decompress(packed, _LARGEST_UNPACKED)
    except lzma.LZMAError as error:
        raise UserError(f"{name} is damaged ({error}). {advice}") from error
    archive = read_archive(content, name, advice)
    with suppress(UserError):  # without the repository it still opens, and says what it lacks
        workspace.repositories.reopen(archive.exploration.snapshot, progress)
    store.restore(id_, archive)
    with store.contents(id_, writing=True) as contents:
        for entry in archive.steps:
            _store_code(workspace, archive.exploration, entry.step, contents)
