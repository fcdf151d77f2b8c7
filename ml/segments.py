"""From a score curve to the stretches that raise an alarm."""

import numpy as np

# Each kind of segment, and what a filter calls it.
KINDS = {
    "speed": "Unusual speed",
    "gait": "Glides",
    "size": "Unusual size",
    "direction": "Unusual direction",
    "place": "Unusual place",
    "crowd": "Crowd runs",
    "stay": "Stops and stays",
    "movement": "Unusual movement",
    "pattern": "Unusual pattern",
    "view": "Wrong view",
}

LONGEST_DIP = 1.0  # seconds under the threshold that still belong to one incident, as when a rider passes a pole
SHORTEST_SPAN = 0.2  # seconds; anything briefer is a flicker that nobody could review


def find_spans(times: np.ndarray, scores: np.ndarray, threshold: float) -> list[tuple[int, int]]:
    """The first and last frame of each alarm, in order."""
    edges = np.flatnonzero(np.diff(np.asarray(scores) > threshold, prepend=False, append=False))
    if not len(edges):
        return []
    times = np.asarray(times)
    firsts, lasts = edges[::2], edges[1::2] - 1
    apart = times[firsts[1:]] - times[lasts[:-1] + 1] > LONGEST_DIP
    firsts, lasts = firsts[np.r_[True, apart]], lasts[np.r_[apart, True]]
    # A frame lasts until the next one, so that a single frame of slow footage can be an alarm.
    lasting = times[np.minimum(lasts + 1, len(times) - 1)] - times[firsts] >= SHORTEST_SPAN - 1e-6
    return list(zip(firsts[lasting].tolist(), lasts[lasting].tolist(), strict=True))
