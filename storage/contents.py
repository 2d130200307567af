"""The files, runs and lists of neighbours that an exploration showed, stored by digest."""

import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from sqlalchemy.dialects.sqlite import Insert, insert
from sqlmodel import Session, col, select

from core.cig.neighbourhood import Neighbour
from core.digests import digest_of
from storage.damage import DamagedError, as_text, detect_damage
from storage.tables import ContentRow, NeighbourhoodRow

_Evidence = TypeVar("_Evidence")


def _upsert(table: type[ContentRow | NeighbourhoodRow], name: str) -> Insert:
    """A row that is there already is left alone, unless it differs and so may be damaged."""
    statement = insert(table)
    new = statement.excluded[name]
    return statement.on_conflict_do_update(set_={name: new}, where=getattr(table, name) != new)


_ADD_CONTENT = _upsert(ContentRow, "compressed")
_ADD_NEIGHBOURHOOD = _upsert(NeighbourhoodRow, "digest")


class Contents:
    """Reads and writes one exploration's contents, inside one transaction."""

    def __init__(self, session: Session, exploration_id: str) -> None:
        self._session = session
        self._id = exploration_id

    def text(self, digest: str) -> str | None:
        """None if it was never saved, or is damaged."""
        with suppress(DamagedError), detect_damage():
            row = self._session.get(ContentRow, (self._id, digest))
            return zlib.decompress(row.compressed).decode() if row else None
        return None

    def lacking(self, digests: Collection[str]) -> set[str]:
        kept = select(as_text(ContentRow.digest)).where(ContentRow.exploration_id == self._id)
        return set(digests).difference(self._session.exec(kept))

    def save_texts(self, texts: Mapping[str, str]) -> None:
        for digest, text in texts.items():
            self._add(_ADD_CONTENT, digest=digest, compressed=zlib.compress(text.encode(), 1))

    def document(self, digest: str) -> Any:
        return msgspec.json.decode(self.text(digest) or "")

    def save_document(self, value: object) -> str:
        encoded = msgspec.json.encode(value)
        self.save_texts({(digest := digest_of(encoded)): encoded.decode()})
        return digest

    def evidence(self, digest: str, kind: type[_Evidence]) -> _Evidence:
        with detect_damage():
            return msgspec.json.decode(self.text(digest) or "", type=kind)

    def neighbourhood(self, snapshot: str, vertex: str) -> list[Neighbour] | None:
        """None if it was never saved, or is damaged."""
        with suppress(DamagedError), detect_damage():
            row = self._session.get(NeighbourhoodRow, (self._id, snapshot, vertex))
            return msgspec.convert(self.document(row.digest), list[Neighbour]) if row else None
        return None

    def known_neighbourhoods(self, snapshot: str) -> set[str]:
        query = select(as_text(NeighbourhoodRow.vertex)).where(
            col(NeighbourhoodRow.exploration_id) == self._id, NeighbourhoodRow.snapshot == snapshot
        )
        return set(self._session.exec(query))

    def save_neighbourhood(self, snapshot: str, vertex: str, found: list[Neighbour]) -> None:
        digest = self.save_document(found)
        self._add(_ADD_NEIGHBOURHOOD, snapshot=snapshot, vertex=vertex, digest=digest)

    def _add(self, statement: Insert, **columns: object) -> None:
        self._session.connection().execute(statement, {"exploration_id": self._id, **columns})
