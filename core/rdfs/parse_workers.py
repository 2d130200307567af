"""Reads files into facts, in worker processes when there is enough to read."""

import gc
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from math import ceil
from threading import Semaphore

import msgspec

from core.errors import UserError
from core.progress import Progress
from core.rdfs.facts import FileFacts, ParsedFile
from core.rdfs.languages import language_of
from core.rdfs.text_index import count_terms
from core.text import counted
from core.worker_process import Reply, Worker, WorkerLostError

# Starting a worker costs about as much as reading this many characters.
CHARACTERS_PER_WORKER = 400_000
MAX_WORKERS = 8
# A worker takes the next batch when it is free. With this many for each, they end together.
_BATCHES_PER_WORKER = 32
# A language with less than this part of a worker's share is one batch. Each worker that meets a
# language must compile its query.
_MINOR_LANGUAGE = 0.25

_COUNT_TERMS = b""  # the last request to a worker; the others have files
_uncounted: list[tuple[str, ParsedFile]] = []  # a worker keeps these for that request


@contextmanager
def read_all(sources: Mapping[str, str], progress: Progress) -> Iterator[dict[str, FileFacts]]:
    """Yields each file's facts. Their terms are filled in when the block ends.

    The workers count terms during the block, because resolving needs none and leaves cores idle.
    """
    facts: dict[str, FileFacts] = {}

    def report() -> None:
        progress(f"Parsing {counted(len(sources), 'file')}", len(facts) / len(sources))

    count = min(os.cpu_count() or 1, MAX_WORKERS, _size(sources) // CHARACTERS_PER_WORKER)
    if count < 2:
        for path, text in sources.items():
            parsed_file = _read(path, text)
            facts[path] = _facts_of(parsed_file, count_terms(text, parsed_file))
            report()
        yield facts
        return

    spare_cores = Semaphore((os.cpu_count() or 1) - 1)

    def count_in(worker: Worker, parsed: Future[list[str]]) -> None:
        parsed.result()
        with spare_cores:
            worker.send(_COUNT_TERMS)
            worker.receive()

    with ThreadPoolExecutor(2 * count) as threads, ExitStack() as stack:
        workers = [
            stack.enter_context(closing(Worker(_handle_request, OPENBLAS_NUM_THREADS="1")))
            for _ in range(count)
        ]
        batches = iter(_batches(sources, count))  # a list's iterator, which threads may share
        parsing = [threads.submit(_request_facts, it, batches, facts) for it in workers]
        counting = [threads.submit(count_in, *it) for it in zip(workers, parsing, strict=True)]
        while wait(parsing, timeout=0.1).not_done:
            report()
        for future in parsing:
            future.result()
        yield facts
        spare_cores.release()  # this process's own
        while wait(counting, timeout=0.1).not_done:
            progress("Counting words", None)
        try:
            for worker, parsed, done in zip(workers, parsing, counting, strict=True):
                done.result()
                counts = msgspec.msgpack.decode(worker.receive())
                for path, terms in zip(parsed.result(), counts, strict=True):
                    facts[path].terms = terms
        except WorkerLostError as error:
            raise UserError("A worker was stopped while indexing. Try again.") from error


def _batches(sources: Mapping[str, str], workers: int) -> list[dict[str, str]]:
    """The largest comes first."""
    share = _size(sources) / workers
    by_language: defaultdict[object, dict[str, str]] = defaultdict(dict)
    for path, text in sources.items():
        by_language[language_of(path)][path] = text
    batches = []
    for files in by_language.values():
        is_minor = _size(files) < share * _MINOR_LANGUAGE
        count = 1 if is_minor else ceil(_BATCHES_PER_WORKER * _size(files) / share)
        paths = sorted(files, key=lambda path: len(sources[path]))
        batches += [{path: files[path] for path in paths[at::count]} for at in range(count)]
    return sorted(filter(None, batches), key=_size, reverse=True)


def _size(sources: Mapping[str, str]) -> int:
    return sum(map(len, sources.values()))


def _read(path: str, text: str) -> ParsedFile:
    language = language_of(path)
    assert language is not None
    return language.read(text)


def _facts_of(parsed_file: ParsedFile, terms: bytes = b"") -> FileFacts:
    return FileFacts(parsed_file.definitions, parsed_file.references, terms, parsed_file.problem)


def _request_facts(
    worker: Worker, batches: Iterator[dict[str, str]], facts: dict[str, FileFacts]
) -> list[str]:
    """Returns the paths that this worker read, in order."""
    decoder = msgspec.msgpack.Decoder(FileFacts)
    paths: list[str] = []
    for batch in batches:
        try:
            worker.send(msgspec.msgpack.encode(batch))
            for path in batch:
                facts[path] = decoder.decode(worker.receive())
        except WorkerLostError as error:
            path = next(path for path in batch if path not in facts)
            raise UserError(
                f"The parser stopped at {path}. Try again, or move that file away."
            ) from error
        paths += batch
    return paths


def _handle_request(request: bytes, reply: Reply) -> None:
    gc.disable()
    if request == _COUNT_TERMS:
        terms = [count_terms(text, parsed_file) for text, parsed_file in _uncounted]
        reply(b"")  # frees the core now; the terms themselves are received later
        return reply(msgspec.msgpack.encode(terms))
    for path, text in msgspec.msgpack.decode(request).items():
        _uncounted.append((text, parsed_file := _read(path, text)))
        reply(msgspec.msgpack.encode(_facts_of(parsed_file)))
        gc.collect(0)  # between files there are the fewest objects to scan
    return None
