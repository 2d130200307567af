"""A whole exploration as one value: what is exported, and what is imported."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from core.cig.graph import ROOT
from core.cig.neighbourhood import Neighbour
from core.diff.model import Changes
from core.evidence.answers import Judgement
from core.evidence.branch_evidence import Evidence
from core.exploration.steps import Exploration, Step, StepKind
from core.reasoners.spending import ModelCall
from core.recording.run import Run, find_flaw_in_run

FORMAT = "graphlocator-exploration"
VERSION = 3

_Entry = TypeVar("_Entry")


@dataclass(frozen=True)
class Entry:
    step: Step
    note: str = ""
    branch_name: str = ""


@dataclass(frozen=True)
class Neighbourhood:
    snapshot: str
    vertex: str
    neighbours: list[Neighbour]


@dataclass(frozen=True)
class Archive(Generic[_Entry]):
    format: str
    version: int
    exploration: Exploration
    steps: Collection[_Entry]  # by number
    neighbourhoods: list[Neighbourhood]
    files: dict[str, str]  # text by digest
    runs: dict[str, Run] = field(default_factory=dict)  # by digest
    changes: dict[str, Changes] = field(default_factory=dict)  # since each good version, by digest
    model_calls: list[ModelCall] | None = None  # none where only the steps tell what was spent


def find_archive_problem(archive: Archive[Entry]) -> str | None:
    """What breaks the rules that the rest of the code relies on, if anything does."""
    if (
        archive.files.keys() & {*archive.runs, *archive.changes}
        or archive.runs.keys() & archive.changes
    ):
        return "two of its parts have one name"
    for run in archive.runs.values():
        if flaw := find_flaw_in_run(run):
            return f"a run {flaw}"
    added: set[str] = set()
    is_whole = True  # what a damaged step added is not known
    for number, entry in enumerate(archive.steps):
        step = entry.step
        if step.number != number or not (step.parent is None or 0 <= step.parent < number):
            return f"step {number} is out of order"
        added.update(step.change.added)
        is_whole &= step.change.kind is not StepKind.DAMAGED
        if is_whole and not added.issuperset(step.cig.by_id):
            return f"step {number} names a sub-issue that it does not have"
        if flaw := find_step_problem(step) or _flaw_in_evidence(step.cig.evidence, archive):
            return f"step {number} {flaw}"
    edges = (n.edges for around in archive.neighbourhoods for n in around.neighbours)
    return None if all(edges) else "a neighbour has no edge"


def find_step_problem(step: Step) -> str | None:
    cig, change = step.cig, step.change
    ids = [sub_issue.id for sub_issue in cig.sub_issues]
    if len(set(ids)) < len(ids) or not all(re.fullmatch(r"S[0-9]{1,9}", id_) for id_ in ids):
        return "has a bad sub-issue id"
    locations = [location for level in step.ranking.levels.values() for location in level]
    named = {*change.added, *filter(None, [change.subject]), *(lead.via for lead in cig.leads)}
    named |= {id_ for location in locations for id_ in location.chain}
    named |= {end for edge in cig.edges for end in (edge.cause, edge.effect)}
    if not named <= {ROOT, *ids} or ROOT in change.added:
        return "names a sub-issue that it does not have"
    if cig.has_cycle or cig.leading_to(ROOT) != {ROOT, *ids}:
        return "has a cycle, or a sub-issue that does not reach the issue"
    if not all(0 <= psi <= 1 for edge in cig.edges for psi in (edge.psi, edge.estimate)):
        return "has a ψ outside 0 to 1"
    has_code = all(x.mappings for x in cig.sub_issues) and all(
        v.spans for v in cig.vertices.values()
    )
    if not has_code or any(location.vertex.id not in cig.vertices for location in locations):
        return "lacks some of its code"
    return None


def _flaw_in_evidence(evidence: Evidence, archive: Archive[Entry]) -> str | None:
    if not all(re.fullmatch(rf"{it.LETTER}[0-9]{{1,9}}", it.id) for it in evidence.items):
        return "has evidence with a bad id"
    given = {it.id: archive.runs.get(it.digest) for it in evidence.runs}
    if not all(given.values()):
        return "names a run that it does not have"
    if evidence.good and evidence.good.digest not in archive.changes:
        return "names a good version that it does not have"
    for answer in evidence.answers:
        run = given.get(answer.run)
        origins = (answer.origin.call or 0, *answer.origin.others) if answer.origin else ()
        if not (run and all(0 <= it < len(run.calls) for it in (answer.call, *origins))):
            return "has an answer about a call that is not there"
        if answer.verdict is Judgement.BAD:
            if answer.origin is None:
                return "has a bad part without its origin"
        elif not run.product_vertices[run.calls[answer.call].function]:
            return "has an answer about a call that cannot be judged"
        if answer.verdict is Judgement.WRONG and not answer.sub_issue:
            return "has a wrong call without its sub-issue"
    return None if all(0 <= it.chance <= 1 for it in evidence.suspects) else "has a bad chance"
