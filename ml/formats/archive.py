"""One versioned file of JSON and named arrays, with no pickle: how results and models are stored."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ml.runtime.atomic_write import written_whole
from ml.runtime.errors import InputError

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Format:
    name: str  # as a message calls it: "model"
    version: int
    error: type[InputError] = InputError

    def stamp(self) -> dict[str, Any]:
        return {"format": self.name, "version": self.version}

    def check(self, document: Mapping[str, Any], path: Path) -> None:
        """Refuse a document that another format, or a later Oddframe, stamped."""
        if document["format"] != self.name:
            raise self.unreadable(path)
        if document["version"] > self.version:
            raise self.error(f"{path.name} was made by a newer Oddframe; upgrade to open it.")

    def unreadable(self, path: Path) -> InputError:
        return self.error(f"{path.name} is not an Oddframe {self.name} file, or is damaged.")

    def save(self, path: Path, document: Mapping[str, Any], arrays: Arrays) -> None:
        encoded = np.frombuffer(json.dumps({**self.stamp(), **document}).encode(), np.uint8)
        with written_whole(path) as file:
            np.savez(file, allow_pickle=False, document=encoded, **arrays)

    def load(self, path: Path) -> tuple[dict[str, Any], Arrays]:
        with path.open("rb") as file:
            try:
                with np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
                    if zipfile.ZipFile(
                        file
                    ).testzip():  # NumPy skips the checksum of an array whose header was shortened
                        raise self.unreadable(path)
                    document = json.loads(stored["document"].tobytes())
                    self.check(document, path)
                    return document, {name: stored[name] for name in stored.files if name != "document"}
            except (InputError, MemoryError):
                raise
            except Exception as error:  # one flipped bit can raise nearly anything in zipfile or NumPy
                raise self.unreadable(path) from error


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    """Name arrays so that several owners can share one file."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """Undo `prefixed`, leaving out the other owners' arrays."""
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
