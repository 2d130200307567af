"""Tells an outside agent what the person has done since its last reply."""

from dataclasses import dataclass, field

from core.cig.authors import PERSON
from core.cig.graph import Cig
from core.exploration.commands import Accept
from core.exploration.steps import Marker, StepKind
from core.text import clipped, counted, listed
from service.agents.views import sub_issue_line
from service.exploring.explorer import Explorer

MOST_STEPS = 10
LONGEST_HINT = 600
_WITHOUT_DETAIL = (StepKind.REWEIGH, StepKind.LINK, StepKind.UNLINK)


@dataclass
class News:
    """What one agent has been told about one exploration."""

    author: str
    known_steps: list[Marker] | None = None  # from the first step to the last that it saw
    own_steps: set[int] = field(default_factory=set)  # made by its calls, so no news to it
    # While its proposal awaits review: the step that it is at, and the number of steps by then.
    pending_review: tuple[int | None, int] | None = None

    def since_last_reply(self, here: Explorer) -> str:
        line = here.line
        if self.known_steps is None:  # the server has restarted
            own = (
                it for it in line[::-1] if it.author == self.author and not was_accepted(here, it)
            )
            last = next((marker.number for marker in own), -1)
            self.known_steps = [marker for marker in line if marker.number <= last]
        notes = {marker.number: marker.note for marker in self.known_steps}
        new = [it for it in line if it.number not in notes and it.number not in self.own_steps]
        new = [it for it in new if it.kind is not StepKind.TRIAL]  # the result counts them
        said = _describe_branch_switch(here.cig, self.known_steps, line)
        if earlier := len(new[:-MOST_STEPS]):
            said.append(f"{counted(earlier, 'earlier step')}: open_exploration shows the outcome.")
        said += [self._describe_step(here, marker) for marker in new[-MOST_STEPS:]]
        said += [
            f"The person noted on step {it.number}: {clipped(it.note, LONGEST_HINT)}"
            for it in line
            if it.note and it.note != notes.get(it.number)
        ]
        is_held = bool((draft := here.draft) and draft.proposal and draft.reasoner == self.author)
        if is_held and self.pending_review and new:
            said.append("Your proposal still waits for their review, on top of that.")
        elif self.pending_review and not is_held:
            said += self._describe_proposal(here, *self.pending_review)
        self.known_steps = line
        self.pending_review = (here.number, len(here.markers)) if is_held else None
        items = "\n".join(f"- {item}" for item in said)
        return f"# Meanwhile\nFollow the person's word over your own view.\n{items}" if said else ""

    def _describe_proposal(self, here: Explorer, held_at: int | None, steps: int) -> list[str]:
        """What became of a proposal, unless a step on this branch shows that it was accepted."""
        if (draft := here.at(held_at).draft) and draft.proposal and draft.reasoner == self.author:
            return ["Your proposal is undecided, on the branch that they left. None of it is here."]
        own = (it for it in here.markers[steps:] if it.author == self.author)
        accepted = next((it for it in own if was_accepted(here, it)), None)
        if accepted is None:
            return ["The person did not accept the proposal that was held. None of it is in."]
        if accepted not in here.line:
            return ["The person accepted your proposal, but then left that branch."]
        return []

    def _describe_step(self, here: Explorer, marker: Marker) -> str:
        cig, shown = here.cig, list(marker.added)
        if (step := here.at(marker.number).step) and step.change.kind is StepKind.DAMAGED:
            return f"Step {marker.number} {step.change.summary}"
        if marker.kind is StepKind.NEW_SNAPSHOT and marker.author == self.author:
            return f"Files have been edited, so step {marker.number} {marker.summary}"
        if marker.author == self.author and was_accepted(here, marker):
            then = here.at(marker.number).cig
            rejected = [id_ for id_ in marker.added if then[id_].pruned]
            but = f", but pruned {listed(rejected)}" if rejected else ""
            did = f"The person accepted your proposal{but}."
        else:
            who = "The person" if marker.author == PERSON else marker.author
            did = f"{'`graphlocator debug`' if marker.kind.is_background else who} {marker.summary}"
        if marker.author == PERSON and marker.subject and marker.kind not in _WITHOUT_DETAIL:
            shown.insert(0, marker.subject)
        if marker.kind is StepKind.UNDO:
            did = did.replace(", in which you ", ", in which they ", 1)
        elif marker.kind is StepKind.PRUNE:
            did += " Leave that line of thought, and do not propose its code again."
        elif marker.kind is StepKind.HINT:
            hint = clipped(here.at(marker.number).cig.evidence.hints[-1].text, LONGEST_HINT)
            if hint.rstrip(".") not in did:
                did += f" In full: {hint}"
        lines = (sub_issue_line(cig, id_) for id_ in dict.fromkeys(shown) if id_ in cig.by_id)
        return "\n  ".join([did, *lines])


def was_accepted(here: Explorer, marker: Marker) -> bool:
    """An accepted proposal's step has the proposer as its author, though the person made it."""
    step = here.at(marker.number).step
    return step is not None and isinstance(step.change.command, Accept)


def _describe_branch_switch(cig: Cig, known_steps: list[Marker], line: list[Marker]) -> list[str]:
    numbers = {marker.number for marker in line}
    left = [marker for marker in known_steps if marker.number not in numbers]
    if not left:
        return []
    gone = [id_ for marker in left for id_ in marker.added if id_ not in cig.by_id]
    lacks = f", which lacks {listed(gone)}" if gone else ""
    return [
        f"The person went on from an earlier step, on another branch{lacks}. You are on it too."
    ]
