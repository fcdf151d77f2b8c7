"""How many things move in each second of a clip, in a few bytes: a version, then the deflated runs."""

import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

VERSION = 1
NO_FOOTAGE = -1  # the count in a gap of the recording
MOST = 127


@dataclass(frozen=True)
class Activity:
    """Runs of one count. Run `i` lasts from `edges[i]` to `edges[i + 1]`, in seconds from the first frame."""

    edges: np.ndarray
    counts: np.ndarray

    @property
    def amounts(self) -> np.ndarray:
        """Of each run, the seconds that things moved for, summed over the things."""
        return np.diff(self.edges) * self.counts.clip(0)

    def spans(self, chosen: np.ndarray) -> np.ndarray:
        """[n, 2] start and end of the chosen runs."""
        return np.column_stack([self.edges[:-1], self.edges[1:]])[chosen]

    def encode(self) -> bytes:
        steps = np.diff(np.rint(self.edges * 1000)).astype("<i8")
        return bytes([VERSION]) + zlib.compress(steps.tobytes() + self.counts.astype(np.int8).tobytes())

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        if stored[0] != VERSION:
            raise ValueError(f"This activity is of version {stored[0]}, from a newer Oddframe.")
        plain = zlib.decompress(stored[1:])
        runs = len(plain) // 9
        steps, counts = np.frombuffer(plain, "<i8", runs), np.frombuffer(plain, np.int8, offset=8 * runs)
        return cls(np.append(0, steps.cumsum() / 1000), counts)
