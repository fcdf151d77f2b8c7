"""Running one job, and turning whatever happens into its state."""

import logging
from collections.abc import Callable, Sequence

from django.db.models import F
from django.utils.module_loading import import_string

from analysis import storage
from analysis.errors import DiskFull, is_disk_full
from analysis.jobs.attempt import Attempt, Interrupted, Withdrawn, stopping
from analysis.locks import Gone
from analysis.models import Job
from analysis.queue import states
from ml.runtime.errors import InputError

logger = logging.getLogger(__name__)

# By name, so that only the workers that score or train ever load torch.
HANDLERS: dict[str, str] = {
    Job.Kind.PROCESS: "scoring.process_clip",
    Job.Kind.RESCORE: "scoring.rescore_camera",
    Job.Kind.TRAIN: "training.train_camera",
    Job.Kind.CURVE: "training.score_curve",
    Job.Kind.PLAYBACK: "media.make_playback_copy",
    Job.Kind.THUMBNAILS: "media.make_thumbnails",
    Job.Kind.DEMO: "media.draw_demo",
    Job.Kind.FEEDBACK: "feedback.apply_feedback",
    Job.Kind.GROUP: "feedback.group_segments",
}

running: Job | None = None  # what the heartbeat keeps alive


def run_next(queues: Sequence[str], worker: str) -> bool:
    """Run the next job of these queues, and say whether there was one."""
    global running
    job = None if stopping.is_set() else states.claim(queues, worker)
    if job is None:
        return False
    running = job
    try:
        _run(job)
    finally:
        running = None
    return True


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
    except InputError as error:
        states.fail(job, str(error))
    except Exception as error:
        if is_disk_full(error):
            states.fail(job, str(DiskFull()))
        elif states.held(job).exists():  # otherwise its files were deleted under it
            logger.exception("Attempt %d at %s failed", job.attempts, job)
            last_words = f"An unexpected {type(error).__name__} stopped the work. The worker's log has the details."
            states.try_again(job, last_words=last_words, delay=2**job.attempts)
    else:
        states.finish(job)


def _handle(job: Job) -> None:
    handler: Callable[[Attempt], None] = import_string(f"analysis.jobs.handlers.{HANDLERS[job.kind]}")
    with storage.scratch() as scratch:
        attempt = Attempt(job, scratch)
        try:
            handler(attempt)
        finally:
            attempt.drop_unpublished()
