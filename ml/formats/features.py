"""The features file: all that training and rescoring need of a clip, so that they decode nothing.

It is written and read as a stream of chunks, and an index at its end finds the chunk of any frame:

    chunk | chunk | ... | frame times | index | footer (JSON) | the footer's length (8 bytes)

Every part before the footer is a set of named arrays in safetensors' encoding, deflated.

The files of one recording hold the chunks of one stream, in the stream's frame numbers and times. So that each can
also be read alone, it has an opening (a whole still) and an ending (the tracks that were waiting for the next frames).
"""

import json
import os
import struct
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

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
_IDS_A_STREAM, _STREAMS_APART = 2**25, 32  # keeps apart the track ids of streams that are read as one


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

    @classmethod
    def join(cls, chunks: Sequence["Chunk"]) -> "Chunk":
        if len(chunks) == 1:
            return chunks[0]
        arrays, view = _joined([each.arrays for each in chunks]), _joined([each.view for each in chunks])
        return cls(chunks[0].first_frame, np.concatenate([each.times for each in chunks]), arrays, view)


class FeaturesWriter:
    def __init__(self, file: BinaryIO, kind: str, *, after: int | None = None) -> None:
        """`after` is the checksum of the file before, if one stream makes both."""
        self._file = file
        self._kind = kind
        self._after = after
        self._first_frames: list[int] = []
        self._places: list[tuple[int, int, int]] = []

    def add(self, chunk: Chunk) -> None:
        arrays = {"times": chunk.times} | prefixed("arrays", chunk.arrays) | prefixed("view", chunk.view)
        self._first_frames.append(chunk.first_frame)
        self._places.append(self._write(arrays))

    def finish(
        self,
        facts: ClipFacts,
        times: np.ndarray,
        start: float = 0.0,
        opening: Arrays | None = None,
        ending: Arrays | None = None,
    ) -> int:
        """`times` are the clip's own, and `start` is when it begins in its stream. Returns its checksum."""
        index = {"first_frames": np.array(self._first_frames), "places": np.array(self._places)}
        checksum = zlib.crc32(index["places"].tobytes(), self._after or 0)
        footer = FORMAT.stamp() | {
            "kind": self._kind,
            "deflated": True,
            "facts": asdict(facts),
            "start": start,
            "after": self._after,
            "checksum": checksum,
            "opening": opening and self._write(opening),
            "ending": ending and self._write(ending),
            "times": self._write({"times": times}),
            "index": self._write(index),
        }
        encoded = json.dumps(footer, default=datetime.isoformat).encode()
        self._file.write(encoded + _LENGTH.pack(len(encoded)))
        return checksum

    def _write(self, arrays: Arrays) -> tuple[int, int, int]:
        """Append the arrays, and return their offset, length and checksum."""
        # safetensors copies memory as it lies, whatever the strides.
        encoded = safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})
        offset, stored = self._file.tell(), zlib.compress(encoded, 1)
        return offset, self._file.write(stored), zlib.crc32(stored)


class FeaturesFile:
    """One file as it is stored. Opening it reads only the footer and index, and holds no file open."""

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
        self.start: float = self._footer.get("start", 0.0)
        index = self._read(*self._footer["index"])
        self.first_frames: np.ndarray = index["first_frames"]  # of each chunk
        self._places = index["places"]

    @property
    def times(self) -> np.ndarray:
        return self._read(*self._footer["times"])["times"]

    def carries_on(self, before: "FeaturesFile") -> bool:
        """Whether its stream had just read that file."""
        return self._footer.get("after") is not None and self._footer["after"] == before._footer.get("checksum")

    def chunk(self, number: int, opens: bool, ends: bool) -> Chunk:
        stored = self._read(*self._places[number])
        if self.version == 1:
            stored = _from_version_1(stored)
        arrays, view = under("arrays", stored), under("view", stored)
        if opens and self._footer.get("opening"):
            view = _joined([self._read(*self._footer["opening"]), view])
        if ends and self._footer.get("ending"):
            arrays = _joined([arrays, self._read(*self._footer["ending"])])
        return Chunk(int(self.first_frames[number]), stored["times"], arrays, view)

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


class _Seam(NamedTuple):
    """Where the files of one stream begin, and what moves their numbers there."""

    number: int
    first_frame: int
    frame_shift: int
    time_shift: float


class Features:
    """The features of a clip, or of clips that follow on, read as one whose first frame is 0.

    Between two files that were not made by one stream, tracks start anew.
    """

    def __init__(self, paths: Path | Sequence[Path]) -> None:
        self.files = files = [FeaturesFile(path) for path in ([paths] if isinstance(paths, Path) else paths)]
        self.path, self.kind, self.version = files[0].path, files[0].kind, min(file.version for file in files)
        self._seams: list[_Seam] = []  # for each file
        frame, time, count = 0, 0.0, 0
        for before, file in zip([None, *files], files, strict=False):
            if before is None or not file.carries_on(before):
                seam, count = _Seam(count, frame, frame - int(file.first_frames[0]), time - file.start), count + 1
            self._seams.append(seam)
            frame, time = frame + file.facts.frames, file.start + seam.time_shift + file.facts.duration
        footage = sum(file.facts.footage_seconds for file in files)
        self.facts = replace(files[0].facts, frames=frame, duration=time, footage_seconds=footage)
        placed = zip(files, self._seams, strict=True)
        self.first_frames = np.concatenate([file.first_frames + seam.frame_shift for file, seam in placed])  # by chunk
        self._first_chunks = list(accumulate((len(file.first_frames) for file in files), initial=0))

    @cached_property
    def times(self) -> np.ndarray:
        """The time of every decoded frame."""
        placed = zip(self.files, self._seams, strict=True)
        return np.concatenate([file.times + (file.start + seam.time_shift) for file, seam in placed])

    def chunk(self, number: int) -> Chunk:
        place = bisect_right(self._first_chunks, number) - 1
        file, seam, own = self.files[place], self._seams[place], number - self._first_chunks[place]
        opens = self.first_frames[number] == seam.first_frame
        ends = own == len(file.first_frames) - 1 and self._seams[place + 1 : place + 2] != [seam]
        chunk = file.chunk(own, opens, ends)
        arrays, view = _placed(chunk.arrays, seam), _placed(chunk.view, seam)
        if ends and "horizon" in arrays:  # the next stream owes nothing to what this one meant to skip
            arrays["horizon"] = arrays["horizon"].clip(max=file.start + seam.time_shift + file.facts.duration)
        last = number == len(self.first_frames) - 1
        return Chunk(int(self.first_frames[number]), chunk.times + seam.time_shift, arrays, view, last)

    def chunks(self, first_frame: int = 0, last_frame: int | None = None) -> Iterator[Chunk]:
        """In order, each whole chunk that holds any of these frames."""
        last_frame = self.facts.frames - 1 if last_frame is None else last_frame
        start, stop = np.searchsorted(self.first_frames, [max(first_frame, 0), last_frame], side="right")
        return (self.chunk(number) for number in range(start - 1, stop))


def _joined(parts: Sequence[Arrays]) -> Arrays:
    """The arrays of consecutive chunks as those of one."""
    joined = {}
    for name in parts[-1]:
        columns = [part[name] for part in parts if name in part]
        if name == "horizon":
            columns = columns[-1:]
        elif name == "stills.lighting":  # each begins with the last of the one before
            columns[1:] = [column[1:] for column in columns[1:]]
        elif name == "stills.ends":
            starts = accumulate((len(part["stills.jpegs"]) for part in parts), initial=0)
            columns = [column + start for column, start in zip(columns, starts, strict=False)]
        joined[name] = np.concatenate(columns)
    return joined


def _placed(arrays: Arrays, seam: _Seam) -> Arrays:
    """Move frame numbers, times and ids, which are told by their names, and drop rows of files that are not read."""
    if not any(seam):
        return arrays
    shifts = dict.fromkeys(("frame", "frames"), seam.frame_shift) | {"id": seam.number % _STREAMS_APART * _IDS_A_STREAM}
    shifts_of_times = dict.fromkeys(("time", "times", "horizon"), seam.time_shift)
    placed = {}
    for name, column in arrays.items():
        table, dot, own = name.rpartition(".")
        frames = arrays.get(f"{table}.frame") if dot else arrays["frames"] if name in ("frames", "times") else None
        if frames is not None:
            column = column[frames + seam.frame_shift >= seam.first_frame]
        shift = shifts.get(own) or shifts_of_times.get(own)
        placed[name] = column + shift if shift else column
    return placed


def _from_version_1(stored: Arrays) -> Arrays:
    """It called tracks movers, and listed among them what stood still, which is now found in stills."""
    movers = under("arrays.movers", stored)
    moving = movers.pop("stay", None) == 0
    return stored | prefixed("arrays.tracks", {name: column[moving] for name, column in movers.items()})


def _unread_in(notes: list[str]) -> str:
    """Version 1 said only in its notes that part of a clip could not be read."""
    return next((unread for words, unread in _UNREAD.items() if any(words in note for note in notes)), "")
