"""Aligned arrays with a row for each thing, where no rows at all is a normal value."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from ml.formats.archive import Arrays


class Table:
    """The base of a dataclass whose fields are all arrays of one length."""

    def __len__(self) -> int:
        return len(next(iter(self.arrays.values())))

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(**{name: column[rows] for name, column in self.arrays.items()})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: np.concatenate([part.arrays[name] for part in parts]) for name in parts[0].arrays})

    @property
    def arrays(self) -> Arrays:
        return vars(self)


def lengths(vectors: np.ndarray) -> np.ndarray:
    """The length of each row of [n, 2], several times faster than numpy.linalg.norm."""
    return np.sqrt(vectors[:, 0] ** 2 + vectors[:, 1] ** 2)


def run_bounds(sorted_keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the first and the last row that has the same key."""
    starts = np.flatnonzero(np.diff(sorted_keys, prepend=sorted_keys[:1] - 1))
    counts = np.diff(starts, append=len(sorted_keys))
    return starts.repeat(counts), (starts + counts - 1).repeat(counts)


def range_sums(values: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The sum of the rows of `values` from each `first` to its `last`, both included."""
    totals = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, dtype=np.float64, out=totals[1:])
    return totals.take(last + 1, axis=0) - totals.take(first, axis=0)


def spans_of(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The rows from each start on, so many of each, one span after another."""
    return (starts - np.cumsum(counts) + counts).repeat(counts) + np.arange(counts.sum())
