"""Measures a clip's activity from its features."""

from pathlib import Path

import numpy as np

from ml.formats.activity import MOST, NO_FOOTAGE, Activity
from ml.formats.archive import under
from ml.formats.features import Features
from ml.video.frame_times import frame_lengths

# Rain, insects and noise make tracks too, but few that last so many seconds and cover so many picture heights.
LASTS, TRAVELS = 0.5, 0.03
# Without tracks, something moves if so many pixels of a frame's difference image change by this much.
CHANGED_PIXELS, CHANGE = 8, 12


def measure_activity(features_path: Path) -> Activity:
    features = Features(features_path)
    moving = _tracked(features) if features.kind == "tracks" else _changed(features)
    seconds, counts = np.unique(moving, return_counts=True)

    times = features.times
    ends = times + frame_lengths(times)
    gaps = np.column_stack([ends[:-1], times[1:]])[ends[:-1] < times[1:] - 1e-3].ravel()
    edges = np.unique(np.concatenate([[0], seconds, seconds + 1, gaps, ends[-1:]]).clip(0, ends[-1]))
    second = edges[:-1].astype(np.int64)
    runs = np.where(np.isin(second, seconds), np.append(counts, 0)[np.searchsorted(seconds, second)], 0).clip(0, MOST)
    runs[np.searchsorted(gaps, edges[:-1], side="right") % 2 == 1] = NO_FOOTAGE
    differs = np.append(True, np.diff(runs) != 0)
    return Activity(edges[np.append(differs, True)], runs[differs])


def _tracked(features: Features) -> np.ndarray:
    """Each second, once for each track that moves in it."""
    parts = []
    for chunk in features.chunks():
        tracks = under("tracks", chunk.arrays)
        places = np.column_stack([tracks["time"], (tracks["box"][:, :2] + tracks["box"][:, 2:]) / 2])
        keys = tracks["id"].astype(np.int64) << 32 | tracks["time"].astype(np.int64)
        parts.append(_extents(keys, places, places))
    keys, lows, highs = _extents(*map(np.concatenate, zip(*parts, strict=True)))
    ids, lows, highs = _extents(keys >> 32, lows, highs)
    lasted, across, down = (highs - lows).T
    is_real = (lasted >= min(LASTS, features.facts.duration / 3)) & (np.hypot(across, down) >= TRAVELS)
    return keys[np.isin(keys >> 32, ids[is_real])] & 0xFFFFFFFF


def _extents(keys: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each key once, with the least of its rows of `lows` and the most of its `highs`."""
    order = keys.argsort()
    keys, firsts = np.unique(keys[order], return_index=True)
    return keys, np.minimum.reduceat(lows[order], firsts), np.maximum.reduceat(highs[order], firsts)


def _changed(features: Features) -> np.ndarray:
    """Each second in which the picture changes."""
    frames = []
    for chunk in features.chunks():
        changed = (np.abs(chunk.arrays["differences"]) >= CHANGE).sum(axis=(1, 2)) >= CHANGED_PIXELS
        frames.append(chunk.arrays["frames"][changed])
    return np.unique(features.times[np.concatenate(frames)].astype(np.int64))
