"""Numbered frames, in a folder or a zip, read as one clip."""

import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av
from natsort import natsorted, ns

from ml.runtime.errors import VideoError
from ml.video import limits
from ml.video.container import new_decoder
from ml.video.notes import counted
from ml.video.source import Pictures, Source
from ml.video.timestamps import Clock, Stamped

SEQUENCE_RATE = 30  # frames/s: images carry no times
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm")
CODECS = {
    b"\xff\xd8": "mjpeg",
    b"\x89P": "png",
    b"II": "tiff",
    b"MM": "tiff",
    b"BM": "bmp",
    b"RI": "webp",
    b"P5": "pgm",
    b"P6": "ppm",
}
NUMBER = re.compile(r"\d+")
UNREADABLE = (av.FFmpegError, OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError)


def is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def is_litter(name: str) -> bool:
    """Whether this is something that an operating system leaves in folders and zips."""
    parts = name.lower().split("/")
    return any(part.startswith(".") and part.strip(".") for part in parts) or not {
        "__macosx",
        "thumbs.db",
        "desktop.ini",
        "@eadir",
    }.isdisjoint(parts)


def numbered_frames(names: Iterable[str]) -> list[str]:
    """The longest series of images whose names differ only in their numbers, in natural order; empty if none."""
    series: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name in names:
        folder, _, file_name = name.rpartition("/")
        stem = file_name.rpartition(".")[0].lower()
        if name.lower().endswith(IMAGE_SUFFIXES) and NUMBER.search(stem) and not is_litter(name):
            series[folder, NUMBER.sub("#", stem)].setdefault(stem, name)
    longest = max(series.values(), key=len, default={})
    if len(longest) < 2:
        return []
    folders = sorted({folder for (folder, _), frames in series.items() if 2 * len(frames) >= len(longest)})
    if len(folders) > 1:
        raise VideoError(
            f"The zip holds numbered frames in {len(folders)} folders, such as “{folders[0]}” and “{folders[1]}”: "
            "make one zip for each clip."
        )
    return natsorted(longest.values(), alg=ns.IGNORECASE)


class SequenceSource(Source):
    step = 1 / SEQUENCE_RATE

    def __init__(self, path: Path, resources: ExitStack) -> None:
        self._path = path
        self._zip = None if path.is_dir() else resources.enter_context(_open_zip(path))
        if self._zip:
            self._sizes = {entry.filename: entry.file_size for entry in self._zip.infolist() if not entry.is_dir()}
        else:
            self._sizes = {entry.name: entry.stat().st_size for entry in os.scandir(path) if entry.is_file()}
        kind = "zip" if self._zip else "folder"
        limits.check_bytes(sum(self._sizes.values()), "Unpacked, the zip" if self._zip else "The folder")
        if len(self._sizes) > limits.MAX_IMAGES:
            raise VideoError(f"The {kind} holds more than the limit of {limits.MAX_IMAGES:,} files.")
        self.names = numbered_frames(sorted(self._sizes))
        if not self.names:
            raise VideoError(
                f"The {kind} holds no numbered frames (such as 001.jpg, 002.jpg); videos in it must be sent one by one."
            )
        self.expected_duration = len(self.names) * self.step
        self._position = 0
        self._unreadable: list[str] = []

    @property
    def share_read(self) -> float:
        return self._position / len(self.names)

    @property
    def unread(self) -> str:
        return "Damaged parts were skipped" if self._unreadable else ""

    def pictures(self) -> Pictures:
        for place, name in enumerate(self.names):
            self._position = place + 1
            picture = self._decode(name)
            if picture is None:
                self._unreadable.append(name)
            else:
                # Stamped by place, so that an unreadable frame leaves a hole and speeds stay true.
                yield Stamped(picture, place * self.step)
        if len(self._unreadable) == len(self.names):
            raise VideoError("None of the numbered frames can be read: they are damaged, or larger than 8K.")

    def _decode(self, name: str) -> av.VideoFrame | None:
        if self._sizes[name] > limits.MAX_IMAGE_BYTES:
            return None
        try:
            with self._zip.open(name) if self._zip else (self._path / name).open("rb") as file:
                content = file.read(self._sizes[name])  # a zip entry may unpack to more than its stated size
            if content[:2] not in CODECS:
                return None
            return next(iter(new_decoder(CODECS[content[:2]]).decode(av.Packet(content))), None)
        except UNREADABLE:
            return None

    def notes(self, clock: Clock) -> list[str]:
        notes = [f"Numbered frames carry no times, so {SEQUENCE_RATE} frames/s is assumed."]
        if self._unreadable:
            notes.append(f"Skipped {counted(len(self._unreadable), 'unreadable frame')}: {_some(self._unreadable)}.")
        if strays := sorted(name for name in self._sizes.keys() - self.names if not is_litter(name)):
            notes.append(f"Ignored {counted(len(strays), 'other file')}: {_some(strays)}.")
        return notes


@contextmanager
def _open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise VideoError("The zip is damaged or cut short.") from error
    with archive:
        if any(entry.flag_bits & 1 for entry in archive.infolist()):
            raise VideoError("The zip is protected by a password.")
        # Python unpacks the other methods without a bound, however little is asked for.
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in archive.infolist()):
            raise VideoError("The zip uses an unusual compression method: make it again with the default one.")
        yield archive


def _some(names: list[str]) -> str:
    return ", ".join(name.rpartition("/")[2] for name in names[:3]) + (" and more" if len(names) > 3 else "")
