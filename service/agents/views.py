"""An exploration in the few words that an outside agent needs. Each view says what it left out."""

from collections.abc import Iterator

from core.cig.authors import PERSON
from core.cig.graph import Cig
from core.cig.iteration import Case, fresh_neighbours
from core.cig.ranking import ranked_vertices, strongest_chains
from core.errors import UserError
from core.reasoners.agents.budget import tokens
from core.reasoners.agents.leads import head_start
from core.reasoners.agents.listing import Lister
from core.reasoners.agents.prompting import steering
from core.reasoners.agents.tools import next_page
from core.text import counted, listed
from service.exploring.explorer import Explorer
from service.repositories.unread import pointed_at

CANDIDATES = 1700  # tokens, as are the next two
CHOSEN_CODE = 1200
NEIGHBOURS = 1100
MOST_NEIGHBOURS = 16
MOST_NAMED = 8
PAGE = 7000  # characters

_MORE_CODE = "read_code gives the code that is left out, or marked …"


def sub_issue_line(cig: Cig, id_: str) -> str:
    sub_issue = cig[id_]
    effects = ", ".join(f"{edge.effect} (psi {edge.psi:.2g})" for edge in cig.effects(id_))
    code = "; ".join(
        f"{it.vertex.id} {'no longer exists' if it.vanished else f'{it.role} {it.score:.2g}'}"
        + " by the person's word" * (it.role_by == PERSON)
        for it in sub_issue.mappings
    )
    return f"{id_}, {cig.status(id_)}, causes {effects}: {sub_issue.text} [{code}]"


def standing(cig: Cig) -> str:
    answer = [it.id for it in ranked_vertices(cig) if it.in_answer]
    return f"Must change: {_some(answer) or 'nothing yet'}. Queue: {_some(cig.queue) or 'empty'}."


def unread(here: Explorer) -> list[str]:
    """The agent can open these files itself, and no tool here will lead it to them."""
    if (rdfs := here.workspace.repositories.indexed(here.snapshot.id)) is None:
        return []
    said = [kind.reason for kind in rdfs.catalogue.unread_kinds]
    if flawed := len(rdfs.catalogue.flawed):
        said.append(f"{counted(flawed, 'file')} could not be read in full")
    return [f"{_some(said)}." if said else "", pointed_at(rdfs.catalogue, here.exploration.issue)]


def candidates(case: Case) -> str:
    listing = Lister(case).vertices(head_start(case), CANDIDATES)
    if not listing.listed:
        return "# Candidates\nNo code matches the report's words. Use search_vertex."
    heading = (
        f"# Candidates\nThey match the report, which need not make them the cause. {_MORE_CODE}"
    )
    return f"{heading}\n{listing.text}"


def whole(here: Explorer) -> str:
    """The issue comes last, as it may run to many pages."""
    cig = here.cig
    graph = [sub_issue_line(cig, id_) for id_ in cig.by_id]
    parts = [
        "\n".join(["# The graph", *graph, standing(cig)]) if graph else "",
        steering(cig),
        f"# The issue\n<issue>\n{here.exploration.issue}\n</issue>",
    ]
    return "\n\n".join(filter(None, parts))


def paged(text: str, number: int) -> str:
    pages = list(_pages(text))
    if number > len(pages):
        raise UserError(f"There is no page {number}. It has {counted(len(pages), 'page')}.")
    more = f"\nThis is page {number} of {len(pages)}: add page={number + 1} for the next."
    return pages[number - 1] + more * (number < len(pages))


def observed(case: Case, chosen: str, skip: int) -> str:
    """A sub-issue with its chain and its code, and a page of its neighbours."""
    cig, lister, parts = case.cig, Lister(case), []
    if not skip:
        own = [case.rdfs[id_] for id_ in cig[chosen].vertices if id_ in case.rdfs]
        code = lister.vertices(own, CHOSEN_CODE, CHOSEN_CODE // max(len(own), 1)).text
        chain = " → ".join([*strongest_chains(cig)[chosen][1], "I"])
        parts.append(f"# {chain}\n{sub_issue_line(cig, chosen)}\n{code}")
    around = fresh_neighbours(case, chosen)
    spare = (CHOSEN_CODE - tokens("".join(parts))) // 3
    listing = lister.neighbours(around[skip:][:MOST_NEIGHBOURS], NEIGHBOURS + max(spare, 0))
    more = next_page(len(around), skip + len(listing.listed))
    lines = [
        f"# Neighbours of {chosen}'s code that are not in the graph: {len(around):,}",
        listing.text,
        more and f'{more} Name sub_issue="{chosen}" with it.',
        _MORE_CODE,
    ]
    return "\n\n".join([*parts, "\n".join(filter(None, lines))])


def _some(names: list[str]) -> str:
    more = [f"{len(names) - MOST_NAMED} more"] * (len(names) > MOST_NAMED)
    return listed([*names[:MOST_NAMED], *more])


def _pages(text: str) -> Iterator[str]:
    while len(text) > PAGE:
        end = text.rfind("\n", PAGE // 2, PAGE) + 1 or PAGE
        yield text[:end]
        text = text[end:]
    yield text
