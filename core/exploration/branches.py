"""The branches of an exploration's tree of steps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from core.exploration.steps import Marker, StepKind


@dataclass(frozen=True)
class Branch:
    """A step's first child continues its branch. Each later child starts a new one."""

    name: str
    markers: list[Marker]  # from the step that started it

    @property
    def first(self) -> Marker:
        return self.markers[0]

    @property
    def tip(self) -> Marker:
        return self.markers[-1]


def branches(markers: Iterable[Marker]) -> list[Branch]:
    found: list[Branch] = []
    for marker in markers:
        continued = next((branch for branch in found if branch.tip.number == marker.parent), None)
        if continued:
            continued.markers.append(marker)
        else:
            name = marker.branch_name or (f"Branch {len(found) + 1}" if found else "Main")
            found.append(Branch(name, [marker]))
    return found


def line_to(markers: Sequence[Marker], number: int) -> list[Marker]:
    """From step 0 to that step. Markers are listed by number."""
    line = [markers[number]]
    while (parent := line[-1].parent) is not None:
        line.append(markers[parent])
    return line[::-1]


def last_done(line: Sequence[Marker]) -> Marker | None:
    """The step that Undo takes back. None if only the first is left."""
    done = (it for it in reversed(line[1:]) if it.kind is not StepKind.UNDO)
    return next((it for it in done if not it.kind.is_background), None)


def last_done_in_questions(line: Sequence[Marker]) -> Marker | None:
    """Beside a question, Undo stops short of the run and the search that led to it."""
    last = last_done(line)
    return None if last and last.kind in (StepKind.RUN, StepKind.SEARCH) else last


def line_through(
    markers: Sequence[Marker], number: int, towards: int | None = None
) -> list[Marker]:
    """From step 0 through that step, to the tip of `towards`'s branch if that lies ahead."""
    is_ahead = towards is not None and markers[number] in line_to(markers, towards)
    through = towards if is_ahead and towards is not None else number
    return line_to(markers, branch_of(markers, through).tip.number)


def branch_of(markers: Sequence[Marker], number: int) -> Branch:
    return next(branch for branch in branches(markers) if markers[number] in branch.markers)


def forks_since(markers: Sequence[Marker], start: int | None, end: int | None) -> list[Branch]:
    """The branches that were started on the way from one step to a later one."""
    line = [] if end is None else line_to(markers, end)
    made = [marker for marker in line if start is None or marker.number > start]
    return [branch for branch in branches(markers)[1:] if branch.first in made]
