"""Draws boxes onto pictures."""

import cv2
import numpy as np

from ml.formats.result import Boxes

RED = (48, 48, 240)  # BGR


def draw_boxes(bgr: np.ndarray, boxes: Boxes, source_width: int) -> np.ndarray:
    """A copy of the picture with red boxes, which are given in pixels of a picture `source_width` wide."""
    drawn = bgr.copy()
    height, width = drawn.shape[:2]
    corners = np.column_stack([boxes.x, boxes.y, boxes.x + boxes.w, boxes.y + boxes.h]) * (width / source_width)
    thickness = 1 if height < 200 else max(2, round(height / 300))
    for left, top, right, bottom in corners.round().astype(int).tolist():
        cv2.rectangle(drawn, (left, top), (min(right, width) - 1, min(bottom, height) - 1), RED, thickness)
    return drawn
