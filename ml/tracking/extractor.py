"""Chooses which frames to analyse, and turns them into tracks."""

from typing import NamedTuple

import numpy as np

from ml.formats.archive import Arrays, prefixed
from ml.tracking.base import Extractor
from ml.tracking.change import ChangeDetector
from ml.tracking.grid import Grid
from ml.tracking.grouping import Grouper
from ml.tracking.points import Points, PointTracker
from ml.tracking.tracklets import FUTURE, PAST, Sightings, steady_tracklets
from ml.tracking.tracks import Tracks
from ml.video.reader import Frame

# In seconds.
INTERVAL = 0.1  # between analysed frames, on average
IDLE_INTERVAL = 0.4  # between looks at a scene in which nothing moves
LONGEST_REPEAT = 0.35  # a picture that stays the same for longer is a still scene, not a recorder's padding
SLACK = 0.012  # for timestamps that are rounded
FEWEST_CHANGED_CELLS = 3


class Step(NamedTuple):
    """An analysed frame."""

    frame: int
    time: float
    points: Points


class TrackExtractor(Extractor):
    """Its arrays are the `frames` that were analysed, their `times`, and the tracks in them.

    No later chunk has a frame from before the time `horizon`.
    """

    interval = INTERVAL

    def __init__(self, width: int, height: int) -> None:
        super().__init__(width, height)
        self._grid = Grid.of(width, height)
        self._tracker = PointTracker(self._grid)
        self._grouper = Grouper(self._grid)
        self._due = self._wait = 0.0
        self._after_gap = True
        self._interval = -1.0  # the one that the last frame fell in
        self._steps: list[Step] = []  # those still needed; the first `_taken` only as the others' past
        self._taken = 0
        # Made at the first frame, and anew after each gap.
        self._changes: ChangeDetector

    def add(self, frame: Frame) -> bool:
        if not frame.decoded:
            return False
        # Take only the first frame of each interval, which the reader always decodes.
        interval, self._interval = self._interval, (frame.time + SLACK) // INTERVAL
        self._after_gap |= frame.after_gap
        is_due = self._interval != interval and frame.time >= self._due - SLACK
        if is_due:
            self._analyse(frame)
            self._after_gap = False
            self._due = max(self._due, (self._interval + 1) * INTERVAL)
        return is_due

    def _analyse(self, frame: Frame) -> None:
        if self._wait == IDLE_INTERVAL and not self._after_gap and self._changes.nothing_new(frame):
            self._note(frame, IDLE_INTERVAL)
            return
        picture, self.still_since = self._grid.picture(frame), None
        if self._after_gap:
            self._changes = ChangeDetector(self._grid, picture)
            self._tracker.forget()
            self._note(frame, INTERVAL)
            return

        change = self._changes.compare(picture)
        if change.shake is not None:
            self._tracker.move_with_camera(change.shake)
        previous = self._steps[-1]
        elapsed = frame.time - previous.time
        still = np.count_nonzero(change.fresh) < FEWEST_CHANGED_CELLS
        if still and self._wait == INTERVAL and elapsed < LONGEST_REPEAT:
            return
        if still:
            self._tracker.forget()
        elif self._wait == INTERVAL:  # after an idle wait, whatever appeared has come too far to be followed
            self._steps[-1] = previous._replace(points=self._tracker.follow(change, picture, elapsed))
        self._changes.keep(picture)
        if still:
            self._changes.rest(frame)
            self.still_since = frame.time
        self._note(frame, IDLE_INTERVAL if still else INTERVAL)

    def take(self, last: bool) -> Arrays:
        frames = np.array([step.frame for step in self._steps], np.int64)
        times = np.array([step.time for step in self._steps])
        # A frame with points in it waits for their future. No frame is analysed before the next is due.
        waits = (times + FUTURE + 0.02 >= self._due - SLACK) | (times == times[-1:])
        waiting = np.flatnonzero(
            waits[self._taken :] & (self.still_since is None or times[self._taken :] < self.still_since)
        )
        steps = range(self._taken, len(times) if last or not len(waiting) else self._taken + int(waiting[0]))
        tracks = self._moving(frames, times, steps)

        horizon = times[steps.stop] if steps.stop < len(times) else self._due - SLACK
        spent = max(0, int(np.searchsorted(times, horizon - PAST - 0.02)) - 1)
        del self._steps[:spent]
        self._taken = steps.stop - spent
        analysed = {"frames": frames[steps], "times": times[steps], "horizon": np.array([horizon])}
        return analysed | prefixed("tracks", tracks.arrays)

    def _note(self, frame: Frame, wait: float) -> None:
        self._steps.append(Step(frame.index, frame.time, self._tracker.points))
        self._due, self._wait = self._interval * INTERVAL + wait, wait
        if wait == IDLE_INTERVAL:
            self.resting_until = self._due

    def _moving(self, frames: np.ndarray, times: np.ndarray, steps: range) -> Tracks:
        counts = [len(step.points.ids) for step in self._steps]
        if not steps or not any(counts):
            return Tracks.empty()
        ids, positions, shaken = map(np.concatenate, zip(*(step.points for step in self._steps), strict=True))
        sightings = Sightings(
            step=np.arange(len(counts)).repeat(counts),
            point=ids,
            position=(positions + 0.5) / self._grid.picture_rows,
            steadied=(positions - shaken) / self._grid.picture_rows,
        )
        return self._grouper.group(steady_tracklets(sightings, times, steps), frames, times, steps)
