"""Putting jobs in the queue, each with its priority."""

import logging
from datetime import timedelta
from functools import partial

from celery import current_app
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError
from redis import RedisError

from analysis import events
from analysis.locks import lock_camera
from analysis.models import Camera, Clip, Job, Pile
from analysis.queue.order import WAIT_FOR_MORE
from ml.scorers.names import DEFAULT_SCORER

logger = logging.getLogger(__name__)

WAKE_TASK = "analysis.work"
MORE_MAY_FOLLOW = 1.5  # seconds: clips come in batches, and one training should cover the batch
WAIT_FOR_MODEL = timedelta(minutes=3)  # after which a clip is scored with what there is
# Past this many uploads in this time, a person is sending a batch and is not waiting for each file.
BATCH_CLIPS, BATCH_TIME = 10, timedelta(minutes=1)
BATCH_PAUSE, MOST_HELD = timedelta(seconds=1), 5000  # a longer pause ends a batch

_PLACES: dict[str, tuple[str, int]] = {
    Job.Kind.PROCESS: (Job.Queue.SCORING, Job.Priority.NORMAL),
    Job.Kind.RESCORE: (Job.Queue.SCORING, Job.Priority.AWAITED),
    Job.Kind.MEND: (Job.Queue.SCORING, Job.Priority.SOON),
    Job.Kind.TRAIN: (Job.Queue.TRAINING, Job.Priority.NORMAL),
    Job.Kind.REFRESH: (Job.Queue.TRAINING, Job.Priority.IDLE),
    Job.Kind.NEW_VIEW: (Job.Queue.TRAINING, Job.Priority.AWAITED),
    Job.Kind.CURVE: (Job.Queue.TRAINING, Job.Priority.NORMAL),
    Job.Kind.PLAYBACK: (Job.Queue.MEDIA, Job.Priority.NORMAL),
    Job.Kind.RECHECK: (Job.Queue.MEDIA, Job.Priority.BACKGROUND),
    Job.Kind.THUMBNAILS: (Job.Queue.MEDIA, Job.Priority.NORMAL),
    Job.Kind.DEMO: (Job.Queue.MEDIA, Job.Priority.AWAITED),
    Job.Kind.EVIDENCE: (Job.Queue.MEDIA, Job.Priority.SOON),
    Job.Kind.FEEDBACK: (Job.Queue.QUICK, Job.Priority.AWAITED),
    Job.Kind.DATE: (Job.Queue.MEDIA, Job.Priority.AWAITED),
    Job.Kind.ACTIVITY: (Job.Queue.MEDIA, Job.Priority.IDLE),
    Job.Kind.MARKS: (Job.Queue.SCORING, Job.Priority.NORMAL),
    Job.Kind.SEARCH: (Job.Queue.SCORING, Job.Priority.BACKGROUND),
    Job.Kind.INDEX: (Job.Queue.SCORING, Job.Priority.IDLE),
    Job.Kind.GROUP: (Job.Queue.QUICK, Job.Priority.BACKGROUND),
}


@transaction.atomic
def enqueue(
    kind: str,
    *,
    camera_id: int,
    clip_id: int | None = None,
    scorer: str = "",
    evidence_id: int | None = None,
    delay: float = 0,
    priority: int | None = None,
) -> Job:
    """Queue a job, unless the same work is already waiting.

    `delay` lets a burst of calls share one job. Scoring awaits a camera's first model, if one is being trained.
    """
    camera, now = lock_camera(camera_id), timezone.now()
    queue = Job.Queue.AUTOENCODERS if scorer and scorer != DEFAULT_SCORER else _PLACES[kind][0]
    priority = _priority(kind, camera, clip_id) if priority is None else priority
    job, is_new = Job.objects.get_or_create(
        subject=f"{kind}:{camera_id}:{clip_id or evidence_id or ''}:{scorer}",
        status=Job.Status.QUEUED,
        defaults={
            "kind": kind,
            "queue": queue,
            "camera_id": camera_id,
            "clip_id": clip_id,
            "scorer": scorer,
            "evidence_id": evidence_id,
            "priority": priority,
            "not_before": now + timedelta(seconds=delay),
        },
    )
    if not is_new:
        job.priority = min(job.priority, priority)
        job.not_before = min(now + timedelta(seconds=delay), job.created_at + WAIT_FOR_MORE)
        job.save(update_fields=["priority", "not_before"])
    if queue == Job.Queue.SCORING and (camera.model_id is None or _has_pile(camera)):
        hold_for_model(Job.objects.filter(pk=job.pk))
    if not delay:
        wake(queue)
    events.changed(camera_id, clip_id)
    return job


def _has_pile(camera: Camera) -> bool:
    """Its next model will score every clip again. A source's clips cannot wait for that."""
    return not camera.has_source and Pile.objects.filter(camera=camera).exists()


def hold_for_batch(newest: Job) -> None:
    """Dated files come in any order, so the camera's recent ones are not read while more keep coming."""
    now = timezone.now()
    waiting = Job.objects.filter(camera=newest.camera_id, kind=newest.kind, status=Job.Status.QUEUED, attempts=0)
    recent = waiting.filter(pk__gt=newest.pk - MOST_HELD, created_at__gt=now - WAIT_FOR_MORE)
    # Only those about to be due, so that a fast import does not write to them all for each file.
    recent.filter(not_before__lt=now + BATCH_PAUSE).update(not_before=now + 1.5 * BATCH_PAUSE)


def hold_for_model(jobs: QuerySet[Job]) -> None:
    """Have those that score wait for their camera's quick training to end, if there is one."""
    scoring = jobs.filter(queue=Job.Queue.SCORING, status__in=Job.ACTIVE).exclude(clip__purpose=Clip.Purpose.NORMAL)
    scoring.update(awaits_model_until=timezone.now() + WAIT_FOR_MODEL)


@transaction.atomic
def hurry(clip: Clip) -> None:
    """Somebody is looking at this clip, so its waiting jobs go first."""
    lock_camera(clip.camera_id)
    clip.jobs.filter(status=Job.Status.QUEUED).update(priority=Job.Priority.AWAITED)


def _priority(kind: str, camera: Camera, clip_id: int | None) -> int:
    if kind == Job.Kind.TRAIN and camera.model_id is None:
        return Job.Priority.AWAITED
    if kind not in (Job.Kind.PROCESS, Job.Kind.PLAYBACK):
        return _PLACES[kind][1]
    clip = Clip.objects.get(pk=clip_id or 0)
    if clip.purpose == Clip.Purpose.NORMAL:  # a model depends on reading it, but it is seldom watched
        return Job.Priority.SOON if kind == Job.Kind.PROCESS else Job.Priority.BACKGROUND
    if clip.uploaded_by_id is None:
        return Job.Priority.NORMAL
    before = Clip.objects.filter(camera=clip.camera_id, purpose=clip.purpose, pk__lt=clip.pk).order_by("-pk")
    uploads = before.exclude(uploaded_by=None).values_list("created_at", flat=True)
    is_batch = any(at > clip.created_at - BATCH_TIME for at in uploads[BATCH_CLIPS - 1 : BATCH_CLIPS])
    return Job.Priority.SOON if is_batch else Job.Priority.AWAITED


def wake(queue: str) -> None:
    transaction.on_commit(partial(_wake_now, queue))


def _wake_now(queue: str) -> None:
    try:
        current_app.send_task(WAKE_TASK, args=[queue], queue=queue, retry=False, ignore_result=True)
    except (OperationalError, RedisError, OSError) as error:
        # An idle worker looks for jobs every second, so the job is only a little late.
        logger.debug("No wake-up was sent to the %s queue: %s", queue, error)
