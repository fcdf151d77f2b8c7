"""Measures how the camera itself moved between two pictures, as it does in wind or on a pole beside traffic."""

import cv2
import numpy as np

from ml.tracking.table import lengths

TILE = 32  # pixels; the middle of each tile is one witness of the camera's motion
STILL = 0.2  # pixels
CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.04)  # when Lucas-Kanade stops refining


def is_widespread(changed: np.ndarray) -> bool:
    """Whether most parts of the picture hold one of these changed cells, [rows, columns]. Only then can it be shake."""
    return cv2.countNonZero(cv2.resize(changed.astype(np.float32), (6, 6), interpolation=cv2.INTER_AREA)) > 18


def camera_motion(before: np.ndarray, picture: np.ndarray) -> np.ndarray | None:
    """The affine map, [2, 3], from `before` to `picture`. None if the camera was steady or its motion is unclear."""
    rows, columns = picture.shape
    start = np.mgrid[TILE // 2 : columns : TILE, TILE // 2 : rows : TILE].reshape(2, -1).T.astype(np.float32, "C")
    if len(start) < 6:
        return None
    end, found, _ = cv2.calcOpticalFlowPyrLK(before, picture, start, start.copy(), winSize=(16, 16), criteria=CRITERIA)
    start, end = start[found[:, 0] > 0], end[found[:, 0] > 0]
    moved = lengths(end - start)
    # Water, a crowd or a lorry may fill most of the view, but then the rest of it stands still.
    if len(start) < 6 or np.mean(moved < STILL) > 1 / 8:
        return None
    # A fast jolt blurs the picture, so the witnesses agree less closely.
    motion, agree = cv2.estimateAffine2D(start, end, ransacReprojThreshold=STILL * (2 + float(np.median(moved))))
    return motion if motion is not None and agree.mean() > 1 / 3 else None


def aligned(kept: np.ndarray, motion: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """An earlier picture as the camera would see it now. What has only just come into view is taken from `picture`."""
    return cv2.warpAffine(kept, motion, picture.shape[::-1], picture.copy(), cv2.INTER_CUBIC, cv2.BORDER_TRANSPARENT)
