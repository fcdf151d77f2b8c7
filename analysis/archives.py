"""Takes in recordings that exist already, on this machine or at a web address. The originals are only ever read."""

import hashlib
import json
import os
import stat
import time
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.message import EmailMessage
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple

import httpx
from django.conf import settings
from django.db import transaction

from analysis import storage
from analysis.errors import Refused
from analysis.locks import Gone
from analysis.models import Camera, Clip
from analysis.models.case_folding import folded
from analysis.services.cameras import create_camera
from analysis.services.clips import Outcome, add_clip, clean_name, delete_clip, lock_clip, path_of
from analysis.services.times import adopt_path
from analysis.storage.room import full_disk_explained, require_room
from ml.runtime.progress import Progress, quiet
from ml.video import limits
from ml.video.dating_on_disk import full_path
from ml.video.reader import open_video
from ml.video.sequences import numbered_frames

BLOCK = 2**20
WAIT_SECONDS = 60  # for a web server that has gone silent
STILL_SECONDS = 5  # a file that changed more recently is watched for that long


class Mark(NamedTuple):
    """What changes when a file does."""

    path: str
    size: int
    modified_ns: int
    changed_ns: int  # catches a rewrite that keeps the size and puts the date back


def camera_named(name: str) -> tuple[Camera, bool]:
    """The camera of that name in any letter case, and whether it had to be created."""
    name = unicodedata.normalize("NFC", name).strip()
    if not name.isprintable() or not 0 < len(name) <= 100:
        raise Refused("A camera's name is 1 to 100 printable characters.")
    camera = Camera.objects.filter(folded_name=folded(name)).first()
    return (camera, False) if camera else (create_camera(name=name, user=None), True)


class WasRemoved(Refused):
    """The file's clip was deleted, or given the other purpose."""


class StillBeingWritten(Refused):
    def __init__(self) -> None:
        super().__init__("The file is still being written. Import it again once the recording has ended.")


@dataclass
class Importer:
    """Each method returns the clip and what was done, or raises InputError with the cause."""

    camera: Camera
    purpose: str
    progress: Progress = quiet
    again: bool = False  # read every source afresh, and take in those whose clips were removed
    origin: str = Clip.Origin.UPLOAD

    def take_path(self, path: Path) -> tuple[Clip, Outcome]:
        """A video file, or a folder of numbered frames, which is stored as a zip."""
        marks = _marks_of(path)
        folder, _, name = full_path(path).rpartition(os.sep)
        if known := self._known(marks):
            adopt_path(known, path_of(folder, name))
            return known, Outcome.KNOWN
        self._await_stillness(path, marks)
        size = sum(mark.size for mark in marks)
        with open_video(path):  # what cannot be read is refused before it is copied
            require_room(size)

        def copy(target: Path) -> str:
            sha256 = (
                self._pack(_files_of(path), target) if path.is_dir() else self._write(_blocks_of(path), target, size)
            )
            if _marks_of(path) != marks:
                raise StillBeingWritten
            return sha256

        return self._add(name, folder, copy, marks)

    def take_file(self, file: BinaryIO, path: str, *, has_changed: bool) -> tuple[Clip, Outcome]:
        """One that the caller has opened and seen to be still. If it `has_changed`, a part may have been taken."""
        before = os.fstat(file.fileno())
        with open_video(f"/dev/fd/{file.fileno()}"):  # not by its name, which may lead elsewhere by now
            require_room(before.st_size)

        def copy(target: Path) -> str:
            file.seek(0)
            sha256 = self._write(iter(partial(file.read, BLOCK), b""), target, before.st_size)
            after = os.fstat(file.fileno())
            if (after.st_size, after.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
                raise StillBeingWritten
            return sha256

        folder, _, name = path.rpartition(os.sep)
        return self._add(name, folder, copy, None, may_have_halves=has_changed)

    def _await_stillness(self, path: Path, marks: list[Mark]) -> None:
        """A writer on this machine shows by its open file, and one elsewhere only by going on."""
        if any(mark.path in self._open_for_writing for mark in marks):
            raise StillBeingWritten
        age = time.time() - max((mark.changed_ns for mark in marks), default=0) / 1e9
        # A date far in the future comes from a wrong clock, and is no reason to wait.
        deadline = time.monotonic() + STILL_SECONDS - abs(age)
        while time.monotonic() < deadline:
            time.sleep(0.25)
            if _marks_of(path) != marks:
                raise StillBeingWritten

    @cached_property
    def _open_for_writing(self) -> set[str]:
        return open_for_writing()

    def take_address(self, address: str) -> tuple[Clip, Outcome]:
        try:
            headers = {"Accept-Encoding": "identity"}
            with httpx.stream("GET", address, headers=headers, follow_redirects=True, timeout=WAIT_SECONDS) as response:
                return self._take_response(response)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Refused(f"The download failed: {str(error).rstrip('.') or 'the server went silent'}.") from error

    def _take_response(self, response: httpx.Response) -> tuple[Clip, Outcome]:
        if response.status_code != httpx.codes.OK:
            raise Refused(f"The server answered {response.status_code} {response.reason_phrase}.")
        size = int(response.headers.get("content-length", 0))
        limits.check_bytes(size)
        # Last-Modified would not do: recorders behind one address often make it up.
        etag = response.headers.get("etag")
        marks = [str(response.url), etag, size] if etag else None
        if known := self._known(marks):
            return known, Outcome.KNOWN
        require_room(size)
        disposition = EmailMessage()
        disposition["Content-Disposition"] = response.headers.get("content-disposition", "")
        name = PurePosixPath(disposition.get_filename() or response.url.path).name or response.url.host
        folder = response.url.path.rpartition("/")[0]
        return self._add(name, folder, partial(self._write, response.iter_bytes(BLOCK), size=size), marks)

    def _add(
        self, name: str, folder: str, write: Callable[[Path], str], marks: list | None, *, may_have_halves: bool = True
    ) -> tuple[Clip, Outcome]:
        """`write` puts the clip's bytes at the path that it is given, and returns their SHA-256."""
        with full_disk_explained(), storage.scratch() as scratch:
            copy = scratch / "original"
            sha256 = write(copy)
            with open_video(copy) as video:
                header_time = video.header_time
            if marks:
                _memo(marks).parent.mkdir(exist_ok=True)
                _memo(marks).write_text(sha256)
            halves = [] if self._clip_of(sha256) or not may_have_halves else self._halves_of(copy, name)
            added = add_clip(
                camera=self.camera,
                source=copy,
                name=name,
                purpose=self.purpose,
                user=None,
                sha256=sha256,
                folder=folder,
                header_time=header_time,
                origin=self.origin,
            )
        for half in halves:
            with suppress(Gone), transaction.atomic():
                if not lock_clip(half).segments.exclude(verdict="").exists():
                    delete_clip(clip=half, user=None)
        return added

    def _halves_of(self, whole: Path, name: str) -> list[Clip]:
        """Clips of this file's beginning, imported while its writer paused."""
        shorter = self.camera.clips.filter(
            name=clean_name(name), purpose=self.purpose, uploaded_by=None, size__lt=whole.stat().st_size
        )
        if self.origin != Clip.Origin.UPLOAD:  # what a person imported stays
            shorter = shorter.filter(origin=self.origin)
        digest, halves = hashlib.sha256(), []
        with whole.open("rb") as file:
            for clip in shorter.order_by("size"):
                while block := file.read(min(BLOCK, clip.size - file.tell())):
                    digest.update(block)
                if digest.hexdigest() == clip.sha256:
                    halves.append(clip)
        return halves

    def _clip_of(self, sha256: str) -> Clip | None:
        clip = self.camera.clips.filter(sha256=sha256, purpose=self.purpose).first()
        if not (clip or self.again) and self.camera.removals.filter(sha256=sha256, purpose=self.purpose).exists():
            raise WasRemoved
        return clip

    def _known(self, marks: list | None) -> Clip | None:
        """The camera's clip of a source that has not changed since it was last hashed, unless its original is lost."""
        if self.again or not marks or not _memo(marks).exists():
            return None
        clip = self._clip_of(_memo(marks).read_text())
        with suppress(FileNotFoundError):
            if clip and storage.store().size(clip.original_key) == clip.size:
                return clip
        return None

    def _write(self, blocks: Iterable[bytes], target: Path, size: int) -> str:
        digest = hashlib.sha256()
        with target.open("wb") as file:
            for block in blocks:
                limits.check_bytes(file.tell() + len(block))
                require_room(len(block))
                file.write(block)
                digest.update(block)
                self.progress("Copying", file.tell() / size if size else 0)
        return digest.hexdigest()

    def _pack(self, files: list[Path], target: Path) -> str:
        """With no dates in it, the same frames always make the same zip."""
        with zipfile.ZipFile(target, "w") as archive:
            for done, file in enumerate(files):
                archive.writestr(zipfile.ZipInfo(file.name.encode(errors="replace").decode()), file.read_bytes())
                self.progress("Packing", done / len(files))
        return storage.checksum(target)


def open_for_writing() -> set[str]:
    """Only Linux tells. psutil would `stat` each file, and so hang with any share on which one is open."""
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError), os.scandir(process / "fd") as links:
            for link in links:
                with suppress(OSError):
                    if link.stat(follow_symlinks=False).st_mode & stat.S_IWUSR:
                        found.add(str(Path(link).readlink()))
    return found


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [path / name for name in numbered_frames(sorted(file.name for file in path.iterdir() if file.is_file()))]


def _blocks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, BLOCK), b"")


def _marks_of(path: Path) -> list[Mark]:
    states = ((file.resolve(), file.stat()) for file in _files_of(path))
    return [Mark(str(file), state.st_size, state.st_mtime_ns, state.st_ctime_ns) for file, state in states]


def _memo(marks: list) -> Path:
    """Where the hash of a source with these marks is kept. Only a cache: without it, a second run reads all again."""
    return settings.DATA_DIR / "imported" / hashlib.sha256(json.dumps(marks).encode()).hexdigest()
