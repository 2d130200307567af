"""An RDFS as bytes: arrays and JSON, never a pickle."""

import io
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import msgspec
import numpy as np

from core.rdfs.graph import Catalogue, EdgeTable, Rdfs, VertexTable
from core.rdfs.postings import Postings

_TABLES = {"vertex_table": VertexTable, "edge_table": EdgeTable, "postings": Postings}


def pack(rdfs: Rdfs) -> bytes:
    """Serializes a graph as JSON and arrays, never as a pickle."""
    buffer = io.BytesIO()
    buffer.write(msgspec.json.encode(rdfs.catalogue) + b"\n")
    for name, table in _TABLES.items():
        for column in fields(table):
            np.save(buffer, getattr(getattr(rdfs, name), column.name), allow_pickle=False)
    return buffer.getvalue()


def unpack(packed: bytes, read: Callable[[str], str]) -> Rdfs:
    buffer = io.BytesIO(packed)
    catalogue = msgspec.json.decode(buffer.readline(), type=Catalogue)
    tables: dict[str, Any] = {
        name: table(*(np.load(buffer, allow_pickle=False) for _ in fields(table)))
        for name, table in _TABLES.items()
    }
    return Rdfs(catalogue, **tables, read=read)
