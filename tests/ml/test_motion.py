"""The extractor: the same tracks however the scene was recorded."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ml.scorers.graph.footage import Stretch
from ml.tracking.extractor import TrackExtractor
from ml.tracking.grouping import connect
from tests.ml.scenes import texture

GROUND, COAT = texture(1, 200, 300, 10) // 2 + 100, texture(2, 30, 18, 3) // 2


def picture_at(time, speeds=(40,), height=30):
    """Things that start side by side, touching, and move right at these pixels a second."""
    picture = GROUND.copy()
    for lane, speed in enumerate(speeds):
        left, top = round(20 + speed * time), 60 + lane * height
        picture[top : top + 30, left : left + 18] = COAT
    return picture


def extract(picture_of, rate=30, seconds=3, size=(300, 200)):
    extractor = TrackExtractor(*size)
    for index in range(round(rate * seconds)):

        def luma(rows, time=index / rate):
            shape = max(1, round(rows * size[0] / size[1])), rows
            return cv2.resize(picture_of(time), shape, interpolation=cv2.INTER_AREA)

        extractor.add(SimpleNamespace(index=index, time=index / rate, after_gap=False, decoded=True, luma=luma))
    return Stretch.of(extractor.take(last=True))


def noisy(time):
    noise = np.random.default_rng(round(time * 1000)).normal(0, 6, GROUND.shape)
    return cv2.convertScaleAbs(picture_at(time) + noise)


@pytest.mark.parametrize(
    ("picture_of", "rate"),
    [
        *((picture_at, rate) for rate in (60, 30, 25, 15, 12.5, 10, 5)),
        (lambda time: picture_at((time + 0.001) // 0.1 * 0.1), 30),
        (lambda time: picture_at((time + 0.001) // 0.2 * 0.2), 30),
        (lambda time: cv2.convertScaleAbs(picture_at(time), alpha=0.5, beta=60), 30),
        (lambda time: cv2.convertScaleAbs(picture_at(time), alpha=1 - time / 8), 30),
        (noisy, 30),
    ],
)
def test_one_thing_is_one_lasting_track_at_its_own_speed(picture_of, rate):
    stretch = extract(picture_of, rate)
    tracks = stretch.tracks[stretch.tracks.points >= 8]
    assert len(set(tracks.id)) == 1 and len(tracks) > 0.85 * len(stretch.frames)
    np.testing.assert_allclose(np.median(tracks.velocity, axis=0), (40 / 200, 0), atol=0.015)
    assert len(stretch.frames) <= 31


def test_neighbours_at_different_speeds_are_different_tracks():
    tracks = extract(lambda time: picture_at(time, (30, 60)), seconds=0.8).tracks
    speeds = np.sort(tracks.speed[(tracks.frame == 9) & (tracks.points >= 8)])
    np.testing.assert_allclose(speeds * 200, (30, 60), rtol=0.1)


def test_something_that_crosses_the_view_in_two_seconds_is_followed():
    tracks = extract(lambda time: picture_at(time, (150,)), seconds=1.6).tracks
    assert len(set(tracks.frame[abs(tracks.speed * 200 - 150) < 15])) >= 10


def test_an_empty_scene_is_looked_at_seldom_and_wakes_in_time():
    stretch = extract(lambda time: picture_at(max(time - 8, 0)), seconds=10)
    assert (stretch.times < 8).sum() <= 22
    assert 7.9 < stretch.tracks.time.min() < 8.6


@pytest.mark.parametrize("size", [(2, 2), (16, 4000), (4000, 16), (1080, 1920), (321, 241)])
def test_any_shape_of_picture_can_be_analysed(size):
    stretch = extract(picture_at, seconds=1, size=size)
    assert len(stretch.frames) and np.isfinite(stretch.tracks.box).all()


def shaking(picture_of):
    def picture(time):
        motion = cv2.getRotationMatrix2D((150, 100), 0.4 * np.sin(5 * time), 1)
        motion[:, 2] += 6 * np.sin(3 * time), 4 * np.sin(7 * time)
        return cv2.warpAffine(picture_of(time), motion, (300, 200))[10:-10, 10:-20]

    return picture


def test_a_shaking_camera_makes_next_to_no_tracks_and_leaves_speeds_as_they_are():
    assert extract(shaking(lambda time: GROUND)).tracks.points.sum() < 10
    tracks = extract(shaking(picture_at)).tracks
    tracks = tracks[tracks.points >= 8]
    assert 25 < len(tracks) <= 30
    np.testing.assert_allclose(np.median(tracks.velocity, axis=0), (40 / 180, 0), atol=0.015)
    assert np.median(tracks.sway) < 0.2


def test_something_that_fills_most_of_the_view_is_not_taken_for_shake():
    side = texture(3, 140, 600, 6)
    tracks = extract(lambda time: np.vstack([GROUND[:60], side[:, round(40 * time) :][:, :300]])).tracks
    largest = tracks[tracks.points > 200]
    assert len(largest) > 20 and np.median(largest.velocity[:, 0]) == pytest.approx(-40 / 200, rel=0.1)


def test_sway_does_not_fall_with_the_frame_rate():
    def sway(rate):
        tracks = extract(lambda time: picture_at(time + 0.025 * np.sin(11 * time)), rate, seconds=5).tracks
        return np.average(tracks.sway, weights=tracks.points * (tracks.steps - 1))

    assert sway(5) == pytest.approx(sway(10), rel=0.1)


@pytest.mark.parametrize("seed", range(20))
def test_connected_components_are_scipys(seed):
    random = np.random.default_rng(seed)
    count = random.integers(1, 200)
    one, other = random.integers(count, size=(2, random.integers(2 * count)))
    expected = connected_components(coo_array((np.ones(len(one)), (one, other)), shape=(count, count)), directed=False)
    assert connect(count, one, other).tolist() == expected[1].tolist()
