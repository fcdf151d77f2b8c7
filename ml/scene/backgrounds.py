"""The camera's empty scene as the normal footage shows it, once for each kind of light."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from ml.formats.archive import Arrays
from ml.formats.features import Features
from ml.scene.registration import IDENTITY, homography_between, keypoints_of
from ml.tracking.foreground import aligned, difference, median, shrink, tolerance
from ml.tracking.stills import WHOLE_EVERY, StillReader

MOST_WINDOWS, WINDOW_SECONDS, WINDOW_STILLS = 32, 30.0, 11
MOST_BACKGROUNDS, MOST_TRIED = 8, 3
ALIKE = 0.01  # the share of pixels in which two backgrounds may differ, for one to stand for both


@dataclass(frozen=True, eq=False)
class Window:
    """The scene during a short stretch of one clip."""

    path: Path  # of the clip's features
    picture: np.ndarray  # the median of its stills
    flutter: np.ndarray  # how far they lie from that
    still: np.ndarray  # the last of them, at full size


@dataclass(frozen=True)
class Backgrounds:
    pictures: np.ndarray  # [n, row, column, BGR]; there are none if the footage had no stills
    flutter: np.ndarray  # [row, column] how far each pixel strays with nothing in view, as water and leaves do
    # [n, 4] where somebody seemed to lie throughout unsorted footage, and is painted out
    bodies: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros((0, 2, 2, 3), np.uint8), np.zeros((2, 2), np.uint8))

    @classmethod
    def of(cls, chosen: Sequence[Window], windows: Sequence[Window]) -> Self:
        if not windows:
            return cls.empty()
        # What strays in only some of the footage is a passer-by, and must not dull the camera there.
        flutter = np.sort([window.flutter for window in windows], axis=0)[(len(windows) - 1) // 2]
        return cls(np.array([window.picture for window in chosen]), flutter)

    def for_picture(self, picture: np.ndarray, homography: np.ndarray) -> tuple[list[np.ndarray], np.ndarray | None]:
        """The backgrounds in a picture's own frame, and the flutter.

        `homography` takes that picture to the learned view, in picture heights.
        """
        if not len(self.pictures):
            return [], None
        rows, columns = picture.shape[:2]
        if self.flutter.shape == (rows, columns) and (homography == IDENTITY).all():
            return list(self.pictures), self.flutter
        learned = self.pictures.shape[1]
        matrix = np.diag([learned, learned, 1.0]) @ homography @ np.diag([1 / rows, 1 / rows, 1.0])

        def warped(source: np.ndarray, outside: np.ndarray) -> np.ndarray:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            return cv2.warpPerspective(source, matrix, (columns, rows), outside.copy(), flags, cv2.BORDER_TRANSPARENT)

        return [warped(each, picture) for each in self.pictures], warped(self.flutter, np.zeros_like(picture[..., 0]))

    def register(self, picture: np.ndarray) -> np.ndarray | None:
        """The homography from a picture to the learned view, if it shows that view."""
        if not len(self.pictures):
            return None
        seen, aspect = keypoints_of(picture), picture.shape[1] / picture.shape[0]
        by_brightness = np.argsort(abs(self.pictures.mean(axis=(1, 2, 3)) - picture.mean()))[:MOST_TRIED]
        tries = (homography_between(seen, keypoints_of(self.pictures[row]), aspect) for row in by_brightness)
        return next((homography for homography in tries if homography is not None), None)

    @property
    def arrays(self) -> Arrays:
        return vars(self)


def windows_of(clips: Sequence[Features]) -> list[Window]:
    """Evenly over the footage, and all of one size."""
    windows = [window for clip, part in spread(clips, MOST_WINDOWS) if (window := _window(clip, part))]
    size = windows[0].flutter.shape[::-1] if windows else ()
    return [replace(it, picture=cv2.resize(it.picture, size), flutter=cv2.resize(it.flutter, size)) for it in windows]


def distinct(windows: Sequence[Window]) -> list[Window]:
    """A few that can stand for all: farthest first, from the most typical."""
    if not windows:
        return []
    sample = [window.picture[::4, ::4] for window in windows]
    unlike = np.array([[np.mean(difference(one, other) > tolerance(one)) for other in sample] for one in sample])
    chosen = [int(unlike.sum(axis=1).argmin())]
    while len(chosen) < MOST_BACKGROUNDS and (gaps := unlike[chosen].min(axis=0)).max() > ALIKE:
        chosen.append(int(gaps.argmax()))
    return [windows[row] for row in chosen]


def spread(clips: Sequence[Features], most: int) -> list[tuple[Features, range]]:
    """Up to so many parts of clips, evenly over the footage. Each is long enough to hold a whole still."""
    parts = []
    for clip in clips:
        count = max(1, min(most, int(clip.facts.footage_seconds // (2 * WHOLE_EVERY))))
        edges = np.linspace(0, clip.facts.frames, count + 1).astype(int).tolist()
        parts += [(clip, range(first, end)) for first, end in pairwise(edges)]
    return [parts[row] for row in np.linspace(0, len(parts) - 1, min(most, len(parts))).round().astype(int)]


def _window(clip: Features, frames: range) -> Window | None:
    reader = StillReader(clip.facts.width, clip.facts.height)
    pictures: list[np.ndarray] = []
    step, due = min(WINDOW_SECONDS, clip.facts.footage_seconds) / WINDOW_STILLS, 0.0
    for chunk in clip.chunks(frames.start, frames.stop - 1):
        reader.add(chunk)
        for time in chunk.times[-chunk.first_frame % 4 :: 4].tolist():
            reader.seek(time)
            if reader.time is not None and time >= due and len(pictures) < WINDOW_STILLS:
                pictures.append(shrink(reader.picture()))
                due = time + step
        if len(pictures) == WINDOW_STILLS or clip.version == 1:
            break
    if not pictures:
        return None
    stack = [aligned(each, pictures[0]) for each in pictures]
    background = median(stack)
    strays = median([difference(each, background) for each in stack])
    return Window(clip.path, background, cv2.convertScaleAbs(cv2.blur(strays, (7, 7)), alpha=3), reader.picture())
