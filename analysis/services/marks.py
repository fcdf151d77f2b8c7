"""Turns what is like a reviewer's mark into waiting segments, and takes those back with the mark."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet

from analysis import events
from analysis.models import Clip, Job, Segment, Verdict
from analysis.queue.scheduling import enqueue
from analysis.services import feedback, incidents
from ml.appearance.labels import LABELS
from ml.formats.result import Result

if TYPE_CHECKING:
    from ml.events.marks import Find

MOST_CLIPS, MOST_SECONDS = 200, 2 * 3600  # of the newest footage, that a new mark is looked for in
MOST_MARKS = 20  # the newest, that are looked for
MOST_WAITING = 20  # finds of one mark


def mark_changed(mark: Segment) -> None:
    if mark.verdict == Verdict.CONFIRMED:
        enqueue(Job.Kind.MARKS, camera_id=mark.camera_id, clip_id=mark.clip_id)
    else:
        take_back_finds(mark)


def clip_scored(clip: Clip, *, is_first: bool) -> None:
    if marks_in(clip).filter(signature__isnull=True).exists():  # there may have been no model to measure them by
        enqueue(Job.Kind.MARKS, camera_id=clip.camera_id, clip_id=clip.pk)
    if is_first and wanted_in(clip):
        enqueue(Job.Kind.SEARCH, camera_id=clip.camera_id, clip_id=clip.pk)


def marks_in(clip: Clip) -> QuerySet[Segment]:
    return clip.segments.filter(origin=Segment.Origin.MANUAL, verdict=Verdict.CONFIRMED)


def wanted_in(clip: Clip) -> list[Segment]:
    """The marks to look for in this clip."""
    marks = Segment.objects.filter(camera=clip.camera_id, verdict=Verdict.CONFIRMED, kind="missed").exclude(clip=clip)
    marks = marks.filter(signature__isnull=False, clip__former_view=clip.former_view_id)
    return list(marks.select_related("clip").order_by("-pk")[:MOST_MARKS])


def sign(mark: Segment, signature: Any) -> None:
    """Under the camera's lock, give a mark its signature, and have its like looked for."""
    # One that stands for a quieted incident has that one's, which is what keeps its like from being quieted.
    detected = mark.clip.segments.filter(first_frame__lte=mark.last_frame, last_frame__gte=mark.first_frame)
    is_borrowed = mark.signature and any(each.signature == mark.signature for each in detected.exclude(pk=mark.pk))
    if signature != mark.signature and not is_borrowed:
        take_back_finds(mark)
        mark.signature = signature
        mark.save(update_fields=["signature"])
        feedback.ungroup(mark.camera_id, [mark.pk])
    if mark.signature:
        clips = searchable(mark.camera_id).filter(former_view=mark.clip.former_view_id).exclude(pk=mark.clip_id)
        seconds = 0.0
        for pk, length in clips.order_by("-pk").values_list("pk", "footage_seconds")[:MOST_CLIPS]:
            enqueue(Job.Kind.SEARCH, camera_id=mark.camera_id, clip_id=pk)
            if (seconds := seconds + length) >= MOST_SECONDS:
                break


def searchable(camera_id: int) -> QuerySet[Clip]:
    scored = Clip.objects.filter(camera=camera_id, purpose=Clip.Purpose.REVIEW, status=Clip.Status.DONE)
    return scored.filter(judgement__in=Clip.JUDGED)


def add_finds(clip: Clip, result: Result, marks: Sequence[Segment], finds: Sequence["Find"]) -> None:
    """Call under the camera's lock. What a segment holds already is left to it, unless that one was quieted."""
    present = {mark.pk: mark.signature for mark in wanted_in(clip)}
    for find in finds:
        mark, first, last = marks[find.mark], find.first_frame, min(find.last_frame, len(result.times) - 1)
        overlapping = clip.segments.filter(first_frame__lte=last, last_frame__gte=first)
        is_held = overlapping.filter(quieted_by=None).exists() or overlapping.filter(kind=Segment.LIKE_MISSED).exists()
        if is_held or present.get(mark.pk) != mark.signature or _waiting(mark.camera_id, mark).count() >= MOST_WAITING:
            continue
        reason = f"{LABELS.get(find.label or '', 'Something')}, like the incident that was marked in {mark.clip.name}"
        segment = Segment(clip=clip, camera_id=clip.camera_id, found_by=mark, kind=Segment.LIKE_MISSED, reason=reason)
        segment.label, segment.signature = find.label or "", find.signature
        segment.cover(result, first, last)
        [segment.quieted_by_id] = feedback.quieters(clip, [find.signature])
        segment.save()
        incidents.join_segment(segment)
        enqueue(Job.Kind.GROUP, camera_id=clip.camera_id)
        events.segments_changed(clip.camera_id, clip.pk)


def take_back_finds(mark: Segment) -> None:
    if incidents.remove(mark.camera_id, _waiting(mark.camera_id, mark)):
        events.segments_changed(mark.camera_id)


def take_back_orphans(camera_id: int) -> None:
    """The finds of marks that went with their clips."""
    if incidents.remove(camera_id, _waiting(camera_id, None)):
        events.segments_changed(camera_id)


def _waiting(camera_id: int, mark: Segment | None) -> QuerySet[Segment]:
    """A mark's finds, but for those that somebody has decided or moved."""
    finds = Segment.objects.filter(camera=camera_id, kind=Segment.LIKE_MISSED, found_by=mark)
    return finds.filter(verdict="", detected_frames__isnull=True)
