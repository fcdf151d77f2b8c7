"""A backup folder, and the snapshots in it."""

import json
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from analysis.storage import checksum
from analysis.storage.folder import Folder
from ml.formats.archive import Format
from ml.runtime.errors import InputError

FORMAT = Format("backup", version=1)
MANIFEST = "manifest.json"
DATABASE = "database.sqlite3"
THREADS = 4  # Copying and hashing let go of the GIL, and a bucket or a network disk is mostly waiting.

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def in_parallel(work: Callable[[Item], Outcome], items: Collection[Item], stage: str) -> list[Outcome]:
    pool = ThreadPoolExecutor(THREADS)
    try:
        return list(tqdm(pool.map(work, items), stage, len(items), unit="file", leave=False, disable=None))
    finally:
        pool.shutdown(cancel_futures=True)


def matches(path: Path, expected: str) -> bool:
    return path.is_file() and checksum(path) == expected


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    summary: str
    database_checksum: str
    checksums: dict[str, str]  # By key.

    @property
    def database(self) -> Path:
        return self.folder / DATABASE

    @property
    def files(self) -> Folder:
        return Archive(self.folder.parent.parent).files

    def manifest(self) -> str:
        facts = {"summary": self.summary, "database": self.database_checksum, "files": self.checksums}
        return json.dumps(FORMAT.stamp() | facts, indent=1)

    @classmethod
    def read(cls, folder: Path) -> "Snapshot":
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            FORMAT.check(manifest, folder)
            return cls(folder, manifest["summary"], manifest["database"], manifest["files"])
        except (ValueError, KeyError, TypeError) as error:
            raise FORMAT.unreadable(folder / MANIFEST) from error

    @classmethod
    def at(cls, path: Path) -> "Snapshot":
        """The snapshot that a path names, or the newest one of a backup folder."""
        if (path / MANIFEST).is_file():
            return cls.read(path.resolve())
        for snapshot in Archive(path).snapshots():
            return snapshot
        raise InputError(f"{path} holds no finished Oddframe backup.")

    def faults(self) -> list[str]:
        expected = {self.database: self.database_checksum}
        expected |= {self.files.root / key: digest for key, digest in self.checksums.items()}
        whole = in_parallel(lambda path: matches(path, expected[path]), expected, "Checking")
        return [
            f"{path} is missing or damaged." for path, is_whole in zip(expected, whole, strict=True) if not is_whole
        ]


@dataclass(frozen=True)
class Archive:
    root: Path

    @property
    def files(self) -> Folder:
        return Folder(self.root / "files")

    @property
    def snapshots_folder(self) -> Path:
        return self.root / "snapshots"

    def snapshots(self) -> Iterator[Snapshot]:
        """The finished ones, newest first."""
        manifests = sorted(self.snapshots_folder.glob(f"*/{MANIFEST}"), reverse=True)
        return (Snapshot.read(manifest.parent) for manifest in manifests)
