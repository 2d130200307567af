"""Reads an exploration out whole, and writes one in whole."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import TypeVar

import msgspec
from sqlmodel import Session

from core.diff.model import Changes
from core.exploration.archive import FORMAT, VERSION, Archive, Entry, Neighbourhood
from core.exploration.steps import Exploration
from core.reasoners.spending import ModelCall
from core.recording.run import Run
from storage.contents import Contents
from storage.ledger import calls_in, write_calls
from storage.steps import write_step

_Written = TypeVar("_Written")


def read_archive(
    opening: Callable[[], AbstractContextManager[Contents]],
    exploration: Exploration,
    entries: Iterable[Entry],
    calls: list[ModelCall],
    write: Callable[[Entry], _Written],
) -> Archive[_Written]:
    """Of each entry, only what `write` makes of it is held."""
    written, snapshots = [], []
    shown: set[str] = set()
    given: list[str] = []
    good: list[str] = []
    for entry in entries:
        written.append(write(entry))
        step, evidence = entry.step, entry.step.cig.evidence
        snapshots.append(step.snapshot.id)
        shown.update(vertex.digest for vertex in step.vertices)
        given += [it.digest for it in evidence.runs]
        good += [evidence.good.digest] if evidence.good else []
    with opening() as contents:
        runs = {it: contents.evidence(it, Run) for it in dict.fromkeys(given)}
        changes = {it: contents.evidence(it, Changes) for it in dict.fromkeys(good)}
        neighbourhoods = [
            Neighbourhood(snapshot, vertex, found)
            for snapshot in dict.fromkeys(snapshots)
            for vertex in sorted(contents.known_neighbourhoods(snapshot))
            if (found := contents.neighbourhood(snapshot, vertex)) is not None
        ]
        shown.update(it.vertex.digest for around in neighbourhoods for it in around.neighbours)
        shown.update(vertex.digest for run in runs.values() for vertex in run.vertices.values())
        texts = {digest: contents.text(digest) for digest in sorted(shown)}
    files = {digest: text for digest, text in texts.items() if text is not None}
    return Archive(
        FORMAT, VERSION, exploration, written, neighbourhoods, files, runs, changes, calls
    )


def write_archive(session: Session, id_: str, archive: Archive[Entry]) -> None:
    contents = Contents(session, id_)
    write_calls(session, id_, archive.model_calls or ())
    for kept in (archive.runs, archive.changes):
        contents.keep_texts({digest: msgspec.json.encode(kept[digest]).decode() for digest in kept})
    contents.keep_texts(archive.files)
    for around in archive.neighbourhoods:
        contents.keep_neighbourhood(around.snapshot, around.vertex, around.neighbours)
    for entry in archive.steps:
        row = write_step(session, id_, entry.step, f"imported {entry.step.number}")
        row.note, row.branch_name = entry.note, entry.branch_name
        if archive.model_calls is None:
            write_calls(session, id_, calls_in([entry.step], archive.exploration.created_at))
