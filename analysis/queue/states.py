"""A job's changes of state, and what each means for the clip that it works on."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from analysis import events, signals
from analysis.locks import Gone, lock_camera
from analysis.models import Clip, Curve, Job, LiveScores
from analysis.queue import leases, order
from analysis.queue.scheduling import enqueue
from ml.runtime.errors import InputError

MAX_ATTEMPTS = 5
# A job does the work of waiting ones too for this long, if their clips are small enough to need no progress shown.
ALONG_SECONDS, MOST_ALONG, ALONG_BYTES = 2.0, 40, 8 * 10**6
CANCELLED = "Cancelled."
KILLED_ITS_WORKER = (
    f"The worker died on this job {MAX_ATTEMPTS} times. The file may be damaged, or the machine short of memory."
)
DISK_FULL = "The server's disk is full. This carries on by itself once there is room."
ANY = Q()


def claim(queues: Sequence[str], worker: str, among: Q = ANY) -> Job | None:
    """Take the job whose turn it is. Of two workers that try at once, one gets it and the other the next."""
    while candidate := order.next_job(queues, among):
        with suppress(Gone), transaction.atomic():
            lock_camera(candidate.camera_id)
            choices = [candidate.pk]
            if candidate.kind == Job.Kind.PROCESS and (clip := _clip_of(candidate)) and clip.recorded_at:
                if order.is_shift_taken(candidate, clip.recorded_at):
                    began, ends = order.shift_of(clip.recorded_at)
                    in_shift = Q(clip__recorded_at__gte=began, clip__recorded_at__lt=ends)
                    among &= ~(Q(camera=candidate.camera_id, kind=candidate.kind) & in_shift)
                    continue
                choices[:0] = filter(None, [order.earlier_job(candidate, clip)])
            start = {"status": Job.Status.RUNNING, "attempts": F("attempts") + 1, "started_at": timezone.now()}
            runnable = order.runnable(queues)
            takes = (
                leases.take(runnable if pk == candidate.pk else runnable.filter(among), pk, worker=worker, **start)
                for pk in choices
            )
            if job := next(filter(None, takes), None):
                show_on_clip(job, Clip.Status.PROCESSING)
                if job.kind == Job.Kind.TRAIN and order.unread_normal_clips().filter(camera=job.camera_id).exists():
                    enqueue(job.kind, camera_id=job.camera_id, scorer=job.scorer)  # for the clips still unread
                return job
    return None


def _clip_of(job: Job) -> Clip | None:
    return Clip.objects.filter(pk=job.clip_id or 0).only("recorded_at", "purpose").first()


def held(job: Job) -> QuerySet[Job]:
    """The job's row, if this attempt still holds it: not cancelled, deleted or given to another worker."""
    return leases.held(job).filter(status=Job.Status.RUNNING)


def finish(job: Job) -> None:
    is_ours = held(job).update(status=Job.Status.DONE, progress=1, stage="", error="", finished_at=timezone.now())
    if is_ours and job.kind == Job.Kind.TRAIN:  # what awaited this model does not await the next one too
        waiting = Job.objects.filter(status=Job.Status.QUEUED, queue=Job.Queue.SCORING, camera=job.camera_id)
        waiting.exclude(awaits_model_until=None).update(awaits_model_until=None)
    events.changed(job.camera_id, job.clip_id)


@contextmanager
def taking_along(ids: Collection[int]) -> Iterator[None]:
    """While a job does the work of these waiting ones too. If one kills the worker, each is next tried alone."""
    waiting = Job.objects.filter(pk__in=ids, status=Job.Status.QUEUED)
    waiting.update(attempts=1)
    try:
        yield
    except InputError:
        waiting.update(attempts=0)
        raise
    waiting.update(attempts=0)


def finish_along(job: Job, ids: Collection[int]) -> set[int]:
    """End those of the jobs that it took along that nobody has cancelled or begun meanwhile, and return their ids."""
    rows = Job.objects.filter(pk__in=ids).values_list("pk", "status")
    waiting = {pk for pk, status in rows if status == Job.Status.QUEUED}
    ended = {"status": Job.Status.DONE, "progress": 1, "started_at": job.started_at, "finished_at": timezone.now()}
    Job.objects.filter(pk__in=waiting).update(attempts=1, worker=job.worker, **ended)
    return waiting


def fail(job: Job, error: str) -> None:
    with suppress(Gone), transaction.atomic():
        camera, now = lock_camera(job.camera_id), timezone.now()
        repeats, resume_at = 0, None
        if error == DISK_FULL:  # The job may be what fills the disk, so it waits longer each time and alerts once.
            repeats = Job.objects.filter(subject=job.subject, status=Job.Status.FAILED, error=error).count()
            resume_at = now + timedelta(seconds=min(5 * repeats**2, 600))
        if held(job).update(status=Job.Status.FAILED, error=error, stage="", finished_at=now, resume_at=resume_at):
            show_on_clip(job, Clip.Status.FAILED, error)
            if job.kind == Job.Kind.PROCESS and not repeats:
                signals.clip_finished.send(Clip, clip=Clip.objects.get(jobs=job))
            elif job.kind == Job.Kind.TRAIN:
                signals.training_stopped.send(Job, camera=camera, cancelled=False)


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
    """Queue it again at the cost of no attempt, since what stopped it was no fault of the job's."""
    _requeue(job, attempts=job.attempts - 1, delay=0)


def silent_jobs() -> list[Job]:
    return list(leases.free(Job.objects.filter(status=Job.Status.RUNNING)))


def requeue_if_still_silent(job: Job) -> None:
    """Give the job of a worker that has died to another."""
    if leases.free(held(job)).exists():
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
        # Cancel a duplicate that was queued meanwhile, since this row holds the count of attempts.
        Job.objects.filter(subject=job.subject, status=Job.Status.QUEUED).update(
            status=Job.Status.CANCELLED, finished_at=timezone.now()
        )
        not_before = timezone.now() + timedelta(seconds=delay)
        leases.release(job, status=Job.Status.QUEUED, attempts=attempts, stage="", progress=0, not_before=not_before)
        show_on_clip(job, Clip.Status.QUEUED)
