import pytest

from benchmarks.accuracy.calibration import calibration_error


def test_calibration_error_weighs_each_bin_by_its_size():
    outcomes = [(0.9, True), (0.9, False), *[(0.0, False)] * 6]
    assert calibration_error(outcomes) == pytest.approx(0.1)
