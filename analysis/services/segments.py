"""Reviewers' corrections: a segment's edges, and incidents that were missed."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from analysis import signals
from analysis.errors import Conflict, Refused
from analysis.models import Clip, Incident, Segment, Verdict
from analysis.selectors.results import frame_at, load_result, result_of
from analysis.services import incidents, marks, results, verdicts
from analysis.services.clips import lock_clip
from ml.formats.result import Result

ABOUT = 0.25  # seconds; a segment's edges lie on frames


@transaction.atomic
def mark_missed(*, clip: Clip, start: float, end: float, note: str, user: User) -> Segment:
    clip = lock_clip(clip)
    segment = new_mark(clip)
    segment.verdict, segment.note = Verdict.CONFIRMED, note
    segment.verdict_by, segment.verdict_at = user, timezone.now()
    result = result_of(clip)
    segment.cover(result, *_frames_between(clip, result, start, end))
    # A mark over a quieted segment takes its signature, so that segments like it are no longer quieted.
    overlapping = clip.segments.filter(first_frame__lte=segment.last_frame, last_frame__gte=segment.first_frame)
    if quieted := overlapping.exclude(quieted_by=None).order_by("-peak").first():
        segment.signature = quieted.signature
    segment.save()
    incidents.join_segment(segment)
    marks.mark_changed(segment)
    verdicts.keep_for_undo(segment, user, None, segment.review_state)
    verdicts.record(segment, "segment.marked", user, frames=frames_of(segment))
    verdicts.announce(list(Incident.objects.filter(segments=segment)), user)
    return segment


@transaction.atomic
def mark_stretches(*, stretches: Iterable[tuple[Clip, float, float]], user: User) -> None:
    """Mark all of them or none. One that a confirmed segment covers is left alone, so asking twice does no harm."""
    for clip, start, end in stretches:
        clip = lock_clip(clip)
        if not clip.segments.filter(verdict=Verdict.CONFIRMED, start__lte=start + ABOUT, end__gte=end - ABOUT).exists():
            mark_missed(clip=clip, start=start, end=end, note="", user=user)


@transaction.atomic
def move_edges(
    *, segment: Segment, user: User, start: float | None = None, end: float | None = None, revision: int | None = None
) -> Segment:
    [segment] = verdicts.lock_segments([segment.pk])
    verdicts.check_unchanged(segment, revision, user)
    before, frames_before = segment.review_state, frames_of(segment)
    result = result_of(segment.clip)
    start, end = segment.start if start is None else start, segment.end if end is None else end
    segment.cover(result, *_frames_between(segment.clip, result, start, end))
    segment.moved_by = user
    if segment.origin == Segment.Origin.DETECTED:
        segment.detected_frames = segment.detected_frames or frames_before
        if segment.detected_frames == frames_of(segment):  # back as detected, so feedback may quiet it again
            segment.detected_frames = segment.moved_by = None
    verdicts.save_change(segment)
    verdicts.keep_for_undo(segment, user, before, segment.review_state)
    verdicts.record(segment, "segment.moved", user, frames=frames_of(segment), frames_before=frames_before)
    verdicts.refresh_feedback(segment.camera_id, segment.clip_id)
    return segment


@transaction.atomic
def remove_mark(*, segment: Segment, user: User, revision: int | None = None) -> None:
    [segment] = verdicts.lock_segments([segment.pk])
    if segment.origin != Segment.Origin.MANUAL:
        raise Conflict("Only a reviewer's mark can be removed. Call a detected segment a false alarm instead.")
    verdicts.check_unchanged(segment, revision, user)
    segment.revision += 1
    verdicts.keep_for_undo(segment, user, segment.review_state | {"signature": segment.signature}, None)
    delete_mark(segment, user)


def new_mark(clip: Clip) -> Segment:
    origin = Segment.Origin.MANUAL
    return Segment(clip=clip, camera=clip.camera, origin=origin, kind="missed", reason="Marked by a reviewer")


def delete_mark(segment: Segment, user: User) -> None:
    verdicts.record(segment, "segment.deleted", user, frames=frames_of(segment))
    verdicts.refresh_feedback(segment.camera_id, segment.clip_id)
    segment.verdict, segment.note = "", ""
    incident = Incident.objects.get(segments=segment)
    incident.lead, incident.verdict, incident.note = segment, "", ""
    signals.verdicts_changed.send(Incident, incidents=[incident], user=user, removed=True)
    marks.take_back_finds(segment)
    incidents.remove(segment.camera_id, Segment.objects.filter(pk=segment.pk))
    if segment.alarm_index is not None and segment.clip.purpose == Clip.Purpose.REVIEW:
        results.reconcile(segment.clip, load_result(segment.clip.result_key))  # the mark stood in for an alarm


def frames_of(segment: Segment) -> list[int]:
    return [segment.first_frame, segment.last_frame]


def _frames_between(clip: Clip, result: Result, start: float, end: float) -> tuple[int, int]:
    """The first and last of the frames shown from `start` to just before `end`."""
    if end <= start:
        raise Refused("A segment must end after it starts.")
    if start >= (clip.duration or 0):
        raise Refused("A segment must start before its clip ends.")
    first = frame_at(result.times, start)
    return first, max(first, frame_at(result.times, end - 2e-4))
