"""The code that an exploration shows. It keeps a copy, so it outlives the repository."""

from core.cig.exploration import Exploration
from core.cig.iteration import MOST_OBSERVED
from core.cig.neighbourhood import Neighbour, neighbours
from core.cig.steps import Step
from core.rdfs.model import Vertex, snippet
from service.workspace import Workspace
from storage.contents import Contents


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


def code_of(workspace: Workspace, id_: str, vertex: Vertex) -> list[tuple[int, str]] | None:
    """The vertex's numbered lines; none if they were never shown and the index is gone."""
    with workspace.explorations.contents(id_) as contents:
        text = contents.text(vertex.digest)
    if text is None and (found := workspace.repositories.cache.texts([vertex.digest])):
        text = found[vertex.digest]
        with workspace.explorations.contents(id_, writing=True) as contents:
            contents.keep_texts(found)
    return None if text is None else snippet(vertex, text)


def neighbours_of(
    workspace: Workspace, exploration: Exploration, step: Step, vertex: str
) -> list[Neighbour]:
    store = workspace.explorations
    with store.contents(exploration.id) as contents:
        found = contents.neighbourhood(step.snapshot.id, vertex)
    if found is None and (found := _look_around(workspace, exploration, step, vertex)) is not None:
        with store.contents(exploration.id, writing=True) as contents:
            contents.keep_neighbourhood(step.snapshot.id, vertex, found)
    return found or []


def _look_around(
    workspace: Workspace, exploration: Exploration, step: Step, vertex: str
) -> list[Neighbour] | None:
    rdfs = workspace.repositories.cache.graph(step.snapshot.id)
    if rdfs is None or vertex not in rdfs:
        return None
    relevance = workspace.repositories.relevance(rdfs, exploration.issue, step.cig.hints)
    return neighbours(relevance, [vertex])
