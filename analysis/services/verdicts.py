"""Verdicts on segments."""

from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from analysis import events, signals
from analysis.errors import Conflict
from analysis.locks import Gone, lock_camera
from analysis.models import Clip, Job, Segment, Verdict
from analysis.queue.scheduling import enqueue
from analysis.services import audit


@transaction.atomic
def set_verdicts(*, seen: Mapping[int, int | None], verdict: str | None, note: str, user: User) -> list[Segment]:
    """Give all of these segments the verdict, or take theirs back; or change none of them.

    `seen` maps each segment's id to the revision that the reviewer saw, if they say.
    """
    segments = lock_segments(list(seen))
    for segment in segments:
        check_unchanged(segment, seen[segment.pk], user)
        if segment.clip.purpose == Clip.Purpose.NORMAL and verdict != Verdict.FALSE_ALARM:
            raise Conflict(f"“{segment.clip.name}” is normal footage now. Move it back to review to change this.")
    changed = [segment for segment in segments if _apply(segment, verdict or "", note if verdict else "", user)]
    # What a dismissal quieted comes back at once. The job may find another dismissal that covers it.
    if verdict != Verdict.FALSE_ALARM:
        Segment.objects.filter(quieted_by__in=changed).update(quieted_by=None)
    announce(changed, user)
    return segments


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


def announce(segments: list[Segment], user: User) -> None:
    """Put new verdicts in force, and tell whoever listens."""
    for camera_id in {segment.camera_id for segment in segments}:
        enqueue(Job.Kind.FEEDBACK, camera_id=camera_id)
        events.segments_changed(camera_id)
    if segments:
        signals.verdicts_changed.send(Segment, segments=segments, user=user)


def _apply(segment: Segment, verdict: str, note: str, user: User) -> bool:
    if (segment.verdict, segment.note) == (verdict, note):
        return False
    audit.record(
        user=user,
        action="verdict.given" if verdict else "verdict.taken_back",
        target=f"{segment} of {segment.clip.name}",
        camera=segment.camera,
        verdict=[segment.verdict or None, verdict or None],
        note=[segment.note, note],
    )
    segment.verdict, segment.note = verdict, note
    segment.verdict_by, segment.verdict_at = (user, timezone.now()) if verdict else (None, None)
    segment.quieted_by = None
    segment.revision += 1
    segment.save()
    return True
