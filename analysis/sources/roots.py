"""Which folders may be watched: those that really lie under one in `ODDFRAME_WATCH_ROOTS`, whatever their links say."""

import errno
import os
import stat
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from django.conf import settings

ANSWER_SECONDS = 5
NO_ROOTS = "No folder may be watched yet. Name those that may in ODDFRAME_WATCH_ROOTS, and start Oddframe again."
OUTSIDE = "The folder, and where its links lead, must lie under ODDFRAME_WATCH_ROOTS and outside Oddframe's own data."
_PASS_THROUGH = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


def is_allowed(real: Path) -> bool:
    """For a path with no links in it. Oddframe's own files are never footage to take in."""
    # Roots as given come first, so that one on a hung share is not touched for the sake of another.
    is_inside = any(real.is_relative_to(root) for root in settings.WATCH_ROOTS) or any(
        real.is_relative_to(os.path.realpath(root)) for root in settings.WATCH_ROOTS
    )
    return is_inside and not real.is_relative_to(settings.DATA_DIR)


def opened_up(folder: str) -> Path:
    """Where the folder really is now. Raises ValueError, with a sentence, if it may not or cannot be read."""
    if not settings.WATCH_ROOTS:
        raise ValueError(NO_ROOTS)
    real = Path(os.path.realpath(folder))
    if not is_allowed(real):
        raise ValueError(OUTSIDE)
    try:
        os.scandir(real).close()
    except FileNotFoundError:
        raise ValueError("There is no such folder. If it is on a network share, is that mounted?") from None
    except OSError as error:
        raise ValueError(f"The folder cannot be read: {error.strerror}.") from None
    return real


@contextmanager
def open_file(path: Path) -> Iterator[tuple[BinaryIO, Path]]:
    """For reading, with where it really is. That path is checked and then opened with no links, so none slips in."""
    real = Path(os.path.realpath(path))
    if not is_allowed(real):
        raise PermissionError(errno.EACCES, "it is a link that leads out of the watch roots")
    with ExitStack() as opened:
        descriptor = None
        for part in real.parts[:-1]:
            opened.callback(os.close, descriptor := os.open(part, _PASS_THROUGH, dir_fd=descriptor))
        # A pipe would block until somebody wrote to it.
        descriptor = os.open(real.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
        opened.callback(os.close, descriptor)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "it is no ordinary file")
        yield opened.enter_context(os.fdopen(descriptor, "rb", buffering=0, closefd=False)), real


def checked(typed: str) -> str:
    """The folder as it is to be saved. It is tried on a thread of its own, since a hung share never answers."""
    if not Path(typed).is_absolute() or not typed.isprintable():
        raise ValueError("Give the folder's whole path, starting with /.")
    folder, tried = os.path.normpath(typed), Future[Path]()

    def attempt() -> None:
        try:
            tried.set_result(opened_up(folder))
        except ValueError as error:
            tried.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    try:
        tried.result(ANSWER_SECONDS)
    except TimeoutError:
        raise ValueError(f"The folder did not answer within {ANSWER_SECONDS} s. Is its share reachable?") from None
    return folder
