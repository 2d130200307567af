"""A language's resolution in arrays, and the key under which it is cached."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count

import msgspec
import numpy as np

from core.rdfs.facts import FileFacts, Project, Resolution
from core.rdfs.graph import EDGE_TYPES
from core.rdfs.model import VertexType
from core.rdfs.postings import Ints


class PackedResolution(msgspec.Struct):
    """A language's `Resolution` in the compact form that is cached."""

    ids: list[str]
    edges: bytes  # four int32 columns: source and target among `ids`, type, certain
    types: dict[str, VertexType]
    packages: set[str]

    @classmethod
    def of(cls, resolution: Resolution) -> "PackedResolution":
        indexes: defaultdict[str, int] = defaultdict(count().__next__)
        codes = {type_: code for code, type_ in enumerate(EDGE_TYPES)}
        edges = resolution.edges
        columns = [
            [indexes[edge.source] for edge in edges],
            [indexes[edge.target] for edge in edges],
            [codes[edge.type] for edge in edges],
            [edge.certain for edge in edges],
        ]
        packed = np.array(columns, np.int32).tobytes()
        return cls(list(indexes), packed, resolution.types, resolution.packages)

    def columns(self, positions: Mapping[str, int]) -> Ints:
        """The edges, with their ends as positions in the graph."""
        columns = np.frombuffer(self.edges, np.int32).reshape(4, -1).copy()
        columns[:2] = np.array([positions[id_] for id_ in self.ids], np.int32)[columns[:2]]
        return columns


def resolver_input(files: Mapping[str, FileFacts], project: Project) -> bytes:
    """Everything that a resolver depends on. Line numbers, comments and most literals are not."""
    outlines = [
        (path, [(it.name, it.type, it.container) for it in facts.definitions], facts.references)
        for path, facts in files.items()
    ]
    return msgspec.msgpack.encode([project, outlines])
