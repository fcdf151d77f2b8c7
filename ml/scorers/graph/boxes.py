"""One tight, steady box for each odd track, in every decoded frame."""

from dataclasses import replace

import numpy as np

from ml.formats.result import Boxes
from ml.scorers.graph.judged import Judged
from ml.tracking.grouping import connect
from ml.tracking.table import run_bounds, spans_of
from ml.tracking.tracks import Tracks, Trails

STEADYING = 0.3  # seconds each way, over which a track's box and score are averaged
LONGEST_STEP = 0.6  # seconds that a box is carried on for
GAP = 0.04  # picture heights; a plain panel has no points, so parts may lie this far apart
SAME_THING = 0.15  # the share of the smaller box that two parts of one thing have in common


def steadied(tracks: Judged) -> Judged:
    """Average each track's box and log-odds along its trail, allowing for how far it travelled."""
    time = (tracks.time - tracks.time[:1])[:, None]
    columns = np.column_stack([tracks.box, time, tracks.log_odds])
    means = Trails(tracks).means(columns, tracks.points.astype(float), STEADYING, STEADYING)
    box = means[:, :4] + np.tile(tracks.velocity, 2) * (time - means[:, 4:5])
    return replace(tracks, box=box.astype(np.float32), log_odds=means[:, 5])


def whole_things(odd: Judged) -> tuple[Judged, np.ndarray]:
    """Join odd tracks that overlap and travel together, as a van's panels do. Also gives each one's largest part."""
    rows = np.arange(len(odd))
    _, last = run_bounds(odd.frame)
    one, other = rows.repeat(last - rows), spans_of(rows + 1, last - rows)
    start, end, area = odd.box[:, :2], odd.box[:, 2:], odd.size.prod(axis=1)
    common = (np.minimum(end[one], end[other]) - np.maximum(start[one], start[other]) + GAP).clip(0).prod(axis=1)
    # Speeds may differ: along a smooth edge, only the motion across it can be seen.
    same_way = (odd.velocity[one] * odd.velocity[other]).sum(axis=1) > 0
    together = same_way & (common > SAME_THING * np.minimum(area[one], area[other]))
    labels = connect(len(odd), one[together], other[together])

    order = np.lexsort((-odd.points, labels))
    firsts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    box = np.hstack([np.minimum.reduceat(start[order], firsts), np.maximum.reduceat(end[order], firsts)])
    return replace(odd[order[firsts]], box=box, points=np.add.reduceat(odd.points[order], firsts)), order[firsts]


def frame_boxes(
    odd: Tracks, scores: np.ndarray, analysed: np.ndarray, frames: np.ndarray, times: np.ndarray, size: tuple[int, int]
) -> Boxes:
    """The boxes of `frames`, carried on from the last of the `analysed` ones at each track's own velocity."""
    source = analysed[np.searchsorted(analysed, frames, side="right") - 1]
    starts = np.searchsorted(odd.frame, source)
    counts = np.searchsorted(odd.frame, source, side="right") - starts
    rows = spans_of(starts, counts)
    moved = odd[rows]
    moved.box = (
        moved.box + np.tile(moved.velocity, 2) * np.minimum(times.repeat(counts) - moved.time, LONGEST_STEP)[:, None]
    )
    x, y, w, h = moved.pixel_boxes(*size).T
    return Boxes(frames.repeat(counts), x, y, w, h, scores[rows])
