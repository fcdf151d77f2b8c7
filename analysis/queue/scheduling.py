"""Putting jobs in the queue, and deciding which may run."""

import logging
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from celery import current_app
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from kombu.exceptions import OperationalError
from redis import RedisError

from analysis import events
from analysis.locks import lock_camera
from analysis.models import Clip, Job, Upload
from ml.scorers.names import DEFAULT_SCORER

logger = logging.getLogger(__name__)

WAKE_TASK = "analysis.work"
# A clip to review waits this long for a model that is on its way, and is then scored with what there is.
WAIT_FOR_MODEL = timedelta(minutes=3)
UPLOAD_IN_FLIGHT = timedelta(seconds=10)

_QUEUES: dict[str, str] = {
    Job.Kind.PROCESS: Job.Queue.SCORING,
    Job.Kind.RESCORE: Job.Queue.SCORING,
    Job.Kind.TRAIN: Job.Queue.TRAINING,
    Job.Kind.CURVE: Job.Queue.TRAINING,
    Job.Kind.PLAYBACK: Job.Queue.MEDIA,
    Job.Kind.THUMBNAILS: Job.Queue.MEDIA,
    Job.Kind.DEMO: Job.Queue.MEDIA,
    Job.Kind.FEEDBACK: Job.Queue.QUICK,
    Job.Kind.GROUP: Job.Queue.QUICK,
}


@transaction.atomic
def enqueue(kind: str, *, camera_id: int, clip_id: int | None = None, scorer: str = "", delay: float = 0) -> Job:
    """Queue a job, unless the same work is already waiting."""
    lock_camera(camera_id)
    queue = Job.Queue.AUTOENCODERS if scorer and scorer != DEFAULT_SCORER else _QUEUES[kind]
    job, _ = Job.objects.update_or_create(
        subject=f"{kind}:{camera_id}:{clip_id or ''}:{scorer}",
        status=Job.Status.QUEUED,
        defaults={
            "kind": kind,
            "queue": queue,
            "camera_id": camera_id,
            "clip_id": clip_id,
            "scorer": scorer,
            "can_wait": _can_wait(kind, clip_id),
            "not_before": timezone.now() + timedelta(seconds=delay),
        },
    )
    if not delay:
        wake(queue)
    events.changed(camera_id, clip_id)
    return job


def _can_wait(kind: str, clip_id: int | None) -> bool:
    if kind == Job.Kind.PLAYBACK:  # normal footage is seldom watched
        return Clip.objects.filter(pk=clip_id or 0, purpose=Clip.Purpose.NORMAL).exists()
    return kind == Job.Kind.GROUP


def wake(queue: str) -> None:
    transaction.on_commit(partial(_wake_now, queue))


def _wake_now(queue: str) -> None:
    try:
        current_app.send_task(WAKE_TASK, args=[queue], queue=queue, retry=False, ignore_result=True)
    except (OperationalError, RedisError, OSError) as error:
        # An idle worker looks for jobs every second, so the job is only a little late.
        logger.debug("No wake-up was sent to the %s queue: %s", queue, error)


def runnable(queues: Sequence[str]) -> QuerySet[Job]:
    """The waiting jobs that nothing holds back, in the order to take them."""
    now = timezone.now()
    of_camera = Q(camera=OuterRef("camera"))
    normal = of_camera & Q(purpose=Clip.Purpose.NORMAL)
    twin_runs = Exists(Job.objects.filter(subject=OuterRef("subject"), status=Job.Status.RUNNING))
    normal_footage_is_coming = Exists(
        Clip.objects.filter(normal, status__in=[Clip.Status.QUEUED, Clip.Status.PROCESSING])
    ) | Exists(Upload.objects.filter(normal, clip=None, touched_at__gt=now - UPLOAD_IN_FLIGHT))
    model_is_coming = Q(
        Exists(Job.objects.filter(of_camera, kind=Job.Kind.TRAIN, status__in=Job.ACTIVE, scorer=DEFAULT_SCORER)),
        created_at__gt=now - WAIT_FOR_MODEL,
    )
    return (
        Job.objects.filter(status=Job.Status.QUEUED, queue__in=queues, not_before__lte=now)
        .exclude(twin_runs)
        .exclude(Q(kind__in=[Job.Kind.TRAIN, Job.Kind.CURVE]) & normal_footage_is_coming)
        .exclude(Q(kind=Job.Kind.PROCESS, clip__purpose=Clip.Purpose.REVIEW) & model_is_coming)
        .order_by("can_wait", "pk")
    )
