"""A drawn walkway, marked as synthetic in the picture, for trying Oddframe without footage of one's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ml.demo.figures import SPEEDS, Figure
from ml.demo.lens import Lens
from ml.demo.scenery import backdrop
from ml.video.writing import write_mp4

SIZE = (960, 540)
RATE = 15  # frames/s, as many recorders write
NORMAL_CLIPS, NORMAL_SECONDS, REVIEW_SECONDS = 3, 20, 36
INCIDENTS = (("cyclist", 6.0), ("runner", 17.0), ("van", 29.0))  # and when each passes the middle of the view
WALKER_EVERY = 2.1  # seconds


@dataclass(frozen=True)
class Demo:
    normal: list[Path]
    review: list[Path]


def write_demo(folder: Path) -> Demo:
    """Clips of people walking, to learn from, and one to review in which a cyclist, a runner and a van pass too."""
    folder.mkdir(parents=True, exist_ok=True)
    normal = [
        write_mp4(folder / f"Walkway, normal {number}.mp4", walkway(NORMAL_SECONDS, seed=number), SIZE, RATE)
        for number in range(1, NORMAL_CLIPS + 1)
    ]
    review = write_mp4(folder / "Walkway, afternoon.mp4", walkway(REVIEW_SECONDS, incidents=INCIDENTS), SIZE, RATE)
    return Demo(normal, [review])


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
