"""Bisection and delta debugging, apart from any repository."""

from hypothesis import given
from hypothesis import strategies as st

from core.debugging.bisection import Bisection
from core.debugging.delta_debugging import smaller_sets
from core.evidence.experiments import Outcome


@given(st.data(), st.integers(1, 25))
def test_bisection_finds_the_commit_in_any_history(data, size):
    parents, ancestors = {}, {"good": set()}
    for commit in map(str, range(size)):
        some = st.lists(st.sampled_from([*ancestors]), min_size=1, max_size=2, unique=True)
        parents[commit] = data.draw(some)
        ancestors[commit] = {commit}.union(*(ancestors[it] for it in parents[commit]))
    broke = data.draw(st.sampled_from(sorted(ancestors[commit])))
    untestable = data.draw(st.sets(st.sampled_from([*parents]), max_size=3))

    def test(commit):
        if commit in untestable:
            return Outcome.FAILS_OTHERWISE
        return Outcome.FAILS if broke in ancestors[commit] else Outcome.PASSES

    bisection = Bisection(parents, {it: data.draw(st.integers(1, 50)) for it in parents})
    bisection.run(test)
    assert broke in bisection.suspects
    assert set(bisection.suspects) <= {bisection.first_failing, *untestable}


@given(st.lists(st.floats(0.01, 50), min_size=1, max_size=30), st.data())
def test_delta_debugging_ends_with_just_the_needed_changes(weights, data):
    needed = data.draw(st.sets(st.integers(0, len(weights) - 1), min_size=1, max_size=4))
    found = list(smaller_sets(dict(enumerate(weights)), needed.issubset))
    assert all(map(needed.issubset, found))
    assert set(found[-1]) == needed


def test_a_likely_change_takes_one_run():
    tried = set()

    def breaks(changes):
        tried.add(frozenset(changes))
        return 7 in changes

    assert list(smaller_sets(dict.fromkeys(range(100), 0.1) | {7: 20}, breaks))[-1] == [7]
    assert len(tried) == 1


def test_a_pair_that_only_works_whole_is_left_out():
    def breaks(changes):
        return "fault" in changes and ("call" in changes) == ("callee" in changes)

    assert list(smaller_sets({"call": 3, "fault": 2, "callee": 1}, breaks))[-1] == ["fault"]
