"""Signs of damage that show in H.264 and HEVC packets themselves.

FFmpeg's HEVC decoder, and hardware decoders of either codec, turn damaged packets into smeared pictures with no error.
"""

import av

from ml.video import nal_units

# An unwritten disk sector reads as zeros, and erased flash memory as ones. Neither codec allows a run of zeros in a
# slice, but H.264 may code a still picture as a run of ones.
BLANK_RUNS = {"h264": [b"\x00" * 64], "hevc": [b"\x00" * 64, b"\xff" * 64]}


class HiddenDamage:
    """Counts the damaged frames among the packets that it is shown, which must come in stored order."""

    def __init__(self) -> None:
        self.frames = 0
        self._flags = (False, False)  # whether the demuxer flagged each of the last two packets

    def check(self, decoder: av.VideoCodecContext, packet: av.Packet) -> None:
        # MPEG-TS numbers its packets, and FFmpeg flags the frame before one with a number missing. Numbers also restart
        # where two whole recordings are joined, which shows as a flag two frames before a keyframe.
        lost_bytes = self._flags[0] and not packet.is_keyframe
        self._flags = (self._flags[1], packet.is_corrupt)
        self.frames += lost_bytes or _has_blank_run(decoder, packet)


def _has_blank_run(decoder: av.VideoCodecContext, packet: av.Packet) -> bool:
    codec, content = decoder.name, bytes(packet)
    if not any(run in content for run in BLANK_RUNS.get(codec, ())):
        return False
    # Filler and makers' private data may hold anything, and some recorders pad a frame's end with zeros.
    slices = (
        unit for unit in nal_units.units_of(packet, nal_units.length_size(decoder)) if nal_units.is_slice(unit, codec)
    )
    return any(run in bytes(unit).rstrip(b"\0") for unit in slices for run in BLANK_RUNS[codec])
