"""Whether a path passes through an area. Boxes here are left, top, right, bottom as shares of the picture's sides."""

import numpy as np

from ml.tracking.geometry import areas, overlaps

COLUMNS, ROWS = 9, 7  # 63 cells, which a database's signed integer holds as bits
STEPS = 4  # from one row of a path to the next, so that a fast car cannot jump over a small area
INSIDE = 0.25  # of the box or of the area, whichever is smaller


def swept(path: np.ndarray, aspect: float) -> np.ndarray:
    """The boxes along a path of a picture this many times as wide as high."""
    boxes = path[:, 1:] / (aspect, 1, aspect, 1)
    between = boxes[:-1] + np.diff(boxes, axis=0) * (np.arange(STEPS) / STEPS)[:, None, None]
    return np.concatenate([between.reshape(-1, 4), boxes[-1:]])


def passes(boxes: np.ndarray, area: np.ndarray) -> bool:
    return bool((overlaps(boxes, area) > INSIDE * np.minimum(areas(boxes), areas(area))).any())


def cells_of(boxes: np.ndarray) -> int:
    """A bit for each cell of the picture that any of them touches."""
    touched = np.zeros((ROWS, COLUMNS), bool)
    sides = np.array([COLUMNS, ROWS] * 2)
    for left, top, right, bottom in np.unique((boxes * sides).clip(0, sides - 1).astype(int), axis=0).tolist():
        touched[top : bottom + 1, left : right + 1] = True
    return sum(1 << cell for cell in np.flatnonzero(touched).tolist())
