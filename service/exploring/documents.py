"""An exploration as the command line's JSON. It is public: fields may be added, never changed."""

from core.cig.graph import ROOT, Status
from core.cig.ranking import Ranking
from service.documents import Document
from service.exploring.explorer import Explorer
from service.exploring.locations import ExplainedLocation, explained_locations


class UsageDocument(Document):
    input_tokens: int
    output_tokens: int
    cost: float | None


class LevelsDocument(Document):
    files: list[str]
    modules: list[str]
    functions: list[str]


class SubIssueDocument(Document):
    id: str
    text: str
    vertices: list[str]
    influence: float
    status: Status


class EdgeDocument(Document):
    cause: str
    effect: str
    psi: float
    live: bool


class CigDocument(Document):
    root: str
    sub_issues: list[SubIssueDocument]
    edges: list[EdgeDocument]


class ClauseDocument(Document):
    text: str
    against: bool
    code: list[str]


class HintDocument(Document):
    id: str
    text: str
    clauses: list[ClauseDocument]


class ExplorationDocument(Document):
    exploration: str
    steps: int
    usage: UsageDocument
    answer: LevelsDocument
    ranking: LevelsDocument
    locations: list[ExplainedLocation]
    hints: list[HintDocument]
    cig: CigDocument


def exploration_document(explorer: Explorer) -> ExplorationDocument:
    cig, spent = explorer.cig, explorer.spent
    ranking = explorer.step.ranking if explorer.step else Ranking()
    return ExplorationDocument(
        exploration=explorer.exploration.id,
        steps=explorer.iterations,
        usage=UsageDocument(spent.input_tokens, spent.output_tokens, spent.cost),
        answer=LevelsDocument(**ranking.answer),
        ranking=LevelsDocument(**ranking.ids),
        locations=explained_locations(explorer),
        hints=[
            HintDocument(
                hint.id,
                hint.text,
                [ClauseDocument(it.text, it.is_against, list(it.code)) for it in hint.clauses],
            )
            for hint in cig.evidence.hints
        ],
        cig=CigDocument(
            ROOT,
            [
                SubIssueDocument(x.id, x.text, x.vertices, cig.influence(x.id), cig.status(x.id))
                for x in cig.sub_issues
            ],
            [EdgeDocument(e.cause, e.effect, e.psi, cig.is_live(e)) for e in cig.edges],
        ),
    )
