"""Boxes as [..., 4] left, top, right, bottom. Shapes broadcast."""

import numpy as np

OUTWARDS = np.array([-1, -1, 1, 1])  # times a margin, grows a box


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def feet(boxes: np.ndarray) -> np.ndarray:
    """The middle of the lower edge."""
    return np.stack([centres(boxes)[..., 0], boxes[..., 3]], axis=-1)


def sizes(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: np.ndarray) -> np.ndarray:
    return _product(sizes(boxes))


def overlaps(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The area that they have in common."""
    sides = np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2])
    return _product(np.maximum(sides, 0))


def _product(sides: np.ndarray) -> np.ndarray:
    return sides[..., 0] * sides[..., 1]  # `prod` is slow along a short axis


def union(boxes: np.ndarray) -> np.ndarray:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def transformed(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """[..., 2] points under a 3×3 matrix."""
    moved = points @ homography[:, :2].T + homography[:, 2]
    return moved[..., :2] / moved[..., 2:]
