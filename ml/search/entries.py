"""What the index holds of a track, and how it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

WIDTH = 768  # of the encoder's vectors
ROW = np.dtype([("time", "<f4"), ("box", "<f2", 4)])


@dataclass
class Entry:
    """Up to a few seconds of one thing that moved."""

    passage: int  # the entries of one passer-by in one clip share it
    path: np.ndarray  # [n, 5] time, left, top, right, bottom; boxes are in picture heights
    view: np.ndarray  # the row of the path that the picture shows
    clarity: float
    picture: bytes  # JPEG
    is_rest: bool = False  # its thing has stopped, and it lasts for as long as that place looks the same
    vector: np.ndarray | None = None  # there is none without the appearance model
    label: str | None = None


def path_bytes(path: np.ndarray) -> bytes:
    rows = np.empty(len(path), ROW)
    rows["time"], rows["box"] = path[:, 0], path[:, 1:]
    return rows.tobytes()


def read_path(stored: bytes | memoryview) -> np.ndarray:
    rows = np.frombuffer(stored, ROW)
    return np.column_stack([rows["time"], rows["box"]]).astype(np.float64)


def vector_bytes(vector: np.ndarray | None) -> bytes:
    """A byte for each number. A few numbers are far larger than the rest, so square roots are stored."""
    if vector is None:
        return b""
    return np.rint(127 * np.sign(vector) * np.sqrt(abs(vector))).astype(np.int8).tobytes()


def read_vectors(stored: Sequence[bytes | memoryview]) -> np.ndarray:
    """[n, WIDTH], with zeros for an entry that has no vector."""
    roots = np.frombuffer(b"".join(each or bytes(WIDTH) for each in stored), np.int8).astype(np.float32)
    return (roots * abs(roots) / np.float32(127**2)).reshape(-1, WIDTH)
