"""Reads an exploration out whole, and writes one in whole."""

import msgspec
from sqlmodel import Session, col, select

from core.changes.model import Changes
from core.cig.archive import FORMAT, VERSION, Archive, Entry, Neighbourhood
from core.cig.exploration import Exploration
from core.runs.run import Run
from storage.contents import Contents
from storage.steps import read_step, write_step
from storage.tables import StepRow


def read_archive(session: Session, exploration: Exploration) -> Archive:
    contents = Contents(session, exploration.id)
    query = select(StepRow).where(StepRow.exploration_id == exploration.id)
    rows = session.exec(query.order_by(col(StepRow.number))).all()
    entries = [Entry(read_step(session, row), row.note, row.branch_name) for row in rows]
    neighbourhoods = [
        Neighbourhood(snapshot, vertex, contents.neighbourhood(snapshot, vertex) or [])
        for snapshot in dict.fromkeys(row.snapshot for row in rows)
        for vertex in sorted(contents.known_neighbourhoods(snapshot))
    ]
    vertices = [vertex for entry in entries for vertex in entry.step.vertices]
    vertices += [neighbour.vertex for around in neighbourhoods for neighbour in around.neighbours]
    given = (run for entry in entries for run in entry.step.cig.evidence.runs)
    runs = {
        digest: contents.evidence(digest, Run)
        for digest in dict.fromkeys(it.digest for it in given)
    }
    good = filter(None, (entry.step.cig.evidence.good for entry in entries))
    changes = {it: contents.evidence(it, Changes) for it in dict.fromkeys(it.digest for it in good)}
    vertices += [vertex for run in runs.values() for vertex in run.vertices.values()]
    texts = {digest: contents.text(digest) for digest in sorted({v.digest for v in vertices})}
    files = {digest: text for digest, text in texts.items() if text is not None}
    return Archive(FORMAT, VERSION, exploration, entries, neighbourhoods, files, runs, changes)


def write_archive(session: Session, id_: str, archive: Archive) -> None:
    contents = Contents(session, id_)
    for kept in (archive.runs, archive.changes):
        contents.keep_texts({digest: msgspec.json.encode(kept[digest]).decode() for digest in kept})
    contents.keep_texts(archive.files)
    for around in archive.neighbourhoods:
        contents.keep_neighbourhood(around.snapshot, around.vertex, around.neighbours)
    for entry in archive.steps:
        row = write_step(session, id_, entry.step, f"imported {entry.step.number}")
        row.note, row.branch_name = entry.note, entry.branch_name
