"""The paper's preprocessing: denoise and sharpen, resize, ignore redundant frames and subtract the background."""

import cv2
import numpy as np

from ml.formats.archive import Arrays
from ml.tracking.base import Extractor
from ml.video.reader import Frame
from ml.video.views import enhance

SIDE = 100  # pixels, whatever the picture's shape
ENHANCED_SIDE = 400  # any smaller, and denoising wipes out thin things such as a bicycle's frame
RATE = 15  # frames analysed a second, at most
CONTRAST = 48  # the spread of grey levels that each frame is brought to, so that exposure does not count
LEAST_CONTRAST = 12  # a blanker picture is not stretched further, or its noise would be
NOISE = 2  # grey levels of change that count for nothing
LONGEST_REPEAT = 0.25  # seconds; a picture that stays longer is a still scene, not a recorder's padding


class VolumeExtractor(Extractor):
    """Keeps `differences` (int8 [n, SIDE, SIDE]) from the background, and the `frames` that they belong to."""

    def __init__(self, width: int, height: int) -> None:
        super().__init__(width, height)
        self._background: np.ndarray | None = None
        self._analysed_at = 0.0
        self._frames: list[int] = []
        self._differences: list[np.ndarray] = []

    def add(self, frame: Frame) -> bool:
        background = None if frame.after_gap else self._background
        waited = frame.time - self._analysed_at
        if background is not None and waited < 0.85 / RATE:
            return False
        picture = _prepared(frame)
        change = picture - (picture if background is None else background)
        difference = (change - change.clip(-NOISE, NOISE)).clip(-127, 127).astype(np.int8)
        if background is not None and waited < LONGEST_REPEAT and _redundant(difference):
            return True
        self._background, self._analysed_at = picture, frame.time
        self._frames.append(frame.index)
        self._differences.append(difference)
        return True

    def take(self, last: bool) -> Arrays:
        taken: Arrays = {
            "frames": np.array(self._frames, np.int64),
            "differences": np.array(self._differences, np.int8).reshape(-1, SIDE, SIDE),
        }
        self._frames, self._differences = [], []
        return taken


def _prepared(frame: Frame) -> np.ndarray:
    rows = min(ENHANCED_SIDE, frame.layout.height)
    enhanced = enhance(cv2.resize(frame.luma(rows), (ENHANCED_SIDE, ENHANCED_SIDE)))
    small = cv2.resize(enhanced, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    mean, spread = (value.item() for value in cv2.meanStdDev(small))
    return (small.astype(np.float32) - mean) * (CONTRAST / max(spread, LEAST_CONTRAST))


def _redundant(difference: np.ndarray) -> bool:
    # Compression makes a repeated frame differ a little from its original.
    return int(np.count_nonzero(np.abs(difference) > 2 * NOISE)) < 3
