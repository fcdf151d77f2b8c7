"""Tiny scenes that cost almost nothing to draw: textured squares crossing a textured ground."""

import cv2
import numpy as np

from tests.clips import encode

WIDTH, HEIGHT, RATE = 160, 120, 15
RACER_TOP, SIDE = 84, 24


def texture(seed, rows, columns, grain):
    coarse = np.random.default_rng(seed).integers(40, 215, (rows // grain, columns // grain), np.uint8)
    return cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)


def racer_left(frame, racer):
    return 4 + 4 * (frame - racer[0])


def scene(path, seconds=6, *, ground=0, racer=None, change=lambda picture, frame: picture, stamps=None):
    """One faint square strolls to and fro. In the frames of the range `racer`, a bold one races below it."""
    background, stroller, bold = texture(ground, HEIGHT, WIDTH, 5), texture(50, 12, 12, 6), texture(51, SIDE, SIDE, 3)
    pictures = []
    for frame in range(round(seconds * RATE)):
        picture = background.copy()
        left = 20 + abs(frame % 120 - 60)
        picture[20:32, left : left + 12] = stroller
        if racer and frame in racer:
            left = racer_left(frame, racer)
            picture[RACER_TOP : RACER_TOP + SIDE, left : left + SIDE] = bold
        pictures.append(cv2.cvtColor(change(picture, frame), cv2.COLOR_GRAY2BGR))
    return encode(path, pictures, rate=RATE, stamps=stamps, options={"g": "300", "preset": "ultrafast"})
