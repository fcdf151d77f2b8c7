"""Square crops of a still, prepared for the image encoder."""

import cv2
import numpy as np

from ml.tracking.geometry import centres, sizes

MARGIN = 1.35
MOST_GAIN = 2.5


def crop(still: np.ndarray, box: np.ndarray, least: float, pixels: int, zoom: float = 1, haze: float = 0) -> np.ndarray:
    """What is in and around a box, `pixels` square. The box, and the `least` side to take, are in picture heights."""
    left, top, side = square_around(still, box, least, zoom)
    scaling = cv2.INTER_AREA if side > pixels else cv2.INTER_CUBIC
    square = cv2.resize(still[top : top + side, left : left + side], (pixels, pixels), interpolation=scaling)
    # Snow seems hazy too, but then somebody in dark clothes shows that it is not.
    return well_lit(square - np.uint8(min(haze, square.min())))


def square_around(still: np.ndarray, box: np.ndarray, least: float, zoom: float) -> tuple[int, int, int]:
    """The left, top and side of a crop, in the still's pixels."""
    rows, columns = still.shape[:2]
    side = max(2, min(round(max(MARGIN * sizes(box).max(), least) * rows / zoom), rows, columns))
    left, top = np.rint(centres(box) * rows - side / 2).clip(0, (max(columns - side, 0), max(rows - side, 0)))
    return int(left), int(top), side


def well_lit(picture: np.ndarray) -> np.ndarray:
    """The encoder knows well-lit photographs, so a dark picture is brightened and a street lamp's tint is halved."""
    highlights = np.quantile(picture[::4, ::4].reshape(-1, 3), 0.98, axis=0) + 8
    gain = np.clip(200 / highlights.max(), 1, MOST_GAIN) * np.sqrt(highlights.max() / highlights)
    return cv2.transform(picture, np.diag(gain))
