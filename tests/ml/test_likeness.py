"""Which segments are alike, and so which of them one verdict covers."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.appearance.labels import LABEL_NAMES
from ml.events import likeness
from ml.events.likeness import are_alike, group_alike, nearest, shows_the_same
from ml.events.reasons import describe
from ml.events.signature import OddTrack, packed, signature_of, tracks_of
from ml.runtime.errors import InputError
from ml.scorers.graph.cues import Cue
from ml.scorers.graph.judged import Judged

quick = settings(max_examples=40, derandomize=True, deadline=None)


def look(cosine=1.0):
    """An embedding with this cosine to `look()`."""
    return packed(np.r_[cosine, np.sqrt(1 - cosine**2), np.zeros(126)])


CYCLIST = OddTrack("speed", 0.5, 0.6, 0.14, 0.16, pace=0.9, glide=1.2, bulk=0.5, label="cyclist", look=look())
VAN = replace(CYCLIST, kind="size", width=0.33, height=0.23, bulk=1.6, label="vehicle")
RUNNER = replace(CYCLIST, width=0.09, glide=0.1, bulk=0.0, label="person")
STRAY = OddTrack("place", 0.2, 0.2, 0.06, 0.14, label="person", look=look())
DOWN = OddTrack("person_down", 0.8, 0.4, 0.2, 0.1, label="person", look=look())


def alike(these, those):
    return group_alike([signature_of(these), signature_of(those)]) == [0, 0]


def test_a_cyclist_is_like_cyclists_anywhere_and_like_nothing_else():
    assert alike([CYCLIST], [replace(CYCLIST, kind="gait", x=1.3, heading=3, pace=0.4, look=look(0.88))])
    for other in (VAN, RUNNER, STRAY, replace(CYCLIST, pace=2.0), replace(CYCLIST, kind="crowd")):
        assert not alike([CYCLIST], [other])


@pytest.mark.parametrize("label", ["person", "motorcyclist", "skateboarder", None])
def test_another_label_or_an_unknown_one_is_never_alike(label):
    assert not alike([CYCLIST], [replace(CYCLIST, label=label)])


def test_without_labels_behaviour_alone_tells_a_cyclist_from_a_runner_and_a_van():
    cyclist, runner, van = (replace(each, label=None, look="") for each in (CYCLIST, RUNNER, VAN))
    assert alike([cyclist], [replace(cyclist, pace=1.05, x=1.2)])
    # Not even one that lies between them can lead a group that holds both.
    between = replace(cyclist, glide=0.65, bulk=0.25)
    groups = group_alike([signature_of([each]) for each in (between, cyclist, runner, van)])
    assert len(set(groups[1:])) == 3


def test_a_rider_who_is_only_known_to_be_a_person_is_like_nobody():
    rider = replace(CYCLIST, label="person")
    assert not alike([rider], [rider]) and alike([RUNNER], [RUNNER])


def test_a_milder_case_is_not_alike():
    assert alike([RUNNER], [replace(RUNNER, pace=0.75)]) and not alike([RUNNER], [replace(RUNNER, pace=0.4)])


def test_what_looks_quite_different_or_had_no_look_is_not_alike():
    assert not alike([RUNNER], [replace(RUNNER, look=look(0.4))]) and not alike([RUNNER], [replace(RUNNER, look="")])


def test_a_short_cut_is_alike_only_where_it_was_seen_and_a_wrong_way_only_if_it_is_the_same():
    assert alike([STRAY], [replace(STRAY, x=0.3)]) and not alike([STRAY], [replace(STRAY, x=0.8)])
    against = replace(STRAY, kind="direction")
    assert alike([against], [replace(against, heading=0.3)]) and not alike([against], [replace(against, heading=2.0)])


@pytest.mark.parametrize("down", [DOWN, replace(DOWN, kind="left_object", label="luggage")])
def test_what_is_urgent_takes_the_same_kind_place_size_and_look(down):
    assert alike([down], [replace(down, x=0.81, look=look(0.995))])
    for change in ({"kind": "stay"}, {"x": 0.95}, {"width": 0.07}, {"look": look(0.95)}):
        assert not alike([down], [replace(down, **change)])
    unseen = replace(down, look="")
    assert not alike([unseen], [unseen])


def test_segments_without_tracks_are_never_alike():
    bare = [None, None, signature_of([]), signature_of([])]
    assert group_alike(bare) == [0, 1, 2, 3] and nearest(bare, bare) == [None] * 4


def test_a_van_is_not_grouped_with_the_cyclist_beside_it():
    segments = [VAN, CYCLIST], [CYCLIST], [CYCLIST, CYCLIST], [VAN], [CYCLIST, VAN]
    assert group_alike([signature_of(tracks) for tracks in segments]) == [0, 1, 1, 3, 0]
    assert not alike([RUNNER], [RUNNER, replace(RUNNER, pace=1.6)])


def test_the_nearest_is_the_first_of_equals_and_never_of_another_sort():
    one, faster, van = (signature_of([each]) for each in (CYCLIST, replace(CYCLIST, pace=1.1), VAN))
    assert nearest([one, faster, van], [faster, one, one]) == [1, 0, None]


tracks = st.builds(
    replace, st.sampled_from([CYCLIST, RUNNER, STRAY, DOWN]), pace=st.integers(0, 9).map(lambda n: n / 5)
)


@quick
@given(st.lists(st.lists(tracks, min_size=1, max_size=3), max_size=12))
def test_each_segment_joins_the_first_leader_that_it_is_like_whatever_comes_later(segments):
    def covers(these, those):
        return all(any(are_alike(this, that) for that in those) for this in these)

    expected = []
    for index, own in enumerate(segments):
        leaders = (first for first in sorted(set(expected)) if covers(own, segments[first]))
        expected.append(next((first for first in leaders if covers(segments[first], own)), index))
    signatures = [signature_of(each) for each in segments]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(likeness, "BLOCK", 2)
        assert group_alike(signatures) == expected
    assert group_alike(signatures[:5]) == expected[:5]


def test_a_verdict_passes_to_a_new_signature_only_if_that_shows_the_same_things():
    def passes(old, *new):
        return shows_the_same(signature_of([old]), signature_of(new))

    unlabelled = replace(CYCLIST, label=None, look="")
    assert passes(CYCLIST, replace(CYCLIST, pace=0.1, kind="place")) and passes(unlabelled, CYCLIST)
    assert not passes(CYCLIST, RUNNER) and not passes(CYCLIST, CYCLIST, VAN) and not passes(CYCLIST)
    for other in (VAN, replace(CYCLIST, heading=3.0), replace(CYCLIST, kind="person_down")):
        assert not passes(unlabelled, other)


def test_a_glimpse_beside_a_clear_track_counts_only_if_it_has_a_name():
    def labels(glimpsed):
        rows = Judged.zeros(46)
        rows.frame[:], rows.points[:], rows.box[:], rows.cues[:, Cue.PACE] = np.arange(46), 12, (0, 0, 0.1, 0.2), 1
        rows.id[40:], rows.label[:40], rows.label[40:] = 1, 2, glimpsed
        evidence = rows.arrays | {"score": np.full(46, 0.9), "crowd_pace": np.zeros(46), "unity": np.zeros(46)}
        return [track.label for track in tracks_of(describe(evidence).signature)]

    assert labels(0) == ["cyclist"] and labels(1) == ["cyclist", "person"]


@pytest.mark.parametrize(("label", "kind"), [("person", "crowd"), (None, "crowd"), ("vehicle", "speed")])
def test_the_fast_parts_of_traffic_are_no_crowd(label, kind):
    rows = Judged.zeros(10)
    rows.frame[:], rows.points[:], rows.box[:], rows.cues[:, Cue.PACE] = np.arange(10), 12, (0, 0, 0.1, 0.2), 1
    rows.label[:] = LABEL_NAMES.index(label)
    evidence = rows.arrays | {"score": np.full(10, 0.9), "crowd_pace": np.ones(10), "unity": np.ones(10)}
    assert describe(evidence).kind == kind


def test_a_signature_is_small_and_keeps_its_embedding():
    embedding = np.random.default_rng(0).normal(size=128)
    text = json.dumps(signature_of([replace(CYCLIST, x=np.pi, look=packed(embedding))]))
    [track] = tracks_of(json.loads(text))
    assert len(text) < 300 and track.embedding @ embedding / np.linalg.norm(embedding) > 0.9999


def test_signatures_of_version_1_are_compared_as_unlabelled_ones():
    def old(**changes):
        measures = {"x": 0.5, "y": 0.6, "width": 0.14, "height": 0.16, "speed": 0.3, "heading": 0.0, "sway": 0.1}
        return {"version": 1, "movers": [{"kind": "speed", **measures, "excess": [0.9, 1.2, 0.5]} | changes]}

    by_motion = signature_of([replace(CYCLIST, label=None, look="")])
    runner, named = old(excess=[0.9, 0.1, 0.0]), signature_of([CYCLIST])
    assert group_alike([old(), old(x=1.2), by_motion, runner, named]) == [0, 0, 0, 3, 4]
    without_cues = [old(excess=None, **changes) for changes in ({}, {"speed": 0.33}, {"sway": 0.5}, {"width": 0.4})]
    assert group_alike(without_cues) == [0, 0, 2, 3]


def test_a_newer_signature_is_refused():
    with pytest.raises(InputError, match="newer Oddframe"):
        group_alike([{"version": 3}])
