"""As much of an H.264 packet as can be seen without decoding it."""

import re

import av

SLICE, IDR_SLICE, SEQUENCE_HEADER = 1, 5, 7  # kinds of unit
START_CODE = re.compile(b"\x00\x00\x01")


def length_size(decoder: av.VideoCodecContext) -> int:
    """The bytes of length before each unit, as in MP4 and Matroska; 0 where start codes part the units instead."""
    setup = decoder.extradata or b""
    return (setup[4] & 3) + 1 if len(setup) > 4 and setup[0] == 1 else 0


def units_of(packet: av.Packet, length_size: int) -> list[memoryview]:
    """The packet's units, or none if they do not add up to it."""
    content = memoryview(packet)
    if length_size:
        units, position = [], 0
        while position < len(content):
            start = position + length_size
            position = start + int.from_bytes(content[position:start])
            units.append(content[start:position])
        if position > len(content):
            return []
    else:
        codes = list(START_CODE.finditer(content))
        ends = [code.start() for code in codes[1:]] + [len(content)]
        units = [content[code.end() : end] for code, end in zip(codes, ends, strict=False)]
    return units if all(unit and unit[0] < 0x80 for unit in units) else []


def kind_of(unit: memoryview) -> int:
    return unit[0] & 0x1F
