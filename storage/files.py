"""Small files beside the databases."""

from pathlib import Path

from core.atomic_write import replace_file


def write_whole(file: Path, content: bytes) -> None:
    """A kill or a full disk leaves the file as it was."""
    file.parent.mkdir(parents=True, exist_ok=True)
    replace_file(file, content)
