import pytest

from tests.runs.support import files_of


@pytest.fixture
def sample_graph(graph_of):
    """The graph of a sample project, with each file's text passed through `edit`."""

    def build(project, edit=lambda text: text):
        return graph_of({path: edit(text).encode() for path, text in files_of(project).items()})

    return build
