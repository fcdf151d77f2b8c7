"""Whether a live camera that is sending still sees: its picture may be frozen, or its lens covered."""

from typing import Literal

import cv2
import numpy as np

from ml.video.frame import Frame

Blindness = Literal["frozen", "covered"]

ROWS = 72
SAMPLE_SECONDS = 1.0
# Noise changes at least 40% of a real scene's pixels between two keyframes, however still and compressed it is.
FROZEN_SHARE, LIVELY_SHARE = 0.1, 0.3
MOVEMENT = 16  # gray levels, in the small picture
DETAIL = 4  # gray levels that a pixel differs from those around it
BLANK = 0.25  # of the usual share of such pixels
LEAST_DETAIL = 0.002
USUAL_SECONDS = 120  # over which that is averaged, so that dusk is no cover
RECOVERY_SECONDS = 3.0


class BlindnessWatch:
    """`cause` is set once the picture has been bad for `patience` seconds, and `sees` once it has been good a while."""

    def __init__(self, patience: float) -> None:
        self.cause: Blindness | None = None
        self.sees = False
        self.since = 0.0  # when the picture went bad
        self._patience = patience
        self._sampled_at = self._keyframe_at = -np.inf
        self._keyframe: np.ndarray | None = None
        self._frozen_picture: np.ndarray | None = None
        self._frozen_since: float | None = None
        self._covered_since: float | None = None
        self._good_since: float | None = None
        self._usual_detail = 0.0
        self._has_compared = False

    def add(self, frame: Frame, now: float, wrong_view: bool | None = None) -> None:
        """`now` is in seconds that run on across reconnections. `wrong_view` is a model's word, if there is one."""
        is_keyframe = frame.picture.key_frame and now - self._keyframe_at >= SAMPLE_SECONDS / 2
        if not is_keyframe and now - self._sampled_at < SAMPLE_SECONDS:
            return
        self._sampled_at = now
        if is_keyframe:
            self._compare(frame, now)
        elif self._frozen_picture is not None and self._has_moved(frame):
            self._frozen_picture = self._frozen_since = self._keyframe = None
        is_covered = self._is_blank(frame) if wrong_view is None else wrong_view
        self._covered_since = (self._covered_since or now) if is_covered else None
        self._conclude(now)

    def _compare(self, keyframe: Frame, now: float) -> None:
        """Between keyframes, an encoder repeats a still scene exactly, so only they tell."""
        plane = keyframe.picture.planes[0]
        stored = np.frombuffer(memoryview(plane), np.uint8)[: plane.height * plane.line_size].reshape(plane.height, -1)
        step = max(1, plane.height // ROWS)
        before, pixels = self._keyframe, stored[::step, : plane.width : step].copy()
        began, self._keyframe, self._keyframe_at = self._keyframe_at, pixels, now
        if before is None or before.shape != pixels.shape:
            return
        self._has_compared = True
        textured = pixels[:, 1:] != pixels[:, :-1]  # what is pure black or white has no noise
        changed = np.count_nonzero((pixels != before)[:, 1:] & textured) / max(1, int(textured.sum()))
        if self._frozen_picture is None:
            if changed < FROZEN_SHARE:
                self._frozen_picture, self._frozen_since = keyframe.luma(ROWS), began
        elif changed > LIVELY_SHARE or self._has_moved(keyframe):
            self._frozen_picture = self._frozen_since = None

    def _has_moved(self, frame: Frame) -> bool:
        picture, frozen = frame.luma(ROWS), self._frozen_picture
        return frozen is None or picture.shape != frozen.shape or cv2.norm(picture, frozen, cv2.NORM_INF) > MOVEMENT

    def _is_blank(self, frame: Frame) -> bool:
        picture = frame.luma(ROWS)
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
