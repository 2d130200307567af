"""The RDFS of one snapshot, held in arrays so that it loads in milliseconds."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from posixpath import splitext
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from core.rdfs.languages import is_test_path, language_of
from core.rdfs.model import MODULES, Edge, EdgeType, Vertex, VertexType, bare_name, snippet
from core.rdfs.notebook_cells import NO_CELLS, Cells, cells_in, is_in_notebook
from core.rdfs.text_index import Flags, Floats, Ints, Postings
from core.sources.source_files import Problem
from core.text import counted

if TYPE_CHECKING:
    import networkx as nx

VERTEX_TYPES = list(VertexType)
EDGE_TYPES = list(EdgeType)

_TEST_NAME = re.compile(r"test|set_?up$", re.IGNORECASE)


@dataclass(frozen=True)
class Catalogue:
    """The strings of a graph, which cannot be held in its arrays."""

    snapshot: str
    ids: list[str]
    digests: dict[str, str]  # by the path of each file and folder
    flawed: list[Problem]  # each file that was skipped or read in part
    unread: list[str]  # the files in languages that are not read

    @property
    def unread_kinds(self) -> list[Problem]:
        return unread_by_suffix(self.unread)

    @property
    def problems(self) -> list[Problem]:
        return self.flawed + self.unread_kinds


@dataclass(frozen=True)
class VertexTable:
    """One row for each vertex. A row refers to another by its position."""

    types: Ints
    containers: Ints  # the root is its own container
    files: Ints  # a file or a folder refers to itself
    branches: Ints
    span_offsets: Ints
    spans: Ints


@dataclass(frozen=True)
class EdgeTable:
    """Sorted by source."""

    sources: Ints
    types: Ints
    targets: Ints
    certain: Flags
    by_target: Ints  # the rows again, sorted by target

    def leaving(self, position: int) -> slice:
        return slice(*self.sources.searchsorted(_bounds(position)))

    def entering(self, position: int) -> Ints:
        run = slice(*self.targets.searchsorted(_bounds(position), sorter=self.by_target))
        return self.by_target[run]


def _bounds(position: int) -> Ints:
    """Uses the columns' integer type, because otherwise each search converts a whole column."""
    return np.array([position, position + 1], dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Rdfs:
    catalogue: Catalogue
    vertex_table: VertexTable
    edge_table: EdgeTable
    postings: Postings
    read: Callable[[str], str]  # gives the text with that digest

    @property
    def snapshot(self) -> str:
        return self.catalogue.snapshot

    @property
    def ids(self) -> list[str]:
        return self.catalogue.ids

    @cached_property
    def positions(self) -> dict[str, int]:
        return {id_: position for position, id_ in enumerate(self.ids)}

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        """Positions by the last part of the name: `total`, `Cart`, `cart.py`."""
        found = defaultdict(list)
        for position, id_ in enumerate(self.ids):
            if id_ in self.catalogue.digests:
                found[id_.rpartition("/")[2]].append(position)
            else:
                found[bare_name(id_)].append(position)
        return dict(found)

    @cached_property
    def in_tests(self) -> Flags:
        return _find_tests(self)

    @property
    def file_count(self) -> int:
        return int(self.of_type({VertexType.FILE}).sum())

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, id_: str) -> bool:
        return id_ in self.positions

    def __getitem__(self, id_: str) -> Vertex:
        return self.vertex_at(self.positions[id_])

    def among(self, ids: Iterable[str]) -> Flags:
        """Flags the vertices with these ids. Ids that are not in the graph are ignored."""
        flags = np.zeros(len(self), dtype=bool)
        flags[[self.positions[id_] for id_ in ids if id_ in self]] = True
        return flags

    def by_position(self, values: Mapping[str, float]) -> Floats:
        found = np.zeros(len(self))
        for id_ in filter(self.__contains__, values):
            found[self.positions[id_]] = values[id_]
        return found

    def of_type(self, types: Collection[VertexType]) -> Flags:
        return np.isin(self.vertex_table.types, [VERTEX_TYPES.index(type_) for type_ in types])

    def vertex_at(self, position: int) -> Vertex:
        table = self.vertex_table
        path = self.ids[table.files[position]]
        spans = table.spans[table.span_offsets[position] : table.span_offsets[position + 1]]
        return Vertex(
            id=self.ids[position],
            type=VERTEX_TYPES[table.types[position]],
            path=path,
            spans=tuple((start, end) for start, end in spans.tolist()),
            digest=self.catalogue.digests[path],
            module=self._module_of(position),
        )

    def _module_of(self, position: int) -> str | None:
        types, containers = self.vertex_table.types, self.vertex_table.containers
        # A field may hold methods, as a Java enum's constant does.
        for at in (position, containers[position], containers[containers[position]]):
            if VERTEX_TYPES[types[at]] in MODULES:
                return self.ids[at]
        if VERTEX_TYPES[types[position]] is not VertexType.METHOD:
            return None
        # A Go method's type may be in another file.
        parents = (
            e.source for e in self.edges_at(self.ids[position]) if e.type is EdgeType.HAS_MEMBER
        )
        return next(
            (it for it in parents if VERTEX_TYPES[types[self.positions[it]]] in MODULES), None
        )

    def vertices(self) -> Iterator[Vertex]:
        return map(self.vertex_at, range(len(self)))

    def code(self, vertex: Vertex) -> str:
        return "\n".join(line for _, line in snippet(vertex, self.read(vertex.digest)))

    def cells(self, vertex: Vertex) -> Cells:
        return cells_in(self.read(vertex.digest)) if is_in_notebook(vertex) else NO_CELLS

    def edges(self, rows: Ints | slice = slice(None)) -> list[Edge]:
        table = self.edge_table
        columns = (table.sources, table.types, table.targets, table.certain)
        return [
            Edge(self.ids[source], EDGE_TYPES[type_], self.ids[target], certain)
            for source, type_, target, certain in zip(
                *(column[rows].tolist() for column in columns), strict=True
            )
        ]

    def edges_at(self, id_: str) -> list[Edge]:
        """The edges that leave or enter a vertex."""
        table, position = self.edge_table, self.positions[id_]
        return self.edges(table.leaving(position)) + self.edges(table.entering(position))

    def neighbourhood(self, ids: Iterable[str]) -> "nx.MultiDiGraph[str]":
        """The vertices `ids` and all that is one hop from them. Each edge carries its `edge`."""
        import networkx as nx  # imported late, because indexing does not need it

        graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
        for id_ in ids:
            graph.add_node(id_)
            for edge in self.edges_at(id_):
                graph.add_edge(edge.source, edge.target, key=edge.type, edge=edge)
        return graph


def unread_by_suffix(paths: Iterable[str]) -> list[Problem]:
    """One problem for each suffix, the commonest first. Its path is a pattern such as `*.rs`."""
    counts = Counter(splitext(path)[1] for path in paths)
    return [
        Problem(
            f"*{suffix}",
            f"{counted(count, f'{suffix} file')} {'was' if count == 1 else 'were'} not read",
        )
        for suffix, count in sorted(counts.items(), key=lambda it: (-it[1], it[0]))
    ]


def _find_tests(rdfs: Rdfs) -> Flags:
    """Flags the vertices of test files, but not of product code that is only named like a test."""
    files, edges = rdfs.vertex_table.files, rdfs.edge_table
    paths = {rdfs.positions[path]: path for path in rdfs.catalogue.digests if is_test_path(path)}
    flags = np.zeros(len(rdfs), dtype=bool)
    flags[list(paths)] = True
    # An edge leads from what is used to its user, or from a container to its member.
    used = set(files[edges.sources[edges.certain & ~flags[files[edges.targets]]]].tolist())

    def holds_tests(file: int) -> bool:
        members = np.flatnonzero(files == file).tolist()
        return any(_TEST_NAME.match(bare_name(rdfs.ids[at])) for at in members if at != file)

    for file, path in paths.items():
        folder, _, name = path.rpartition("/")
        language = language_of(path)
        if language is None or re.search(language.certain_tests, path):
            continue
        if is_test_path(f"{folder}/any.{name.rpartition('.')[2]}"):
            # A test folder may hold a testing library that the product itself uses.
            flags[file] = file not in used or is_test_path(name) or holds_tests(file)
        elif file in used or re.search(language.never_tests, path):
            flags[file] = False
        elif language.tests_need_test_names:
            flags[file] = holds_tests(file)
    return flags[files]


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
