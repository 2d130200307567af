"""Keeps each language's edges in the cache, and brings them up to date after an edit."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import compress, count
from typing import Protocol

import msgspec
import numpy as np

from core.digests import digest_of
from core.progress import Progress
from core.rdfs.facts import Edit, FileFacts, Project, Resolution
from core.rdfs.graph import EDGE_TYPES
from core.rdfs.languages import LANGUAGES, is_test_path, language_of, settings_format_of
from core.rdfs.languages.language import Language
from core.rdfs.model import VertexType
from core.rdfs.text_index import Ints


class FactStore(Protocol):
    """Holds files' facts and languages' resolutions, by their keys."""

    def facts(self, keys: Collection[str]) -> dict[str, bytes]: ...
    def add_facts(self, facts: Mapping[str, bytes]) -> None: ...


class PackedResolution(msgspec.Struct):
    """A language's `Resolution` in the compact form that is cached."""

    ids: list[str] = []
    edges: bytes = b""  # four int32 columns: source and target among `ids`, type, certain
    types: dict[str, VertexType] = {}
    packages: set[str] = set()
    notes: bytes = b""
    facts_keys: dict[str, str] = {}  # of the facts that it follows from, by path

    def updated(self, resolution: Resolution, facts_keys: dict[str, str]) -> "PackedResolution":
        """The new resolution, with the edges into the unaffected files and their types added."""

        def is_unaffected(id_: str) -> bool:
            return id_.partition("::")[0] in resolution.unaffected

        old = self._columns()
        old = old[:, np.fromiter(map(is_unaffected, self.ids), bool)[old[1]]]
        is_kept = np.bincount(old[:2].ravel(), minlength=len(self.ids)) > 0
        old[:2] = (np.cumsum(is_kept) - 1)[old[:2]]
        kept_ids = list(compress(self.ids, is_kept.tolist()))
        indexes = defaultdict(count(len(kept_ids)).__next__, zip(kept_ids, count(), strict=False))
        codes = {type_: code for code, type_ in enumerate(EDGE_TYPES)}
        edges = resolution.edges
        new = [
            [indexes[edge.source] for edge in edges],
            [indexes[edge.target] for edge in edges],
            [codes[edge.type] for edge in edges],
            [edge.certain for edge in edges],
        ]
        return PackedResolution(
            list(indexes),
            np.hstack([old, np.array(new, np.int32)]).tobytes(),
            {id_: it for id_, it in self.types.items() if is_unaffected(id_)} | resolution.types,
            resolution.packages,
            resolution.notes,
            facts_keys,
        )

    def columns(self, positions: Mapping[str, int]) -> Ints:
        """The edges, with their ends as positions in the graph."""
        columns = self._columns().copy()
        columns[:2] = np.array([positions[id_] for id_ in self.ids], np.int32)[columns[:2]]
        return columns

    def _columns(self) -> Ints:
        return np.frombuffer(self.edges, np.int32).reshape(4, -1)


def resolve_all(
    files: Mapping[str, FileFacts],
    facts_keys: Mapping[str, str],
    package: str,
    settings: Mapping[str, str],
    cache: FactStore,
    progress: Progress,
) -> dict[str, PackedResolution]:
    """Each language's resolution, by its cache key. The newest is kept for each set of folders."""
    by_name: defaultdict[str, dict[str, FileFacts]] = defaultdict(dict)
    for path, facts in files.items():
        language = language_of(path)
        assert language is not None
        by_name[language.name][path] = facts
    resolutions = {}
    for name, own_files in by_name.items():
        language, *dialects = (it for it in LANGUAGES if it.name == name)
        kinds = [kind for it in (language, *dialects) for kind in it.settings]
        used = {path: it for path, it in settings.items() if settings_format_of(path) in kinds}
        project = Project(package, used, [path for path in own_files if is_test_path(path)])
        folders = sorted({path.rpartition("/")[0] for path in own_files})
        key = f"links:{digest_of(msgspec.msgpack.encode([name, package, used, folders]))}"
        own_keys = {path: facts_keys[path] for path in own_files}
        packed = PackedResolution()
        if cached := cache.facts([key]):
            packed = msgspec.msgpack.decode(cached[key], type=PackedResolution)
        edit = _edit_since(packed, own_files, own_keys, cache)
        if edit is None or edit.before or edit.added_or_removed:
            progress(f"Resolving {name} names into edges", None)
            packed = packed.updated(_resolve(language, own_files, project, edit), own_keys)
            cache.add_facts({key: msgspec.msgpack.encode(packed)})
        resolutions[key] = packed
    return resolutions


def _resolve(
    language: Language, files: Mapping[str, FileFacts], project: Project, edit: Edit | None
) -> Resolution:
    # An id does not tell its file if the path has the separator too.
    if edit and language.resolve_edit and not any("::" in it for it in files):
        return language.resolve_edit(files, project, edit)
    return language.resolve(files, project)


def _edit_since(
    earlier: PackedResolution,
    files: Mapping[str, FileFacts],
    facts_keys: Mapping[str, str],
    cache: FactStore,
) -> Edit | None:
    """None if nothing was resolved earlier, or if the facts of that time have left the cache."""
    changed = {
        path: key for path, key in earlier.facts_keys.items() if key != facts_keys.get(path, key)
    }
    stored = cache.facts(set(changed.values()))
    if not earlier.facts_keys or stored.keys() != set(changed.values()):
        return None
    old = {path: msgspec.msgpack.decode(stored[it], type=FileFacts) for path, it in changed.items()}
    before = {path: it for path, it in old.items() if _outline(it) != _outline(files[path])}
    return Edit(before, earlier.facts_keys.keys() ^ facts_keys.keys(), earlier.notes)


def _outline(facts: FileFacts) -> object:
    """All that a resolver reads of a file. Line numbers, comments and most literals are not."""
    return [(it.name, it.type, it.container) for it in facts.definitions], facts.references
