"""From a version that passes, to the commit and the fewest changes that broke the command."""

from collections.abc import Collection, Iterable
from pathlib import Path

from msgspec.structs import replace

from core.debugging.bisection import Bisection, Commit
from core.debugging.delta_debugging import smaller_sets
from core.diff.undo import Part
from core.evidence.experiments import Outcome
from core.exploration.commands import ConcludeExperiment
from core.sources.revisions import commit_of
from core.text import counted
from graphlocator.debug.changes import Changes
from graphlocator.debug.experiment_weights import weigh_commits, weigh_parts
from graphlocator.debug.experiment_wording import (
    Wording,
    other_commits,
    short,
    unconfirmed,
    with_only,
    with_undone,
)
from graphlocator.debug.trials import FlakyError, LimitError, NoResultError, Trials
from graphlocator.debug.versions import Checkout
from service.exploring.explorer import Explorer

_LEAST_RUNS = 7  # before a result is believed, as a flaky test easily fits fewer


class Search:
    """Only `run` gives vertices, once it has confirmed them. Until then they are suspects."""

    def __init__(self, checkout: Checkout, trials: Trials, wording: Wording, source: Path):
        self._checkout, self._trials, self._wording = checkout, trials, wording
        self._source = source
        self._commits: list[Commit] = []  # that may be to blame, oldest first
        self._untested = ""  # why there are several
        self._suspects: tuple[str, ...] = ()

    def run(self, good: str, name: str, here: Explorer) -> ConcludeExperiment:
        """`good` is a commit at which the command passes, and `name` what it is called."""
        checkout = self._checkout
        commit, before, self._commits = self._bisect(good, name)
        if between := len(self._commits) - 1:
            self._untested = self._wording.untested_between(before, commit, between)
        changes = Changes(checkout, self._source, checkout.at(before), checkout.at(commit))
        trial = self._trials.trial_of(changes.new, self._wording.at(commit))
        weights = weigh_parts(changes, trial, here)
        breaking, is_minimal = self._minimize_breaking(changes, weights, before)
        failing, undone, is_whole = self._find_undoing(changes, weights, breaking, commit)
        self._suspects = failing.vertices(undone)
        recordings = self._confirm(failing, undone, commit)
        remarks, blamed = [], commit
        if between:
            authors = [it for it in self._commits if self._has_changed(it, undone)]
            *others, blamed = authors or self._commits
            remarks += [self._untested, other_commits(others)]
        if not failing.is_today:  # which is the code that the exploration is about
            said = self._wording.not_enough_today(self._suspects, commit)
            return self._conclusion(name, None, [said, *remarks])
        return replace(
            self._conclusion(name, blamed, remarks),
            vertices=self._suspects,
            is_minimal=is_minimal and is_whole,
            failing=recordings[Outcome.FAILS],
            passing=recordings[Outcome.PASSES],
        )

    def so_far(self, name: str, why: str) -> ConcludeExperiment:
        """What is known of a search that ended early, for that reason."""
        suspects = unconfirmed(self._suspects, is_uncommitted=self._commits == [None])
        commit = self._commits[0] if len(self._commits) == 1 else None
        return self._conclusion(name, commit, [why, self._untested, suspects])

    def _conclusion(self, good: str, commit: Commit, remarks: list[str]) -> ConcludeExperiment:
        subject = "" if commit is None else self._checkout.subject_of(commit)
        remark = " ".join(filter(None, remarks))
        return ConcludeExperiment(good, commit, subject, (), len(self._trials.done), remark=remark)

    def _bisect(self, good: str, name: str) -> tuple[Commit, str, list[Commit]]:
        """The first commit that fails, one before it that passes, and all that may be to blame."""
        checkout, noun = self._checkout, self._wording.noun
        parents = checkout.commits_since(good)
        is_later = not parents and good != checkout.head
        if is_later and self._test_commit(checkout.head) is not Outcome.PASSES:
            raise NoResultError(f"{name} is later than HEAD. Give an earlier one.")
        if not parents or checkout.at(checkout.head) != checkout.today:
            parents[None] = [checkout.head]
        bisection = Bisection(parents, weigh_commits(checkout, self._trials.done[0], good, parents))
        try:
            bisection.run(self._test_commit)
        except NoResultError as error:
            left, last = counted(len(bisection.suspects), "commit"), short(bisection.first_failing)
            raise NoResultError(
                f"{error} The runs so far point to one of {left}, up to {last}."
            ) from error
        commit, suspects = bisection.first_failing, bisection.suspects
        for before in bisection.before[:2]:
            outcome = self._test_commit(before)
            if outcome is Outcome.PASSES:
                return commit, before, suspects
            if outcome is Outcome.FAILS:
                raise NoResultError(
                    f"The {noun} passes at {name}, but already fails at {short(before)}, "
                    "where this history parts from that one. Give an earlier one."
                )
        if not bisection.before:
            raise NoResultError(
                f"The {noun} already fails at {short(commit)}, where this clone's history "
                "begins. If it is shallow, run `git fetch --unshallow`."
            )
        return commit, good, [*bisection.before, *suspects]

    def _test_commit(self, commit: Commit) -> Outcome:
        return self._trials.outcome_of(self._checkout.at(commit), self._wording.at(commit))

    def _minimize_breaking(
        self, changes: Changes, weights: dict[Part, float], before: str
    ) -> tuple[list[Part], bool]:
        """The fewest parts that make the passing version fail, and whether the search ended."""

        def breaks(parts: list[Part]) -> bool:
            subject = with_only(changes, parts, before)
            return self._trials.outcome_of(changes.applied(parts), subject) is Outcome.FAILS

        found = list(weights)
        self._suspects = changes.vertices(found)
        try:
            for found in smaller_sets(weights, breaks):
                self._suspects = changes.vertices(found)
        except LimitError:
            return found, False
        return found, True

    def _find_undoing(
        self, changes: Changes, weights: dict[Part, float], breaking: list[Part], commit: Commit
    ) -> tuple[Changes, set[Part], bool]:
        """Where undoing makes it pass, what is undone there, and whether that is the least."""
        checkout, trials = self._checkout, self._trials
        failing = trials.trial_of(changes.new, self._wording.at(commit), is_limited=False)
        # A new function that the breaking code calls may well hold the fault.
        helpers = {
            it for it in changes.difference.applying(breaking) if changes.has_run(it, failing)
        }
        places = [changes]
        if not changes.is_today:
            places.insert(0, Changes(checkout, self._source, changes.old, checkout.today))

        def passes(place: Changes, parts: Iterable[Part], *, is_limited: bool = False) -> bool:
            if not (undone := place.among(parts)):
                return False
            version, subject = place.undone(undone), with_undone(place, undone, commit)
            return trials.outcome_of(version, subject, is_limited=is_limited) is Outcome.PASSES

        def is_enough(parts: list[Part]) -> bool:
            return passes(changes, [*breaking, *parts], is_limited=True)

        for place in places:
            for parts in ({*breaking, *helpers}, breaking):
                if passes(place, parts):
                    return place, place.among(parts), True
        # Other changes break it too, or cannot do without these.
        rest = {part: it for part, it in weights.items() if part not in breaking}
        more, is_minimal = list(rest), True
        try:
            for smaller in smaller_sets(rest, is_enough):
                more = smaller
        except LimitError:
            is_minimal = False
        for place in places:
            if passes(place, [*breaking, *more]):
                return place, place.among([*breaking, *more]), is_minimal
        noun = self._wording.noun
        raise FlakyError(f"Undoing the changes did not make the {noun} pass. Is it flaky?")

    def _confirm(self, changes: Changes, undone: set[Part], commit: Commit) -> dict[Outcome, bytes]:
        """Repeats both runs, and returns a recording of each with values, for the chain."""
        trials, noun = self._trials, self._wording.noun
        passing = changes.undone(undone), with_undone(changes, undone, commit)
        failing = changes.new, self._wording.at(None if changes.is_today else commit)
        recordings: dict[Outcome, bytes] = {}
        # Not in turn, which a test that fails every other time would fit.
        order = [Outcome.FAILS, Outcome.PASSES, Outcome.PASSES, Outcome.FAILS, Outcome.FAILS]
        for expected in order[: max(2, _LEAST_RUNS - len(trials.done))]:
            version, subject = passing if expected is Outcome.PASSES else failing
            has_run = any(it.version == version for it in trials.done)
            trial = trials.run(
                version, subject, with_values=expected not in recordings, is_limited=False
            )
            recordings.setdefault(expected, trial.recording)
            if trial.outcome is Outcome.TIMED_OUT and has_run:
                raise NoResultError("A run that was to check this timed out.")
            if trial.outcome is not expected:
                raise FlakyError(
                    f"The {noun} is flaky: runs of the same code ended differently."
                    if has_run
                    else f"The {noun} is flaky, or depends on code that it does not run."
                )
        return recordings

    def _has_changed(self, commit: Commit, parts: Collection[Part]) -> bool:
        checkout, paths = self._checkout, {it.path for it in parts}
        parent = checkout.head if commit is None else commit_of(checkout.root, f"{commit}^")
        old, new = (
            {path: it for path, it in version.items() if path in paths}
            for version in (checkout.at(parent) if parent else {}, checkout.at(commit))
        )
        changed = Changes(checkout, self._source, old, new).difference.parts
        # A whole file, such as one that cannot be parsed, may hold any of them.
        whole = {it.path for it in (*parts, *changed) if not it.key}
        return any(it in parts or it.path in whole for it in changed)
