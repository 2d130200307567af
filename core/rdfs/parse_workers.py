"""Reads files into facts, in worker processes when there is enough to read."""

import gc
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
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

_COUNT_TERMS = b""  # the second request to a worker; the first has the files
_uncounted: list[tuple[str, ParsedFile]] = []  # a worker keeps these between the two requests


@contextmanager
def read_all(sources: Mapping[str, str], progress: Progress) -> Iterator[dict[str, FileFacts]]:
    """Yields each file's facts. Their terms are filled in when the block ends.

    The workers count terms during the block, because resolving needs none and leaves cores idle.
    """
    facts: dict[str, FileFacts] = {}

    def report() -> None:
        progress(f"Parsing {counted(len(sources), 'file')}", len(facts) / len(sources))

    count = min(
        os.cpu_count() or 1, MAX_WORKERS, sum(map(len, sources.values())) // CHARACTERS_PER_WORKER
    )
    if count < 2:
        for path, text in sources.items():
            parsed_file = _read(path, text)
            facts[path] = _facts_of(parsed_file, count_terms(text, parsed_file))
            report()
        yield facts
        return

    spare_cores = Semaphore((os.cpu_count() or 1) - 1)

    def count_in(worker: Worker, parsed: Future[None]) -> None:
        parsed.result()
        with spare_cores:
            worker.send(_COUNT_TERMS)
            worker.receive()

    with ThreadPoolExecutor(2 * count) as threads, ExitStack() as stack:
        batches = {
            stack.enter_context(closing(Worker(_handle_request, OPENBLAS_NUM_THREADS="1"))): batch
            for batch in _balanced_batches(sources, count)
        }
        parsing = [threads.submit(_request_facts, *it, facts) for it in batches.items()]
        counting = [threads.submit(count_in, *it) for it in zip(batches, parsing, strict=True)]
        while wait(parsing, timeout=0.1).not_done:
            report()
        for future in parsing:
            future.result()
        yield facts
        while wait(counting, timeout=0.1).not_done:
            progress("Counting words", None)
        try:
            for (worker, batch), future in zip(batches.items(), counting, strict=True):
                future.result()
                counts = msgspec.msgpack.decode(worker.receive())
                for path, terms in zip(batch, counts, strict=True):
                    facts[path].terms = terms
        except WorkerLostError as error:
            raise UserError("A worker was stopped while indexing. Try again.") from error


def _balanced_batches(sources: Mapping[str, str], count: int) -> list[dict[str, str]]:
    batches: list[dict[str, str]] = [{} for _ in range(count)]
    loads = [0] * count
    for path in sorted(sources, key=lambda path: -len(sources[path])):
        lightest = loads.index(min(loads))
        batches[lightest][path] = sources[path]
        loads[lightest] += len(sources[path])
    return batches


def _read(path: str, text: str) -> ParsedFile:
    language = language_of(path)
    assert language is not None
    return language.read(text)


def _facts_of(parsed_file: ParsedFile, terms: bytes = b"") -> FileFacts:
    return FileFacts(parsed_file.definitions, parsed_file.references, terms, parsed_file.problem)


def _request_facts(worker: Worker, sources: dict[str, str], facts: dict[str, FileFacts]) -> None:
    decoder = msgspec.msgpack.Decoder(FileFacts)
    try:
        worker.send(msgspec.msgpack.encode(sources))
        for path in sources:
            facts[path] = decoder.decode(worker.receive())
    except WorkerLostError as error:
        path = next(path for path in sources if path not in facts)
        raise UserError(
            f"The parser stopped at {path}. Try again, or move that file away."
        ) from error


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
