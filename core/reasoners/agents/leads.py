"""What retrieval adds to a model's work: a head start, and the runners-up."""

from dataclasses import replace

from core.cig.graph import Lead
from core.cig.iteration import Case, Observation, Proposal
from core.rdfs.model import Vertex

CANDIDATES = 14
FRAMES = 8
# Code that only retrieval speaks for ranks below code that the model gave a fair chance.
UNCHOSEN = 0.2


def head_start(case: Case) -> list[Vertex]:
    """The best matches, and the traceback's innermost frames however they scored."""
    frames = case.relevance.mentions.frames
    traced = map(case.rdfs.vertex_at, sorted(frames, key=frames.__getitem__)[:FRAMES])
    found = dict.fromkeys([*(lead.vertex for lead in case.retrieved()[:CANDIDATES]), *traced])
    return [vertex for vertex in found if vertex.id not in case.cig.ruled_out]


def with_retrieved(proposal: Proposal, case: Case) -> Proposal:
    return _with(proposal, case.retrieved())


def with_observed(proposal: Proposal, case: Case, chosen: str, observed: Observation) -> Proposal:
    vertices = (it.vertex for it in observed.neighbours if it.vertex.type.layer > 2)
    return _with(proposal, [Lead(v, case.relevance.score(v.id), chosen) for v in vertices])


def _with(proposal: Proposal, leads: list[Lead]) -> Proposal:
    scaled = (replace(lead, score=round(lead.score * UNCHOSEN, 8)) for lead in leads)
    return replace(proposal, leads=tuple(scaled))
