from core.cig.graph import CausalEdge, Cig, Lead, Mapping, Role, SubIssue
from core.cig.ranking import rank
from core.exploration.apply import EditContext, apply_edit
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


def change_by(command, cig=DIAMOND, kept=None):
    """With no repository: any name is a method of a.py, and a new sub-issue is S9."""
    setting = EditContext(
        9,
        vertex_named=lambda id_: vertex(id_.removeprefix("a.py::")),
        rescore=lambda cig, with_symptoms: None,
        companions_of=lambda cig, confirmed: [],
        kept=kept,
        read_run=None,
        compare_with=None,
    )
    return apply_edit(command, cig, setting)


def edited(*commands, cig=DIAMOND, kept=None):
    for command in commands:
        cig = change_by(command, cig, kept).cig
    return cig


def functions(cig):
    return [found.vertex.name + "*" * found.in_answer for found in rank(cig).functions]
