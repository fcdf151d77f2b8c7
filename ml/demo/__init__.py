"""A drawn walkway, marked as synthetic in the picture, for trying Oddframe without footage of one's own."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import numpy as np

from ml.demo.figures import SPEEDS, Figure
from ml.demo.lens import Lens
from ml.demo.scenery import backdrop
from ml.video.writing import write_mp4

SIZE = (960, 540)
RATE = 15  # frames/s, as many recorders write
NORMAL_SECONDS, GAP_SECONDS, REVIEW_SECONDS = 60, 15, 36
INCIDENTS = (("cyclist", 6.0), ("runner", 17.0), ("van", 29.0))  # and when each passes the middle of the view
WALKER_EVERY = 2.1  # seconds


def write_normal(folder: Path, ends_at: datetime) -> list[Path]:
    """People walking, to learn from. `ends_at` is when the demo's footage ends, on its camera's clock."""
    start = ends_at - timedelta(seconds=NORMAL_SECONDS + GAP_SECONDS + REVIEW_SECONDS)
    return _record(folder, walkway(NORMAL_SECONDS, seed=1), start, NORMAL_SECONDS, file_seconds=20)


def write_review(folder: Path, ends_at: datetime) -> list[Path]:
    """After a gap, a cyclist, a runner and a van pass too, each across the end of a file."""
    start = ends_at - timedelta(seconds=REVIEW_SECONDS)
    return _record(folder, walkway(REVIEW_SECONDS, incidents=INCIDENTS), start, REVIEW_SECONDS, file_seconds=6)


def _record(
    folder: Path, pictures: Iterator[np.ndarray], start: datetime, seconds: int, file_seconds: int
) -> list[Path]:
    """As a recorder would: in short files that follow on, named by their times."""
    names = (f"Walkway {start + timedelta(seconds=at):%Y-%m-%d %H-%M-%S}.mp4" for at in range(0, seconds, file_seconds))
    return [write_mp4(folder / name, islice(pictures, file_seconds * RATE), SIZE, RATE) for name in names]


def walkway(
    seconds: float,
    *,
    seed: int = 0,
    incidents: Sequence[tuple[str, float]] = (),
    size: tuple[int, int] = SIZE,
    rate: float = RATE,
) -> Iterator[np.ndarray]:
    """The scene's BGR frames. The seed chooses the people; the scenery is always the same."""
    random = np.random.default_rng(seed)
    figures = _walkers(random, seconds, middle_is_free=any(kind == "van" for kind, _ in incidents))
    for number, (kind, middle) in enumerate(incidents):
        heading = -1 if number % 2 else 1
        figures.append(Figure.dressed(random, kind, middle, -0.5 * heading * (kind != "van"), heading * SPEEDS[kind]))
    figures.sort(key=lambda figure: -figure.lane)  # the nearer cover the farther
    lens, empty = Lens(*size), backdrop(*size)
    for index in range(round(seconds * rate)):
        picture = empty.copy()
        for figure in figures:
            figure.draw(picture, lens, index / rate)
        yield picture


def _walkers(random: np.random.Generator, seconds: float, middle_is_free: bool) -> list[Figure]:
    """People who keep to their right, some already in view at the start."""
    walkers = []
    for number, slot in enumerate(np.arange(-9, seconds + 9, WALKER_EVERY)):
        heading = -1 if number % 2 else 1
        lane = -heading * random.uniform(1.3 if middle_is_free else 0.3, 2.7)
        velocity = heading * SPEEDS["walker"] * random.uniform(0.88, 1.12)
        walkers.append(Figure.dressed(random, "walker", slot + random.uniform(-1, 1), lane, velocity))
    return walkers
