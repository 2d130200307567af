"""From a folder to its RDFS: list the files, read the new ones, resolve, assemble."""

import gc
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import NamedTuple, Protocol

import msgspec

from core.digests import digest_of
from core.errors import UserError
from core.progress import Progress, silent
from core.rdfs.assembly import assemble, folder_listings
from core.rdfs.facts import FileFacts
from core.rdfs.graph import Rdfs, unread_by_suffix
from core.rdfs.languages import LANGUAGES, format_of, language_of
from core.rdfs.parse_workers import read_all
from core.rdfs.resolutions import FactStore, resolve_all
from core.rdfs.snapshot_ids import snapshot_id
from core.sources.folders import read_sources
from core.sources.source_files import UNREAD, Problem, Tree
from core.text import listed


class IndexStore(FactStore, Protocol):
    """Also holds texts by digest, and graphs by snapshot."""

    def text(self, digest: str) -> str: ...
    def builder(self, snapshot: str) -> Lock: ...
    def graph(self, snapshot: str) -> Rdfs | None: ...
    def add_graph(self, rdfs: Rdfs, texts: Mapping[str, str], facts: Collection[str]) -> Rdfs: ...


class Code(NamedTuple):
    """A repository's files, read but not yet parsed. The dictionaries are by path."""

    snapshot: str
    package: str
    sources: dict[str, str]
    digests: dict[str, str]
    settings: dict[str, str]
    problems: list[Problem]


def read_code(root: Path | Tree) -> Code:
    found, problems = read_sources(root, format_of)
    sources = {path: text for path, text in found.items() if language_of(path)}
    settings = {path: text for path, text in found.items() if path not in sources}
    if not sources:
        raise UserError(_no_code_message(root, problems))
    digests = {path: digest_of(text.encode()) for path, text in sources.items()}
    # A root that is a package is imported by its name, so the name is part of the snapshot.
    package = root.name if "__init__.py" in sources else ""
    snapshot = snapshot_id(package, digests, problems, settings)
    return Code(snapshot, package, sources, digests, settings, problems)


def index(root: Path | Tree, cache: IndexStore, progress: Progress = silent) -> Rdfs:
    progress("Listing files", None)
    snapshot, package, sources, digests, settings, problems = read_code(root)
    if cached := cache.graph(snapshot):
        return cached

    with _acquired(cache.builder(snapshot), progress), _gc_paused():
        if cached := cache.graph(snapshot):
            return cached
        folders = folder_listings(sources)
        digests = {path: digest_of(text.encode()) for path, text in folders.items()} | digests
        keys = {path: facts_key(path, digests[path]) for path in sources}
        with _facts(sources, keys, cache, progress) as files:
            resolutions = resolve_all(files, keys, package, settings, cache, progress)
        problems += [Problem(path, it.problem) for path, it in files.items() if it.problem]
        rdfs = assemble(
            snapshot=snapshot,
            folders=folders,
            files=files,
            digests=digests,
            resolutions=list(resolutions.values()),
            problems=sorted(problems, key=lambda problem: problem.path),
            read=cache.text,
        )
        progress("Saving the index", None)
        by_digest = {digests[path]: text for path, text in (folders | sources).items()}
        return cache.add_graph(rdfs, by_digest, {*keys.values(), *resolutions})


def facts_key(path: str, digest: str) -> str:
    """Includes the suffix, because it selects the grammar that the text is parsed with."""
    return f"{digest}.{path.rpartition('.')[2]}"


@contextmanager
def _facts(
    sources: Mapping[str, str], keys: Mapping[str, str], cache: IndexStore, progress: Progress
) -> Iterator[dict[str, FileFacts]]:
    """Yields each file's facts. Files that were not cached get their terms when the block ends."""
    decoder = msgspec.msgpack.Decoder(FileFacts)
    known = {key: decoder.decode(it) for key, it in cache.facts(set(keys.values())).items()}
    new = {key: path for path, key in keys.items() if key not in known}
    with read_all({path: sources[path] for path in new.values()}, progress) as read:
        yield {path: known.get(key) or read[new[key]] for path, key in keys.items()}
    cache.add_facts({key: msgspec.msgpack.encode(read[path]) for key, path in new.items()})


@contextmanager
def _acquired(builder: Lock, progress: Progress) -> Iterator[None]:
    while not builder.acquire(timeout=0.1):
        progress("Waiting for the same index to be built", None)
    try:
        yield
    finally:
        builder.release()


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Indexing creates millions of long-lived objects, which the collector would scan often."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _no_code_message(root: Path | Tree, problems: list[Problem]) -> str:
    if failed := next((it for it in problems if it.reason != UNREAD), None):
        return (
            f"No code in {root} could be read ({failed.path}: {failed.reason}). "
            "Mend that file or choose another folder."
        )
    names = ", ".join(dict.fromkeys(language.name for language in LANGUAGES))
    kinds = listed([it.reason for it in unread_by_suffix(it.path for it in problems)[:3]])
    advice = f"{kinds}." if kinds else "Choose the folder that has the source files."
    return f"{root} holds no supported code ({names}). {advice}"


def indexed_digest(path: str, content: bytes | None) -> str | None:
    """The digest that the index would give this content."""
    language = language_of(path)
    if language is None or content is None:
        return None
    try:
        return digest_of(language.decode(content).encode())
    except (SyntaxError, LookupError):
        return None
