"""Stills come back as they were, and cost little where little changes."""

from types import SimpleNamespace

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.formats.features import Chunk
from ml.tracking.stills import StillReader, StillSampler, still_size


def stored(pictures, step=0.5):
    height, width = pictures[0].shape[:2]
    sampler = StillSampler(width, height)
    for index, picture in enumerate(pictures):

        def bgr(rows, picture=picture, quickly=False):
            return cv2.resize(picture, (max(1, round(rows * width / height)), rows), interpolation=cv2.INTER_AREA)

        frame = SimpleNamespace(index=index, time=index * step, bgr=bgr, luma=lambda rows, bgr=bgr: bgr(rows)[..., 1])
        sampler.add(frame, None)
    return Chunk(0, np.arange(len(pictures)) * step, {}, sampler.take())


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(2, 1500), st.integers(2, 900), st.integers(0, 99))
def test_each_still_is_close_to_its_frame_at_any_size(width, height, seed):
    random = np.random.default_rng(seed)
    pictures = [np.full((height, width, 3), 90, np.uint8)]
    for gray in (20, 160, 240):
        x, y = random.integers((width, height)) // 2
        pictures.append(cv2.rectangle(pictures[-1].copy(), (x, y), (x + 60, y + 60), (gray,) * 3, -1))
    reader = StillReader(width, height)
    reader.add(stored(pictures))
    for index, picture in enumerate(pictures):
        reader.seek(index / 2)
        expected = cv2.resize(picture, still_size(width, height), interpolation=cv2.INTER_AREA)
        assert np.mean(cv2.absdiff(reader.picture(), expected) > 25) < 0.02


def test_only_what_changed_is_stored_and_reading_starts_at_a_whole_still():
    empty = np.random.default_rng(0).integers(60, 200, (240, 320, 3), np.uint8)
    pictures = [cv2.circle(empty.copy(), (20 + 30 * index, 100), 8, (255,) * 3, -1) for index in (0, 0, 1, 2, 3, 4)]
    tiles = stored(pictures, step=15).view["stills.tiles"].sum(axis=(1, 2)).tolist()
    assert [count == 80 for count in tiles] == [True, False, False, True, False] and max(set(tiles) - {80}) <= 8
