"""The parts of the picture that a user asked to ignore."""

from collections.abc import Sequence

import cv2
import numpy as np

# Polygons, each a list of [x, y] corners in shares (0 to 1) of the picture's width and height.
Zones = Sequence[Sequence[Sequence[float]]]

_FRACTION_BITS = 4


def zone_mask(zones: Zones, rows: int, columns: int) -> np.ndarray:
    """A boolean picture of this size, true inside any zone."""
    mask = np.zeros((rows, columns), np.uint8)
    # One at a time: drawn together, the overlap of two polygons would count as a hole.
    for zone in zones:
        corners = (np.asarray(zone) * (columns, rows) - 0.5) * 2**_FRACTION_BITS
        cv2.fillPoly(mask, [corners.round().astype(np.int32)], (1,), shift=_FRACTION_BITS)
    return mask.astype(bool)
