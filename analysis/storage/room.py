"""Keeps a reserve free on the data disk, so that the database can be written and clips deleted when it fills up.

Other programs would take the reserve too, so half of it is held as a ballast file, which shrinks when they do.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

from analysis.errors import DiskFull, is_disk_full

RESERVE_BYTES = 64 * 2**20
BALLAST_BYTES = RESERVE_BYTES // 2
SLICE_BYTES = 8 * 2**20  # twice what SQLite's log grows to between checkpoints


def spare_bytes() -> int:
    """What may still be written. Negative once the reserve has been eaten into."""
    return shutil.disk_usage(settings.DATA_DIR).free + _ballast_size() - RESERVE_BYTES


def is_full() -> bool:
    """Whether even the database is out of room."""
    return shutil.disk_usage(settings.DATA_DIR).free < 2**18


def require_room(size: int = 0) -> None:
    spare = spare_bytes()
    if size > spare:
        raise DiskFull(
            f"The server's disk is full: {(size - spare) // 10**6 + 1:,} MB more are needed. "
            "Free some space and try again; what has arrived is kept."
        )


@contextmanager
def full_disk_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_disk_full(error):
            raise DiskFull from error
        raise


def fill_ballast() -> None:
    with suppress(OSError):
        while _ballast_size() < BALLAST_BYTES and spare_bytes() >= 0:
            with _ballast().open("ab") as file:
                file.write(os.urandom(2**20))  # zeros would take no room on a disk that compresses


def drop_ballast_if_full() -> None:
    """A slice at a time, since whatever filled the disk may take what is freed."""
    with suppress(OSError):
        if is_full():
            os.truncate(_ballast(), max(0, _ballast_size() - SLICE_BYTES))


def _ballast() -> Path:
    return settings.DATA_DIR / "run" / "ballast"


def _ballast_size() -> int:
    try:
        return _ballast().stat().st_size
    except FileNotFoundError:
        return 0
