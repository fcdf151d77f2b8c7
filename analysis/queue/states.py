"""A job's changes of state, and what each means for the clip that it works on."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from analysis import events, signals
from analysis.locks import Gone, lock_camera
from analysis.models import Clip, Curve, Job, LiveScores
from analysis.queue.scheduling import runnable

MAX_ATTEMPTS = 5
CANCELLED = "Cancelled."
KILLED_ITS_WORKER = (
    f"The worker died on this job {MAX_ATTEMPTS} times. The file may be damaged, or the machine short of memory."
)


def claim(queues: Sequence[str], worker: str) -> Job | None:
    """Take the oldest runnable job. Of two workers that try at once, one gets it and the other the next."""
    while candidate := runnable(queues).first():
        with suppress(Gone), transaction.atomic():
            lock_camera(candidate.camera_id)
            now = timezone.now()
            if (
                runnable(queues)
                .filter(pk=candidate.pk)
                .update(
                    status=Job.Status.RUNNING,
                    claim=uuid.uuid4(),
                    worker=worker,
                    attempts=F("attempts") + 1,
                    started_at=now,
                    heartbeat_at=now,
                )
            ):
                candidate.refresh_from_db()
                show_on_clip(candidate, Clip.Status.PROCESSING)
                return candidate
    return None


def held(job: Job) -> QuerySet[Job]:
    """The job's row, if this attempt still holds it: not cancelled, deleted or given to another worker."""
    return Job.objects.filter(pk=job.pk, claim=job.claim, status=Job.Status.RUNNING)


def finish(job: Job) -> None:
    held(job).update(status=Job.Status.DONE, progress=1, stage="", error="", finished_at=timezone.now())
    events.changed(job.camera_id, job.clip_id)


def fail(job: Job, error: str) -> None:
    with suppress(Gone), transaction.atomic():
        lock_camera(job.camera_id)
        if held(job).update(status=Job.Status.FAILED, error=error, stage="", finished_at=timezone.now()):
            show_on_clip(job, Clip.Status.FAILED, error)
            if job.kind == Job.Kind.PROCESS:
                signals.clip_finished.send(Clip, clip=Clip.objects.get(jobs=job))


def cancel(jobs: QuerySet[Job]) -> int:
    """Cancel those that wait or run, under their camera's lock. A running one stops when it next reports."""
    active = list(jobs.filter(status__in=Job.ACTIVE))
    for job in active:
        Job.objects.filter(pk=job.pk).update(status=Job.Status.CANCELLED, stage="", finished_at=timezone.now())
        show_on_clip(job, Clip.Status.FAILED, CANCELLED)
    return len(active)


def try_again(job: Job, *, last_words: str, delay: float = 0) -> None:
    """After a fault that may pass. Past the limit of attempts, the job fails with `last_words`."""
    if job.attempts >= MAX_ATTEMPTS:
        fail(job, last_words)
    else:
        _requeue(job, attempts=job.attempts, delay=delay)


def hand_back(job: Job) -> None:
    """The worker was told to stop, which is no fault of the job's."""
    _requeue(job, attempts=job.attempts - 1, delay=0)


def silent_jobs() -> list[Job]:
    silent_since = timezone.now() - timedelta(seconds=settings.JOB_STALE_SECONDS)
    return list(Job.objects.filter(status=Job.Status.RUNNING, heartbeat_at__lt=silent_since))


def requeue_if_still_silent(job: Job) -> None:
    """Give the job of a worker that has died to another."""
    if held(job).filter(heartbeat_at=job.heartbeat_at).exists():
        try_again(job, last_words=KILLED_ITS_WORKER)


def show_on_clip(job: Job, status: str, error: str = "") -> None:
    """Give the job's state to the part of its clip that the job makes."""
    clip = Clip.objects.filter(pk=job.clip_id or 0)
    if job.kind == Job.Kind.PROCESS:
        clip.update(status=status, error=error, stage="", progress=0)
        LiveScores.objects.filter(clip__in=clip).delete()
    elif job.kind == Job.Kind.CURVE:
        Curve.objects.filter(clip__in=clip, scorer=job.scorer).update(status=status, error=error)
    elif job.kind == Job.Kind.PLAYBACK and status == Clip.Status.FAILED:
        clip.update(playback=Clip.Playback.FAILED, playback_notes=[f"No copy could be made for playback. {error}"])
    elif job.kind == Job.Kind.PLAYBACK:
        clip.update(playback=Clip.Playback.PENDING, playback_notes=[])
    events.changed(job.camera_id, job.clip_id)


def _requeue(job: Job, *, attempts: int, delay: float) -> None:
    with suppress(Gone), transaction.atomic():
        lock_camera(job.camera_id)
        if not held(job).exists():
            return
        # A twin queued meanwhile would do the same work; this one carries the count of attempts.
        Job.objects.filter(subject=job.subject, status=Job.Status.QUEUED).update(
            status=Job.Status.CANCELLED, finished_at=timezone.now()
        )
        not_before = timezone.now() + timedelta(seconds=delay)
        held(job).update(status=Job.Status.QUEUED, attempts=attempts, stage="", progress=0, not_before=not_before)
        show_on_clip(job, Clip.Status.QUEUED)
