import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.video.timestamps import LONGEST_GAP, Clock, Stamped

SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def times_of(stamps, step=0.04):
    timed = list(Clock((Stamped(place, stamp) for place, stamp in enumerate(stamps)), step))
    assert [place for place, _, _ in timed] == list(range(len(stamps)))
    return np.array([time for _, time, _ in timed])


@SEEDED
@given(st.lists(st.none() | st.floats(-1e9, 1e9) | st.integers(0, 50).map(lambda n: n / 25), min_size=1, max_size=80))
def test_any_stamps_give_times_that_start_at_zero_and_rise(stamps):
    times = times_of(stamps)
    assert times[0] == 0
    assert np.all((np.diff(times) > 0.0009) & (np.diff(times) <= LONGEST_GAP + 1))


@SEEDED
@given(st.floats(-1e6, 1e6), st.lists(st.floats(0.002, 3000), max_size=60))
def test_rising_stamps_are_only_shifted(start, steps):
    times = np.cumsum([0, *steps])
    assert times_of(list(start + times)) == pytest.approx(times, abs=1e-5)


@SEEDED
@given(st.sets(st.integers(1, 58), max_size=30), st.sampled_from([0.04, 0.1, 1 / 30]))
def test_missing_stamps_are_filled_in_evenly(missing, step):
    stamps = [None if place in missing else 5 + place * step for place in range(60)]
    assert times_of(stamps) == pytest.approx(np.arange(60) * step, abs=1e-5)


def test_stamps_in_stored_order_are_sorted():
    assert times_of([place * 0.04 for place in (0, 2, 3, 4, 1, 6, 7, 8, 5)]) == pytest.approx(np.arange(9) * 0.04)


def test_a_wrong_first_stamp_opens_no_gap():
    assert times_of([900, *(500 + np.arange(20) * 0.04)]) == pytest.approx(np.arange(21) * 0.04)


def test_regular_stamps_hold_no_frame_back():
    given = []
    for place, _, _ in Clock((given.append(place) or Stamped(place, place / 25) for place in range(50)), 0.04):
        assert given[-1] == place
