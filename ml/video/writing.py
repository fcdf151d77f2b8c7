"""Writes MP4 files that every browser plays."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from ml.runtime.atomic_write import written_whole
from ml.video.timestamps import TICKS_PER_SECOND

TIME_BASE = Fraction(1, TICKS_PER_SECOND)
KEYFRAME_SECONDS = 2  # bounds the decoding behind a seek or a thumbnail
FRAGMENT_SECONDS = 10.0  # the index holds at most 65,535 fragments
BT709, SMPTE170M = 1, 6  # FFmpeg's numbers for the colour matrices, as streams are tagged


def ticks(seconds: float) -> int:
    return round(seconds * TICKS_PER_SECOND)


@contextmanager
def new_mp4(path: Path, in_fragments: bool = False) -> Iterator[OutputContainer]:
    """An MP4 with its index in front, which appears at `path` only once it is whole.

    In fragments, that index lists only the fragments, and a reader loads the frame tables of just those it needs.
    """
    options = {"movflags": "+faststart", "video_track_timescale": str(TICKS_PER_SECOND)}
    if in_fragments:
        options["movflags"] = "+frag_keyframe+delay_moov+default_base_moof+global_sidx"
        options["min_frag_duration"] = str(round(FRAGMENT_SECONDS * av.time_base))
    # FFmpeg gets the draft's name, since it opens the file a second time to move the index.
    with written_whole(path) as draft, av.open(f"file:{draft.name}", "w", "mp4", container_options=options) as output:
        yield output


class Encoder:
    """An H.264 stream whose frames keep the times given. Odd sizes are scaled up a pixel, as 4:2:0 demands."""

    def __init__(self, output: OutputContainer, width: int, height: int, step: float, quality: int = 23) -> None:
        self._output = output
        self._step = ticks(step)
        self._converter = VideoReformatter()
        # Small pictures are shown enlarged, so they get the better preset; large ones cost too much time for it.
        preset = "veryfast" if width * height <= 640 * 480 else "ultrafast"
        rate = Fraction(1 / step).limit_denominator(1001)
        self.stream = output.add_stream("libx264", rate=rate, options={"preset": preset, "crf": str(quality)})
        self.stream.width, self.stream.height = width + width % 2, height + height % 2
        self.stream.pix_fmt = "yuv420p"
        self.stream.time_base = self.stream.codec_context.time_base = TIME_BASE
        self.stream.color_range, self.stream.colorspace = ColorRange.MPEG, SMPTE170M
        self.stream.gop_size = max(1, round(KEYFRAME_SECONDS / step))
        self.stream.max_b_frames = 0  # frames stored as shown make stepping and seeking cheap
        self.stream.thread_count = 1

    def write(self, picture: av.VideoFrame | np.ndarray, time: float) -> None:
        """Add a decoded frame or a BGR array."""
        if isinstance(picture, np.ndarray):
            picture = av.VideoFrame.from_numpy_buffer(picture, "bgr24")
        if not self.stream.codec_context.is_open and picture.colorspace == BT709:
            self.stream.colorspace = BT709  # keeping the source's matrix saves converting every frame
        picture = self._converter.reformat(
            picture,
            self.stream.width,
            self.stream.height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709 if self.stream.colorspace == BT709 else Colorspace.ITU601,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        picture.pts, picture.time_base, picture.pict_type = ticks(time), TIME_BASE, PictureType.NONE
        self._mux(self.stream.encode(picture))

    def finish(self) -> None:
        self._mux(self.stream.encode(None))

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            packet.duration = self._step  # MP4 uses this only for the last frame, which would otherwise never show
            self._output.mux_one(packet)


def write_mp4(path: Path, pictures: Iterable[np.ndarray], size: tuple[int, int], rate: float) -> Path:
    """BGR pictures of `size` (width, height) at a steady rate."""
    with new_mp4(path) as output:
        encoder = Encoder(output, *size, step=1 / rate, quality=20)
        for index, picture in enumerate(pictures):
            encoder.write(picture, index / rate)
        encoder.finish()
    return path
