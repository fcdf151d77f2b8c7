"""How a caller watches a clip being read and scored."""

import numpy as np

from ml.runtime.progress import Progress


class Listener:
    """Hears nothing; override what you need. An exception raised from any method cancels the work."""

    def opened(self, width: int, height: int, expected_duration: float | None, threshold: float | None) -> None:
        """The clip is readable. The duration is only its header's claim; the threshold is None without a model."""

    def progress(self, stage: str, share: float) -> None:
        """See ml.runtime.progress."""

    def scores(self, first_frame: int, times: np.ndarray, scores: np.ndarray) -> None:
        """Final scores, in order and with no holes."""

    def wants_picture(self) -> bool:
        """Asked at nearly every frame, so it must be cheap."""
        return False

    def picture(self, frame_index: int, bgr: np.ndarray) -> None:
        """A frame that was wanted, with its boxes drawn, at most 480 rows high."""


class ProgressListener(Listener):
    """Hears only progress."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def progress(self, stage: str, share: float) -> None:
        self._progress(stage, share)
