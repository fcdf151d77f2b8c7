"""Thresholds and spans."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.events.incidents import find_incidents
from ml.runtime.errors import ModelError
from ml.scorers.calibration import DEFAULT_BUDGET, Calibration

quick = settings(max_examples=40, derandomize=True, deadline=None)


def normal_curve(seconds, seed):
    times = np.arange(seconds * 5) / 5
    return times, np.interp(times, np.arange(seconds), np.random.default_rng(seed).exponential(size=seconds))


@pytest.mark.parametrize("budget", [2, 10, 60])
def test_fresh_footage_raises_about_as_many_alarms_as_the_budget(budget):
    calibration = Calibration.fit([normal_curve(4 * 3600, 0)])
    times, raw = normal_curve(20 * 3600, 1)
    alarms = find_incidents(times, calibration.scale(raw), calibration.threshold_for(budget))
    assert len(alarms) / 20 == pytest.approx(budget, rel=0.5)


def test_a_few_incidents_in_the_normal_footage_barely_move_the_threshold():
    times, raw = normal_curve(600, 0)
    clean = Calibration.fit([(times, raw)])
    raw[np.isin(times // 3, [20, 100])] += 50
    assert Calibration.fit([(times, raw)]).level_for(10) < clean.level_for(10) + 2


@quick
@given(st.lists(st.floats(-50, 50), min_size=2, max_size=200))
def test_thresholds_fall_as_the_budget_rises_and_scores_keep_their_order(raw):
    calibration = Calibration.fit([(np.arange(len(raw)) / 2, np.array(raw))], least_spread=0.1)
    thresholds = [calibration.threshold_for(budget) for budget in np.geomspace(0.01, 1e5, 30)]
    assert 1 > thresholds[0] > thresholds[-1] > 0 and (np.diff(thresholds) <= 0).all()
    assert calibration.threshold_for(DEFAULT_BUDGET) == pytest.approx(0.5)
    assert (np.diff(calibration.scale(np.sort(raw))) >= 0).all()
    assert Calibration.from_json(calibration.to_json()) == calibration


def test_a_known_scale_leans_on_its_prior_only_while_footage_is_short():
    short, long = (Calibration.fit([normal_curve(seconds, 0)]) for seconds in (15, 4 * 3600))
    assert short.tempered(cautious=12, lowest=0).level_for(10) > 10.5
    assert long.tempered(cautious=12, lowest=0).level_for(10) == pytest.approx(long.level_for(10), abs=0.2)
    assert long.tempered(cautious=12, lowest=9).level_for(10) == pytest.approx(9)


def test_too_little_footage_for_the_budget_is_said():
    calibration = Calibration.fit([normal_curve(300, 0)])
    assert calibration.shortfall(60) is None
    assert "0.042 false alarms an hour takes about 72 h" in calibration.shortfall(1 / 24)
    with pytest.raises(ModelError):
        Calibration.fit([(np.zeros(1), np.zeros(1))])


def spans(marks, times=None):
    return find_incidents(
        np.arange(len(marks)) / 10 if times is None else times, np.array([m == "#" for m in marks]), 0.5
    )


def test_a_dip_is_bridged_and_a_flicker_dropped():
    assert spans("..###.....###" + "." * 15 + "#" + "." * 15 + "###") == [(2, 12), (44, 46)]
    assert spans("") == spans("....") == spans(".#..") == []
    assert spans("#...") == [(0, 0)]
    assert spans(".#.", np.arange(3.0)) == [(1, 1)]


def test_no_alarm_reaches_across_a_gap_or_lasts_through_it():
    times = np.arange(10) / 10 + 3600 * (np.arange(10) >= 5)
    assert spans("..######..", times) == [(2, 4), (5, 7)]
    assert spans("....#.....", times) == []


@quick
@given(st.text("#.", max_size=120))
def test_spans_are_ordered_and_begin_and_end_over_the_threshold(marks):
    ends = [frame for span in spans(marks) for frame in span]
    assert ends == sorted(ends) and all(marks[frame] == "#" for frame in ends)
    assert bool(ends) or "##" not in marks
