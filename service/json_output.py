"""What `index`, `list` and `cache` print with --json. It is public: fields are only ever added."""

import msgspec

from core.exploration.steps import Snapshot
from core.rdfs.graph import Rdfs
from core.sources.source_files import Problem


class Document(msgspec.Struct, forbid_unknown_fields=True):
    """Unknown fields are refused, so that the manual's examples can be checked against these."""


class IndexDocument(Document):
    source: str
    rev: str | None
    snapshot: str
    files: int
    vertices: int
    edges: int
    problems: list[Problem]


class ListedDocument(Document):
    id: str
    title: str
    source: str
    damaged: bool = False


class ListDocument(Document):
    explorations: list[ListedDocument]


class SizesDocument(Document):
    index: int
    releases: int
    clones: int


class CacheDocument(Document):
    home: str
    bytes: SizesDocument
    freed: int


def index_document(snapshot: Snapshot, rdfs: Rdfs) -> IndexDocument:
    counts = rdfs.file_count, len(rdfs), len(rdfs.edge_table.sources)
    return IndexDocument(
        snapshot.source, snapshot.rev, snapshot.id, *counts, rdfs.catalogue.problems
    )
