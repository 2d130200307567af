"""The kinds of work that `kills` interrupts, each with a check of what must be left."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.scripted_agent import agent_in, proposal_about
from core.evidence.answers import Judgement
from core.exploration import commands
from core.exploration.archive import Archive, Entry
from core.exploration.steps import Step
from core.rdfs.export import as_json
from core.reasoners.spending import Limits
from graphlocator.cli import output
from service import exports
from service.exploring.explorer import Explorer, resume, start
from service.exports.archive import import_json
from service.repositories.demos import demos
from service.workspace import Workspace
from storage.database import HEAD, Database, backup_of
from storage.explorations import Explorations
from tests.support.trial_migration import copy_with_trial_migration

DATABASE = "explorations.sqlite"
LIMITS = Limits(iterations=5)
PROPOSALS = 4

# Works in a data folder, and yields once for each thing that it has finished.
Work = Callable[[Path], Iterator[object]]
# Checks a data folder, given how many things had been finished before the kill.
Check = Callable[[Path, int], None]


@dataclass(frozen=True)
class Scenario:
    work: Work
    check: Check
    beside: Work | None = None  # in another process, which is left to finish


class Scenarios:
    def __init__(self, scratch: Path) -> None:
        demo = demos()[0]
        self.base, self._issue = scratch / "base", demo.issue
        self._source, self._folder = demo.source, demo.folder
        self._run = commands.AddRun("run.glrun", demo.failing_run.read_bytes())
        self._edited = str(shutil.copytree(demo.folder, scratch / "edited"))
        for file in Path(self._edited).rglob("*.py"):
            file.write_bytes(file.read_bytes() + b"\ndef added(): ...\n")
        self._graph = as_json(Workspace(scratch / "fresh").repositories.open(self._edited)[1])
        self._migrations = copy_with_trial_migration(scratch / "migrations")
        *_, explorer = self.step(self.base)
        self._id = explorer.exploration.id
        self._archive = explorer.workspace.explorations.archive(self._id)
        self._export = exports.export(explorer, exports.Format.JSON).encode()
        *_, answered = self.answer(scratch / "answered")
        self._answered = _steps(answered.workspace.explorations.archive(answered.exploration.id))
        self._suspects = [it.id for it in explorer.step.ranking.functions] if explorer.step else []
        list(self.propose(proposed := scratch / "proposed"))
        store = Workspace(proposed).explorations
        self._proposed = _steps(store.archive(store.overviews()[0].exploration.id))
        # Alembic is imported here, so that no round is spent on that.
        list(self.migrate(shutil.copytree(self.base, scratch / "migrated")))

    def all(self) -> dict[str, Scenario]:
        return {
            "indexing": Scenario(self.index, self.check_index),
            "stepping": Scenario(self.step, self.check_steps),
            "answering, beside an agent": Scenario(self.answer, self.check_answers, self.propose),
            "an agent, beside answers": Scenario(self.propose, self.check_proposals, self.answer),
            "exporting over a file": Scenario(self.export, self.check_export),
            "importing": Scenario(self.import_, self.check_imports),
            "migrating": Scenario(self.migrate, self.check_migration),
        }

    def index(self, home: Path) -> Iterator[object]:
        yield Workspace(home).repositories.open(self._edited)

    def check_index(self, home: Path, finished: int) -> None:
        rdfs = Workspace(home).repositories.open(self._edited)[1]
        assert as_json(rdfs) == self._graph, "the index differs from a fresh one"
        digests = set(rdfs.catalogue.digests.values())
        assert Workspace(home).repositories.cache.texts(digests).keys() == digests
        assert self._new_archives(home) == []

    def step(self, home: Path) -> Iterator[Explorer]:
        yield (explorer := start(Workspace(home), self._source, self._issue))
        yield from (reached for reached, _ in explorer.run(LIMITS))

    def check_steps(self, home: Path, finished: int) -> None:
        whole = _steps(self._archive)
        archives = self._new_archives(home)
        assert sum(1 + len(it.steps) for it in archives) >= finished, "a finished step is gone"
        for archive in archives:
            assert _steps(archive) == whole[: len(archive.steps)], "a step is not whole"
            shown = {vertex.digest for step in _steps(archive) for vertex in step.vertices}
            assert shown <= archive.files.keys(), "a step lacks its code"
            if len(archive.steps) < len(whole):  # Run would go on past the end of a whole one
                list(resume(Workspace(home), archive.exploration.id).run(LIMITS))
        assert all(_steps(it) == whole for it in self._new_archives(home)), "it goes on differently"

    def answer(self, home: Path) -> Iterator[Explorer]:
        yield (explorer := start(Workspace(home), self._source, self._issue))
        yield from self._answer_remaining(explorer)

    def _answer_remaining(self, here: Explorer) -> Iterator[Explorer]:
        """Adds the recording, searches and answers every question, skipping what is done."""
        for command in (self._run, commands.Search())[len(here.markers) :]:
            yield (here := here.apply(command))
        while here.debug_session and here.debug_session.question is not None:
            verdicts = (Judgement.UNSURE, Judgement.WRONG, Judgement.RIGHT)
            yield (
                here := here.apply(
                    commands.AnswerQuestion(verdicts[len(here.cig.evidence.answers) % 3])
                )
            )

    def check_answers(self, home: Path, finished: int) -> None:
        answered, proposed = self._archives_by_author(home)
        assert [*map(_steps, proposed)] == [self._proposed], "the agent was disturbed"
        assert sum(1 + len(it.steps) for it in answered) >= finished, "a finished step is gone"
        for archive in answered:
            assert _steps(archive) == self._answered[: len(archive.steps)], "a step is not whole"
            list(self._answer_remaining(resume(Workspace(home), archive.exploration.id)))
        answered = self._archives_by_author(home)[0]
        assert all(_steps(it) == self._answered for it in answered), "it goes on differently"

    def propose(self, home: Path) -> Iterator[object]:
        ask = agent_in(self._folder, home)
        yield (id_ := ask("start_exploration", issue=self._issue).split()[1].strip(".,:"))
        for vertex in self._suspects[:PROPOSALS]:
            yield ask("propose", exploration=id_, **proposal_about(vertex))

    def check_proposals(self, home: Path, finished: int) -> None:
        answered, proposed = self._archives_by_author(home)
        assert [*map(_steps, answered)] == [self._answered], "the person was disturbed"
        assert sum(1 + len(it.steps) for it in proposed) >= finished, "a finished step is gone"
        for archive in proposed:
            assert _steps(archive) == self._proposed[: len(archive.steps)], "a step is not whole"
            id_, last = archive.exploration.id, self._suspects[PROPOSALS]
            agent_in(self._folder, home)("propose", exploration=id_, **proposal_about(last))
            assert last in resume(Workspace(home), id_).cig.mapped, "it cannot go on"

    def _archives_by_author(self, home: Path) -> tuple[list[Archive[Entry]], list[Archive[Entry]]]:
        archives = self._new_archives(home)
        persons = [it for it in archives if it.exploration.snapshot.source == self._source]
        return persons, [it for it in archives if it not in persons]

    def export(self, home: Path) -> Iterator[object]:
        for _ in range(5):
            exported = exports.export(resume(Workspace(home), self._id), exports.Format.JSON)
            output.write(exported, home / "export.json")
            yield exported

    def check_export(self, home: Path, finished: int) -> None:
        if finished or (home / "export.json").exists():
            assert (home / "export.json").read_bytes() == self._export, "the file is not whole"

    def import_(self, home: Path) -> Iterator[object]:
        return (import_json(Workspace(home), self._export, "export") for _ in range(2))

    def check_imports(self, home: Path, finished: int) -> None:
        archives = self._new_archives(home)
        assert len(archives) >= finished, "a finished import is gone"
        for it in archives:
            renamed = replace(it, exploration=replace(it.exploration, id=self._id))
            assert renamed == self._archive, "an import is not whole"

    def migrate(self, home: Path) -> Iterator[object]:
        yield Database(home / DATABASE, self._migrations)

    def check_migration(self, home: Path, finished: int) -> None:
        file, backup = home / DATABASE, backup_of(home / DATABASE, HEAD)
        is_done = sql(file, "SELECT version_num FROM alembic_version") != [(HEAD,)]
        changed = sql(file, "SELECT name FROM sqlite_master WHERE sql LIKE '%trial%'")
        assert len(changed) == (2 if is_done else 0), "it is half migrated"
        assert is_done or not finished, "a finished migration is undone"
        if is_done or backup.exists():
            assert Explorations(Database(backup)).archive(self._id) == self._archive
        assert Explorations(Database(file, self._migrations)).archive(self._id) == self._archive

    def _new_archives(self, home: Path) -> list[Archive[Entry]]:
        store = Workspace(home).explorations
        archives = {it.exploration.id: store.archive(it.exploration.id) for it in store.overviews()}
        assert archives.pop(self._id) == self._archive, "the older exploration has changed"
        return list(archives.values())


def _steps(archive: Archive[Entry]) -> list[Step]:
    steps = (entry.step for entry in archive.steps)
    return [replace(step, change=replace(step.change, seconds=0)) for step in steps]


def sql(file: Path, query: str) -> list[tuple[object, ...]]:
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(query).fetchall()
