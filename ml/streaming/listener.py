"""How a caller watches a clip being read and scored."""

import numpy as np

from ml.formats.result import Boxes
from ml.runtime.progress import Progress
from ml.video.drawing import draw_boxes
from ml.video.reader import Frame

PICTURE_ROWS = 480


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


class LivePictures:
    """Annotated frames for a listener. Scores trail the decoder, so a wanted frame waits until its boxes are known."""

    def __init__(self, listener: Listener, width: int, height: int) -> None:
        self._listener, self._width, self._rows = listener, width, min(PICTURE_ROWS, height)
        self._waiting: tuple[int, np.ndarray] | None = None

    def offer(self, frame: Frame) -> None:
        if self._waiting is None and frame.decoded and self._listener.wants_picture():
            self._waiting = frame.index, frame.bgr(self._rows)

    def show(self, end_frame: int, boxes: Boxes) -> None:
        if self._waiting is not None and self._waiting[0] < end_frame:
            (index, picture), self._waiting = self._waiting, None
            self._listener.picture(index, draw_boxes(picture, boxes.between(index, index), self._width))
