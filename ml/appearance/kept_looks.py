"""Looks that were taken before, by the hash of their crop. Rescoring asks for the same ones, and they are its cost."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from ml.runtime.atomic_write import written_whole

VERSION = 1  # it goes into the hash, so the looks of another match nothing


@dataclass
class _Kept:
    known: dict[str, np.ndarray]
    used: dict[str, np.ndarray] = field(default_factory=dict)


_kept: ContextVar[_Kept | None] = ContextVar("kept", default=None)


@contextmanager
def keeping_looks(path: Path, others: Iterable[Path] = ()) -> Iterator[None]:
    """Meanwhile, looks in these files are not taken again. `path` then holds those used that the `others` lack."""
    elsewhere = {key: look for other in others if other != path for key, look in _load(other).items()}
    kept = _Kept(elsewhere | _load(path))
    token = _kept.set(kept)
    try:
        yield
    finally:
        _kept.reset(token)
    if own := {key: look for key, look in kept.used.items() if key not in elsewhere}:
        with suppress(OSError), written_whole(path) as file:
            file.write(safetensors.numpy.save(own))


def recall(key: str, take: Callable[[], np.ndarray]) -> np.ndarray:
    kept = _kept.get()
    if kept is None:
        return take()
    kept.used[key] = kept.known[key] if key in kept.known else take()
    return kept.used[key]


def _load(path: Path) -> dict[str, np.ndarray]:
    try:
        return safetensors.numpy.load_file(path)
    except (OSError, SafetensorError):
        return {}
