"""What people can do to jobs."""

from contextlib import suppress

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from analysis import signals
from analysis.errors import Conflict
from analysis.locks import Gone, lock_camera
from analysis.models import Clip, Curve, Job
from analysis.queue import states
from analysis.queue.scheduling import enqueue
from analysis.selectors.cameras import normal_clips
from analysis.services import audit, learning
from analysis.services.clips import lock_clip, retry_clip
from analysis.storage.room import spare_bytes

ROOM_TO_RESUME = 8 * 2**20  # beyond the reserve, so that a disk that is all but full does not fail every job again


@transaction.atomic
def cancel_job(*, job: Job, user: User) -> None:
    camera = lock_camera(job.camera_id)
    if job.kind in (Job.Kind.FEEDBACK, Job.Kind.RESCORE):
        raise Conflict("This job puts verdicts or settings in force, so it cannot be cancelled.")
    if not states.cancel(Job.objects.filter(pk=job.pk)):
        raise Conflict("This job has already ended.")
    _record(job, "job.cancelled", user)
    if job.kind == Job.Kind.TRAIN:
        signals.training_stopped.send(Job, camera=camera, cancelled=True)


@transaction.atomic
def retry_job(*, job: Job, user: User | None) -> Job:
    """Queue the same work again, as a new job."""
    camera = lock_camera(job.camera_id)
    if job.status not in (Job.Status.FAILED, Job.Status.CANCELLED):
        raise Conflict("Only a failed or cancelled job can be tried again.")
    if user is not None:
        _record(job, "job.retried", user)
    if job.kind == Job.Kind.TRAIN:
        return learning.request_training(camera=camera, user=user)
    if job.clip and job.kind == Job.Kind.CURVE:
        request_curve(clip=job.clip, scorer=job.scorer)
    elif job.clip and job.kind in (Job.Kind.PROCESS, Job.Kind.PLAYBACK):
        retry_clip(clip=job.clip)
    else:
        enqueue(job.kind, camera_id=camera.pk, clip_id=job.clip_id, scorer=job.scorer, evidence_id=job.evidence_id)
    return Job.objects.filter(subject=job.subject).latest("pk")


def resume_after_full_disk() -> None:
    """Try again the jobs that failed on a full disk, if there is room, unless somebody has done so already."""
    if spare_bytes() < ROOM_TO_RESUME:
        return
    for job in Job.objects.filter(status=Job.Status.FAILED, resume_at__lte=timezone.now()).order_by("pk"):
        with suppress(Gone, Clip.DoesNotExist), transaction.atomic():
            lock_camera(job.camera_id)
            Job.objects.filter(pk=job.pk).update(resume_at=None)
            if not Job.objects.filter(subject=job.subject, pk__gt=job.pk).exists():
                with suppress(Conflict):  # the work no longer applies
                    retry_job(job=job, user=None)


def _record(job: Job, action: str, user: User) -> None:
    target = str(job.clip or job.camera)
    audit.record(user=user, action=action, target=target, camera=job.camera, job=job.kind, clip=job.clip_id)


@transaction.atomic
def request_curve(*, clip: Clip, scorer: str) -> Curve:
    """Have the clip scored by another scorer too, training that one first if the camera never has."""
    clip = lock_clip(clip)
    if clip.status != Clip.Status.DONE or clip.purpose != Clip.Purpose.REVIEW:
        raise Conflict("Only a clip that has been scored can be compared.")
    if clip.former_view_id is not None:
        raise Conflict("This clip shows a view that the camera has left, so other scorers cannot learn it.")
    newest = clip.camera.versions.filter(scorer=scorer, former_view=None).order_by("number").last()
    if newest is None and not normal_clips(clip.camera).exists():
        raise Conflict(learning.NO_NORMAL_FOOTAGE)
    curve, created = clip.curves.get_or_create(scorer=scorer)
    if created or curve.status == Clip.Status.FAILED or (curve.status == Clip.Status.DONE and curve.model != newest):
        job = enqueue(Job.Kind.CURVE, camera_id=clip.camera_id, clip_id=clip.pk, scorer=scorer)
        states.show_on_clip(job, Clip.Status.QUEUED)
        curve.refresh_from_db()
    return curve
