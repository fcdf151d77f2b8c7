"""Decodes a video file packet by packet, going on past whatever is damaged, and counts what was lost."""

from collections.abc import Iterator

import av

from ml.video.container import skip_deblocking
from ml.video.demuxing import Demuxer
from ml.video.frame_skipping import Demand, FrameSkipper
from ml.video.hidden_damage import HiddenDamage
from ml.video.metadata import RAW_FORMATS, RELIABLE_PTS_FORMATS
from ml.video.notes import counted
from ml.video.source import Pictures
from ml.video.timestamps import Stamped

# Progressive video in these codecs has one frame a packet, so frames that the decoder silently drops can be counted.
FRAME_A_PACKET = {"h264", "hevc", "mpeg2video"}


class Decoding:
    """One pass over a file."""

    def __init__(self, demuxer: Demuxer, demand: Demand) -> None:
        self.demuxer = demuxer
        self._format = demuxer.container.format.name
        self._unit = float(demuxer.stream.time_base or 0)
        can_skip = self._format.startswith(RELIABLE_PTS_FORMATS)
        self._skipper = FrameSkipper(demuxer.stream, demand) if demand.interval and can_skip else None
        if demand.interval:
            skip_deblocking(demuxer.stream.codec_context, demuxer.stream.width, demuxer.stream.height)
        self.codecs: list[str] = []  # of each recording that the file joins
        self._sent = self._received = 0
        self._lead_in = 0  # packets that need frames from before the file's start
        self._first_key: av.Packet | None = None
        self._interlaced = self._finished = False
        self.failed = self._flagged = 0  # packets that the decoder refused, and frames that it marked as corrupt
        self._hidden = HiddenDamage()

    def pictures(self) -> Pictures:
        has_stamps, skipper = self._format not in RAW_FORMATS, self._skipper
        for picture in self._decode():
            self._received += 1
            self._flagged += picture.is_corrupt
            self._interlaced |= picture.interlaced_frame
            if skipper:
                for stamp in skipper.shown_before(picture):
                    yield Stamped(None, stamp * self._unit)
            yield Stamped.of(picture, self._unit, has_stamps)
        if skipper:
            for stamp in skipper.shown_before(None):
                yield Stamped(None, stamp * self._unit)
        self._finished = True

    def _decode(self) -> Iterator[av.VideoFrame]:
        current = None
        for decoder, packet in self.demuxer.feed():
            if decoder is not current:
                if current is not None:
                    yield from self._try(current, None)
                current = decoder
                self.codecs.append(decoder.codec.canonical_name)
            self._hidden.check(decoder, packet)
            if self._skipper and self._skipper.skips(decoder, packet):
                continue
            is_lead_in = not self._received and self._is_lead_in(packet)
            if not packet.is_discard:
                self._sent += 1
                self._lead_in += is_lead_in
            yield from self._try(decoder, packet, excused=is_lead_in)
        if current is not None:
            yield from self._try(current, None)

    def _is_lead_in(self, packet: av.Packet) -> bool:
        """Whether it is stored, or shown, before the first keyframe."""
        if self._first_key is None:
            self._first_key = packet if packet.is_keyframe else None
            return not packet.is_keyframe
        return packet.pts is not None and self._first_key.pts is not None and packet.pts < self._first_key.pts

    def _try(
        self, decoder: av.VideoCodecContext, packet: av.Packet | None, excused: bool = False
    ) -> list[av.VideoFrame]:
        try:
            return decoder.decode(packet)
        except av.FFmpegError:
            self.failed += not excused
            return []

    @property
    def _lost(self) -> int:
        countable = self._finished and not self._interlaced and FRAME_A_PACKET.issuperset(self.codecs)
        return max(self.failed, self._sent - self._received - self._lead_in if countable else 0)

    @property
    def _smeared(self) -> int:
        """Frames that were decoded from damaged data. The two counts may be of the same frames."""
        return max(self._flagged, self._hidden.frames - self._lost)

    @property
    def lead_in(self) -> int:
        """How many frames before the first keyframe gave no picture."""
        return max(0, min(self._lead_in, self._sent - self._received))

    @property
    def lost_footage(self) -> bool:
        return bool(self._lost or self._smeared or self.demuxer.holes)

    @property
    def damaged(self) -> bool:
        return self.lost_footage or len(self.codecs) > 1

    def notes(self) -> list[str]:
        notes = []
        if self.lead_in:
            notes.append(f"Skipped {counted(self.lead_in, 'frame')} before the first keyframe, as undecodable.")
        if self._lost:
            notes.append(f"Skipped {counted(self._lost, 'damaged frame')} that could not be decoded.")
        if self._smeared:
            notes.append(f"Patched up {counted(self._smeared, 'damaged frame')}, which may look smeared.")
        if self.demuxer.holes:
            notes.append(f"Skipped {counted(self.demuxer.holes, 'unreadable part')} of the file.")
        if len(self.codecs) > 1:
            codecs = " and ".join(dict.fromkeys(self.codecs))
            notes.append(f"The file joins {len(self.codecs)} recordings, in {codecs}; they are read as one.")
        return notes
