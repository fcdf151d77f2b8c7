"""Gives a video's packets the times that the reader gives its frames, without decoding them."""

import heapq
import re
from collections.abc import Iterator
from itertools import dropwhile, islice

import av
from av.container import InputContainer

from ml.video.clock import LONGEST_GAP, Clock, Stamped
from ml.video.container import packets_of
from ml.video.decoding import FileSource
from ml.video.reader import Video
from ml.video.writing import TIME_BASE, ticks

BROWSER_CODECS = ("h264", "vp9", "av1")
TRUE_PTS_FORMATS = ("mov", "matroska", "mpegts", "flv", "nut")  # the others store only the order of decoding
FRAMES_TRIED = 24
SEQUENCE_HEADER = re.compile(rb"\x00\x00\x01[\x27\x47\x67](.*?)\x00\x00[\x00\x01]", re.DOTALL)


class CannotCopy(Exception):
    """These packets would not play in a browser, or not at the reader's times."""


class Copier:
    """`video` is the same file opened by the reader, whose first frames show what the packets hold."""

    def __init__(self, video: Video, container: InputContainer, stream: av.VideoStream) -> None:
        if not isinstance(video.source, FileSource) or stream.codec_context.codec.canonical_name not in BROWSER_CODECS:
            raise CannotCopy
        self._container, self._stream = container, stream
        self._step, self._reach = video.source.step, video.clock.reach
        self._first_stamp = self._try_first_frames(video)
        self.offset = 0.0  # what the file's stamps need added, at the packet last given
        self.retimed = False  # whether any packet so far has another time than the file gave it, or was left out
        self._sequence_header: bytes | None = None
        setup = stream.codec_context.extradata or b""
        self._is_h264 = stream.codec_context.name == "h264"
        self._length_bytes = (setup[4] & 3) + 1 if self._is_h264 and len(setup) > 4 and setup[0] == 1 else 0

    def packets(self) -> Iterator[tuple[av.Packet, float]]:
        """Each packet, stamped for the copy, with its time. Raises CannotCopy on meeting the first obstacle."""
        depth = self._stream.codec_context.reorder_depth
        if depth or self._container.format.name.startswith("mov"):
            return self._shifted(depth)
        return self._clocked()

    def _try_first_frames(self, video: Video) -> int | None:
        stamps = []
        for frame in islice(video, FRAMES_TRIED):
            if frame.picture.format.name not in ("yuv420p", "yuvj420p") or frame.picture.interlaced_frame:
                raise CannotCopy
            stamps.append(frame.picture.pts)
        if video.damaged or video.layout.mirrored:
            raise CannotCopy
        return stamps[0]

    def _clocked(self) -> Iterator[tuple[av.Packet, float]]:
        """Frames stored in the order shown: the reader's clock can repair their stamps just as it does for frames."""
        unit = float(self._stream.time_base or 0)
        stamped = (Stamped.of(packet, unit) for packet in self._checked())
        clock = Clock(stamped, self._step, self._reach)
        self.retimed = True
        for index, (packet, time, _) in enumerate(clock):
            if index == 0 and packet.pts != self._first_stamp:
                raise CannotCopy
            self.offset = clock.offset
            yield _restamped(packet, ticks(time), ticks(time), ticks(clock.step)), time

    def _shifted(self, depth: int) -> Iterator[tuple[av.Packet, float]]:
        """Frames stored up to `depth` places early, or trimmed by an edit list: sound stamps need only a shift."""
        if self._first_stamp is None or not self._container.format.name.startswith(TRUE_PTS_FORMATS):
            raise CannotCopy
        unit = float(self._stream.time_base or 0)
        self.offset = -self._first_stamp * unit
        self.retimed = self._first_stamp != 0
        step, waiting = ticks(self._step), list[int]()
        last_dts = None
        for packet in self._checked():
            if packet.pts is None or packet.is_discard != (packet.pts < self._first_stamp):
                raise CannotCopy
            pts = ticks(packet.pts * unit + self.offset)
            if last_dts is None:
                waiting = [pts - step * places for places in range(depth, 0, -1)]
            # Decoding times are the showing times in order, `depth` frames late; so their steps are the reader's.
            dts = heapq.heappushpop(waiting, pts)
            if last_dts is not None and not ticks(0.001) <= dts - last_dts <= ticks(LONGEST_GAP):
                raise CannotCopy
            last_dts = dts
            self.retimed |= packet.is_discard
            yield _restamped(packet, pts, dts, step), dts * float(TIME_BASE)

    def _checked(self) -> Iterator[av.Packet]:
        packets = packets_of(self._container, self._stream)
        found = False
        for packet in dropwhile(self._is_lead_in, packets):
            if (
                packet is None
                or packet.is_corrupt
                or packet.has_sidedata("new_extradata")
                or not self._is_whole(packet)
            ):
                raise CannotCopy
            found = True
            yield packet
        if not found:
            raise CannotCopy

    def _is_lead_in(self, packet: av.Packet | None) -> bool:
        """Whether this packet, coming before any keyframe, shows nothing."""
        if packet is None or packet.is_keyframe:
            return False
        if packet.pts is not None and packet.pts == self._first_stamp:
            raise CannotCopy  # the decoder makes a picture of it, but a browser would not
        self.retimed = True
        return True

    def _is_whole(self, packet: av.Packet) -> bool:
        """Whether an H.264 packet's parts add up, and describe the same picture as at the start."""
        if self._length_bytes:
            content, position = memoryview(packet), 0
            while position + self._length_bytes < len(content):
                length = int.from_bytes(content[position : position + self._length_bytes])
                position += self._length_bytes
                if not length or content[position] & 0x80:
                    return False
                position += length
            return position == len(content)
        if self._is_h264 and packet.is_keyframe and (header := SEQUENCE_HEADER.search(memoryview(packet)[:1024])):
            self._sequence_header = self._sequence_header or header[1]
            return header[1] == self._sequence_header
        return True


def _restamped(packet: av.Packet, pts: int, dts: int, duration: int) -> av.Packet:
    packet.time_base, packet.pts, packet.dts, packet.duration = TIME_BASE, pts, dts, duration
    return packet
