"""What a worker does beside its jobs: prove that it lives, find work that no wake-up announced, and tidy up."""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

from celery import signals
from django.conf import settings
from django.utils import timezone

from analysis.alerts import dispatcher, mqtt, outbox
from analysis.jobs import folders, housekeeping, weights
from analysis.jobs.chores import every, stopping
from analysis.live.keeper import Keeper
from analysis.models import Job, Worker
from analysis.queue import leases, order, scheduling, states
from analysis.services import indexing, renewal, room, silence
from analysis.services.jobs import resume_after_full_disk
from analysis.storage import upkeep
from analysis.summary import schedules

LOOK_SECONDS = 1
TEND_SECONDS = 2
HEARTBEAT_SECONDS = 5
ROOM_SECONDS = 10
INDEX_SECONDS = 3
HOUSEKEEPING_SECONDS = 60


def name() -> str:
    return Worker.name_of(os.getpid())


def keep_live_cameras() -> None:
    """Call before the seconds that it takes to load torch, so that recording does not wait for it."""
    keeper = Keeper(name())
    for chore in keeper.look, keeper.flush, keeper.file:
        every(LOOK_SECONDS, chore)
    signals.worker_shutdown.connect(lambda **_: keeper.stop(), weak=False)


@signals.worker_ready.connect
def _start(sender: Any, **_: Any) -> None:
    queues = sorted(sender.app.amqp.queues.consume_from)
    every(LOOK_SECONDS, leases.renew_kept)
    every(LOOK_SECONDS, lambda: _look(queues))
    every(HEARTBEAT_SECONDS, lambda: _report(queues))
    every(upkeep.TIDY_SECONDS, upkeep.tidy_host)
    if _needs_weights(queues):
        every(HEARTBEAT_SECONDS, lambda: weights.try_again(name()))
    if Job.Queue.QUICK in queues:
        every(HEARTBEAT_SECONDS, renewal.start_due)
        if not settings.PAUSE_INDEXING:
            every(INDEX_SECONDS, indexing.start_due)
        every(HOUSEKEEPING_SECONDS, housekeeping.tidy)
        every(HOUSEKEEPING_SECONDS, schedules.send_due)
        every(HEARTBEAT_SECONDS, resume_after_full_disk)
        every(LOOK_SECONDS, outbox.release_held)
        every(LOOK_SECONDS, dispatcher.dispatch)
        every(TEND_SECONDS, mqtt.keep_current)
        every(TEND_SECONDS, folders.tend)
        every(ROOM_SECONDS, room.make_room)
        every(LOOK_SECONDS, _watchdog(time.monotonic()))


@signals.worker_shutting_down.connect
def _stop(**_: Any) -> None:
    stopping.set()


@signals.worker_shutdown.connect
def _sign_off(**_: Any) -> None:
    folders.hand_back()
    Worker.objects.filter(name=name()).delete()


def _look(queues: list[str]) -> None:
    if not any(isinstance(row, Job) for row in list(leases.kept.values())):
        for queue in queues:
            if order.runnable([queue]).exists():
                scheduling.wake(queue)


def _watchdog(started: float) -> Callable[[], None]:
    """After a restart every source is overdue, so they get the usual time to be heard again."""
    return lambda: silence.notice_stopped() if time.monotonic() - started > settings.SILENT_SECONDS else None


def _needs_weights(queues: list[str]) -> bool:
    return Job.Queue.SCORING in queues or Job.Queue.TRAINING in queues


def _report(queues: list[str]) -> None:
    facts = {"queues": queues, "device": _device(), "seen_at": timezone.now()}
    if _needs_weights(queues):
        facts |= weights.facts()
    Worker.objects.update_or_create(name=name(), defaults=facts)
    # After a laptop's sleep every lease has expired, so live workers get a moment to renew theirs.
    if (silent := states.silent_jobs()) and not stopping.wait(2 * LOOK_SECONDS):
        for job in silent:
            states.requeue_if_still_silent(job)


def _device() -> str:
    """Empty until the worker has loaded torch, which some never do."""
    describe = getattr(sys.modules.get("ml.runtime.device"), "describe_device", None)
    return describe() if describe else ""
