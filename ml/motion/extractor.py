"""Chooses which frames to analyse, and turns them into movers."""

import numpy as np

from ml.archive import Arrays, prefixed
from ml.motion.change import ChangeDetector
from ml.motion.grid import Grid
from ml.motion.grouping import Grouper
from ml.motion.movers import Movers
from ml.motion.points import PointTracker
from ml.motion.tracklets import FUTURE, PAST, Sightings, steady_tracklets
from ml.scorers.base import Extractor
from ml.video.reader import Frame

# In seconds.
INTERVAL = 0.1  # between analysed frames, on average
IDLE_INTERVAL = 0.4  # between looks at a scene in which nothing moves
LONGEST_REPEAT = 0.55  # a picture that stays the same for longer is a still scene, not a recorder's padding
SLACK = 0.012  # for timestamps that are rounded
FEWEST_CHANGED_CELLS = 3


class TrackExtractor(Extractor):
    """Its arrays are the `frames` that were analysed, their `times`, and the `movers` in them."""

    interval = INTERVAL

    def __init__(self, width: int, height: int) -> None:
        super().__init__(width, height)
        self._grid = Grid.of(width, height)
        self._tracker = PointTracker(self._grid)
        self._grouper = Grouper(self._grid)
        self._changes: ChangeDetector | None = None
        self._due = self._wait = 0.0
        # The analysed frames that are still needed; the first `_taken` of them only as the others' past.
        self._frames: list[int] = []
        self._times: list[float] = []
        self._points: list[tuple[np.ndarray, np.ndarray]] = []
        self._taken = 0

    def add(self, frame: Frame) -> None:
        if not frame.decoded or (frame.time < self._due - SLACK and not frame.after_gap):
            return
        picture = self._grid.picture(frame)
        if self._changes is None or frame.after_gap:
            self._changes = ChangeDetector(self._grid, picture)
            self._tracker.forget()
            self._note(frame, INTERVAL)
            return

        change = self._changes.compare(picture)
        elapsed = frame.time - self._times[-1]
        if np.count_nonzero(change.fresh) >= FEWEST_CHANGED_CELLS:
            # After an idle wait, whatever has appeared is too far from where it was to be followed.
            if self._wait == INTERVAL:
                self._points[-1] = self._tracker.follow(change, picture, elapsed)
            wait = INTERVAL
        elif len(self._tracker.ids) and elapsed < LONGEST_REPEAT:
            return
        else:
            self._tracker.forget()
            wait = IDLE_INTERVAL
        self._changes.keep(picture)
        self._note(frame, wait)

    def take(self, last: bool) -> Arrays:
        frames, times = np.array(self._frames, np.int64), np.array(self._times)
        # The newest frame's points are not all known yet, and the others wait for their future.
        ready = len(times) if last else int(np.searchsorted(times, times[-1] - FUTURE - 0.02))
        steps = range(self._taken, max(self._taken, ready if last else min(ready, len(times) - 2)))
        movers = self._movers(frames, times, steps)

        self._taken = steps.stop
        if not last:
            spent = max(0, int(np.searchsorted(times, times[self._taken] - PAST - 0.02)) - 1)
            del self._frames[:spent], self._times[:spent], self._points[:spent]
            self._taken -= spent
        analysed = {"frames": frames[steps], "times": times[steps], "last": np.array([last])}
        return analysed | prefixed("movers", movers.arrays)

    def _note(self, frame: Frame, wait: float) -> None:
        self._frames.append(frame.index)
        self._times.append(frame.time)
        self._points.append((self._tracker.ids, self._tracker.positions))
        # On the beat, where the reader is sure to decode a frame.
        self._due, self._wait = (frame.time + SLACK) // INTERVAL * INTERVAL + wait, wait

    def _movers(self, frames: np.ndarray, times: np.ndarray, steps: range) -> Movers:
        counts = [len(ids) for ids, _ in self._points]
        if not steps or not any(counts):
            return Movers.empty()
        ids, pixels = (np.concatenate(column) for column in zip(*self._points, strict=True))
        sightings = Sightings(np.arange(len(counts)).repeat(counts), ids, (pixels + 0.5) / self._grid.picture_rows)
        return self._grouper.group(steady_tracklets(sightings, times, steps), frames, times, steps)
