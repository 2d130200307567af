"""The JSON that the command line prints. It is public: fields may be added, never changed."""

from typing import TYPE_CHECKING

from core.cig.graph import ROOT
from core.cig.ranking import Ranking
from core.cig.steps import Snapshot
from core.rdfs.graph import Rdfs

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer

_USAGE = ("input_tokens", "output_tokens", "cost")


def exploration_document(explorer: "Explorer") -> dict[str, object]:
    cig, spent = explorer.cig, explorer.spent
    ranking = explorer.step.ranking if explorer.step else Ranking()
    return {
        "exploration": explorer.exploration.id,
        "steps": explorer.iterations,
        "usage": {name: getattr(spent, name) for name in _USAGE},
        "answer": ranking.answer,
        "ranking": ranking.ids,
        "cig": {
            "root": ROOT,
            "sub_issues": [
                {
                    "id": sub_issue.id,
                    "text": sub_issue.text,
                    "vertices": sub_issue.vertices,
                    "influence": cig.influence(sub_issue.id),
                    "status": cig.status(sub_issue.id),
                }
                for sub_issue in cig.sub_issues
            ],
            "edges": [
                {"cause": e.cause, "effect": e.effect, "psi": e.psi, "live": cig.is_live(e)}
                for e in cig.edges
            ],
        },
    }


def index_document(snapshot: Snapshot, rdfs: Rdfs) -> dict[str, object]:
    return {
        "source": snapshot.source,
        "rev": snapshot.rev,
        "snapshot": snapshot.id,
        "files": rdfs.file_count,
        "vertices": len(rdfs),
        "edges": len(rdfs.edge_table.sources),
        "problems": rdfs.catalogue.problems,
    }
