"""A pack sketches thousands of entries in about 140 bytes each, so that a million are scanned in a moment.

It only proposes candidates, which are then ranked exactly. A vector's sketch is the signs of its difference from the
pack's mean, compared with a query by counting bits, as in RaBitQ (Gao and Long, 2024).
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from ml.formats.archive import Format
from ml.tracking.table import Table

FORMAT = Format("search pack", version=1)


@dataclass
class Rows(Table):
    """What entries are filtered by."""

    id: np.ndarray
    start: np.ndarray  # Unix time, or NaN if it is not known
    end: np.ndarray
    label: np.ndarray  # its place in LABEL_NAMES
    cells: np.ndarray  # see ml.search.areas


@dataclass
class Pack:
    rows: Rows
    mean: np.ndarray  # a unit vector
    along: np.ndarray  # each vector's length along the mean
    scale: np.ndarray  # of the rest of it; 0 for an entry with no vector
    signs: np.ndarray  # [word, n] of that rest, 64 in a word

    @classmethod
    def of(cls, rows: Rows, vectors: np.ndarray) -> Self:
        mean = vectors.sum(axis=0)
        mean /= max(float(np.linalg.norm(mean)), 1e-6)
        along = vectors @ mean
        rest = vectors - along[:, None] * mean
        return cls(rows, mean, along, _scale(rest), np.ascontiguousarray(_words(rest > 0).T))

    def estimate(self, query: np.ndarray) -> np.ndarray:
        """About each vector's product with the query."""
        along = query @ self.mean
        rest = query - along * self.mean
        counts = abs(rest) > np.median(abs(rest))  # the smaller half would add more noise than it tells
        differing = np.zeros(len(self.rows), np.uint16)
        for signs, own, mask in zip(self.signs, _words(rest > 0), _words(counts), strict=True):
            differing += np.bitwise_count((signs ^ own) & mask)
        agreement = np.float32(counts.sum()) - 2 * differing.astype(np.float32)
        return along * self.along + self.scale * agreement * (rest @ rest / max(abs(rest[counts]).sum(), 1e-6))

    def save(self, path: Path) -> None:
        arrays = {name: value for name, value in vars(self).items() if name != "rows"} | self.rows.arrays
        safetensors.numpy.save_file(arrays | {"version": np.array([FORMAT.version])}, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            arrays = safetensors.numpy.load_file(path)
            FORMAT.check(FORMAT.stamp() | {"version": arrays.pop("version")[0]}, path)
            sketches = {name: arrays.pop(name) for name in ("mean", "along", "scale", "signs")}
            return cls(Rows(**arrays), **sketches)
        except (SafetensorError, KeyError, TypeError) as error:
            raise FORMAT.unreadable(path) from error


def _words(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits, axis=-1).view("<u8")


def _scale(rest: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rest, rest) / abs(rest).sum(axis=1).clip(1e-6)
