"""Files kept in a local folder."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class Folder:
    root: Path

    def put(self, source: Path, key: str) -> None:
        target = self.root / key
        new_folders = [folder for folder in target.parents if not folder.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        flush_to_disk(source)
        try:
            source.replace(target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            self._copy_across_disks(source, target)
        for entry in (target, *new_folders):
            flush_to_disk(entry.parent)

    @staticmethod
    def _copy_across_disks(source: Path, target: Path) -> None:
        draft = target.with_name(f".{uuid4().hex}")
        try:
            shutil.copyfile(source, draft)
            flush_to_disk(draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        source.unlink()

    def fetch(self, key: str) -> Path:
        if not self.exists(key):
            raise FileNotFoundError(errno.ENOENT, "No such stored file", key)
        return self.root / key

    def download(self, key: str, target: Path) -> None:
        shutil.copyfile(self.fetch(key), target)

    @contextmanager
    def original(self, key: str) -> Iterator[Path]:
        yield self.fetch(key)

    def size(self, key: str) -> int:
        return self.fetch(key).stat().st_size

    def exists(self, key: str) -> bool:
        return (self.root / key).is_file()

    def remove(self, key: str) -> None:
        (self.root / key).unlink(missing_ok=True)

    def remove_folder(self, prefix: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.root / prefix)

    def keys(self, prefix: str) -> Iterator[str]:
        for folder, _, names in os.walk(self.root / prefix):
            inside = Path(folder).relative_to(self.root)
            yield from ((inside / name).as_posix() for name in names)
