"""Stores evaluations in the data folder: runs, rows, explorations and calls to a model."""

import lzma
import re
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import msgspec

from core.digests import digest_of
from core.errors import UserError
from core.exploration.archive import FORMAT, VERSION, Archive, Entry
from core.exploration.steps import Exploration, Step
from core.progress import Progress, silent
from core.reasoners.spending import ModelCall, Usage, total_usage
from service.evaluation.datasets import Dataset
from service.evaluation.results import Outcome, Results, as_json, from_json
from service.reasoner_choice import Choice
from service.workspace import Workspace
from storage.files import write_whole

_LARGEST_UNPACKED = 200_000_000


class RunSummary(msgspec.Struct):
    """A run as a list shows it."""

    dataset: str
    reasoner: str
    model: str | None
    started_at: datetime
    issues: int
    rows: list[msgspec.Raw]


class RunPlan(msgspec.Struct):
    """What a run was asked to do, so that it can go on after a restart. It holds no key."""

    dataset: Dataset
    choice: Choice
    clones: str | None


class RunLedger:
    """A run's calls to a model, by row. Each is written at once, as Stop ends workers mid-call."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def enter(self, row: str, call: ModelCall) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._file(row).open("ab") as file:
            file.write(b"\n" + msgspec.json.encode(call))  # a cut-off line then spoils no other

    def spent_on(self, row: str) -> Usage:
        """Summed over all attempts at the row."""
        calls: dict[str, ModelCall] = {}
        for line in self._lines(row):
            with suppress(msgspec.DecodeError):
                call = msgspec.json.decode(line, type=ModelCall)
                calls[call.id] = call
        return total_usage(calls.values())

    def _lines(self, row: str) -> Iterable[bytes]:
        file = self._file(row)
        return file.read_bytes().split(b"\n") if file.exists() else ()

    def _file(self, row: str) -> Path:
        return self.folder / digest_of(row.encode(errors="surrogatepass"))


class Evaluations:
    def __init__(self, workspace: Workspace) -> None:
        workspace.refuse_visitor("see or run evaluations")
        self._workspace = workspace
        self._folder = workspace.home / "evaluations"

    def outcome(self, key: str) -> Outcome | None:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(self._read("rows", key), type=Outcome)
        return None

    def save_outcome(self, key: str, outcome: Outcome, packed: bytes | None) -> None:
        if packed:
            self._write("explorations", digest_of(packed), packed)
        self._write("rows", key, msgspec.json.encode(outcome))

    def ledger(self, id_: str) -> RunLedger:
        return RunLedger(self._folder / "calls" / id_)

    def running(self, id_: str) -> AbstractContextManager[None]:
        return self._workspace.activity.running(f"evaluation-{id_}")

    def is_running(self, id_: str) -> bool:
        """In this process or another."""
        return id_.isalnum() and self._workspace.activity.is_running(f"evaluation-{id_}")

    def forget(self, id_: str, row_keys: Iterable[str]) -> None:
        for key in row_keys:
            (self._folder / "rows" / key).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(self.ledger(id_).folder)
        for kind in ("runs", "plans"):
            (self._folder / kind / id_).unlink(missing_ok=True)

    def delete(self, id_: str) -> None:
        """Also deletes its rows and explorations, except those that another run shares."""
        if self.is_running(id_):
            raise UserError("This evaluation is running. Stop it, then delete it.")
        if (results := self.results(id_)) is None:
            return
        others = filter(None, (self.results(it) for it in self._names("runs") if it != id_))
        shared = {(row.id, row.exploration) for other in others for row in other.rows}
        own = {(row.id, row.exploration) for row in results.rows} - shared
        outcomes = {key: self.outcome(key) for key in self._names("rows")}
        self.forget(
            id_, [key for key, it in outcomes.items() if it and (it.id, it.exploration) in own]
        )
        unshared = {digest for _, digest in own} - {digest for _, digest in shared}
        for name in unshared.intersection(self._names("explorations")):
            (self._folder / "explorations" / str(name)).unlink(missing_ok=True)

    def results(self, id_: str) -> Results | None:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(self._read("runs", id_), type=Results)
        return None

    def save_results(self, id_: str, results: Results) -> None:
        self._write("runs", id_, msgspec.json.encode(results))

    def plan(self, id_: str) -> RunPlan | None:
        """None for results that were loaded or copied."""
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(self._read("plans", id_), type=RunPlan)
        return None

    def save_plan(self, id_: str, plan: RunPlan) -> None:
        settings = plan.choice.settings.without_key()
        dataset = replace(plan.dataset, rows=[it.without_login() for it in plan.dataset.rows])
        public = RunPlan(dataset, replace(plan.choice, settings=settings), plan.clones)
        self._write("plans", id_, msgspec.json.encode(public))

    def save_copy(self, results: Results) -> str:
        """Saves the results as a separate run that is never resumed, and returns its id."""
        self.save_results(id_ := digest_of(msgspec.json.encode(results))[:12], results)
        return id_

    def count(self) -> int:
        return len(self._names("runs"))

    def latest(self, count: int) -> dict[str, RunSummary]:
        """By id, the newest first."""
        files = [self._folder / "runs" / name for name in self._names("runs")]
        headings = {}
        for file in sorted(files, key=lambda file: -file.stat().st_mtime)[:count]:
            with suppress(msgspec.DecodeError):
                headings[file.name] = msgspec.json.decode(file.read_bytes(), type=RunSummary)
        return headings

    def export(self, results: Results) -> bytes:
        """With the explorations, so that they open on another machine too."""
        digests = [row.exploration for row in results.rows if row.exploration]
        found = {digest: self._read("explorations", digest) for digest in digests}
        return as_json(results, {digest: packed for digest, packed in found.items() if packed})

    def load(self, content: bytes, name: str) -> str:
        """Saves a results file as a separate run, and returns its id."""
        results, explorations = from_json(content, name)
        for packed in explorations.values():
            self._write("explorations", digest_of(packed), packed)
        return self.save_copy(results)

    def open_exploration(self, outcome: Outcome, progress: Progress = silent) -> str:
        """Adds a row's exploration to History, once only, and returns its id there."""
        if not outcome.exploration or not (
            packed := self._read("explorations", outcome.exploration)
        ):
            raise UserError(
                f"These results came without the exploration of {outcome.id}. "
                "Load the JSON file in which the evaluation was saved."
            )
        unpack_exploration(self._workspace, id_ := outcome.exploration[:8], packed, progress)
        return id_

    def _names(self, kind: str) -> list[str]:
        return [it.name for it in (self._folder / kind).glob("*") if not it.suffix]

    def _read(self, kind: str, name: str) -> bytes:
        # A name may come from a URL or from someone's file.
        file = self._folder / kind / name
        return file.read_bytes() if re.fullmatch(r"[0-9a-f]{1,64}", name) and file.exists() else b""

    def _write(self, kind: str, name: str, content: bytes) -> None:
        write_whole(self._folder / kind / name, content)


def pack_exploration(exploration: Exploration, steps: list[Step]) -> bytes:
    """Compresses it without the code, which is far larger and which the repository has."""
    archive = Archive(FORMAT, VERSION, exploration, [Entry(step) for step in steps], [], {})
    # Each step repeats most of the last, from further back than zlib can see.
    return lzma.compress(msgspec.json.encode(archive), preset=1)


def unpack_exploration(
    workspace: Workspace, id_: str, packed: bytes, progress: Progress = silent
) -> None:
    """Saves a packed exploration in the database, unless this id is there already."""
    # Imported late: workers only pack, and should not wait for SQLModel.
    from service.exploring.stored_code import store_code
    from service.exports.archive import read_archive

    store = workspace.explorations
    with suppress(UserError):
        store.get(id_)
        return
    name, advice = "That issue's exploration", "Run the evaluation again."
    try:
        content = lzma.LZMADecompressor().decompress(packed, _LARGEST_UNPACKED)
    except lzma.LZMAError as error:
        raise UserError(f"{name} is damaged ({error}). {advice}") from error
    archive = read_archive(content, name, advice)
    with suppress(UserError):  # without the repository it still opens, and says what it lacks
        workspace.repositories.reopen(archive.exploration.snapshot, progress)
    store.restore(id_, archive)
    with store.contents(id_, writing=True) as contents:
        for entry in archive.steps:
            store_code(workspace, archive.exploration, entry.step, contents)
