"""Finds the clips among the files and folders that a user names."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from natsort import natsorted, ns

from ml.runtime.errors import VideoError
from ml.video.reader import open_video
from ml.video.sequences import IMAGE_SUFFIXES, is_litter, numbered_frames

# A file named like this counts even if it cannot be read, so that the user hears why. Others count if they open.
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".asf", ".wmv", ".flv", ".dav"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".h264", ".264", ".h265", ".265", ".hevc"),
)


def find_clips(paths: Iterable[Path | str]) -> list[Path]:
    """Each file named, and every clip in or below each folder named, once each and in natural order.

    A folder of numbered frames is one clip, unless it holds videos too: then the images are a recorder's snapshots.
    """
    clips: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise VideoError(f"There is no file or folder named {path}.")
        found = list(_search(path, set())) if path.is_dir() else [path]
        if not found:
            raise VideoError(f"The folder {path} holds no video files and no numbered frames.")
        for clip in found:
            clips.setdefault(clip.resolve(), clip)
    return list(clips.values())


def _search(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:  # links can form a loop
        return
    visited.add(folder.resolve())
    try:
        entries = [entry for entry in os.scandir(folder) if not is_litter(entry.name)]
    except PermissionError:
        yield folder  # opening it as a clip tells the user, and the other clips go on
        return
    files = [entry.name for entry in entries if entry.is_file()]
    videos = natsorted((name for name in files if _is_video(folder / name)), alg=ns.IGNORECASE)
    if videos:
        yield from (folder / name for name in videos)
    elif numbered_frames(files):
        yield folder
    for name in natsorted((entry.name for entry in entries if entry.is_dir()), alg=ns.IGNORECASE):
        yield from _search(folder / name, visited)


def _is_video(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in VIDEO_SUFFIXES or suffix in IMAGE_SUFFIXES:
        return suffix in VIDEO_SUFFIXES
    try:
        with open_video(path):
            return True
    except VideoError:
        return False
