"""Splits an H.264 or HEVC packet into its NAL units, whose headers can be read without decoding."""

import re

import av

SLICE, IDR_SLICE, SEQUENCE_HEADER = 1, 5, 7  # H.264's nal_unit_type
START_CODE = re.compile(b"\x00\x00\x01")


def length_size(decoder: av.VideoCodecContext) -> int:
    """The size of each unit's length prefix, as in MP4 and Matroska; 0 for Annex B, which has start codes instead."""
    setup = decoder.extradata or b""
    place = 21 if decoder.name == "hevc" else 4
    return (setup[place] & 3) + 1 if len(setup) > place and setup[0] == 1 else 0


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


def is_slice(unit: memoryview, codec: str) -> bool:
    """Whether it holds picture data."""
    return unit[0] >> 1 < 32 if codec == "hevc" else h264_kind(unit) in (SLICE, IDR_SLICE)


def is_parameter_set(unit: bytes, codec: str) -> bool:
    return unit[0] >> 1 in (32, 33, 34) if codec == "hevc" else unit[0] & 0x1F in (SEQUENCE_HEADER, 8)


def h264_kind(unit: memoryview) -> int:
    return unit[0] & 0x1F


def h264_is_disposable(unit: memoryview) -> bool:
    """Whether no other frame depends on it: a slice, SEI or delimiter whose nal_ref_idc is zero."""
    return unit[0] in (SLICE, 6, 9)


def hevc_temporal_layer(unit: memoryview) -> int:
    return unit[1] & 7 if len(unit) > 1 else 0


def hevc_is_disposable(unit: memoryview, top_layer: int) -> bool:
    """The same for HEVC, whose non-reference slices may still serve higher temporal layers."""
    kind = unit[0] >> 1
    return kind in (35, 39, 40) or (kind in (0, 2, 4) and hevc_temporal_layer(unit) == top_layer)
