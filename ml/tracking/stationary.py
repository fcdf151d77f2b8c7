"""Finds tracks that stopped and stayed, which tracking loses since it follows only what changes."""

import cv2
import numpy as np

from ml.tracking.change import contrast_of, exposure_between, quantile
from ml.tracking.grid import Grid

# In seconds.
INTERVAL = 0.75
SETTLED = 2.0  # how long something must stand to be looked at
ARRIVAL = 5.0  # how soon before that a track must have been there
LONGEST_STAY = 120.0  # after which it is part of the scene

# Of the picture's contrast.
DIFFERENT = 0.3
SAME = 0.25

FEWEST_CELLS = 4
SHARPER = 1.15

Stay = tuple[int, float, int, tuple[float, ...]]  # id, seconds, cells and box


class StayWatcher:
    """Keeps the empty scene's brightness in each cell, and how long something else has stood there."""

    def __init__(self, grid: Grid, picture: np.ndarray, time: float) -> None:
        self.stays: list[Stay] = []
        self._grid = grid
        self._picture, self._time = picture, time
        self._looked, self._anything_taken = True, False
        self._scene = grid.cell_means(picture).astype(np.float32)
        self._standing = self._scene.copy()
        self._stood = np.zeros_like(self._scene)
        self._visited = np.full(self._scene.shape, -np.inf)
        self._arrived = np.zeros(self._scene.shape, bool)
        self._ids = np.zeros(self._scene.shape, np.int64)

    def visit(self, cells: np.ndarray, time: float) -> None:
        """Note where there are points that have come from somewhere else."""
        self._visited.ravel()[cells] = time

    def look(self, picture: np.ndarray, frame: int, time: float) -> None:
        self._picture, self._looked = picture, False
        self.wait(frame, time)

    def wait(self, frame: int, time: float) -> None:
        """Time passes, and the picture is as it last was."""
        if self._looked and not self._anything_taken:
            self._time = time
        elif time - self._time >= INTERVAL:
            self._update(frame, time)

    def _update(self, frame: int, time: float) -> None:
        elapsed, self._time = time - self._time, time
        now = self._grid.cell_means(self._picture).astype(np.float32)
        if abs(quantile((now - self._scene).ravel()[::5], 0.5)) >= 2:
            gain, offset = exposure_between(self._scene.ravel()[::5], now.ravel()[::5])
            self._scene, self._standing = self._scene * gain + offset, self._standing * gain + offset

        contrast = contrast_of(self._scene)
        taken = cv2.absdiff(now, self._scene) > DIFFERENT * contrast
        self._looked, self._anything_taken = True, bool(taken.any())
        same = cv2.absdiff(now, self._standing) < SAME * contrast
        # Somebody passing in front costs a stay some of its time, and does not end it.
        self._stood = np.where(same, self._stood + elapsed, np.maximum(self._stood * 0.8 - elapsed, 0)) * taken
        np.copyto(self._standing, now, where=self._stood == 0)
        cv2.accumulateWeighted(now, self._standing, 0.2, same.view(np.uint8))
        cv2.accumulateWeighted(now, self._scene, 0.1, (~taken).view(np.uint8))

        settled = self._stood >= SETTLED
        self._arrived = np.where(self._stood < SETTLED + elapsed, self._visited > time - ARRIVAL, self._arrived)
        self.stays = []
        self._ids *= settled
        if settled.any():
            self._sort_out(settled, now, frame)

    def _sort_out(self, settled: np.ndarray, now: np.ndarray, frame: int) -> None:
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(settled.view(np.uint8), ltype=cv2.CV_16U)
        for label, (left, top, width, height, count) in enumerate(boxes[1:].tolist(), start=1):
            around = slice(max(top - 1, 0), top + height + 1), slice(max(left - 1, 0), left + width + 1)
            cells = labels[around] == label
            seconds, known = float(self._stood[around][cells].max()), int(self._ids[around][cells].min())
            if seconds > LONGEST_STAY or count < FEWEST_CELLS or not self._has_arrived(around, cells, now):
                if seconds > 2 * SETTLED:
                    self._scene[around][cells], self._stood[around][cells] = now[around][cells], 0
                continue
            if not known or any(known == stay[0] for stay in self.stays):
                known = -(frame * 16 + len(self.stays)) % -(2**31)  # negative, apart from the ids of those that move
            self._ids[around][cells] = known
            box = tuple(edge * self._grid.cell for edge in (left, top, left + width, top + height))
            self.stays.append((known, seconds, count, box))

    def _has_arrived(self, around: tuple[slice, slice], cells: np.ndarray, now: np.ndarray) -> bool:
        """Not a change of light or of a clock's digits, which nothing led up to, nor the gap that something left."""
        led_up_to = self._arrived[around][cells].mean() > 0.3
        return bool(led_up_to and _edges(now[around]) > SHARPER * _edges(self._scene[around]))


def _edges(cells: np.ndarray) -> float:
    return float(abs(np.diff(cells, axis=0)).sum() + abs(np.diff(cells, axis=1)).sum())
