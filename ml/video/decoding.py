"""Decodes a video file packet by packet, going on past whatever is damaged."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import av

from ml.errors import VideoError
from ml.video import headers
from ml.video.clock import Clock, Stamped
from ml.video.container import STILL_IMAGE, open_container, packets_of
from ml.video.notes import clock_time, counted
from ml.video.source import Source


class FileSource(Source):
    def __init__(self, path: Path, resources: ExitStack) -> None:
        self.container, self.stream = resources.enter_context(open_container(path))
        self._size = path.stat().st_size
        self._stated_step = headers.stated_step(self.container, self.stream)
        self.step = self._stated_step or 1 / headers.ASSUMED_RATE
        self.pixel_aspect = self.stream.sample_aspect_ratio
        self.recorded_at = headers.recorded_at(self.container, self.stream)
        self.expected_duration = headers.stated_duration(self.container, self.stream)
        self.has_sound_track = bool(self.container.streams.audio)
        self._position = 0
        self._lost = self._patched = 0

    @property
    def share_read(self) -> float:
        return min(1.0, self._position / self._size)

    def pictures(self) -> Iterator[Stamped[av.VideoFrame]]:
        unit = float(self.stream.time_base or 0)
        count = 0
        for picture in self._decode():
            count += 1
            if picture.is_corrupt:
                self._patched += 1
                self.damaged = True
            yield Stamped.of(picture, unit)
        if not count:
            raise VideoError("No frame of the video can be decoded: it is damaged, encrypted or empty.")
        if count == 1 and self.container.format.name in ("gif", "jpeg_pipe"):
            raise VideoError(STILL_IMAGE)

    def _decode(self) -> Iterator[av.VideoFrame]:
        decoder = self.stream.codec_context
        for packet in packets_of(self.container, self.stream):
            if packet is not None:
                self._position = packet.pos or self._position
                yield from self._try(decoder, packet)
        yield from self._try(decoder, None)
        self._position = self._size

    def _try(self, decoder: av.VideoCodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            return decoder.decode(packet)
        except av.FFmpegError:
            self._lost += 1
            self.damaged = True
            return []

    def notes(self, clock: Clock) -> list[str]:
        notes = []
        if not clock.has_stamps:
            origin = "as the stream states" if self._stated_step else "which is assumed"
            notes.append(f"The file has no timestamps; times are at {1 / self.step:.4g} frames/s, {origin}.")
        if self._lost:
            notes.append(f"Skipped {counted(self._lost, 'damaged frame')} that could not be decoded.")
        if self._patched:
            notes.append(f"Patched up {counted(self._patched, 'damaged frame')}, which may look smeared.")
        if self.expected_duration and self.expected_duration - clock.time > 3 * clock.step:
            notes.append(f"The file is cut short at {clock_time(clock.time)}.")
        return notes
