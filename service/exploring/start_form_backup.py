"""Keeps what was typed on disk until its exploration is saved, in case the server stops."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from storage.files import write_whole


class PendingStarts:
    def __init__(self, home: Path) -> None:
        self._folder = home / "unstarted"

    @contextmanager
    def holding(self, token: str, typed: dict[str, str]) -> Iterator[None]:
        write_whole(self._folder / token, msgspec.json.encode(typed))
        try:
            yield
        finally:
            (self._folder / token).unlink(missing_ok=True)

    def take(self, token: str) -> dict[str, str]:
        typed: dict[str, str] = {}
        if token.isalnum():  # it comes from the address bar
            with suppress(OSError, msgspec.DecodeError):
                typed = msgspec.json.decode(
                    (self._folder / token).read_bytes(), type=dict[str, str]
                )
                (self._folder / token).unlink()
        return typed
