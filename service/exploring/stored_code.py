"""Saves a step together with the code that it shows, so that it outlives the repository."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache

from core.cig.iteration import MOST_OBSERVED
from core.cig.neighbourhood import Neighbour, neighbours, with_observed_calls
from core.diff.model import Changes
from core.evidence.branch_evidence import Evidence, LoadedEvidence
from core.exploration.steps import Change, Exploration, Snapshot, Step, next_step
from core.rdfs.model import Vertex, snippet
from core.rdfs.notebook_cells import NO_CELLS, Cells, cells_of, is_in_notebook
from core.recording.run import Run
from service.exploring.cursor import Cursor
from service.workspace import Workspace
from storage.contents import Contents


class OvertakenError(Exception):
    """Another writer added a step while this one was worked out."""


@dataclass(frozen=True)
class PendingStep:
    """What a command has changed, ready to be saved as a step."""

    parent: Cursor
    snapshot: Snapshot
    # It takes the first free sub-issue number, which is certain only inside the transaction.
    change: Callable[[int], Change]
    evidence: Mapping[str, Run | Changes] = field(default_factory=dict)  # what is new, by digest

    def save(self, token: str, only_as: int | None = None) -> Step:
        """Raises OvertakenError unless it would be step number `only_as`, if that is given."""
        workspace, exploration = self.parent.workspace, self.parent.exploration
        store, change = workspace.explorations, cache(self.change)
        # This caches the slow work before the transaction, so that no other writer waits for it.
        change(store.next_sub_issue(exploration.id))

        def make(number: int, first_sub_issue: int, contents: Contents) -> Step:
            if only_as not in (None, number):
                raise OvertakenError
            step = next_step(self.parent.step, number, self.snapshot, change(first_sub_issue))
            for evidence in self.evidence.values():
                _store_evidence(workspace, evidence, contents)
            store_code(workspace, exploration, step, contents)
            return step

        return store.append(exploration.id, token, make)


def store_code(
    workspace: Workspace, exploration: Exploration, step: Step, contents: Contents
) -> None:
    """Keeps, with the step, all that its screen offers without a further click."""
    cig, vertices = step.cig, step.vertices
    for id_ in cig.mapped.keys() - contents.known_neighbourhoods(step.snapshot.id):
        if (found := _find_neighbours(workspace, exploration, step, id_)) is not None:
            contents.save_neighbourhood(step.snapshot.id, id_, found)
            vertices += [neighbour.vertex for neighbour in found[:MOST_OBSERVED]]
    if lacking := contents.lacking({vertex.digest for vertex in vertices}):
        contents.save_texts(workspace.repositories.cache.texts(lacking))


def _store_evidence(workspace: Workspace, evidence: Run | Changes, contents: Contents) -> None:
    """A run comes with the code of its calls, as any of them may be asked about."""
    contents.save_document(evidence)
    if isinstance(evidence, Run):
        lacking = contents.lacking({vertex.digest for vertex in evidence.vertices.values()})
        contents.save_texts(workspace.repositories.cache.texts(lacking))


def code_of(explorer: Cursor, vertex: Vertex) -> list[tuple[int, str]] | None:
    """The vertex's numbered lines; none if they were never shown and the index is gone."""
    text = text_of(explorer, vertex)
    return None if text is None else snippet(vertex, text)


def cells_for(explorer: Cursor, vertex: Vertex) -> Cells:
    return cells_of(vertex.path, text_of(explorer, vertex)) if is_in_notebook(vertex) else NO_CELLS


def text_of(explorer: Cursor, vertex: Vertex) -> str | None:
    """Of its whole file."""
    workspace, id_ = explorer.workspace, explorer.exploration.id
    with workspace.explorations.contents(id_) as contents:
        text = contents.text(vertex.digest)
    if text is None and (found := workspace.repositories.cache.texts([vertex.digest])):
        text = found[vertex.digest]
        with workspace.explorations.contents(id_, writing=True) as contents:
            contents.save_texts(found)
    return text


def neighbours_of(explorer: Cursor, vertex: str) -> list[Neighbour]:
    workspace, exploration, step = explorer.workspace, explorer.exploration, explorer.step
    assert step is not None
    store = workspace.explorations
    with store.contents(exploration.id) as contents:
        found = contents.neighbourhood(step.snapshot.id, vertex)
    if (
        found is None
        and (found := _find_neighbours(workspace, exploration, step, vertex)) is not None
    ):
        with store.contents(exploration.id, writing=True) as contents:
            contents.save_neighbourhood(step.snapshot.id, vertex, found)
    scores = {
        id_: score for run in explorer.loaded_evidence.failing for id_, score in run.scores.items()
    }
    return with_observed_calls(
        found or [], [vertex], explorer.loaded_evidence.failing, lambda id_: scores.get(id_, 0)
    )


def stored_neighbour(explorer: Cursor, id_: str) -> Vertex | None:
    around = (
        it.vertex for centre in explorer.cig.vertices for it in neighbours_of(explorer, centre)
    )
    return next((vertex for vertex in around if vertex.id == id_), None)


def _find_neighbours(
    workspace: Workspace, exploration: Exploration, step: Step, vertex: str
) -> list[Neighbour] | None:
    rdfs = workspace.repositories.indexed(step.snapshot.id)
    if rdfs is None or vertex not in rdfs:
        return None
    # All branches share a neighbourhood, so it rests on the report alone.
    relevance, _ = workspace.repositories.relevance(
        rdfs, exploration.issue, Evidence(), LoadedEvidence()
    )
    return neighbours(relevance, [vertex])
