"""The files below a watched folder, kept current by polling, since network shares tell of no changes.

A poll costs one `stat` for each folder, and one listing for each that has changed.
"""

import os
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings

from analysis.sources import roots
from ml.video.sequences import IMAGE_SUFFIXES, is_litter

# A folder's date may have steps of two seconds, so a change just after it was listed can leave the date as it was.
COARSE_SECONDS = 3
SKIPPED_FOLDERS = {"#recycle", "#snapshot", "@recycle", "@recently-snapshot", "$recycle.bin", "lost+found"}
# Snapshots, and the names that files have while they are written.
SKIPPED_ENDINGS = (*IMAGE_SUFFIXES, ".part", ".partial", ".filepart", ".crdownload", ".tmp", ".temp", "_", "~")


@dataclass
class _Folder:
    stamp: tuple[int, ...] = ()
    changed_at: float = 0
    listed_at: float = 0
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)  # all that is in it, but for links, whose kind may change


class Listing:
    def __init__(self, on_step: Callable[[], object] = lambda: None) -> None:
        self._on_step = on_step
        self._folders: dict[str, _Folder] = {}

    def changes(self, top: Path, *, afresh: bool = False) -> tuple[set[str], set[str]]:
        """The files that have come and gone, by their paths within `top`. A folder that is shut counts as a file.

        `afresh` lists every folder, for the shares on which a folder's date does not follow its content.
        """
        come, gone, unvisited, ahead = set[str](), set[str](), set(self._folders), deque([("", str(top))])
        visited = {str(settings.DATA_DIR)}
        while ahead:
            inside, real = ahead.pop()
            if real in visited:  # links can form a loop
                continue
            visited.add(real)
            unvisited.discard(inside)
            self._on_step()
            folder = self._folders.setdefault(inside, _Folder())
            before = folder.files
            self._refresh(folder, real, afresh)
            if folder.files is not before:
                come.update(inside + name for name in folder.files - before)
                gone.update(inside + name for name in before - folder.files)
            for name in folder.folders:
                below = f"{real}/{name}"
                if not os.path.islink(below):  # noqa: PTH114 - asked at every poll, since one may be swapped in
                    ahead.append((f"{inside}{name}/", below))
                elif roots.is_allowed(Path(below := os.path.realpath(below))):
                    ahead.appendleft((f"{inside}{name}/", below))  # last, since the folder's own name may be its date
        for inside in unvisited:
            gone.update(inside + name for name in self._folders.pop(inside).files)
        return come, gone

    def _refresh(self, folder: _Folder, real: str, afresh: bool) -> None:
        now = time.monotonic()
        try:
            state = os.stat(real)  # noqa: PTH116 - a Path costs more than the call
            stamp = (state.st_ino, state.st_mtime_ns, state.st_ctime_ns)
            if stamp != folder.stamp:
                folder.stamp, folder.changed_at = stamp, now
            if afresh or folder.listed_at < folder.changed_at + COARSE_SECONDS:
                self._list(folder, real)
                folder.listed_at = now
        except (FileNotFoundError, NotADirectoryError):
            folder.files, folder.folders, folder.names = set(), set(), set()
        except OSError:
            folder.files, folder.folders, folder.names, folder.stamp = {""}, set(), set(), ()

    def _list(self, folder: _Folder, real: str) -> None:
        entries = {}
        with os.scandir(real) as found:
            for entry in found:
                entries[entry.name] = entry
                if len(entries) % 1000 == 0:
                    self._on_step()
        new, same = entries.keys() - folder.names, entries.keys() & folder.names
        files, folders = folder.files & same, folder.folders & same
        for name in new:
            if is_litter(name) or name.lower() in SKIPPED_FOLDERS:
                continue
            if _is_folder(entries[name]):
                folders.add(name)
            elif not name.lower().endswith(SKIPPED_ENDINGS):
                files.add(name)
        same.update(name for name in new if not entries[name].is_symlink())
        folder.files, folder.folders, folder.names = files, folders, same


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself, or into a folder that is shut
        return False
