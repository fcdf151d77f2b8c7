"""The measurements behind the open incident, kept within a bound however long it lasts."""

import numpy as np

from ml.formats.archive import Arrays

MOST_FRAMES = 1000  # analysed ones; past this, every second one stands for the incident, then every fourth


class Evidence:
    """Aligned rows, sorted by their "frame" column."""

    def __init__(self) -> None:
        self._rows: Arrays = {}
        self._frames_seen = 0
        self._last_frame = -1

    def add(self, rows: Arrays) -> None:
        if not len(rows.get("frame", ())):
            return
        ordinal = self._frames_seen + np.cumsum(np.diff(rows["frame"], prepend=self._last_frame) > 0)
        self._frames_seen, self._last_frame = int(ordinal[-1]), int(rows["frame"][-1])
        rows = rows | {"ordinal": ordinal}
        self._rows = {name: np.concatenate([self._rows.get(name, column[:0]), column]) for name, column in rows.items()}

    def between(self, first_frame: int, last_frame: int) -> Arrays:
        return self._select(self._sample(first_frame, last_frame)) if self._rows else {}

    def keep(self, first_frame: int, end_frame: int) -> None:
        """Forget what comes before `first_frame`, and thin out what lies between that and `end_frame`."""
        if self._rows:
            # The newest rows may lie in a dip that the incident never crosses, so they must not set the stride.
            kept = self._sample(first_frame, end_frame - 1, 2 * MOST_FRAMES)
            self._rows = self._select(kept | (self._rows["frame"] >= end_frame))

    def _sample(self, first_frame: int, last_frame: int, most: int = MOST_FRAMES) -> np.ndarray:
        inside = (self._rows["frame"] >= first_frame) & (self._rows["frame"] <= last_frame)
        if not inside.any():
            return inside
        ordinal = self._rows["ordinal"] - self._rows["ordinal"][inside][0]
        return inside & (ordinal % 2 ** int(ordinal[inside][-1] // most).bit_length() == 0)

    def _select(self, rows: np.ndarray) -> Arrays:
        return {name: column[rows] for name, column in self._rows.items()}
