"""Saves decoding time by skipping the non-reference frames that the caller will not sample."""

import heapq
from dataclasses import dataclass
from math import floor

import av

from ml.video import nal_units

TRIAL_PACKETS = 24  # at the start, all decoded, to check that the file's timestamps are regular
SLACK = 0.012  # seconds; timestamps are rounded, so a frame this much before a sampling time counts as at it


@dataclass(slots=True)
class Demand:
    """The frames that a caller samples: the first of every `interval` seconds, or all of them."""

    interval: float | None = None
    not_before: float = 0.0  # no frame before this time is sampled; the caller may raise it while reading
    start: float = 0.0  # the time given to the file's first frame


class FrameSkipper:
    """Chooses the packets to skip. After any irregular timestamp or damage, it skips no more."""

    def __init__(self, stream: av.VideoStream, demand: Demand) -> None:
        self._decoder, self._demand = stream.codec_context, demand
        self._unit = float(stream.time_base or 0)
        self._length_size = nal_units.length_size(self._decoder)
        self._is_hevc = self._decoder.name == "hevc"
        self._active = self._decoder.name in ("h264", "hevc")
        self._packets = self._top_layer = self._origin = 0
        self._last_dts: int | None = None
        self._last_pts: int | None = None
        self._reordering_seen = False
        self._last_shown: int | None = None
        self._skipped: list[int] = []  # a heap of the timestamps of skipped frames that have not been reported yet

    def skips(self, decoder: av.VideoCodecContext, packet: av.Packet) -> bool:
        if not self._active:
            return False
        pts, dts, last_dts = packet.pts, packet.dts, self._last_dts
        self._last_dts = dts
        went_back = dts is not None and last_dts is not None and dts <= last_dts
        if pts is None or went_back or packet.is_corrupt or decoder is not self._decoder:
            self._active = False
            return False
        self._packets += 1
        self._reordering_seen = self._reordering_seen or (self._last_pts is not None and pts < self._last_pts)
        self._last_pts = pts
        if self._packets <= TRIAL_PACKETS:
            if self._is_hevc:
                layers = map(nal_units.hevc_temporal_layer, nal_units.units_of(packet, self._length_size))
                self._top_layer = max(self._top_layer, *layers, 0)
            return False
        if dts is None or last_dts is None or self._last_shown is None or pts <= self._last_shown or packet.is_discard:
            return False
        if decoder.reorder_depth and not self._reordering_seen:
            return False  # the timestamps may be in decoding order, and not say when this frame is shown
        if self._is_wanted(pts, dts - last_dts) or not self._is_disposable(packet):
            return False
        heapq.heappush(self._skipped, pts)
        return True

    def shown_before(self, picture: av.VideoFrame | None) -> list[int]:
        """The stamps of the skipped frames that come before this decoded one, or before the end."""
        if not (self._active or self._skipped):
            return []
        pts = None if picture is None or picture.interlaced_frame else picture.pts
        if pts is None or (self._last_shown is not None and pts <= self._last_shown):
            self._active = False
            due, self._skipped = sorted(self._skipped), []
            return due
        if self._last_shown is None:
            self._origin = pts
        self._last_shown = pts
        due = []
        while self._skipped and self._skipped[0] < pts:
            due.append(heapq.heappop(self._skipped))
        return due

    def _is_wanted(self, pts: int, step: int) -> bool:
        time, interval = (pts - self._origin) * self._unit + self._demand.start + SLACK, self._demand.interval
        if time < self._demand.not_before:
            return False
        return not interval or floor(time / interval) != floor((time - step * self._unit) / interval)

    def _is_disposable(self, packet: av.Packet) -> bool:
        if self._length_size and not self._is_hevc:
            # Most H.264 packets are a single slice, whose first byte says whether it is a reference.
            head = memoryview(packet)[: self._length_size + 1]
            if int.from_bytes(head[:-1]) == packet.size - self._length_size > 0:
                return head[-1] == nal_units.SLICE
        parts = nal_units.units_of(packet, self._length_size)
        if self._is_hevc:
            has_slice = any(nal_units.is_slice(part, "hevc") for part in parts)
            return has_slice and all(nal_units.hevc_is_disposable(part, self._top_layer) for part in parts)
        return any(part[0] == nal_units.SLICE for part in parts) and all(map(nal_units.h264_is_disposable, parts))
