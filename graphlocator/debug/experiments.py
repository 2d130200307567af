"""Sets up an experiment: a copy that fails as the recording did, and a version that passes.

`experiment_search` goes on from there. Each run and the conclusion become steps.
"""

import os
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from core.errors import UserError
from core.evidence.experiments import Outcome
from core.exploration.commands import AddTrial, ConcludeExperiment, SetGoodVersion
from core.progress import Progress
from core.rdfs.indexing import indexed_digest
from core.rdfs.languages import is_test_path
from core.sources.git import GitError
from core.sources.revisions import parse_revision, tracking_commit
from graphlocator.debug.copies import copy_of, remove_abandoned_copies
from graphlocator.debug.experiment_search import Search
from graphlocator.debug.experiment_wording import Wording, edited_since_recording, short
from graphlocator.debug.runner import Runner
from graphlocator.debug.trials import (
    STOPPED,
    FlakyError,
    NoResultError,
    SearchLimits,
    Trials,
    exception_name,
)
from graphlocator.debug.versions import LINK, Checkout, MissingFileError
from graphlocator.trace.launch import checkout_around
from service.exploring.explorer import Explorer
from service.repositories.git_history import resolve_version

LIMITS = SearchLimits()
_TEST_SETTINGS = ("pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml", "uv.lock", "poetry.lock")
_SHORT = 12  # digits of a commit's id, which are unique even in a large repository


def run_experiments(
    runner: Runner,
    explorer: Explorer,
    good: str | None,
    progress: Progress,
    limits: SearchLimits = LIMITS,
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
    def __init__(
        self, runner: Runner, explorer: Explorer, progress: Progress, limits: SearchLimits
    ):
        self._runner, self._progress, self._limits = runner, progress, limits
        self.explorer = explorer
        self._root = checkout_around(runner.folder.resolve())
        self._source = Path(explorer.snapshot.source).resolve()
        self._failing = next(iter(explorer.loaded_evidence.failing), None)
        test = self._failing.failed_test if self._failing else None
        # unittest makes up a test for a module that it cannot import.
        self._test = test if test and "._FailedTest." not in test.id else None
        self._noun = "test" if runner.is_test_runner else "command"
        self._checkout: Checkout
        self._trials: Trials
        self._wording: Wording

    def run(self, good: str | None) -> None:
        head = tracking_commit(self._root, "HEAD") if (self._root / ".git").exists() else None
        if head is None:
            if good:
                self._apply(SetGoodVersion(good))
                remark = "An experiment needs a git checkout, and this folder is not in one."
                self._apply(ConcludeExperiment(good, None, "", (), 0, remark=remark))
            return
        commit = good and resolve_version(self._root, good)
        if good:
            self._set_good_version(good)
        home = self.explorer.workspace.home.resolve()
        with closing(Checkout(self._root, head, _stays_as_today, home)) as self._checkout:
            self._checkout.keep(self._named_files())
            candidates = {commit: good} if commit and good else self._likely_good()
            if candidates:
                self._conclude(candidates, is_given=good is not None)

    def _conclude(self, candidates: dict[str, str], *, is_given: bool) -> None:
        self._wording = Wording(self._checkout, self._noun)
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
            search = Search(self._checkout, self._trials, self._wording, self._source)
            name = next(iter(candidates.values()))
            try:
                good = self._find_good(candidates)
                if not is_given:  # a guess becomes evidence only now that a run has passed there
                    self._set_good_version(good[:_SHORT])
                name = candidates[good]
                found = search.run(good, name, self.explorer)
            except FlakyError as error:
                runs = len(self._trials.done)
                found = ConcludeExperiment(name, None, "", (), runs, remark=str(error))
            except NoResultError as error:
                found = search.so_far(name, str(error))
            except MissingFileError:
                found = search.so_far(
                    name, "This partial clone lacks files of the earlier version."
                )
            except (GitError, OSError) as error:
                found = search.so_far(name, f"The experiment could not go on: {error}.")
            except KeyboardInterrupt:
                self._apply(search.so_far(name, STOPPED))
                raise
            self._apply(found)

    def _apply(self, command: AddTrial | ConcludeExperiment | SetGoodVersion) -> None:
        self.explorer = self.explorer.apply_to_newest(command)

    def _set_good_version(self, rev: str) -> None:
        with suppress(UserError):  # no indexed code has changed, but a data file may have
            self._apply(SetGoodVersion(rev))

    def _named_files(self) -> Iterable[str]:
        """The script or the test's file, and any input of theirs that was never committed."""
        for root in self._test.roots if self._test else ():
            vertex = self._failing.vertex_of(root) if self._failing else None
            if vertex and vertex.name.startswith("test"):  # and so is not a fixture
                yield self._in_checkout(vertex.path)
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
                found[commit], later = "HEAD" if commit == checkout.head else short(commit), version
        return found

    def _find_good(self, candidates: dict[str, str]) -> str:
        """The first of those commits at which the command passes."""
        trials, checkout = self._trials, self._checkout
        first = next(iter(candidates))
        if edited := self._edited_files():
            raise NoResultError(edited_since_recording(edited))
        if checkout.at(first) == checkout.today:
            raise NoResultError(self._wording.nothing_to_vary(first, candidates[first]))
        self._reproduce()
        tried = {}
        for commit in candidates:
            version = checkout.at(commit)
            trial = tried[commit] = trials.run(version, self._wording.at(commit))
            if trial.outcome is Outcome.PASSES:
                trials.check_inference(version)
                return commit
        reasons = (self._wording.does_not_pass(it, candidates[it], tried[it]) for it in tried)
        raise NoResultError(" ".join(reasons))

    def _edited_files(self) -> list[str]:
        """Those that the recorded run loaded, and that have changed since they were indexed."""
        digests = self._failing.digests if self._failing else {}
        return [path for path, it in digests.items() if self._differs(self._in_checkout(path), it)]

    def _differs(self, path: str, digest: str) -> bool:
        entry = self._checkout.today.get(path)
        if entry is None or entry.mode == LINK:  # its content was not read
            return not (self._root / path).exists()
        return indexed_digest(path, self._checkout.read(entry)) != digest

    def _in_checkout(self, path: str) -> str:
        """The exploration's source may be a folder of the checkout."""
        return Path(os.path.relpath(self._source / path, self._root)).as_posix()

    def _reproduce(self) -> None:
        if self._failing and self._failing.exit_status == 0 and not self._test:
            raise NoResultError(
                "The command ends with status 0, so no run can tell right from wrong. "
                "Make it fail, as with an `assert`."
            )
        today = self._trials.run(self._checkout.today, self._wording.at(None))
        # These were edited before they were indexed, unless what ran is an installed copy of them.
        differing = self._failing.executed.differing if self._failing else []
        if edited := [it for it in differing if self._in_checkout(it) in today.ran]:
            raise NoResultError(edited_since_recording(edited))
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


def _stays_as_today(path: str) -> bool:
    return is_test_path(path) or path.rpartition("/")[2] in _TEST_SETTINGS
