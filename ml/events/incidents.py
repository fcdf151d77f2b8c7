"""From a score curve to the stretches that raise an alarm."""

import numpy as np

from ml.video.frame_times import frame_lengths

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


def find_spans(times: np.ndarray, scores: np.ndarray, threshold: float) -> list[tuple[int, int]]:
    """The first and last frame of each alarm, in order. A gap in the recording counts as a dip."""
    flagged = np.flatnonzero(np.asarray(scores) > threshold)
    if not len(flagged):
        return []
    times = np.asarray(times)
    lengths = frame_lengths(times)[flagged]
    ends = times[flagged] + lengths
    apart = times[flagged[1:]] - ends[:-1] > LONGEST_DIP
    opens, closes = np.r_[True, apart], np.r_[apart, True]
    firsts, lasts = flagged[opens], flagged[closes]
    lasting = ends[closes] - times[firsts] >= SHORTEST_SPAN - 1e-6
    lasting |= (firsts == 0) | (lasts == len(times) - 1)  # cut short by the clip's edge, and so no flicker
    return list(zip(firsts[lasting].tolist(), lasts[lasting].tolist(), strict=True))
