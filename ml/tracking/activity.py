"""Measures a clip's activity from its features."""

from pathlib import Path

import numpy as np

from ml.formats.activity import MOST, NO_FOOTAGE, Activity
from ml.formats.archive import under
from ml.formats.features import Chunk, Features
from ml.video.frame_times import frame_lengths

# Without tracks, something moves if so many pixels of a frame's difference image change by this much.
CHANGED_PIXELS, CHANGE = 8, 12


def measure_activity(features_path: Path) -> Activity:
    features = Features(features_path)
    sightings = _tracked if features.kind == "tracks" else _changed
    seen = np.unique(np.concatenate([sightings(chunk) for chunk in features.chunks()]), axis=0)
    seconds, counts = np.unique(seen[:, 0], return_counts=True)

    times = features.times
    ends = times + frame_lengths(times)
    gaps = np.column_stack([ends[:-1], times[1:]])[ends[:-1] < times[1:] - 1e-3].ravel()
    edges = np.unique(np.concatenate([[0], seconds, seconds + 1, gaps, ends[-1:]]).clip(0, ends[-1]))
    second = edges[:-1].astype(np.int64)
    runs = np.where(np.isin(second, seconds), np.append(counts, 0)[np.searchsorted(seconds, second)], 0).clip(0, MOST)
    runs[np.searchsorted(gaps, edges[:-1], side="right") % 2 == 1] = NO_FOOTAGE
    differs = np.append(True, np.diff(runs) != 0)
    return Activity(edges[np.append(differs, True)], runs[differs])


def _tracked(chunk: Chunk) -> np.ndarray:
    """[n, 2] each second with each track that moves in it."""
    tracks = under("tracks", chunk.arrays)
    return np.unique(np.column_stack([tracks["time"], tracks["id"]]).astype(np.int64), axis=0)


def _changed(chunk: Chunk) -> np.ndarray:
    changed = (np.abs(chunk.arrays["differences"]) >= CHANGE).sum(axis=(1, 2)) >= CHANGED_PIXELS
    seconds = np.unique(chunk.times[chunk.arrays["frames"][changed] - chunk.first_frame].astype(np.int64))
    return np.column_stack([seconds, np.zeros_like(seconds)])
