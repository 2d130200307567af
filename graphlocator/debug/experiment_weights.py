"""How likely each commit and each change is to have broken the command.

The search tries the likeliest first, so a poor weight costs runs and blames nothing by itself.
"""

from collections.abc import Collection

from core.debugging.bisection import Commit
from core.diff.undo import Part
from graphlocator.debug.changes import Changes
from graphlocator.debug.trials import Trial
from graphlocator.debug.versions import Checkout
from service.exploring.explorer import Explorer

# Of a commit.
_TOUCHED_NOTHING_THAT_RAN = 1
_TOUCHED_FILE_THAT_RAN = 8
_PER_DOUBLING_OF_LINES = 24  # that it wrote and that ran
_LONGEST_COMMON_LINE = 12  # characters: a short line, such as `else:`, is everywhere

# Of a change.
_IN_MODULE_NOT_IMPORTED = 0.02
_IN_DATA_FILE = 0.1  # no recording shows whether it was read
_FUNCTION_NOT_CALLED = 0.1
_STATEMENT_OF_IMPORTED_MODULE = 1.0
_RAN_OUTSIDE_TEST = 2.0
_RAN_IN_TEST = 8.0
_FIRST_IN_RANKING = 32  # on top of that. The second gets a half of it, the third a third.
_RANK_IF_UNRANKED = 100
_NEW_CODE_DIVISOR = 10  # it mostly acts through the code that uses it, and is tried with that


def weigh_commits(
    checkout: Checkout, today: Trial, good: str, commits: Collection[Commit]
) -> dict[Commit, int]:
    paths = [it for it in today.lines if it in checkout.today and checkout.can_vary(it)]
    ran = set()
    for path in paths:
        lines = checkout.read(checkout.today[path]).splitlines()
        ran |= {lines[at - 1].strip() for at in today.lines[path] if 0 < at <= len(lines)}
    ran = {it for it in ran if len(it) > _LONGEST_COMMON_LINE}
    weights = dict.fromkeys(commits, _TOUCHED_NOTHING_THAT_RAN)
    for commit, added in checkout.lines_added(good, paths).items() if paths else ():
        doublings = len(added.keys() & ran).bit_length()
        weights[commit] = _TOUCHED_FILE_THAT_RAN + _PER_DOUBLING_OF_LINES * doublings
    # An edit that was not yet committed has seen the fewest tests.
    weights[None] = sum(weights.values())
    return weights


def weigh_parts(changes: Changes, failing: Trial, here: Explorer) -> dict[Part, float]:
    ranks = {it.id: at for at, it in enumerate(here.step.ranking.functions)} if here.step else {}
    in_test = next((it.ran for it in here.loaded_evidence.failing), frozenset[str]())

    def weight(part: Part) -> float:
        if part.path not in failing.ran:
            return _IN_MODULE_NOT_IMPORTED if part.path.endswith(".py") else _IN_DATA_FILE
        if changes.has_run(part, failing):
            ids = changes.vertices([part])
            rank = min(ranks.get(it, _RANK_IF_UNRANKED) for it in ids)
            own = _RAN_OUTSIDE_TEST if in_test.isdisjoint(ids) else _RAN_IN_TEST
            own += _FIRST_IN_RANKING / (1 + rank)
        elif changes.difference.is_function(part):
            own = _FUNCTION_NOT_CALLED
        else:
            own = _STATEMENT_OF_IMPORTED_MODULE
        return own / _NEW_CODE_DIVISOR if changes.difference.is_added(part) else own

    return {part: weight(part) for part in changes.difference.parts}
