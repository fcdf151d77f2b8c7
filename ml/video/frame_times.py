"""How long frames last, in a recording that may have gaps."""

import numpy as np

from ml.video.timestamps import GAP_STEPS, SHORTEST_GAP

LONE_FRAME_SECONDS = 0.04
NEIGHBOURS = 4  # intervals on either side that give the local frame rate, which may vary along a clip


def frame_lengths(times: np.ndarray) -> np.ndarray:
    """The seconds of footage in each frame: until the next, or one typical interval before a gap or the end."""
    if len(times) < 2:
        return np.full(len(times), LONE_FRAME_SECONDS)
    steps = np.diff(times)
    lengths = np.append(steps, np.inf)
    long = np.flatnonzero(lengths > SHORTEST_GAP)
    around = np.lib.stride_tricks.sliding_window_view(
        np.pad(steps, (NEIGHBOURS, NEIGHBOURS + 1), "reflect"), 2 * NEIGHBOURS + 1
    )
    usual = np.median(around[long], axis=1)
    lengths[long] = np.where(lengths[long] > GAP_STEPS * usual, usual, lengths[long])
    return lengths


def end_of(times: np.ndarray, frame: int) -> float:
    """When a frame's footage ends."""
    first = max(0, frame - NEIGHBOURS)
    return float(times[frame] + frame_lengths(times[first : frame + NEIGHBOURS + 2])[frame - first])
