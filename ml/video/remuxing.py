"""Retimes H.264 packets for the playback copy, without decoding them, so that they match the reader's frame times."""

import heapq
from collections.abc import Iterator
from itertools import islice

import av

from ml.video import nal_units
from ml.video.demuxing import Demuxer
from ml.video.metadata import RAW_FORMATS
from ml.video.reader import Video
from ml.video.timestamps import LONGEST_GAP, TICKS_PER_SECOND, Clock, Stamped
from ml.video.writing import TIME_BASE, ticks

FRAMES_TRIED = 24


class CannotRemux(Exception):
    """These packets would not play in a browser, or not at the reader's times."""


class Remuxer:
    """`video` is the same file opened by the reader, whose first frames show what the packets hold."""

    def __init__(self, video: Video, demuxer: Demuxer, frames_tried: int = FRAMES_TRIED) -> None:
        stream = demuxer.stream
        if stream.codec_context.name != "h264":  # many Apple devices play neither AV1 nor VP9 from an MP4
            raise CannotRemux
        self._demuxer, self._stream = demuxer, stream
        self._has_reliable_pts = video.source.has_reliable_pts
        self._step, self._lookahead = video.source.step, video.clock.lookahead
        self._first_stamp = self._try_first_frames(video, frames_tried)
        self.offset = 0.0  # the latest packet's time, less its timestamp in the file
        self.end = 0.0  # of the last frame so far
        self.retimed = False  # whether any packet so far has another time than the file gave it, or was left out
        self._sequence_header: bytes | None = None
        self._length_size = nal_units.length_size(stream.codec_context)

    def packets(self) -> Iterator[tuple[av.Packet, float]]:
        """Each packet, stamped for the copy, with its time. Raises CannotRemux on meeting the first obstacle."""
        depth = self._stream.codec_context.reorder_depth
        if depth or self._demuxer.container.format.name.startswith("mov"):
            return self._shifted(depth)
        return self._repaired()

    def _try_first_frames(self, video: Video, count: int) -> int | None:
        stamps = []
        for frame in islice(video, count):
            if frame.picture.format.name not in ("yuv420p", "yuvj420p") or frame.picture.interlaced_frame:
                raise CannotRemux
            stamps.append(frame.picture.pts)
        if video.damaged or video.layout.mirrored:
            raise CannotRemux
        return stamps[0]

    def _repaired(self) -> Iterator[tuple[av.Packet, float]]:
        """Without B-frames, packets come in display order, so their timestamps are repaired as the reader's are."""
        unit = float(self._stream.time_base or 0)
        has_stamps = self._demuxer.container.format.name not in RAW_FORMATS
        stamped = (Stamped.of(packet, unit, has_stamps) for packet in self._checked())
        clock = Clock(stamped, self._step, self._lookahead)
        self.retimed = True
        for index, (packet, time, _) in enumerate(clock):
            if index == 0 and self._first_stamp not in (None, packet.pts):
                raise CannotRemux
            self.offset = clock.offset
            yield self._restamped(packet, ticks(time), ticks(time), ticks(clock.step)), time

    def _shifted(self, depth: int) -> Iterator[tuple[av.Packet, float]]:
        """In an MP4, or with B-frames (reordered by up to `depth`), timestamps are only shifted, not repaired."""
        if self._first_stamp is None or not self._has_reliable_pts:
            raise CannotRemux
        unit = float(self._stream.time_base or 0)
        self.offset = -self._first_stamp * unit
        self.retimed = self._first_stamp != 0
        step, waiting = ticks(self._step), list[int]()
        last_dts = None
        for packet in self._checked():
            if packet.pts is None or packet.is_discard or packet.pts < self._first_stamp:
                raise CannotRemux  # Firefox shows the frames that an edit list hides
            pts = ticks(packet.pts * unit + self.offset)
            if last_dts is None:
                waiting = [pts - step * places for places in range(depth, 0, -1)]
            # Each dts is the sorted pts of `depth` frames earlier, so a bad step in dts is one between frames.
            dts = heapq.heappushpop(waiting, pts)
            if last_dts is not None and not ticks(0.001) <= dts - last_dts <= ticks(LONGEST_GAP):
                raise CannotRemux
            last_dts = dts
            yield self._restamped(packet, pts, dts, step), dts / TICKS_PER_SECOND

    def _checked(self) -> Iterator[av.Packet]:
        started = False
        for decoder, packet in self._demuxer.feed():
            if not started and self._is_lead_in(packet):
                continue
            started = True
            is_changed = decoder is not self._stream.codec_context or packet.has_sidedata("new_extradata")
            if is_changed or packet.is_corrupt or not self._is_playable(packet):
                raise CannotRemux
            yield packet
        if self._demuxer.holes or not started:
            raise CannotRemux

    def _is_lead_in(self, packet: av.Packet) -> bool:
        """Whether this packet, coming before any keyframe, shows nothing."""
        if packet.is_keyframe:
            return False
        if packet.pts is not None and packet.pts == self._first_stamp:
            raise CannotRemux  # the decoder makes a picture of it, but a browser would not
        self.retimed = True
        return True

    def _is_playable(self, packet: av.Packet) -> bool:
        """Whether the packet is whole, keeps the first picture format and, if a keyframe, needs no other."""
        parts = {nal_units.h264_kind(unit): unit for unit in nal_units.units_of(packet, self._length_size)}
        if nal_units.SEQUENCE_HEADER in parts:
            header = bytes(parts[nal_units.SEQUENCE_HEADER]).rstrip(b"\0")
            if header != (first := self._sequence_header or header):
                return False
            self._sequence_header = first
        return nal_units.IDR_SLICE in parts or (nal_units.SLICE in parts and not packet.is_keyframe)

    def _restamped(self, packet: av.Packet, pts: int, dts: int, duration: int) -> av.Packet:
        packet.time_base, packet.pts, packet.dts, packet.duration = TIME_BASE, pts, dts, duration
        self.end = max(self.end, (pts + duration) / TICKS_PER_SECOND)
        return packet
