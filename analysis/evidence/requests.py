"""Asking for a zip, and clearing it away."""

from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from analysis import storage
from analysis.errors import Conflict
from analysis.evidence.plan import plan_of
from analysis.locks import lock_camera
from analysis.models import Camera, Evidence, Incident, Job
from analysis.queue.scheduling import enqueue
from analysis.services import audit, trash
from analysis.storage.room import require_room
from ml.video.export import NO_FOOTAGE
from ml.video.wall_clock import in_words

KEEP = timedelta(days=1)
SHORT_SECONDS = 120  # of footage. A longer export pauses for such a one


@transaction.atomic
def request_evidence(
    *,
    camera: Camera,
    user: User,
    for_sharing: bool,
    incident: Incident | None = None,
    after: datetime | None = None,
    before: datetime | None = None,
) -> Evidence:
    """Asking again gives the same one, unless it failed or would now come out otherwise."""
    camera, now = lock_camera(camera.pk), timezone.now()
    if incident and not camera.incidents.filter(pk=incident.pk).exists():
        raise Conflict("The incident has just been joined to another, or is gone. Export it again.")
    asked = {"incident": incident, "after": after, "before": before, "for_sharing": for_sharing, "requested_by": user}
    evidence = Evidence(camera=camera, expires_at=now + KEEP, **asked)
    plan = plan_of(evidence)
    earlier = camera.evidence.filter(created_at__gt=now - KEEP, **asked).order_by("pk").last()
    if earlier and (
        earlier.jobs.filter(status__in=Job.ACTIVE).exists()
        or (earlier.fingerprint == plan.fingerprint and storage.exists(earlier.key))
    ):
        earlier.expires_at = evidence.expires_at
        earlier.save(update_fields=["expires_at"])
        return earlier
    if not (plan.excerpt.clips or plan.awaits_footage(now)):
        raise Conflict(NO_FOOTAGE)
    require_room(plan.bytes_needed)
    evidence.name = plan.name
    evidence.save()
    priority = Job.Priority.AWAITED if plan.seconds <= SHORT_SECONDS else Job.Priority.SOON
    enqueue(Job.Kind.EVIDENCE, camera_id=camera.pk, evidence_id=evidence.pk, priority=priority)
    span = {"from": after, "to": before}
    details = {name: in_words(moment, camera.zone) for name, moment in span.items() if moment}
    about = {"incident": incident.pk} if incident else {}
    action = "export.for_sharing" if for_sharing else "export.evidence"
    audit.record(user=user, action=action, target=evidence.name, camera=camera, **details, **about)
    return evidence


@transaction.atomic
def remove(rows: QuerySet[Evidence]) -> None:
    """One that is still being made loses its job with it, which stops the work."""
    for evidence in rows:
        lock_camera(evidence.camera_id)
        trash.throw_folders([evidence.folder])
        evidence.delete()


def remove_expired() -> None:
    remove(Evidence.objects.filter(expires_at__lt=timezone.now()).order_by("camera"))
