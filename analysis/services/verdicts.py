"""Verdicts on segments."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from analysis import events, signals
from analysis.errors import Conflict
from analysis.locks import Gone, lock_camera
from analysis.models import Clip, Edit, Job, Segment, Verdict
from analysis.queue.scheduling import enqueue
from analysis.services import audit, marks


@transaction.atomic
def set_verdicts(*, seen: Mapping[int, int | None], verdict: str | None, note: str, user: User) -> None:
    """Give all of these segments the verdict, or take theirs back; or change none of them.

    `seen` maps each segment's id to the revision that the reviewer saw, if they say.
    """
    segments = lock_segments(list(seen))
    for segment in segments:
        check_unchanged(segment, seen[segment.pk], user)
        check_fits_purpose(segment.clip, verdict)
    wanted = (verdict, note, user) if verdict else ("", "", None)
    changed = [segment for segment in segments if (segment.verdict, segment.note, segment.verdict_by) != wanted]
    for segment in changed:
        before = segment.review_state
        segment.verdict, segment.note, segment.verdict_by = wanted
        segment.verdict_at = timezone.now() if verdict else None
        save_change(segment)
        keep_for_undo(segment, user, before, segment.review_state)
        record(segment, "verdict.given" if verdict else "verdict.taken_back", user, **verdict_change(before, segment))
    announce(changed, user)


def lock_segments(ids: list[int]) -> list[Segment]:
    """The segments as they are now, in the order given, under their cameras' locks."""
    wanted = Segment.objects.filter(pk__in=ids)
    for camera_id in sorted(set(wanted.values_list("camera", flat=True))):
        lock_camera(camera_id)
    found = wanted.select_related("clip", "camera", "verdict_by").in_bulk()
    if len(found) < len(ids):
        raise Gone("The segment is gone: its clip was deleted, or scored again without it.")
    return [found[pk] for pk in ids]


def check_unchanged(segment: Segment, revision_seen: int | None, user: User) -> None:
    """Nobody overwrites what they have not seen."""
    is_anothers = segment.verdict_by is not None and segment.verdict_by != user
    if revision_seen == segment.revision or (revision_seen is None and not is_anothers):
        return
    if segment.verdict_by is None:
        raise Conflict(f"Segment {segment.pk} has changed since you loaded it.")
    advice = "" if revision_seen is not None else f" To change that, send revision {segment.revision}."
    label = Verdict(segment.verdict).label.lower()
    raise Conflict(f"{segment.verdict_by.username} has marked segment {segment.pk} as “{label}”.{advice}")


def check_fits_purpose(clip: Clip, verdict: str | None) -> None:
    if clip.purpose == Clip.Purpose.NORMAL and verdict != Verdict.FALSE_ALARM:
        raise Conflict(f"“{clip.name}” is normal footage now. Move it back to review to change this.")


def save_change(segment: Segment) -> None:
    segment.quieted_by = None
    segment.revision += 1
    segment.save()
    if segment.origin == Segment.Origin.MANUAL:
        marks.mark_changed(segment)


def keep_for_undo(segment: Segment, user: User, before: dict[str, Any] | None, after: dict[str, Any] | None) -> None:
    Edit.objects.create(
        user=user, clip=segment.clip, segment_id=segment.pk, revision=segment.revision, before=before, after=after
    )


def record(segment: Segment, action: str, user: User, **details: object) -> None:
    target = f"{segment} of {segment.clip.name}"
    links = {"clip": segment.clip_id, "segment": segment.pk}
    audit.record(user=user, action=action, target=target, camera=segment.camera, **links, **details)


def verdict_change(before: dict[str, Any], segment: Segment) -> dict[str, object]:
    return {"verdict": [before["verdict"] or None, segment.verdict or None], "note": [before["note"], segment.note]}


def announce(segments: list[Segment], user: User) -> None:
    """Put new verdicts in force, and tell whoever listens. The segments have one verdict."""
    if not segments:
        return
    # What a dismissal quieted comes back at once. The job may find another dismissal that covers it.
    if segments[0].verdict != Verdict.FALSE_ALARM:
        Segment.objects.filter(quieted_by__in=segments).update(quieted_by=None)
    for camera_id in {segment.camera_id for segment in segments}:
        refresh_feedback(camera_id)
    signals.verdicts_changed.send(Segment, segments=segments, user=user)


def refresh_feedback(camera_id: int, clip_id: int | None = None) -> None:
    enqueue(Job.Kind.FEEDBACK, camera_id=camera_id)
    events.segments_changed(camera_id, clip_id)
