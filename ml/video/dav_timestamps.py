"""Frame times for Dahua's DAV files.

Each packet's header has a date, to the second, and a 16-bit count of milliseconds. FFmpeg starts every new second at
.000, which puts a false pause of up to a second after the start and after each gap. The count alone is steady.
"""

import os
import struct
from collections.abc import Iterator

import av

HEADER = struct.Struct("<4s16xH")
WRAP = 2**16
MOST_DRIFT = 2000  # milliseconds that the count may stray from the date before it is taken to have started again


def restamped(packets: Iterator[av.Packet], descriptor: int) -> Iterator[av.Packet]:
    phase = last_count = None
    for packet in packets:
        header = os.pread(descriptor, HEADER.size, packet.pos or 0)
        if packet.pts is not None and len(header) == HEADER.size:
            mark, count = HEADER.unpack(header)
            if mark == b"DHAV" and count != last_count:  # some recorders leave the count standing
                if phase is None or abs(_signed(count - phase - packet.pts)) > MOST_DRIFT:
                    phase = count - packet.pts
                packet.pts = packet.dts = packet.pts + _signed(count - phase - packet.pts)
            last_count = count
        yield packet


def _signed(milliseconds: int) -> int:
    return (milliseconds + WRAP // 2) % WRAP - WRAP // 2
