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
from core.rdfs.facts import FileFacts, Reading
from core.rdfs.languages import language_of
from core.rdfs.terms import count_terms
from core.words import counted
from core.workers import Reply, Worker, WorkerLostError

# Starting a worker costs about as much as reading this many characters.
WORTH_A_WORKER = 400_000
MOST_WORKERS = 8

_COUNT = b""  # the request that follows the one with the files
_uncounted: list[tuple[str, Reading]] = []  # in a worker, between the two


@contextmanager
def read_all(sources: Mapping[str, str], progress: Progress) -> Iterator[dict[str, FileFacts]]:
    """The facts of each file. Their terms are there only after the block.

    Workers count them meanwhile, as resolving needs no terms and would leave their cores idle.
    """
    facts: dict[str, FileFacts] = {}

    def report() -> None:
        progress(f"Parsing {counted(len(sources), 'file')}", len(facts) / len(sources))

    count = min(
        os.cpu_count() or 1, MOST_WORKERS, sum(map(len, sources.values())) // WORTH_A_WORKER
    )
    if count < 2:
        for path, text in sources.items():
            reading = _read(path, text)
            facts[path] = _facts_of(reading, count_terms(text, reading))
            report()
        yield facts
        return

    spare_cores = Semaphore((os.cpu_count() or 1) - 1)

    def count_in(worker: Worker, parsed: Future[None]) -> None:
        parsed.result()
        with spare_cores:
            worker.send(_COUNT)
            worker.receive()

    with ThreadPoolExecutor(2 * count) as threads, ExitStack() as stack:
        portions = {
            stack.enter_context(closing(Worker(_answer, OPENBLAS_NUM_THREADS="1"))): portion
            for portion in _portions(sources, count)
        }
        parsing = [threads.submit(_ask, worker, own, facts) for worker, own in portions.items()]
        counting = [threads.submit(count_in, *it) for it in zip(portions, parsing, strict=True)]
        while wait(parsing, timeout=0.1).not_done:
            report()
        for share in parsing:
            share.result()
        yield facts
        while wait(counting, timeout=0.1).not_done:
            progress("Counting words", None)
        try:
            for (worker, own), share in zip(portions.items(), counting, strict=True):
                share.result()
                for path, terms in zip(own, msgspec.msgpack.decode(worker.receive()), strict=True):
                    facts[path].terms = terms
        except WorkerLostError as error:
            raise UserError("A worker was stopped while indexing. Try again.") from error


def _portions(sources: Mapping[str, str], count: int) -> list[dict[str, str]]:
    portions: list[dict[str, str]] = [{} for _ in range(count)]
    loads = [0] * count
    for path in sorted(sources, key=lambda path: -len(sources[path])):
        lightest = loads.index(min(loads))
        portions[lightest][path] = sources[path]
        loads[lightest] += len(sources[path])
    return portions


def _read(path: str, text: str) -> Reading:
    language = language_of(path)
    assert language is not None
    return language.read(text)


def _facts_of(reading: Reading, terms: bytes = b"") -> FileFacts:
    return FileFacts(reading.definitions, reading.references, terms, reading.problem)


def _ask(worker: Worker, sources: dict[str, str], facts: dict[str, FileFacts]) -> None:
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


def _answer(request: bytes, reply: Reply) -> None:
    gc.disable()
    if request == _COUNT:
        terms = [count_terms(text, reading) for text, reading in _uncounted]
        reply(b"")  # which frees the core, though the terms are not read until later
        return reply(msgspec.msgpack.encode(terms))
    for path, text in msgspec.msgpack.decode(request).items():
        _uncounted.append((text, reading := _read(path, text)))
        reply(msgspec.msgpack.encode(_facts_of(reading)))
        gc.collect(0)  # between files, when it has the least to walk
    return None
