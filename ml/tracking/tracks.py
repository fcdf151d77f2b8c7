"""Tracks: people, riders and vehicles, as the extractor stores them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.tracking.table import Table, lengths, range_sums

SLACK = 0.02  # seconds by which a window in time is widened, since timestamps are rounded


@dataclass
class Tracks(Table):
    """One row for each track in each analysed frame, sorted by frame. Lengths are in picture heights."""

    frame: np.ndarray
    time: np.ndarray
    id: np.ndarray  # lasts for as long as the track is followed
    points: np.ndarray  # how many tracked points it is made of
    box: np.ndarray  # [n, 4] left, top, right, bottom
    velocity: np.ndarray  # [n, 2] a second
    seen: np.ndarray  # how many seconds its points' velocities were measured over, on average
    steps: np.ndarray  # and over how many steps from frame to frame; it takes two to show any sway
    sway: np.ndarray  # how much the velocity of its lower points varies, over their speed: legs do, wheels do not

    @classmethod
    def empty(cls) -> Self:
        whole, real = np.zeros(0, np.int32), np.zeros(0, np.float32)
        return cls(whole, np.zeros(0), whole, whole, real.reshape(0, 4), real.reshape(0, 2), real, real, real)

    @property
    def speed(self) -> np.ndarray:
        return np.maximum(lengths(self.velocity), 1e-3)

    @property
    def heading(self) -> np.ndarray:
        """[n, 2] of length 1."""
        return self.velocity / self.speed[:, None]

    @property
    def centre(self) -> np.ndarray:
        return (self.box[:, :2] + self.box[:, 2:]) / 2

    @property
    def size(self) -> np.ndarray:
        """[n, 2] width and height."""
        return self.box[:, 2:] - self.box[:, :2]

    def cells(self, shape: tuple[int, ...]) -> np.ndarray:
        """Where each centre lies in a grid of (rows, columns) over the picture, counted row by row."""
        column, row = (self.centre * shape[0]).astype(np.intp).T
        return np.ravel_multi_index((row, column), shape, mode="clip")

    def pixel_boxes(self, width: int, height: int) -> np.ndarray:
        """[n, 4] x, y, width and height, inside a picture of this size."""
        start = np.rint(self.box[:, :2] * height).clip(0, (width - 1, height - 1))
        end = np.rint(self.box[:, 2:] * height).clip(start + 1, (width, height))
        return np.hstack([start, end - start]).astype(np.int32)


class Trails:
    """Sums over each track's own rows in the moments around each row."""

    def __init__(self, tracks: Tracks) -> None:
        self._order = np.argsort(tracks.id, kind="stable")
        self._back = np.empty_like(self._order)
        self._back[self._order] = np.arange(len(tracks))
        # Whole milliseconds, so that the windows are the same wherever a clip is cut into chunks.
        self._keys = (tracks.id.astype(np.int64) * 2**31 + np.rint(tracks.time * 1000).astype(np.int64))[self._order]

    def sums(self, values: np.ndarray, past: float, future: float) -> np.ndarray:
        first = np.searchsorted(self._keys, self._keys - round((past + SLACK) * 1000))
        last = np.searchsorted(self._keys, self._keys + round((future + SLACK) * 1000), side="right") - 1
        return range_sums(values.take(self._order, axis=0), first, last).take(self._back, axis=0)

    def means(self, values: np.ndarray, weights: np.ndarray, past: float, future: float) -> np.ndarray:
        """Weighted means of the columns of `values`."""
        sums = self.sums(np.column_stack([values * weights[:, None], weights]), past, future)
        return sums[:, :-1] / np.maximum(sums[:, -1:], 1e-6)
