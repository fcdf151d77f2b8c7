"""Chooses which frames to analyse, and turns them into movers."""

from typing import NamedTuple

import numpy as np

from ml.formats.archive import Arrays, prefixed
from ml.scorers.base import Extractor
from ml.tracking.change import ChangeDetector
from ml.tracking.grid import Grid
from ml.tracking.grouping import Grouper
from ml.tracking.points import PointTracker
from ml.tracking.stationary import Stay, StayWatcher
from ml.tracking.tracklets import FUTURE, PAST, Sightings, steady_tracklets
from ml.tracking.tracks import Tracks
from ml.video.reader import Frame

# In seconds.
INTERVAL = 0.1  # between analysed frames, on average
IDLE_INTERVAL = 0.4  # between looks at a scene in which nothing moves
LONGEST_REPEAT = 0.55  # a picture that stays the same for longer is a still scene, not a recorder's padding
SLACK = 0.012  # for timestamps that are rounded
FEWEST_CHANGED_CELLS = 3


class Step(NamedTuple):
    """An analysed frame."""

    frame: int
    time: float
    point_ids: np.ndarray
    positions: np.ndarray
    stays: list[Stay]


class TrackExtractor(Extractor):
    """Its arrays are the `frames` that were analysed, their `times`, the `movers` in them, and whether it is `last`."""

    interval = INTERVAL

    def __init__(self, width: int, height: int) -> None:
        super().__init__(width, height)
        self._grid = Grid.of(width, height)
        self._tracker = PointTracker(self._grid)
        self._grouper = Grouper(self._grid)
        self._due = self._wait = 0.0
        self._steps: list[Step] = []  # those still needed; the first `_taken` only as the others' past
        self._taken = 0
        # Made at the first frame, and anew after each gap.
        self._changes: ChangeDetector
        self._watcher: StayWatcher

    def add(self, frame: Frame) -> None:
        if not frame.decoded or (frame.time < self._due - SLACK and not frame.after_gap):
            return
        if self._wait == IDLE_INTERVAL and not frame.after_gap and self._changes.nothing_new(frame):
            self._watcher.wait(frame.index, frame.time)
            self._note(frame, IDLE_INTERVAL)
            return
        picture, self.still_since = self._grid.picture(frame), None
        if not self._steps or frame.after_gap:
            self._changes = ChangeDetector(self._grid, picture)
            self._watcher = StayWatcher(self._grid, picture, frame.time)
            self._tracker.forget()
            self._note(frame, INTERVAL)
            return

        change = self._changes.compare(picture)
        previous = self._steps[-1]
        elapsed = frame.time - previous.time
        still = np.count_nonzero(change.fresh) < FEWEST_CHANGED_CELLS
        if still and self._wait == INTERVAL and elapsed < LONGEST_REPEAT:
            return
        if still:
            self._tracker.forget()
        elif self._wait == INTERVAL:  # after an idle wait, whatever appeared has come too far to be followed
            ids, positions = self._tracker.follow(change, picture, elapsed)
            self._steps[-1] = previous._replace(point_ids=ids, positions=positions)
            self._watcher.visit(self._tracker.travelled_cells(), frame.time)
        self._changes.keep(picture)
        if still:
            self._changes.rest(frame)
            self.still_since = frame.time
        self._watcher.look(picture, frame.index, frame.time)
        self._note(frame, IDLE_INTERVAL if still else INTERVAL)

    def take(self, last: bool) -> Arrays:
        frames = np.array([step.frame for step in self._steps], np.int64)
        times = np.array([step.time for step in self._steps])
        # A frame waits for its future, and the newest one's points are not all known yet.
        ready = len(times) if last else min(int(np.searchsorted(times, times[-1] - FUTURE - 0.02)), len(times) - 2)
        steps = range(self._taken, max(self._taken, ready))
        movers = self._moving(frames, times, steps)
        if any(self._steps[step].stays for step in steps):
            movers = Tracks.join([movers, _staying(self._steps[steps.start : steps.stop])])
            movers = movers[np.argsort(movers.frame, kind="stable")]

        if not last:
            spent = max(0, int(np.searchsorted(times, times[steps.stop] - PAST - 0.02)) - 1)
            del self._steps[:spent]
            self._taken = steps.stop - spent
        analysed = {"frames": frames[steps], "times": times[steps], "last": np.array([last])}
        return analysed | prefixed("movers", movers.arrays)

    def _note(self, frame: Frame, wait: float) -> None:
        tracker = self._tracker
        self._steps.append(Step(frame.index, frame.time, tracker.ids, tracker.positions, self._watcher.stays))
        # On the beat, where the reader is sure to decode a frame.
        self._due, self._wait = (frame.time + SLACK) // INTERVAL * INTERVAL + wait, wait
        if wait == IDLE_INTERVAL:
            self.resting_until = self._due

    def _moving(self, frames: np.ndarray, times: np.ndarray, steps: range) -> Tracks:
        counts = [len(step.point_ids) for step in self._steps]
        if not steps or not any(counts):
            return Tracks.empty()
        sightings = Sightings(
            step=np.arange(len(counts)).repeat(counts),
            point=np.concatenate([step.point_ids for step in self._steps]),
            position=(np.concatenate([step.positions for step in self._steps]) + 0.5) / self._grid.picture_rows,
        )
        return self._grouper.group(steady_tracklets(sightings, times, steps), frames, times, steps)


def _staying(steps: list[Step]) -> Tracks:
    rows = [(step.frame, step.time, *stay) for step in steps for stay in step.stays]
    frame, time, ids, seconds, cells, box = zip(*rows, strict=True)
    zeros = np.zeros(len(rows), np.float32)
    return Tracks(
        frame=np.array(frame, np.int32),
        time=np.array(time),
        id=np.array(ids, np.int32),
        points=np.array(cells, np.int32),
        box=np.array(box, np.float32),
        velocity=np.column_stack([zeros, zeros]),
        seen=zeros,
        sway=zeros,
        stay=np.array(seconds, np.float32),
    )
