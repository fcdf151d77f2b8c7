"""Searches one picture for somebody lying, when there is no empty scene to compare it with."""

import cv2
import numpy as np

from ml.appearance.crops import crop
from ml.appearance.looks import CLOSE, QUICK, look_at
from ml.tracking.geometry import OUTWARDS, areas, overlaps

SIDES = (0.1, 0.2, 0.35)  # of the squares that are tried, in picture heights
MOST_LOOKS = 12
PERHAPS, SURELY = 0.08, 0.8  # shares of lying


def without_lying(still: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """A background for the still: its small `picture`, with whoever clearly lies in it painted out."""
    hole = np.zeros(picture.shape[:2], np.uint8)
    for box in _salient(picture):
        if look_at(crop(still, box, 0, QUICK)).share("lying") > PERHAPS:
            shares = [look_at(crop(still, box, 0, CLOSE, zoom)).share("lying") for zoom in (1, 0.72)]
            left, top, right, bottom = (
                np.rint((box + OUTWARDS * (box[2] - box[0]) / 2) * len(picture)).clip(0).astype(int)
            )
            hole[top:bottom, left:right] |= np.mean(shares) > SURELY
    return cv2.inpaint(picture, hole, 3, cv2.INPAINT_TELEA)


def _compact_contrast(picture: np.ndarray, length: int) -> np.ndarray:
    """How far each pixel is lighter or darker than any line of this length through it, so poles and edges get 0."""
    lines = np.ones((1, length), np.uint8), np.ones((length, 1), np.uint8)
    lighter, darker = (
        cv2.min(*(cv2.morphologyEx(picture, operation, line) for line in lines))
        for operation in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
    )
    return cv2.max(lighter, darker).max(axis=2).astype(np.float32)


def _salient(picture: np.ndarray) -> np.ndarray:
    """Squares that stand out from plain surroundings, as a body does from the ground, the boldest first."""
    rows, peaks = len(picture), []
    for side in SIDES:
        pixels = max(3, round(side * rows)) | 1
        contrast = _compact_contrast(picture, 3 * pixels // 2)
        inside = cv2.GaussianBlur(contrast, (0, 0), pixels / 4)
        # A median, since one side may well be a wall or a car.
        around = cv2.medianBlur(cv2.blur(contrast, (3, 3)).astype(np.uint8), min(2 * pixels + 1, 255))
        boldness = inside / (around + 3.0)
        y, x = np.nonzero(boldness == cv2.dilate(boldness, np.ones((pixels, pixels), np.uint8)))
        peaks.append(np.column_stack([boldness[y, x], x / rows, y / rows, np.full(len(x), side)]))
    squares = np.zeros((0, 4))
    for _, x, y, side in sorted(np.concatenate(peaks).tolist(), reverse=True)[: 20 * MOST_LOOKS]:
        square = np.array([x, y, x, y]) + OUTWARDS * side / 2
        is_inside = side / 3 < min(x, y, picture.shape[1] / rows - x, 1 - y)
        if is_inside and not (overlaps(squares, square) > np.maximum(areas(squares), side**2) / 5).any():
            squares = np.vstack([squares, square])
    return squares[:MOST_LOOKS]
