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

# In seconds.
LONGEST_DIP = 1.0  # under the threshold, that still belongs to one incident, as when a rider passes a pole
SHORTEST_SPAN = 0.2  # anything briefer is a flicker that nobody could review
GAP_STEPS = 4  # a pause longer than a dip and than this many usual steps is a gap in the recording


def find_spans(times: np.ndarray, scores: np.ndarray, threshold: float) -> list[tuple[int, int]]:
    """The first and last frame of each alarm, in order. None reaches across a gap in the recording."""
    flagged = np.flatnonzero(np.asarray(scores) > threshold)
    if not len(flagged):
        return []
    times = np.asarray(times)
    sample = np.arange(1, len(times), 1 + len(times) // 1000)
    step = float(np.median(times[sample] - times[sample - 1])) if len(sample) else 0.0
    pause = np.diff(times[flagged])
    apart = np.where(np.diff(flagged) > 1, pause - step > LONGEST_DIP, pause > max(LONGEST_DIP, GAP_STEPS * step))
    firsts, lasts = flagged[np.r_[True, apart]], flagged[np.r_[apart, True]]
    # The last frame lasts for a step too, so that a single frame of slow footage can be an alarm.
    lasting = times[lasts] - times[firsts] + step >= SHORTEST_SPAN - 1e-6
    return list(zip(firsts[lasting].tolist(), lasts[lasting].tolist(), strict=True))
