"""Follows one point in each moving cell from picture to picture, with Lucas-Kanade optical flow."""

from typing import NamedTuple

import cv2
import numpy as np

from ml.tracking.change import Change
from ml.tracking.grid import CELL, Grid
from ml.tracking.shake import CRITERIA
from ml.tracking.table import lengths

WINDOW = (8, 8)  # OpenCV's vector code takes 8 pixels at a time
LEVELS = 3
WORST_MATCH = 0.33  # of the picture's contrast
BETTER_THAN_STILL = 0.5  # or this share of the change where the point was, if that is more
CUT = 0.35  # of the usual share of points that stay on course
FEWEST_WITNESSES = 8
MOST_POINTS = 900  # bounds the cost of a frame in which everything moves


class Points(NamedTuple):
    """The points on one picture, in its pixels."""

    ids: np.ndarray
    positions: np.ndarray
    shaken: np.ndarray  # [n, 2] how far the camera's own motion has carried each since it was seeded


class PointTracker:
    """Positions are pixels of the grid's picture. Points are kept oldest first, so their ids rise."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        row, column = np.divmod(np.arange(grid.rows * grid.columns), grid.columns)
        self._centres = (np.stack([column, row], 1) * CELL + (CELL - 1) / 2).astype(np.float32)
        self._corner = np.array([grid.columns, grid.rows], np.float32) * CELL - 1
        self._next_id = 0
        self._on_course = 0.0  # the recent share of points that went on as they were going
        self.forget()

    def forget(self) -> None:
        self.ids = np.zeros(0, np.int64)
        self.positions = np.zeros((0, 2), np.float32)
        self._shaken = np.zeros((0, 2), np.float32)
        self.cells = np.zeros(0, np.intp)
        self._velocities = np.zeros((0, 2), np.float32)
        self._resting = np.zeros(0, bool)

    @property
    def points(self) -> Points:
        return Points(self.ids, self.positions, self._shaken)

    def move_with_camera(self, shake: np.ndarray) -> None:
        moved = (self.positions @ shake[:, :2].T + shake[:, 2]).astype(np.float32).clip(0, self._corner)
        self._shaken = self._shaken + moved - self.positions
        self.positions, self.cells = moved, self._grid.cells_of(moved)

    def follow(self, change: Change, picture: np.ndarray, seconds: float) -> Points:
        """Move on to the next picture. Returns the points that were on the last one, with those seeded there."""
        known = len(self.ids)
        seeds = self._seeds(change)
        if not known + len(seeds):
            return self.points
        ids = np.concatenate([self.ids, np.arange(self._next_id, self._next_id + len(seeds))])
        self._next_id += len(seeds)
        start = np.concatenate([self.positions, self._centres.take(seeds, axis=0)])
        shaken = np.concatenate([self._shaken, np.zeros((len(seeds), 2), np.float32)])
        guess = start + seconds * np.concatenate([self._velocities, self._velocities_near(seeds)])
        predicted = guess[:known].copy()  # OpenCV writes over the guess
        end, found, mismatch = cv2.calcOpticalFlowPyrLK(
            change.before,
            picture,
            start,
            guess,
            winSize=WINDOW,
            maxLevel=LEVELS,
            criteria=CRITERIA,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        # A bright coat on a dark ground never matches closely, but still far better than if it had stood still.
        unmoved = change.amount[np.concatenate([self.cells, seeds])]
        tolerance = np.maximum(WORST_MATCH * change.contrast, np.float32(BETTER_THAN_STILL) * unmoved)
        inside = (end > 0) & (end < self._corner)
        kept = np.flatnonzero((found[:, 0] > 0) & (mismatch[:, 0] < tolerance) & inside[:, 0] & inside[:, 1])
        if self._is_cut(kept, start[:known], predicted, end[:known]):
            self.forget()
            return Points(ids[:known], start[:known], shaken[:known])
        cells = self._grid.cells_of(end.take(kept, axis=0))

        # A point goes once it has been still twice running, or when an older one is in its cell.
        resting = ~change.moving[cells]
        rested = np.concatenate([self._resting, np.ones(len(seeds), bool)])[kept]
        lively = np.flatnonzero(~(resting & rested))
        oldest = np.empty(len(change.moving), np.intp)
        oldest[cells[lively[::-1]]] = lively[::-1]
        lively = lively[oldest[cells[lively]] == lively]
        kept = kept[lively]

        self.ids, self.cells, self._resting = ids[kept], cells[lively], resting[lively]
        self.positions, self._shaken = end.take(kept, axis=0), shaken.take(kept, axis=0)
        self._velocities = (self.positions - start.take(kept, axis=0)) / np.float32(seconds)
        seen = np.concatenate([np.arange(known), kept[kept >= known]])
        return Points(ids[seen], start.take(seen, axis=0), shaken.take(seen, axis=0))

    def _is_cut(self, kept: np.ndarray, start: np.ndarray, predicted: np.ndarray, end: np.ndarray) -> bool:
        """Whether the recording jumps here without saying so: all at once, few points are where they were heading."""
        stride = lengths(predicted - start)
        going = stride > 0.5
        count = np.count_nonzero(going)
        if count < FEWEST_WITNESSES:
            return False
        on_course = going & (lengths(end - predicted) < 0.5 * stride + 0.3)
        share = np.count_nonzero(on_course[kept[kept < len(start)]]) / count
        usually, self._on_course = self._on_course, 0.7 * self._on_course + 0.3 * share
        return bool(share < CUT * usually)

    def _seeds(self, change: Change) -> np.ndarray:
        free = change.fresh.copy()
        free[self.cells] = False
        seeds = np.flatnonzero(free)
        room = max(MOST_POINTS - len(self.ids), MOST_POINTS // 10)
        return seeds if len(seeds) <= room else seeds[np.linspace(0, len(seeds) - 1, room).astype(np.intp)]

    def _velocities_near(self, cells: np.ndarray) -> np.ndarray:
        """A first guess for new points, which lets them catch a track that is faster than the search is wide."""
        flow = np.zeros((len(self._centres), 3), np.float32)
        flow[self.cells, :2] = self._velocities
        flow[self.cells, 2] = 1
        near = cv2.blur(flow.reshape(self._grid.rows, -1, 3), (3, 3)).reshape(-1, 3).take(cells, axis=0)
        return near[:, :2] / np.maximum(near[:, 2:], 0.1)
