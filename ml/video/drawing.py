"""Draws boxes onto pictures, or blurs all else."""

import cv2
import numpy as np

from ml.formats.result import Boxes

RED = (48, 48, 240)  # BGR
BLURRED_CELLS = 16  # along the shorter side. A face that fills a third of the picture is left with five


def draw_boxes(bgr: np.ndarray, boxes: Boxes, source_width: int) -> np.ndarray:
    """A copy of the picture with red boxes, which are given in pixels of a picture `source_width` wide."""
    drawn = bgr.copy()
    height, width = drawn.shape[:2]
    thickness = 1 if height < 200 else max(2, round(height / 300))
    for left, top, right, bottom in _corners(boxes, width / source_width):
        cv2.rectangle(drawn, (left, top), (min(right, width) - 1, min(bottom, height) - 1), RED, thickness)
    return drawn


def blur_around(bgr: np.ndarray, boxes: Boxes, source_width: int) -> np.ndarray:
    """A copy of the picture that is sharp only inside the boxes. The detail is thrown away, so nothing restores it."""
    height, width = bgr.shape[:2]
    cell = min(height, width) / BLURRED_CELLS
    coarse = cv2.resize(bgr, (round(width / cell), round(height / cell)), interpolation=cv2.INTER_AREA)
    blurred = cv2.resize(cv2.GaussianBlur(coarse, (3, 3), 0.6), (width, height), interpolation=cv2.INTER_LINEAR)
    for left, top, right, bottom in _corners(boxes, width / source_width):
        blurred[top:bottom, left:right] = bgr[top:bottom, left:right]
    return blurred


def _corners(boxes: Boxes, scale: float) -> list[list[int]]:
    corners = np.column_stack([boxes.x, boxes.y, boxes.x + boxes.w, boxes.y + boxes.h]) * scale
    return corners.round().clip(0).astype(int).tolist()
