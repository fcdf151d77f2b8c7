"""Sums up one track's rows for a signature."""

import numpy as np

from ml.events.signature import OddTrack, packed
from ml.formats.archive import Arrays
from ml.scorers.graph.cues import Cue

AT_ITS_BEST = 0.8  # a quantile of its size, since whoever passes in front makes it look smaller


def measure(rows: Arrays, weights: np.ndarray, kind: str, label: str | None) -> OddTrack:
    """`rows` are columns of ml.scorers.graph.judged, in the learned view."""
    cues, box, velocity, embedding = (
        np.average(rows[name].astype(float), 0, weights) for name in ("cues", "box", "velocity", "embedding")
    )
    size = np.quantile(rows["box"][:, 2:] - rows["box"][:, :2], AT_ITS_BEST, axis=0)
    x, y, width, height = np.r_[(box[:2] + box[2:]) / 2, size].tolist()
    pace, glide, bulk = cues[[Cue.PACE, Cue.GLIDE, Cue.BULK]].tolist()
    heading = float(np.arctan2(velocity[1], velocity[0]))
    return OddTrack(kind, x, y, width, height, heading, pace, glide, bulk, label, packed(embedding))
