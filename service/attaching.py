"""Attaches the real fix to an exploration, for the person to see and no reasoner."""

from core.errors import UserError
from core.evaluation.truth import true_locations
from service.explorer import Explorer


def attach_fix(explorer: Explorer, patch: str) -> None:
    truth = true_locations(patch, explorer.workspace.repositories.reopen(explorer.snapshot))
    if not truth.files:
        raise UserError("That patch changes none of the indexed code. Attach the fix itself.")
    explorer.workspace.explorations.attach_fix(explorer.exploration.id, patch, truth.levels)
