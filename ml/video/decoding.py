"""Decodes a video file packet by packet, going on past whatever is damaged."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import av

from ml.errors import VideoError
from ml.video import headers
from ml.video.clock import Clock, Stamped
from ml.video.container import STILL_IMAGE
from ml.video.demuxing import Demuxer
from ml.video.notes import clock_time, counted
from ml.video.source import Source

# A packet of these is one frame, unless it is interlaced, so frames that the decoder drops in silence can be counted.
FRAME_A_PACKET = ("h264", "hevc", "mpeg2video")


class FileSource(Source):
    def __init__(self, path: Path, resources: ExitStack) -> None:
        self._demuxer = Demuxer(path, resources)
        container, stream = self._demuxer.container, self._demuxer.stream
        self._format = container.format.name
        self._stated_step = headers.stated_step(container, stream)
        self._cut_short = headers.is_cut_short(path, container)
        self.step = self._stated_step or 1 / headers.ASSUMED_RATE
        self.has_true_stamps = self._format.startswith(headers.TRUE_STAMP_FORMATS)
        self.pixel_aspect = stream.sample_aspect_ratio
        self.recorded_at = headers.recorded_at(path, container, stream)
        self.expected_duration = headers.stated_duration(container, stream)
        self.has_sound_track = bool(container.streams.audio)
        self._codecs: list[str] = []
        self._lead_in = self._failed = self._vanished = self._patched = 0

    @property
    def share_read(self) -> float:
        return min(1.0, self._demuxer.position / self._demuxer.size)

    @property
    def damaged(self) -> bool:
        return bool(self._failed or self._vanished or self._patched or self._demuxer.holes or len(self._codecs) > 1)

    def pictures(self) -> Iterator[Stamped[av.VideoFrame]]:
        unit = float(self._demuxer.stream.time_base or 0)
        has_stamps = self._format not in headers.RAW_FORMATS
        count = 0
        for picture in self._decode():
            count += 1
            self._patched += picture.is_corrupt
            yield Stamped.of(picture, unit, has_stamps)
        if not count:
            raise VideoError("No frame of the video can be decoded: it is damaged, encrypted or empty.")
        if count == 1 and self._format in ("gif", "jpeg_pipe"):
            raise VideoError(STILL_IMAGE)

    def _decode(self) -> Iterator[av.VideoFrame]:
        current = None
        sent = received = lead_in = 0
        started = interlaced = False
        for decoder, packet in self._demuxer.feed():
            if decoder is not current:
                if current is not None:
                    yield from (rest := self._try(current, None))
                    received += len(rest)
                current = decoder
                self._codecs.append(decoder.codec.canonical_name)
            started = started or packet.is_keyframe
            pictures = self._try(decoder, packet, excused=not started)
            sent += not packet.is_discard
            if not started:
                lead_in += not packet.is_discard
                started = bool(pictures)
            for picture in pictures:
                received += 1
                interlaced = interlaced or picture.interlaced_frame
                yield picture
        if current is not None:
            yield from (rest := self._try(current, None))
            received += len(rest)
        self._lead_in = max(0, min(lead_in, sent - received))
        if not interlaced and set(self._codecs) <= set(FRAME_A_PACKET):
            self._vanished = max(0, sent - received - self._lead_in)

    def _try(
        self, decoder: av.VideoCodecContext, packet: av.Packet | None, excused: bool = False
    ) -> list[av.VideoFrame]:
        try:
            return decoder.decode(packet)
        except av.FFmpegError:
            self._failed += not excused
            return []

    def notes(self, clock: Clock) -> list[str]:
        notes = []
        if not clock.has_stamps:
            origin = "as the stream states" if self._stated_step else "which is assumed"
            notes.append(f"The file has no timestamps; times are at {1 / self.step:.4g} frames/s, {origin}.")
        if self._lead_in:
            notes.append(
                f"Skipped {counted(self._lead_in, 'frame')} before the first keyframe, which cannot be decoded."
            )
        if lost := max(self._failed, self._vanished):
            notes.append(f"Skipped {counted(lost, 'damaged frame')} that could not be decoded.")
        if self._patched:
            notes.append(f"Patched up {counted(self._patched, 'damaged frame')}, which may look smeared.")
        if self._demuxer.holes:
            notes.append(f"Skipped {counted(self._demuxer.holes, 'unreadable part')} of the file.")
        if len(self._codecs) > 1:
            codecs = " and ".join(dict.fromkeys(self._codecs))
            notes.append(f"The file joins {len(self._codecs)} recordings, in {codecs}; they are read as one.")
        if self._cut_short:
            notes.append(f"The file is cut short; it was read as far as it goes, to {clock_time(clock.time)}.")
        return notes
