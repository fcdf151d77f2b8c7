"""Tells a crowd that runs from one fast thing, so that a segment's reason can say so."""

import numpy as np

from ml.formats.archive import Arrays
from ml.scorers.graph.boxes import whole_things
from ml.scorers.graph.judged import Judged
from ml.tracking.table import lengths

HURRYING = 0.3  # as a pace
FEWEST_IN_CROWD = 4
CROWD_SHARE = 0.3  # of all that moves, leaving out the largest thing
SPREAD_OUT = 3.0  # times as wide as its widest member; the loose parts of one near person or vehicle are not
FEWEST_FRAMES = 2
ONE_WAY = 0.7  # the length of the mean heading


def crowd_evidence(tracks: Judged, pace: np.ndarray, frames: np.ndarray) -> Arrays:
    """For each of `frames`, the pace of the crowd that runs in it, or 0, and how far it runs one way."""
    crowd_pace, unity = np.zeros((2, len(frames)), np.float32)
    fast = np.flatnonzero(pace >= HURRYING)
    if len(fast):
        things, parts = whole_things(tracks[fast])
        for frame, start, count in zip(*np.unique(things.frame, return_index=True, return_counts=True), strict=True):
            rows = slice(start, start + count)
            if count >= FEWEST_IN_CROWD and _is_crowd(things[rows], tracks.points[tracks.frame == frame].sum()):
                crowd_pace[frames == frame] = pace[fast[parts[rows]]].mean()
                unity[frames == frame] = lengths(things[rows].heading.mean(axis=0, keepdims=True))
    return {"crowd_pace": crowd_pace, "unity": unity}


def _is_crowd(fast: Judged, all_points: int) -> bool:
    largest, width = fast.points.max(), fast.box[:, 2].max() - fast.box[:, 0].min()
    numerous = fast.points.sum() - largest >= CROWD_SHARE * (all_points - largest)
    return bool(numerous and width >= SPREAD_OUT * fast.size[:, 0].max())


def crowd_reason(evidence: Arrays) -> str | None:
    running = evidence["crowd_pace"] > 0
    if len(np.unique(evidence["frame"][running])) < FEWEST_FRAMES:
        return None
    verb = "runs" if evidence["unity"][running].mean() > ONE_WAY else "scatters"
    return f"The crowd {verb}, at {np.exp(evidence['crowd_pace'][running].mean()):.1f}× the usual speed"
