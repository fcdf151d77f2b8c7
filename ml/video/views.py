"""Three views of a frame: as recorded, enhanced, and its difference from the background."""

from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from ml.video.stills import frames_from, still_at

View = Literal["original", "enhanced", "difference"]

BACKGROUND_ROWS = 480  # at most
BACKGROUND_SHARED_BY = 10  # seconds of a clip whose moments use the same background
DIFFERENCE_GAIN = 3


def enhance(image: np.ndarray) -> np.ndarray:
    """Denoise with a median filter, then sharpen with an unsharp mask. Takes and gives uint8, gray or BGR."""
    denoised = cv2.medianBlur(image, 3)
    return cv2.addWeighted(denoised, 1.8, cv2.GaussianBlur(denoised, (5, 5), 1.2), -0.8, 0)


def picture(playback_mp4: Path, time: float, view: View = "original", rows: int | None = None) -> np.ndarray:
    """The BGR picture of one view at `time`."""
    original = still_at(playback_mp4, time, rows)
    if view == "original":
        return original
    if view == "enhanced":
        return enhance(original)
    height, width = original.shape[:2]
    middle = (time // BACKGROUND_SHARED_BY + 0.5) * BACKGROUND_SHARED_BY
    background = _background(playback_mp4, playback_mp4.stat().st_mtime_ns, middle, min(height, BACKGROUND_ROWS))
    gray = cv2.resize(cv2.cvtColor(original, cv2.COLOR_BGR2GRAY), background.shape[::-1], interpolation=cv2.INTER_AREA)
    difference = cv2.convertScaleAbs(cv2.absdiff(enhance(gray), background), alpha=DIFFERENCE_GAIN)
    return cv2.cvtColor(cv2.resize(difference, (width, height)), cv2.COLOR_GRAY2BGR)


@lru_cache(maxsize=8)
def _background(playback_mp4: Path, version: int, middle: float, rows: int) -> np.ndarray:
    """The median of pictures from around `middle`. `version` only keeps a rewritten file out of the cache."""
    samples = _samples(playback_mp4, middle - 20, rows, every=4, keyframes_only=True)
    if len(samples) < 5:  # a short clip has few keyframes, and is quick to decode
        samples = _samples(playback_mp4, middle - 5, rows, every=0.8, keyframes_only=False)
    return enhance(np.sort(np.stack(samples), axis=0)[len(samples) // 2])


def _samples(playback_mp4: Path, start: float, rows: int, every: float, keyframes_only: bool) -> list[np.ndarray]:
    samples, due = [], -1.0
    with closing(frames_from(playback_mp4, start, keyframes_only=keyframes_only)) as frames:
        for frame in frames:
            if frame.time >= due:
                samples.append(cv2.cvtColor(frame.bgr(rows), cv2.COLOR_BGR2GRAY))
                due = frame.time + every
            if len(samples) == 9:
                break
    return samples
