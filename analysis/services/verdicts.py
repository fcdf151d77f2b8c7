"""Verdicts. One stands for a whole incident, and each of its segments carries it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from analysis import events, signals
from analysis.errors import Conflict
from analysis.locks import Gone, lock_camera
from analysis.models import Clip, Edit, Incident, Job, Segment, Sighting, Verdict
from analysis.queue.scheduling import enqueue
from analysis.selectors.joining import Decision
from analysis.services import audit, incidents, marks

Seen = Mapping[int, int | None]  # ids, each with the revision that the reviewer saw, if they say


@transaction.atomic
def judge_incidents(*, seen: Seen, verdict: str | None, note: str, user: User) -> None:
    """Give all of these incidents the verdict, or take theirs back; or change none of them."""
    _lock_cameras(Incident.objects.filter(pk__in=list(seen)))
    found = Incident.objects.select_related("camera", "lead__clip", "verdict_by").in_bulk(list(seen))
    if len(found) < len(seen):
        raise Gone("The incident is gone: it has joined another, or its footage was deleted or scored again.")
    for pk, incident in found.items():
        check_unchanged(incident, seen[pk], user)
    _judge([(found[pk], []) for pk in seen], verdict, note, user)


@transaction.atomic
def judge_segments(*, seen: Seen, verdict: str | None, note: str, user: User) -> None:
    """The same for the incidents of these segments."""
    named = defaultdict(list)
    for segment in lock_segments(list(seen)):
        check_unchanged(segment, seen[segment.pk], user)
        named[segment.incident_id].append(segment)
    found = Incident.objects.select_related("camera", "lead__clip").in_bulk(list(named))
    _judge([(found[pk], segments) for pk, segments in named.items()], verdict, note, user)


def _judge(subjects: Sequence[tuple[Incident, list[Segment]]], verdict: str | None, note: str, user: User) -> None:
    """With each incident come the segments that the reviewer named it by, under which they can undo."""
    decision = Decision(verdict, note, user.pk, timezone.now()) if verdict else Decision()
    changed = []
    for incident, named in subjects:
        if incident.lead:
            check_fits_purpose(incident.lead.clip, verdict)
        shown: list[Segment | Incident] = [*named] or [incident]
        if all(Decision.of(each)[:3] == decision[:3] for each in shown):
            continue
        before = [(each, each.review_state) for each in shown]
        give(incident, decision)
        for each, state in before:
            if isinstance(each, Segment):
                vars(each).update(decision._asdict(), revision=each.revision + 1)
                each.incident = incident
            keep_for_undo(each, user, state, each.review_state)
        subject, state = before[0]
        record(subject, "verdict.given" if verdict else "verdict.taken_back", user, **verdict_change(state, subject))
        changed.append(incident)
    announce(changed, user)


def give(incident: Incident, decision: Decision) -> None:
    lead, columns = incident.lead, decision._asdict() | {"quieted_by_id": None}
    incident.segments.update(**columns, inherits=False, revision=F("revision") + 1)
    vars(incident).update(columns, revision=incident.revision + 1)
    incident.save(update_fields=[*columns, "revision"])
    if lead:
        vars(lead).update(columns, revision=lead.revision + 1)
        for mark in incident.segments.all() if lead.origin == Segment.Origin.MANUAL else ():
            marks.mark_changed(mark)


def lock_segments(ids: list[int]) -> list[Segment]:
    """The segments as they are now, in the order given, under their cameras' locks."""
    wanted = Segment.objects.filter(pk__in=ids)
    _lock_cameras(wanted)
    found = wanted.select_related("clip", "camera", "verdict_by").in_bulk()
    if len(found) < len(ids):
        raise Gone("The segment is gone: its clip was deleted, or scored again without it.")
    return [found[pk] for pk in ids]


def _lock_cameras(rows: QuerySet[Any]) -> None:
    for camera_id in sorted(set(rows.values_list("camera", flat=True))):
        lock_camera(camera_id)


def check_unchanged(subject: Segment | Incident, revision_seen: int | None, user: User) -> None:
    """Nobody overwrites what they have not seen."""
    is_anothers = subject.verdict_by is not None and subject.verdict_by != user
    if revision_seen == subject.revision or (revision_seen is None and not is_anothers):
        return
    if subject.verdict_by is None:
        raise Conflict(f"{str(subject).capitalize()} has changed since you loaded it.")
    advice = "" if revision_seen is not None else f" To change that, send revision {subject.revision}."
    label = Verdict(subject.verdict).label.lower()
    raise Conflict(f"{subject.verdict_by.username} has marked {subject} as “{label}”.{advice}")


def check_fits_purpose(clip: Clip, verdict: str | None) -> None:
    if clip.purpose == Clip.Purpose.NORMAL and verdict != Verdict.FALSE_ALARM:
        raise Conflict(f"“{clip.name}” is normal footage now. Move it back to review to change this.")


def save_change(segment: Segment) -> None:
    """Store a segment that a reviewer has made, moved or put back."""
    segment.quieted_by = None
    segment.revision += 1
    segment.save()
    incidents.join_segment(segment)
    if segment.origin == Segment.Origin.MANUAL:
        marks.mark_changed(segment)


def keep_for_undo(
    subject: Segment | Incident, user: User, before: dict[str, Any] | None, after: dict[str, Any] | None
) -> None:
    if isinstance(subject, Segment):
        incident, names = subject.incident, {"clip": subject.clip, "segment_id": subject.pk}
    else:
        incident, names = subject, {"incident": subject}
    extent = incident and [incident.kind, incident.length]
    Edit.objects.create(user=user, **names, revision=subject.revision, before=before, after=after, extent=extent)


def record(subject: Segment | Incident, action: str, user: User, **details: object) -> None:
    segment, incident_id = (
        (subject, subject.incident_id) if isinstance(subject, Segment) else (subject.lead, subject.pk)
    )
    target = f"{subject} of {segment.clip.name}" if segment else str(subject)
    links = {"incident": incident_id} | ({"clip": segment.clip_id, "segment": segment.pk} if segment else {})
    audit.record(user=user, action=action, target=target, camera=subject.camera, **links, **details)


def verdict_change(before: dict[str, Any], subject: Segment | Incident) -> dict[str, object]:
    return {"verdict": [before["verdict"] or None, subject.verdict or None], "note": [before["note"], subject.note]}


def announce(judged: Sequence[Incident], user: User) -> None:
    """Put new verdicts in force, and tell whoever listens. The incidents have one verdict."""
    if not judged:
        return
    # What a dismissal quieted comes back at once. The job may find another dismissal that covers it.
    if judged[0].verdict != Verdict.FALSE_ALARM:
        by_these = Q(quieted_by__in=Segment.objects.filter(incident__in=judged))
        woken = set(Segment.objects.filter(by_these, incident__parts__gt=1).values_list("incident", flat=True))
        for model in Segment, Sighting, Incident:
            model.objects.filter(by_these).update(quieted_by=None)
        incidents.refresh(woken)
    for camera_id in {incident.camera_id for incident in judged}:
        refresh_feedback(camera_id)
    signals.verdicts_changed.send(Incident, incidents=judged, user=user)


def refresh_feedback(camera_id: int, clip_id: int | None = None) -> None:
    enqueue(Job.Kind.FEEDBACK, camera_id=camera_id)
    events.segments_changed(camera_id, clip_id)
