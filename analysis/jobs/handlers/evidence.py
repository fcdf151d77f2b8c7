"""The job that makes a zip of evidence."""

from django.utils import timezone

from analysis.errors import DiskFull, Lost, Refused
from analysis.evidence.packing import pack
from analysis.evidence.plan import plan_of
from analysis.evidence.requests import KEEP
from analysis.jobs.attempt import Attempt, Withdrawn
from analysis.models import Clip, Evidence
from analysis.queue.scheduling import enqueue
from analysis.services import mending
from analysis.storage.room import require_room

LOOK_AGAIN_SECONDS = 5


def make_evidence(attempt: Attempt) -> None:
    job = attempt.job
    evidence = Evidence.objects.filter(jobs=job).first()
    if evidence is None:
        raise Withdrawn
    plan = plan_of(evidence)
    if plan.awaits_footage(evidence.created_at):
        with attempt.publishing():
            again = enqueue(
                job.kind,
                camera_id=job.camera_id,
                evidence_id=evidence.pk,
                priority=job.priority,
                delay=LOOK_AGAIN_SECONDS,
            )
            evidence.jobs.filter(pk=again.pk).update(stage="Waiting for the camera to finish recording it")
        return
    try:
        require_room(plan.bytes_needed)
        path, warnings = pack(plan, attempt.scratch, attempt.progress)
    except Lost as error:
        raise Refused(f"{mending.remake(error.key) or error} Export it again in a moment.") from error
    except DiskFull as error:  # as a plain failure, or it would fill the disk again whenever there was room
        raise Refused(
            "The server's disk has no room for this export. Free some, or choose a shorter stretch."
        ) from error
    size = path.stat().st_size
    key = attempt.keep(path, evidence.folder, path.name)
    with attempt.publishing():
        clips = Clip.objects.filter(pk__in=[clip.pk for clip in plan.excerpt.clips])
        if clips.count() < len(plan.excerpt.clips):
            raise Refused("Some of the footage was deleted meanwhile. Export it again.")
        evidence.clips.set(clips)
        made = {"key": key, "size": size, "fingerprint": plan.fingerprint, "warnings": warnings}
        Evidence.objects.filter(pk=evidence.pk).update(expires_at=timezone.now() + KEEP, **made)
