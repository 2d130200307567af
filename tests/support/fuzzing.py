"""Damages recordings and coverage files at random, and gives them to the readers.

Each file must be refused in a sentence, or give a run that can be stored, exported and asked about.
A round damages each sample once: its bytes, lines or numbers, or a value in its JSON or tables.
"""

import gzip
import json
import random
import re
import sqlite3
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import islice, pairwise
from time import process_time
from typing import Any

import msgspec

from core.coverage.formats import SQLITE_SIGNATURE
from core.errors import UserError
from core.evidence.run_files import read_run
from core.rdfs.graph import Rdfs
from core.recording.call_text import call_sentence
from core.recording.call_tree import CallTree
from core.recording.call_view import input_rows, output_rows
from core.recording.path_view import open_path
from core.recording.run import Run, find_flaw_in_run
from service.inputs.files import decode_text
from service.rendering.assets import ASSETS
from service.workspace import Workspace
from tests.support import ROOT

_SAMPLE_FOLDER = ROOT / "tests/runs/samples"
# By project: its folder, and the runs of it.
SAMPLES = {
    name: (
        _SAMPLE_FOLDER / name,
        sorted(it for start in starts for it in _SAMPLE_FOLDER.glob(f"reports/{start}*")),
    )
    for name, starts in {
        "python": ["coveragepy"],
        "js": ["v8", "node", "c8", "nyc"],
        "go": ["go-"],
        "java": ["jacoco.xml"],
    }.items()
} | {it: (ASSETS / "demos" / it, [ASSETS / f"demos/{it}.glrun"]) for it in ("courier", "rota")}
MOST_SECONDS = 2  # of CPU for one small file

_NUMBERS = [0, -1, 1, 2, 7, 40, 999_999_999, 2**31, 2**63 - 1, -(2**63), 10**30, 1e308, 0.5]
_TEXTS = ["", " ", "/", "..", "\0", "\ud800", "\x1b[2J", "é\n", "<x>", "C:", "file://[", "a" * 5000]
_VALUES: list[Any] = [*_NUMBERS, *_TEXTS, None, True, [], {}, [[]], [-1], {"-1": [1]}]


def _damage(content: bytes, rng: random.Random) -> bytes:
    if content.startswith(b"\x1f\x8b") and rng.random() < 0.9:
        return gzip.compress(_damage(gzip.decompress(content), rng), 1, mtime=0)
    if rng.random() < 0.6:
        if content.startswith(b"{"):
            return _replace_json_value(content, rng)
        if content.startswith(SQLITE_SIGNATURE):
            return _replace_table_cell(content, rng)
    for _ in range(rng.randint(1, 3)):
        content = _edit_bytes(content, rng) if content else content
    return content


def _edit_bytes(content: bytes, rng: random.Random) -> bytes:
    def one_of(pattern: bytes) -> tuple[int, int]:
        return rng.choice([it.span() for it in re.finditer(pattern, content)] or [(0, 0)])

    at, line = rng.randrange(len(content)), content[slice(*one_of(rb".+\n?"))]
    edits: list[Callable[[], tuple[tuple[int, int], bytes]]] = [
        lambda: ((at, len(content)), b""),
        lambda: ((at, at + rng.randint(0, 3)), rng.randbytes(rng.randint(0, 3))),
        lambda: (one_of(rb".+\n?"), rng.choice([b"", line])),
        lambda: (one_of(rb"\d+"), str(rng.choice([*_NUMBERS, "9" * 5000])).encode()),
        lambda: (one_of(rb"\d+"), str(rng.randrange(60)).encode()),
        lambda: (one_of(rb"[\w./]+"), rng.choice(_TEXTS).encode(errors="replace")),
    ]
    (start, end), new = rng.choice(edits)()
    return content[:start] + new + content[end:]


def _replace_json_value(content: bytes, rng: random.Random) -> bytes:
    def places(holder: Any) -> Iterator[tuple[Any, Any]]:
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                yield from places(holder[key])

    document = json.loads(content)
    for holder, key in rng.sample(list(places(document)), rng.randint(1, 2)):
        alike = [it for it in _VALUES if type(it) is type(holder[key])]
        holder[key] = rng.choice(rng.choice([alike, alike, _VALUES]) or _VALUES)
    return json.dumps(document).encode()


def _replace_table_cell(content: bytes, rng: random.Random) -> bytes:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.deserialize(content)
        columns = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        table, column = rng.choice(database.execute(columns).fetchall())
        value = rng.choice([*_NUMBERS, *_TEXTS, None, rng.randbytes(9)])
        with suppress(OverflowError, UnicodeError, sqlite3.IntegrityError):
            rows = f"rowid % 2 = {rng.randrange(2)}"
            database.execute(f'UPDATE OR IGNORE {table} SET "{column}" = ? WHERE {rows}', [value])
        return database.serialize()


def _read_and_use(content: bytes, rdfs: Rdfs, is_passing: bool) -> None:
    run = read_run(content, "run", rdfs, decode_text, lambda _: 0.5, is_passing=is_passing)
    run = msgspec.json.decode(msgspec.json.encode(run), type=Run)
    assert find_flaw_in_run(run) is None
    assert run.ran <= rdfs.positions.keys()
    assert all(run.lines_in(rdfs[id_]) is not None for id_ in run.ran)
    if run.calls:
        tree = CallTree(run)
        assert len(tree.first_identical) == len(tree.outcome_ids) == len(run.calls)
    for at, call in enumerate(run.calls):
        assert call_sentence(run, at, 300)
        _open_rows(run, at)
        for before, after in pairwise(call.values):
            run.table.changes(before, after, "x")


def _open_rows(run: Run, at: int) -> None:
    waiting = [*output_rows(run, at), *input_rows(run, at)]
    for row in islice(waiting, 30):  # it grows meanwhile
        if row.path:
            opened = open_path(run, at, row.path)
            assert opened
            waiting += (part for it in opened for part in it.rows)


def fuzz(workspace: Workspace, project: str, rounds: int, seed: int) -> Iterator[tuple[str, str]]:
    """For each try, the sample's name and `read`, `refused` or `fault`."""
    folder, files = SAMPLES[project]
    rdfs = workspace.repositories.open(str(folder))[1]
    for file in files:
        for outcome in fuzz_content(file.read_bytes(), file.name, rdfs, rounds, seed):
            yield file.name, outcome


def fuzz_content(content: bytes, name: str, rdfs: Rdfs, rounds: int, seed: int) -> Iterator[str]:
    for number in range(rounds):
        given = _damage(content, random.Random(f"{seed} {name} {number}"))
        began, outcome = process_time(), "read"
        try:
            with suppress(UserError):
                outcome = "refused"
                _read_and_use(given, rdfs, is_passing=number % 5 == 0)
                outcome = "read"
            assert process_time() - began < MOST_SECONDS, "it took too long"
        except Exception:
            outcome = "fault"
            print(f"{name}, round {number}: {traceback.format_exc(-2)}", file=sys.stderr)
        yield outcome
