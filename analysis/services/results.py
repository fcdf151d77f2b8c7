"""Making a new result a clip's own, without disturbing what reviewers have decided."""

from collections.abc import Sequence

import numpy as np

from analysis import events, signals
from analysis.models import Clip, Job, Segment
from analysis.queue.scheduling import enqueue
from analysis.services import feedback, trash
from ml.formats import result as ml

# An alarm is the reviewed segment's own unless it reaches further than both of these beyond it.
SLACK_SECONDS = 2.0
SLACK_SHARE = 0.25
MORE_MAY_FOLLOW = 0.5  # seconds: grouping reads all of a camera's segments, so once serves a batch of results


def publish_result(*, clip: Clip, result: ml.Result, key: str, tuning_revision: int) -> None:
    """Call under the camera's lock. `tuning_revision` is the camera's as it was when scoring began."""
    # Alarms are news the first time, and when a real model replaces a guess. A new setting raises none.
    is_news = clip.revision == 0 or (clip.provisional and not result.provisional)
    if clip.revision:
        trash.throw_superseded(clip.result_key)
        trash.throw_superseded(clip.renders_folder, is_folder=True)
    clip.result_key, clip.tuning_revision = key, tuning_revision
    clip.revision += 1
    clip.threshold, clip.provisional, clip.judgement = result.threshold, result.provisional, result.judgement
    clip.reading_notes, clip.caveat = result.notes, getattr(result, "caveat", "")
    clip.save()

    fresh = reconcile(clip, result)
    raised = [segment for segment in fresh if segment.quieted_by_id is None]
    if is_news and raised and clip.judgement != Clip.Judgement.WRONG_VIEW:  # which has an alert of its own
        signals.alarms_raised.send(Clip, clip=clip, segments=raised)
    if result.segments:
        enqueue(Job.Kind.GROUP, camera_id=clip.camera_id, delay=MORE_MAY_FOLLOW)
        if is_news and clip.playback == Clip.Playback.READY:
            enqueue(Job.Kind.THUMBNAILS, camera_id=clip.camera_id, clip_id=clip.pk)
    if tuning_revision != clip.camera.tuning_revision:
        enqueue(Job.Kind.RESCORE, camera_id=clip.camera_id)
    events.changed(clip.camera_id, clip.pk)
    events.segments_changed(clip.camera_id, clip.pk)


def reconcile(clip: Clip, result: ml.Result) -> list[Segment]:
    """Bring the clip's segments in line with the result, and return those that are new.

    A reviewed segment stays exactly as it is. A waiting one keeps its id for as long as an alarm overlaps it.
    """
    existing = list(clip.segments.all())
    reviewed = [segment for segment in existing if segment.is_reviewed]
    waiting = [segment for segment in existing if not segment.is_reviewed]
    clip.segments.update(alarm_index=None)
    reviewed_spans, waiting_spans = _spans(reviewed), _spans(waiting)
    is_free = np.ones(len(waiting), bool)
    flagged_again: dict[int, int] = {}
    alarms = []
    for index, alarm in enumerate(result.segments):
        owner = _owner(alarm, reviewed_spans, result.times)
        if owner is not None:
            flagged_again.setdefault(reviewed[owner].pk, index)
            continue
        shared = _shared_frames(alarm, waiting_spans) * is_free
        if shared.any():
            is_free[shared.argmax()] = False
            segment = waiting[shared.argmax()]
        else:
            segment = Segment(clip=clip, camera=clip.camera)
        _describe(segment, alarm, index, result)
        alarms.append(segment)

    Segment.objects.filter(pk__in=[waiting[index].pk for index in np.flatnonzero(is_free)]).delete()
    for pk, index in flagged_again.items():
        Segment.objects.filter(pk=pk).update(alarm_index=index)
    quieters = feedback.quieters(clip.camera_id, [segment.signature for segment in alarms])
    for segment, quieter in zip(alarms, quieters, strict=True):
        segment.quieted_by_id = quieter
    fresh = [segment for segment in alarms if segment.pk is None]
    for segment in alarms:
        if segment.pk is not None:
            segment.save()
    return Segment.objects.bulk_create(fresh)


def _spans(segments: Sequence[Segment]) -> np.ndarray:
    """[first, last] of each, taking in what was detected before a reviewer trimmed it."""
    frames = [[each.first_frame, each.last_frame, *(each.detected_frames or ())] for each in segments]
    return np.array([[min(each), max(each)] for each in frames], int).reshape(-1, 2)


def _shared_frames(alarm: ml.Segment, spans: np.ndarray) -> np.ndarray:
    return (np.minimum(spans[:, 1], alarm.last_frame) - np.maximum(spans[:, 0], alarm.first_frame) + 1).clip(min=0)


def _owner(alarm: ml.Segment, reviewed_spans: np.ndarray, times: np.ndarray) -> int | None:
    """The reviewed segment that this alarm repeats, unless the alarm also holds something that nobody has seen."""
    shared = _shared_frames(alarm, reviewed_spans)
    if not shared.any():
        return None
    unseen = np.ones(alarm.last_frame - alarm.first_frame + 1, bool)
    for first, last in reviewed_spans[shared > 0] - alarm.first_frame:
        unseen[max(first, 0) : last + 1] = False
    seconds = times[alarm.last_frame] - times[alarm.first_frame]
    is_mostly_seen = unseen.mean() <= SLACK_SHARE or unseen.mean() * seconds <= SLACK_SECONDS
    return int(shared.argmax()) if is_mostly_seen else None


def _describe(segment: Segment, alarm: ml.Segment, index: int, result: ml.Result) -> None:
    if segment.pk and (segment.first_frame, segment.last_frame) != (alarm.first_frame, alarm.last_frame):
        segment.revision += 1
    for name in ("first_frame", "last_frame", "peak", "peak_frame", "reason", "kind", "signature"):
        setattr(segment, name, getattr(alarm, name))
    segment.peak_time = float(result.times[alarm.peak_frame])
    segment.alarm_index = index
    segment.place(start=alarm.start, end=alarm.end)
