"""Reviewers' corrections: a segment's edges, and incidents that were missed."""

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from analysis import events
from analysis.errors import Conflict, Refused
from analysis.models import Clip, Job, Segment, Verdict
from analysis.queue.scheduling import enqueue
from analysis.selectors.results import frame_at, load_result, result_of
from analysis.services import audit, results, verdicts
from analysis.services.clips import lock_clip
from ml.formats.result import Result
from ml.video.frame_times import end_of


@transaction.atomic
def mark_missed(*, clip: Clip, start: float, end: float, note: str, user: User) -> Segment:
    clip = lock_clip(clip)
    segment = Segment(
        clip=clip,
        camera=clip.camera,
        origin=Segment.Origin.MANUAL,
        kind="missed",
        reason="Marked by a reviewer",
        verdict=Verdict.CONFIRMED,
        note=note,
        verdict_by=user,
        verdict_at=timezone.now(),
    )
    _span(segment, result_of(clip), start, end)
    # If it was found but quieted, it now speaks against the dismissal that quiets its like.
    overlapping = clip.segments.filter(first_frame__lte=segment.last_frame, last_frame__gte=segment.first_frame)
    if quieted := overlapping.exclude(quieted_by=None).order_by("-peak").first():
        segment.signature = quieted.signature
    segment.save()
    _record(segment, "segment.marked", user)
    verdicts.announce([segment], user)
    return segment


@transaction.atomic
def move_edges(
    *, segment: Segment, user: User, start: float | None = None, end: float | None = None, revision: int | None = None
) -> Segment:
    [segment] = verdicts.lock_segments([segment.pk])
    verdicts.check_unchanged(segment, revision, user)
    before = [segment.first_frame, segment.last_frame]
    if segment.origin == Segment.Origin.DETECTED and segment.detected_frames is None:
        segment.detected_frames = before
    start, end = segment.start if start is None else start, segment.end if end is None else end
    _span(segment, result_of(segment.clip), start, end)
    segment.revision += 1
    segment.quieted_by = None
    segment.save()
    if segment.verdict:
        enqueue(Job.Kind.FEEDBACK, camera_id=segment.camera_id)
    _record(segment, "segment.moved", user, frames_before=before)
    events.segments_changed(segment.camera_id, segment.clip_id)
    return segment


@transaction.atomic
def remove_mark(*, segment: Segment, user: User, revision: int | None = None) -> None:
    [segment] = verdicts.lock_segments([segment.pk])
    if segment.origin != Segment.Origin.MANUAL:
        raise Conflict("Only a reviewer's mark can be removed. Call a detected segment a false alarm instead.")
    verdicts.check_unchanged(segment, revision, user)
    _record(segment, "segment.deleted", user)
    enqueue(Job.Kind.FEEDBACK, camera_id=segment.camera_id)
    events.segments_changed(segment.camera_id, segment.clip_id)
    segment.delete()
    if segment.alarm_index is not None and segment.clip.purpose == Clip.Purpose.REVIEW:
        results.reconcile(segment.clip, load_result(segment.clip.result_key))  # the mark stood in for an alarm


def _span(segment: Segment, result: Result, start: float, end: float) -> None:
    """Make the segment cover the frames shown from `start` to just before `end`."""
    if end <= start:
        raise Refused("A segment must end after it starts.")
    if start >= (segment.clip.duration or 0):
        raise Refused("A segment must start before its clip ends.")
    first = frame_at(result.times, start)
    last = max(first, frame_at(result.times, end - 2e-4))
    segment.first_frame, segment.last_frame = first, last
    segment.peak_frame = first + int(np.argmax(result.scores[first : last + 1]))
    segment.peak = float(result.scores[segment.peak_frame])
    segment.peak_time = float(result.times[segment.peak_frame])
    segment.place(start=float(result.times[first]), end=end_of(result.times, last))


def _record(segment: Segment, action: str, user: User, **details: object) -> None:
    target = f"{segment} of {segment.clip.name}"
    frames = [segment.first_frame, segment.last_frame]
    audit.record(user=user, action=action, target=target, camera=segment.camera, frames=frames, **details)
