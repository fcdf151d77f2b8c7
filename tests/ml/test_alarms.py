"""Thresholds, spans and the likeness of segments."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.calibration import DEFAULT_BUDGET, Calibration
from ml.errors import InputError, ModelError
from ml.feedback import OddMover, group_alike, quieted_by, signature_of
from ml.segments import find_spans

quick = settings(max_examples=40, derandomize=True, deadline=None)

CYCLIST = OddMover("speed", 0.5, 0.6, 0.14, 0.16, speed=0.3, sway=0.12)
VAN = replace(CYCLIST, kind="size", width=0.33, height=0.23)
RUNNER = replace(CYCLIST, width=0.09, sway=0.5)
STRAY = OddMover("place", 0.2, 0.2, 0.06, 0.14, speed=0.12, sway=0.5)


def normal_curve(seconds, seed):
    times = np.arange(seconds * 5) / 5
    return times, np.interp(times, np.arange(seconds), np.random.default_rng(seed).exponential(size=seconds))


@pytest.mark.parametrize("budget", [2, 10, 60])
def test_fresh_footage_raises_about_as_many_alarms_as_the_budget(budget):
    calibration = Calibration.fit([normal_curve(4 * 3600, 0)])
    times, raw = normal_curve(20 * 3600, 1)
    alarms = find_spans(times, calibration.scale(raw), calibration.threshold_for(budget))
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
    return find_spans(np.arange(len(marks)) / 10 if times is None else times, np.array([m == "#" for m in marks]), 0.5)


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


def quiets(dismissed, movers, confirmed=()):
    return quieted_by([signature_of(movers)], [signature_of([dismissed])], [signature_of(confirmed)]) == [0]


def test_a_cyclist_excuses_cyclists_anywhere_and_nothing_else():
    assert quiets(CYCLIST, [replace(CYCLIST, kind="gait", x=1.3, heading=3, speed=0.18)])
    for other in (VAN, RUNNER, STRAY, replace(CYCLIST, speed=0.55)):
        assert not quiets(CYCLIST, [other])
    assert not quiets(CYCLIST, [CYCLIST, VAN])


def test_it_takes_several_false_alarms_to_excuse_what_is_only_roughly_alike():
    wider, cyclist = signature_of([replace(CYCLIST, width=CYCLIST.width * 1.55)]), signature_of([CYCLIST])
    assert quieted_by([wider], [signature_of([CYCLIST] * 3)], []) == [None]
    assert quieted_by([wider], [cyclist] * 3, []) == [0]


def test_a_glimpsed_mover_is_excused_sooner_unless_it_is_quite_another_thing():
    half_hidden = replace(CYCLIST, width=0.085)
    assert not quiets(CYCLIST, [CYCLIST, half_hidden])
    assert quiets(CYCLIST, [CYCLIST, replace(half_hidden, faint=True)])
    assert not quiets(CYCLIST, [CYCLIST, replace(VAN, faint=True)])


def test_a_short_cut_is_excused_only_where_it_was_seen():
    assert quiets(STRAY, [replace(STRAY, x=0.3)]) and not quiets(STRAY, [replace(STRAY, x=0.8)])


def test_what_is_as_like_a_confirmed_incident_is_never_quieted():
    faster = replace(CYCLIST, speed=0.36)
    assert not quiets(CYCLIST, [CYCLIST], [CYCLIST]) and not quiets(CYCLIST, [faster], [faster])
    assert quiets(CYCLIST, [CYCLIST], [faster])


def test_segments_without_movers_are_never_quieted_or_grouped():
    bare = [None, signature_of([])]
    assert quieted_by(bare, bare, []) == [None, None] and group_alike(bare) == [0, 1]


def test_a_van_is_not_grouped_with_the_cyclist_beside_it():
    assert group_alike([signature_of(movers) for movers in ([VAN, CYCLIST], [CYCLIST], [CYCLIST], [VAN])]) == [
        0,
        1,
        1,
        3,
    ]


@quick
@given(
    st.lists(st.lists(st.builds(replace, st.sampled_from([CYCLIST, VAN, STRAY]), speed=st.floats(0, 1)), max_size=3))
)
def test_groups_stay_as_they_are_when_segments_are_added(segments):
    signatures = [signature_of(movers) for movers in segments]
    groups, half = group_alike(signatures), len(signatures) // 2
    assert groups[:half] == group_alike(signatures[:half])
    assert all(groups[first] == first <= index for index, first in enumerate(groups))


def test_a_newer_signature_is_refused():
    with pytest.raises(InputError, match="newer Oddframe"):
        group_alike([{"version": 2}])
