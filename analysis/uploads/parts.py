"""The bytes of an upload so far. The file's size is the upload's offset, so a crash cannot set the two apart."""

import fcntl
import hashlib
import os
from functools import lru_cache
from pathlib import Path
from uuid import UUID

from django.conf import settings

from analysis.storage.room import full_disk_explained, require_room

SYNC_BYTES = 64 * 2**20  # flushing as we go keeps the end of a large upload from waiting on the disk
HASH_BLOCK = 2**20
CATCH_UP = 4  # after a restart, hashing runs this many times as fast as the bytes arrive


def folder() -> Path:
    return settings.DATA_DIR / "uploads"


def create(upload_id: UUID) -> None:
    with full_disk_explained():
        folder().mkdir(exist_ok=True)
        (folder() / str(upload_id)).touch(mode=0o600, exist_ok=False)


class _Digest:
    def __init__(self) -> None:
        self.state = hashlib.sha256()
        self.length = 0


@lru_cache(maxsize=1000)
def _digest_of(upload_id: UUID) -> _Digest:
    """A hash's state cannot be stored, so it lives here between requests. Losing it only means hashing again."""
    return _Digest()


class Part:
    """An upload's file, locked against other requests and processes until it is closed.

    Raises BlockingIOError if another holds it, and FileNotFoundError if it is gone.
    """

    def __init__(self, upload_id: UUID) -> None:
        self.path = folder() / str(upload_id)
        # Not a bare descriptor: after the close, a cancelled request's thread could write to another file with it.
        self._file = os.fdopen(os.open(self.path, os.O_RDWR | os.O_APPEND), "r+b", buffering=0)
        try:
            fcntl.flock(self._file.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self.close()
            raise
        self._digest = _digest_of(upload_id)
        self._unsynced = 0

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def append(self, content: bytes) -> None:
        require_room(len(content))
        rest = memoryview(content)
        with full_disk_explained():
            while rest:
                rest = rest[os.write(self._file.fileno(), rest) :]
        self._hash(CATCH_UP * len(content))
        self._unsynced += len(content)
        if self._unsynced >= SYNC_BYTES:
            self.sync()

    def sync(self) -> None:
        with full_disk_explained():
            os.fsync(self._file.fileno())
        self._unsynced = 0

    def sha256(self) -> str:
        self._hash(self.size)
        return self._digest.state.hexdigest()

    def close(self) -> None:
        self._file.close()

    def _hash(self, most: int) -> None:
        digest = self._digest
        end = digest.length + most
        while block := os.pread(self._file.fileno(), min(HASH_BLOCK, end - digest.length), digest.length):
            digest.state.update(block)
            digest.length += len(block)
