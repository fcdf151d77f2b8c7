"""A file's video packets, each with the decoder that it needs.

Recorders change codec when their settings are changed, and users join recordings end to end. FFmpeg's decoders do
not follow either, and would give up on the rest of the file.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from ml.runtime.errors import VideoError
from ml.video.container import new_decoder, open_container, packets_of
from ml.video.metadata import TS_PACKET

PACKET_FORMATS = ("mpegts", "dhav")  # after a change of codec, their packets are still whole frames
STREAM_FORMATS = ("h264", "hevc", "mpeg")  # after a change of codec, FFmpeg splits these in the wrong places
# The headers that open a recording (H.264's SPS, HEVC's VPS, MPEG's sequence header), by which its codec is told.
OPENINGS = rb"(?P<h264>[\x27\x47\x67][\x42\x4d\x58\x64\x6e\x7a\xf4])|(?P<hevc>\x40\x01\x0c)"
DELIMITER = rb"(?:\x00{2,3}\x01(?:\x09.|\x46\x01.))?"
OPENS_PACKET = re.compile(
    DELIMITER + rb"\x00{2,3}\x01(?:" + OPENINGS + rb"|(?P<mpeg2video>\xb3)|(?P<mpeg4>\xb0))", re.DOTALL
)
OPENS_WITHIN = {
    "h264": re.compile(rb"\x00\x00\x01(?P<hevc>\x40\x01\x0c)"),
    "hevc": re.compile(rb"\x00\x00\x01(?P<h264>[\x27\x47\x67][\x42\x4d\x58\x64\x6e\x7a\xf4])"),
}

Feed = Iterator[tuple[av.VideoCodecContext, av.Packet]]


class Demuxer:
    def __init__(self, path: Path, resources: ExitStack, gpu: HWAccel | None = None) -> None:
        self.container, self.stream = resources.enter_context(open_container(path, gpu=gpu))
        self.path, self.size = path, path.stat().st_size
        self.position = 0
        self.holes = 0  # stretches that damage to the container hides
        self._first_positions: dict[int, int] = {}  # of each of a transport stream's video tracks, by id

    def feed(self) -> Feed:
        decoder = self.stream.codec_context
        packets = self._packets(self.container, self.stream)
        name = self.container.format.name
        if name in STREAM_FORMATS and decoder.name in OPENS_WITHIN:
            yield from _follow_stream(decoder, packets)
        elif name in PACKET_FORMATS:
            yield from self._follow_packets(decoder, packets)
        else:
            yield from ((decoder, packet) for packet in packets)
        if name == "mpegts":
            yield from self._later_tracks()
        self.position = self.size

    def _packets(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
        streams = container.streams.video if container.format.name == "mpegts" else [stream]
        for packet in packets_of(container, *streams):
            if packet is None:
                self.holes += 1
            elif packet.stream is stream:
                self.position = packet.pos or self.position
                yield packet
            else:
                self._first_positions.setdefault(packet.stream.id, packet.pos or 0)

    def _later_tracks(self) -> Feed:
        """Transport streams joined end to end may carry their video on different tracks."""
        stream_id = self.stream.id
        while (start := self.position + TS_PACKET) < self.size:
            alongside = {track for track, position in self._first_positions.items() if position < self.position}
            try:
                with open_container(self.path, start, other_than={stream_id, *alongside}) as (container, stream):
                    stream_id = stream.id
                    self._first_positions = dict.fromkeys(alongside, 0)
                    yield from self._follow_packets(stream.codec_context, self._packets(container, stream))
            except VideoError:
                return
            if self.position < start:
                return

    def _follow_packets(self, decoder: av.VideoCodecContext, packets: Iterator[av.Packet]) -> Feed:
        codec = decoder.name
        for packet in packets:
            opening = OPENS_PACKET.match(memoryview(packet))
            if not opening and packet.is_keyframe and codec in OPENS_WITHIN:
                opening = OPENS_WITHIN[codec].search(memoryview(packet))
            # B3 also opens a group of pictures in MPEG-4.
            if opening and opening.lastgroup != codec and (codec, opening.lastgroup) != ("mpeg4", "mpeg2video"):
                codec = str(opening.lastgroup)
                decoder = new_decoder(codec)
                if opening.start():
                    # FFmpeg has lost the old codec's last frame but one, and run the last together with this.
                    self.holes += 1
                    packet = av.Packet(bytes(packet)[opening.start() :])
            yield decoder, packet


def _follow_stream(decoder: av.VideoCodecContext, packets: Iterator[av.Packet]) -> Feed:
    changed = False
    for packet in packets:
        if not changed and not OPENS_WITHIN[decoder.name].search(memoryview(packet)):
            yield decoder, packet
            continue
        changed = True
        content = bytes(packet)
        while opening := OPENS_WITHIN[decoder.name].search(content):
            yield from _split(decoder, content[: opening.start()], last=True)
            decoder, content = new_decoder(str(opening.lastgroup)), content[opening.start() :]
        yield from _split(decoder, content)
    if changed:
        yield from _split(decoder, b"", last=True)


def _split(decoder: av.VideoCodecContext, content: bytes, last: bool = False) -> Feed:
    """Cut bytes into frames with the decoder's own parser, which holds the last back unless told that it is the end."""
    packets = (decoder.parse(content) if content else []) + (decoder.parse(None) if last else [])
    return ((decoder, packet) for packet in packets)
