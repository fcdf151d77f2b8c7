"""Running one job, and turning whatever happens into its state."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.db import connection
from django.db.models import F, Q, QuerySet, Sum
from django.utils.module_loading import import_string

from analysis import storage
from analysis.errors import DiskFull, is_disk_full
from analysis.jobs.attempt import Attempt, Interrupted, ModelLost, Withdrawn
from analysis.jobs.chores import stopping
from analysis.locks import Gone
from analysis.models import Camera, Clip, Job, Worker
from analysis.queue import leases, states
from analysis.storage.room import require_room
from ml.runtime.errors import InputError

logger = logging.getLogger(__name__)

# By name, so that only the workers that score or train ever load torch.
HANDLERS: dict[str, str] = {
    Job.Kind.PROCESS: "scoring.process_clip",
    Job.Kind.RESCORE: "scoring.rescore_camera",
    Job.Kind.MEND: "scoring.mend_clip",
    Job.Kind.TRAIN: "training.train_camera",
    Job.Kind.REFRESH: "training.refresh_model",
    Job.Kind.NEW_VIEW: "new_view.learn_view",
    Job.Kind.CURVE: "training.score_curve",
    Job.Kind.PLAYBACK: "media.make_playback_copy",
    Job.Kind.RECHECK: "media.recheck_playback_copy",
    Job.Kind.THUMBNAILS: "media.make_thumbnails",
    Job.Kind.DEMO: "media.draw_demo",
    Job.Kind.EVIDENCE: "evidence.make_evidence",
    Job.Kind.FEEDBACK: "feedback.apply_feedback",
    Job.Kind.DATE: "dating.date_clips",
    Job.Kind.ACTIVITY: "activity.measure_clips",
    Job.Kind.GROUP: "feedback.group_segments",
    Job.Kind.INDEX: "indexing.index_camera",
    Job.Kind.MARKS: "marks.sign_marks",
    Job.Kind.SEARCH: "marks.search_clip",
}

TURN_SECONDS = 2
AWAITED_TURN_SECONDS = 10  # before a job that a person awaits gives way to one that nobody does
SMALL_BYTES = 50 * 10**6
SHORT_EXPORT = Q(kind=Job.Kind.EVIDENCE, priority=Job.Priority.AWAITED)


def run_next(queues: Sequence[str], worker: str, among: Q = states.ANY) -> bool:
    """Run the next job of these queues, and say whether there was one."""
    job = None if stopping.is_set() else states.claim(queues, worker, among)
    if job is not None:
        with leases.keeping(job):
            _run(job)
    return job is not None


def run_pending() -> None:
    """Work off every job in this process, without waiting out delays."""
    while True:
        Job.objects.filter(status=Job.Status.QUEUED).update(not_before=F("created_at"))
        if not run_next(Job.Queue.values, "in-process"):
            return


def _run(job: Job) -> None:
    try:
        _handle(job)
    except (Withdrawn, Gone):
        logger.info("Dropped %s, which is no longer wanted", job)
    except Interrupted:
        states.hand_back(job)
    except Exception as error:
        _settle(job, error)
    else:
        states.finish(job)


def _settle(job: Job, error: Exception) -> None:
    if isinstance(error, DiskFull) or is_disk_full(error):
        states.fail(job, states.DISK_FULL)
    elif isinstance(error, ModelLost) and job.kind in (Job.Kind.PROCESS, Job.Kind.MEND):
        states.hand_back(job)  # it now awaits the model that replaces the lost one
    elif isinstance(error, InputError):
        states.fail(job, str(error))
    elif states.held(job).exists():  # otherwise its files were deleted under it
        logger.error("Attempt %d at %s failed", job.attempts, job, exc_info=error)
        last_words = f"An unexpected {type(error).__name__} stopped the work. The worker's log has the details."
        states.try_again(job, last_words=last_words, delay=2**job.attempts)


def _handle(job: Job) -> None:
    handler: Callable[[Attempt], None] = import_string(f"analysis.jobs.handlers.{HANDLERS[job.kind]}")
    if job.queue != Job.Queue.QUICK:  # those write no files, and put verdicts in force
        require_room()
    with storage.scratch() as scratch:
        attempt = Attempt(job, scratch, _TimeSharing(job).give_way)
        try:
            handler(attempt)
        finally:
            attempt.drop_unpublished()


class _TimeSharing:
    """Pauses a long job now and then, to run smaller ones that would otherwise wait for its end."""

    def __init__(self, job: Job) -> None:
        self._job = job
        # A worker's death counts against every job that it held, so a job's last attempts are made alone.
        self._shares = job.queue != Job.Queue.QUICK and job.attempts < states.MAX_ATTEMPTS - 1
        self._began = self._turn_began = time.monotonic()

    def give_way(self) -> None:
        if self._shares and self._turn_is_over():
            # On a thread of its own, since torch keeps its modes by thread.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(self._run_others).result()
            self._turn_began = time.monotonic()

    def _turn_is_over(self) -> bool:
        return time.monotonic() - self._turn_began >= TURN_SECONDS

    def _run_others(self) -> None:
        self._turn_began = time.monotonic()
        try:
            job = self._job
            if job.priority == Job.Priority.IDLE:
                queues = Worker.objects.filter(name=job.worker).values_list("queues", flat=True).first() or [job.queue]
                while run_next(queues, job.worker, Q(priority__lt=Job.Priority.IDLE, attempts=0)):
                    pass
                return
            others = self._others()
            while run_next([job.queue], job.worker, others) and not self._turn_is_over():
                pass
        finally:
            connection.close()

    def _others(self) -> Q:
        job = self._job
        if job.queue in (Job.Queue.TRAINING, Job.Queue.AUTOENCODERS):
            return Q(kind=Job.Kind.TRAIN, camera__in=self._cameras_to_train_first(), attempts=0)
        if job.kind == Job.Kind.EVIDENCE and job.priority != Job.Priority.AWAITED:  # a long one
            return (SHORT_EXPORT | Q(clip__size__lte=SMALL_BYTES)) & Q(attempts=0)
        size = Clip.objects.filter(jobs=job).values_list("size", flat=True).first()
        size = size and max(size, job.bytes_in_hand)
        # Only much smaller jobs, which limits nesting, and only first attempts, since a retry may have killed a worker.
        is_small = Q(clip__size__lte=size // 4) | Q(kind=Job.Kind.RESCORE) if size else Q(clip__size__lte=SMALL_BYTES)
        is_due = Q(priority=Job.Priority.AWAITED)
        if job.priority != Job.Priority.AWAITED or time.monotonic() - self._began >= AWAITED_TURN_SECONDS:
            is_due |= ~Q(camera=job.camera_id)
        if job.kind != Job.Kind.EVIDENCE:
            is_small |= SHORT_EXPORT
        return is_small & is_due & Q(attempts=0)

    def _cameras_to_train_first(self) -> QuerySet[Camera, Any]:
        """Those with no model, since their clips wait. A first training pauses only for a much smaller one.

        A pile, which has no normal footage, is of unknown length until it is read, and counts as large.
        """
        footage = Sum("clips__footage_seconds", filter=Q(clips__purpose=Clip.Purpose.NORMAL), default=0)
        untrained = Camera.objects.filter(model=None).annotate(footage=footage)
        own = untrained.filter(pk=self._job.camera_id).first()
        if own and own.footage:
            return untrained.filter(footage__gt=0, footage__lt=own.footage / 4).values("pk")
        return (untrained.filter(footage__gt=0) if own else untrained).values("pk")
