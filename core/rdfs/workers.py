"""Reads files into facts, in worker processes when there is enough to read."""

import gc
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing

import msgspec

from core.errors import UserError
from core.progress import Progress
from core.rdfs.facts import FileFacts
from core.rdfs.languages import language_of
from core.rdfs.terms import count_terms
from core.words import counted
from core.workers import Reply, Worker, WorkerLostError

# Starting a worker costs about as much as reading this many characters.
WORTH_A_WORKER = 400_000
MOST_WORKERS = 8


def read_file(path: str, text: str) -> bytes:
    language = language_of(path)
    assert language is not None
    reading = language.read(text)
    terms = count_terms(text, reading)
    return msgspec.msgpack.encode(
        FileFacts(reading.definitions, reading.references, terms, reading.problem)
    )


def read_all(sources: Mapping[str, str], progress: Progress) -> dict[str, bytes]:
    """The encoded facts of each file."""
    facts: dict[str, bytes] = {}

    def report() -> None:
        progress(f"Parsing {counted(len(sources), 'file')}", len(facts) / len(sources))

    count = min(
        os.cpu_count() or 1, MOST_WORKERS, sum(map(len, sources.values())) // WORTH_A_WORKER
    )
    if count < 2:
        for path, text in sources.items():
            facts[path] = read_file(path, text)
            report()
        return facts

    portions: list[dict[str, str]] = [{} for _ in range(count)]
    loads = [0] * count
    for path in sorted(sources, key=lambda path: -len(sources[path])):
        lightest = loads.index(min(loads))
        portions[lightest][path] = sources[path]
        loads[lightest] += len(sources[path])
    with ThreadPoolExecutor(count) as threads, ExitStack() as workers:
        shares = []
        for portion in portions:
            worker = workers.enter_context(closing(Worker(_answer, OPENBLAS_NUM_THREADS="1")))
            shares.append(threads.submit(_ask, worker, portion, facts))
        while wait(shares, timeout=0.1).not_done:
            report()
        for share in shares:
            share.result()
    return facts


def _ask(worker: Worker, sources: dict[str, str], facts: dict[str, bytes]) -> None:
    try:
        worker.send(msgspec.msgpack.encode(sources))
        for path in sources:
            facts[path] = worker.receive()
    except WorkerLostError as error:
        path = next(path for path in sources if path not in facts)
        raise UserError(
            f"The parser stopped at {path}. Try again, or move that file away."
        ) from error


def _answer(request: bytes, reply: Reply) -> None:
    gc.disable()
    for path, text in msgspec.msgpack.decode(request).items():
        reply(read_file(path, text))
        gc.collect(0)  # between files, when it has the least to walk
