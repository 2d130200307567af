from collections import Counter

import pytest

from benchmarks.fuzzing import SAMPLES, fuzz


@pytest.mark.parametrize("project", SAMPLES)
def test_a_spoilt_run_is_refused_in_a_sentence_or_can_be_used(project, workspace):
    outcomes = Counter(it for _, it in fuzz(workspace, project, rounds=25, seed=0))
    assert outcomes.keys() == {"read", "refused"}
