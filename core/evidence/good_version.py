"""The last good version as evidence. Code that has not changed is lowered, never removed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from core.diff.model import Changes
from core.evidence.item import EvidenceItem
from core.evidence.report.graph_features import graph_features_of, max_in_group
from core.evidence.report.relevance import Relevance, top_positions
from core.rdfs.graph import Rdfs
from core.rdfs.model import MODULES, VertexType
from core.rdfs.text_index import Flags, Floats, Ints
from core.recording.run import Run
from core.text import counted

# These are set rather than fitted.
IN_CHANGED_CODE = 0.75  # how often a regression is mended where something had changed
MIN_BOOST, MAX_BOOST = 0.5, 7.0  # in natural log odds
NOT_RUN = 0.3  # what is left of the rise where a failing run did without the changed function
READS = 0.3  # the part of the rise that goes to code which reads a changed variable
# A report tells what code does, so it seldom matches a constant or a class's own lines. If they
# have changed, they start from this part of the best score among their users and members.
USER_SHARE = 0.5
MOST_LEADING = 20  # of the definitions that both changed and ran, which come before all others
FURTHEST_USER = 4  # uses away. The part is taken again at each.


@dataclass(frozen=True)
class GoodVersion(EvidenceItem):
    LETTER, STEP_KIND, BRINGS_SYMPTOMS = "G", "good", True
    ID = "G1"  # a branch has one at a time, so a new one replaces the old

    name: str  # as the person gave it
    digest: str  # of the stored changes since
    functions: int = 0  # how many have changed
    definitions: int | None = None  # the same, of any type. Format 2 did not count them.
    snapshot: str = ""  # the id of the code that it was compared with

    @property
    def changed(self) -> str:
        """Such as "3 definitions"."""
        if self.definitions is None:
            return counted(self.functions, "function")
        return counted(self.definitions, "definition")

    @property
    def title(self) -> str:
        return f"{self.name} as the last good version"

    @property
    def description(self) -> str:
        return f"Good version {self.id}: {self.name}, with {self.changed} changed since."

    @property
    def summary(self) -> str:
        verb = "has" if self.definitions == 1 else "have"
        return f"said that {self.name} worked. {self.changed} {verb} changed since."

    @property
    def chip(self) -> tuple[str, str, str]:
        return "worked in", self.name, f"{self.changed} changed"

    @property
    def gives_lead(self) -> bool:
        return self.definitions != 0

    @property
    def documents(self) -> dict[str, type]:
        return {self.digest: Changes}


def score_by_changes(relevance: Relevance, changes: Changes | None) -> Relevance:
    """Boosts changed code. The smaller the diff, the larger the boost."""
    if changes is None:
        return relevance
    rdfs = relevance.rdfs
    changed = rdfs.among(changes.by_vertex) & ~rdfs.in_tests
    own = np.maximum(relevance.scores, _through_others(relevance, changed))
    # Code that reports speak of changes more often than the rest, whether it is at fault or not.
    by_chance = np.sqrt(changed.sum() / max((~rdfs.in_tests).sum(), 1) * own[changed].sum())
    by_chance = np.clip(by_chance, 1e-6, 0.99)
    odds = np.log(IN_CHANGED_CODE / (1 - IN_CHANGED_CODE) * (1 - by_chance) / by_chance)
    rise = np.clip(odds, MIN_BOOST, MAX_BOOST) * (changed + READS * rdfs.among(changes.readers))
    if relevance.runs:
        ran = rdfs.among(id_ for run in relevance.runs for id_ in run.ran)
        rise[graph_features_of(rdfs).is_function & ~ran] *= NOT_RUN
    scores = own * np.exp(rise)
    if leading := _likeliest_that_ran(relevance, changes, scores):
        leads = rdfs.among(leading)
        scores[leads] += scores[~leads].max(initial=0)
    return replace(
        relevance,
        scores=scores / scores.sum(),
        matches=relevance.matches | changed,
        changes=changes,
    )


def changed_and_ran(changes: Changes, runs: Iterable[Run]) -> set[str]:
    """A variable counts if a function that reads it ran."""
    ran = {id_ for run in runs for id_ in run.ran}
    read = {variable for reader, variable in changes.readers.items() if reader in ran}
    return changes.by_vertex.keys() & (ran | read)


def leading_changes(relevance: Relevance) -> tuple[str, ...]:
    """The likeliest of the code that both changed and ran."""
    changes = relevance.changes
    return _likeliest_that_ran(relevance, changes, relevance.scores) if changes else ()


def _likeliest_that_ran(relevance: Relevance, changes: Changes, scores: Floats) -> tuple[str, ...]:
    rdfs = relevance.rdfs
    found = rdfs.among(changed_and_ran(changes, relevance.runs)) & ~rdfs.in_tests
    return tuple(rdfs.ids[at] for at in top_positions(scores * found, MOST_LEADING).tolist())


def _through_others(relevance: Relevance, changed: Flags) -> Floats:
    rdfs, structure = relevance.rdfs, graph_features_of(relevance.rdfs)
    links = structure.used_by
    used, users = links.sources[links.certain], links.targets[links.certain]
    through_users = relevance.scores.copy()
    for _ in range(FURTHEST_USER):
        np.maximum.at(through_users, used, USER_SHARE * through_users[users])

    def through_members(groups: Ints) -> Floats:
        # Imports and class headers mostly change along with a member, which then says more.
        changes_in = np.bincount(groups, changed, len(rdfs))
        return np.asarray(
            USER_SHARE * max_in_group(groups, through_users) / np.maximum(changes_in, 1)
        )

    return changed * np.select(
        [structure.is_variable, rdfs.of_type(MODULES), rdfs.of_type({VertexType.FILE})],
        [
            through_users,
            through_members(structure.classes),
            through_members(rdfs.vertex_table.files),
        ],
    )


def readers_of(rdfs: Rdfs, changed_ids: Iterable[str]) -> dict[str, str]:
    """The unchanged code that reads a changed variable, each with one such variable."""
    changed, structure = rdfs.among(changed_ids), graph_features_of(rdfs)
    links = structure.used_by
    rows = (
        links.certain & (changed & structure.is_variable)[links.sources] & ~changed[links.targets]
    )
    pairs = zip(links.targets[rows].tolist(), links.sources[rows].tolist(), strict=True)
    return {rdfs.ids[reader]: rdfs.ids[variable] for reader, variable in pairs}
