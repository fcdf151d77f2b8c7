"""Carries a recording's sound into its playback copy, as AAC that stays in step with the repaired frame times."""

from collections.abc import Iterator
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from ml.video.container import packets_of
from ml.video.notes import Tally

SAMPLES = 1024  # in an AAC packet
AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
SLACK = 0.15  # seconds that sound may stray from its stamps before a packet is dropped or silence is put in
JUMP = 1.0  # seconds; a larger break in the sound's stamps means that the file's clock jumped
DROPOUT = 2.0  # seconds of silence, while the picture runs on, that earn a note


class Sound:
    """Browsers ignore gaps in audio timestamps and pace the picture by the sound, so gaps are filled with silence."""

    def __init__(self, source: InputContainer, output: OutputContainer) -> None:
        self._output, track = output, source.streams.audio[0]
        self._rate = track.rate if track.rate in AAC_RATES else 48000
        self._layout = "mono" if track.channels == 1 else "stereo"
        self._stream = output.add_stream("aac", rate=self._rate, layout=self._layout)
        self._silence = self._silent_packet()
        self._samples_written = 0
        self._picture_time = self._heard_until = 0.0
        self.dropouts = Tally()
        self.follow(source)

    def follow(self, source: InputContainer) -> None:
        """Take the sound from this file from now on, in the first one's rate and channels."""
        self._source, self._track = source, source.streams.audio[0]
        self._packets = self._aac_packets()
        self._next = next(self._packets, None)
        self._offset: float | None = None
        self.kept = False

    def write_until(self, time: float, offset: float, last: bool = False) -> None:
        """Write sound up to the latest frame's `time`. `offset` is that time less its timestamp in the file."""
        if time - self._picture_time > JUMP:  # the picture paused too
            self._heard_until = time
        elif self._picture_time <= self._heard_until + DROPOUT < time:
            self.dropouts.add(self._heard_until)
        self._picture_time = time
        if self._offset is None:
            self._offset = offset
        while (written := self._samples_written / self._rate) < time:
            if self._next is None:
                if self.kept:
                    self._write(self._silence)
                    continue
                return
            stamp, content = self._next
            if stamp is not None and abs(stamp + self._offset - written) > JUMP:
                if time < written + JUMP and not last:
                    return  # wait for the video to pass the jump too, which gives the new offset
                self._offset = offset
            early = 0.0 if stamp is None else stamp + self._offset - written
            slack = SLACK if self.kept else SAMPLES / self._rate / 2
            if early > slack:
                self._write(self._silence)
                continue
            if early >= -slack:
                self._write(content)
                self.kept, self._heard_until = True, self._samples_written / self._rate
            self._next = next(self._packets, None)

    def _write(self, content: bytes) -> None:
        packet = av.Packet(content)
        packet.stream, packet.time_base = self._stream, Fraction(1, self._rate)
        packet.pts = packet.dts = self._samples_written
        packet.duration, packet.is_keyframe = SAMPLES, True
        self._output.mux_one(packet)
        self._samples_written += SAMPLES

    def _aac_packets(self) -> Iterator[tuple[float | None, bytes]]:
        """Stamped AAC: the source's own packets where they fit, else re-encoded. Damaged ones are left out."""
        encoder, samples_fed = self._encoder(), 0
        resamplers: dict[tuple, av.AudioResampler] = {}
        is_plain_aac = self._track.codec_context.name == "aac" and self._track.profile == "LC"
        for packet in packets_of(self._source, self._track):
            if packet is None:
                continue
            stamp = None if packet.pts is None else float(packet.pts * packet.time_base)
            for frame in decoded_sound(packet):
                if is_plain_aac and (frame.samples, frame.rate, frame.layout.name) == (
                    SAMPLES,
                    self._rate,
                    self._layout,
                ):
                    yield stamp, _without_adts_header(bytes(packet))
                    continue
                shift = None if stamp is None else stamp - samples_fed / self._rate
                frame.pts = None
                kind = (frame.rate, frame.layout.name, frame.format.name)
                if kind not in resamplers:
                    resamplers[kind] = av.AudioResampler("fltp", self._layout, self._rate)
                for converted in resamplers[kind].resample(frame):
                    converted.pts, converted.time_base = samples_fed, encoder.time_base
                    samples_fed += converted.samples
                    for encoded in encoder.encode(converted):
                        yield None if shift is None else shift + (encoded.pts or 0) / self._rate, bytes(encoded)
        if samples_fed:
            yield from ((None, bytes(encoded)) for encoded in encoder.encode(None))

    def _encoder(self) -> av.AudioCodecContext:
        encoder = av.CodecContext.create("aac", "w")
        encoder.sample_rate, encoder.layout, encoder.format = self._rate, av.AudioLayout(self._layout), "fltp"  # type: ignore[assignment]
        encoder.time_base = Fraction(1, self._rate)
        encoder.bit_rate = min(48_000, 3 * self._rate) * encoder.channels
        encoder.options = {"aac_coder": "fast"}
        return encoder

    def _silent_packet(self) -> bytes:
        encoder = self._encoder()
        frame = av.AudioFrame.from_ndarray(np.zeros((encoder.channels, 5 * SAMPLES), np.float32), "fltp", self._layout)
        frame.sample_rate = self._rate
        return bytes(encoder.encode(frame)[-1])


def has_sound(container: InputContainer) -> bool:
    """Whether there is a sound track in a codec that can be decoded."""
    tracks = container.streams.audio
    return bool(tracks and tracks[0].codec_context is not None and tracks[0].rate and tracks[0].channels)


def sound_plays_as_is(container: InputContainer) -> bool:
    """Whether the sound, if any, is AAC that runs from the start with no damage and no gap."""
    if not container.streams.audio:
        return True
    track = container.streams.audio[0]
    # The sound may move to a second track midway, which only making a copy notices.
    if len(container.streams.audio) > 1 or not has_sound(container) or track.codec_context.name != "aac":
        return False
    end = 0.0
    for packet in packets_of(container, track):
        if packet is None or packet.pts is None:
            return False
        frames = decoded_sound(packet)
        if packet.is_discard:
            continue
        if not frames or abs(packet.pts * packet.time_base - end) > SLACK:
            return False
        end += sum(frame.samples / frame.rate for frame in frames)
    return True


def decoded_sound(packet: av.Packet) -> list[av.AudioFrame]:
    try:
        return packet.decode()
    except av.FFmpegError:
        return []


def _without_adts_header(content: bytes) -> bytes:
    """Transport streams put a header of 7 bytes, or 9 with a checksum, on each packet; MP4 wants none."""
    if len(content) > 9 and content[0] == 0xFF and content[1] >> 4 == 0xF:
        return content[7 if content[1] & 1 else 9 :]
    return content
