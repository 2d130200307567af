"""Saves what a command has changed, as a step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from core.cig.steps import Change, Snapshot, Step, following
from service.exploring.kept_code import keep_code
from storage.contents import Contents

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer


@dataclass(frozen=True)
class Landing:
    parent: "Explorer"
    snapshot: Snapshot
    # Takes the first free sub-issue number, which only the transaction is sure of.
    change: Callable[[int], Change]

    def save(self, token: str) -> Step:
        workspace, exploration = self.parent.workspace, self.parent.exploration
        store, change = workspace.explorations, cache(self.change)
        change(store.next_sub_issue(exploration.id))  # so that no other writer waits for it

        def make(number: int, first_sub_issue: int, contents: Contents) -> Step:
            step = following(self.parent.step, number, self.snapshot, change(first_sub_issue))
            keep_code(workspace, exploration, step, contents)
            return step

        return store.append(exploration.id, token, make)
