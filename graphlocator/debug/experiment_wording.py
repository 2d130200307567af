"""What an experiment calls each of its runs, and the sentences that it builds from them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from core.debugging.bisection import Commit
from core.diff.undo import Part
from core.evidence.experiments import Outcome, as_before, names_of, quoted_list
from core.text import clipped, counted, listed
from graphlocator.debug.changes import Changes
from graphlocator.debug.trials import Trial
from graphlocator.debug.versions import Checkout

_MOST_OTHER_COMMITS = 3
_LONGEST_SUBJECT = 60  # characters


@dataclass(frozen=True)
class Wording:
    checkout: Checkout
    noun: str  # "test" or "command"

    def at(self, commit: Commit) -> str:
        if commit is None:
            return "On a copy of today's code"
        subject = clipped(self.checkout.subject_of(commit), _LONGEST_SUBJECT)
        return f"At {short(commit)} (“{subject}”)"

    def nothing_to_vary(self, commit: str, name: str) -> str:
        return f"No file that an experiment can vary has changed since {name}.{self._kept(commit)}"

    def does_not_pass(self, commit: str, name: str, trial: Trial) -> str:
        the = f"The {self.noun}"
        if trial.outcome is Outcome.TIMED_OUT:
            return f"{the} times out at {name}."
        if trial.outcome is Outcome.SKIPPED:
            return f"{the} {trial.outcome.words} at {name}."
        if trial.outcome is Outcome.FAILS_OTHERWISE:
            how = "cannot be imported" if trial.cannot_import else "fails in another way"
            return f"{the} {how} at {name}."
        if not any(map(self.checkout.can_vary, trial.ran)):
            return (
                f"{the} fails at {name} too, but it ran none of the copy's code other than itself. "
                "If the project is installed, install it as editable."
            )
        kept = self._kept(commit)
        return f"{the} fails at {name} too, with today's dependencies and built files.{kept}"

    def untested_between(self, before: str, commit: Commit, count: int) -> str:
        return (
            f"The {self.noun} passes at {short(before)} and fails with {short(commit)}. The "
            f"{counted(count, 'commit')} between could not be tested."
        )

    def not_enough_today(self, vertices: Sequence[str], commit: Commit) -> str:
        return (
            f"Undoing {names_of(vertices)} in today's code is not enough, so something else has "
            f"broken it too, or that code has moved. At {short(commit)}, the {self.noun} fails, "
            f"and with {as_before(vertices)} it passes."
        )

    def _kept(self, commit: str) -> str:
        paths = self.checkout.kept_changes(commit)
        said = f" {_have(paths)} changed, but tests, settings and the script are kept as today's."
        return said if paths else ""


def short(commit: Commit) -> str:
    return "the uncommitted edits" if commit is None else commit[:7]


def with_only(changes: Changes, parts: Collection[Part], before: str) -> str:
    return f"At {short(before)} with only {names_of(changes.vertices(parts)) or 'nothing'} changed"


def with_undone(changes: Changes, parts: Collection[Part], commit: Commit) -> str:
    start = "With" if changes.is_today else f"At {short(commit)} with"
    return f"{start} {as_before(changes.vertices(parts))}"


def other_commits(others: Sequence[Commit]) -> str:
    if not others:
        return "No other among them changed that code."
    named = listed([short(it) for it in others[-_MOST_OTHER_COMMITS:]])
    return f"It may also have broken in another, such as {named}."


def unconfirmed(vertices: Sequence[str], *, is_uncommitted: bool) -> str:
    """Empty if the runs point to nothing yet."""
    suspects = [names_of(vertices), "the uncommitted edits" if is_uncommitted else ""]
    said = " in ".join(filter(None, suspects))
    return f"The runs so far point to {said}, but that is not confirmed." if said else ""


def edited_since_recording(paths: Sequence[str]) -> str:
    return (
        f"{_have(paths)} been edited since the recording, so the code that failed cannot be "
        "tried. Verify the edit, or start `debug` again."
    )


def _have(paths: Sequence[str]) -> str:
    return f"{quoted_list(paths)} {'has' if len(paths) == 1 else 'have'}"
