"""The features file: all that training and rescoring need of a clip, so that they decode nothing.

It is written and read as a stream of chunks, and an index at its end finds the chunk of any frame:

    chunk | chunk | ... | frame times | index | footer (JSON) | the footer's length (8 bytes)

Every part before the footer is a set of named arrays in safetensors' encoding, deflated where that pays.
"""

import json
import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from ml.formats.archive import Arrays, Format, prefixed, under

FORMAT = Format("features", version=2)
_UNREAD = {
    "The file is cut short": "The file is cut short",
    "damaged frame": "Damaged parts were skipped",
    "unreadable part": "Damaged parts were skipped",
    "not all of them are read": "Not every video track was read",
}
_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class ClipFacts:
    width: int
    height: int
    frames: int
    duration: float  # seconds, to the end of the last frame
    footage_seconds: float  # the same, less any gaps in the recording
    notes: list[str]  # what the reader skipped, repaired or assumed
    recorded_at: datetime | None
    damaged: bool = False  # in a way that could stop a browser
    unread: str = ""  # a phrase, if some of the footage could not be read


@dataclass(frozen=True)
class Chunk:
    """What was measured in a run of consecutive decoded frames."""

    first_frame: int
    times: np.ndarray  # of every decoded frame in the run
    arrays: Arrays  # the extractor's
    view: Arrays  # ml.scene.view's
    last: bool = False

    @property
    def end_frame(self) -> int:
        """The first frame of the next chunk."""
        return self.first_frame + len(self.times)


class FeaturesWriter:
    def __init__(self, file: BinaryIO, kind: str, *, deflate: bool = False) -> None:
        self._file = file
        self._kind = kind
        self._deflate = deflate
        self._first_frames: list[int] = []
        self._places: list[tuple[int, int, int]] = []

    def add(self, chunk: Chunk) -> None:
        arrays = {"times": chunk.times} | prefixed("arrays", chunk.arrays) | prefixed("view", chunk.view)
        self._first_frames.append(chunk.first_frame)
        self._places.append(self._write(arrays))

    def finish(self, facts: ClipFacts, times: np.ndarray) -> None:
        index = {"first_frames": np.array(self._first_frames), "places": np.array(self._places)}
        footer = FORMAT.stamp() | {
            "kind": self._kind,
            "deflated": self._deflate,
            "facts": asdict(facts),
            "times": self._write({"times": times}),
            "index": self._write(index),
        }
        encoded = json.dumps(footer, default=datetime.isoformat).encode()
        self._file.write(encoded + _LENGTH.pack(len(encoded)))

    def _write(self, arrays: Arrays) -> tuple[int, int, int]:
        """Append the arrays, and return their offset, length and checksum."""
        # safetensors copies memory as it lies, whatever the strides.
        encoded = safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})
        offset, stored = self._file.tell(), zlib.compress(encoded, 1) if self._deflate else encoded
        return offset, self._file.write(stored), zlib.crc32(stored)


class Features:
    """A features file, for reading. Opening it reads only the footer and index, and holds no file open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            try:
                file.seek(-_LENGTH.size, os.SEEK_END)
                (length,) = _LENGTH.unpack(file.read())
                file.seek(-_LENGTH.size - length, os.SEEK_END)
                self._footer = json.loads(file.read(length))
                FORMAT.check(self._footer, path)
            except (OSError, ValueError, KeyError) as error:
                raise FORMAT.unreadable(path) from error
        facts = self._footer["facts"]
        recorded_at = datetime.fromisoformat(facts["recorded_at"]) if facts["recorded_at"] else None
        self.facts = ClipFacts(**{"unread": _unread_in(facts["notes"])} | facts | {"recorded_at": recorded_at})
        self.version: int = self._footer["version"]
        self.kind: str = self._footer["kind"]
        index = self._read(*self._footer["index"])
        self.first_frames: np.ndarray = index["first_frames"]  # of each chunk
        self._places = index["places"]

    @cached_property
    def times(self) -> np.ndarray:
        """The time of every decoded frame."""
        return self._read(*self._footer["times"])["times"]

    def chunk(self, number: int) -> Chunk:
        stored = self._read(*self._places[number])
        if self.version == 1:
            stored = _from_version_1(stored)
        first_frame, last = int(self.first_frames[number]), number == len(self._places) - 1
        return Chunk(first_frame, stored["times"], under("arrays", stored), under("view", stored), last)

    def chunks(self, first_frame: int = 0, last_frame: int | None = None) -> Iterator[Chunk]:
        """In order, each whole chunk that holds any of these frames."""
        last_frame = self.facts.frames - 1 if last_frame is None else last_frame
        start, stop = np.searchsorted(self.first_frames, [max(first_frame, 0), last_frame], side="right")
        return (self.chunk(number) for number in range(start - 1, stop))

    def _read(self, offset: int, length: int, checksum: int | None = None) -> Arrays:
        with self.path.open("rb") as file:
            file.seek(offset)
            stored = file.read(length)
        if checksum not in (None, zlib.crc32(stored)):  # version 1 has none
            raise FORMAT.unreadable(self.path)
        try:
            return safetensors.numpy.load(zlib.decompress(stored) if self._footer["deflated"] else stored)
        except (zlib.error, SafetensorError) as error:
            raise FORMAT.unreadable(self.path) from error


def _from_version_1(stored: Arrays) -> Arrays:
    """It called tracks movers, and listed among them what stood still, which is now found in stills."""
    movers = under("arrays.movers", stored)
    moving = movers.pop("stay", None) == 0
    return stored | prefixed("arrays.tracks", {name: column[moving] for name, column in movers.items()})


def _unread_in(notes: list[str]) -> str:
    """Version 1 said only in its notes that part of a clip could not be read."""
    return next((unread for words, unread in _UNREAD.items() if any(words in note for note in notes)), "")
