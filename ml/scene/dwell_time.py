"""How long a track may stand at each place before that is odd."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import maximum_filter

from ml.tracking.tracks import Tracks

ROWS = 16
LEAST_SECONDS = 10.0  # anybody may pause for this long
LEEWAY = 2.0  # times as long as normal tracks stood
LONG_STAYS_AN_HOUR = 4  # are put down to their places, and do not set the limit for the whole picture
AT_THE_LIMIT, STEEPNESS, MOST = 2.0, 8.0, 8.0  # log-odds


@dataclass
class DwellTime:
    limits: np.ndarray  # [row, column] seconds

    @classmethod
    def fit(cls, staying: Tracks, seconds: float, aspect: float) -> Self:
        """Learn from those that stood still in this many seconds of normal footage."""
        longest = np.zeros((ROWS, max(1, round(ROWS * aspect))), np.float32)
        np.maximum.at(longest.ravel(), staying.cells(longest.shape), staying.stay)
        by_length = np.argsort(-staying.stay)
        lengths = staying.stay[by_length][np.sort(np.unique(staying.id[by_length], return_index=True)[1])]
        anywhere = lengths[1 + int(LONG_STAYS_AN_HOUR * seconds / 3600) :].max(initial=0)
        return cls(np.maximum(LEEWAY * np.maximum(maximum_filter(longest, 5), anywhere), LEAST_SECONDS))

    def log_odds(self, staying: Tracks) -> np.ndarray:
        overstay = staying.stay / self.limits.ravel()[staying.cells(self.limits.shape)]
        return np.minimum(AT_THE_LIMIT + STEEPNESS * np.log(overstay), MOST)
