"""Finds the cells in which something moved, whatever the contrast, noise, exposure and camera shake."""

from typing import NamedTuple

import cv2
import numpy as np

from ml.tracking.grid import Grid
from ml.tracking.shake import aligned, camera_motion, is_widespread
from ml.video.reader import Frame

LEAST_CONTRAST = 24.0  # grey levels; a flatter picture is a plain scene, not a faint one
CHANGE = 0.12  # of the contrast
ABOVE_NOISE = 2.5  # times the change in the stiller cells


class Change(NamedTuple):
    before: np.ndarray  # the last picture kept, at the exposure and camera position of the new one
    moving: np.ndarray  # by cell: changed since the picture before that, so that slow tracks count
    fresh: np.ndarray  # by cell: moving, and still changing now
    amount: np.ndarray  # by cell: the mean change in grey levels
    contrast: float
    shake: np.ndarray | None  # the affine map by which the camera moved since the last comparison


class ChangeDetector:
    def __init__(self, grid: Grid, picture: np.ndarray) -> None:
        self._grid = grid
        self._earlier = self._before = picture
        self._sample = _sample(picture)

    def compare(self, picture: np.ndarray) -> Change:
        sample = _sample(picture)
        self._follow_exposure(sample)
        contrast = contrast_of(sample)
        recent = self._difference(picture, self._before)
        shake = camera_motion(self._before, picture) if is_widespread(recent > CHANGE * contrast) else None
        slack: np.ndarray | None = None
        if shake is not None:
            self._earlier, self._before = (aligned(kept, shake, picture) for kept in (self._earlier, self._before))
            recent = self._difference(picture, self._before)
            # Alignment is never exact, and a fraction of a pixel changes a sharp edge by much.
            slack = self._grid.cell_means(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3)))) // 5
        changes = recent, self._difference(picture, self._earlier)
        recent, longer = ((each if slack is None else cv2.subtract(each, slack)).ravel() for each in changes)
        least = max(CHANGE * contrast, ABOVE_NOISE * quantile(longer[::7], 0.35))
        moving, self._least = longer > least, least
        return Change(self._before, moving, moving & (recent > least / 2), recent, contrast, shake)

    def keep(self, picture: np.ndarray) -> None:
        self._earlier, self._before = self._before, picture

    def rest(self, frame: Frame) -> None:
        """Take this frame as the still scene that `nothing_new` compares with."""
        self._at_rest = self._glance(frame)

    def nothing_new(self, frame: Frame) -> bool:
        """A quick look that settles most frames of an empty scene. When in doubt, it says no."""
        return cv2.norm(self._glance(frame), self._at_rest, cv2.NORM_INF) <= 2 * self._least

    def _difference(self, picture: np.ndarray, kept: np.ndarray) -> np.ndarray:
        return self._grid.cell_means(cv2.absdiff(picture, kept))

    def _glance(self, frame: Frame) -> np.ndarray:
        return frame.luma(self._grid.rows * 3 // 2)

    def _follow_exposure(self, sample: np.ndarray) -> None:
        """Relight the kept pictures when most of the picture has become brighter or darker."""
        if abs(quantile(sample - self._sample, 0.5)) >= 1:
            gain, offset = exposure_between(self._sample, sample)
            self._earlier, self._before = (
                cv2.addWeighted(kept, gain, kept, 0, offset) for kept in (self._earlier, self._before)
            )
        self._sample = sample


def contrast_of(brightness: np.ndarray) -> float:
    return max(cv2.meanStdDev(brightness)[1].item(), LEAST_CONTRAST)


def exposure_between(old: np.ndarray, new: np.ndarray) -> tuple[float, float]:
    """The gain and offset that turn most of the old brightnesses into the new ones, ignoring what moved."""
    weights = np.ones_like(old)
    for _ in range(4):
        weights /= weights.sum()
        old_mean, new_mean = weights @ old, weights @ new
        centred = old - old_mean
        gain = ((weights * centred) @ (new - new_mean) + 1) / ((weights * centred) @ centred + 1)
        weights = 1 / (1 + (new - new_mean - gain * centred) ** 2)
    return float(gain), float(new_mean - gain * old_mean)


def _sample(picture: np.ndarray) -> np.ndarray:
    return picture[4::12, 4::12].astype(np.float32).ravel()


def quantile(values: np.ndarray, share: float) -> float:
    """As numpy.quantile, at a twentieth of its cost on a few hundred values."""
    rank = int(share * len(values))
    return float(np.partition(values, rank)[rank])
