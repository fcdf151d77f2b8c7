"""A live camera's packets on disk as they come, in a form that is whole wherever it is cut off.

    a line of JSON | record | record | ...      record: length, checksum, time, keyframe | the packet

An MP4 cannot be read until it is finished, so that is made afterwards, the same way after a crash as at any time.
"""

import json
import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np

from ml.formats.archive import Format
from ml.video.rtsp import Coding
from ml.video.writing import TIME_BASE, new_mp4, ticks

FORMAT = Format("spool", version=1)
LONE_FRAME_TICKS = ticks(0.04)
_RECORD = struct.Struct("<IIq?")


class Record(NamedTuple):
    content: bytes
    ticks: int  # since the file's first frame
    is_keyframe: bool


class Spooled(NamedTuple):
    started_at: datetime
    frames: int


class SpoolWriter:
    """It buffers nothing, so a killed process loses nothing."""

    def __init__(self, path: Path, coding: Coding, started_at: datetime) -> None:
        self._file = path.open("xb", buffering=0)
        header = FORMAT.stamp() | {"coding": asdict(coding), "started_at": started_at.isoformat()}
        self._unwritten = json.dumps(header).encode() + b"\n"

    def add(self, record: Record) -> None:
        content = record.content
        head = _RECORD.pack(len(content), zlib.crc32(content), record.ticks, record.is_keyframe)
        rest, self._unwritten = self._unwritten + head + content, b""
        while rest:
            rest = rest[self._file.write(rest) :]

    def close(self) -> None:
        self._file.close()


def to_mp4(spool: Path, mp4: Path) -> Spooled | None:
    """Copy its whole packets, unchanged, into an MP4 that is the same every time. None if there are none."""
    with spool.open("rb") as file:
        try:
            header = json.loads(file.readline(4096))
        except ValueError:  # cut off in its first write
            return None
        FORMAT.check(header, spool)
        first = file.tell()
        shown = np.array([record.ticks for record in _records(file)], np.int64)
        if not len(shown):
            return None
        in_order = np.sort(shown)
        decoded = in_order - (in_order - shown).max()
        step = int(np.median(np.diff(in_order))) if len(shown) > 1 else LONE_FRAME_TICKS
        file.seek(first)
        coding = Coding(**header["coding"])
        with new_mp4(mp4) as output:
            # Which also sets apart two minutes of a frozen camera, that would otherwise be taken for one file.
            output.metadata.update(creation_time=header["started_at"], comment=f"Recorded from {header['started_at']}")
            stream = output.add_mux_stream(coding.codec, width=coding.width, height=coding.height, time_base=TIME_BASE)
            for dts, record in zip(decoded.tolist(), _records(file), strict=False):
                packet = av.Packet(record.content)
                packet.stream, packet.time_base, packet.is_keyframe = stream, TIME_BASE, record.is_keyframe
                packet.pts, packet.dts, packet.duration = record.ticks, dts, step
                output.mux_one(packet)
    return Spooled(datetime.fromisoformat(header["started_at"]), len(shown))


def _records(file: BinaryIO) -> Iterator[Record]:
    """As far as they are whole. After a power cut, a file may end in zeros or in anything."""
    size = os.fstat(file.fileno()).st_size
    while len(head := file.read(_RECORD.size)) == _RECORD.size:
        length, checksum, time, is_keyframe = _RECORD.unpack(head)
        if not 0 < length <= size or zlib.crc32(content := file.read(length)) != checksum:
            return
        yield Record(content, time, is_keyframe)
