"""How much moved in each hour, beside what is usual for that camera at that hour."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median

import numpy as np

from analysis.models import Camera
from analysis.selectors.coverage import Coverage, coverage, moment_of

HOUR = 3600
HISTORY = timedelta(days=14)
MEASURED = ("judged", "partial", "normal")
# An hour stands out at this many times the usual, and this many more seconds of something moving.
BUSY_TIMES, BUSY_SECONDS = 3, 60


@dataclass(frozen=True)
class Hour:
    """Activity is how many things were moving, on average over the footage that there is."""

    start: datetime  # on the camera's clock
    seconds: float  # of footage that was measured
    activity: float | None
    usual: float | None

    @property
    def is_busy(self) -> bool:
        if self.activity is None or self.usual is None:
            return False
        return self.activity >= BUSY_TIMES * self.usual and (self.activity - self.usual) * self.seconds >= BUSY_SECONDS


def hours_of(camera: Camera, cover: Coverage, after: datetime, before: datetime) -> list[Hour]:
    """The usual is the median of that hour in the two weeks before: of weekdays or of weekends, given two of them."""
    like_days, all_days = defaultdict(list), defaultdict(list)
    earlier = after - HISTORY
    for start, _, activity in _measure(camera, coverage(camera, earlier, after), earlier, after):
        if activity is not None:
            like_days[_kind(start)].append(activity)
            all_days[start.hour].append(activity)
    hours = []
    for start, seconds, activity in _measure(camera, cover, after, before):
        samples = like if len(like := like_days[_kind(start)]) > 1 else all_days[start.hour]
        hours.append(Hour(start, seconds, activity, median(samples) if samples else None))
    return hours


def _kind(start: datetime) -> tuple[bool, int]:
    return start.weekday() >= 5, start.hour


def _measure(
    camera: Camera, cover: Coverage, after: datetime, before: datetime
) -> list[tuple[datetime, float, float | None]]:
    first = after.astimezone(camera.zone).replace(minute=0, second=0, microsecond=0).timestamp()
    starts = np.arange(first, before.timestamp(), HOUR)
    edges = np.append(starts, before.timestamp()).clip(after.timestamp())
    seconds = cover.seconds(edges)
    measured = np.sum([seconds[state] for state in MEASURED], axis=0).round(3)
    return [
        (moment_of(start).astimezone(camera.zone), footage, max(0.0, moved) / footage if footage > 0 else None)
        for start, footage, moved in zip(
            starts.tolist(), measured.tolist(), cover.movement(edges).tolist(), strict=True
        )
    ]
