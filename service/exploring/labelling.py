"""The commands that describe an exploration or a step, and make no step themselves."""

from dataclasses import replace
from typing import TYPE_CHECKING, assert_never

from core.errors import UserError
from core.exploration import commands
from core.exploration.branches import branch_of

if TYPE_CHECKING:
    from service.exploring.explorer import Explorer


def labelled(here: "Explorer", command: commands.Label) -> "Explorer":
    store, id_ = here.workspace.explorations, here.exploration.id
    match command:
        case commands.Note(text):
            store.annotate(id_, _number(here), note=text.strip())
        case commands.NameBranch(name):
            first = branch_of(here.markers, _number(here)).first
            store.annotate(id_, first.number, branch_name=name.strip())
        case commands.Rename(title):
            store.rename(id_, title)
        case commands.AttachFix(patch):
            store.attach_fix(id_, patch or "", {} if patch is None else _changed_by(here, patch))
        case commands.SetReview(on):
            store.set_review(id_, on)
        case commands.Share(shared):
            store.share(id_, shared)
        case _:
            assert_never(command)
    return replace(here, exploration=store.get(id_))


def _number(here: "Explorer") -> int:
    if here.number is None:
        raise UserError("This exploration has no step yet. Let it search for symptoms first.")
    return here.number


def _changed_by(here: "Explorer", patch: str) -> dict[str, tuple[str, ...]]:
    from core.evaluation.truth import true_locations  # late, as no other command reads a patch

    truth = true_locations(patch, here.rdfs())
    if not truth.files:
        raise UserError("That patch changes none of the indexed code. Attach the fix itself.")
    return truth.levels
