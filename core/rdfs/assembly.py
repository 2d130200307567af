"""Builds one graph from the files' facts and the edges that the resolvers found."""

import posixpath
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, chain

import numpy as np

from core.rdfs.facts import Definition, FileFacts
from core.rdfs.graph import EDGE_TYPES, VERTEX_TYPES, Catalogue, EdgeTable, Rdfs, VertexTable
from core.rdfs.model import ROOT_DIR, EdgeType, VertexType, vertex_id
from core.rdfs.resolutions import PackedResolution
from core.rdfs.text_index import Ints, Postings, name_terms
from core.sources.source_files import UNREAD, Problem


def folder_of(path: str) -> str:
    return path.rpartition("/")[0] or ROOT_DIR


def folder_listings(paths: Iterable[str]) -> dict[str, str]:
    """The listing of each folder above `paths`. A folder comes before its subfolders."""
    entries: defaultdict[str, set[str]] = defaultdict(set)
    for path in paths:
        slash = ""
        while path:
            path, _, name = path.rpartition("/")
            siblings = entries[path or ROOT_DIR]
            siblings.add(name + slash)
            if len(siblings) > 1:
                break  # the folders above are listed already
            slash = "/"
    ordered = sorted(entries, key=lambda folder: (folder != ROOT_DIR, folder))
    return {folder: "\n".join(sorted(entries[folder])) for folder in ordered}


def assemble(
    *,
    snapshot: str,
    folders: Mapping[str, str],
    files: Mapping[str, FileFacts],
    digests: dict[str, str],
    resolutions: list[PackedResolution],
    problems: list[Problem],
    read: Callable[[str], str],
) -> Rdfs:
    packages = {package for part in resolutions for package in part.packages}
    outlines: dict[str, list[Definition]] = {}
    for folder, listing in folders.items():
        type_ = VertexType.PKG if folder in packages else VertexType.DIR
        outlines[folder] = [Definition("", type_, -1, [(1, listing.count("\n") + 1)])]
    outlines |= {path: facts.definitions for path, facts in files.items()}
    ids = [vertex_id(path, it.name) for path, outline in outlines.items() for it in outline]
    positions = {id_: position for position, id_ in enumerate(ids)}
    # Building the postings is mostly numpy's sorting, which leaves the interpreter free.
    with ThreadPoolExecutor(1) as thread:
        postings = thread.submit(Postings.build, _term_counts(files, positions), len(ids))
        vertex_table = _vertex_table(outlines, positions, resolutions)
        edge_table = _edge_table(positions, vertex_table.containers, resolutions)
    flawed = [it for it in problems if it.reason != UNREAD]
    unread = [it.path for it in problems if it.reason == UNREAD]
    return Rdfs(
        Catalogue(snapshot, ids, digests, flawed, unread),
        vertex_table,
        edge_table,
        postings.result(),
        read,
    )


def _vertex_table(
    outlines: Mapping[str, list[Definition]],
    positions: Mapping[str, int],
    resolutions: list[PackedResolution],
) -> VertexTable:
    definitions = list(chain.from_iterable(outlines.values()))
    codes = {type_: code for code, type_ in enumerate(VERTEX_TYPES)}
    types = _ints(codes[it.type] for it in definitions)
    for part in resolutions:
        for id_, type_ in part.types.items():
            types[positions[id_]] = codes[type_]
    file_positions = _ints(positions[path] for path in outlines)
    files = np.repeat(file_positions, _ints(map(len, outlines.values())))
    containers = files + _ints(it.container for it in definitions)
    containers[file_positions] = _ints(positions[folder_of(path)] for path in outlines)
    branches = _ints(it.branches for it in definitions)
    offsets = _ints(accumulate((len(it.spans) for it in definitions), initial=0))
    spans = _ints(line for it in definitions for span in it.spans for line in span)
    return VertexTable(types, containers, files, branches, offsets, spans.reshape(-1, 2))


def _edge_table(
    positions: Mapping[str, int], containers: Ints, resolutions: list[PackedResolution]
) -> EdgeTable:
    members = np.arange(1, len(containers), dtype=np.int32)  # all but the root
    has_member = np.full_like(members, EDGE_TYPES.index(EdgeType.HAS_MEMBER))
    membership = np.stack([containers[1:], members, has_member, np.ones_like(members)])
    table = np.hstack([membership, *(part.columns(positions) for part in resolutions)])
    sources, targets, types, certain = table[:, np.lexsort(table[[1, 2, 0]])].copy(order="C")
    by_target = np.argsort(targets, kind="stable")
    return EdgeTable(sources, types.astype(np.uint8), targets, certain.astype(bool), by_target)


def _term_counts(files: Mapping[str, FileFacts], positions: Mapping[str, int]) -> Ints:
    """Rows of vertex, term and count. The words of a file's path count as the file's terms."""
    parts = []
    for path, facts in files.items():
        named = Counter(name_terms(posixpath.splitext(path)[0]))
        rows = array("I", [cell for term, count in named.items() for cell in (0, term, count)])
        parts.append(facts.terms + rows.tobytes())
    triples = np.frombuffer(bytearray().join(parts), np.uint32).reshape(-1, 3)
    file_positions = np.array([positions[path] for path in files], np.uint32)
    triples[:, 0] += np.repeat(file_positions, [len(part) // triples.strides[0] for part in parts])
    return triples


def _ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int32)
