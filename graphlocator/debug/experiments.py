"""Finds by runs which commit broke the command, and which of its changes did."""

import os
from collections.abc import Collection, Iterable
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from core.debugging.bisection import Bisection
from core.debugging.delta_debugging import smaller_sets
from core.diff.undo import Difference, Part
from core.errors import UserError
from core.evidence.experiments import Outcome
from core.exploration.commands import AddTrial, ConcludeExperiment, SetGoodVersion
from core.progress import Progress
from core.rdfs.languages import is_test_path
from core.sources.git import GitError
from core.sources.revisions import commit_of, parse_revision, tracking_commit
from core.text import clipped, counted, listed
from graphlocator.debug.copies import copy_of, remove_abandoned_copies
from graphlocator.debug.runner import Runner
from graphlocator.debug.trials import (
    STOPPED,
    LimitError,
    Limits,
    NoResultError,
    Trial,
    Trials,
    exception_name,
)
from graphlocator.debug.versions import (
    LINK,
    Checkout,
    MissingFileError,
    Version,
    differing_paths,
    with_files,
)
from graphlocator.trace.launch import checkout_around
from service.exploring.explorer import Explorer
from service.repositories.git_history import resolve_version

LIMITS = Limits()
_UNCOMMITTED = ""  # in place of a commit
_TEST_SETTINGS = ("pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml", "uv.lock", "poetry.lock")
_LEAST_RUNS = 7  # before a result is believed, as a flaky test easily fits fewer
_MOST_NAMED = 3
_SHORT = 12  # digits of a commit's id, which are unique even in a large repository


def run_experiments(
    runner: Runner,
    explorer: Explorer,
    good: str | None,
    progress: Progress,
    limits: Limits = LIMITS,
) -> Explorer:
    """Adds a step for each run and one for the result, or none if there is nothing to try."""
    good = parse_revision(good)
    remove_abandoned_copies()
    if good is None and not runner.is_test_runner:
        return explorer
    experiment = _Experiment(runner, explorer, progress, limits)
    experiment.run(good)
    return experiment.explorer


class _Experiment:
    def __init__(self, runner: Runner, explorer: Explorer, progress: Progress, limits: Limits):
        self._runner, self._progress, self._limits = runner, progress, limits
        self.explorer = explorer
        self._root = checkout_around(runner.folder.resolve())
        self._failing = next(iter(explorer.loaded_evidence.failing), None)
        test = self._failing.failed_test if self._failing else None
        # unittest makes up a test for a module that it cannot import.
        self._test = test if test and "._FailedTest." not in test.id else None
        self._noun = "test" if runner.is_test_runner else "command"
        self._known = ConcludeExperiment("", None, "", (), 0)  # so far
        self._checkout: Checkout
        self._trials: Trials

    def run(self, good: str | None) -> None:
        head = tracking_commit(self._root, "HEAD") if (self._root / ".git").exists() else None
        if head is None:
            if good:
                self._apply(SetGoodVersion(good))
                remark = "An experiment needs a git checkout, and this folder is not in one."
                self._apply(replace(self._known, good=good, remark=remark))
            return
        commit = good and resolve_version(self._root, good)
        if good:
            self._set_good_version(good)
        home = self.explorer.workspace.home.resolve()
        with closing(Checkout(self._root, head, _stays_as_today, home)) as self._checkout:
            self._checkout.keep(self._named_files())
            candidates = {commit: good} if commit and good else self._likely_good()
            if candidates:
                self._known = replace(self._known, good=next(iter(candidates.values())))
                self._conclude(candidates, is_given=good is not None)

    def _conclude(self, candidates: dict[str, str], *, is_given: bool) -> None:
        with copy_of(self._checkout) as copy:
            self._trials = Trials(
                self._runner,
                self._checkout,
                copy,
                self._test.id if self._test else None,
                self._limits,
                self._apply,
                self._progress,
            )
            try:
                self._search(self._find_good(candidates, is_given=is_given))
            except NoResultError as error:
                self._end_early(str(error))
            except MissingFileError:
                self._end_early("This partial clone lacks files of the earlier version.")
            except (GitError, OSError) as error:
                self._end_early(f"The experiment could not go on: {error}.")
            except KeyboardInterrupt:
                self._end_early(STOPPED)
                raise
            finally:
                if self._known.vertices or self._known.remark:
                    self._apply(replace(self._known, runs=len(self._trials.done)))

    def _end_early(self, why: str) -> None:
        self._known = replace(self._known, remark=f"{self._known.remark} {why}".strip())

    def _apply(self, command: AddTrial | ConcludeExperiment | SetGoodVersion) -> None:
        self.explorer = self.explorer.apply_to_newest(command)

    def _set_good_version(self, rev: str) -> None:
        with suppress(UserError):  # no indexed code has changed, but a data file may have
            self._apply(SetGoodVersion(rev))

    def _named_files(self) -> Iterable[str]:
        """The script or the test's file, and any input of theirs that was never committed."""
        for word in self._runner.command:
            file = Path(os.path.realpath(self._runner.folder / word.partition("::")[0]))
            if file.is_relative_to(self._root) and os.path.isfile(file):
                path = file.relative_to(self._root).as_posix()
                if path.endswith((".py", ".sh")) or not self._checkout.is_tracked(path):
                    yield path

    def _likely_good(self) -> dict[str, str]:
        """HEAD and the merge base with their names, each if it differs from what follows it."""
        checkout, found = self._checkout, {}
        later = checkout.today
        for commit in filter(None, [checkout.head, checkout.merge_base()]):
            if (version := checkout.at(commit)) != later:
                found[commit], later = "HEAD" if commit == checkout.head else commit[:7], version
        return found

    def _find_good(self, candidates: dict[str, str], *, is_given: bool) -> str:
        """The first of those commits at which the command passes."""
        trials, checkout = self._trials, self._checkout
        if checkout.at(first := next(iter(candidates))) == checkout.today:
            raise NoResultError(f"Only tests have changed since {candidates[first]}, if anything.")
        try:
            today = self._reproduce()
        except NoResultError:
            if not is_given and not self._runner.stop.is_set():
                self._set_good_version(first[:_SHORT])
            raise
        tried = {}
        for commit, name in candidates.items():
            version = checkout.at(commit)
            trial = tried[commit] = trials.run(version, self._at(commit))
            if trial.outcome is Outcome.PASSES:
                # Then something matters that no recording shows, so every version must be run.
                trials.may_infer = not trials.holds_for(today, version)
                self._known = replace(self._known, good=name)
                if not is_given:
                    self._set_good_version(commit[:_SHORT])
                return commit
        untested = [it for it in tried if tried[it].outcome is not Outcome.FAILS]
        if untested and not is_given:
            self._set_good_version(untested[0][:_SHORT])
        raise NoResultError(" ".join(self._why_not(candidates[it], tried[it]) for it in tried))

    def _reproduce(self) -> Trial:
        if self._failing and self._failing.exit_status == 0 and not self._test:
            raise NoResultError(
                "The command ends with status 0, so no run can tell right from wrong. "
                "Make it fail, as with an `assert`."
            )
        today = self._trials.run(self._checkout.today, self._at(_UNCOMMITTED))
        if today.outcome is Outcome.TIMED_OUT:
            raise NoResultError(f"The {self._noun} takes too long to be repeated.")
        if today.failure is None:
            raise NoResultError(
                f"The {self._noun} passes on a copy of today's code. It is flaky, or depends on "
                "its folder or on other tests."
            )
        calls = self._failing.calls if self._failing else []
        roots = [calls[at] for at in self._test.roots] if self._test else calls
        raised = {exception_name(it.raised) for it in roots if it.raised and it.parent is None}
        has_not_run = self._test is not None and today.failure.status is not None
        if has_not_run or (raised and today.failure.exception not in raised):
            how = f" ({today.failure.exception})" if today.failure.exception else ""
            raise NoResultError(
                f"On a copy of today's code, the {self._noun} fails in another way{how}. It may "
                "need git's history or files beside the checkout, or be flaky."
            )
        if not today.ran:
            raise NoResultError("No code of the copy was seen to run, so no run can be trusted.")
        return today

    def _why_not(self, name: str, trial: Trial) -> str:
        the = f"The {self._noun}"
        if trial.outcome is Outcome.TIMED_OUT:
            return f"{the} times out at {name}."
        if trial.outcome is Outcome.FAILS_OTHERWISE:
            how = "cannot be imported" if trial.cannot_import else "fails in another way"
            return f"{the} {how} at {name}."
        if not any(map(self._checkout.can_vary, trial.ran)):
            return (
                f"{the} fails at {name} too, but it ran none of the copy's code other than itself. "
                "If the project is installed, install it as editable."
            )
        return f"{the} fails at {name} too, with today's dependencies and built files."

    def _search(self, good: str) -> None:
        commit, before, suspects = self._bisect(good)
        old, new = self._version(before), self._version(commit)
        when = "the uncommitted edits" if commit == _UNCOMMITTED else commit[:7]
        if len(suspects) == 1 and commit:
            self._blame(commit)
        elif len(suspects) > 1:
            remark = (
                f"The {self._noun} passes at {before[:7]} and fails with {when}. The "
                f"{counted(len(suspects) - 1, 'commit')} between could not be tested."
            )
            self._known = replace(self._known, remark=remark)
        else:
            self._known = replace(self._known, remark="An uncommitted edit broke it.")
        changes = _Changes(self._checkout, old, new)
        weights = self._weigh_parts(changes, self._trials.trial_of(new, self._at(commit)))
        breaking, is_minimal = self._minimize_breaking(changes, weights, before)
        self._trials.is_limited = False
        failing, undone, is_whole = self._find_undoing(changes, weights, breaking, commit)
        vertices = self._vertices(failing, undone)
        remarks, blamed = [], commit
        if len(suspects) > 1:
            authors = [it for it in suspects if self._has_changed(it, undone)] or suspects
            blamed = authors[-1]
            others = (
                listed([it[:7] for it in authors[-1 - _MOST_NAMED : -1]]) if authors[1:] else ""
            )
            remarks.append(self._known.remark)
            remarks.append(
                f"It may also have broken in another, such as {others}."
                if others
                else "No other among them changed that code."
            )
        if failing.new != self._checkout.today:
            remarks.append(f"That holds for the code of {when}. It could not be shown in today's.")
        self._blame(blamed)
        self._known = replace(
            self._known,
            vertices=vertices,
            is_minimal=is_minimal and is_whole,
            remark=" ".join(remarks),
        )
        self._confirm(failing, undone, commit)

    def _has_changed(self, commit: str, parts: Collection[Part]) -> bool:
        checkout, paths = self._checkout, {it.path for it in parts}
        parent = commit_of(self._root, f"{commit}^") if commit else checkout.head
        old, new = (
            {path: it for path, it in version.items() if path in paths}
            for version in (checkout.at(parent) if parent else {}, self._version(commit))
        )
        changed = _Changes(checkout, old, new).difference.parts
        # A whole file, such as one that cannot be parsed, may hold any of them.
        whole = {it.path for it in (*parts, *changed) if not it.key}
        return any(it in parts or it.path in whole for it in changed)

    def _blame(self, commit: str) -> None:
        if commit:
            subject = self._checkout.subject_of(commit)
            self._known = replace(self._known, commit=commit, commit_subject=subject)

    def _bisect(self, good: str) -> tuple[str, str, list[str]]:
        """The first commit that fails, one before it that passes, and all that may be to blame."""
        checkout = self._checkout
        parents = checkout.commits_since(good)
        is_later = not parents and good != checkout.head
        if is_later and self._test_commit(checkout.head) is not Outcome.PASSES:
            raise NoResultError(f"{self._known.good} is later than HEAD. Give an earlier one.")
        parents[_UNCOMMITTED] = [checkout.head]
        if checkout.at(checkout.head) == checkout.today and len(parents) > 1:
            del parents[_UNCOMMITTED]
        bisection = Bisection(parents, self._weigh_commits(good, parents))
        try:
            bisection.run(self._test_commit)
        except NoResultError as error:
            left = counted(len(bisection.suspects), "commit")
            last = bisection.first_failing[:7] or "the uncommitted edits"
            raise NoResultError(f"{error} It broke in one of {left}, up to {last}.") from error
        commit, suspects = bisection.first_failing, bisection.suspects
        for before in bisection.before[:2]:
            outcome = self._test_commit(before)
            if outcome is Outcome.PASSES:
                return commit, before, suspects
            if outcome is Outcome.FAILS:
                raise NoResultError(
                    f"The {self._noun} passes at {self._known.good}, but already fails at "
                    f"{before[:7]}, where this history parts from that one. Give an earlier one."
                )
        if not bisection.before:
            raise NoResultError(
                f"The {self._noun} already fails at {commit[:7]}, where this clone's history "
                "begins. If it is shallow, run `git fetch --unshallow`."
            )
        return commit, good, [*bisection.before, *suspects]

    def _weigh_commits(self, good: str, commits: Collection[str]) -> dict[str, int]:
        """Those that touched a file that ran weigh more, and most if they wrote what ran."""
        checkout, today = self._checkout, self._trials.done[0]
        paths = [it for it in today.lines if it in checkout.today and checkout.can_vary(it)]
        ran = set()
        for path in paths:
            lines = checkout.read(checkout.today[path]).splitlines()
            ran |= {lines[at - 1].strip() for at in today.lines[path] if 0 < at <= len(lines)}
        ran = {it for it in ran if len(it) > 12}  # a short line, such as `else:`, is everywhere
        weights = dict.fromkeys(commits, 1)
        for commit, added in checkout.lines_added(good, paths).items() if paths else ():
            weights[commit] = 8 + 24 * len(added.keys() & ran).bit_length()
        # An edit that was not yet committed has seen the fewest tests.
        weights[_UNCOMMITTED] = sum(weights.values())
        return weights

    def _version(self, commit: str) -> Version:
        return self._checkout.at(commit) if commit else self._checkout.today

    def _test_commit(self, commit: str) -> Outcome:
        return self._trials.outcome_of(self._version(commit), self._at(commit))

    def _at(self, commit: str) -> str:
        if commit == _UNCOMMITTED:
            return "On a copy of today's code"
        return f"At {commit[:7]} (“{clipped(self._checkout.subject_of(commit), 60)}”)"

    def _weigh_parts(self, changes: "_Changes", failing: Trial) -> dict[Part, float]:
        step = self.explorer.step
        ranks = {it.id: at for at, it in enumerate(step.ranking.functions)} if step else {}
        in_test = self._failing.ran if self._failing else frozenset()

        def weight(part: Part) -> float:
            if part.path not in failing.ran:
                return 0.02 if part.path.endswith(".py") else 0.1
            ids = self._vertices(changes, [part])
            if changes.has_run(part, failing):
                rank = min(ranks.get(it, 100) for it in ids)
                own = (2.0 if in_test.isdisjoint(ids) else 8.0) + 32 / (1 + rank)
            else:
                own = 0.1 if changes.difference.is_function(part) else 1.0
            # What is new mostly acts through the code that uses it, and is tried along with that.
            return own / 10 if changes.difference.is_added(part) else own

        return {part: weight(part) for part in changes.difference.parts}

    def _minimize_breaking(
        self, changes: "_Changes", weights: dict[Part, float], before: str
    ) -> tuple[list[Part], bool]:
        """The fewest parts that make the passing version fail, and whether the search ended."""

        def breaks(parts: list[Part]) -> bool:
            subject = f"At {before[:7]} with only {self._names(changes, parts)} changed"
            return self._trials.outcome_of(changes.applied(parts), subject) is Outcome.FAILS

        found = list(weights)
        try:
            for smaller in smaller_sets(weights, breaks):
                found = smaller
        except LimitError:
            return found, False
        except NoResultError as error:
            raise NoResultError(
                f"{error} The changes to {self._names(changes, found)} are enough to break it."
            ) from error
        return found, True

    def _find_undoing(
        self, changes: "_Changes", weights: dict[Part, float], breaking: list[Part], commit: str
    ) -> tuple["_Changes", set[Part], bool]:
        """Where undoing makes it pass, what is undone there, and whether that is the least."""
        checkout, trials = self._checkout, self._trials
        failing = trials.trial_of(changes.new, self._at(commit))
        # A new function that the breaking code calls may well hold the fault.
        helpers = {
            it for it in changes.difference.applying(breaking) if changes.has_run(it, failing)
        }
        places = [changes]
        if changes.new != checkout.today:
            places.insert(0, _Changes(checkout, changes.old, checkout.today))

        def passes(place: _Changes, parts: Iterable[Part]) -> bool:
            undone = place.among(parts)
            subject = self._undone_subject(place, undone, commit)
            return (
                bool(undone) and trials.outcome_of(place.undone(undone), subject) is Outcome.PASSES
            )

        for place in places:
            for parts in ({*breaking, *helpers}, breaking):
                if passes(place, parts):
                    return place, place.among(parts), True
        # Other changes break it too, or cannot do without these.
        rest = {part: it for part, it in weights.items() if part not in breaking}
        more, is_minimal, trials.is_limited = list(rest), True, True
        try:
            for smaller in smaller_sets(rest, lambda it: passes(changes, [*breaking, *it])):
                more = smaller
        except LimitError:
            is_minimal = False
        trials.is_limited = False
        for place in places:
            if passes(place, [*breaking, *more]):
                return place, place.among([*breaking, *more]), is_minimal
        raise NoResultError(f"Undoing the changes did not make the {self._noun} pass. Is it flaky?")

    def _confirm(self, changes: "_Changes", undone: set[Part], commit: str) -> None:
        """Repeats both runs, and records their values for the chain."""
        trials, is_today = self._trials, changes.new == self._checkout.today
        passing = changes.undone(undone), self._undone_subject(changes, undone, commit)
        failing = changes.new, self._at(_UNCOMMITTED if is_today else commit)
        recordings: dict[Outcome, bytes] = {}
        # Not in turn, which a test that fails every other time would fit.
        order = [Outcome.FAILS, Outcome.PASSES, Outcome.PASSES, Outcome.FAILS, Outcome.FAILS]
        for expected in order[: max(2, _LEAST_RUNS - len(trials.done))]:
            version, subject = passing if expected is Outcome.PASSES else failing
            has_run = any(it.version == version for it in trials.done)
            trial = trials.run(version, subject, with_values=expected not in recordings)
            recordings.setdefault(expected, trial.recording)
            if trial.outcome is Outcome.TIMED_OUT and has_run:
                raise NoResultError("A run that was to check this timed out.")
            if trial.outcome is not expected:
                self._known = ConcludeExperiment(self._known.good, None, "", (), 0)
                raise NoResultError(
                    f"The {self._noun} is flaky: runs of the same code ended differently."
                    if has_run
                    else f"The {self._noun} is flaky, or depends on code that it does not run."
                )
        self._known = replace(
            self._known, failing=recordings[Outcome.FAILS], passing=recordings[Outcome.PASSES]
        )

    def _undone_subject(self, changes: "_Changes", undone: Collection[Part], commit: str) -> str:
        were = "it was" if len(self._vertices(changes, undone)) == 1 else "they were"
        start = "With" if changes.new == self._checkout.today else f"At {commit[:7]} with"
        return f"{start} {self._names(changes, undone)} as {were}"

    def _vertices(self, changes: "_Changes", parts: Collection[Part]) -> tuple[str, ...]:
        """Their ids in the exploration, whose source may be a folder of the checkout."""
        source = Path(self.explorer.snapshot.source).resolve()
        chosen = set(parts)
        ordered = (it for it in changes.difference.parts if it in chosen)
        ids = (id_.partition("::") for it in ordered for id_ in changes.difference.vertices_of(it))
        moved = (
            Path(os.path.relpath(self._root / path, source)).as_posix() + colons + name
            for path, colons, name in ids
        )
        return tuple(dict.fromkeys(moved))

    def _names(self, changes: "_Changes", parts: Collection[Part]) -> str:
        names = [f"`{it.rpartition('::')[2]}`" for it in self._vertices(changes, parts)]
        if len(names) > _MOST_NAMED + 1:
            names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED:,} more"]
        return listed(names) if names else "nothing"


class _Changes:
    """The versions that lie between a passing one and a failing one."""

    def __init__(self, checkout: Checkout, old: Version, new: Version) -> None:
        self._checkout, self.old, self.new = checkout, old, new
        paths = differing_paths(old, new)
        self.difference = Difference(*(self._modules(it, paths) for it in (old, new)))

    def _modules(self, version: Version, paths: list[str]) -> dict[str, bytes | None]:
        return {
            path: self._checkout.read(it) if path.endswith(".py") and it.mode != LINK else None
            for path in paths
            if (it := version.get(path))
        }

    def has_run(self, part: Part, trial: Trial) -> bool:
        if not part.key:
            return part.path in trial.ran
        names = (it.rpartition("::")[2] for it in self.difference.vertices_of(part))
        ran = trial.ran.get(part.path, set())
        return any(it.rpartition(".")[2] in ran for it in names if part.name != part.container)

    def among(self, parts: Iterable[Part]) -> set[Part]:
        """Those of the parts that differ here."""
        return set(parts).intersection(self.difference.parts)

    def applied(self, parts: Iterable[Part]) -> Version:
        return self._mix({*self.difference.parts} - self.difference.applying(parts), self.old)

    def undone(self, parts: Iterable[Part]) -> Version:
        return self._mix(self.difference.undoing(parts), self.new)

    def _mix(self, parts: set[Part], others: Version) -> Version:
        """With those parts undone. `others` gives the files that differ in their format alone."""
        files = {}
        mixed = {it.path for it in parts} & {it.path for it in {*self.difference.parts} - parts}
        for part in self.difference.parts:
            if part.path not in mixed:
                files[part.path] = (self.old if part in parts else self.new).get(part.path)
        for path in mixed:
            files[path] = self._checkout.add(self.difference.mix(path, parts), self.new[path].mode)
        return with_files(others, files)


def _stays_as_today(path: str) -> bool:
    return is_test_path(path) or path.rpartition("/")[2] in _TEST_SETTINGS
