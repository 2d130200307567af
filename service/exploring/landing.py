"""Saves what a command has changed, as a step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from core.diff.model import Changes
from core.exploration.steps import Change, Snapshot, Step, next_step
from core.recording.run import Run
from service.exploring.stored_code import keep_code, keep_evidence
from storage.contents import Contents

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer


@dataclass(frozen=True)
class PendingStep:
    parent: "Explorer"
    snapshot: Snapshot
    # Takes the first free sub-issue number, which only the transaction is sure of.
    change: Callable[[int], Change]
    evidence: Mapping[str, Run | Changes] = field(default_factory=dict)  # what is new, by digest

    def save(self, token: str) -> Step:
        workspace, exploration = self.parent.workspace, self.parent.exploration
        store, change = workspace.explorations, cache(self.change)
        change(store.next_sub_issue(exploration.id))  # so that no other writer waits for it

        def make(number: int, first_sub_issue: int, contents: Contents) -> Step:
            step = next_step(self.parent.step, number, self.snapshot, change(first_sub_issue))
            for evidence in self.evidence.values():
                keep_evidence(workspace, evidence, contents)
            keep_code(workspace, exploration, step, contents)
            return step

        return store.append(exploration.id, token, make)
