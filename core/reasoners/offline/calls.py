"""Says in one sentence what joins a cause to its effect, from the call site where there is one."""

from core.cig.neighbourhood import Neighbour
from core.evidence.report.sites import site_of
from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS, MODULES, VARIABLES, EdgeType, Vertex, bare_name, snippet
from core.text import listed

MOST_ARGUMENTS = 3
LONGEST_ARGUMENT = 32

_RELATIONS = {
    EdgeType.IMPLEMENTED_BY: "{target} implements {source}",
    EdgeType.HAS_MEMBER: "{target} is part of {source}",
    EdgeType.EXTENDED_BY: "{target} extends {source}",
    EdgeType.IMPORTED_BY: "{target} imports {source}",
}


def link_sentence(rdfs: Rdfs, neighbour: Neighbour) -> str:
    edge = neighbour.edges[0]
    source, target = rdfs[edge.source], rdfs[edge.target]
    if edge.type is not EdgeType.USED_BY:
        said = _RELATIONS[edge.type].format(source=f"`{source.name}`", target=f"`{target.name}`")
        return f"{said}."
    return f"`{target.name}` {_use(rdfs, source, target, was_seen=edge in neighbour.calls)}."


def _use(rdfs: Rdfs, used: Vertex, user: Vertex, was_seen: bool) -> str:
    # Within a class, its name need not be said twice.
    same_class = used.module is not None and used.module == user.module != used.id
    name = f"`{bare_name(used.id) if same_class else used.name}`"
    site = site_of(used, user, snippet(user, rdfs.read(user.digest)))
    if site is None or (was_seen and site.arguments is None):
        return f"called {name} in the failing run" if was_seen else f"uses {name}"
    line = rdfs.cells(user).words(site.line)
    if site.arguments is None:
        verb = "holds" if user.type in VARIABLES else "reads" if used.type in VARIABLES else "uses"
        return f"{verb} {name} ({line})"
    shown = [f"`{it}`" for it in site.arguments if len(it) <= LONGEST_ARGUMENT and "`" not in it]
    shown = shown[:MOST_ARGUMENTS]
    if shown and used.type in FUNCTIONS | MODULES:
        more = len(site.arguments) - len(shown)
        call = f"passes {listed([*shown, *[f'{more} more'] * bool(more)])} to {name}"
    else:
        call = f"{'makes a' if used.type in MODULES else 'calls'} {name}"
    return f"{call} ({line})" + f" and {site.outcome}" * bool(site.outcome)
