"""A bounded sample of a camera's normal footage, cut into passages to learn from and passages to hold out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ml.formats.features import Features
from ml.runtime.errors import ModelError
from ml.runtime.progress import Progress
from ml.scorers.settings import LabelledInterval
from ml.scorers.volumes.extractor import SIDE

DEPTH = 10  # frames in a volume
STEP = 5  # analysed frames from one scored volume to the next
PASSAGE_SECONDS = 3.0
MOST_PASSAGES = 300  # 15 minutes, or 135 MB
MOST_INTERVALS = 100
HELD_OUT_EVERY = 5


@dataclass(frozen=True)
class Passage:
    times: np.ndarray
    differences: np.ndarray


class Volumes:
    """Every volume that starts a multiple of `step` frames into one of these passages."""

    def __init__(self, passages: Sequence[Passage], step: int = 1) -> None:
        self._volumes = [
            passage.differences[start : start + DEPTH]
            for passage in passages
            for start in range(0, len(passage.times) - DEPTH + 1, step)
        ]

    def __len__(self) -> int:
        return len(self._volumes)

    def all(self) -> np.ndarray:
        return np.array(self._volumes)

    def sample(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Up to `count` different volumes, as int8 [n, DEPTH, SIDE, SIDE]."""
        return np.array([self._volumes[row] for row in random.choice(len(self), min(count, len(self)), replace=False)])


def cropped(volumes: np.ndarray, side: int, random: np.random.Generator) -> np.ndarray:
    """Each volume cut down to `side` pixels square, around something that moves."""
    crops = []
    for volume in volumes:
        motion = np.cumsum(np.abs(volume[DEPTH // 2]) + 0.01)
        centre = np.array(divmod(np.searchsorted(motion, random.uniform(0, motion[-1])), SIDE))
        top, left = (centre - side // 2).clip(0, SIDE - side)
        crops.append(volume[:, top : top + side, left : left + side])
    return np.array(crops)


def gather(
    clips: Sequence[Features], intervals: Sequence[LabelledInterval], progress: Progress
) -> tuple[list[Passage], list[Passage]]:
    """The passages to learn from, and those held out."""
    places = [
        (clip, first, last)
        for clip in clips
        for first, last in _passage_bounds(clip)
        if not any(_forbids(interval, clip, first, last) for interval in intervals)
    ]
    chosen = [places[row] for row in np.linspace(0, len(places) - 1, min(len(places), MOST_PASSAGES)).astype(int)]
    passages: list[Passage] = []
    for number, place in enumerate(chosen):
        progress("Learning", number / len(chosen))
        passages += _read(*place)
    if len(passages) < 2:
        raise ModelError(f"Learning takes at least {1.5 * PASSAGE_SECONDS:g} s of footage.")

    held_out = passages[1::HELD_OUT_EVERY]
    del passages[1::HELD_OUT_EVERY]
    for interval in [interval for interval in intervals if not interval.anomalous][-MOST_INTERVALS:]:
        passages += _read(Features(interval.features), interval.first_frame, interval.last_frame)
    return passages, held_out


def _passage_bounds(clip: Features) -> list[tuple[int, int]]:
    # Slow footage needs longer passages to fill a volume.
    count = max(1, min(round(clip.facts.footage_seconds / PASSAGE_SECONDS), clip.facts.frames // (2 * DEPTH)))
    edges = (np.arange(count + 1) * clip.facts.frames // count).tolist()
    return [(first, end - 1) for first, end in pairwise(edges)]


def _forbids(interval: LabelledInterval, clip: Features, first: int, last: int) -> bool:
    return (
        interval.anomalous
        and interval.first_frame <= last
        and first <= interval.last_frame
        and interval.features == clip.path
    )


def _read(clip: Features, first: int, last: int) -> list[Passage]:
    """The passage of these frames, or none if they do not fill a volume. A long one is cut short."""
    times, differences = [], []
    for chunk in clip.chunks(first, min(last, first + 600)):
        frames = chunk.arrays["frames"]
        inside = (first <= frames) & (frames <= last)
        times.append(chunk.times[frames[inside] - chunk.first_frame])
        differences.append(chunk.arrays["differences"][inside])
    if sum(map(len, times)) < DEPTH:
        return []
    return [Passage(np.concatenate(times)[: 8 * DEPTH], np.concatenate(differences)[: 8 * DEPTH].copy())]
