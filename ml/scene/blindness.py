"""Whether a camera that is sending still sees: its picture may be frozen, or its lens covered."""

from collections import deque
from typing import Literal

import cv2
import numpy as np

from ml.video.frame import Frame

Blindness = Literal["frozen", "covered"]

ROWS = 72
SAMPLE_SECONDS, BETWEEN_SECONDS = 1.0, 0.4
KEYFRAMES_KEPT = 32
# Noise changes at least 40% of a real scene's pixels between two keyframes, however still and compressed it is.
FROZEN_SHARE, LIVELY_SHARE = 0.1, 0.3
STIRRING_SHARE = 0.02  # between two of the frames that follow a keyframe
MOVEMENT = 16  # gray levels, in the small picture
DETAIL = 4  # gray levels that a pixel differs from those around it
BLANK = 0.25  # of the usual share of such pixels
LEAST_DETAIL = 0.002
USUAL_SECONDS = 120  # over which that is averaged, so that dusk is no cover
RECOVERY_SECONDS = 5.0


class BlindnessWatch:
    """`cause` is set once the picture has been bad for `patience` seconds, and `sees` once it has been good a while."""

    def __init__(self, patience: float) -> None:
        self.cause: Blindness | None = None
        self.sees = False
        self.since = 0.0  # when the picture went bad
        self._patience = patience
        self._sampled_at = self._keyframe_at = self._between_at = -np.inf
        self._keyframes: deque[np.ndarray] = deque(maxlen=KEYFRAMES_KEPT)
        self._between: np.ndarray | None = None
        self._stir = 0.0
        self._still: np.ndarray | None = None  # the picture when it last moved
        self._moved_at = 0.0
        self._frozen_since: float | None = None
        self._covered_since: float | None = None
        self._good_since: float | None = None
        self._usual_detail = 0.0
        self._has_compared = False

    @property
    def seems_frozen(self) -> bool:
        return self._frozen_since is not None

    def add(self, frame: Frame, now: float, wrong_view: bool | None = None) -> None:
        """`now` is in seconds that run on across reconnections. `wrong_view` is a model's word, if there is one."""
        if frame.picture.key_frame and now - self._keyframe_at >= BETWEEN_SECONDS:
            self._compare(frame, now)
        elif now - max(self._keyframe_at, self._between_at) >= BETWEEN_SECONDS:
            before, self._between, self._between_at = self._between, _pixels(frame), now
            self._stir = 0.0 if before is None else _changed(self._between, before)
        if now - self._sampled_at < SAMPLE_SECONDS:
            return
        self._sampled_at, picture = now, frame.luma(ROWS)
        if (
            self._still is None
            or self._still.shape != picture.shape
            or cv2.absdiff(picture, self._still).max() > MOVEMENT
        ):
            self._still, self._moved_at, self._frozen_since = picture, now, None
        is_covered = self._is_blank(picture) if wrong_view is None else wrong_view
        self._covered_since = (self._covered_since or now) if is_covered else None
        self._conclude(now)

    def _compare(self, keyframe: Frame, now: float) -> None:
        """An encoder's output for one picture may vary, but comes round again, and settles between keyframes."""
        pixels, began, stir = _pixels(keyframe), self._keyframe_at, self._stir
        changed = min((_changed(pixels, earlier) for earlier in self._keyframes), default=None)
        self._keyframes.append(pixels)
        self._keyframe_at, self._between, self._stir = now, None, 0.0
        if changed is None:
            return
        self._has_compared = True
        if self._frozen_since is None:
            is_still = self._moved_at <= min(began, now - 2 * SAMPLE_SECONDS)
            if is_still and changed < FROZEN_SHARE and stir < STIRRING_SHARE:
                self._frozen_since = began
        elif changed > LIVELY_SHARE or stir > 2 * STIRRING_SHARE:
            self._frozen_since = None

    def _is_blank(self, picture: np.ndarray) -> bool:
        detail = float(np.mean(cv2.absdiff(picture, cv2.blur(picture, (5, 5))) > DETAIL))
        if detail < max(LEAST_DETAIL, BLANK * self._usual_detail):
            return True
        self._usual_detail += (detail - self._usual_detail) * (
            SAMPLE_SECONDS / USUAL_SECONDS if self._usual_detail else 1
        )
        return False

    def _conclude(self, now: float) -> None:
        bad: dict[Blindness, float | None] = {"covered": self._covered_since, "frozen": self._frozen_since}
        for cause, since in bad.items():
            if since is not None:
                self._good_since, self.sees = None, False
                if self.cause is None and now - since >= self._patience:
                    self.cause, self.since = cause, since
                return
        self._good_since = self._good_since or now
        if self._has_compared and now - self._good_since >= RECOVERY_SECONDS:
            self.cause, self.sees = None, True


def _pixels(frame: Frame) -> np.ndarray:
    """A grid of its brightness as stored, since scaling would average the noise away."""
    plane = frame.picture.planes[0]
    stored = np.frombuffer(memoryview(plane), np.uint8)[: plane.height * plane.line_size].reshape(plane.height, -1)
    step = max(1, plane.height // ROWS)
    return stored[::step, : plane.width : step].copy()


def _changed(pixels: np.ndarray, before: np.ndarray) -> float:
    """The share that differ at all, leaving out flat parts: what is pure black or white has no noise."""
    if pixels.shape != before.shape:
        return 1.0
    textured = pixels[:, 1:] != pixels[:, :-1]
    return int(np.count_nonzero((pixels != before)[:, 1:] & textured)) / max(1, int(np.count_nonzero(textured)))
