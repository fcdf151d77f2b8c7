"""Which of a clip's segments the alarms of a new result stand for."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.models import Segment
from ml.events.incidents import URGENT

# An alarm is the reviewed segment's own unless it reaches further than both of these beyond it.
SLACK_SECONDS = 2.0
SLACK_SHARE = 0.25

Frames = tuple[int, int]  # the first and the last
Alarm = tuple[int, int, str]  # its frames and its kind


def matches(alarms: Sequence[Alarm], segments: Sequence[Segment], times: np.ndarray) -> Iterator[Segment | None]:
    """For each alarm, the reviewed segment that it repeats, or else the unreviewed one that it carries on, if any."""
    reviewed = [segment for segment in segments if segment.is_reviewed]
    waiting = [segment for segment in segments if not segment.is_reviewed]
    reviewed_frames, waiting_frames = _extents(reviewed), _extents(waiting)
    is_free = np.ones(len(waiting), bool)
    reviewed_kinds, waiting_kinds = (np.array([each.kind for each in some], str) for some in (reviewed, waiting))
    for first, last, kind in alarms:
        alarm, is_view = (first, last), kind == Segment.WRONG_VIEW
        # A verdict on a runner says nothing of a person down, nor one on the view of what happens in it.
        speaks = reviewed_kinds == kind if kind in URGENT else (reviewed_kinds == Segment.WRONG_VIEW) == is_view
        fits = is_free & ((waiting_kinds == Segment.WRONG_VIEW) == is_view)
        if (owner := _owner(alarm, reviewed_frames[speaks], times)) is not None:
            yield reviewed[np.flatnonzero(speaks)[owner]]
        elif (shared := _shared_frames(alarm, waiting_frames) * fits).any():
            is_free[shared.argmax()] = False
            yield waiting[shared.argmax()]
        else:
            yield None


def touched(segments: Sequence[Segment], alarms: Sequence[Frames]) -> np.ndarray:
    """For each segment, whether one of the alarms, which are in order and apart, overlaps it."""
    first, last = np.array([(each.first_frame, each.last_frame) for each in segments], int).reshape(-1, 2).T
    alarm_first, alarm_last = np.array(alarms, int).reshape(-1, 2).T
    return np.asarray(np.searchsorted(alarm_first, last, side="right") > np.searchsorted(alarm_last, first))


def _extents(segments: Sequence[Segment]) -> np.ndarray:
    """[first, last] of each, taking in what was detected before a reviewer trimmed it."""
    frames = [[each.first_frame, each.last_frame, *(each.detected_frames or ())] for each in segments]
    return np.array([[min(each), max(each)] for each in frames], int).reshape(-1, 2)


def _shared_frames(alarm: Frames, extents: np.ndarray) -> np.ndarray:
    return (np.minimum(extents[:, 1], alarm[1]) - np.maximum(extents[:, 0], alarm[0]) + 1).clip(min=0)


def _owner(alarm: Frames, reviewed: np.ndarray, times: np.ndarray) -> int | None:
    """The reviewed segment that this alarm repeats, unless the alarm also holds something that nobody has seen."""
    shared = _shared_frames(alarm, reviewed)
    if not shared.any():
        return None
    unseen = np.ones(alarm[1] - alarm[0] + 1, bool)
    for first, last in reviewed[shared > 0] - alarm[0]:
        unseen[max(first, 0) : last + 1] = False
    seconds = times[alarm[1]] - times[alarm[0]]
    is_mostly_seen = unseen.mean() <= SLACK_SHARE or unseen.mean() * seconds <= SLACK_SECONDS
    return int(shared.argmax()) if is_mostly_seen else None
