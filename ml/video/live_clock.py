"""Gives a live camera's frames their times. It cannot read ahead, so it checks timestamps against arrivals."""

from collections import deque

from ml.video.timestamps import REORDER_WINDOW, SHORTEST_GAP

# In seconds.
NUDGE = 0.002  # the least between two frames
JITTER = 0.2  # a timestamp that is back by less is that frame's own fault, and no jump of the clock
LONGEST_REORDER = 2.0
EARLIEST = 1.0  # a frame that comes sooner than its timestamp allows, by more than this, follows a jump
LATEST, LATE_FOR = 2.0, 3.0  # frames that keep coming this late are no backlog: the camera's clock stood still
HARMLESS_DRIFT, MOST_SLEW = 0.5, 0.05
MOST_NUDGES = 4


class LiveClock:
    """Times count from the first frame, which came at `zero` on this host's clock. No two are the same."""

    def __init__(self, zero: float) -> None:
        self.zero = zero
        self.latest = 0.0
        self.step = 0.04  # between the last two frames that came regularly
        self._offset: float | None = None  # time = stamp + offset, until the next jump
        self._recent: deque[float] = deque(maxlen=REORDER_WINDOW)
        self._arrived_at = self._on_time_at = zero
        self._least_delay = float("inf")
        self._nudges = 0

    def place(self, stamp: float | None, now: float, reordered: bool = False) -> float:
        """The time of a frame that arrived `now`. One that may be `reordered` can lie before those already placed."""
        waited, self._arrived_at = now - self._arrived_at, now
        if self._offset is None:
            self._offset, time = -(stamp or 0), 0.0
        elif stamp is None:
            time = self.latest + NUDGE
        else:
            time = self._checked(stamp + self._offset, waited, reordered)
            if self._nudges == 0:
                self._offset = time - stamp
        self.latest = max(self.latest, time)
        self._recent.append(time)
        delay = now - self.zero - self.latest
        self._least_delay = min(self._least_delay, delay)
        if delay < LATEST:
            self._on_time_at = now
        return time

    def _checked(self, time: float, waited: float, reordered: bool) -> float:
        step, nudges, self._nudges = time - self.latest, self._nudges, 0
        if NUDGE <= step <= SHORTEST_GAP:
            self.step = step
            return time
        if SHORTEST_GAP < step <= waited + EARLIEST:
            return time
        if reordered and -LONGEST_REORDER < step < 0 and all(abs(time - each) >= NUDGE for each in self._recent):
            return time
        if -JITTER < step < NUDGE and nudges < MOST_NUDGES:
            self._nudges = nudges + 1
            return self.latest + NUDGE
        return self.latest + (waited if waited > SHORTEST_GAP else self.step)

    @property
    def is_adrift(self) -> bool:
        """Whether its times have fallen so far behind this host's clock that a new recording must begin."""
        return self._arrived_at - self._on_time_at > LATE_FOR

    def slew(self) -> None:
        """Between two files, follow a camera whose clock runs fast or slow, by too little to part them."""
        if HARMLESS_DRIFT < abs(self._least_delay) < float("inf"):
            self.zero += MOST_SLEW if self._least_delay > 0 else -MOST_SLEW
        self._least_delay = float("inf")
