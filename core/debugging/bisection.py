"""Finds the commit that broke a command, in a history that may have merges."""

from collections.abc import Callable, Mapping, Sequence

from core.evidence.experiments import Outcome

Commit = str | None  # None stands for the uncommitted edits

_MAX_PASSED_OVER = 10


class Bisection:
    """Each run halves the suspects by weight, so a likely commit is found in fewer runs.

    `parents` lists parents before their children. Its last commit fails, and the commits that it
    lacks are taken to pass. Weights are 1 or more.
    """

    def __init__(
        self, parents: Mapping[Commit, Sequence[str]], weights: Mapping[Commit, int]
    ) -> None:
        self._parents = parents
        # A set of commits is a number, in which each has as many bits as its weight.
        self._own: dict[Commit, int] = {}
        self._ancestors: dict[Commit, int] = {}  # each commit is among its own
        used = 0
        for commit, above in parents.items():
            found = self._own[commit] = ((1 << weights[commit]) - 1) << used
            used += weights[commit]
            for parent in above:
                found |= self._ancestors.get(parent, 0)
            self._ancestors[commit] = found
        self.first_failing = list(parents)[-1]
        self._left = self._ancestors[self.first_failing]
        self._passed_over: list[Commit] = []

    @property
    def suspects(self) -> list[Commit]:
        """Oldest first. Several are left where some commits fail in another way."""
        return [commit for commit, own in self._own.items() if own & self._left]

    @property
    def before(self) -> list[str]:
        """The commits from which the suspects start, a first parent before a merged one."""
        suspects = dict.fromkeys(self.suspects)
        parents = (parent for it in suspects for parent in self._parents[it])
        return [it for it in dict.fromkeys(parents) if it not in suspects]

    def run(self, test: Callable[[Commit], Outcome]) -> None:
        while len(self._passed_over) < _MAX_PASSED_OVER and (untried := self._untried()):
            commit = self._most_telling(untried)
            outcome = test(commit)
            if outcome is Outcome.PASSES:
                self._left &= ~self._ancestors[commit]
            elif outcome is Outcome.FAILS:
                self._left &= self._ancestors[commit]
                self.first_failing = commit
            else:
                self._passed_over.append(commit)

    def _untried(self) -> list[Commit]:
        return [it for it in self.suspects if it not in (self.first_failing, *self._passed_over)]

    def _most_telling(self, untried: list[Commit]) -> Commit:
        places = {commit: at for at, commit in enumerate(self.suspects)}
        passed_over = [places[it] for it in self._passed_over if it in places]
        total = self._left.bit_count()

        def gain(commit: Commit) -> float:
            beneath = (self._ancestors[commit] & self._left).bit_count()
            # The neighbours of a commit that could not be tested mostly share its trouble.
            distance = min((abs(places[commit] - it) for it in passed_over), default=len(places))
            return min(beneath, total - beneath) * min(1, 4 * distance / len(places))

        return max(untried, key=gain)
