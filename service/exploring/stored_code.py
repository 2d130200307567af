"""The code that an exploration shows. It keeps a copy, so it outlives the repository."""

from typing import TYPE_CHECKING

from core.cig.iteration import MOST_OBSERVED
from core.cig.neighbourhood import Neighbour, neighbours, with_calls
from core.diff.model import Changes
from core.evidence.collection import Evidence, LoadedEvidence
from core.exploration.steps import Exploration, Step
from core.rdfs.model import Vertex, snippet
from core.rdfs.notebook_cells import NO_CELLS, Cells, cells_of, is_in_notebook
from core.recording.run import Run
from service.workspace import Workspace
from storage.contents import Contents

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer


def keep_code(
    workspace: Workspace, exploration: Exploration, step: Step, contents: Contents
) -> None:
    """Keeps, with the step, all that its screen offers without a further click."""
    cig, vertices = step.cig, step.vertices
    for id_ in cig.mapped.keys() - contents.known_neighbourhoods(step.snapshot.id):
        if (found := _look_around(workspace, exploration, step, id_)) is not None:
            contents.keep_neighbourhood(step.snapshot.id, id_, found)
            vertices += [neighbour.vertex for neighbour in found[:MOST_OBSERVED]]
    if lacking := contents.lacking({vertex.digest for vertex in vertices}):
        contents.keep_texts(workspace.repositories.cache.texts(lacking))


def keep_evidence(workspace: Workspace, evidence: Run | Changes, contents: Contents) -> None:
    """A run comes with the code of its calls, as any of them may be asked about."""
    contents.keep_document(evidence)
    if isinstance(evidence, Run):
        lacking = contents.lacking({vertex.digest for vertex in evidence.vertices.values()})
        contents.keep_texts(workspace.repositories.cache.texts(lacking))


def code_of(explorer: "Explorer", vertex: Vertex) -> list[tuple[int, str]] | None:
    """The vertex's numbered lines; none if they were never shown and the index is gone."""
    text = text_of(explorer, vertex)
    return None if text is None else snippet(vertex, text)


def cells_for(explorer: "Explorer", vertex: Vertex) -> Cells:
    return cells_of(vertex.path, text_of(explorer, vertex)) if is_in_notebook(vertex) else NO_CELLS


def text_of(explorer: "Explorer", vertex: Vertex) -> str | None:
    """Of its whole file."""
    workspace, id_ = explorer.workspace, explorer.exploration.id
    with workspace.explorations.contents(id_) as contents:
        text = contents.text(vertex.digest)
    if text is None and (found := workspace.repositories.cache.texts([vertex.digest])):
        text = found[vertex.digest]
        with workspace.explorations.contents(id_, writing=True) as contents:
            contents.keep_texts(found)
    return text


def neighbours_of(explorer: "Explorer", vertex: str) -> list[Neighbour]:
    workspace, exploration, step = explorer.workspace, explorer.exploration, explorer.step
    assert step is not None
    store = workspace.explorations
    with store.contents(exploration.id) as contents:
        found = contents.neighbourhood(step.snapshot.id, vertex)
    if found is None and (found := _look_around(workspace, exploration, step, vertex)) is not None:
        with store.contents(exploration.id, writing=True) as contents:
            contents.keep_neighbourhood(step.snapshot.id, vertex, found)
    scores = {id_: score for run in explorer.opened.failing for id_, score in run.scores.items()}
    return with_calls(
        found or [], [vertex], explorer.opened.failing, lambda id_: scores.get(id_, 0)
    )


def kept_neighbour(explorer: "Explorer", id_: str) -> Vertex | None:
    around = (
        it.vertex for centre in explorer.cig.vertices for it in neighbours_of(explorer, centre)
    )
    return next((vertex for vertex in around if vertex.id == id_), None)


def _look_around(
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
