"""Stretches of stored footage, and a sample of them that bounds the cost of training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from ml.formats.archive import Arrays, under
from ml.formats.features import Features
from ml.runtime.progress import Progress
from ml.scene.zones import Zones, zone_mask
from ml.scorers.graph.cues import MEMORY
from ml.scorers.graph.migration import current_columns
from ml.scorers.settings import LabelledInterval
from ml.tracking.tracks import Tracks

STRETCH_FRAMES = 900  # counted in frames, since times may run on through gaps in the recording
FEWEST_STRETCHES = 4  # shorter footage is cut finer, so that there is some to hold out
MOST_ROWS = 600_000  # of tracks and analysed frames: most of an hour of a busy scene, or days of an empty one
MOST_INTERVALS = 1000
ZONE_ROWS = 240


class Ignored:
    """Leaves out the tracks whose centres lie in the zones that a user drew."""

    def __init__(self, zones: Zones, aspect: float) -> None:
        self._mask = zone_mask(zones, ZONE_ROWS, max(1, round(ZONE_ROWS * aspect))) if zones else None

    def without(self, tracks: Tracks) -> Tracks:
        return tracks if self._mask is None else tracks[~self._mask.ravel()[tracks.cells(self._mask.shape)]]


@dataclass
class Stretch:
    """Consecutive analysed frames of one clip."""

    frames: np.ndarray
    times: np.ndarray
    tracks: Tracks

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, np.int64), np.zeros(0), Tracks.empty())

    @classmethod
    def of(cls, arrays: Arrays) -> Self:
        """From a chunk's arrays."""
        return cls(arrays["frames"], arrays["times"], Tracks(**current_columns(under("tracks", arrays))))

    @classmethod
    def join(cls, parts: Sequence["Stretch"]) -> Self:
        parts = [cls.empty(), *parts]
        frames, times = np.concatenate([p.frames for p in parts]), np.concatenate([p.times for p in parts])
        return cls(frames, times, Tracks.join([part.tracks for part in parts]))

    @classmethod
    def read(cls, features: Features, first_frame: int, last_frame: int) -> "Stretch":
        parts = []
        # A frame's tracks wait for its future, so they may be stored in a later chunk than the frame.
        for chunk in features.chunks(first_frame):
            parts.append(cls.of(chunk.arrays))
            if parts[-1].frames.max(initial=-1) >= last_frame:
                break
        return cls.join(parts).between(first_frame, last_frame)

    def between(self, first_frame: int, last_frame: int) -> "Stretch":
        steps = slice(*np.searchsorted(self.frames, [first_frame, last_frame + 1]))
        rows = slice(*np.searchsorted(self.tracks.frame, [first_frame, last_frame + 1]))
        return Stretch(self.frames[steps], self.times[steps], self.tracks[rows])

    @property
    def seconds(self) -> float:
        return float(np.diff(self.times).clip(max=1).sum())

    def without(self, ignored: Ignored) -> "Stretch":
        return replace(self, tracks=ignored.without(self.tracks))


def sample_footage(
    clips: Sequence[Features], ignored: Ignored, rng: np.random.Generator, progress: Progress
) -> list[Stretch]:
    """All of the footage in stretches or, where there is too much, a random choice of them. In order of time."""
    longest = min(STRETCH_FRAMES, sum(clip.facts.frames for clip in clips) / FEWEST_STRETCHES)
    pieces = []
    for clip in clips:
        count = max(1, round(clip.facts.frames / longest))
        cuts = np.linspace(0, clip.facts.frames, count + 1).round().astype(int).tolist()
        pieces += [(clip, first, end - 1) for first, end in pairwise(cuts) if end > first]

    chosen: dict[int, Stretch] = {}
    rows = 0
    for number in rng.permutation(len(pieces)).tolist():
        progress("Learning", max(len(chosen) / len(pieces), rows / MOST_ROWS))
        stretch = chosen[number] = Stretch.read(*pieces[number]).without(ignored)
        rows += len(stretch.tracks) + len(stretch.frames)
        if rows >= MOST_ROWS:
            break
    return [chosen[number] for number in sorted(chosen)]


def sample_intervals(
    intervals: Sequence[LabelledInterval], ignored: Ignored, rng: np.random.Generator
) -> list[Stretch]:
    """The footage of the intervals, or of as many as is worth reading. Of a long one, the middle."""
    stretches: list[Stretch] = []
    rows = 0
    for number in rng.permutation(len(intervals))[:MOST_INTERVALS].tolist():
        interval = intervals[number]
        features = Features(interval.features)
        if features.kind != "tracks" or rows >= MOST_ROWS // 8:
            continue
        first, last = interval.first_frame, interval.last_frame
        if not interval.anomalous:  # a track is flagged only once it has been seen for a while, so take its start too
            first = int(np.searchsorted(features.times, features.times.take(first, mode="clip") - MEMORY))
        spare = max(0, last - first - STRETCH_FRAMES) // 2
        stretches.append(Stretch.read(features, first + spare, last - spare).without(ignored))
        rows += len(stretches[-1].tracks)
    return stretches
