"""Scratch folders on the data disk. Each is locked by its process, so a lock that is free marks a leftover."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings


@contextmanager
def locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


def _root() -> Path:
    root: Path = settings.DATA_DIR / "scratch"
    root.mkdir(parents=True, exist_ok=True)
    return root


@contextmanager
def scratch() -> Iterator[Path]:
    root = _root()
    with ExitStack() as held:
        # The root's lock keeps `clear_scratch` from seeing the folder before it has a lock of its own.
        with locked(root, fcntl.LOCK_SH):
            folder = Path(tempfile.mkdtemp(dir=root))
            held.enter_context(locked(folder, fcntl.LOCK_EX))
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def clear_scratch() -> None:
    """Remove what killed processes left behind."""
    root = _root()
    with locked(root, fcntl.LOCK_EX):
        folders = list(root.iterdir())
    for folder in folders:
        with suppress(BlockingIOError, FileNotFoundError), locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(folder, ignore_errors=True)


def link_or_copy(source: Path, copy: Path) -> Path:
    """A second name for a file, which storing may move away."""
    try:
        copy.hardlink_to(source)
    except OSError:  # another disk, or one without links
        shutil.copyfile(source, copy)
    return copy
