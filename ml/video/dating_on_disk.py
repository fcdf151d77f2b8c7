"""Dates a file where it lies, with the files around it for its batch."""

import os
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path

from natsort import natsorted

from ml.runtime.errors import VideoError
from ml.video.dating import UNSETTLED, Clues, Start, date_clips
from ml.video.discovery import VIDEO_SUFFIXES
from ml.video.reader import open_video

NEIGHBOURS_OPENED = 8  # on each side
FOLDERS_COMPARED = 3


def full_path(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 - a link's own name counts, not its target's


def clues_in(path: Path) -> Clues:
    """What the file's path and header tell. One that cannot be read has only its path."""
    with suppress(VideoError, OSError), open_video(path) as video:
        return Clues(full_path(path), video.header_time, video.expected_duration)
    return Clues(full_path(path))


def start_of(clues: Clues, zone: tzinfo) -> Start:
    """Other files are looked at only if this one leaves a doubt."""
    [start] = date_clips([clues], zone)
    if not (start.rival or start.order == UNSETTLED):
        return start
    path = Path(clues.path)
    videos = (each for each in _beside(path) if each.suffix.lower() in VIDEO_SUFFIXES)
    files = natsorted({path, *videos}, key=str)
    place = files.index(path)
    others = [
        clues_in(file) if abs(index - place) <= NEIGHBOURS_OPENED else Clues(str(file))
        for index, file in enumerate(files)
        if index != place and (start.order == UNSETTLED or abs(index - place) <= NEIGHBOURS_OPENED)
    ]
    # Where the date is a folder's name, the folders beside it show the order of its fields.
    folders = path.parents[:FOLDERS_COMPARED] if start.order == UNSETTLED else ()
    names = [Clues(str(other / path.relative_to(folder))) for folder in folders for other in _beside(folder)]
    settled = {each.order for each in date_clips(names, zone)}
    return date_clips([clues, *others], zone, settled=settled)[0]


def _beside(path: Path) -> list[Path]:
    with suppress(OSError):
        return list(path.parent.iterdir())
    return []
