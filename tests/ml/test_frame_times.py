import numpy as np
import pytest

from ml.video.frame_times import end_of, frame_lengths


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], [0.04]),
        ([0.1] * 3, [0.1] * 4),
        ([2.0] * 3, [2.0] * 4),
        ([0.1, 0.1, 0.4, 0.1, 0.1], [0.1, 0.1, 0.4, 0.1, 0.1, 0.1]),
        ([0.1] * 6 + [3600] + [0.1] * 6, [0.1] * 14),
        ([0.1] * 6 + [3600], [0.1] * 8),
        ([3600] + [0.1] * 6, [0.1] * 8),
        ([0.1] * 6 + [1.0] * 6, [0.1] * 6 + [1.0] * 7),
    ],
    ids=["lone", "steady", "slow", "hiccup", "gap", "gap at the end", "gap at the start", "slows down"],
)
def test_a_gap_is_no_footage(steps, expected):
    times = np.cumsum([0.0, *steps])
    assert frame_lengths(times) == pytest.approx(expected)
    assert [end_of(times, frame) for frame in range(len(times))] == pytest.approx(times + expected)
