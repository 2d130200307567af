"""Spoils recordings and coverage files at random, and gives them to the readers.

    python -m benchmarks.reliability.fuzzing [--rounds 2000] [--seed 0]

Each must be refused in a sentence, or give a run that can be stored, exported and asked about.
A round spoils each sample once: its bytes, lines or numbers, or a value in its JSON or tables.
"""

import gzip
import json
import random
import re
import sqlite3
import sys
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import msgspec
import typer

from benchmarks.tables import print_table
from core.coverage.formats import SQLITE_SIGNATURE
from core.errors import UserError
from core.evidence.run_files import read_run
from core.rdfs.graph import Rdfs
from core.recording.call_text import describe_call, labelled_values
from core.recording.call_tree import CallTree
from core.recording.run import Run, find_flaw_in_run
from service.inputs.files import decode_text
from service.rendering.assets import ASSETS
from service.workspace import Workspace

_TESTS = Path(__file__).parents[1] / "tests/runs/samples"
# By project: its folder, and the runs of it.
SAMPLES = {
    name: (_TESTS / name, sorted(it for start in starts for it in _TESTS.glob(f"reports/{start}*")))
    for name, starts in {
        "python": ["coveragepy"],
        "js": ["v8", "node", "c8", "nyc"],
        "go": ["go-"],
        "java": ["jacoco.xml"],
    }.items()
} | {it: (ASSETS / "demos" / it, [ASSETS / f"demos/{it}.glrun"]) for it in ("courier", "rota")}
SLOWEST = 2  # seconds of CPU for one small file

_NUMBERS = [0, -1, 1, 2, 7, 40, 999_999_999, 2**31, 2**63 - 1, -(2**63), 10**30, 1e308, 0.5]
_TEXTS = ["", " ", "/", "..", "\0", "\ud800", "\x1b[2J", "é\n", "<x>", "C:", "file://[", "a" * 5000]
_VALUES: list[Any] = [*_NUMBERS, *_TEXTS, None, True, [], {}, [[]], [-1], {"-1": [1]}]


def spoilt(content: bytes, chance: random.Random) -> bytes:
    if content.startswith(b"\x1f\x8b") and chance.random() < 0.9:
        return gzip.compress(spoilt(gzip.decompress(content), chance), 1, mtime=0)
    if chance.random() < 0.6:
        if content.startswith(b"{"):
            return _with_a_value(content, chance)
        if content.startswith(SQLITE_SIGNATURE):
            return _with_a_cell(content, chance)
    for _ in range(chance.randint(1, 3)):
        content = _with_an_edit(content, chance) if content else content
    return content


def _with_an_edit(content: bytes, chance: random.Random) -> bytes:
    def one_of(pattern: bytes) -> tuple[int, int]:
        return chance.choice([it.span() for it in re.finditer(pattern, content)] or [(0, 0)])

    at, line = chance.randrange(len(content)), content[slice(*one_of(rb".+\n?"))]
    edits: list[Callable[[], tuple[tuple[int, int], bytes]]] = [
        lambda: ((at, len(content)), b""),
        lambda: ((at, at + chance.randint(0, 3)), chance.randbytes(chance.randint(0, 3))),
        lambda: (one_of(rb".+\n?"), chance.choice([b"", line])),
        lambda: (one_of(rb"\d+"), str(chance.choice([*_NUMBERS, "9" * 5000])).encode()),
        lambda: (one_of(rb"\d+"), str(chance.randrange(60)).encode()),
        lambda: (one_of(rb"[\w./]+"), chance.choice(_TEXTS).encode(errors="replace")),
    ]
    (start, end), new = chance.choice(edits)()
    return content[:start] + new + content[end:]


def _with_a_value(content: bytes, chance: random.Random) -> bytes:
    def places(holder: Any) -> Iterator[tuple[Any, Any]]:
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                yield from places(holder[key])

    document = json.loads(content)
    for holder, key in chance.sample(list(places(document)), chance.randint(1, 2)):
        alike = [it for it in _VALUES if type(it) is type(holder[key])]
        holder[key] = chance.choice(chance.choice([alike, alike, _VALUES]) or _VALUES)
    return json.dumps(document).encode()


def _with_a_cell(content: bytes, chance: random.Random) -> bytes:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.deserialize(content)
        columns = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        table, column = chance.choice(database.execute(columns).fetchall())
        value = chance.choice([*_NUMBERS, *_TEXTS, None, chance.randbytes(9)])
        with suppress(OverflowError, UnicodeError, sqlite3.IntegrityError):
            rows = f"rowid % 2 = {chance.randrange(2)}"
            database.execute(f'UPDATE OR IGNORE {table} SET "{column}" = ? WHERE {rows}', [value])
        return database.serialize()


def _use(content: bytes, rdfs: Rdfs, is_passing: bool) -> None:
    run = read_run(content, "run", rdfs, decode_text, lambda _: 0.5, is_passing=is_passing)
    run = msgspec.json.decode(msgspec.json.encode(run), type=Run)
    assert find_flaw_in_run(run) is None
    assert run.ran <= rdfs.positions.keys()
    assert all(run.lines_in(rdfs[id_]) is not None for id_ in run.ran)
    if run.calls:
        CallTree(run)
    for at, call in enumerate(run.calls):
        assert describe_call(run, at, 300)
        list(labelled_values(call))


def fuzz(workspace: Workspace, project: str, rounds: int, seed: int) -> Iterator[tuple[str, str]]:
    """For each try, the sample's name and `read`, `refused` or `fault`."""
    folder, files = SAMPLES[project]
    rdfs = workspace.repositories.open(str(folder))[1]
    for file in files:
        content = file.read_bytes()
        for number in range(rounds):
            given = spoilt(content, random.Random(f"{seed} {file.name} {number}"))
            began, outcome = process_time(), "read"
            try:
                with suppress(UserError):
                    outcome = "refused"
                    _use(given, rdfs, is_passing=number % 5 == 0)
                    outcome = "read"
                assert process_time() - began < SLOWEST, "it took too long"
            except Exception:
                outcome = "fault"
                print(f"{file.name}, round {number}: {traceback.format_exc(-2)}", file=sys.stderr)
            yield file.name, outcome


def main(rounds: int = 2000, seed: int = 0) -> None:
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with TemporaryDirectory() as home:
        for project in SAMPLES:
            for name, outcome in fuzz(Workspace(Path(home)), project, rounds, seed):
                tallies[name][outcome] += 1
    rows = ([name, it["read"], it["refused"], it["fault"]] for name, it in tallies.items())
    print_table(f"Seed {seed}", ["Sample", "Read", "Refused", "Faults"], rows)
    sys.exit(any(it["fault"] for it in tallies.values()))


if __name__ == "__main__":
    typer.run(main)
