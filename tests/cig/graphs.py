from core.cig.graph import CausalEdge, Cig, Lead, Mapping, Role, SubIssue
from core.cig.ranking import rank
from core.exploration.apply_edit import apply_edit
from core.rdfs.model import Vertex, VertexType


def vertex(name, type_=VertexType.METHOD):
    module = "a.py::C" if type_ is VertexType.METHOD else None
    return Vertex(f"a.py::{name}", type_, "a.py", ((1, 1),), "digest", module)


def sub_issue(id_, score=0.5, role=Role.CHANGE):
    return SubIssue(id_, f"about {id_}", (Mapping(vertex(id_), role, score),))


# S3 has two effects, and S4 only one.
DIAMOND = Cig(
    (
        sub_issue("S1", 0.6),
        sub_issue("S2", 0.9, Role.EXPLAINS),
        sub_issue("S3"),
        sub_issue("S4", 0.4),
    ),
    (
        CausalEdge("S1", "I", 0.75),
        CausalEdge("S2", "I", 0.6),
        CausalEdge("S3", "S1", 0.5),
        CausalEdge("S3", "S2", 0.5),
        CausalEdge("S4", "S1", 0.2),
    ),
    leads=(Lead(vertex("free", VertexType.FUNCTION), 0.95), Lead(vertex("near"), 0.1, "S1")),
)


class NoRepository:
    """Any name is a method of a.py."""

    def __init__(self, load):
        self.load = load

    def vertex_named(self, name):
        return vertex(name.removeprefix("a.py::"))

    def rescore(self, cig, with_symptoms):
        return None

    def companions_of(self, cig, confirmed):
        return []

    def earlier_graphs(self):
        return []


def change_by(command, cig=DIAMOND, store=None):
    """A new sub-issue is S9."""
    return apply_edit(command, cig, NoRepository(store), 9)


def edited(*commands, cig=DIAMOND, store=None):
    for command in commands:
        cig = change_by(command, cig, store).cig
    return cig


def functions(cig):
    return [found.vertex.name + "*" * found.in_answer for found in rank(cig).functions]
