"""Decodes a live recording's packets into the frames that reading its files gives later."""

from fractions import Fraction

import av

from ml.video.container import new_decoder, skip_deblocking
from ml.video.frame import Frame, Layout
from ml.video.rtsp import Coding
from ml.video.spool import Record
from ml.video.timestamps import GAP_STEPS, SHORTEST_GAP, SHORTEST_STEP, TICKS_PER_SECOND


class LiveDecoding:
    """Frames are numbered and timed from the recording's first."""

    def __init__(self, coding: Coding, start: float) -> None:
        self.layout = Layout(max(1, round(coding.width * Fraction(coding.pixel_aspect))), coding.height)
        self.is_damaged = False  # the present file
        self._decoder = new_decoder(coding.codec)
        skip_deblocking(self._decoder, coding.width, coding.height)
        self._origin, self.file_start = start, 0.0
        self._count, self._time, self._step = 0, -SHORTEST_STEP, float("inf")

    def begin(self, start: float) -> None:
        """The next file, whose first packet is at this time on the camera's clock."""
        self._decoder.flush_buffers()
        self.file_start, self.is_damaged = start - self._origin, False

    def decode(self, record: Record | None) -> list[Frame]:
        """None ends the file, and gives the frames that were held back."""
        packet = record and av.Packet(record.content)
        if record and packet is not None:
            packet.pts, packet.is_keyframe = record.ticks, record.is_keyframe
        try:
            return [self._frame(picture) for picture in self._decoder.decode(packet)]
        except av.FFmpegError:
            self.is_damaged = True
            return []

    def _frame(self, picture: av.VideoFrame) -> Frame:
        stamped = self.file_start + (picture.pts or 0) / TICKS_PER_SECOND
        time = round(max(stamped, self._time + SHORTEST_STEP) * TICKS_PER_SECOND) / TICKS_PER_SECOND
        self.is_damaged |= picture.is_corrupt or time - stamped > SHORTEST_STEP
        step, self._time, self._count = time - self._time, time, self._count + 1
        after_gap, self._step = step > max(SHORTEST_GAP, GAP_STEPS * self._step), step
        return Frame(self._count - 1, time, after_gap and self._count > 2, picture, self.layout)
