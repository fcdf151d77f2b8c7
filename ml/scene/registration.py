"""Where a bumped or drifting camera's picture lies in the view that it learned."""

from bisect import bisect_right
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from ml.tracking.geometry import transformed
from ml.tracking.tracks import Tracks

T = TypeVar("T", bound=Tracks)

FEWEST_MATCHES = 25
LEAST_OVERLAP = 0.6  # of the picture; a camera that was turned further has a new view
MOST_ZOOM = 1.3
UNMOVED = 0.015  # picture heights
IDENTITY = np.eye(3)

Keypoints = tuple[np.ndarray, np.ndarray]  # positions in picture heights, and SIFT descriptors


class Registration:
    """A stream's homographies, from its picture to the learned view in picture heights, each from some frame on."""

    def __init__(self) -> None:
        self._frames, self._homographies = [0], [IDENTITY]
        self.moved_at: float | None = None  # when the camera was first found to have moved

    def change(self, frame: int, time: float, homography: np.ndarray) -> None:
        if not np.array_equal(homography, self._homographies[-1]):
            self._frames.append(frame)
            self._homographies.append(homography)
            self.moved_at = time if self.moved_at is None else self.moved_at

    def at(self, frame: int) -> np.ndarray:
        return self._homographies[max(bisect_right(self._frames, frame) - 1, 0)]

    def forget_before(self, frame: int) -> None:
        spent = max(bisect_right(self._frames, frame) - 1, 0)
        del self._frames[:spent], self._homographies[:spent]

    def apply(self, tracks: T, *, inverse: bool = False) -> T:
        """The tracks in the learned view, or back in the picture."""
        if self.moved_at is None or not len(tracks):
            return tracks
        box, velocity = tracks.box.copy(), tracks.velocity.copy()
        which = (np.searchsorted(self._frames, tracks.frame, side="right") - 1).clip(0)
        for number in np.unique(which).tolist():
            matrix = np.linalg.inv(self._homographies[number]) if inverse else self._homographies[number]
            rows = which == number
            centre, half = tracks.centre[rows], tracks.size[rows] / 2 * np.linalg.det(matrix[:2, :2]) ** 0.5
            moved = transformed(centre, matrix)
            velocity[rows] = (transformed(centre + 0.01 * velocity[rows], matrix) - moved) / 0.01
            box[rows] = np.hstack([moved - half, moved + half])
        return replace(tracks, box=box, velocity=velocity)


def keypoints_of(picture: np.ndarray) -> Keypoints:
    """Equalised first, so that night matches day."""
    gray = cv2.createCLAHE(3.0, (6, 6)).apply(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
    points, descriptors = cv2.SIFT.create(1000, contrastThreshold=0.02).detectAndCompute(gray, None)
    positions = np.array([point.pt for point in points], np.float32).reshape(-1, 2) / len(picture)
    return positions, np.zeros((0, 128), np.float32) if descriptors is None else descriptors


def homography_between(seen: Keypoints, learned: Keypoints, aspect: float) -> np.ndarray | None:
    """None unless the two show the same view, over most of the picture."""
    if min(len(seen[0]), len(learned[0])) < FEWEST_MATCHES:
        return None
    pairs = cv2.BFMatcher().knnMatch(seen[1], learned[1], k=2)
    matches = [(best.queryIdx, best.trainIdx) for best, second in pairs if best.distance < 0.8 * second.distance]
    if len(matches) < FEWEST_MATCHES:
        return None
    here, there = (
        points[list(rows)] for (points, _), rows in zip((seen, learned), zip(*matches, strict=True), strict=True)
    )
    homography, inliers = cv2.findHomography(here, there, cv2.RANSAC, 0.015)  # the USAC methods assume pixels
    # A recorder's caption matches on any camera, so the matches must be spread out.
    if homography is None or inliers.sum() < FEWEST_MATCHES or here[inliers.ravel() > 0].std(axis=0).min() < 0.08:
        return None
    grid = np.stack(np.meshgrid(np.linspace(0.05, 0.95, 10) * aspect, np.linspace(0.05, 0.95, 10)), axis=-1)
    moved = transformed(grid, homography)
    overlap = ((moved > 0) & (moved < (aspect, 1))).all(axis=-1).mean()
    if overlap < LEAST_OVERLAP or not MOST_ZOOM**-2 < np.linalg.det(homography[:2, :2]) < MOST_ZOOM**2:
        return None
    return IDENTITY if np.median(np.linalg.norm(moved - grid, axis=-1)) < UNMOVED else homography
