"""Joins the files' facts into one graph."""

import hashlib
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from core.rdfs.facts import Definition, FileFacts, Resolution
from core.rdfs.graph import EDGE_TYPES, VERTEX_TYPES, Catalogue, EdgeTable, Rdfs, VertexTable
from core.rdfs.model import ROOT_DIR, EdgeType, Problem, VertexType, vertex_id
from core.rdfs.postings import Ints, Postings
from core.rdfs.terms import name_terms


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or ROOT_DIR


def listings(paths: Iterable[str]) -> dict[str, str]:
    """The text of each folder above `paths`, containers first."""
    entries = defaultdict(set)
    for path in paths:
        mark = ""
        while path != ROOT_DIR:
            entries[folder_of(path)].add(posixpath.basename(path) + mark)
            path, mark = folder_of(path), "/"
    ordered = sorted(entries, key=lambda folder: (folder != ROOT_DIR, folder))
    return {folder: "\n".join(sorted(entries[folder])) for folder in ordered}


def assemble(
    *,
    snapshot: str,
    folders: Mapping[str, str],
    files: Mapping[str, FileFacts],
    digests: dict[str, str],
    resolution: Resolution,
    problems: list[Problem],
    read: Callable[[str], str],
) -> Rdfs:
    positions: dict[str, int] = {}
    rows = []
    spans = []
    triples = []

    def add(path: str, definitions: list[Definition]) -> int:
        first = len(positions)
        for definition in definitions:
            id_ = vertex_id(path, definition.name)
            positions[id_] = len(positions)
            inner = definition.container >= 0
            container = first + definition.container if inner else positions[folder_of(path)]
            type_ = VERTEX_TYPES.index(resolution.types.get(id_, definition.type))
            rows.append((type_, container, first, definition.branches, len(definition.spans)))
            spans.extend(definition.spans)
        return first

    for folder, listing in folders.items():
        type_ = VertexType.PKG if folder in resolution.packages else VertexType.DIR
        add(folder, [Definition("", type_, -1, [(1, listing.count("\n") + 1)])])
    for path, facts in files.items():
        first = add(path, facts.definitions)
        counted = np.frombuffer(facts.terms, dtype=np.uint32).reshape(-1, 3)
        triples.append(counted + np.array([first, 0, 0], dtype=np.uint32))
        path_terms = Counter(name_terms(posixpath.splitext(path)[0]))
        named = [(first, term, count) for term, count in path_terms.items()]
        triples.append(np.array(named, dtype=np.uint32).reshape(-1, 3))

    types, containers, homes, branches, span_counts = np.array(rows, dtype=np.int32).T.copy()
    span_offsets = np.append(0, np.cumsum(span_counts)).astype(np.int32)
    return Rdfs(
        Catalogue(snapshot, list(positions), digests, problems),
        VertexTable(types, containers, homes, branches, span_offsets, np.array(spans, np.int32)),
        _edge_table(positions, containers, resolution),
        Postings.build(np.concatenate(triples), len(positions)),
        read,
    )


def _edge_table(positions: dict[str, int], containers: Ints, resolution: Resolution) -> EdgeTable:
    codes = {type_: code for code, type_ in enumerate(EDGE_TYPES)}
    rows = [
        (container, codes[EdgeType.HAS_MEMBER], member, True)
        for member, container in enumerate(containers.tolist())
        if member != container
    ]
    rows += [
        (positions[edge.source], codes[edge.type], positions[edge.target], edge.certain)
        for edge in resolution.edges
    ]
    table = np.array(rows, dtype=np.int32)
    order = np.lexsort((table[:, 2], table[:, 1], table[:, 0]))
    sources, types, targets, certain = table[order].T.copy()
    by_target = np.argsort(targets, kind="stable")
    return EdgeTable(sources, types.astype(np.uint8), targets, certain.astype(bool), by_target)
