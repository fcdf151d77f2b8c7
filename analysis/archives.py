"""Takes in recordings that exist already, on this machine or at a web address. The originals are only ever read."""

import hashlib
import json
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from email.message import EmailMessage
from functools import partial
from pathlib import Path, PurePosixPath

import httpx
from django.conf import settings

from analysis import storage
from analysis.errors import Refused
from analysis.models import Camera, Clip
from analysis.services.cameras import create_camera
from analysis.services.clips import add_clip
from analysis.storage.room import full_disk_explained, require_room
from ml.runtime.progress import Progress, quiet
from ml.video import limits
from ml.video.reader import open_video
from ml.video.sequences import numbered_frames

BLOCK = 2**20
WAIT_SECONDS = 60  # for a web server that has gone silent


def camera_named(name: str) -> tuple[Camera, bool]:
    """The camera of that name in any letter case, and whether it had to be created."""
    name = unicodedata.normalize("NFC", name).strip()
    if not name.isprintable() or not 0 < len(name) <= 100:
        raise Refused("A camera's name is 1 to 100 printable characters.")
    # Not `iexact`, which in SQLite knows only ASCII.
    cameras = sorted(Camera.objects.all(), key=lambda camera: camera.name != name)
    camera = next((camera for camera in cameras if camera.name.casefold() == name.casefold()), None)
    return (camera, False) if camera else (create_camera(name=name, user=None), True)


@dataclass(frozen=True)
class Importer:
    """Each method returns the clip and whether it is new, or raises InputError with the cause."""

    camera: Camera
    purpose: str
    progress: Progress = quiet

    def take_path(self, path: Path) -> tuple[Clip, bool]:
        """A video file, or a folder of numbered frames, which is stored as a zip."""
        files = _files_of(path)
        marks = _marks_of(files)
        if known := self._known(marks):
            return known, False
        with open_video(path):  # what cannot be read is refused before it is copied
            size = sum(file.stat().st_size for file in files)
        require_room(size)

        def copy(target: Path) -> str:
            sha256 = self._pack(files, target) if path.is_dir() else self._write(_blocks_of(path), target, size)
            if _marks_of(files) != marks:
                raise Refused("The file is still being written. Import it again once the recording has ended.")
            return sha256

        return self._add(path.resolve().name if path.is_dir() else path.name, copy, marks)

    def take_address(self, address: str) -> tuple[Clip, bool]:
        try:
            headers = {"Accept-Encoding": "identity"}
            with httpx.stream("GET", address, headers=headers, follow_redirects=True, timeout=WAIT_SECONDS) as response:
                return self._take_response(response)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Refused(f"The download failed: {str(error).rstrip('.') or 'the server went silent'}.") from error

    def _take_response(self, response: httpx.Response) -> tuple[Clip, bool]:
        if response.status_code != httpx.codes.OK:
            raise Refused(f"The server answered {response.status_code} {response.reason_phrase}.")
        size = int(response.headers.get("content-length", 0))
        limits.check_bytes(size)
        # Last-Modified would not do: recorders behind one address often make it up.
        etag = response.headers.get("etag")
        marks = [str(response.url), etag, size] if etag else None
        if known := self._known(marks):
            return known, False
        require_room(size)
        disposition = EmailMessage()
        disposition["Content-Disposition"] = response.headers.get("content-disposition", "")
        name = PurePosixPath(disposition.get_filename() or response.url.path).name or response.url.host
        return self._add(name, partial(self._write, response.iter_bytes(BLOCK), size=size), marks)

    def _add(self, name: str, write: Callable[[Path], str], marks: list | None) -> tuple[Clip, bool]:
        """`write` puts the clip's bytes at the path that it is given, and returns their SHA-256."""
        with full_disk_explained(), storage.scratch() as scratch:
            copy = scratch / "original"
            sha256 = write(copy)
            with open_video(copy) as video:
                recorded_at = video.recorded_at
            added = add_clip(
                camera=self.camera,
                source=copy,
                name=name,
                purpose=self.purpose,
                user=None,
                sha256=sha256,
                recorded_at=recorded_at,
            )
            if marks:
                _memo(marks).parent.mkdir(exist_ok=True)
                _memo(marks).write_text(sha256)
        return added

    def _known(self, marks: list | None) -> Clip | None:
        """The camera's clip of a source that has not changed since it was last hashed."""
        if not marks or not _memo(marks).exists():
            return None
        return self.camera.clips.filter(sha256=_memo(marks).read_text(), purpose=self.purpose).first()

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
        with target.open("rb") as packed:
            return hashlib.file_digest(packed, "sha256").hexdigest()


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [path / name for name in numbered_frames(sorted(file.name for file in path.iterdir() if file.is_file()))]


def _blocks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, BLOCK), b"")


def _marks_of(files: list[Path]) -> list:
    """What changes when the files do. The change time catches a rewrite that keeps the size and puts the date back."""
    states = ((file.resolve(), file.stat()) for file in files)
    return [[str(file), state.st_size, state.st_mtime_ns, state.st_ctime_ns] for file, state in states]


def _memo(marks: list) -> Path:
    """Where the hash of a source with these marks is kept. Only a cache: without it, a second run reads all again."""
    return settings.DATA_DIR / "imported" / hashlib.sha256(json.dumps(marks).encode()).hexdigest()
