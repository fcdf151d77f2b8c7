"""What a worker does beside its jobs: prove that it lives, find work that no wake-up announced, and tidy up."""

import gc
import logging
import os
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any

from celery import signals
from django.db import connection
from django.utils import timezone

from analysis.alerts import courier
from analysis.jobs import housekeeping, queue, runner, states
from analysis.jobs.attempt import stopping
from analysis.models import Job, Worker
from ml.scorers.names import DEFAULT_SCORER
from ml.scorers.registry import extractor_class, scorer_class

logger = logging.getLogger(__name__)

LOOK_SECONDS = 1
HEARTBEAT_SECONDS = 5
HOUSEKEEPING_SECONDS = 60


def name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


@signals.worker_ready.connect
def _start(sender: Any, **_: Any) -> None:
    queues = sorted(sender.app.amqp.queues.consume_from)
    _every(LOOK_SECONDS, lambda: _look(queues))
    _every(HEARTBEAT_SECONDS, lambda: _report(queues))
    if Job.Queue.QUICK in queues:
        _every(HOUSEKEEPING_SECONDS, housekeeping.tidy)
        _every(LOOK_SECONDS, courier.dispatch)
    if queues == [Job.Queue.SCORING]:
        _warm_up()


def _warm_up() -> None:
    """Loading torch takes seconds, which the first upload should not wait for."""
    scorer_class(DEFAULT_SCORER)
    extractor_class(DEFAULT_SCORER)
    gc.freeze()


@signals.worker_shutting_down.connect
def _stop(**_: Any) -> None:
    stopping.set()


@signals.worker_shutdown.connect
def _sign_off(**_: Any) -> None:
    Worker.objects.filter(name=name()).delete()


def _look(queues: list[str]) -> None:
    job = runner.running
    if job is not None:
        states.held(job).update(heartbeat_at=timezone.now())
        return
    for waiting in set(queue.runnable(queues).values_list("queue", flat=True)[:10]):
        queue.wake(waiting)


def _report(queues: list[str]) -> None:
    facts = {"queues": queues, "device": _device(), "seen_at": timezone.now()}
    Worker.objects.update_or_create(name=name(), defaults=facts)
    states.requeue_stale()


def _device() -> str:
    """Empty until the worker has loaded torch, which some never do."""
    describe = getattr(sys.modules.get("ml.device"), "describe_device", None)
    return describe() if describe else ""


def _every(seconds: float, chore: Callable[[], object]) -> None:
    def repeat() -> None:
        while True:
            try:
                chore()
            except Exception:
                logger.exception("A worker's chore failed, and will be tried again")
                connection.close()  # it may be what broke
            if stopping.wait(seconds):
                return

    threading.Thread(target=repeat, daemon=True).start()
