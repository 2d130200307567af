"""From a folder to its RDFS: list the files, read the new ones, resolve, assemble."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Protocol

import msgspec

from core.errors import UserError
from core.progress import Progress, silent
from core.rdfs.assembly import assemble, digest_of, listings
from core.rdfs.facts import FileFacts, Resolution
from core.rdfs.files import read_sources
from core.rdfs.graph import Rdfs
from core.rdfs.languages import LANGUAGES, language_of
from core.rdfs.model import Problem
from core.rdfs.workers import read_all


class IndexCache(Protocol):
    """Facts by `facts_key`, texts by digest, and graphs by snapshot."""

    def facts(self, keys: Collection[str]) -> dict[str, bytes]: ...
    def add_facts(self, facts: Mapping[str, bytes]) -> None: ...
    def text(self, digest: str) -> str: ...
    def graph(self, snapshot: str) -> Rdfs | None: ...
    def add_graph(self, rdfs: Rdfs, texts: Mapping[str, str]) -> None: ...


def index(root: Path, cache: IndexCache, progress: Progress = silent) -> Rdfs:
    progress("Listing files", None)
    sources, problems = read_sources(root)
    if not sources:
        raise UserError(_nothing_to_index(root, problems))
    folders = listings(sources)
    texts = {**folders, **sources}
    digests = {path: digest_of(text.encode()) for path, text in texts.items()}
    # A root that is itself a package is imported by its name, so the name is part of the state.
    package = root.name if "__init__.py" in sources else ""
    snapshot = digest_of(msgspec.json.encode([package, digests, problems]))
    if cached := cache.graph(snapshot):
        return cached

    files = _facts(sources, digests, cache, progress)
    progress("Resolving names into edges", None)
    problems += [Problem(path, facts.problem) for path, facts in files.items() if facts.problem]
    rdfs = assemble(
        snapshot=snapshot,
        folders=folders,
        files=files,
        digests=digests,
        resolution=_resolve(files, package),
        problems=sorted(problems, key=lambda problem: problem.path),
        read=cache.text,
    )
    progress("Saving the index", None)
    cache.add_graph(rdfs, {digests[path]: text for path, text in texts.items()})
    return rdfs


def _facts(
    sources: Mapping[str, str], digests: Mapping[str, str], cache: IndexCache, progress: Progress
) -> dict[str, FileFacts]:
    keys = {path: facts_key(path, digests[path]) for path in sources}
    encoded = cache.facts(set(keys.values()))
    unread = {key: path for path, key in keys.items() if key not in encoded}
    read = read_all({path: sources[path] for path in unread.values()}, progress)
    fresh = {keys[path]: facts for path, facts in read.items()}
    cache.add_facts(fresh)
    encoded |= fresh
    decoder = msgspec.msgpack.Decoder(FileFacts)
    return {path: decoder.decode(encoded[key]) for path, key in keys.items()}


def facts_key(path: str, digest: str) -> str:
    """The suffix picks the language and its grammar, which read the same text differently."""
    return f"{digest}.{path.rpartition('.')[2]}"


def _resolve(files: Mapping[str, FileFacts], package: str) -> Resolution:
    whole = Resolution()
    for language in LANGUAGES:
        own = {path: facts for path, facts in files.items() if language_of(path) is language}
        part = language.resolve(own, package)
        whole.edges += part.edges
        whole.types |= part.types
        whole.packages |= part.packages
    return whole


def _nothing_to_index(root: Path, problems: list[Problem]) -> str:
    if problems:
        return (
            f"No code in {root} could be read ({problems[0].path}: {problems[0].reason}). "
            "Mend that file or choose another folder."
        )
    names = ", ".join(language.name for language in LANGUAGES)
    return f"{root} holds no supported code ({names}). Choose the folder that has the source files."
