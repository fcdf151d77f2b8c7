"""Stored files, by key: in the data folder, or in an S3 bucket that several hosts share.

A key is a relative path such as `clips/12/original`. Its content never changes, so a copy never goes stale.
"""

import hashlib
from functools import cache
from pathlib import Path

from django.conf import settings

from analysis.storage.bucket import Bucket
from analysis.storage.folder import Folder
from analysis.storage.temporary import clear_scratch as clear_scratch
from analysis.storage.temporary import scratch as scratch


def store() -> Folder | Bucket:
    return _bucket() if settings.S3_BUCKET else Folder(settings.DATA_DIR / "files")


@cache
def _bucket() -> Bucket:
    return Bucket(settings.S3_BUCKET, settings.S3, Folder(settings.DATA_DIR / "cache"), settings.S3_CACHE_BYTES)


def checked(key: str) -> str:
    """Refuse a key that could reach outside the store."""
    if any(part in ("", ".", "..") for part in key.split("/")):
        raise ValueError(f"{key!r} is not a storage key.")
    return key


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def put(local_path: Path, key: str) -> None:
    """Move a file in. It appears whole or not at all, and outlasts a power cut once this returns."""
    store().put(local_path, checked(key))


def fetch(key: str) -> Path:
    """A local path to read, never to write. Raises FileNotFoundError."""
    return store().fetch(checked(key))


def exists(key: str) -> bool:
    return store().exists(checked(key))


def remove(key: str) -> None:
    """Does nothing if the key is already gone."""
    store().remove(checked(key))


def remove_folder(prefix: str) -> None:
    """`clips/1` and `clips/1/` name the same folder, and neither takes in `clips/10`."""
    store().remove_folder(checked(prefix.removesuffix("/")))


def keys(prefix: str = "") -> list[str]:
    """Every key in a folder, at any depth, in order."""
    return sorted(store().keys(checked(prefix.removesuffix("/")) if prefix else ""))
