"""Small files beside the databases."""

import secrets
from pathlib import Path


def write_whole(file: Path, content: bytes) -> None:
    """A kill or a full disk leaves the file as it was."""
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_name(f"{file.name}.{secrets.token_hex(4)}")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)
