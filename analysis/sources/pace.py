"""How long a recorder may write nothing before that is news, from when its files have appeared so far."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median

REMEMBERED = timedelta(days=14)
SHORTEST = timedelta(minutes=5)
# For a recorder that writes on motion. Until it has been seen through a weekend, it may be quiet for a long one.
SHORTEST_ON_MOTION, LONG_WEEKEND, WEEK = timedelta(days=1), timedelta(days=4), timedelta(days=7)
STEADY_INTERVALS = 20
JITTER = timedelta(seconds=5)  # of polling


def allowed_pause(arrivals: Sequence[datetime]) -> timedelta:
    """`arrivals` are distinct and rising."""
    intervals = sorted(later - earlier for earlier, later in pairwise(arrivals))
    if len(intervals) >= STEADY_INTERVALS:
        usual = timedelta(seconds=median(each.total_seconds() for each in intervals))
        on_time = sum(abs(each - usual) <= usual / 4 + JITTER for each in intervals)
        # A burst of files, as when an archive is copied in, is steady too, but not for an hour.
        if on_time >= 0.9 * len(intervals) and usual * on_time >= timedelta(hours=1):
            # The two longest pauses may have been outages. A third is a habit, such as recording only at night.
            return max(SHORTEST, 3 * usual, 2 * intervals[-3])
    has_seen_a_week = bool(arrivals) and arrivals[-1] - arrivals[0] >= WEEK
    return max(SHORTEST_ON_MOTION if has_seen_a_week else LONG_WEEKEND, 2 * max(intervals, default=timedelta(0)))
