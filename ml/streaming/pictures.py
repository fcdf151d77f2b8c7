"""Annotated pictures for whoever watches a clip being scored."""

import numpy as np

from ml.formats.result import Boxes
from ml.streaming.listener import Listener
from ml.video.drawing import draw_boxes
from ml.video.reader import Frame

ROWS = 480
_NO_BOXES = Boxes.empty()


class LivePictures:
    """Scores trail the decoder by a chunk, so a wanted frame is kept until its boxes are known."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._waiting: tuple[int, np.ndarray] | None = None
        self._width = self._height = 0

    def opened(self, width: int, height: int) -> None:
        self._width, self._height = width, height

    def look(self, frame: Frame) -> None:
        if self._waiting is None and frame.decoded and self._listener.wants_picture():
            self._waiting = frame.index, frame.bgr(min(ROWS, self._height))

    def scored(self, end_frame: int, boxes: Boxes = _NO_BOXES) -> None:
        if self._waiting is not None and self._waiting[0] < end_frame:
            (index, picture), self._waiting = self._waiting, None
            self._listener.picture(index, draw_boxes(picture, boxes.between(index, index), self._width))
