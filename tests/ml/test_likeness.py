"""Which segments one verdict covers."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.events.likeness import OddTrack, group_alike, quieted_by, signature_of
from ml.runtime.errors import InputError

quick = settings(max_examples=40, derandomize=True, deadline=None)

CYCLIST = OddTrack("speed", 0.5, 0.6, 0.14, 0.16, speed=0.3, sway=0.12)
VAN = replace(CYCLIST, kind="size", width=0.33, height=0.23)
RUNNER = replace(CYCLIST, width=0.09, sway=0.5)
STRAY = OddTrack("place", 0.2, 0.2, 0.06, 0.14, speed=0.12, sway=0.5)
# A far sprinter and a near jogger, who look quite different in the picture.
SPRINTER = OddTrack("speed", 1.0, 0.3, 0.04, 0.1, speed=0.25, sway=0.35, excess=[1.1, 0.3, 0.0])
JOGGER = OddTrack("speed", 0.3, 0.8, 0.1, 0.25, speed=0.4, sway=0.45, excess=[0.6, 0.1, 0.1])


def quiets(dismissed, tracks, confirmed=()):
    return quieted_by([signature_of(tracks)], [signature_of([dismissed])], [signature_of(confirmed)]) == [0]


def test_a_cyclist_excuses_cyclists_anywhere_and_nothing_else():
    assert quiets(CYCLIST, [replace(CYCLIST, kind="gait", x=1.3, heading=3, speed=0.18)])
    for other in (VAN, RUNNER, STRAY, replace(CYCLIST, speed=0.55)):
        assert not quiets(CYCLIST, [other])
    assert not quiets(CYCLIST, [CYCLIST, VAN])


def test_it_takes_several_false_alarms_to_excuse_what_is_only_roughly_alike():
    wider, cyclist = signature_of([replace(CYCLIST, width=CYCLIST.width * 1.55)]), signature_of([CYCLIST])
    assert quieted_by([wider], [signature_of([CYCLIST] * 3)], []) == [None]
    assert quieted_by([wider], [cyclist] * 3, []) == [0]


def test_a_glimpsed_track_is_excused_sooner_unless_it_is_quite_another_thing():
    half_hidden = replace(CYCLIST, width=0.085)
    assert not quiets(CYCLIST, [CYCLIST, half_hidden])
    assert quiets(CYCLIST, [CYCLIST, replace(half_hidden, faint=True)])
    assert not quiets(CYCLIST, [CYCLIST, replace(VAN, faint=True)])


def test_a_false_alarm_excuses_a_milder_case_anywhere_but_never_an_odder_one():
    assert quiets(SPRINTER, [JOGGER]) and not quiets(JOGGER, [SPRINTER])
    assert not quiets(SPRINTER, [JOGGER, VAN])
    brisk = replace(SPRINTER, excess=[0.4, 0.3, 0.0])
    assert not quiets(brisk, [JOGGER])


@pytest.mark.parametrize(
    "other",
    [
        replace(JOGGER, excess=[1.0, 0.1, 0.1]),
        replace(JOGGER, excess=[0.0, 0.45, 0.1], kind="gait"),
        replace(JOGGER, excess=[0.6, 0.1, 1.0]),
        replace(JOGGER, excess=[0.6, 0.1, -1.0]),
        replace(JOGGER, width=0.25),
        replace(JOGGER, excess=None),
        replace(JOGGER, kind="crowd"),
    ],
    ids=["blatant", "glides more", "larger", "smaller", "another shape", "strays too", "in a panic"],
)
def test_what_is_not_just_a_milder_case_stays(other):
    assert not quiets(SPRINTER, [other])


def test_a_milder_case_names_the_verdict_that_covers_it_and_yields_to_a_confirmed_one():
    dismissed = [signature_of([STRAY]), signature_of([replace(JOGGER, excess=[0.2, 0, 0], width=0.2)])]
    assert quieted_by([signature_of([JOGGER])], [*dismissed, signature_of([SPRINTER])], []) == [2]
    assert not quiets(SPRINTER, [JOGGER], [replace(JOGGER, speed=0.5)])


def test_one_confirmed_jogger_keeps_joggers_anywhere_and_a_confirmed_rider_does_not():
    far_jogger = replace(SPRINTER, speed=0.1, excess=[0.55, 0.15, 0.0])
    assert quiets(SPRINTER, [far_jogger]) and not quiets(SPRINTER, [far_jogger], [JOGGER])
    assert quiets(JOGGER, [far_jogger], [replace(CYCLIST, speed=1.5, width=0.5, excess=[1.2, 0.7, 0.3])])


def test_signatures_stored_without_excess_still_quiet_their_look_alikes():
    older = signature_of([SPRINTER])
    del older["movers"][0]["excess"]
    assert quieted_by([signature_of([SPRINTER]), signature_of([JOGGER])], [older], []) == [0, None]
    assert quieted_by([older], [signature_of([SPRINTER])], []) == [0]


tracks = st.builds(
    replace,
    st.sampled_from([SPRINTER, JOGGER, CYCLIST, STRAY]),
    excess=st.none() | st.lists(st.floats(-1, 1.5), min_size=3, max_size=3),
)
signatures = st.lists(st.lists(tracks, max_size=2).map(signature_of), max_size=4)


@quick
@given(signatures, signatures, signatures)
def test_a_false_alarm_only_ever_quiets_and_a_confirmation_only_ever_restores(waiting, judged, more):
    def quieted(dismissed, confirmed):
        return {index for index, by in enumerate(quieted_by(waiting, dismissed, confirmed)) if by is not None}

    assert quieted(judged, more) <= quieted(judged, []) <= quieted(judged + more, [])


def test_a_short_cut_is_excused_only_where_it_was_seen():
    assert quiets(STRAY, [replace(STRAY, x=0.3)]) and not quiets(STRAY, [replace(STRAY, x=0.8)])


def test_what_is_as_like_a_confirmed_incident_is_never_quieted():
    faster = replace(CYCLIST, speed=0.36)
    assert not quiets(CYCLIST, [CYCLIST], [CYCLIST]) and not quiets(CYCLIST, [faster], [faster])
    assert quiets(CYCLIST, [CYCLIST], [faster])


def test_segments_without_tracks_are_never_quieted_or_grouped():
    bare = [None, signature_of([])]
    assert quieted_by(bare, bare, []) == [None, None] and group_alike(bare) == [0, 1]


def test_a_van_is_not_grouped_with_the_cyclist_beside_it():
    assert group_alike([signature_of(tracks) for tracks in ([VAN, CYCLIST], [CYCLIST], [CYCLIST], [VAN])]) == [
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
    signatures = [signature_of(tracks) for tracks in segments]
    groups, half = group_alike(signatures), len(signatures) // 2
    assert groups[:half] == group_alike(signatures[:half])
    assert all(groups[first] == first <= index for index, first in enumerate(groups))


def test_a_newer_signature_is_refused():
    with pytest.raises(InputError, match="newer Oddframe"):
        group_alike([{"version": 2}])
