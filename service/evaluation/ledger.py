"""A run's calls to a model, by row. They are kept at once, since Stop ends a worker mid-call."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from core.digests import digest_of
from core.reasoners.spending import ModelCall, Usage, total_usage


class RunLedger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def enter(self, row: str, call: ModelCall) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._file(row).open("ab") as file:
            file.write(b"\n" + msgspec.json.encode(call))  # so that a torn line spoils no other

    def spent_on(self, row: str) -> Usage:
        """Over all attempts at it."""
        calls: dict[str, ModelCall] = {}
        for line in self._lines(row):
            with suppress(msgspec.DecodeError):
                call = msgspec.json.decode(line, type=ModelCall)
                calls[call.id] = call
        return total_usage(calls.values())

    def _lines(self, row: str) -> Iterable[bytes]:
        file = self._file(row)
        return file.read_bytes().split(b"\n") if file.exists() else ()

    def _file(self, row: str) -> Path:
        return self.folder / digest_of(row.encode(errors="surrogatepass"))
