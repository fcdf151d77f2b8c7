"""A one-way pavement whose walkers can be told to do anything: turn back, stray, stop or scatter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from tests.clips import encode
from tests.ml.scenes import texture

WIDTH, HEIGHT, RATE = 300, 200, 10
PACE = 30  # pixels a second
BODY = (12, 18)


@dataclass
class Walker:
    place: Callable[[float], tuple[float, float]]  # the top left of the body, at a time
    seed: int = 0

    def draw(self, picture, time):
        x, y = self.place(time)
        left, top = round(x), round(y)
        if 0 <= left <= WIDTH - BODY[0] and 0 <= top <= HEIGHT - BODY[1]:
            picture[top : top + BODY[1], left : left + BODY[0]] = _coat(self.seed)
            for side in (-1, 1):
                foot = left + 6 + round(5 * side * np.sin(x / 5 + self.seed))
                cv2.line(picture, (left + 6, top + BODY[1]), (foot, top + 30), (25,), 3)


@cache
def _coat(seed):
    return texture(seed, BODY[1], BODY[0], 3) // 2


def crossing(middle, *, top=125, pace=1.0, seed=0):
    """Passes the middle of the view at this time. A negative pace goes against the flow."""
    return Walker(lambda time: (WIDTH / 2 + pace * PACE * (time - middle), top), seed)


def stopping(at, seconds, *, top=150):
    """Walks to the middle of the view, stands there, and walks on."""
    return Walker(lambda time: (WIDTH / 2 + PACE * (min(time - at, 0) + max(time - at - seconds, 0)), top))


def bolting(walker, at, angle):
    """Runs off in this direction."""

    def place(time):
        (x, y), run = walker.place(min(time, at)), 3 * PACE * max(time - at, 0)
        return x + run * np.cos(angle), y + run * np.sin(angle) / 2

    return Walker(place, walker.seed)


def passers_by(seconds, seed, pace=1.0):
    random = np.random.default_rng(seed)
    return [
        crossing(slot + random.uniform(0, 0.5), top=top, pace=pace * random.uniform(0.9, 1.1), seed=random.integers(50))
        for slot in np.arange(-5, seconds + 5, 1.2)
        for top in [random.uniform(95, 150)]
    ]


def street(path, seconds, walkers, change=lambda picture, time: picture, start=0, options=None, **more):
    ground = texture(7, HEIGHT, WIDTH, 10) // 3 + 140
    pictures = []
    for time in np.arange(round(start * RATE), round((start + seconds) * RATE)) / RATE:
        picture = ground.copy()
        for walker in walkers:
            walker.draw(picture, time)
        pictures.append(cv2.cvtColor(change(picture, time), cv2.COLOR_GRAY2BGR))
    return encode(path, pictures, rate=RATE, options={"g": "300", "preset": "ultrafast", **(options or {})}, **more)
