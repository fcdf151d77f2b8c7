"""The demo's camera. The world is in metres: x along the walkway, y across it and away, z up."""

from functools import lru_cache

import cv2
import numpy as np

Colour = tuple[int, int, int]  # blue, green, red
Stroke = tuple[list, float, Colour]  # points in the world; a line's thickness in metres, or 0 to fill; its colour

POSITION = np.array([-3.6, -14.5, 6.6])
YAW, PITCH = np.radians(14), np.radians(20.5)
FOCAL_LENGTH = 1.16  # picture widths
SUN = np.array([0.62, -0.3])  # where the shadow of a point one metre up falls
SUBPIXEL_BITS = 4

_FORWARD = np.array([np.sin(YAW) * np.cos(PITCH), np.cos(YAW) * np.cos(PITCH), -np.sin(PITCH)])
_RIGHT = np.array([np.cos(YAW), -np.sin(YAW), 0])
_ROTATION = np.stack([_RIGHT, np.cross(_FORWARD, _RIGHT), _FORWARD])


class Lens:
    def __init__(self, width: int, height: int) -> None:
        self.focal = FOCAL_LENGTH * width
        intrinsic = np.array([[self.focal, 0, width / 2], [0, self.focal, height / 2], [0, 0, 1]])
        self.matrix = intrinsic @ np.column_stack([_ROTATION, -_ROTATION @ POSITION])

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the points are in the picture, and how many pixels a metre covers at each."""
        seen = points @ self.matrix[:, :3].T + self.matrix[:, 3]
        return seen[:, :2] / seen[:, 2:], self.focal / seen[:, 2]

    def paint(self, picture: np.ndarray, strokes: list[Stroke], points: np.ndarray, shadow: bool = True) -> None:
        """Draw strokes, in order, over their shadow. `points` is all their points in one array."""
        if shadow:
            self._shade(picture, strokes, points)
        _draw(picture, strokes, *self.project(points))

    def _shade(self, picture: np.ndarray, strokes: list[Stroke], points: np.ndarray) -> None:
        fallen = np.column_stack([points[:, :2] + points[:, 2:] * SUN, np.zeros(len(points))])
        pixels, scales = self.project(fallen)
        margin = 3 + max(thickness for _, thickness, _ in strokes) * scales.max()
        left, top = np.maximum(pixels.min(axis=0) - margin, 0).astype(int)
        right, bottom = np.maximum(pixels.max(axis=0) + margin, 0).astype(int)
        patch = picture[top:bottom, left:right]
        if patch.size:
            light = np.full_like(patch, 255)
            _draw(light, strokes, pixels - (left, top), scales * 0.6, (186, 166, 156))
            cv2.multiply(patch, cv2.blur(light, (3, 3)), patch, scale=1 / 255)


def points_of(strokes: list[Stroke]) -> np.ndarray:
    return np.array([point for points, _, _ in strokes for point in points], float)


@lru_cache(maxsize=512)
def tint(colour: Colour, factor: float) -> Colour:
    blue, green, red = (min(255, round(channel * factor)) for channel in colour)
    return blue, green, red


def _draw(
    picture: np.ndarray, strokes: list[Stroke], pixels: np.ndarray, scales: np.ndarray, only: Colour | None = None
) -> None:
    fixed, scale_at = (pixels * 2**SUBPIXEL_BITS).astype(np.int32), scales.tolist()
    first = 0
    for points, thickness, colour in strokes:
        outline = [fixed[first : first + len(points)]]
        if thickness:
            width = max(1, round(thickness * scale_at[first]) - 1)  # smoothing adds about a pixel
            cv2.polylines(picture, outline, False, only or colour, width, cv2.LINE_AA, SUBPIXEL_BITS)
        else:
            cv2.fillPoly(picture, outline, only or colour, cv2.LINE_AA, SUBPIXEL_BITS)
        first += len(points)
