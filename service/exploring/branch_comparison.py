"""Compares two branches, or two explorations, by what the person did on each."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import msgspec

from core.cig.authors import PERSON
from core.exploration import commands
from core.exploration.branches import branches
from core.exploration.steps import Marker, Step, StepKind
from core.text import listed
from service.exploring.explorer import Explorer
from service.workspace import Workspace


@dataclass(frozen=True)
class Tip:
    exploration: str
    step: int
    name: str
    steps: tuple[int, ...]  # of its branch

    @property
    def key(self) -> str:
        return f"{self.exploration}-{self.step}"


def tips(workspace: Workspace) -> list[Tip]:
    store = workspace.explorations
    return [
        Tip(
            it.id,
            branch.tip.number,
            f"{branch.name}, step {branch.tip.number} · {it.title} · {it.id}",
            tuple(marker.number for marker in branch.markers),
        )
        for it in (overview.exploration for overview in store.overviews())
        for branch in branches(store.markers(it.id))
    ]


def tip_through(known: Iterable[Tip], key: str) -> Tip | None:
    """The end of the branch that had this key, however far it has grown since."""
    id_, _, step = key.rpartition("-")
    return next((it for it in known if it.exploration == id_ and step in map(str, it.steps)), None)


@dataclass(frozen=True)
class Action:
    """A step that the person made, had a say in, or wrote a note on."""

    marker: Marker
    detail: str  # what they said, where the summary leaves that out
    is_shared: bool  # the other side has it too


def last_shared_step(one: Explorer, other: Explorer) -> Marker | None:
    """The last step that two branches of one exploration share."""
    if one.exploration.id != other.exploration.id:
        return None
    shared = [ours for ours, theirs in zip(one.line, other.line, strict=False) if ours == theirs]
    return shared[-1] if shared else None


def compare_actions(own: Explorer, other: Explorer) -> list[Action]:
    """Those that only this side has come first."""
    theirs = [meaning for _, _, meaning in _actions(other)]
    found = [Action(marker, detail, meaning in theirs) for marker, detail, meaning in _actions(own)]
    return sorted(found, key=lambda action: action.is_shared)


def _actions(explorer: Explorer) -> Iterator[tuple[Marker, str, object]]:
    """Each action with its detail, and a value that is equal only if the meaning is the same."""
    line = explorer.line
    steps = explorer.workspace.explorations.steps(explorer.exploration.id, line)
    code: dict[str, list[str]] = {}  # by sub-issue, since the same id may be other code elsewhere
    for marker, step in zip(line, steps, strict=True):
        code |= {it.id: it.vertices for it in step.cig.sub_issues}
        if marker.author == PERSON:
            yield marker, _detail(step.change.command), (_meaning(step, code), marker.note)
        elif (refused := _refused(step)) or marker.note:
            detail = " ".join(f"{what}{listed(list(map(_name, ids)))}." for what, ids in refused)
            yield marker, detail, (refused, code.get(marker.subject or ""), marker.note)


def _detail(command: commands.Command | None) -> str:
    if isinstance(command, commands.Reword | commands.Add) and command.text:
        return f"“{command.text}”"
    if isinstance(command, commands.Confirm) and command.lines:
        return f"Marked: {listed(list(map(str, command.lines)))}."
    return ""


def _meaning(step: Step, code: dict[str, list[str]]) -> object:
    change, runs = step.change, step.cig.evidence.runs
    said = msgspec.json.encode(change.command).decode() if change.command else change.summary
    # These commands name evidence by its id, or not at all, and the summary tells which it is.
    if isinstance(change.command, commands.Withdraw | commands.TurnHint | commands.AnswerQuestion):
        said += change.summary
    elif change.kind is StepKind.RUN and runs:
        said += runs[-1].digest
    elif change.kind is StepKind.NEW_SNAPSHOT:
        said += step.snapshot.id
    return re.sub(r"\bS\d+\b", lambda id_: str(code.get(id_[0], id_[0])), said)


def _refused(step: Step) -> list[tuple[str, list[str]]]:
    """What the person kept out of a reasoner's step, with the code that it was about."""
    change, refused = step.change, []
    arrived = (step.cig[id_] for id_ in change.added)
    if rejected := [vertex for it in arrived if it.pruned for vertex in it.vertices]:
        refused.append(("Rejected: ", rejected))
    if change.observation and change.observation.unticked:
        refused.append(("Unticked: ", list(change.observation.unticked)))
    if isinstance(change.command, commands.Accept) and not change.command.with_revisions:
        refused.append(("You rejected its revisions", []))
    return refused


def _name(vertex: str) -> str:
    return vertex.rpartition("::")[2]
